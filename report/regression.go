package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
)

// regressions corrects across every agent, condition and figure, so that a run
// that has not changed fails one time in twenty at most.
func (c *checker) regressions() error {
	if c.gate.Baseline == nil {
		return nil
	}
	base, err := c.newBaseline(c.gate.Baseline)
	if err != nil {
		return err
	}
	targets := []target{{metric: c.headline}}
	for _, name := range c.gate.Compare {
		more, err := c.parseTargets(name)
		if err != nil {
			return err
		}
		for _, t := range more {
			if !slices.ContainsFunc(targets, t.is) {
				targets = append(targets, t)
			}
		}
	}
	var all []comparison
	for _, a := range c.agents {
		theirs, err := base.counterpart(a.Name, c.gate.BaselineAgent)
		if err != nil {
			return fmt.Errorf("in the baseline, %w: choose with --agent or --baseline-agent", err)
		}
		if a.MaxRounds != theirs.MaxRounds {
			return fmt.Errorf("the baseline has another round budget: %s had %d rounds, and the baseline's %s had %d", a.Name, a.MaxRounds, theirs.Name, theirs.MaxRounds)
		}
		if err := cmp.Or(c.require(base, theirs, "in the baseline, "), c.comparable(a.Name, base, theirs.Name)); err != nil {
			return err
		}
		for _, sel := range ofAgent(c.rows, a.Name) {
			for _, t := range targets {
				sel.Slice = t.slice
				all = append(all, c.compare(sel, base, theirs.Name, t.metric))
			}
		}
	}
	correct(all, 0, func(c comparison) float64 { return c.PWorse })
	for _, d := range all {
		c.regression(d, len(all))
	}
	return nil
}

func (c *checker) regression(d comparison, family int) {
	t := target{metric: d.metric, slice: d.sel.Slice}
	if d.Reason != "" {
		c.say(noVerdict, "%s: %s cannot be compared with the baseline: it %s", c.subject(d.sel), t, d.Reason)
		return
	}
	precision := stats.PrecisionOf(d.Changes)
	worst := min(1, precision.Hidden()-d.Value)
	bounded := c.gate.MaxDrop != nil && t.String() == c.headline.Name
	word, finding := pass, "shows no regression from"
	if d.supported() {
		word, finding = fail, "regressed from"
	} else if bounded && worst >= *c.gate.MaxDrop {
		word, finding = inconclusive, "may have regressed from"
	}
	up, down := d.changed()
	c.say(word, "%s: %s %s the baseline's %s: %s on %s, %d up and %d down (one-sided p %s)", c.subject(d.sel), t, finding, d.reference.Agent,
		changeText(d), text.Count(d.N, "shared case"), up, down, pText(d.corrected))
	if drop := precision.Detectable(family); d.metric.Unit == "" && drop < 1 {
		c.say("", "This many cases detect a drop of about %.2f four times in five.", drop)
	} else if d.metric.Unit == "" {
		c.say("", "So few cases cannot be relied on to detect a drop of any size.")
	}
	switch {
	case word == inconclusive:
		needed := max(d.N+1, precision.CasesFor(*c.gate.MaxDrop))
		if left := *c.gate.MaxDrop + d.Value; d.Value < 0 && left > stats.Rounding {
			c.say("", "A drop of %v is not ruled out. About %d cases would do if the agent is unchanged, and %d if the change seen here is real.",
				*c.gate.MaxDrop, needed, max(needed, precision.CasesFor(left)))
		} else {
			c.say("", "A drop of %v is not ruled out. About %d cases would do.", *c.gate.MaxDrop, needed)
		}
	case bounded && word == pass:
		c.say("", "A drop of %v is ruled out: it is at most %.3f, at 95%% confidence.", *c.gate.MaxDrop, max(0, worst))
	}
	if own := c.scores.Figure(d.sel, d.metric).N; own > d.N {
		c.say(warn, "%s: the baseline lacks %d of these %d cases", c.subject(d.sel), own-d.N, own)
	}
}
