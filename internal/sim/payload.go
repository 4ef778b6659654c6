package sim

import (
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of what calls carry.
const (
	EmptyReplies Param = firstPayloadParam + iota
	Strict
	SkipCalls
	BadRequests
	RequestSize
	ReplySize
	endOfPayloadParams
)

var payloadParams = map[Param]Def{
	EmptyReplies: {Name: "empty_replies", Form: Share, Scope: onProcess | OnOp},
	Strict:       {Name: "needs_data", Form: Bool, Scope: OnLink},
	SkipCalls:    {Name: "skipped_calls", Form: Share, Scope: OnLink},
	BadRequests:  {Name: "bad_requests", Form: Share, Scope: OnLink},
	RequestSize:  {Name: "request_size", Form: Milli, Scope: OnLink, Neutral: 1000},
	ReplySize:    {Name: "reply_size", Form: Milli, Scope: onProcess | OnOp, Neutral: 1000},
}

var (
	missingData = serverFailure("missing_data", "internal server error")
	malformed   = serverFailure("malformed", "internal server error")

	requestSize = newGauge(".request.size", "By", schema.MeasurePayload, schema.Mean).worseIf("")
	replySize   = newGauge(".response.size", "By", schema.MeasureReplySize, schema.Mean).worseIf("")
)

const (
	// EmptyBytes is the size of a reply that holds nothing.
	EmptyBytes = 2
	// parseMicros is the work that a caller does for each kB above a usual reply.
	parseMicros = 250
)

// payloads lets a call succeed and yet be wrong. An empty reply or a skipped call leaves
// the request incomplete, or fails a caller that needs the data. A malformed request fails
// its reader, on the far side of a queue too. Larger requests cost the callee work, and
// larger replies the caller.
type payloads struct {
	s *Sim
	// of is by link, since the last scrape.
	of []traffic
}

type traffic struct{ requests, requestBytes, replies, replyBytes int64 }

func newPayloads(m *Model) mechanism { return &payloads{of: make([]traffic, len(m.Links))} }

func (m *payloads) fork() mechanism { return &payloads{of: slices.Clone(m.of)} }

func (m *payloads) attach(s *Sim) {
	m.s = s
	for l := range s.linkHooksTo(processes...) {
		if s.used[SkipCalls] {
			l.skip = append(l.skip, m.skip)
		}
		l.dial = append(l.dial, m.write)
		l.join = append(l.join, m.read)
	}
	for l := range s.linkHooksTo(schema.Service, schema.ThirdParty, schema.Queue, schema.Database) {
		l.scrape = append(l.scrape, m.scrape)
	}
	for n := range s.nodeHooksOf(schema.Service, schema.ThirdParty, schema.Database) {
		n.prepare = append(n.prepare, m.parse)
		n.conclude = append(n.conclude, m.answer)
	}
	for n := range s.nodeHooksOf(schema.Service, schema.ThirdParty, schema.Queue) {
		n.annotate = append(n.annotate, annotateSizes)
	}
}

func (m *payloads) skip(parent *call, index int32) bool {
	step := &m.s.m.Steps[index]
	share := m.s.valueFor(&m.s.links[step.Link].holder, SkipCalls, parent, parent.at)
	if !happens(parent.key+uint64(index), SkipCalls.purpose(), share) {
		return false
	}
	if !step.Optional {
		parent.marks |= markIncomplete
	}
	return true
}

// varied returns one of four sizes around a usual one.
func varied(bytes int64, luck uint64) int64 { return bytes * (13 + 2*int64(luck&3)) / 16 }

func (m *payloads) write(c *call) (int64, outcome) {
	s := m.s
	usual := 200 + below(Mix(s.m.Seed, uint64(c.op)), 900)
	bytes := varied(usual, c.origin) * s.ofLink(c, RequestSize) / 1000
	parent := &s.calls[c.parent.id]
	passedOn := parent.background && parent.marks&markMalformed != 0
	// A retry carries what the first attempt did.
	if passedOn || happens(c.origin+uint64(c.step), BadRequests.purpose(), s.ofLink(c, BadRequests)) {
		c.marks |= markMalformed
		bytes *= 2
	}
	c.requestBytes = int32(min(bytes, 1<<30))
	m.of[c.link].requests++
	m.of[c.link].requestBytes += bytes
	return 0, nil
}

func (m *payloads) parse(c *call, j *job) {
	if c.link == None {
		return
	}
	j.work = j.work * m.s.ofLink(c, RequestSize) / 1000
	if c.marks&markMalformed != 0 {
		c.outcome = malformed
	}
}

func (m *payloads) answer(c *call) outcome {
	s := m.s
	p := &s.instances[c.at].p
	bytes := varied(int64(c.replyBytes), c.key) * p.get(ReplySize) / 1000 * s.ofOp(c, ReplySize) / 1000
	switch {
	case happens(c.key, EmptyReplies.purpose(), p.get(EmptyReplies)+s.ofOp(c, EmptyReplies)):
		c.marks |= markEmpty | markIncomplete
		bytes = EmptyBytes
	case c.marks&markIncomplete != 0:
		bytes /= 2
	}
	c.replyBytes = int32(min(bytes, 1<<30))
	return nil
}

func (m *payloads) read(parent, c *call, o outcome) outcome {
	if o != nil {
		return o
	}
	s := m.s
	m.of[c.link].replies++
	m.of[c.link].replyBytes += int64(c.replyBytes)
	if extra := int64(c.replyBytes) - 2*s.m.Ops[c.op].Bytes; extra > 0 {
		work := extra * parseMicros / 1000
		parent.after += s.instances[parent.at].hooks.compute(parent.at, work, work)
	}
	switch {
	case c.marks&markEmpty != 0 && s.ofLink(c, Strict) != 0:
		parent.outcome = missingData
	case !s.m.Steps[c.step].Optional:
		parent.marks |= c.marks & markIncomplete
	}
	return nil
}

func annotateSizes(r *spanRecord, set func(key, value string)) {
	if !r.client {
		return
	}
	set(schema.KeyRequestBytes, strconv.Itoa(int(r.requestBytes)))
	if r.outcome == nil {
		set(schema.KeyReplyBytes, strconv.Itoa(int(r.replyBytes)))
	}
}

func (m *payloads) scrape(r *scraper, link int32) {
	t := &m.of[link]
	r.put(requestSize, roughMean(t.requestBytes, t.requests))
	r.put(replySize, roughMean(t.replyBytes, t.replies))
	*t = traffic{}
}
