package episode

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// A Trajectory is the record of an episode, from which it can be played again.
type Trajectory struct {
	Mode  schema.Mode `json:"mode"`
	Guard string      `json:"guard,omitempty"`
	// Noise is set by whoever gave the episode its Apply as Options.Degrade.
	Noise *Noise `json:"noise,omitempty"`
	Steps []Turn `json:"steps"`
	// The rest is set once the episode has ended.
	Reward  float64         `json:"reward"`
	Outcome *schema.Episode `json:"outcome,omitempty"`
	// RootCause is the node that the agent named, if any.
	RootCause string        `json:"root_cause_node,omitempty"`
	Truth     *schema.Truth `json:"truth,omitempty"`
}

// Noise degrades an episode's telemetry in a way that a trajectory can record.
type Noise struct {
	schema.Condition
	// Digest is that of the frozen case, on which the draws depend.
	Digest string `json:"digest"`
}

// Apply is for Options.Degrade.
func (n Noise) Apply(b *schema.Bundle) *schema.Bundle { return noise.Apply(b, n.Digest, n.Condition) }

// A Turn is an action as it was sent, and the text of the state that followed.
type Turn struct {
	Action json.RawMessage `json:"action"`
	Text   string          `json:"text"`
	Reward float64         `json:"reward"`
}

// Replay simulates the incident afresh, and takes the same actions on it. The
// episode must have had no option but a guard and its Noise.
func (t Trajectory) Replay() (Trajectory, error) {
	c, err := Revive(t.Truth)
	if err != nil {
		return t, err
	}
	options := Options{Guard: t.Guard}
	if t.Noise != nil {
		if err := t.Noise.Validate(); err != nil {
			return t, err
		}
		options.Degrade = t.Noise.Apply
	}
	e, err := c.Start(t.Mode, options)
	if err != nil {
		return t, err
	}
	for _, step := range t.Steps {
		if _, over := e.Act(step.Action); over != nil {
			break
		}
	}
	e.Finish()
	again := e.Trajectory()
	again.Noise = t.Noise
	// Being shown the best play is no action.
	again.Outcome.Assisted = t.Outcome != nil && t.Outcome.Assisted
	return again, nil
}

// Differs names the first place where a replay departs from t, if any.
func (t Trajectory) Differs(again Trajectory) string {
	for i, step := range t.Steps {
		if i >= len(again.Steps) || step.Text != again.Steps[i].Text || step.Reward != again.Steps[i].Reward {
			return fmt.Sprint("action ", i+1)
		}
	}
	if t.Reward != again.Reward || !reflect.DeepEqual(t.Outcome, again.Outcome) {
		return "the outcome"
	}
	return ""
}
