package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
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
	base        *run
	comparisons []comparison
	// leaders has the most accurate contestant under each headline condition.
	leaders []selection
	figures map[figureKey]metrics.Figure
	// unpaired says why agents are left out of the comparisons.
	unpaired []string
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
// the caller's own.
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
	for _, m := range r.own {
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
	for _, c := range conditionsOf(s.rows) {
		if rivals := s.rivals(c); len(rivals) > 0 {
			s.leaders = append(s.leaders, rivals[0])
		}
	}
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

// rivals returns the contestants that have a score under c, most accurate first.
func (s *summary) rivals(c schema.Condition) (rows []selection) {
	for _, a := range s.contestants() {
		if sel := (selection{Agent: a.Name, Condition: c}); slices.Contains(s.rows, sel) && s.figure(sel, s.headline).N > 0 {
			rows = append(rows, sel)
		}
	}
	slices.SortStableFunc(rows, func(a, b selection) int {
		return cmp.Compare(s.figure(b, s.headline).Value, s.figure(a, s.headline).Value)
	})
	return rows
}

func twoSided(c comparison) float64 { return c.P }

// compareWithLeaders corrects for every pair of agents, because it was the data
// that picked the leader.
func (s *summary) compareWithLeaders() {
	family := 0
	for _, leader := range s.leaders {
		rivals := s.rivals(leader.Condition)
		family += len(rivals) * (len(rivals) - 1) / 2
		for _, sel := range rivals[1:] {
			s.add(s.compare(sel, s.run, leader.Agent, s.headline))
		}
	}
	correct(s.comparisons, family, twoSided)
}

func (s *summary) add(c comparison) {
	if c.Reason == "" {
		s.comparisons = append(s.comparisons, c)
	}
}

func (s *summary) compareWithBaseline() error {
	others := keep(s.shown, func(m metrics.Metric) bool { return m.Name != s.headline.Name })
	var refusal error
	for _, a := range s.contestants() {
		theirs, err := s.base.counterpart(a.Name, s.options.BaselineAgent)
		if err != nil {
			err = fmt.Errorf("in the baseline, %w", err)
		} else if s.base == s.run && theirs.Name == a.Name {
			continue
		} else {
			err = s.comparable(a.Name, s.base, theirs.Name)
		}
		if err != nil {
			refusal = err
			s.unpaired = append(s.unpaired, fmt.Sprintf("%s is not compared: %v.", a.Name, err))
			continue
		}
		if a.MaxRounds != theirs.MaxRounds {
			s.unpaired = append(s.unpaired, fmt.Sprintf("%s had %d rounds and its baseline %d, so their steps are not compared.", a.Name, a.MaxRounds, theirs.MaxRounds))
		}
		for _, sel := range ofAgent(s.rows, a.Name) {
			for _, m := range append([]metrics.Metric{s.headline}, others...) {
				s.add(s.compare(sel, s.base, theirs.Name, m))
			}
		}
	}
	correct(s.comparisons, 0, twoSided)
	if len(s.comparisons) > 0 {
		return nil
	}
	return refusal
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

// verdict answers "which is better" in a sentence for each condition, or for each
// comparison with a baseline.
func (s *summary) verdict() (lines []string) {
	if s.hasBaseline() {
		for _, c := range keep(s.comparisons, func(c comparison) bool { return c.metric.Name == s.headline.Name }) {
			relation := "cannot be told apart from"
			if c.supported() && c.worse() {
				relation = "is worse than"
			} else if c.supported() {
				relation = "is better than"
			}
			fixed, broken := c.changed()
			lines = append(lines, fmt.Sprintf("%s %s %s: %s %.2f, a change of %s on %s, with %d fixed and %d broken.",
				s.label(c.sel), relation, s.referenceName(c), s.headline.Name, s.figure(c.sel, s.headline).Value,
				changeText(c), text.Count(c.N, "shared case"), fixed, broken))
		}
	}
	if len(lines) > 0 {
		return lines
	}
	for _, leader := range s.leaders {
		lines = append(lines, s.leaderVerdict(leader))
	}
	if len(lines) == 0 {
		return []string{"No trial has been scored."}
	}
	return lines
}

func (s *summary) leaderVerdict(leader selection) string {
	f := s.figure(leader, s.headline)
	others := keep(s.comparisons, func(c comparison) bool { return c.reference == leader })
	verb := "has"
	if len(others) > 0 {
		verb = "leads with"
	}
	line := fmt.Sprintf("%s %s %s %s on %s", s.label(leader), verb, s.headline.Name, figureText(s.headline, f), text.Count(f.N, "case"))
	if floor, ok := s.bestFloor(leader, s.headline); ok {
		standing := "not clearly above"
		if f.Low > floor.Value {
			standing = "above"
		} else if f.Value <= floor.Value+stats.Rounding {
			standing = "no better than"
		}
		line += fmt.Sprintf(", %s the best guess that reads no telemetry (%s, %.2f)", standing, floor.Guess, floor.Value)
	}
	line += "."
	var level []string
	for _, c := range keep(others, func(c comparison) bool { return !c.supported() || !c.worse() }) {
		level = append(level, c.sel.Agent)
	}
	switch {
	case len(level) > 3:
		return fmt.Sprintf("%s These cases cannot tell it apart from %d other agents.", line, len(level))
	case len(level) > 0:
		return fmt.Sprintf("%s These cases cannot tell it apart from %s.", line, strings.Join(level, ", "))
	case len(others) > 0:
		return line + " The paired test puts it ahead of every rival."
	}
	return line
}

// warnings lists what a reader must know before trusting the figures.
func (s *summary) warnings() []string {
	lines := slices.Clone(s.unpaired)
	for _, a := range s.Agents {
		missing, failed := s.unscored(a)
		if missing > 0 {
			lines = append(lines, fmt.Sprintf("The run is unfinished: %s has %d of %d trials. Run the same command again to resume.", a.Name, s.planned(a)-missing, s.planned(a)))
		}
		if failed > 0 {
			lines = append(lines, fmt.Sprintf("%s has %s, not scored. Run the same command again to retry.", a.Name, text.Count(failed, "provider error")))
		}
	}
	lines = append(lines, s.graphWarnings()...)
	for _, sel := range s.rows {
		unknown := keep(s.trials[sel], func(i int) bool { return s.scores.Trial(i).Mistake == unknownNode && s.Trials[i].Answer != nil })
		if len(unknown) > 0 {
			lines = append(lines, fmt.Sprintf("%s named an unknown or ambiguous node in %s, such as %q. That counts as wrong.",
				s.label(sel), text.Count(len(unknown), "trial"), clip(s.Trials[unknown[0]].Answer.RootCause, cellRunes)))
		}
	}
	return lines
}

// graphWarnings names the built-in agents that walk a call graph, where cases have none.
func (s *summary) graphWarnings() (lines []string) {
	bare := len(keep(s.Cases, func(c schema.CaseRecord) bool { return len(c.Topology.Edges) == 0 }))
	for _, a := range s.Agents {
		if bare > 0 && (a.Adapter == "traversal" || a.Adapter == "tracewalk") {
			lines = append(lines, fmt.Sprintf("%s cannot work without a call graph, and there is none in %d of %s. "+
				"Its score there says nothing of the method.", a.Name, bare, text.Count(len(s.Cases), "case")))
		}
	}
	return lines
}

const unknownNode = "named an unknown node"

// setting says what was run.
func (s *summary) setting() string {
	line := text.Count(len(s.Cases), "case")
	if s.Repeats > 1 {
		line += fmt.Sprintf(", %d repeats", s.Repeats)
	}
	if conditions := conditionsOf(s.rows); len(conditions) == 1 {
		line += ", " + conditionText(conditions[0])
	}
	if mode := s.scores.Mode(); mode != schema.Diagnose {
		return fmt.Sprintf("%s, mode %s. Brackets hold 95%% intervals.", line, mode)
	}
	return fmt.Sprintf("%s, hop range %d. Brackets hold 95%% intervals.", line, s.HopRange)
}
