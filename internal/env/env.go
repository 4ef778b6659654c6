package env

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/run/witness"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// An Observation is all that the agent may be shown.
type Observation struct {
	Text         string `json:"text" doc:"For a prompt: at first the incident, and then what the last action gave"`
	Instructions string `json:"instructions,omitempty" doc:"At first only: a system prompt that says how to reply"`
	StepsLeft    int    `json:"steps_left" doc:"Rounds of queries, or actions of a remediation"`
}

// A Result is what follows an action.
type Result struct {
	Observation Observation        `json:"observation"`
	Reward      float64            `json:"reward" doc:"0 until the last step, and then from 0 to 1"`
	Done        bool               `json:"done"`
	Truncated   bool               `json:"truncated" doc:"It ended because the steps ran out"`
	Scores      map[string]float64 `json:"scores,omitempty" doc:"At the end: every metric that a run would give the trial"`
}

// An Env is one rollout. Only Close is safe beside another call.
type Env struct {
	// Seed gives the same case again. Cases is the size of a dataset's split, or 0.
	Seed  int64
	Cases int
	// Latest starts as the first observation.
	Latest Result
	Steps  int

	spec    Spec
	release func()
	// These two are dropped at the end, so that a finished rollout holds no case.
	c    *loaded
	play play
}

// A play is a rollout in one mode.
type play interface {
	// act returns the trial once the action has ended it.
	act(ctx context.Context, action json.RawMessage) (Result, *schema.Trial, error)
}

func start(spec Spec, c *loaded, release func()) (*Env, error) {
	e := &Env{Seed: *spec.Seed, spec: spec, c: c, release: release}
	first := &e.Latest.Observation
	first.Instructions = llm.Instructions(spec.Mode, false)
	if spec.Mode == schema.Diagnose {
		e.play = newDiagnosis(c, *spec.MaxRounds)
		first.Text, first.StepsLeft = c.opening(*spec.MaxRounds).Text, *spec.MaxRounds
		return e, nil
	}
	options := c.options
	options.Guard = spec.Guard
	running, err := c.live.Remediate(options)
	if err != nil {
		return nil, err
	}
	e.play = remediation{running}
	first.Text, first.StepsLeft = running.Situation().Text, running.Situation().StepsRemaining
	return e, nil
}

// Step takes a JSON string that holds a model's whole reply, or the arguments of one
// of its tools. An action that cannot be read costs a step, and is no error.
func (e *Env) Step(ctx context.Context, action json.RawMessage) (Result, error) {
	if e.Done() {
		return Result{}, episode.ErrOver
	}
	result, trial, err := e.play.act(ctx, action)
	if err != nil {
		return Result{}, err
	}
	if trial != nil {
		result.Done = true
		result.Reward, result.Scores, err = e.c.score(*trial, e.spec)
		e.c, e.play = nil, nil
		e.release()
	}
	e.Latest = result
	e.Steps++
	return result, err
}

// Done reports whether the rollout has ended.
func (e *Env) Done() bool { return e.Latest.Done }

// Close lets the case go.
func (e *Env) Close() error {
	e.release()
	return nil
}

type diagnosis struct {
	budget  *transport.Budget
	witness *witness.Witness
	fixes   *episode.FixTester
}

func newDiagnosis(c *loaded, rounds int) *diagnosis {
	d := &diagnosis{transport.NewBudget(c.bundle, rounds), c.brief.Watch(&c.bundle.Case, c.options.Shift), c.fixes}
	d.budget.Answer, d.budget.OnReply = c.memo.answer, d.witness.Note
	d.witness.Note(schema.ReplyID(0), []schema.Result{{Telemetry: c.opening(rounds).Telemetry}})
	return d
}

func (d *diagnosis) act(ctx context.Context, action json.RawMessage) (Result, *schema.Trial, error) {
	var said string
	if json.Unmarshal(action, &said) != nil {
		said = string(action)
	}
	answer, queries, unusable := llm.ReadReply(said)
	if answer != nil {
		return Result{Observation: Observation{Text: "The answer is recorded.\n"}}, d.finish(answer), nil
	}
	reply, err := d.budget.Ask(ctx, queries...)
	if errors.Is(err, adapter.ErrNoRounds) {
		return Result{Observation: Observation{Text: "No rounds were left, and that was no answer.\n"}, Truncated: true}, d.finish(nil), nil
	} else if err != nil {
		return Result{}, nil, err
	}
	var text strings.Builder
	for _, r := range reply.Results {
		text.WriteString(llm.Citable(reply.ID, r.Text))
	}
	if unusable != nil && reply.Results[0].Error != "" {
		fmt.Fprintf(&text, "That reply is no answer either: %v.\n", unusable)
	}
	text.WriteString(llm.RoundsLeft(reply.RoundsLeft))
	return Result{Observation: Observation{Text: text.String(), StepsLeft: reply.RoundsLeft}}, nil, nil
}

func (d *diagnosis) finish(answer *schema.Diagnosis) *schema.Trial {
	t := &schema.Trial{Status: schema.Answered, Answer: answer}
	var said schema.Diagnosis
	if answer != nil {
		said = *answer
	}
	t.Grounds = d.witness.Grounds(said.Evidence)
	if answer == nil || said.TimedOut {
		t.Status = schema.TimedOut
	} else if d.fixes != nil {
		t.Fix = d.fixes.Test(said.Fix)
	}
	d.budget.Finish(t)
	return t
}

type remediation struct{ *episode.Remediation }

func (r remediation) act(_ context.Context, action json.RawMessage) (Result, *schema.Trial, error) {
	var move any = action
	var said string
	if json.Unmarshal(action, &said) == nil {
		move = llm.ReadAction(said)
	}
	if _, err := r.Act(move); err != nil {
		return Result{}, nil, err
	}
	now := r.Situation()
	result := Result{Observation: Observation{Text: now.Text, StepsLeft: now.StepsRemaining}, Truncated: r.Truncated()}
	if !now.Done {
		return result, nil, nil
	}
	return result, &schema.Trial{Status: schema.Answered, Episode: new(r.Finish())}, nil
}
