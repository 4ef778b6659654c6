package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// The words that start the lines of a check.
const (
	pass         = "PASS"
	fail         = "FAIL"
	inconclusive = "INCONCLUSIVE"
	noVerdict    = "NO VERDICT"
	// skip is for a slice of a gated dimension that is too small to fail.
	skip = "SKIP"
	warn = "WARNING"
)

type checker struct {
	*run
	gate   Gate
	agents []schema.AgentRecord
	out    strings.Builder
	// first holds the first line that began with each word.
	first map[string]string
}

// Check prints each verdict of g on r with its figure, and reports whether all
// passed. An error means that there is no verdict: the gate is malformed, the run
// is unfinished, a metric does not apply, the baseline is unlike the run, or
// nothing failed but the cases are too few.
func Check(w io.Writer, r *schema.Results, g Gate) (passed bool, err error) {
	if err := g.validate(); err != nil {
		return false, err
	}
	scored, err := newRun(r, g.Metrics)
	if err != nil {
		return false, err
	}
	// Only a verdict against a baseline excuses the cases that were not played.
	scored.stopped = scored.stopped && g.Baseline != nil
	c := &checker{run: scored, gate: g, first: map[string]string{}}
	for _, step := range []func() error{c.chooseAgents, c.thresholds, c.regressions} {
		if err = step(); err != nil {
			break
		}
	}
	_, writeErr := io.WriteString(w, c.out.String())
	switch {
	case err != nil || writeErr != nil:
		return false, cmp.Or(err, writeErr)
	case c.first[noVerdict] != "":
		return false, errors.New("no verdict: " + c.first[noVerdict])
	case c.first[fail] == "" && c.first[inconclusive] != "":
		return false, errors.New("inconclusive: " + c.first[inconclusive])
	}
	return c.first[fail] == "", nil
}

func (c *checker) say(word, format string, args ...any) {
	line := text.Line(fmt.Sprintf(format, args...))
	c.first[word] = cmp.Or(c.first[word], line)
	fmt.Fprintf(&c.out, "%-4s  %s\n", word, line)
}

func (c *checker) chooseAgents() (err error) {
	if c.agents, err = c.gated(c.gate.Agents); err != nil {
		return err
	}
	if len(c.agents) == 0 {
		return errors.New("the run is empty: it has no agent")
	}
	warnings := []string{wrap("the run ", c.stopText(), "")}
	for _, a := range c.agents {
		warning, err := c.complete(a, c.gate.AllowUnscored)
		if err != nil {
			return err
		}
		warnings = append(warnings, warning, c.retryText(a.Name))
	}
	for _, warning := range filled(warnings...) {
		c.say(warn, "%s", warning)
	}
	return nil
}

// subject always names a degraded condition, because a line is read alone in a log.
func (c *checker) subject(sel selection) string {
	if sel.Condition == clean {
		return c.name(sel.Agent)
	}
	return c.name(sel.Agent) + " (" + text.Condition(sel.Condition) + ")"
}

func (c *checker) thresholds() error {
	least, errMin := c.parseThresholds(c.gate.Min, false)
	most, errMax := c.parseThresholds(c.gate.Max, true)
	if err := cmp.Or(errMin, errMax); err != nil {
		return err
	}
	for _, a := range c.agents {
		for _, sel := range ofAgent(c.rows, a.Name) {
			for _, t := range slices.Concat(least, most) {
				sel.Slice = t.slice
				c.threshold(sel, t)
			}
		}
	}
	return nil
}

func (c *checker) threshold(sel selection, t threshold) {
	m := t.metric
	f := c.scores.Figure(sel, m)
	if f.Reason != "" {
		c.say(noVerdict, "%s: %s does not apply: it %s", c.subject(sel), t.target, f.Reason)
		return
	}
	lack, allowed := c.lacking(sel, m, c.gate.AllowUnscored)
	if !allowed {
		c.say(noVerdict, "%s: %s", c.subject(sel), lack)
		return
	}
	// A run that stopped early must clear a threshold by more than chance, and cannot
	// be said to have missed one.
	bound := c.gate.Bound || c.stopped
	value, what, relation := f.Value, "", [2]string{">=", "<"}
	if bound {
		value, what = f.Low, "lower bound "
	}
	failed := value < t.limit-stats.Rounding
	if m.LowerIsBetter {
		if bound {
			value, what = f.High, "upper bound "
		}
		failed, relation = value > t.limit+stats.Rounding, [2]string{"<=", ">"}
	}
	word, shown := pass, precise(m, value)
	if failed {
		word, relation[0] = fail, relation[1]
	}
	if failed && c.stopped {
		word = inconclusive
	}
	// Rounding must not put a figure on the other side of its threshold.
	if rounded, _ := strconv.ParseFloat(shown, 64); (rounded-t.limit)*(value-t.limit) <= 0 && rounded != value {
		shown = strconv.FormatFloat(value, 'g', 10, 64)
	}
	if m.Unit != "" && !m.OverRun {
		what = "per trial " + what
	}
	c.say(word, "%s: %s %s%s %s %v (95%% interval %s to %s, %s)", c.subject(sel), t.target, what, shown, relation[0], t.limit,
		precise(m, f.Low), precise(m, f.High), text.Count(f.N, "case"))

	if tolerant := metric("hop_accuracy"); m.Name == "accuracy" {
		if f := c.scores.Figure(sel, tolerant); f.Reason == "" {
			flag := cmp.Or(wrap("--min hop_accuracy/", t.slice, ""), "--min-hop-accuracy")
			c.say("", "That is the exact node. Within %s it is %s, which %s gates.", text.Count(c.HopRange, "hop"), precise(tolerant, f.Value), flag)
		}
	}
	if floor, ok := c.bestFloor(sel, m); ok && t.limit <= floor.Value+stats.Rounding {
		c.say(warn, "the threshold %v for %s is at or below its floor: a guess that reads no telemetry (%s) gets %s", t.limit, t.target, floor.Guess, precise(m, floor.Value))
	}
	if lack != "" {
		c.say(warn, "%s: %s", c.subject(sel), lack)
	}
}

func precise(m metrics.Metric, v float64) string {
	if m.Unit == "" {
		return fmt.Sprintf("%.3f", v)
	}
	return amount(v)
}
