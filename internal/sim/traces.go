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
	for r := range s.spans.all() {
		if r.outcome != nil && !troubled[r.trace] {
			troubled[r.trace], firstFailed[r.trace] = true, s.m.Steps[r.step].Op
		}
	}
	var all []TraceSummary
	for r := range s.spans.all() {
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

// Traces returns the spans of the traces to keep, in order of time. Those with equal
// attributes share a map, so clone one to change it.
func (s *Sim) Traces(keep func(trace uint64) bool) []schema.Span {
	var records []*spanRecord
	for r := range s.spans.all() {
		if keep(r.trace) && s.nodeOf(r.life).Kind != schema.ThirdParty {
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b *spanRecord) int { return cmp.Compare(a.start, b.start) })
	spans := make([]schema.Span, len(records))
	attributes := attributeSets{known: map[string]map[string]string{}}
	set := attributes.set
	for i, r := range records {
		spans[i] = s.span(r)
		s.annotate(r, set)
		spans[i].Attributes = attributes.take()
	}
	return spans
}

// attributeSets gathers the attributes of one span after another.
type attributeSets struct {
	// pairs holds keys and values in turn, and so does text.
	pairs []string
	text  []byte
	known map[string]map[string]string
}

func (a *attributeSets) set(key, value string) {
	a.pairs = append(a.pairs, key, value)
	a.text = append(append(a.text, key...), 0)
	a.text = append(append(a.text, value...), 0)
}

// take returns what was set since it was last called, or nil if nothing was.
func (a *attributeSets) take() map[string]string {
	all := a.known[string(a.text)]
	if all == nil && len(a.pairs) > 0 {
		all = map[string]string{}
		for pair := range slices.Chunk(a.pairs, 2) {
			all[pair[0]] = pair[1]
		}
		a.known[string(a.text)] = all
	}
	a.pairs, a.text = a.pairs[:0], a.text[:0]
	return all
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
	var digits [16]byte
	return string(appendHex(digits[:0], id))
}

func appendHex(digits []byte, id uint64) []byte {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], id)
	return hex.AppendEncode(digits, b[:])
}

// TraceID is the id that telemetry gives a trace, or "" for none.
func TraceID(trace uint64) string {
	if trace == 0 {
		return ""
	}
	var digits [32]byte
	high := appendHex(digits[:0], Mix(trace, 1<<62))
	return string(appendHex(high, Mix(trace, 1<<63)))
}
