// Package transport is the harness's end of the line to an agent: the Task of
// a trial, and one Agent for each way of reaching the user's code.
//
// Every transport serves requests through the same Task and has its answer read
// by the same code, so a trial's record does not depend on how the agent was
// reached. An agent is trusted with the user's rights but not to behave: all
// that it sends is bounded, and a failure costs one trial.
package transport

import (
	"context"
	"fmt"

	"github.com/rcabench/rcabench/schema"
)

// An Agent serves one worker, one trial at a time.
//
// Its errors are a *StartError, which stops the run; an *adapter.ProviderError;
// the context's error; or any other, which is the agent's own failure.
type Agent interface {
	Info() Info
	// Prepare replaces a process that the last trial ended. Call it before
	// starting the trial's clock.
	Prepare(ctx context.Context) error
	// Play runs one trial, and returns soon after ctx ends. An episode has no answer.
	Play(ctx context.Context, task Task) (schema.Diagnosis, error)
	// Stderr returns the end of what the agent wrote during the latest trial.
	Stderr() string
	// Close ends whatever the agent started.
	Close() error
}

// Info is what is known of an agent once it has started.
type Info struct {
	// Observation is empty unless the agent declares a mode.
	Observation schema.ObservationMode
	// Files are the local files that make up the agent, absolute and sorted.
	Files []string
	// Reads are the further files that it is known to have read so far, and the folders
	// in which it may read anything.
	Reads []string
}

// A StartError says that the agent cannot be started or reached, so that no
// further trial would fare better.
type StartError struct {
	Err error
	// Stderr is the end of what the agent wrote.
	Stderr string
}

func (e *StartError) Error() string {
	if e.Stderr == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v\nThe agent wrote:\n%s", e.Err, e.Stderr)
}

func (e *StartError) Unwrap() error { return e.Err }
