package run

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/agents"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// A casting turns the agents of a configuration into players.
type casting struct {
	*config.Config
	mode    mode
	secrets *secret.Set
	// client and locals are those of Options.
	client transport.Agent
	locals map[string]transport.Local
	// live takes the output of agents, when debugging.
	live io.Writer
}

// start returns the players that it started, even with an error.
func (c casting) start(ctx context.Context) (cast, error) {
	lineup, err := c.Lineup()
	if c.client != nil {
		lineup, err = []config.Agent{c.Guest("mcp", "mcp")}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, a := range lineup {
		c.secrets.AddCommand(a.Adapter)
		c.secrets.AddCommand(a.Endpoint)
		c.secrets.AddOption("", a.Options)
	}
	var players cast
	for i, a := range lineup {
		if _, priced := c.PriceOf(a); c.Run.MaxCost > 0 && a.Paid() && !priced {
			return players, c.Errorf("run.max_cost", "the cost of %s is unknown (want %q under prices in the configuration, with input and output in US dollars per million tokens)", a.Name, cmp.Or(a.Model, a.Name))
		}
		pl := &player{Agent: a, index: i}
		if err := c.connect(pl); err != nil {
			return players, err
		}
		first, err := pl.open(ctx)
		if err != nil {
			return players, pl.blame(err)
		}
		pl.put(first)
		c.describe(pl, first)
		players = append(players, pl)
	}
	return players, nil
}

// connect finds the way to a player's agent.
func (c casting) connect(pl *player) error {
	info, isBuiltIn := agents.Lookup(pl.Adapter)
	local, isLocal := c.locals[pl.Adapter]
	switch {
	case c.client != nil:
		pl.open = func(context.Context) (*seat, error) { return &seat{occupant: guest{resident{c.client}}}, nil }
	case isLocal:
		pl.open = func(context.Context) (*seat, error) {
			return &seat{occupant: resident{transport.InProcess(local)}}, nil
		}
	case isBuiltIn:
		b := builtIn{name: pl.Adapter, ceiling: info.Ceiling, options: agents.Options{
			Model: pl.Model, Endpoint: pl.Endpoint, APIKey: os.Getenv("OPENAI_API_KEY"), Options: pl.Options, Mode: c.Mode(),
		}}
		pl.record.Ceiling, pl.record.Observation, pl.metricsOnly = info.Ceiling, info.Observation, info.MetricsOnly
		pl.open = func(context.Context) (*seat, error) { return &seat{occupant: b}, nil }
		_, err := agents.New(b.name, b.options)
		return err
	case transport.Handles(pl.Adapter):
		spec := transport.Spec{
			Adapter: pl.Adapter, Python: pl.Python, Mode: c.Mode(), Model: pl.Model, Endpoint: pl.Endpoint,
			MaxRounds: pl.Rounds(), Options: pl.Options, Debug: c.live,
		}
		pl.outside = true
		var names *stack.Stack
		var err error
		if pl.Replay != nil && *pl.Replay {
			names, err = stack.Load(pl.Stack)
		}
		pl.open = func(ctx context.Context) (*seat, error) { return openSeat(ctx, spec, names) }
		return err
	default:
		var names []string
		for _, known := range agents.List() {
			if slices.Contains(known.Modes(), c.Mode()) {
				names = append(names, known.Name)
			}
		}
		return c.Errorf(pl.Key, "unknown agent %q (want %s, %s)", pl.Adapter, strings.Join(names, ", "), transport.Forms)
	}
	return nil
}

// describe completes a player's record with what its first instance declares.
func (c casting) describe(pl *player, first *seat) {
	declared := first.Info()
	configured := schema.ObservationMode(cmp.Or(pl.Observation, c.Evaluation.Observation))
	pl.Name, pl.files, pl.reads = c.secrets.Hide(pl.Name), declared.Files, declared.Reads
	pl.inProgram = !pl.outside && c.client == nil
	r := &pl.record
	r.Name, r.Adapter, r.Model, r.Replay = pl.Name, c.secrets.Hide(pl.Adapter), pl.Model, first.endpoint != nil
	r.Observation = cmp.Or(r.Observation, declared.Observation, configured, schema.Interactive)
	pl.setup = c.mode.describe(pl.Agent, r)
}
