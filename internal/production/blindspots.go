package production

import (
	"maps"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// blindSpots are what the telemetry lacks, beyond the metrics of the model's silent nodes.
type blindSpots struct {
	// untraced services send no spans, but pass on the context. A service that breaks it
	// starts a trace of its own.
	untraced []string
	breaks   string
	// unlisted links are missing from the topology, which also lists a call that is no
	// longer made.
	unlisted []int32
	obsolete schema.Edge
}

func (p *plan) drawBlindSpots() {
	// The journeys' first services are the ones that everyone watches.
	var inner []int32
	for _, node := range nodesWhere(p.m, func(n *sim.Node) bool { return n.Kind == schema.Service }) {
		isFirst := slices.ContainsFunc(p.journeys, func(j *journey) bool {
			return !j.isTopic() && (j.node == node || slices.Contains(p.m.Callers(node), j.node))
		})
		// Only a whole trace shows where a request that succeeded went wrong.
		isNeeded := p.page.symptom == scenario.FeltAsOutcomes && p.page.passes(p.m, node)
		// Only its metrics show what a process has gathered.
		isNeeded = isNeeded || slices.ContainsFunc(p.troubles, func(t *trouble) bool { return t.accumulates && t.Node == node })
		// Only its spans show who has met a flag, and only a whole trace what became of them.
		isNeeded = isNeeded || slices.ContainsFunc(p.causes(), func(t *trouble) bool { return t.sender != nil && p.page.passes(p.m, node) })
		if !isFirst && !isNeeded && len(p.m.Callers(node)) > 0 {
			inner = append(inner, node)
		}
	}
	const leastServices = 8
	if p.level == scenario.Easy || len(inner) < leastServices {
		return
	}
	inner = scenario.Shuffled(p.d, inner)
	name := func(i int) string { return p.m.Nodes[inner[i]].Name }
	p.m.Nodes[inner[0]].Silent = []schema.Signal{schema.Metrics}
	p.untraced, p.breaks = []string{name(1), name(2)}, name(3)
	p.obsolete = schema.Edge{From: name(4), To: name(5)}
	for range 1 + len(p.m.Links)/40 {
		p.unlisted = append(p.unlisted, int32(p.d.Below(len(p.m.Links))))
	}
}

// staleEdges returns the calls as a catalogue of services would list them.
func (s *blindSpots) staleEdges(m *sim.Model) []schema.Edge {
	var edges []schema.Edge
	for i, l := range m.Links {
		edge := schema.Edge{From: m.Nodes[l.From].Name, To: m.Nodes[l.To].Name}
		// The obsolete one stands with its caller's others.
		if edge.From == s.obsolete.From && edge != s.obsolete && !slices.Contains(edges, s.obsolete) {
			edges = append(edges, s.obsolete)
		}
		if !slices.Contains(s.unlisted, int32(i)) && !slices.Contains(edges, edge) {
			edges = append(edges, edge)
		}
	}
	return edges
}

// hide takes the blind spots out of spans that are in order of time.
func (s *blindSpots) hide(spans []schema.Span) []schema.Span {
	// heir maps a span that is dropped to the nearest one above it that is kept, and
	// newTrace a span below a break to its trace.
	heir, newTrace := map[string]string{}, map[string]string{}
	for _, span := range spans {
		if slices.Contains(s.untraced, span.Node) {
			heir[span.SpanID] = span.ParentID
		}
		if span.Node == s.breaks && span.Kind == "server" {
			newTrace[span.SpanID] = span.SpanID + span.ParentID
		}
	}
	parents := map[string]string{}
	for _, span := range spans {
		parents[span.SpanID] = span.ParentID
	}
	rates := map[string]string{}
	var kept []schema.Span
	for _, span := range spans {
		if span.ParentID == "" {
			rates[span.TraceID] = span.Attributes[schema.KeySampleRate]
		}
		if heir[span.SpanID] != "" {
			continue
		}
		for heir[span.ParentID] != "" {
			span.ParentID = heir[span.ParentID]
		}
		if newTrace[span.SpanID] != "" {
			span.ParentID = ""
			setAttribute(&span, schema.KeySampleRate, rates[span.TraceID])
		}
		for above := span.SpanID; above != ""; above = parents[above] {
			if newTrace[above] != "" {
				span.TraceID = newTrace[above]
				break
			}
		}
		kept = append(kept, span)
	}
	return kept
}

// setAttribute gives the span a map of its own, since spans share theirs.
func setAttribute(span *schema.Span, key, value string) {
	own := map[string]string{}
	maps.Copy(own, span.Attributes)
	own[key] = value
	span.Attributes = own
}
