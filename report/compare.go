package report

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A comparison is the paired difference between a row and its reference.
type comparison struct {
	sel, reference selection
	metric         metrics.Metric
	metrics.Difference
	// corrected is the p-value after correcting for the other tests, and supported says
	// that the difference is unlikely to be chance.
	corrected float64
	supported bool
}

// before and now are the means of the reference and of the row, on the shared cases.
func (c comparison) before() float64 { return stat.Mean(c.Theirs, nil) }
func (c comparison) now() float64    { return max(0, c.before()+c.Value) }

func (c comparison) worse() bool { return c.Value < 0 != c.metric.LowerIsBetter }

// changed counts the cases whose score rose, and those whose score fell.
func (c comparison) changed() (up, down int) {
	for _, change := range c.Changes {
		if change > stats.Rounding {
			up++
		} else if change < -stats.Rounding {
			down++
		}
	}
	return up, down
}

func (r *run) compare(sel selection, base *run, agent string, m metrics.Metric) comparison {
	reference := sel
	reference.Agent = agent
	return comparison{sel: sel, reference: reference, metric: m, Difference: r.scores.Compare(sel, base.scores, reference, m)}
}

// correct applies Holm's correction for a family of two-sided tests that includes all.
func correct(all []comparison, family int) {
	raw := each(all, func(c comparison) float64 { return c.P })
	for i, corrected := range stats.Holm(raw, max(family, len(all))) {
		all[i].corrected, all[i].supported = corrected, corrected <= stats.Alpha
	}
}

// newBaseline scores an earlier run under the hop range of r.
func (r *run) newBaseline(results *schema.Results) (*run, error) {
	rescored := *results
	rescored.HopRange = r.HopRange
	base, err := newRun(&rescored, r.own)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	if len(base.Trials) > 0 && len(r.Trials) > 0 && base.scores.Mode() != r.scores.Mode() {
		return nil, fmt.Errorf("the baseline has another mode: %s, not %s", base.scores.Mode(), r.scores.Mode())
	}
	return base, nil
}

func (r *run) isSameRun(other *run) bool {
	return len(r.Runs) == 1 && len(other.Runs) == 1 && r.Runs[0].ID != "" && r.Runs[0].ID == other.Runs[0].ID
}

// counterpart returns the baseline's agent for one of ours: the chosen one, the
// one of the same name, or the only one.
func (r *run) counterpart(agent, chosen string) (schema.AgentRecord, error) {
	if chosen != "" {
		return r.agent(chosen)
	}
	a, err := r.agent(agent)
	if only := r.contestants(); err != nil && len(only) == 1 {
		return only[0], nil
	}
	return a, err
}

// comparable refuses a baseline whose difference would not be the agent's doing.
func (r *run) comparable(agent string, base *run, theirs string) error {
	ours, others := conditionsOf(ofAgent(r.rows, agent)), conditionsOf(ofAgent(base.rows, theirs))
	if len(ours) != len(others) || slices.ContainsFunc(ours, func(c schema.Condition) bool { return !slices.Contains(others, c) }) {
		return fmt.Errorf("the baseline has other noise: %s ran under %q, and the baseline's %s under %q",
			agent, conditionsText(ours), theirs, conditionsText(others))
	}
	digests := map[string]bool{}
	for _, c := range base.Cases {
		digests[c.Digest] = true
	}
	if !slices.ContainsFunc(r.Cases, func(c schema.CaseRecord) bool { return digests[c.Digest] }) {
		return errors.New("the baseline shares no case with this run: run both on the same dataset, or the same seed and rcabench version")
	}
	return nil
}
