package importer

import (
	"maps"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// dropIdleLabels finds the columns of a long table that hold row numbers or remarks.
// Taken for labels, they would cut each series into pieces.
func (m *metricTable) dropIdleLabels(path string) {
	var own []*series
	for _, s := range m.c.series {
		if s.table == m.table {
			own, s.table = append(own, s), nil
		}
	}
	// An id makes every other column look idle, so the most varied goes first.
	variety := map[string]int{}
	for _, key := range m.unknown {
		values := map[string]bool{}
		for _, s := range own {
			values[s.Labels[key]] = true
		}
		variety[key] = len(values)
	}
	slices.SortStableFunc(m.unknown, func(a, b string) int { return variety[b] - variety[a] })
	for _, key := range m.unknown {
		switch use := useOfLabel(own, key); {
		case use.isIdle():
			m.c.report.warn("%s: left out the column %q, which numbers rows or remarks on them", path, key)
			for _, s := range own {
				delete(s.Labels, key)
			}
		case use.splits && !use.collides:
			m.c.report.warn("%s: the column %q splits series that never have a time in common: "+
				"if it is no label, list it under ignore", path, key)
		}
	}
}

// A labelUse says what a label does to the series that differ only in it.
type labelUse struct {
	// splits is set if there are such series, and collides if two have a time in common.
	splits, collides bool
	// sometimesEmpty is set if one of them lacks the label.
	sometimesEmpty bool
	// points and times count those of all series, and values the label's distinct ones.
	points, times, values int
}

func (u labelUse) isIdle() bool {
	numbersRows := u.values == u.points && u.times > 2
	return u.splits && (numbersRows || !u.collides && u.sometimesEmpty)
}

func useOfLabel(all []*series, key string) labelUse {
	groups := map[string][]*series{}
	for _, s := range all {
		head := s.Series
		head.Labels = maps.Clone(head.Labels)
		delete(head.Labels, key)
		groups[seriesID(head)] = append(groups[seriesID(head)], s)
	}
	var use labelUse
	times, allValues := map[schema.Time]bool{}, map[string]bool{}
	for _, group := range groups {
		valueAt, values := map[schema.Time]string{}, map[string]bool{}
		for _, s := range group {
			value := s.Labels[key]
			values[value] = true
			use.points += len(s.Times)
			for _, at := range s.Times {
				other, taken := valueAt[at]
				use.collides = use.collides || taken && other != value
				valueAt[at], times[at] = value, true
			}
		}
		maps.Copy(allValues, values)
		use.splits = use.splits || len(values) > 1
		use.sometimesEmpty = use.sometimesEmpty || len(values) > 1 && values[""]
	}
	use.times, use.values = len(times), len(allValues)
	return use
}
