// Package episode lets an agent act on an incident that is still running: mend it
// (Remediation) or triage it (Triage).
//
// Success is read from the simulation, never from a match with the proven fix, so
// any action that makes the system recover counts. Until an episode ends, nothing
// that it shows depends on the truth but the verdicts that triage is defined by.
// An incident and a list of actions always give the same episode.
package episode

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/schema"
)

// An Episode is a Remediation or a Triage. It is not safe for concurrent use.
type Episode interface {
	State() schema.State
	// Act takes text, a JSON string or object as json.RawMessage, or anything that
	// encodes as one, such as a schema.Move. An action that cannot be read is an
	// invalid step, not an error: the only error is ErrOver.
	Act(action any) (reward float64, err error)
	// Finish ends the episode if it has not ended, and returns what it is scored
	// from.
	Finish() schema.Episode
	// Trajectory holds no truth until the episode has ended.
	Trajectory() Trajectory
}

// ErrOver is returned for an action after the end of an episode.
var ErrOver = errors.New("the episode is over: start another")

// Options are the terms of an episode.
type Options struct {
	// Guard is "" or TNR. Triage has none.
	Guard string
	// Degrade, if set, stands between the telemetry and the agent. Rewards and
	// success never pass through it.
	Degrade func(*schema.Bundle) *schema.Bundle
	// Shift is added to every time that the agent sees, and changes the incident's
	// id, so that it cannot tell two trials of a case by either.
	Shift time.Duration
}

func (o Options) shifted(b *schema.Bundle) *schema.Bundle {
	return query.Retime(b, func(t schema.Time) schema.Time { return t.Add(o.Shift) })
}

// A Case is an incident from which any number of episodes can start, concurrently.
type Case struct {
	incident *scenario.Incident
	names    *names

	// idle is the incident left to itself, and twin the same system without its fault.
	idle, twin *course
}

// NewCase takes an incident over.
func NewCase(in *scenario.Incident) *Case {
	kept := *in
	kept.Sim = in.Sim.Fork()
	kept.Sim.Untrace() // No move reads a live trace.
	c := &Case{incident: &kept, idle: newCourse(in.Sim)}
	c.twin = c.idle
	if len(in.Truth.RootCauses) > 0 || !c.listsChanges() {
		c.twin = newCourse(in.Twin)
	}
	kept.Twin = nil
	if c.listsChanges() {
		// The order in which a bundle was made could hint at the answer.
		kept.Bundle = dataset.Canonical(in.Bundle)
	} else {
		// No move reads the frozen tables.
		kept.Bundle = &schema.Bundle{Case: in.Bundle.Case}
	}
	c.names = newNames(kept.Bundle.Topology, in.Sim.Model())
	return c
}

// Revive simulates again the case that has this truth.
func Revive(truth *schema.Truth) (*Case, error) {
	if truth == nil {
		return nil, errNoTruth
	}
	in, err := production.Replay(truth.Recipe)
	if err != nil {
		return nil, err
	}
	if in.Truth.Onset != truth.Onset || !slices.Equal(in.Truth.RootCauses, truth.RootCauses) {
		return nil, errors.New("the case's recipe gives another incident than its truth: generate it again to run it live")
	}
	return NewCase(in), nil
}

var errNoTruth = errors.New("the case has no truth, so it cannot be run live")

// Playable says why a case cannot be played in a mode, without simulating it.
func Playable(mode schema.Mode, truth *schema.Truth) error {
	if truth == nil {
		return errNoTruth
	}
	resource, err := production.ResourceOf(truth.Recipe)
	if err == nil && mode == schema.Triage && resource == "" {
		return ErrNoTriage
	}
	return err
}

// Truth is for scoring and for ceilings. No agent may see it.
func (c *Case) Truth() *schema.Truth { return c.incident.Truth }

// Frozen returns the page, the windows and the topology with which episodes start.
func (c *Case) Frozen() schema.Case { return c.incident.Bundle.Case }

// Recorded returns the frozen rows that the case keeps for queries. They are read-only.
func (c *Case) Recorded() *schema.Telemetry { return &c.incident.Bundle.Telemetry }

// isRoot reports whether a node is at fault, or is an end of a link that is.
func (c *Case) isRoot(node string) bool {
	return node != "" && slices.ContainsFunc(c.Truth().RootCauses, func(r schema.RootCause) bool { return r.Node == node || r.OtherEnd == node })
}

// Start begins an episode in either mode.
func (c *Case) Start(mode schema.Mode, o Options) (Episode, error) {
	switch mode {
	case schema.Remediate:
		return orNil(c.Remediate(o))
	case schema.Triage:
		return orNil(c.Triage(o))
	}
	return nil, fmt.Errorf("unknown mode %q (want %s or %s)", mode, schema.Remediate, schema.Triage)
}

func orNil[E Episode](e E, err error) (Episode, error) {
	if err != nil {
		return nil, err
	}
	return e, nil
}

// id says nothing of the fault.
func (c *Case) id(o Options) string {
	sum := sha256.Sum256(fmt.Append(nil, "incident ", c.incident.Sim.Model().Seed, o.Shift))
	return hex.EncodeToString(sum[:6])
}

// total is the reward of a whole episode.
func total(rewards []schema.Reward) float64 {
	var sum float64
	for _, r := range rewards {
		sum += r.Value
	}
	return round(max(0, min(1, sum)))
}

// round drops what adding hundredths leaves behind.
func round(x float64) float64 { return math.Round(x*1e6) / 1e6 }
