package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A summary is a run with all that the formats share.
type summary struct {
	*run
	options Options
	// shown are the metrics of the main table.
	shown []metrics.Metric
	// base holds the references of the comparisons. It is the run itself without
	// a baseline.
	base *run
	// contrasts test the gated agents against the baseline, and then the others.
	contrasts []*contrast
	// comparisons are those that no gate decides: with the leaders or, where there is
	// a baseline, of the other metrics.
	comparisons []comparison
	standings   []standing
	figures     map[figureKey]metrics.Figure
}

type figureKey struct {
	sel    selection
	metric string
}

var usualMetrics = map[schema.Mode][]string{
	schema.Diagnose:  {"accuracy", "hop_accuracy", "reasoning_chain_coverage", "step_efficiency", "robustness"},
	schema.Remediate: {"success_rate", "marks", "reward", "evidence_coverage", "invalid_action_rate", "peak_harm", "requests_lost"},
	schema.Triage:    {"success_rate", "reward", "invalid_action_rate"},
}

// chooseMetrics returns those of the main table: the ones that the run asked for, and
// the caller's and the graders' own.
func (r *run) chooseMetrics() ([]metrics.Metric, error) {
	var asked []metrics.Metric
	for _, name := range r.Metrics {
		m, err := r.scores.Lookup(name)
		if err != nil {
			return nil, err
		}
		asked = append(asked, m)
	}
	mode := r.scores.Mode()
	shown := keep(asked, func(m metrics.Metric) bool { return m.AppliesTo(mode) })
	// A configuration may serve several modes and suites, so a list that was written
	// for another mode gives way to the usual, and one for another suite gains solved.
	forAnotherMode := len(shown) < len(asked) && !hasMetric(shown, r.headline.Name)
	if len(asked) == 0 || forAnotherMode {
		own := keep(r.metrics(), func(m metrics.Metric) bool { return m.Score != nil })
		shown = append(each(usualMetrics[mode], metric), own...)
	}
	if r.headline.Name == "solved" && !hasMetric(shown, "solved") {
		shown = slices.Insert(shown, 0, r.headline, metric("change_accuracy"))
	}
	for _, m := range slices.Concat(r.own, each(r.Graders, func(name string) metrics.Metric { return metrics.Metric{Name: name} })) {
		known, err := r.scores.Lookup(m.Name)
		if err != nil {
			return nil, err
		}
		shown = append(shown, known)
	}
	var once []metrics.Metric
	for _, m := range shown {
		if !hasMetric(once, m.Name) {
			once = append(once, m)
		}
	}
	return once, nil
}

func hasMetric(list []metrics.Metric, name string) bool {
	return slices.ContainsFunc(list, func(m metrics.Metric) bool { return m.Name == name })
}

func summarise(results *schema.Results, o Options) (*summary, error) {
	r, err := newRun(results, o.Metrics)
	if err != nil {
		return nil, err
	}
	s := &summary{run: r, base: r, options: o, figures: map[figureKey]metrics.Figure{}}
	if s.shown, err = r.chooseMetrics(); err != nil {
		return nil, err
	}
	s.rank()
	if o.Baseline != nil {
		if s.base, err = r.newBaseline(o.Baseline); err != nil {
			return nil, err
		}
	}
	if s.hasBaseline() {
		return s, s.compareWithBaseline()
	}
	s.compareWithLeaders()
	return s, nil
}

func (s *summary) hasBaseline() bool { return s.base != s.run || s.options.BaselineAgent != "" }

func (s *summary) figure(sel selection, m metrics.Metric) metrics.Figure {
	key := figureKey{sel, m.Name}
	f, known := s.figures[key]
	if !known {
		f = s.scores.Figure(sel, m)
		s.figures[key] = f
	}
	return f
}

func (s *summary) compareWithBaseline() error {
	gate := s.options.Gate
	gate.BaselineAgent = s.options.BaselineAgent
	// A gate may have been written for other runs, whose agents this one lacks.
	gated, _ := s.gated(gate.Agents)
	others := keep(s.contestants(), func(a schema.AgentRecord) bool { return !slices.Contains(gated, a) })
	var refusal error
	for _, agents := range [][]schema.AgentRecord{gated, others} {
		c, err := s.contrast(s.base, agents, gate)
		if err != nil {
			return err
		}
		s.contrasts = append(s.contrasts, c)
		refusal = cmp.Or(refusal, errors.Join(c.refused...))
	}
	tests := s.tests()
	if len(tests) == 0 {
		return refusal
	}
	for _, whole := range s.headlineTests() {
		for _, m := range s.shown {
			if slices.ContainsFunc(tests, func(t test) bool { return t.sel == whole.sel && t.metric.Name == m.Name }) {
				continue
			}
			if c := s.compare(whole.sel, s.base, whole.reference.Agent, m); c.Reason == "" {
				s.comparisons = append(s.comparisons, c)
			}
		}
	}
	correct(s.comparisons, len(tests)+len(s.comparisons))
	return nil
}

func (s *summary) tests() (all []test) {
	for _, c := range s.contrasts {
		all = append(all, c.tests...)
	}
	return all
}

func (s *summary) headlineTests() (all []test) {
	for _, c := range s.contrasts {
		all = append(all, c.headlines()...)
	}
	return all
}

// differences returns every comparison that has a figure. Those that no gate decides
// have no word.
func (s *summary) differences() []test {
	ungated := each(s.comparisons, func(c comparison) test { return test{comparison: c, target: target{metric: c.metric}} })
	return append(keep(s.tests(), func(t test) bool { return t.Reason == "" }), ungated...)
}

func (s *summary) referenceName(c comparison) string {
	switch {
	case s.base == s.run:
		return c.reference.Agent
	case c.reference.Agent == c.sel.Agent:
		return "the baseline"
	}
	return "the baseline's " + c.reference.Agent
}

// setting says what was run.
func (s *summary) setting() string {
	line := s.casesText()
	if s.Repeats > 1 {
		line += fmt.Sprintf(", %d repeats", s.Repeats)
	}
	if conditions := conditionsOf(s.rows); len(conditions) == 1 {
		line += ", " + text.Condition(conditions[0])
	}
	if mode := s.scores.Mode(); mode != schema.Diagnose {
		return fmt.Sprintf("%s, mode %s. Brackets hold 95%% intervals.", line, mode)
	}
	return fmt.Sprintf("%s, hop range %d. Brackets hold 95%% intervals.", line, s.HopRange)
}
