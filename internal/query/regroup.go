package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// regroup makes one series of those that share a name and the values of the query's
// keys. Series without those keys are left out. The groups of one metric stay
// together, and the metrics that moved most come first.
func regroup(b *schema.Bundle, q schema.Query, trends []trend) []trend {
	r, trendOf := newRegister(b.Topology), trendMaker(b, q)
	labelsOf := func(t trend) map[string]string {
		labels := maps.Collect(maps.All(t.rows.Labels))
		for _, key := range q.GroupBy {
			labels[key] = r.ofSeries(&t.rows).get(key)
		}
		return labels
	}
	trends = filter(trends, func(t trend) bool {
		f := r.ofSeries(&t.rows)
		return len(t.rows.Times) > 0 && !slices.ContainsFunc(q.GroupBy, func(key string) bool { return f.get(key) == "" })
	})
	var grouped []trend
	for _, members := range groupBy(trends, func(t trend) [4]string {
		// A series of the whole node already covers those of its instances.
		return [4]string{t.rows.Node, t.rows.Name, pairs(labelsOf(t), ","), fmt.Sprint(t.rows.Instance == "")}
	}) {
		t := members[0]
		if len(members) > 1 {
			statistic := t.rows.Means().Statistic
			t = combine(members, labelsOf(t), statistic == schema.Rate || statistic == schema.Total, trendOf)
		} else {
			t.rows.Labels = labelsOf(t)
			delete(t.rows.Labels, keyInstance)
		}
		grouped = append(grouped, t)
	}
	sortTrends(grouped)
	metrics := groupBy(grouped, func(t trend) [2]string { return [2]string{t.rows.Node, t.rows.Name} })
	for _, metric := range metrics {
		slices.SortStableFunc(metric, func(a, b trend) int { return strings.Compare(pairs(a.rows.Labels, ","), pairs(b.rows.Labels, ",")) })
	}
	return slices.Concat(metrics...)
}

// combine describes the mean or the sum of several series. A point that a series
// lacks between two that it has counts as the earlier, so that a lost scrape does
// not look like a move.
func combine(members []trend, labels map[string]string, sum bool, trendOf func(schema.Series) trend) trend {
	s := members[0].whole
	s.Instance, s.Labels, s.Times = "", labels, nil
	for _, m := range members {
		s.Times = append(s.Times, m.whole.Times...)
	}
	slices.Sort(s.Times)
	s.Times = slices.Compact(s.Times)
	s.Values = make([]float64, len(s.Times))
	counts := make([]float64, len(s.Times))
	for _, m := range members {
		times, next := m.whole.Times, 0
		for i, _ := slices.BinarySearch(s.Times, times[0]); next < len(times); i++ {
			if s.Times[i] == times[next] {
				next++
			}
			s.Values[i] += m.whole.Values[next-1]
			counts[i]++
		}
	}
	how := "sum"
	if !sum {
		how = "mean"
		for i := range s.Values {
			s.Values[i] /= counts[i]
		}
	}
	t := trendOf(s)
	t.madeOf = fmt.Sprintf("(%s of %d instances)", how, len(members))
	t.retired = t.stopped != 0 && !slices.ContainsFunc(members, func(m trend) bool { return !m.retired })
	return t
}
