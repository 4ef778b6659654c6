package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A Gate is what a run must meet, for each gated agent under each headline
// condition. It names a figure as a metric, such as "accuracy", or as a metric on
// one type, difficulty, family or fault kind, such as "accuracy/hard". A metric on
// a whole dimension, such as "accuracy/type", stands for one on each of its slices.
type Gate struct {
	// Min and Max hold thresholds by figure.
	Min, Max map[string]float64
	// Bound holds the worse end of each 95% interval to its threshold, instead of
	// the estimate.
	Bound bool
	// Agents are those to gate. None means all but the ceilings.
	Agents []string
	// Baseline is an earlier run, from which accuracy (for episodes, success_rate)
	// must not have dropped.
	Baseline *schema.Results
	// BaselineAgent picks its agent where the names differ.
	BaselineAgent string
	// Compare lists further figures that must not be worse than the baseline's.
	Compare []string
	// MaxDrop is a drop in accuracy that the cases must be enough to rule out.
	MaxDrop *float64
	// AllowUnscored is the share of the trials behind each figure that may be missing,
	// be provider errors, or lack what the metric needs of the agent.
	AllowUnscored float64
	// AllowFewerCases gives a verdict although the run leaves out cases of Baseline.
	AllowFewerCases bool
	// Metrics are your own, which Min, Max and Compare can then name.
	Metrics []metrics.Metric
}

type threshold struct {
	target
	limit float64
}

func (r *run) parseThresholds(limits map[string]float64, isMax bool) ([]threshold, error) {
	var all []threshold
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		targets, err := r.parseTargets(name)
		if err != nil {
			return nil, err
		}
		if len(targets) == 0 {
			return nil, fmt.Errorf("%s: these cases are not sorted in that way", name)
		}
		t, limit := targets[0], limits[name]
		switch {
		case isMax && !t.metric.LowerIsBetter:
			return nil, fmt.Errorf("%s takes a minimum, not a maximum: higher is better", t)
		case !isMax && t.metric.LowerIsBetter:
			return nil, fmt.Errorf("%s takes a maximum, not a minimum: lower is better", t)
		case !math.IsInf(t.metric.Max(), 1) && !isShare(limit/t.metric.Max()):
			return nil, fmt.Errorf("the threshold %v for %s is out of range (want 0 to %v)", limit, t, t.metric.Max())
		case !(limit >= 0) || math.IsInf(limit, 0):
			return nil, fmt.Errorf("the threshold %v for %s is out of range (want 0 or more)", limit, t)
		}
		for _, t := range targets {
			all = append(all, threshold{t, limit})
		}
	}
	return all, nil
}

func isShare(v float64) bool { return 0 <= v && v <= 1 }

func (g Gate) validate() error {
	switch {
	case g.Baseline == nil && (g.MaxDrop != nil || len(g.Compare) > 0 || g.BaselineAgent != ""):
		return errors.New("--max-drop, --compare and --baseline-agent need a --baseline")
	case g.Baseline == nil && len(g.Min)+len(g.Max) == 0:
		return errors.New("nothing to check: give a threshold such as --min-accuracy 0.7, a --baseline, or a check section in the configuration")
	case g.MaxDrop != nil && (*g.MaxDrop == 0 || !isShare(*g.MaxDrop)):
		return fmt.Errorf("--max-drop %v is out of range (want more than 0, up to 1)", *g.MaxDrop)
	case !isShare(g.AllowUnscored):
		return fmt.Errorf("--allow-unscored %v is out of range (want 0 to 1)", g.AllowUnscored)
	}
	return nil
}

// gated returns the agents that a gate names, or all the contestants. The name of an
// agent that was swept over several models stands for each of its variants.
func (r *run) gated(names []string) (agents []schema.AgentRecord, err error) {
	for _, name := range names {
		a, unknown := r.agent(name)
		found := []schema.AgentRecord{a}
		if unknown != nil {
			found = keep(r.Agents, func(a schema.AgentRecord) bool { return strings.HasPrefix(a.Name, name+"/") })
		}
		if len(found) == 0 {
			err = cmp.Or(err, unknown)
		}
		agents = append(agents, keep(found, func(a schema.AgentRecord) bool { return !slices.Contains(agents, a) })...)
	}
	if len(agents) == 0 {
		agents = r.contestants()
	}
	return agents, err
}
