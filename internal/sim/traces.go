package sim

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/schema"
)

const forServerSpan purpose = 18

// A TraceSummary is what a collector knows of a trace when it decides whether to keep it.
type TraceSummary struct {
	Trace uint64
	// Op was called from outside, at Start.
	Op              int32
	Start, Duration int64
	// Failed and Incomplete are the request's outcome, and Troubled is set if any span failed.
	Failed, Incomplete, Troubled bool
	// FirstFailed is the op whose call was the first to fail, in a troubled trace.
	FirstFailed int32
}

// TraceSummaries lists the traces whose requests have ended, in the order that they did.
func (s *Sim) TraceSummaries() []TraceSummary {
	troubled, firstFailed := map[uint64]bool{}, map[uint64]int32{}
	for i := range s.spans {
		if r := &s.spans[i]; r.outcome != nil && !troubled[r.trace] {
			troubled[r.trace], firstFailed[r.trace] = true, s.m.Steps[r.step].Op
		}
	}
	var all []TraceSummary
	for i := range s.spans {
		r := &s.spans[i]
		if step := &s.m.Steps[r.step]; step.Link == None && !r.background {
			all = append(all, TraceSummary{
				Trace: r.trace, Op: step.Op, Start: r.start, Duration: r.duration,
				Failed: r.outcome != nil, Incomplete: r.marks&markIncomplete != 0, Troubled: troubled[r.trace],
				FirstFailed: firstFailed[r.trace],
			})
		}
	}
	return all
}

// Traces returns the spans of the traces to keep, in order of time.
func (s *Sim) Traces(keep func(trace uint64) bool) []schema.Span {
	records := make([]*spanRecord, 0, len(s.spans))
	for i := range s.spans {
		node := s.m.Instances[s.lives[s.spans[i].life].Instance].Node
		if keep(s.spans[i].trace) && s.m.Nodes[node].Kind != schema.ThirdParty {
			records = append(records, &s.spans[i])
		}
	}
	slices.SortStableFunc(records, func(a, b *spanRecord) int { return cmp.Compare(a.start, b.start) })
	spans := make([]schema.Span, len(records))
	for i := range records {
		spans[i] = s.span(records[i])
	}
	return spans
}

func (s *Sim) span(r *spanRecord) schema.Span {
	step := &s.m.Steps[r.step]
	op := &s.m.Ops[step.Op]
	callee := &s.m.Nodes[op.Node]
	span := schema.Span{
		TraceID: TraceID(r.trace), SpanID: hexID(draw(r.key, forServerSpan)),
		Node: s.nodeOf(r.life).Name, Instance: s.lives[r.life].Name, Name: op.Name, Kind: "server",
		Start: s.m.Clock(r.start), DurationUS: r.duration, Status: "ok",
	}
	switch {
	case r.client:
		span.Kind, span.Peer = "client", callee.Name
		span.SpanID, span.ParentID = hexID(r.key), hexID(draw(r.origin, forServerSpan))
		if callee.Kind == schema.Queue {
			span.Kind = "producer"
		}
	case r.background:
		span.Kind, span.ParentID = "consumer", hexID(draw(r.origin, forServerSpan))
	case step.Link != None:
		span.ParentID = hexID(r.key)
	}
	if r.outcome != nil {
		span.Status, span.Message = "error", s.m.Wording.failure(callee, r.outcome)
	}
	s.annotate(r, func(key, value string) {
		if span.Attributes == nil {
			span.Attributes = map[string]string{}
		}
		span.Attributes[key] = value
	})
	return span
}

func (s *Sim) annotate(r *spanRecord, set func(key, value string)) {
	node := s.m.Ops[s.m.Steps[r.step].Op].Node
	callee := &s.nodes[node]
	if callee.protocol == "http" && (r.outcome == nil || r.outcome.status != "") {
		set("http.response.status_code", httpStatus(s.m.Nodes[node].Kind, r.outcome))
	}
	if r.attempt > 0 && (r.client || r.background) {
		set("retry.count", strconv.Itoa(int(r.attempt)))
	}
	for _, annotate := range callee.annotate {
		annotate(r, set)
	}
}

func hexID(id uint64) string {
	var b [8]byte
	var digits [16]byte
	binary.BigEndian.PutUint64(b[:], id)
	hex.Encode(digits[:], b[:])
	return string(digits[:])
}

// TraceID is the id that telemetry gives a trace, or "" for none.
func TraceID(trace uint64) string {
	if trace == 0 {
		return ""
	}
	return hexID(Mix(trace, 1<<62)) + hexID(Mix(trace, 1<<63))
}
