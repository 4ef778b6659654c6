// Package run plays trials and records them in a results folder.
//
// Trials may cost money, so a run never loses or miscounts one: a trial is on
// disk before it counts, the same command resumes, and anything that would mix
// two experiments in one folder is refused. Playing a trial (trial.go) knows
// nothing of scheduling (schedule.go) or of the record (ledger.go), and none of them
// knows one mode from another (mode.go).
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// Options describe one invocation.
type Options struct {
	Config *config.Config
	// Command is the command line to record, as words.
	Command []string
	// Label is a note on the run, for reports and its history.
	Label string
	// Filter holds terms that replace the configuration's selection.
	Filter []string
	// OnlyFailed is a results folder whose failed cases are the ones to run.
	OnlyFailed string
	Shard      results.Shard
	// Retry lists the statuses to play again, beside provider errors.
	Retry     []schema.Status
	Overwrite bool
	// Resume keeps the folder's trials though files that an agent may read have changed.
	Resume bool
	// Client, if set, is the one agent of the run, and plays one trial at a time
	// with no time limit. The caller closes it.
	Client transport.Agent
	// Locals are the agents in this process, by the adapter that names each.
	Locals map[string]transport.Local
	// Stderr takes progress and notes.
	Stderr io.Writer
	// Settled, if set, is shown the results between batches of cases, as those of a run
	// that stopped early. The run does stop if it returns true.
	Settled func(*schema.Results) bool
	// Finish, if set, is called with the results folder while the run still holds
	// it, whether the run got to its end or not.
	Finish func(dir string) error
}

// paidConcurrency is low because providers limit rates.
const paidConcurrency = 2

// A plan is all that is decided before the first trial.
type plan struct {
	Options
	notes
	mode       mode
	players    cast
	graders    []grader
	cases      *selection
	conditions []schema.Condition
	repeats    int
	referee    referee
	header     results.Header
}

// notes tell the user what a run does, without its secrets.
type notes struct {
	out     io.Writer
	secrets *secret.Set
}

func (n notes) say(format string, args ...any) {
	fmt.Fprintln(n.out, text.Block(n.secrets.Hide(fmt.Sprintf(format, args...))))
}

// Run plays the trials that the results folder does not hold yet. If it stops
// early, its error says why and how to go on.
func Run(ctx context.Context, o Options) error {
	return withPlan(ctx, o, nil, func(p *plan) error {
		return p.withFolder(ctx, func(f *results.Folder, l *ledger, t *tracker) error { return p.playAll(ctx, f, l, t) })
	})
}

// withFolder makes the results folder ready for this run, and holds it while
// record, the graders and then Finish run.
func (p *plan) withFolder(ctx context.Context, record func(*results.Folder, *ledger, *tracker) error) (err error) {
	f, err := results.Lock(p.Config.Output())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := p.keeper().makeWay(f); err != nil {
		return err
	}
	if err := f.Start(p.header, p.cases.records); err != nil {
		return err
	}
	l := p.ledger()
	if err := results.Trials(f.Dir, l.recall); err != nil {
		return err
	}
	t, err := p.track(f)
	if err != nil {
		return err
	}
	err = errors.Join(record(f, l, t), t.close())
	if err == nil {
		err = p.grade(ctx, f)
	}
	if p.Finish != nil && l.keptInAll() > 0 {
		err = errors.Join(err, p.Finish(f.Dir))
	}
	return err
}

func newPlan(o Options) (*plan, error) {
	secrets := secret.FromEnvironment()
	p := &plan{
		Options: o, notes: notes{o.Stderr, secrets}, mode: modes[o.Config.Mode()], repeats: o.Config.Evaluation.Repeats,
		referee: referee{timeout: time.Duration(o.Config.Run.Timeout), secrets: secrets},
	}
	var err error
	if p.graders, err = openGraders(o.Config, secrets); err != nil {
		return p, err
	}
	for i, name := range o.Config.Evaluation.Metrics {
		if o.Config.Evaluation.Graders[name] != "" {
			continue
		}
		m, err := metrics.Lookup(name)
		if err != nil {
			return p, o.Config.Errorf("evaluation.metrics", "%w", err)
		}
		o.Config.Evaluation.Metrics[i] = m.Name
	}
	return p, nil
}

// withPlan starts the agents before it makes the cases, so that an agent that
// cannot start says so at once.
func withPlan(ctx context.Context, o Options, live io.Writer, use func(*plan) error) (err error) {
	p, err := newPlan(o)
	defer func() {
		p.players.close()
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		err = p.secrets.Error(err)
	}()
	if err != nil {
		return err
	}
	if live != nil {
		lines := &liveWriter{out: live, secrets: p.secrets}
		defer lines.flush()
		p.referee.live = lines
	}
	if live != nil || p.Client != nil {
		p.referee.timeout = 0
	}
	casting := casting{Config: p.Config, mode: p.mode, secrets: p.secrets, client: p.Client, locals: p.Locals, live: p.referee.live}
	if p.players, err = casting.start(ctx); err != nil {
		return err
	}
	if p.cases, err = p.chooser().choose(ctx); err != nil {
		return err
	}
	p.conditions = p.Config.Conditions()
	if frozen := p.cases.info.Frozen; frozen != clean {
		if len(p.conditions) > 1 {
			p.say("The dataset was frozen with %s, so the configured noise is not added.", describe(frozen))
		}
		p.conditions = []schema.Condition{frozen}
	}
	if err := p.describeRun(); err != nil {
		return err
	}
	return use(p)
}

func (p *plan) chooser() *chooser {
	return &chooser{Options: p.Options, notes: p.notes, mode: p.mode, players: p.players}
}

func (p *plan) workers() int {
	switch {
	case p.Client != nil:
		return 1
	case p.Config.Run.Concurrency > 0:
		return p.Config.Run.Concurrency
	case p.players.anyPaid():
		return paidConcurrency
	}
	return runtime.GOMAXPROCS(0)
}

// perAgent is how many trials each agent has in a finished run.
func (p *plan) perAgent() int { return len(p.cases.entries) * len(p.conditions) * p.repeats }

func (p *plan) size() string {
	return fmt.Sprintf("%s × %s × %s × %s", text.Count(len(p.players), "agent"), text.Count(len(p.cases.entries), "case"),
		text.Count(len(p.conditions), "condition"), text.Count(p.repeats, "repeat"))
}

func describe(c schema.Condition) string {
	if c == clean {
		return "clean"
	}
	return fmt.Sprintf("noise %v and missing data %v", c.NoiseLevel, c.MissingRatio)
}
