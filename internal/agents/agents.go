// Package agents holds the built-in agents: guesses that mark the floor, methods
// from the literature, two investigators, and a ceiling.
//
// They use the interface that any agent uses and see nothing more. The one
// exception is a ceiling, which is handed the truth to show that a perfect score
// can be had.
package agents

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/agents/stratus"
	"github.com/rcabench/rcabench/internal/agents/tracewalk"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// Info describes a built-in agent.
type Info struct {
	Name, Summary string
	// Observation is the mode that it needs, or empty if the configuration decides.
	Observation schema.ObservationMode
	// Ceiling marks an agent that needs Options.Truth or Options.Script.
	Ceiling bool
	// MetricsOnly marks an agent that reads no other table.
	MetricsOnly bool

	build func(Options) (adapter.Agent, error)
	// play is set for an agent that plays episodes, and triages if those of both modes.
	play    func(Options) (adapter.Player, error)
	triages bool
}

// Modes lists those that it has a part in.
func (i Info) Modes() []schema.Mode {
	has := map[schema.Mode]bool{schema.Diagnose: i.build != nil, schema.Remediate: i.play != nil, schema.Triage: i.triages}
	return slices.DeleteFunc([]schema.Mode{schema.Diagnose, schema.Remediate, schema.Triage}, func(m schema.Mode) bool { return !has[m] })
}

// Options are an agent's settings. An agent ignores those that it has no use for.
type Options struct {
	Model, Endpoint, APIKey string
	// Options are the keys of agent.options in the configuration.
	Options map[string]any
	// Truth is that of the trial's case, and is for a ceiling alone.
	Truth *schema.Truth
	// Script is the best play of the trial's episode, and is for a ceiling alone.
	Script []schema.Move
	// Mode is that of the trials; empty means Diagnose.
	Mode schema.Mode
}

func (o Options) llm() llm.Config {
	return llm.Config{Endpoint: o.Endpoint, Model: o.Model, APIKey: o.APIKey, Options: o.Options}
}

// List returns the built-in agents, from the floor to the ceiling.
func List() []Info {
	return []Info{
		{Name: "random", Summary: "names a node, or acts, at random", Observation: schema.Interactive, build: plain(random), play: policy(randomMoves).build, triages: true},
		{Name: "alert", Summary: "blames the paged node", Observation: schema.Interactive, build: plain(alert)},
		{Name: "baro", Summary: "ranks series by their rise over the median, in interquartile ranges", Observation: schema.Full, MetricsOnly: true, build: plain(baro)},
		{Name: "nsigma", Summary: "ranks series by their rise over the mean, in standard deviations", Observation: schema.Full, MetricsOnly: true, build: plain(nsigma)},
		{Name: "traversal", Summary: "follows anomalous callees from the page to the deepest", Observation: schema.Full, MetricsOnly: true, build: plain(traversal)},
		{Name: "pagerank", Summary: "walks the call graph at random, drawn to anomalous nodes", Observation: schema.Full, MetricsOnly: true, build: plain(pagerank)},
		{Name: "tracewalk", Summary: "follows errors and delay from the page with supplements, and explains its chain", Observation: schema.Interactive,
			build: func(Options) (adapter.Agent, error) { return tracewalk.Agent{}, nil }},
		{Name: "llm", Summary: "investigates with a model at an OpenAI-compatible endpoint", triages: true,
			build: func(o Options) (adapter.Agent, error) { return llm.New(o.llm()) },
			play:  func(o Options) (adapter.Player, error) { return llm.New(o.llm()) }},
		{Name: "oracle", Summary: "is handed the truth: the ceiling", Observation: schema.Interactive, Ceiling: true,
			build: func(o Options) (adapter.Agent, error) { return oracle{o.Truth}, nil }},
		{Name: "restart-all", Summary: "restarts every service, and blames the paged one", play: policy(restartAll).build},
		{Name: "undo-latest", Summary: "undoes the latest listed changes until the page clears", play: policy(undoLatest).build},
		{Name: "stratus", Summary: "detects, diagnoses, mitigates and undoes, by general rules",
			play: func(o Options) (adapter.Player, error) { return stratus.New(o.Options, nil) }},
		{Name: "stratus-llm", Summary: "is stratus with a model in place of the rules",
			play: func(o Options) (adapter.Player, error) { return stratus.New(o.Options, new(o.llm())) }},
		{Name: "scripted", Summary: "is handed the best play: the ceiling", Ceiling: true, triages: true,
			play: func(o Options) (adapter.Player, error) { return scripted(o.Script), nil }},
	}
}

// Lookup returns the built-in agent of this name.
func Lookup(name string) (Info, bool) {
	for _, info := range List() {
		if info.Name == name {
			return info, true
		}
	}
	return Info{}, false
}

// New returns a built-in agent, which is safe for concurrent trials.
func New(name string, o Options) (a transport.Local, err error) {
	mode := cmp.Or(o.Mode, schema.Diagnose)
	var names []string
	for _, info := range List() {
		if slices.Contains(info.Modes(), mode) {
			names = append(names, info.Name)
		}
	}
	switch info, known := Lookup(name); {
	case !known:
		err = fmt.Errorf("unknown agent %q (want %s)", name, text.Or(names))
	case !slices.Contains(names, name):
		err = fmt.Errorf("the agent %s is for --mode %s (in the mode %s, want %s)", name, text.Or(info.Modes()), mode, text.Or(names))
	case mode == schema.Diagnose:
		a.Agent, err = info.build(o)
	default:
		a.Player, err = info.play(o)
	}
	return a, err
}

// A rule is an agent that answers from its observation alone.
type rule func(schema.Observation) schema.Diagnosis

func (r rule) Diagnose(_ context.Context, obs schema.Observation, _ adapter.Session) (schema.Diagnosis, error) {
	return r(obs), nil
}

func plain(r rule) func(Options) (adapter.Agent, error) {
	return func(Options) (adapter.Agent, error) { return r, nil }
}
