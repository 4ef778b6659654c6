package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// ScoreWith is Score with metrics of your own, which Metrics, Lookup and Explain
// then know. Each is asked about each trial once. Without it, Figure and Compare
// take such a metric too, but ask it each time.
func ScoreWith(r *schema.Results, own ...Metric) (*Scores, error) {
	s, err := Score(r)
	if err != nil {
		return nil, err
	}
	for _, m := range own {
		if err := s.add(m); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// add makes a metric of the user's known by its name.
func (s *Scores) add(m Metric) error {
	if m.Score == nil {
		_, err := s.define(m)
		return err
	}
	if s.knows(m) {
		return fmt.Errorf("two metrics are named %q", m.Name)
	}
	m, err := s.evaluate(m)
	if err != nil {
		return err
	}
	s.own = append(s.own, m)
	return nil
}

// Metrics returns the built-in metrics and then the user's own.
func (s *Scores) Metrics() []Metric { return slices.Concat(all, s.own) }

// Lookup is the package's Lookup, and also finds the user's own metrics.
func (s *Scores) Lookup(name string) (Metric, error) { return lookup(name, s.Metrics()) }

func (s *Scores) knows(m Metric) bool {
	return slices.ContainsFunc(s.own, func(own Metric) bool { return fold(own.Name) == fold(m.Name) })
}

// define returns m in the form that scores the trials of s.
func (s *Scores) define(m Metric) (Metric, error) {
	switch {
	case m.Score == nil && m.of != nil:
		return m, nil
	case m.Score == nil || s.knows(m):
		return s.Lookup(m.Name)
	}
	return s.evaluate(m)
}

// undefined is the Reason of a figure whose metric could not be defined.
func undefined(err error) string { return "cannot be scored: " + err.Error() }

// An ownValue is what a user's metric said of a trial.
type ownValue struct {
	value   float64
	applies bool
}

// evaluate asks a user's metric about every trial.
func (s *Scores) evaluate(m Metric) (Metric, error) {
	if _, err := Lookup(m.Name); err == nil {
		return m, fmt.Errorf("%q is the name of a built-in metric", m.Name)
	}
	if strings.TrimSpace(m.Name) == "" || strings.ContainsAny(m.Name, "/=,") {
		return m, fmt.Errorf(`%q cannot name a metric (want a name without "/", "=" or ",")`, m.Name)
	}
	values := make([]ownValue, len(s.outcomes))
	for i := range values {
		t := s.Trial(i)
		v := m.ask(t)
		if v.applies && (v.value < 0 || v.value > m.Max() || math.IsInf(v.value, 0)) {
			return m, fmt.Errorf("metric %s gave %v on case %s (want 0 to 1 or, with a unit, 0 or more)",
				m.Name, v.value, t.Case.ID)
		}
		values[i] = v
	}
	return m.withValues(func(o *outcome) ownValue { return values[o.index] }), nil
}

func (m Metric) ask(t Trial) ownValue {
	switch {
	case !t.Scored:
		return ownValue{}
	case !t.outcome.answered && m.zeroIfUnanswered():
		return ownValue{applies: true}
	}
	value, applies := m.Score(t)
	return ownValue{value, applies}
}

// zeroIfUnanswered keeps an agent from raising a score by giving up.
func (m Metric) zeroIfUnanswered() bool { return m.Unit == "" && !m.LowerIsBetter }

// withValues gives a user's metric the workings of a built-in one.
func (m Metric) withValues(valueOf func(*outcome) ownValue) Metric {
	own := Metric{
		Name: m.Name, Unit: m.Unit, LowerIsBetter: m.LowerIsBetter,
		Score: m.Score, Why: m.Why, Needs: m.Needs,
	}
	own.due = func(o *outcome) bool { return valueOf(o).applies }
	own.of = func(o *outcome) (float64, bool) {
		v := valueOf(o)
		if !v.applies || math.IsNaN(v.value) {
			return 0, false
		}
		return v.value, true
	}
	own.why = func(o *outcome, _ *working) string {
		switch {
		case !own.due(o):
			return m.needs()
		case m.Why != nil:
			return m.Why(o.in.scores.Trial(o.index))
		}
		return "it gives no reason"
	}
	return own
}

func (m Metric) needs() string { return cmp.Or(m.Needs, "needs a trial that it applies to") }
