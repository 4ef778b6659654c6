package audit

import (
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/query/course"
	"github.com/rcabench/rcabench/schema"
)

// A survey is a bundle with what several rules and the classifier need to know of it.
type survey struct {
	*schema.Bundle
	moves []move
	// kinds holds the lines of each template, oldest first.
	kinds [][]*schema.Log
}

// A move is the course of a series that did not keep level.
type move struct {
	series *schema.Series
	course.Course
	rose bool
}

func newSurvey(b *schema.Bundle) *survey {
	v := &survey{Bundle: b}
	for i := range b.Metrics {
		s := &b.Metrics[i]
		if len(s.Values) == 0 {
			continue
		}
		if c := course.Of(*s); c.Moved() {
			v.moves = append(v.moves, move{s, c, c.Farthest > c.Stages[0].From})
		}
	}
	index, templater := map[string]int{}, logline.NewTemplater(2)
	for i := range b.Logs {
		kind := templater.Template(&b.Logs[i])
		if _, seen := index[kind]; !seen {
			index[kind], v.kinds = len(v.kinds), append(v.kinds, nil)
		}
		v.kinds[index[kind]] = append(v.kinds[index[kind]], &b.Logs[i])
	}
	return v
}

// own reports whether the series is of the node itself, and not of its calls.
func (m move) own() bool { return m.series.Labels[schema.KeyPeer] == "" }

// bad reports whether the series went the way of trouble, and stayed.
func (m move) bad() bool {
	worse := m.series.Means().Worse
	return !m.Returned && (worse == "" || m.rose == (worse == schema.Higher))
}

// isNew reports whether a kind of line begins later than its rate would have it.
func (v *survey) isNew(lines []*schema.Log) bool {
	// Lines at that rate would miss the time before once in a hundred cases.
	const unlikely = 4.6
	before := lines[0].Time.Sub(v.Logs[0].Time).Seconds()
	after := v.Logs[len(v.Logs)-1].Time.Sub(lines[0].Time).Seconds()
	return len(lines) > 2 && float64(len(lines))*before > unlikely*after
}

// isGone is isNew with time reversed.
func (v *survey) isGone(lines []*schema.Log) bool {
	const unlikely = 4.6
	last := lines[len(lines)-1].Time
	before, after := last.Sub(v.Logs[0].Time).Seconds(), v.Logs[len(v.Logs)-1].Time.Sub(last).Seconds()
	return len(lines) > 2 && float64(len(lines))*after > unlikely*before
}

// isChange counts the listed changes and, in format 1, all events but restarts.
func (v *survey) isChange(e schema.Event) bool {
	return e.ID != "" || v.Format < 2 && e.Kind != schema.EventRestart
}

// latestChange returns a node's last change before the page, or nil.
func (v *survey) latestChange(node string) *schema.Event {
	var latest *schema.Event
	for i, e := range v.Events {
		if e.Node == node && v.isChange(e) && e.Time <= v.Page.Time && (latest == nil || e.Time >= latest.Time) {
			latest = &v.Events[i]
		}
	}
	return latest
}

// loudness scores each node by the largest bad shift among its own series.
func loudness(v *survey) map[string]float64 { return mostShifted(true, false)(v) }

// mostShifted scores a node by the largest of its bad shifts, or by their sum.
func mostShifted(own, sum bool) reading {
	return func(v *survey) map[string]float64 {
		scores := map[string]float64{}
		for _, m := range v.moves {
			switch node := m.series.Node; {
			case !m.bad() || own && !m.own():
			case sum:
				scores[node] += m.Shift
			default:
				scores[node] = max(scores[node], m.Shift)
			}
		}
		return scores
	}
}

// earliestAnomaly scores a node by how early one of its own series shifted the bad way
// by least, no longer than within before the page. The larger shift breaks a tie.
func earliestAnomaly(least float64, within time.Duration) reading {
	return func(v *survey) map[string]float64 {
		scores := map[string]float64{}
		for _, m := range v.moves {
			age := v.Page.Time.Sub(m.Onset())
			if m.bad() && m.own() && m.Shift >= least && m.Onset() > m.series.Times[0] && age >= 0 && age <= within {
				scores[m.series.Node] = max(scores[m.series.Node], age.Seconds()+m.Shift/1000)
			}
		}
		return scores
	}
}

// earliestComplaint is earliestAnomaly for new warnings and errors.
func earliestComplaint(v *survey) map[string]float64 {
	scores := map[string]float64{}
	for _, lines := range v.kinds {
		if first := lines[0]; (first.Level == "error" || first.Level == "warn") && v.isNew(lines) {
			scores[first.Node] = max(scores[first.Node], v.Incident.End.Sub(first.Time).Seconds())
		}
	}
	return scores
}

// failingEnds counts, around the page, the failures that reach the paged node by where
// they end. With callee, a failing call that nothing served ends at its callee.
func failingEnds(callee bool) reading {
	return func(v *survey) map[string]float64 {
		scores, w := map[string]float64{}, aroundPage(v)
		for _, spans := range query.MatchingTraces(v.Bundle, schema.Query{Node: v.Page.Node, Status: "error", Start: w.Start, End: w.End}) {
			var end *schema.Span
			deepest := -1
			query.Walk(spans, func(s *schema.Span, depth int) {
				if s.Status == "error" && depth > deepest {
					end, deepest = s, depth
				}
			})
			if callee && end.Peer != "" {
				scores[end.Peer]++
			} else {
				scores[end.Node]++
			}
		}
		return scores
	}
}

// isObvious reports whether a cause is among the three loudest nodes, and whether it is
// where most failing traces end.
func (v *survey) isObvious(t *schema.Truth) (loud, atEnd bool) {
	loudest := ranking(loudness(v))
	isCause := func(node string) bool { return accepts(t, node) }
	return slices.ContainsFunc(loudest[:min(3, len(loudest))], isCause), isCause(failingEnds(true).answer(v))
}

// accepts reports whether a node is a cause in some accepted answer.
func accepts(t *schema.Truth, node string) bool {
	return node != "" && slices.ContainsFunc(slices.Concat(t.RootCauses, slices.Concat(t.AlsoAccepted...)), func(r schema.RootCause) bool {
		return r.Node == node || r.OtherEnd == node
	})
}
