package report

import (
	"fmt"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
)

// regressions prints the contrast with the baseline.
func (c *checker) regressions() error {
	if c.gate.Baseline == nil {
		return nil
	}
	base, err := c.newBaseline(c.gate.Baseline)
	if err != nil {
		return err
	}
	against, err := c.contrast(base, c.agents, c.gate)
	if err != nil {
		return err
	}
	if len(against.refused) > 0 {
		return against.refused[0]
	}
	if alpha := against.finalAlpha(); alpha < stats.Alpha && !c.stopped {
		c.say("NOTE", "the run could have stopped early, so a drop needs a p of %.3f, not %v", alpha, stats.Alpha)
	}
	if was, is := base.Version, c.Version; was != is {
		c.say("NOTE", "the baseline was run by rcabench %s and this run by %s, so the agent may have read other text", was, is)
	}
	if c.gate.BaselineAgent == "" && c.isSameRun(base) {
		c.say(warn, "the baseline is this very run, so no new trial is compared with it")
	}
	for _, t := range against.tests {
		c.regression(against, t)
	}
	for _, d := range against.falls {
		c.say(warn, "%s: %s", c.subject(d.sel), against.fallText(d))
	}
	return nil
}

var findings = map[string]string{
	pass:         "shows no regression from",
	fail:         "regressed from",
	inconclusive: "may have regressed from",
}

func (c *checker) regression(against *contrast, t test) {
	subject := c.subject(t.sel)
	switch {
	case t.word == noVerdict:
		c.say(noVerdict, "%s: %s cannot be compared with the baseline: %s", subject, t.target, t.doubt)
		return
	case t.word == skip:
		c.say(skip, "%s: %s is not gated: %s", subject, t.target, t.doubt)
		return
	case t.Reason != "":
		c.say(t.word, "%s: %s has no case played yet", subject, t.target)
		return
	}
	up, down := t.changed()
	line := fmt.Sprintf("%s: %s %s the baseline's %s: %s on %s, %d up and %d down (one-sided p %s)",
		subject, t.target, findings[t.word], t.reference.Agent, changeText(t.comparison),
		text.Count(t.N, "shared case"), up, down, pText(t.pWorse))
	c.say(t.word, "%s%s", line, wrap("; ", t.doubt, ""))
	if t.target.dimension != "" {
		return
	}
	if t.word != fail && !c.stopped {
		c.sensitivity(t, len(against.tests))
	}
	if against.isBounded(t) && t.word != fail {
		c.maxDrop(t)
	}
	if own := c.scores.Figure(t.sel, t.metric).N; own > t.N {
		c.say(warn, "%s: the baseline lacks %d of these %d cases", subject, own-t.N, own)
	}
	if own := against.base.scores.Figure(t.reference, t.metric).N; own > t.N+against.remaining(t.comparison) {
		c.say(warn, "%s: only %d of the baseline's %d cases are compared", subject, t.N, own)
	}
}

func (c *checker) sensitivity(t test, family int) {
	if t.metric.Unit != "" {
		return
	}
	if drop := stats.PrecisionOf(t.Changes).Detectable(family); drop < 1 {
		c.say("", "This many cases detect a drop of about %.2f four times in five.", drop)
	} else {
		c.say("", "So few cases cannot be relied on to detect a drop of any size.")
	}
}

func (c *checker) maxDrop(t test) {
	limit := *c.gate.MaxDrop
	if worst := t.worstDrop(); worst < limit {
		c.say("", "A drop of %v is ruled out: it is at most %.3f, at 95%% confidence.", limit, max(0, worst))
		return
	}
	precision := stats.PrecisionOf(t.Changes)
	needed := max(t.N+1, precision.CasesFor(limit))
	if left := limit + t.Value; t.Value < 0 && left > stats.Rounding {
		c.say("", "About %d cases would do if the agent is unchanged, and %d if the change seen here is real.",
			needed, max(needed, precision.CasesFor(left)))
	} else {
		c.say("", "About %d cases would do.", needed)
	}
}
