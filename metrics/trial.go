package metrics

import "github.com/rcabench/rcabench/schema"

// A Trial is the verdict on one trial.
type Trial struct {
	Case *schema.CaseRecord
	// Record is the trial as it stands in the results.
	Record *schema.Trial
	// Scored is false after a provider error, and Right is a headline score of 1.
	Scored, Right bool
	// Mistake says in a few words what sort of wrong it was.
	Mistake string
	// Rival is the one that a wrong answer blamed, if it blamed any.
	Rival *schema.Rival

	outcome *outcome
}

// Trial returns the verdict on the trial with index i in the results.
func (s *Scores) Trial(i int) Trial {
	o := &s.outcomes[i]
	return Trial{
		Case:    o.in.record,
		Record:  o.trial,
		Scored:  o.trial.Status != schema.ProviderError,
		Right:   o.passed(),
		Mistake: o.mistake,
		Rival:   o.rival,
		outcome: o,
	}
}

// Answer returns the agent's answer, which is empty if it gave none.
func (t Trial) Answer() schema.Diagnosis {
	if t.Record.Answer == nil {
		return schema.Diagnosis{}
	}
	return *t.Record.Answer
}

// Value returns the trial's score, or false if it has none on that metric.
func (t Trial) Value(m Metric) (float64, bool) {
	m, ok := t.applicable(m)
	if !ok || m.OverRun {
		return 0, false
	}
	return t.outcome.value(&m)
}

// Lacks reports whether a trial has no value on m although its case may allow one, as
// after a provider error, or when an answer has no confidence.
func (t Trial) Lacks(m Metric) bool {
	m, ok := t.applicable(m)
	switch {
	case !ok:
		return false
	case !t.Scored:
		return m.Score != nil || m.due == nil || m.due(t.outcome)
	}
	_, has := t.outcome.value(&m)
	return !has && m.due != nil && m.due(t.outcome)
}

func (t Trial) applicable(m Metric) (Metric, bool) {
	s := t.outcome.in.scores
	if m.Score != nil && !s.knows(m) {
		// One trial must not cost the scoring of all.
		return m.withValues(func(*outcome) ownValue { return m.ask(t) }), true
	}
	m, err := s.define(m)
	return m, err == nil && m.AppliesTo(s.mode)
}

// value needs a defined metric that applies to the trial's mode.
func (o *outcome) value(m *Metric) (float64, bool) {
	if o.trial.Status == schema.ProviderError {
		return 0, false
	}
	return m.of(o)
}
