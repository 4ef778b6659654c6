// Package metrics scores trials against the truth of their cases.
//
// It is pure: it reads no file and calls no agent, and the same results always
// give the same figures. No figure comes without its interval and the number of
// cases behind it, and one that does not apply says why instead of being 0.
// docs/scoring.md defines each metric.
package metrics

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Metric is one thing that is measured. Get a built-in one from All or Lookup,
// or build your own from a Name and a Score function.
type Metric struct {
	Name string
	// Unit is empty for a score from 0 to 1. With one, any amount from 0 up will do.
	Unit          string
	LowerIsBetter bool
	// OverRun marks a built-in metric that no single trial has.
	OverRun bool

	// Score gives the value of one trial, or false where the metric does not apply.
	// NaN stands for a value that is due but unknown, as when a judge has failed:
	// figures leave it out, and a gate counts the trial as unscored.
	//
	// It is not asked about a provider error. Nor is it asked about a crash or a
	// timeout if it is a score where higher is better: those get 0. The built-in
	// metrics have no Score: use Trial.Value.
	Score func(Trial) (float64, bool)
	// Why, if set, explains the value that Score gave a trial.
	Why func(Trial) string
	// Needs completes "it ..." where the metric does not apply, as in "needs a call
	// graph". It may be empty.
	Needs string

	// modes are the tasks that it applies to; none means all.
	modes []schema.Mode
	// of and why are Score and Why, on the facts that scoring keeps.
	of  func(*outcome) (float64, bool)
	why func(*outcome, *working) string
	// due picks the trials that would have a value if the agent had supplied one.
	due func(*outcome) bool
	// share marks a metric that is 0 or 1 in each trial.
	share bool
	floor floorKind
	// guess, in place of floor, gives what each guess scores on one case.
	guess func(*incident) []Floor
	// optional marks one that an explanation mentions only where it applies.
	optional bool
	// k is that of pass^k; 0 there stands for all of the repeats.
	k int
}

// AppliesTo reports whether trials of that mode can have the metric.
func (m Metric) AppliesTo(mode schema.Mode) bool {
	return m.modes == nil || slices.Contains(m.modes, mode)
}

// Max returns the greatest value that the metric can take, which may be +Inf.
func (m Metric) Max() float64 {
	switch m.Unit {
	case "":
		return 1
	case "marks":
		return 100
	}
	return math.Inf(1)
}

// All returns every built-in metric, in the order that reports show them.
func All() []Metric { return slices.Clone(all) }

// Names returns the names of All.
func Names() []string { return namesOf(all) }

func namesOf(list []Metric) []string {
	names := make([]string, len(list))
	for i, m := range list {
		names[i] = m.Name
	}
	return names
}

var shortNames = map[string]string{
	"chain_coverage": "reasoning_chain_coverage",
	"mean_reward":    "reward",
	"cost":           "cost_usd",
	"time":           "seconds",
	"false_alarms":   "false_alarm_rate",
}

// Lookup finds a built-in metric by name, ignoring case and the difference between "-"
// and "_". In "pass^k", k is the run's repeats, or can be a number.
func Lookup(name string) (Metric, error) { return lookup(name, all) }

func lookup(name string, among []Metric) (Metric, error) {
	key := fold(name)
	if long, ok := shortNames[key]; ok {
		key = long
	}
	for _, m := range among {
		if fold(m.Name) == key {
			return m, nil
		}
	}
	if digits, ok := strings.CutPrefix(key, "pass^"); ok {
		if k, err := strconv.Atoi(digits); err == nil && k > 0 {
			m := passK
			m.Name, m.k = fmt.Sprint("pass^", k), k
			return m, nil
		}
	}
	return Metric{}, fmt.Errorf("unknown metric %q (want %s)", name, text.Or(namesOf(among)))
}

var separators = strings.NewReplacer("-", "_", " ", "_")

func fold(name string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(name))) }
