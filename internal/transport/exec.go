package transport

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// An execAgent keeps one process for as long as it behaves.
type execAgent struct {
	spec     Spec
	command  command
	files    []string // known to be the agent's, beside those that it names
	reads    []string
	info     Info
	pipe     *pipe  // nil after a failure, until the next trial
	previous string // the id of the last trial that pipe served, if any
	stderr   string
	// wait is how long it is heard out after an answer, unless it is known to be silent then.
	wait   time.Duration
	silent bool
}

func openExec(ctx context.Context, spec Spec) (Agent, error) {
	c, err := parseCommand(spec)
	if err != nil {
		return nil, err
	}
	a := &execAgent{spec: spec, command: c, files: c.files(), reads: c.folders(), wait: patientWait}
	return a, a.Prepare(ctx)
}

func (a *execAgent) Info() Info {
	info := a.info
	info.Reads = a.reads
	return info
}

func (a *execAgent) Stderr() string { return a.stderr }

func (a *execAgent) Prepare(ctx context.Context) error {
	if a.pipe != nil {
		return nil
	}
	p, err := startPipe(a.command, a.spec.Debug)
	if err != nil {
		return cannotStart(ctx, err, "")
	}
	info, err := shakeHands(ctx, p, a.spec)
	if err != nil {
		return cannotStart(ctx, err, p.stop())
	}
	info.Files = existing(append(info.Files, a.files...))
	a.info, a.pipe, a.previous = info, p, ""
	return nil
}

func (a *execAgent) Play(ctx context.Context, task Task) (schema.Diagnosis, error) {
	a.stderr = ""
	if err := a.Prepare(ctx); err != nil {
		return schema.Diagnosis{}, err
	}
	c := newConversation(a.pipe, task)
	c.previous = a.previous
	d, err := c.run(ctx, a.spec)
	a.reads = slices.Concat(a.reads, c.reads)
	slices.Sort(a.reads)
	a.reads = slices.Compact(a.reads)
	if _, provider := errors.AsType[*adapter.ProviderError](err); err == nil || provider {
		a.hearOut(ctx, c)
		a.previous, a.stderr = c.id, a.pipe.stderr.take()
		return d, err
	}
	// A program that exits after each answer has not failed the trial that it never
	// saw. One that saw it gets no second try.
	again := a.previous != "" && ctx.Err() == nil && a.pipe.missedTrial()
	a.stderr, a.pipe = a.pipe.stop(), nil
	if again {
		return a.Play(ctx, task)
	}
	if _, ok := errors.AsType[*StartError](err); ok {
		err = cannotStart(ctx, err, a.stderr)
	}
	return schema.Diagnosis{}, err
}

// hearOut waits only briefly once the agent has been seen to stop at its answer.
func (a *execAgent) hearOut(ctx context.Context, c *conversation) {
	if a.silent {
		return
	}
	if c.heardPrevious {
		a.wait = patientWait
	}
	if c.hearOut(ctx, a.wait) {
		a.wait = patientWait
	} else {
		a.wait = briefWait
	}
}

// Close lets the agent see the end of its input and clean up before it is killed.
func (a *execAgent) Close() error {
	if a.pipe != nil {
		a.pipe.stdin.Close()
		a.pipe.waitExit(grace)
		a.pipe.stop()
		a.pipe = nil
	}
	return nil
}
