package console

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Why a duel ended early.
var (
	errStopped   = errors.New("stopped")
	errUnwatched = errors.New("stopped, since no page was showing it")
)

// A duel is two models at work on one task.
type duel struct {
	ID      string
	Task    task
	Labels  [2]string
	Started schema.Time

	// form is what started it. With its ticket, a repeat of that starts no other.
	form      string
	page      schema.Alert
	digest    string
	topology  schema.Topology
	roster    *roster[*duel]
	stop      context.CancelCauseFunc
	unwatched *time.Timer

	mu    sync.Mutex
	sides [2]contender
}

type contender struct {
	// Version counts the changes of what follows.
	Version int
	Turns   []turn
	// Retry is set from a failure of the endpoint until the next step.
	Retry *chat.Retry
	Over  bool
	Story template.HTML
	// shift is that of the trial's times, once it is over.
	shift int64
	// Trouble is set if the trial did not end with an answer.
	Trouble string
}

func (d *duel) Done() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.sides[0].Over && d.sides[1].Over
}

func (d *duel) Close() error {
	d.stop(errStopped)
	d.unwatched.Stop()
	d.roster.remove(d)
	return nil
}

func (d *duel) update(side int, change func(*contender)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sides[side].Retry = nil
	d.sides[side].Version++
	change(&d.sides[side])
}

const seeLog = "The terminal that runs rcabench serve has the reason."

var troubles = map[schema.Status]string{
	schema.ProviderError: "Its endpoint failed: check the key, the URL and the model's name.",
	schema.AgentError:    "It crashed, or gave an answer that cannot be read.",
	schema.TimedOut:      "It gave up, or ran out of time.",
}

// contend plays one side. Why a trial failed goes to the log and not to the page,
// since it may name the endpoint.
func (c *console) contend(ctx context.Context, d *duel, side int, m model) {
	ctx = chat.OnRetry(ctx, func(r chat.Retry) { d.update(side, func(s *contender) { s.Retry = &r }) })
	r, err := c.watch(ctx, d.Task, m.agent, func(step schema.Step) {
		d.update(side, func(s *contender) { s.Turns = append(s.Turns, turnOf(len(s.Turns)+1, step)) })
	})
	var story template.HTML
	var trouble string
	var shift int64
	if err == nil {
		t := r.Trials[0]
		shift = t.ShiftSeconds
		if t.Status != schema.Answered {
			trouble = troubles[t.Status] + " " + seeLog
			c.logf("%s: %s\n%s", m.label, t.Error, t.Stderr)
		}
		t.Error, t.Stderr, t.Steps, r.Cases[0].ID = "", "", nil, d.Task.ID
		story, err = tell(r, t)
	}
	if ctx.Err() != nil && (err != nil || trouble != "") {
		story, trouble = "", fmt.Sprintf("It was %v.", context.Cause(ctx))
	} else if err != nil {
		trouble = "It could not start. " + seeLog
		c.logf("%s: %v", m.label, err)
	}
	d.update(side, func(s *contender) { s.Over, s.Story, s.Trouble, s.shift = true, story, trouble, shift })
}

func (c *console) logf(format string, args ...any) {
	c.log.Print(text.Block(fmt.Sprintf(format, args...)))
}

// watch hands the case to the trial loop of `rcabench run`, as a dataset of one.
func (c *console) watch(ctx context.Context, t task, agent config.Agent, onStep func(schema.Step)) (*schema.Results, error) {
	clean, err := c.cases.open(caseKey{ID: t.ID, Seed: t.Seed})
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "rcabench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "case")
	w, err := dataset.Create(dir, dataset.Info{Source: "console", FaultKinds: clean.faultKinds, Frozen: clean.Condition})
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if _, err := w.Add(clean.Bundle, clean.truth); err != nil {
		return nil, err
	}
	if err := w.Commit(); err != nil {
		return nil, err
	}
	agent.Guard = t.Guard
	cfg := &config.Config{
		Benchmark:  config.Benchmark{Dataset: dir, NoiseLevels: config.Numbers{t.NoiseLevel}, MissingData: config.Numbers{t.MissingRatio}},
		Evaluation: config.Evaluation{Mode: string(t.Mode), HopRange: c.config.Evaluation.HopRange, Observation: c.config.Evaluation.Observation, Repeats: 1},
		Agent:      agent, Prices: c.config.Prices, Run: config.Run{Timeout: c.config.Run.Timeout},
	}
	return run.Watch(ctx, cfg, onStep)
}
