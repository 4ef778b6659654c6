package query

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/schema"
)

// maxDepth bounds a walk along parents, which imported spans may join in a ring.
const maxDepth = 64

// A trace is the spans of one request, in order of their start.
type trace struct {
	id    string
	spans []*schema.Span
	// start, longest and failed describe the spans that the query matched.
	start   schema.Time
	longest int64
	failed  bool
	// relatives is built when it is first needed.
	relatives tree
}

// concerns also counts a call to the node: one that is down has no span of its own.
func concerns(s *schema.Span, node string) bool {
	return node == "" || s.Node == node || s.Peer == node
}

// spanMatches applies all the filters of q but where.
func spanMatches(s *schema.Span, q schema.Query) bool {
	return concerns(s, q.Node) && (q.TraceID == "" || s.TraceID == q.TraceID) && inRange(q, s.Start) &&
		(q.Status == "" || s.Status == q.Status) && containsFold(s.Message, q.Text)
}

// matchTraces returns, oldest first, the whole traces with a span that matches.
func matchTraces(b *schema.Bundle, q schema.Query) []*trace {
	var traces []*trace
	byID := map[string]*trace{}
	for i := range b.Traces {
		if s := &b.Traces[i]; spanMatches(s, q) && byID[s.TraceID] == nil {
			t := &trace{id: s.TraceID}
			byID[t.id], traces = t, append(traces, t)
		}
	}
	for i := range b.Traces {
		if t := byID[b.Traces[i].TraceID]; t != nil {
			t.spans = append(t.spans, &b.Traces[i])
		}
	}
	r := newRegister(b.Topology)
	traces = filter(traces, func(t *trace) bool {
		slices.SortStableFunc(t.spans, func(a, b *schema.Span) int { return cmp.Compare(a.Start, b.Start) })
		matched := filter(t.spans, func(s *schema.Span) bool { return spanMatches(s, q) })
		if len(q.Where) > 0 {
			tr := t.tree()
			matched = filter(matched, func(s *schema.Span) bool { return r.ofSpan(tr, s, q.Node).match(q.Where) })
		}
		for _, s := range matched {
			t.start, t.longest, t.failed = matched[0].Start, max(t.longest, s.DurationUS), t.failed || failed(s)
		}
		return len(matched) > 0
	})
	slices.SortStableFunc(traces, func(a, b *trace) int { return cmp.Compare(a.start, b.start) })
	return traces
}

// byInterest orders traces for sampling. It takes in turn the latest that failed,
// the slowest and the latest in focus, and the latest outside it, to compare with.
func byInterest(traces []*trace, focus schema.Window) []*trace {
	var failed, latest, other []*trace
	for _, t := range slices.Backward(traces) {
		if !focus.Contains(t.start) {
			other = append(other, t)
			continue
		}
		latest = append(latest, t)
		if t.failed {
			failed = append(failed, t)
		}
	}
	slowest := slices.Clone(latest)
	slices.SortStableFunc(slowest, func(a, b *trace) int { return cmp.Compare(b.longest, a.longest) })
	var ordered []*trace
	taken := map[*trace]bool{}
	for i := range traces {
		for _, from := range [][]*trace{failed, slowest, other, latest} {
			if i < len(from) && !taken[from[i]] {
				taken[from[i]], ordered = true, append(ordered, from[i])
			}
		}
	}
	return ordered
}

// sampleTraces keeps whole traces up to a number of spans, or a part of the
// first if it alone has more. It also counts all the spans.
func sampleTraces(traces []*trace, focus schema.Window, limit int) (rows []schema.Span, all int) {
	for i, t := range byInterest(traces, focus) {
		all += len(t.spans)
		if i > 0 && len(rows)+len(t.spans) > limit {
			continue
		}
		for _, s := range t.part(limit) {
			span := *s
			span.Message = logline.ClipMiddle(span.Message, maxMessage)
			rows = append(rows, span)
		}
	}
	return rows, all
}

// part returns at most limit spans, in order: those that failed, and the earliest.
func (t *trace) part(limit int) []*schema.Span {
	if len(t.spans) <= limit {
		return t.spans
	}
	others := max(0, limit-len(filter(t.spans, failed)))
	kept := filter(t.spans, func(s *schema.Span) bool {
		if failed(s) {
			return true
		}
		others--
		return others >= 0
	})
	return kept[:limit]
}

func describeTraces(b *schema.Bundle, q schema.Query, traces []*trace) []string {
	switch {
	case len(traces) == 0:
		return nil
	case q.View == schema.ViewGaps:
		return describeGaps(b, q, traces)
	case q.TraceID != "":
		return drawTrace(traces[0], textBudget(b), b.Format >= 2)
	}
	return append(keysLine(b, q, factsOfTraces(b, q, traces)), describeCalls(b, q, traces)...)
}
