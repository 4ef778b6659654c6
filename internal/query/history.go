package query

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/query/course"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// hasHistory reports whether some series reaches back before the two windows.
func hasHistory(b *schema.Bundle) bool {
	return b.History != (schema.Window{}) && slices.ContainsFunc(b.Metrics, func(s schema.Series) bool {
		return len(s.Times) > 0 && b.History.Contains(s.Times[0])
	})
}

// absentAfter is how many of its own steps a series must lack at either end for that
// to be told.
const absentAfter = 4

func newCourseTrend(s schema.Series, window schema.Window, in schema.Instance) trend {
	t := trend{whole: s, rows: s.Within(window)}
	times := t.rows.Times
	t.points = len(times)
	if t.points == 0 {
		t.retired = in.Start > window.End || in.End != 0 && in.End < window.End
		return t
	}
	c := course.Of(t.rows)
	t.course, t.shift, t.hasUsual, t.usual = &c, c.Shift, true, c.Stages[0].From
	first, last := times[0], times[t.points-1]
	firstStep, lastStep := times[min(1, t.points-1)]-first, last-times[max(0, t.points-2)]
	if first-window.Start > absentAfter*firstStep {
		t.began = first
	}
	if window.End-last > absentAfter*lastStep {
		t.stopped = last
		t.retired = in.End != 0 && in.End-last <= absentAfter*lastStep
	}
	if t.silent() {
		t.shift = max(t.shift, math.Ln2) // It ranks as a doubling does.
	}
	return t
}

// story tells the stages of a course, such as "50ms; from 10:31:15 220ms".
func (t trend) story() string {
	show := func(v float64) string { return Quantity(v, t.rows.Unit) }
	var parts []string
	for i, stage := range t.course.Stages {
		part := show(stage.From)
		switch {
		case stage.Sloping():
			part = fmt.Sprintf("%s from %s to %s by %s", way(stage.From, stage.To), part, show(stage.To), clock(stage.End))
		case stage.Uneven:
			part += fmt.Sprintf(" (uneven, %s to %s)", show(stage.Low), show(stage.High))
		}
		switch {
		case i > 0:
			part = "from " + clock(stage.Start) + " " + part
		case t.began != 0:
			part = "begins " + clock(t.began) + ", " + part
		}
		parts = append(parts, part)
	}
	if spikes := t.course.Spikes; len(spikes) > 0 {
		last := spikes[len(spikes)-1]
		parts = append(parts, fmt.Sprintf("%s, the last %s at %s", text.Count(len(spikes), "lone point"), show(last.Value), clock(last.Time)))
	}
	switch {
	case t.retired:
		parts = append(parts, "the instance ended after "+clock(t.stopped))
	case t.stopped != 0:
		parts = append(parts, "no data after "+clock(t.stopped))
	}
	return strings.Join(parts, "; ")
}

func way(from, to float64) string {
	if to < from {
		return "falls"
	}
	return "climbs"
}

// headline tells only the main move of a series.
func (t trend) headline() string {
	if t.course == nil {
		return t.String()
	}
	c := t.course
	s := fmt.Sprintf("%s %s to %s", t.name(), Quantity(t.usual, t.rows.Unit), Quantity(c.Farthest, t.rows.Unit))
	if c.Stages[c.Main].Sloping() {
		s += " gradually"
	}
	s += " from " + clock(c.Onset())
	if c.Returned {
		s += ", and back"
	}
	return s
}

// describeCourses gives each series that moved a line, and folds the others by name.
// Where instances come and go, no one series shows what a release did, so a line for
// all of them together is added.
func describeCourses(b *schema.Bundle, q schema.Query, trends []trend) []string {
	trendOf := trendMaker(b, q)
	var told, level []trend
	trends = filter(trends, func(t trend) bool { return t.points > 0 || !t.retired })
	for _, family := range groupBy(trends, func(t trend) [3]string {
		return [3]string{t.rows.Name, pairs(t.rows.Labels, ","), fmt.Sprint(t.rows.Instance == "")}
	}) {
		changing := slices.ContainsFunc(family, func(t trend) bool { return t.began != 0 || t.retired })
		alike := movedAlike(family)
		if len(family) > 1 && (changing || alike) {
			if together := combine(family, family[0].rows.Labels, false, trendOf); together.moved() {
				told = append(told, together)
				if alike {
					continue
				}
			}
		}
		for _, t := range family {
			if t.moved() || t.silent() || t.began != 0 && t.rows.Instance == "" {
				told = append(told, t)
			} else {
				level = append(level, t)
			}
		}
	}
	sortTrends(told)
	lines := []string{"Each series from " + clock(intersect(rangeOf(b, q), extent(b)).Start) + " on, those that moved most first."}
	return slices.Concat(lines, each(told, trend.String), packed("level: ", foldLevel(level)))
}

// movedAlike reports whether all the instances moved the same way, about as far and
// at about the same time, so that their mean tells of each.
func movedAlike(family []trend) bool {
	const near = 3 * time.Minute
	first := family[0]
	return !slices.ContainsFunc(family, func(t trend) bool {
		return !t.moved() || t.silent() || t.shift < first.shift/1.5 ||
			way(t.usual, t.course.Farthest) != way(first.usual, first.course.Farthest) ||
			t.course.Onset().Sub(first.course.Onset()).Abs() > near && !t.course.Stages[t.course.Main].Sloping()
	})
}

// foldLevel gives the range of the level series that differ only in instance or slice.
func foldLevel(level []trend) []string {
	keysOf := func(t trend) string {
		keys := filter(slices.Sorted(maps.Keys(t.rows.Labels)), func(key string) bool { return key != schema.KeyPeer })
		if t.rows.Instance != "" {
			keys = append(keys, keyInstance)
		}
		return strings.Join(keys, ",")
	}
	families := groupBy(level, func(t trend) [3]string { return [3]string{t.rows.Name, t.rows.Labels[schema.KeyPeer], keysOf(t)} })
	return each(families, func(family []trend) string {
		byValue := func(a, b trend) int { return cmp.Compare(a.usual, b.usual) }
		low, high := slices.MinFunc(family, byValue), slices.MaxFunc(family, byValue)
		values := Quantity(low.usual, low.rows.Unit)
		if top := Quantity(high.usual, high.rows.Unit); top != values {
			values = "between " + values + " and " + top
		}
		if len(family) > 1 && high.usual > 1.5*low.usual {
			values += " (highest: " + phraseOf(high.rows.Instance, pairs(high.rows.Labels, ",")) + ")"
		}
		var lone int
		for _, t := range family {
			lone += len(t.course.Spikes)
		}
		if lone > 0 {
			values += " but for " + text.Count(lone, "lone point")
		}
		if len(family) == 1 {
			return low.name() + " " + values
		}
		name := low.rows.Name
		if peer := low.rows.Labels[schema.KeyPeer]; peer != "" {
			name += "{peer=" + peer + "}"
		}
		return fmt.Sprintf("%s by %s %s", name, keysOf(low), values)
	})
}
