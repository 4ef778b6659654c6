package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// A referee plays single trials.
type referee struct {
	// timeout is 0 for no limit.
	timeout time.Duration
	secrets *secret.Set
	// live takes what agents see and ask, when debugging.
	live io.Writer
	// onStep, if set, is told of each step as it is served.
	onStep func(schema.Step)
}

// An outcome is a trial that was played.
type outcome struct {
	schema.Trial
	// fatal marks a provider error that no further trial would escape.
	fatal bool
	// reads are the files and folders that the agent is known to have read so far.
	reads []string
}

// gaveUp says why a trial has no answer though nothing failed.
type gaveUp string

func (g gaveUp) Error() string { return string(g) }

// settle gives the outcome the status that follows from how its play ended.
func (o *outcome) settle(ending error) {
	if ending == nil {
		o.Status = schema.Answered
		return
	}
	o.Status, o.Error = schema.AgentError, ending.Error()
	if _, is := errors.AsType[gaveUp](ending); is {
		o.Status = schema.TimedOut
	}
	if provider, is := errors.AsType[*adapter.ProviderError](ending); is {
		o.Status, o.fatal = schema.ProviderError, provider.Fatal
	}
}

func cannotStart(err error) bool {
	_, is := errors.AsType[*transport.StartError](err)
	return is
}

// A scheduler's SIGTERM reaches the agent and the harness alike. This long after
// an agent dies, the harness has seen it too.
const signalLag = 100 * time.Millisecond

// play plays one trial. An agent's failure is an outcome like any other. An
// error means that there is nothing to record: the run was interrupted before
// the agent spent anything, or the agent cannot be started.
func (r *referee) play(ctx context.Context, j job) (outcome, error) {
	scene, err := j.scene()
	if err != nil {
		return outcome{}, err
	}
	seat, err := j.player.take(ctx)
	if err != nil {
		return outcome{}, j.player.blame(err)
	}
	defer j.player.put(seat)
	if err := seat.Prepare(ctx); err != nil {
		return outcome{}, j.player.blame(err)
	}

	at := &sitting{referee: r, seat: seat, record: j.player.record, trial: schema.Trial{TrialKey: j.key}}
	ending := scene.play(ctx, at)
	if cannotStart(ending) {
		return outcome{}, j.player.blame(ending)
	}
	o := outcome{Trial: at.trial, reads: seat.Info().Reads}
	o.settle(ending)
	if o.Status == schema.AgentError && j.player.outside {
		sleep(ctx, signalLag)
	}
	if ending != nil && ctx.Err() != nil {
		if o.Usage == nil {
			return outcome{}, ctx.Err()
		}
		// Its tokens are spent. Under this status they count, and it is played again.
		o.Status, o.Error, o.fatal = schema.ProviderError, "the run was interrupted", false
	}
	r.secrets.HideIn(&o.Trial, scene.topology())
	return o, nil
}

// A sitting is one agent at one trial.
type sitting struct {
	*referee
	*seat
	record schema.AgentRecord
	trial  schema.Trial
}

// attend gives the agent its task within the time limit, and records what it spent.
// request is the word for what the agent sends.
func (s *sitting) attend(ctx context.Context, task transport.Task, request string, best solution) (schema.Diagnosis, error) {
	agent, err := s.agent(best)
	if err != nil {
		return schema.Diagnosis{}, err
	}
	task.Record().OnStep = s.onStep
	if s.live != nil {
		narrate(s.live, task, request)
	}
	if s.timeout > 0 {
		late := gaveUp(fmt.Sprintf("no answer within the time limit of %v", s.timeout))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, late)
		defer cancel()
	}
	start := time.Now()
	answer, err := agent.Play(ctx, task)
	s.trial.Seconds, s.trial.Stderr = task.Record().Seconds(start), agent.Stderr()
	task.Finish(&s.trial)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

func narrate(w io.Writer, task transport.Task, request string) {
	fmt.Fprintf(w, "-- observation\n%s\n", strings.TrimSpace(task.Text()))
	served := 0
	task.Record().OnStep = func(s schema.Step) {
		served++
		fmt.Fprintf(w, "-- %s %d: %s\n%s\n", request, served, s.Request, s.Reply)
	}
}

// sleep waits for d, or until ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
