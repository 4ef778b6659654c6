package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// sorted sorts positions instead of rows, which are large.
func sorted[R any](rows []R, compare func(a, b *R) int) []R {
	inOrder := true
	for i := 1; i < len(rows) && inOrder; i++ {
		inOrder = compare(&rows[i-1], &rows[i]) <= 0
	}
	if inOrder {
		return rows
	}
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(compare(&rows[i], &rows[j]), i-j) })
	out := make([]R, len(rows))
	for i, from := range order {
		out[i] = rows[from]
	}
	return out
}

func compareSeries(a, b *Series) int {
	order := cmp.Or(
		strings.Compare(a.Node, b.Node),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.Instance, b.Instance),
	)
	if order != 0 {
		return order
	}
	return compareLabels(a.Labels, b.Labels)
}

func compareLogs(a, b *Log) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(strings.Compare(a.Node, b.Node), strings.Compare(a.Instance, b.Instance))
}

// compareSpans puts the longer of two spans that start together first, as it is
// the parent if either is.
func compareSpans(a, b *Span) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(
		cmp.Compare(b.DurationUS, a.DurationUS),
		strings.Compare(a.TraceID, b.TraceID),
		strings.Compare(a.Kind, b.Kind),
		strings.Compare(a.SpanID, b.SpanID),
		strings.Compare(a.Node, b.Node),
	)
}

func compareLabels(a, b map[string]string) int { return slices.Compare(flatten(a), flatten(b)) }

func flatten(labels map[string]string) []string {
	keys := slices.AppendSeq(make([]string, 0, len(labels)), maps.Keys(labels))
	slices.Sort(keys)
	flat := make([]string, 0, 2*len(keys))
	for _, key := range keys {
		flat = append(flat, key, labels[key])
	}
	return flat
}
