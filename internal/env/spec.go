// Package env offers diagnosis and remediation as environments for reinforcement
// learning: endless cases, one action at a time, and a reward at the end.
//
// A case is shown and scored as in a run. Nothing that an environment returns holds
// the truth, even after the end. docs/training.md is the manual.
package env

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// The splits. Only a dataset has All.
const (
	Train = "train"
	Test  = "test"
	All   = "all"
)

const (
	fixWorks = "fix_works"

	defaultRounds = 10
	maxRounds     = 100
	// maxSeed is the largest whole number that every reader of JSON keeps.
	maxSeed = 1<<53 - 1
)

// ErrBadSpec is wrapped by the error for a Spec that yields no case.
var ErrBadSpec = errors.New("bad settings")

// A Spec is what a client asks for. What it leaves out is the server's.
type Spec struct {
	Mode schema.Mode `json:"mode,omitempty" example:"diagnose" doc:"diagnose, the default, or remediate"`
	Seed *int64      `json:"seed,omitempty" example:"0" doc:"Which case of the split; without it, the next. Rollouts with one seed share their case"`
	Selection
	NoiseLevel   float64 `json:"noise_level,omitempty"`
	MissingRatio float64 `json:"missing_data_ratio,omitempty"`
	MaxRounds    *int    `json:"max_rounds,omitempty" doc:"In a diagnosis; 10 if left out"`
	Guard        string  `json:"guard,omitempty" doc:"In a remediation, tnr undoes any change that makes things worse"`
	Reward       string  `json:"reward,omitempty" doc:"The metric that is paid; by default a report's headline, or a remediation's reward"`
	NextSeeds    []int64 `json:"next_seeds,omitempty" maxItems:"16" doc:"Seeds that will be asked for next, to be made ahead of time"`

	hopRange int
}

// A Selection is an endless series of cases.
type Selection struct {
	Split          string `json:"split,omitempty" example:"train" doc:"train, the default, or test; for a dataset also all"`
	Suite          string `json:"suite,omitempty"`
	Topologies     Names  `json:"topology,omitempty"`
	Difficulties   Names  `json:"difficulty,omitempty"`
	Types          Names  `json:"scenario_type,omitempty"`
	Kinds          Names  `json:"fault_kind,omitempty"`
	HeldKinds      Names  `json:"hold_out_fault_kind,omitempty" doc:"Causes that train never has, and test always"`
	HeldTopologies Names  `json:"hold_out_topology,omitempty" doc:"Topologies that train never has, and test always"`
}

// Names are a list, or one string with commas.
type Names []string

// UnmarshalJSON implements json.Unmarshaler.
func (n *Names) UnmarshalJSON(data []byte) error {
	var one string
	var list []string
	if json.Unmarshal(data, &one) == nil {
		list = strings.Split(one, ",")
	} else if json.Unmarshal(data, &list) != nil {
		return fmt.Errorf("%s is not a name or a list of names", text.Clip(string(data), 100))
	}
	*n = nil
	for _, name := range list {
		if trimmed := strings.TrimSpace(name); trimmed != "" {
			*n = append(*n, trimmed)
		}
	}
	return nil
}

// match takes the names as patterns, as a recipe does.
func (n Names) match(name string) bool {
	return slices.ContainsFunc(n, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matched || strings.EqualFold(pattern, "all")
	})
}

// check refuses a pattern that matches nothing: a misspelt hold-out would hold nothing out.
func (n Names) check(what string, known []string) error {
	for _, pattern := range n {
		if !slices.ContainsFunc(known, Names{pattern}.match) {
			return fmt.Errorf("unknown %s %q (want %s)", what, text.Clip(pattern, 100), text.Clip(text.Or(known), 1500))
		}
	}
	return nil
}

// hasCause reports whether any cause is of one of these kinds.
func (n Names) hasCause(causes []schema.RootCause) bool {
	return slices.ContainsFunc(causes, func(c schema.RootCause) bool { return n.match(c.Kind) })
}

// keepsKindsApart reports whether a case with these causes may be in the split.
func (s Selection) keepsKindsApart(causes []schema.RootCause) bool {
	if len(s.HeldKinds) == 0 || s.Split == All {
		return true
	}
	return s.HeldKinds.hasCause(causes) == (s.Split == Test)
}

func (s Spec) condition() schema.Condition {
	return schema.Condition{NoiseLevel: s.NoiseLevel, MissingRatio: s.MissingRatio}
}

func (s Spec) paysFixes() bool {
	m, _ := metrics.Lookup(s.Reward) // an unknown one has no name
	return m.Name == fixWorks
}

// checked fills in the defaults.
func (s Spec) checked() (Spec, error) {
	s.Mode, s.Split = cmp.Or(s.Mode, schema.Diagnose), cmp.Or(s.Split, Train)
	s.MaxRounds = cmp.Or(s.MaxRounds, new(defaultRounds))
	badSeed := func(seed int64) bool { return seed < 0 || seed > maxSeed }
	switch {
	case s.Mode != schema.Diagnose && s.Mode != schema.Remediate:
		return s, fmt.Errorf("unknown mode %q (want diagnose or remediate)", text.Clip(string(s.Mode), 100))
	case s.Split != Train && s.Split != Test && s.Split != All:
		return s, fmt.Errorf("unknown split %q (want train, test or all)", text.Clip(s.Split, 100))
	case s.Seed != nil && badSeed(*s.Seed), slices.ContainsFunc(s.NextSeeds, badSeed):
		return s, fmt.Errorf("a seed is out of range (want 0 to %d)", int64(maxSeed))
	case *s.MaxRounds < 0 || *s.MaxRounds > maxRounds:
		return s, fmt.Errorf("max_rounds %d is out of range (want 0 to %d)", *s.MaxRounds, maxRounds)
	case s.Guard != "" && s.Mode != schema.Remediate:
		return s, errors.New("a guard needs the mode remediate")
	}
	return s, errors.Join(s.condition().Validate(), episode.CheckGuard(s.Guard), CheckReward(s.Mode, s.Reward))
}

// CheckReward refuses a metric that no single trial has, or where less is better.
func CheckReward(mode schema.Mode, metric string) error {
	if metric == "" {
		return nil
	}
	var names []string
	for _, m := range metrics.All() {
		if m.AppliesTo(mode) && !m.OverRun && !m.LowerIsBetter {
			names = append(names, m.Name)
		}
	}
	if m, err := metrics.Lookup(metric); err != nil || !slices.Contains(names, m.Name) {
		return fmt.Errorf("%q cannot be the reward (want %s)", text.Clip(metric, 100), text.Or(names))
	}
	return nil
}
