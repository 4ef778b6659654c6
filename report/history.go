package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A History follows agents through many runs. It keeps only the scores of each, so
// that runs can be read and added one at a time. The zero value is empty.
type History struct {
	runs []*pastRun
	// ids holds the id of each case, by digest.
	ids map[string]string
}

type pastRun struct {
	schema.RunRecord
	// cases is the same for two runs that plan the same cases.
	cases   [sha256.Size]byte
	planned int
	rows    []pastRow
}

// A subject is what one line of a history follows.
type subject struct {
	Agent string `json:"agent"`
	schema.Condition
	Metric string `json:"metric"`
}

type pastRow struct {
	subject
	figure metrics.Figure
	// scores is by digest, and spent parallels costs.
	scores map[string]float64
	spent  []metrics.Figure
}

// Add takes in one run, in any order. One whose id is already there is skipped.
func (h *History) Add(results *schema.Results) error {
	if len(results.Runs) != 1 {
		return fmt.Errorf("the results are of %d runs (want one, with its record)", len(results.Runs))
	}
	r, err := newRun(results, nil)
	if err != nil {
		return err
	}
	past := &pastRun{RunRecord: r.Runs[0], planned: len(r.Cases)}
	if slices.ContainsFunc(h.runs, func(p *pastRun) bool { return p.ID == past.ID }) {
		return nil
	}
	if h.ids == nil {
		h.ids = map[string]string{}
	}
	digests := each(r.Cases, func(c schema.CaseRecord) string { return c.Digest })
	slices.Sort(digests)
	past.cases = sha256.Sum256(fmt.Append(nil, digests))
	for _, c := range r.Cases {
		h.ids[c.Digest] = c.ID
	}
	for _, a := range r.contestants() {
		for _, sel := range ofAgent(r.rows, a.Name) {
			row := pastRow{subject: subject{sel.Agent, sel.Condition, r.headline.Name},
				figure: r.scores.Figure(sel, r.headline), scores: r.caseScores(sel)}
			for _, cost := range costs {
				row.spent = append(row.spent, r.scores.Figure(sel, metric(cost.metric)))
			}
			if row.figure.N > 0 {
				past.rows = append(past.rows, row)
			}
		}
	}
	h.runs = append(h.runs, past)
	slices.SortStableFunc(h.runs, func(a, b *pastRun) int { return a.Started.Compare(b.Started) })
	return nil
}

// A trend is the runs of one subject, oldest first.
type trend struct {
	subject
	points []trendPoint
}

type trendPoint struct {
	pastRow
	run *pastRun
	// order is the place of the run among all.
	order int
	// step is nil for the first point, and where the cases changed.
	step *step
}

// A step is the paired difference from the point before.
type step struct {
	Change    float64 `json:"change"`
	Up        int     `json:"up"`
	Down      int     `json:"down"`
	P         float64 `json:"p"`
	Supported bool    `json:"supported"`
}

func (h *History) trends() (all []*trend) {
	bySubject := map[subject]*trend{}
	for order, r := range h.runs {
		for _, row := range r.rows {
			t, point := bySubject[row.subject], trendPoint{pastRow: row, run: r, order: order}
			if t == nil {
				t = &trend{subject: row.subject}
				bySubject[row.subject], all = t, append(all, t)
			} else {
				point.step = stepBetween(t.points[len(t.points)-1], point)
			}
			t.points = append(t.points, point)
		}
	}
	return all
}

// stepBetween tests a drop as a gate does, on one side, and a gain on two. It returns
// nil unless the two points were scored on much the same cases.
func stepBetween(before, now trendPoint) *step {
	var c comparison
	for _, digest := range slices.Sorted(maps.Keys(now.scores)) {
		if was, shared := before.scores[digest]; shared {
			c.Changes = append(c.Changes, now.scores[digest]-was)
			c.Value += now.scores[digest] - was
		}
	}
	shared := float64(len(c.Changes))
	if before.run.cases != now.run.cases || shared < rankedShare*float64(max(len(before.scores), len(now.scores))) {
		return nil
	}
	s := &step{Change: c.Value / shared}
	s.Up, s.Down = c.changed()
	pWorse, pEither := stats.SignFlip(c.Changes)
	s.P = pEither
	if s.Change < 0 {
		s.P = pWorse
	}
	s.Supported = s.P <= stats.Alpha
	return s
}

// A flip is a case that went from right to wrong, or back, between runs.
type flip struct {
	Case  string `json:"case"`
	Flips int    `json:"flips"`
	// Scores parallels the points of the trend, with nil where the case has none.
	Scores []*float64 `json:"scores"`
}

// isRight reads the score of a case that may have several repeats.
func isRight(score float64) bool { return score > 0.5 }

// flips returns the cases of a trend that flipped, the least steady first.
func (h *History) flips(t *trend) []flip {
	last, counts := map[string]float64{}, map[string]int{}
	for _, p := range t.points {
		for digest, score := range p.scores {
			if was, seen := last[digest]; seen && isRight(was) != isRight(score) {
				counts[digest]++
			}
			last[digest] = score
		}
	}
	all := []flip{}
	for digest, n := range counts {
		scores := each(t.points, func(p trendPoint) *float64 {
			if score, scored := p.scores[digest]; scored {
				return &score
			}
			return nil
		})
		all = append(all, flip{h.ids[digest], n, scores})
	}
	slices.SortFunc(all, func(a, b flip) int { return cmp.Or(b.Flips-a.Flips, cmp.Compare(a.Case, b.Case)) })
	return all
}
