package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Figure is a metric over N cases, with its 95% interval.
type Figure struct {
	Value, Low, High float64
	N                int
	// Reason says why the metric does not apply. The rest is then zero.
	Reason string
}

// Figure returns m over the selected trials. Repeats are averaged within a case
// first. A Metric with nothing but a Name stands for the one of that name.
func (s *Scores) Figure(sel Selection, m Metric) Figure {
	m, err := s.define(m)
	if err != nil {
		return Figure{Reason: undefined(err)}
	}
	cases, values := s.caseValues(sel, m)
	switch {
	case len(cases) == 0:
		return Figure{Reason: s.reason(sel, m)}
	case m.Name == robustness.Name:
		return s.robustness(sel)
	case m.Name == marks.Name:
		values = s.marks(sel, cases)
	}
	f := Figure{Value: stat.Mean(values, nil), N: len(values)}
	if m.share {
		f.Low, f.High = stats.Wilson(f.Value, f.N)
		return f
	}
	f.Low, f.High = stats.Bootstrap(values)
	if top := m.Max(); !math.IsInf(top, 1) {
		return f.within(0, top, f.N)
	}
	f.Low, f.High = max(0, min(f.Low, f.Value)), max(f.High, f.Value)
	return f
}

// within fits a resampled interval to a score's range. Resampling never draws an
// outcome that the n cases lack, and so claims certainty from a few alike: the
// interval also covers the share of cases that could be unseen being at either end.
func (f Figure) within(bottom, top float64, n int) Figure {
	_, unseen := stats.Wilson(0, n)
	f.Value = max(bottom, min(top, f.Value))
	f.Low = max(bottom, min(f.Low, f.Value-unseen*(f.Value-bottom)))
	f.High = min(top, max(f.High, f.Value+unseen*(top-f.Value)))
	return f
}

// caseValues returns the selected cases to which m applies, and its value on each.
func (s *Scores) caseValues(sel Selection, m Metric) (cases []int, values []float64) {
	byCase := s.trials[series{sel.Agent, sel.Condition}]
	if byCase == nil || !m.AppliesTo(s.mode) {
		return nil, nil
	}
	k, size := s.passes(m), len(s.slices[sel.Slice])
	cases, values = make([]int, 0, size), make([]float64, 0, size)
	for _, c := range s.slices[sel.Slice] {
		var sum, n float64
		for _, i := range byCase[c] {
			if v, ok := s.outcomes[i].value(&m); ok {
				sum, n = sum+v, n+1
			}
		}
		if n < float64(k) {
			continue
		}
		// With k = 1 this is the mean; otherwise it is C(sum, k) / C(n, k).
		v := 1.0
		for drawn := range k {
			v *= max(0, sum-float64(drawn)) / (n - float64(drawn))
		}
		cases, values = append(cases, c), append(values, v)
	}
	return cases, values
}

// passes returns how many trials of a case m asks to be right at once.
func (s *Scores) passes(m Metric) int {
	if m.Name == passK.Name {
		return max(2, s.results.Repeats)
	}
	return cmp.Or(m.k, 1)
}

func (s *Scores) reason(sel Selection, m Metric) string {
	if !m.AppliesTo(s.mode) {
		return "needs the mode " + text.Or(m.modes)
	}
	if k := s.passes(m); k > 1 {
		return fmt.Sprintf("needs %d scored repeats of a case", k)
	}
	if scored, _ := s.caseValues(sel, s.Headline()); len(scored) == 0 {
		return "needs a scored trial"
	}
	return m.needs()
}

// A side is one of the two figures of a comparison.
type side struct {
	scores *Scores
	sel    Selection
	metric Metric
}

// paired returns the values on the cases that have one on both sides. The cases are
// those of the first side.
func paired(a, b side) (cases []int, ours, theirs []float64) {
	ourCases, ourValues := a.scores.caseValues(a.sel, a.metric)
	theirCases, theirValues := b.scores.caseValues(b.sel, b.metric)
	for i, c := range ourCases {
		same, shared := b.scores.byDigest[a.scores.results.Cases[c].Digest]
		if at, scored := slices.BinarySearch(theirCases, same); shared && scored {
			cases, ours, theirs = append(cases, c), append(ours, ourValues[i]), append(theirs, theirValues[at])
		}
	}
	return cases, ours, theirs
}

func (s *Scores) robustness(sel Selection) Figure {
	cleanSel := Selection{Agent: sel.Agent, Slice: sel.Slice}
	m := s.rightness()
	cases, degraded, clean := paired(side{s, sel, m}, side{s, cleanSel, m})
	if len(cases) == 0 || sel.Condition == (schema.Condition{}) {
		return Figure{Reason: "needs clean and degraded trials of the same cases"}
	}
	cleanMean := stat.Mean(clean, nil)
	reaches := func(f Floor) bool { return cleanMean <= f.Value+stats.Rounding }
	if cleanMean == 0 || slices.ContainsFunc(s.floors(cases, m), reaches) {
		return Figure{Reason: "needs a clean " + m.Name + " above the best floor"}
	}
	f := Figure{Value: min(1, stat.Mean(degraded, nil)/cleanMean), N: len(cases)}
	f.Low, f.High = stats.BootstrapRatio(degraded, clean)
	return f.within(0, 1, max(1, int(math.Round(cleanMean*float64(f.N)))))
}

// A Difference compares two agents on the cases that they share. Its Figure is
// the mean of the first agent's score less the second's.
type Difference struct {
	Figure
	// P is the two-sided p-value, and PWorse the one-sided one of the first agent
	// being worse. Neither is corrected for other tests.
	P, PWorse float64
	// Cases holds the N cases, and Changes the difference on each.
	Cases   []*schema.CaseRecord
	Changes []float64
	// Theirs holds the second agent's score on each.
	Theirs []float64
}

// Compare pairs sel with a selection of other, which may be s itself, by the
// digests of their cases.
func (s *Scores) Compare(sel Selection, other *Scores, otherSel Selection, m Metric) Difference {
	none := func(reason string) Difference { return Difference{Figure: Figure{Reason: reason}} }
	theirMetric, theirErr := other.define(m)
	m, err := s.define(m)
	if err := cmp.Or(err, theirErr); err != nil {
		return none(undefined(err))
	}
	cases, changes, theirs := paired(side{s, sel, m}, side{other, otherSel, theirMetric})
	switch {
	case m.Name == robustness.Name, m.Name == marks.Name:
		return none("has no value on a single case to pair")
	case len(cases) == 0:
		return none("needs a case on which both sides have it")
	case m.Needs == needsRounds && s.budget(sel.Agent) != other.budget(otherSel.Agent):
		return none("needs the same round budget on both sides")
	case m.Name == passK.Name && s.passes(m) != other.passes(m):
		return none("needs the same repeats on both sides")
	}
	d := Difference{Changes: changes, Theirs: theirs}
	gains := make([]float64, len(cases))
	for i, c := range cases {
		changes[i] -= theirs[i]
		gains[i] = changes[i] * (1 - 2*one(m.LowerIsBetter))
		d.Cases = append(d.Cases, &s.results.Cases[c])
	}
	d.Value, d.N = stat.Mean(changes, nil), len(cases)
	d.PWorse, d.P = stats.SignFlip(gains)
	d.Low, d.High = stats.Bootstrap(changes)
	if m.Unit == "" {
		d.Figure = d.within(-1, 1, d.N)
	}
	return d
}

func (s *Scores) budget(agent string) int {
	agents := s.results.Agents
	return agents[slices.IndexFunc(agents, func(a schema.AgentRecord) bool { return a.Name == agent })].MaxRounds
}
