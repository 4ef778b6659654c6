package transport

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/rcabench/rcabench/schema"
)

// InProcess plays each trial of a on a goroutine of its own, which it abandons if
// the agent outstays its time. A panic fails only its trial.
func InProcess(a Local) Agent { return &inProcess{agent: a} }

type inProcess struct {
	agent Local
	stack string
}

func (p *inProcess) Info() Info {
	if declares, ok := p.agent.Agent.(interface{ ObservationMode() schema.ObservationMode }); ok {
		return Info{Observation: declares.ObservationMode()}
	}
	return Info{}
}

func (p *inProcess) Prepare(context.Context) error { return nil }
func (p *inProcess) Stderr() string                { return p.stack }
func (p *inProcess) Close() error                  { return nil }

func (p *inProcess) Play(ctx context.Context, task Task) (schema.Diagnosis, error) {
	type ending struct {
		answer schema.Diagnosis
		err    error
		stack  string
	}
	ended := make(chan ending, 1)
	go func() {
		// This stands if the agent calls runtime.Goexit, as a failed test does.
		e := ending{err: errors.New("the agent ended without answering")}
		defer func() {
			if cause := recover(); cause != nil {
				e.err, e.stack = fmt.Errorf("panic: %v", cause), string(debug.Stack())
			}
			ended <- e
		}()
		e.answer, e.err = task.call(ctx, p.agent)
	}()
	var e ending
	select {
	case e = <-ended:
	case <-ctx.Done():
	}
	p.stack = e.stack
	if ctx.Err() != nil {
		return schema.Diagnosis{}, ctx.Err()
	}
	return e.answer, e.err
}
