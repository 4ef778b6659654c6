package query

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// What follows matches rows as Answer does, but for a person who browses a case:
// nothing is capped or condensed, and names must be exact.

// MatchingSeries returns the series that q matches, the farthest from usual first.
func MatchingSeries(b *schema.Bundle, q schema.Query) []schema.Series {
	trends := matchSeries(b, q)
	if len(q.GroupBy) > 0 {
		trends = regroup(b, q, trends)
	}
	return each(trends, func(t trend) schema.Series { return t.rows })
}

// KeyValues returns, for the rows that q matches, each key that they can be filtered
// by and the set of its values.
func KeyValues(b *schema.Bundle, q schema.Query) map[string]map[string]bool {
	values := map[string]map[string]bool{}
	for f := range factsOf(b, q) {
		for key := range f.keys {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][f.get(key)] = true
		}
	}
	return values
}

// MatchingLogs returns the lines that q matches, oldest first.
func MatchingLogs(b *schema.Bundle, q schema.Query) []*schema.Log {
	var lines []*schema.Log
	matches := logFilter(b, q)
	for i := range b.Logs {
		if matches(&b.Logs[i]) {
			lines = append(lines, &b.Logs[i])
		}
	}
	return lines
}

// MatchingTraces returns the spans of each trace that q matches, in order of
// their start. Failed, slow and healthy traces take turns.
func MatchingTraces(b *schema.Bundle, q schema.Query) [][]*schema.Span {
	return each(byInterest(matchTraces(b, q), focus(b, q)), func(t *trace) []*schema.Span { return t.spans })
}

// Walk visits each span of a trace once, before its children. One whose parent is
// missing has depth 0.
func Walk(spans []*schema.Span, visit func(s *schema.Span, depth int)) {
	tr, seen := (&trace{spans: spans}).tree(), map[*schema.Span]bool{}
	var descend func(level []*schema.Span, depth int)
	descend = func(level []*schema.Span, depth int) {
		for _, s := range level {
			if !seen[s] && depth <= maxDepth {
				seen[s] = true
				visit(s, depth)
				descend(tr.children[s], depth+1)
			}
		}
	}
	// No root leads to spans that are joined in a ring.
	descend(slices.Concat(tr.children[nil], spans), 0)
}
