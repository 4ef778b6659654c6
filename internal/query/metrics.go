package query

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/query/course"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// offBy is how many of its usual deviations from the reference median put a
// point off.
const offBy = 4

// A trend is a series set against its reference window or, in a case with a history,
// the course that it took.
type trend struct {
	whole         schema.Series
	rows          schema.Series // the points in the query's range
	hasUsual      bool
	usual         float64
	points, off   int // in focus
	last, extreme float64
	firstOff      schema.Time
	// stopped is the time of the last point, if that is long before the focus ends.
	stopped schema.Time
	// shift orders trends: the mean distance from usual, in deviations.
	shift float64

	course *course.Course
	// began is the time of the first point, if that is long after the range starts.
	began schema.Time
	// retired is set if the series stops because its instance ended.
	retired bool
	// madeOf says how a series that stands for several was made from them.
	madeOf string
}

func seriesMatches(s *schema.Series, q schema.Query) bool {
	return (q.Node == "" || s.Node == q.Node) &&
		(len(q.Metrics) == 0 || slices.ContainsFunc(q.Metrics, func(part string) bool { return containsFold(s.Name, part) }))
}

// checkMetrics refuses metric names that match nothing.
func checkMetrics(b *schema.Bundle, q schema.Query) error {
	const maxNames = 50
	if len(q.Metrics) > maxNames {
		return fmt.Errorf("%d metric names (want at most %d)", len(q.Metrics), maxNames)
	}
	names := map[string]bool{}
	for i := range b.Metrics {
		if s := &b.Metrics[i]; seriesMatches(s, q) {
			return nil
		} else if q.Node == "" || s.Node == q.Node {
			names[s.Name] = true
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("no metric name holds %q (want a part of %s)", text.Clip(strings.Join(q.Metrics, ","), maxName), list(slices.Sorted(maps.Keys(names)), 2*maxList))
}

func matchSeries(b *schema.Bundle, q schema.Query) []trend {
	r := newRegister(b.Topology)
	return trends(b, q, func(s *schema.Series) bool {
		return seriesMatches(s, q) && (len(q.Where) == 0 || r.ofSeries(s).match(q.Where))
	})
}

// trends describes the series that keep accepts, the most shifted first.
func trends(b *schema.Bundle, q schema.Query, keep func(*schema.Series) bool) []trend {
	var out []trend
	trendOf := trendMaker(b, q)
	for i := range b.Metrics {
		if s := &b.Metrics[i]; keep(s) && len(s.Times) > 0 {
			out = append(out, trendOf(*s))
		}
	}
	sortTrends(out)
	return out
}

func sortTrends(trends []trend) {
	slices.SortStableFunc(trends, func(a, b trend) int { return cmp.Compare(b.shift, a.shift) })
}

// trendMaker returns the way in which the series of b are described: by their whole
// course if there is a history, and else against the reference window.
func trendMaker(b *schema.Bundle, q schema.Query) func(schema.Series) trend {
	if hasHistory(b) {
		r, window := newRegister(b.Topology), intersect(rangeOf(b, q), extent(b))
		return func(s schema.Series) trend { return newCourseTrend(s, window, r.instance(s.Node, s.Instance)) }
	}
	return func(s schema.Series) trend {
		t := newTrend(s, b.Reference, intersect(focus(b, q), extent(b)))
		if hasRange(q) {
			t.rows = s.Within(focus(b, q))
		}
		return t
	}
}

func newTrend(s schema.Series, reference, focus schema.Window) trend {
	now := s.Within(focus)
	t := trend{whole: s, rows: s, points: len(now.Values)}
	deviation := math.Inf(1)
	if healthy := slices.Clone(s.Within(reference).Values); len(healthy) > 0 {
		slices.Sort(healthy)
		t.hasUsual, t.usual = true, stats.NearestRank(healthy, 0.5)
		// The 10th and 90th percentiles of a normal variable are 2.56 deviations apart.
		deviation = max((stats.NearestRank(healthy, 0.9)-stats.NearestRank(healthy, 0.1))/2.56, 0.05*math.Abs(t.usual))
		if s.Unit == "1" {
			deviation = max(deviation, 0.005)
		}
	}
	if t.points == 0 {
		t.shift = offBy
		return t
	}
	t.last, t.extreme = now.Values[t.points-1], t.usual
	for _, v := range now.Values {
		if math.Abs(v-t.usual) > math.Abs(t.extreme-t.usual) {
			t.extreme = v
		}
	}
	// Any change of a constant series is worth a line, but not the first line.
	deviation = cmp.Or(deviation, math.Abs(t.extreme-t.usual)/10, 1)
	for i, v := range now.Values {
		distance := math.Abs(v-t.usual) / deviation
		if distance > offBy {
			t.off++
			t.firstOff = cmp.Or(t.firstOff, now.Times[i])
			t.shift += distance / float64(t.points)
		}
	}
	if end := now.Times[t.points-1]; t.points > 1 && focus.End-end > 4*(end-now.Times[0])/schema.Time(t.points-1) {
		t.stopped, t.shift = end, max(t.shift, 1)
	}
	return t
}

// name is the series' name with what tells it from others of its node.
func (t trend) name() string {
	var labels []string
	if t.rows.Instance != "" {
		labels = append(labels, t.rows.Instance)
	}
	for _, key := range slices.Sorted(maps.Keys(t.rows.Labels)) {
		labels = append(labels, key+"="+t.rows.Labels[key])
	}
	if len(labels) == 0 {
		return phraseOf(t.rows.Name, t.madeOf)
	}
	return phraseOf(t.rows.Name+"{"+strings.Join(labels, ",")+"}", t.madeOf)
}

// moved reports whether values changed. Points that are missing are no move.
func (t trend) moved() bool { return t.off > 0 || t.course != nil && t.course.Moved() }

// silent reports whether the series lacks its latest points, for no known reason.
func (t trend) silent() bool { return (t.points == 0 || t.stopped != 0) && !t.retired }

func (t trend) steady() bool { return t.hasUsual && t.shift == 0 }

func (t trend) String() string {
	show := func(v float64) string { return Quantity(v, t.rows.Unit) }
	var s string
	switch {
	case t.course != nil:
		return t.name() + ": " + t.story()
	case t.points == 0 && !t.hasUsual:
		return t.name() + ": no data"
	case t.points == 0:
		return fmt.Sprintf("%s: usual %s, now no data", t.name(), show(t.usual))
	case !t.hasUsual:
		s = fmt.Sprintf("%s: no reference, peak %s, last %s", t.name(), show(t.extreme), show(t.last))
	case t.off == 0:
		s = t.name() + " " + show(t.usual)
	default:
		word := "peak"
		if t.extreme < t.usual {
			word = "low"
		}
		s = fmt.Sprintf("%s: usual %s, %s %s, last %s; %d/%d points off from %s",
			t.name(), show(t.usual), word, show(t.extreme), show(t.last), t.off, t.points, clock(t.firstOff))
	}
	if t.stopped != 0 {
		s += "; no data after " + clock(t.stopped)
	}
	return s
}

func describeMetrics(b *schema.Bundle, q schema.Query, trends []trend) []string {
	if len(trends) == 0 {
		return nil
	}
	if len(q.GroupBy) > 0 {
		trends = regroup(b, q, trends)
	}
	named := func(t trend) string { return t.String() }
	if q.Node == "" {
		named = func(t trend) string { return t.rows.Node + " " + t.String() }
	}
	switch {
	case q.View == schema.ViewPoints:
		return describePoints(trends, q.Node == "")
	case len(q.GroupBy) > 0:
		return each(trends, named)
	case hasHistory(b):
		return append(keysLine(b, q, factsOf(b, q)), describeCourses(b, q, trends)...)
	}
	return append(keysLine(b, q, factsOf(b, q)), describeSeries(trends)...)
}

// describeSeries gives each series that moved a line, and lists the others.
func describeSeries(trends []trend) []string {
	var lines, steady []string
	for _, t := range trends {
		if t.steady() {
			steady = append(steady, t.String())
		} else {
			lines = append(lines, t.String())
		}
	}
	for chunk := range slices.Chunk(steady, 8) {
		lines = append(lines, "steady: "+strings.Join(chunk, ", "))
	}
	return lines
}

// sampleSeries keeps the first series, each thinned to a number of points in the
// history, as many in the reference window and as many in the rest. It also counts
// all the points.
func sampleSeries(b *schema.Bundle, trends []trend, series, points int) (rows []schema.Series, all int) {
	for _, t := range trends {
		s := t.rows
		all += len(s.Times)
		if len(s.Times) == 0 || len(rows) == series {
			continue
		}
		if len(s.Times) > points {
			var history, reference, rest []int
			for i, at := range s.Times {
				switch {
				case b.Reference.Contains(at):
					reference = append(reference, i)
				case b.History.Contains(at):
					history = append(history, i)
				default:
					rest = append(rest, i)
				}
			}
			kept := slices.Concat(spread(history, points), spread(reference, points), spread(rest, points))
			slices.Sort(kept)
			s.Times = each(kept, func(i int) schema.Time { return t.rows.Times[i] })
			s.Values = each(kept, func(i int) float64 { return t.rows.Values[i] })
		}
		rows = append(rows, s)
	}
	return rows, all
}
