package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/agents"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// A seat is where an agent plays, one trial at a time.
type seat struct {
	occupant
	// endpoint is set for an agent with replay. It lives as long as the agent, whose
	// environment names it.
	endpoint *replay.Endpoint
}

func (s *seat) close() error {
	err := s.Close()
	if s.endpoint != nil {
		err = errors.Join(err, s.endpoint.Close())
	}
	return err
}

// A solution is what a ceiling is handed. It reaches built-in agents only.
type solution struct {
	truth  *schema.Truth
	script []schema.Move
}

// An occupant is an instance of an agent.
type occupant interface {
	Info() transport.Info
	// Prepare is that of transport.Agent. It comes before any of the case is served.
	Prepare(context.Context) error
	// agent returns the one that plays the next trial.
	agent(solution) (transport.Agent, error)
	Close() error
}

// A resident is the user's agent, which serves one trial after another.
type resident struct{ transport.Agent }

func (r resident) agent(solution) (transport.Agent, error) { return r.Agent, nil }

// A guest is a resident that its owner closes.
type guest struct{ resident }

func (guest) Close() error { return nil }

// A builtIn is made anew for each trial.
type builtIn struct {
	name    string
	options agents.Options
	ceiling bool
}

func (builtIn) Info() transport.Info          { return transport.Info{} }
func (builtIn) Prepare(context.Context) error { return nil }
func (builtIn) Close() error                  { return nil }

func (b builtIn) agent(best solution) (transport.Agent, error) {
	if b.ceiling {
		b.options.Truth, b.options.Script = best.truth, best.script
	}
	agent, err := agents.New(b.name, b.options)
	if err != nil {
		return nil, &transport.StartError{Err: err}
	}
	return transport.InProcess(agent), nil
}

// openSeat starts an instance of the user's agent. With no stack, it has no replay.
func openSeat(ctx context.Context, spec transport.Spec, names *stack.Stack) (*seat, error) {
	s := &seat{}
	if names != nil {
		var err error
		if s.endpoint, err = replay.Listen(replay.Loopback); err != nil {
			return nil, &transport.StartError{Err: fmt.Errorf("cannot start the replay: %w", err)}
		}
		s.endpoint.Stack = names
		spec.Env = slices.Concat(spec.Env, s.endpoint.Env())
	}
	agent, err := transport.Open(ctx, spec)
	if err != nil {
		if names != nil {
			s.endpoint.Close()
		}
		return nil, err
	}
	s.occupant = resident{agent}
	return s, nil
}
