package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A slice fell markedly if a test of it alone supports a drop, or if it lost both
// this much of its score and this many cases.
const (
	markedDrop  = 0.3
	markedCases = 3
)

// A contrast tests some agents of a run against a baseline. A gate and a report both
// take their verdict from it, so that they cannot differ.
type contrast struct {
	*run
	base *run
	gate Gate
	// tests are one family, so that a run that has not changed fails one time in
	// twenty at most.
	tests []test
	// falls are the slices that fell markedly and failed no test.
	falls []comparison
	// refused says why agents have no tests.
	refused []error
}

// A test is a comparison that the gate decides.
type test struct {
	comparison
	target target
	// pWorse is the corrected one-sided p-value.
	pWorse float64
	// word is the verdict, and doubt the reason for one that is neither pass nor fail.
	word, doubt string
}

func (r *run) contrast(base *run, agents []schema.AgentRecord, g Gate) (*contrast, error) {
	c := &contrast{run: r, base: base, gate: g}
	targets := []target{{metric: r.headline}}
	for _, name := range g.Compare {
		more, err := r.parseTargets(name)
		if err != nil {
			return nil, err
		}
		for _, t := range more {
			if !slices.ContainsFunc(targets, t.is) {
				targets = append(targets, t)
			}
		}
	}
	for _, a := range agents {
		if err := c.addTests(a, targets); err != nil {
			c.refused = append(c.refused, err)
		}
	}
	c.decide()
	c.findFalls()
	return c, nil
}

func (c *contrast) addTests(a schema.AgentRecord, targets []target) error {
	theirs, err := c.base.counterpart(a.Name, c.gate.BaselineAgent)
	if err != nil {
		return fmt.Errorf("in the baseline, %w: choose with --agent or --baseline-agent", err)
	}
	if c.base == c.run && theirs.Name == a.Name {
		return nil
	}
	if err := c.comparable(a.Name, c.base, theirs.Name); err != nil {
		return err
	}
	unfair := c.unfairness(a, theirs)
	for _, sel := range ofAgent(c.rows, a.Name) {
		for _, t := range targets {
			sel.Slice = t.slice
			d := c.compare(sel, c.base, theirs.Name, t.metric)
			if d.Reason != "" && t.dimension != "" && !c.stopped {
				continue
			}
			c.tests = append(c.tests, test{comparison: d, target: t, doubt: cmp.Or(unfair, c.gap(d))})
		}
	}
	return nil
}

// unfairness says why no figure of an agent can be held to the baseline's, if so.
func (c *contrast) unfairness(ours, theirs schema.AgentRecord) string {
	if ours.MaxRounds != theirs.MaxRounds {
		return fmt.Sprintf("the baseline has another round budget: %s had %d rounds, and the baseline's %s had %d",
			ours.Name, ours.MaxRounds, theirs.Name, theirs.MaxRounds)
	}
	if _, err := c.complete(ours, c.gate.AllowUnscored); err != nil {
		return err.Error()
	}
	if _, err := c.base.complete(theirs, c.gate.AllowUnscored); err != nil {
		return "in the baseline, " + err.Error()
	}
	if left, all := c.leftOut(ours.Name, theirs.Name); left > 0 && !c.gate.AllowFewerCases {
		return fmt.Sprintf("this run leaves out %d of the baseline's %d cases (run them all, or pass --allow-fewer-cases)", left, all)
	}
	return ""
}

// leftOut counts the cases that the baseline's agent played, and those of them that
// ours was never given.
func (c *contrast) leftOut(ours, theirs string) (left, all int) {
	given := c.casesGiven(ours)
	for digest := range c.base.casesPlayed(theirs) {
		all++
		if !given[digest] {
			left++
		}
	}
	return left, all
}

// gap says what a comparison lacks, if it lacks more than the gate allows.
func (c *contrast) gap(d comparison) string {
	if d.Reason != "" {
		if c.stopped && c.remaining(d) > 0 {
			return ""
		}
		return "it " + d.Reason
	}
	if lack, allowed := c.lacking(d.sel, d.metric, c.gate.AllowUnscored); !allowed {
		return lack
	}
	if lack, allowed := c.base.lacking(d.reference, d.metric, c.gate.AllowUnscored); !allowed {
		return "in the baseline, " + lack
	}
	return ""
}

// remaining counts the cases of a comparison that a run which stopped early has not played.
func (c *contrast) remaining(d comparison) (n int) {
	if !c.stopped {
		return 0
	}
	for _, record := range c.scores.Cases(d.sel.Slice) {
		if !c.played[record.Digest] && c.base.played[record.Digest] {
			n++
		}
	}
	return n
}

// finalAlpha is lower for a run that could have stopped early, since its early looks
// had their own chance of a false alarm.
func (c *contrast) finalAlpha() float64 {
	if slices.ContainsFunc(c.Runs, func(r schema.RunRecord) bool { return r.Sequential }) {
		return stats.FinalAlpha(len(c.tests))
	}
	return stats.Alpha
}

func (c *contrast) decide() {
	family := each(c.tests, func(t test) stats.Test { return t.gains() })
	pWorse := stats.Correct(family)
	pEither := stats.Holm(each(c.tests, func(t test) float64 { return t.P }), len(c.tests))
	alpha, settled := c.finalAlpha(), true
	if c.stopped && len(c.tests) > 0 {
		partial := each(c.tests, func(t test) stats.Partial {
			return stats.Partial{Test: t.gains(), Remaining: c.remaining(t.comparison)}
		})
		alpha = stats.EarlyAlpha
		_, settled = stats.Settle(partial)
	}
	for i := range c.tests {
		t := &c.tests[i]
		t.pWorse = pWorse[i]
		switch {
		case t.doubt != "":
			t.word = noVerdict
		case t.pWorse <= alpha:
			t.word = fail
		case !settled:
			t.word, t.doubt = inconclusive, "the cases played so far do not settle it"
		default:
			t.word, t.doubt = pass, c.weakness(*t, family, i)
			if t.doubt != "" && t.target.dimension != "" {
				t.word = skip
			} else if t.doubt != "" {
				t.word = inconclusive
			}
		}
		t.corrected, t.supported = pEither[i], t.word != noVerdict && t.Reason == "" && pEither[i] <= alpha
		if t.worse() {
			t.corrected, t.supported = t.pWorse, t.word == fail
		}
	}
}

// weakness says why member i of the family, which did not fail, has not passed either.
func (c *contrast) weakness(t test, family []stats.Test, i int) string {
	if t.Reason != "" {
		return ""
	}
	if c.isBounded(t) && t.worstDrop() >= *c.gate.MaxDrop {
		return fmt.Sprintf("the cases are too few to rule out a drop of %v (--max-drop)", *c.gate.MaxDrop)
	}
	improved := !t.worse() && t.P <= stats.Alpha
	if fallible := t.fallible(); !improved && !stats.CanFail(family, i, fallible+c.remaining(t.comparison), c.finalAlpha()) {
		return fmt.Sprintf("the cases are too few for the test to fail: only %s could get worse", text.Count(fallible, "case"))
	}
	return ""
}

// isBounded reports whether the gate's MaxDrop applies to t.
func (c *contrast) isBounded(t test) bool {
	return c.gate.MaxDrop != nil && t.target.is(target{metric: c.headline})
}

// worstDrop is the largest that the cases leave possible, at 95% confidence.
func (t test) worstDrop() float64 { return min(1, stats.PrecisionOf(t.Changes).Hidden()-t.Value) }

// gains is the test of the differences, turned so that a loss is negative.
func (t test) gains() stats.Test {
	switch {
	case t.Reason != "":
		return stats.Test{P: 1}
	case t.metric.LowerIsBetter:
		return stats.Test{P: t.PWorse, Differences: each(t.Changes, func(v float64) float64 { return -v })}
	}
	return stats.Test{P: t.PWorse, Differences: t.Changes}
}

// fallible counts the cases on which the baseline does not have the worst score.
func (t test) fallible() int {
	worst := 0.0
	if t.metric.LowerIsBetter {
		worst = t.metric.Max()
	}
	return len(keep(t.Theirs, func(v float64) bool { return math.Abs(v-worst) > stats.Rounding }))
}

// headlines returns the test of the headline metric for each agent and condition.
func (c *contrast) headlines() []test {
	return keep(c.tests, func(t test) bool { return t.target.is(target{metric: c.headline}) })
}

func (c *contrast) findFalls() {
	slicesOf := c.broadSlices()
	for _, whole := range c.headlines() {
		for _, slice := range slicesOf {
			sel := whole.sel
			sel.Slice = slice
			failed := func(t test) bool { return t.sel == sel && t.metric.Name == c.headline.Name && t.word == fail }
			d := c.compare(sel, c.base, whole.reference.Agent, c.headline)
			if d.Reason == "" && d.N < whole.N && d.fellMarkedly() && !slices.ContainsFunc(c.tests, failed) {
				c.falls = append(c.falls, d)
			}
		}
	}
}

func (c comparison) fellMarkedly() bool {
	lost := -c.Value * float64(c.N)
	return c.PWorse <= stats.Alpha || -c.Value >= markedDrop && lost >= markedCases-stats.Rounding
}

// fallText says of one of c.falls what fell, and why it decides nothing.
func (c *contrast) fallText(d comparison) string {
	t := target{metric: d.metric, slice: d.sel.Slice}
	up, down := d.changed()
	line := fmt.Sprintf("%s fell from %.2f to %.2f on %s, %d up and %d down.",
		t, d.before(), d.now(), text.Count(d.N, "case"), up, down)
	if slices.ContainsFunc(c.tests, func(gated test) bool { return gated.sel == d.sel && gated.target.is(t) }) {
		return line + " Among so many tests, that could be chance."
	}
	return fmt.Sprintf("%s It is not gated: --compare %s would test it.", line, t)
}
