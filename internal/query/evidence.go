package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// HasEvidence reports whether any row of b matches e.
func HasEvidence(b *schema.Bundle, e schema.Evidence) bool {
	sel := e.Selector
	says := func(node string, at schema.Time, message string) bool {
		return node == e.Node && e.Window.Contains(at) && strings.Contains(message, sel.Text)
	}
	r := newRegister(b.Topology)
	fits := func(f facts) bool {
		return f.match(sel.Labels) && (sel.Instance == "" || f.instance.Name == sel.Instance)
	}
	switch e.Signal {
	case schema.Metrics:
		return slices.ContainsFunc(b.Metrics, func(s schema.Series) bool { return seriesShows(s, e) })
	case schema.Traces:
		return slices.ContainsFunc(matchTraces(b, schema.Query{Node: e.Node, Start: e.Window.Start, End: e.Window.End}), func(t *trace) bool {
			tr := t.tree()
			return slices.ContainsFunc(t.spans, func(s *schema.Span) bool {
				if !says(s.Node, s.Start, s.Message) {
					return false
				}
				f := r.ofSpan(tr, s, e.Node)
				f.placed.status, f.placed.kind = s.Status, s.Kind
				return fits(f) && spanWithin(tr, s, sel)
			})
		})
	case schema.Logs:
		return slices.ContainsFunc(b.Logs, func(l schema.Log) bool { return says(l.Node, l.Time, l.Message) && fits(r.ofLog(&l)) })
	case schema.Alerts:
		return slices.ContainsFunc(b.Alerts, func(a schema.Alert) bool { return says(a.Node, a.Time, a.Name) })
	case schema.Events:
		return slices.ContainsFunc(b.Events, func(v schema.Event) bool {
			return says(v.Node, v.Time, v.Message) && (sel.Key == "" || v.ID == sel.Key) && fits(r.ofEvent(&v))
		})
	case schema.Objects:
		return slices.ContainsFunc(b.Objects, func(o schema.Object) bool { return says(o.Node, o.Time, o.Name) && fits(r.ofObject(&o)) })
	case schema.Settings:
		_, ok := b.Settings[e.Node][sel.Key]
		return ok
	}
	return false
}

func within(v float64, sel schema.Selector) bool {
	return (sel.Above == nil || v > *sel.Above) && (sel.Below == nil || v < *sel.Below)
}

func spanWithin(tr tree, s *schema.Span, sel schema.Selector) bool {
	us, measured := s.DurationUS, true
	if sel.Metric == string(schema.ViewGaps) {
		us, measured = tr.gap(s)
	}
	return measured && within(float64(us)/1e6, sel)
}

func seriesShows(s schema.Series, e schema.Evidence) bool {
	sel := e.Selector
	if s.Node != e.Node || s.Name != sel.Metric || s.Instance != sel.Instance || !maps.Equal(s.Labels, sel.Labels) {
		return false
	}
	for i, v := range s.Values {
		if e.Window.Contains(s.Times[i]) && within(v, sel) {
			return true
		}
	}
	return false
}

// EvidenceLost reports whether some root cause has evidence in t and none of it
// is left in b. Settings, objects and listed changes do not count: they are never
// lost, and one alone does not show that it is wrong.
func EvidenceLost(b *schema.Bundle, t *schema.Truth) bool {
	left := map[int]bool{}
	for _, e := range t.Evidence {
		isChange := e.Signal == schema.Events && e.Selector.Key != ""
		if e.Signal != schema.Settings && e.Signal != schema.Objects && !isChange {
			left[e.Root] = left[e.Root] || HasEvidence(b, e)
		}
	}
	return slices.Contains(slices.Collect(maps.Values(left)), false)
}
