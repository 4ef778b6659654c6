package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a queue. PublishTimeout is its producers'.
const (
	Poison Param = firstQueueParam + iota
	ConsumeFailures
	Consumers
	MaxInFlight
	RetryLimit
	Visibility
	PublishTimeout
	endOfQueueParams
)

var queueParams = map[Param]Def{
	Poison:          {Name: "poison", Form: Share, Scope: OnNode},
	ConsumeFailures: {Name: "consume_failures", Form: Share, Scope: OnNode},
	Consumers:       {Name: "CONSUMER_CONCURRENCY", Scope: OnNode, Neutral: 16},
	MaxInFlight:     {Name: "MAX_IN_FLIGHT", Scope: OnNode, Neutral: 1000},
	RetryLimit:      {Name: "RETRY_LIMIT", Scope: OnNode, Neutral: 5},
	Visibility:      {Name: "VISIBILITY_TIMEOUT_MS", Scope: OnNode, Neutral: 30_000},
	PublishTimeout:  {Name: "QUEUE_PUBLISH_TIMEOUT_MS", Scope: OnNode, Neutral: 30_000},
}

var (
	queueFull  = serverFailure("queue_full", "publish rejected: maximum length reached")
	unreadable = serverFailure("unreadable", "cannot decode payload: unexpected end of input")

	saysVisibilityLapsed = &phrase{name: "visibility_lapsed", level: "warn", lines: lines{
		anyone: {"message {id} not acknowledged in time, visible again after {ms} ms"},
	}}
	saysDeadLetter = &phrase{name: "dead_letter", level: "error", lines: lines{
		anyone: {"message {id} moved to the dead-letter queue after {attempt} deliveries"},
	}}
	saysInFlightLimit = &phrase{name: "in_flight_limit", salt: 69, level: "warn", lines: lines{
		anyone: {"deliveries paused: {n} unacknowledged messages outstanding"},
	}}

	queueDepth      = newGauge("messaging.queue.depth", "{message}", schema.MeasureQueueDepth, schema.Level)
	queueAge        = newGauge("messaging.queue.oldest_age", "s", schema.MeasureQueueAge, schema.Level)
	inFlight        = newGauge("messaging.in_flight", "{message}", schema.MeasureInFlight, schema.Level)
	consumerUse     = newGauge("messaging.consumer.utilization", "1", schema.MeasureConsumers, schema.Share)
	deliveryRate    = newGauge("messaging.delivery.rate", "{message}/s", schema.MeasureDeliveries, schema.Rate).worseIf("")
	redeliveryRatio = newGauge("messaging.redelivery.ratio", "1", schema.MeasureRedeliveries, schema.Share)
	deadLetterRatio = newGauge("messaging.dead_letter.ratio", "1", schema.MeasureDeadLetters, schema.Share)
)

const (
	forPoison  purpose = 16
	forConsume purpose = 17

	maxBacklog = 20_000
)

// queues keeps messages until a consumer has handled them. One that fails, or is not
// acknowledged within the visibility timeout, is delivered again, up to the retry
// limit, and then becomes a dead letter.
type queues struct {
	s  *Sim
	of []queue
	// delivering is the message of each delivery under way.
	delivering perCall[message]
}

type queue struct {
	backlog []message
	// busy is the consumers at work, and held the messages that other consumer
	// groups have fetched and not yet acknowledged.
	busy, held int64
	// Since the last scrape.
	deliveries, redeliveries, acknowledged, dead int64
}

type message struct {
	key, trace    uint64
	published     int64
	step, attempt int32
	who           requester
	marks         marks
}

func newQueues(m *Model) mechanism { return &queues{of: make([]queue, len(m.Nodes))} }

func (m *queues) fork() mechanism {
	f := &queues{of: slices.Clone(m.of), delivering: slices.Clone(m.delivering)}
	for i := range f.of {
		f.of[i].backlog = slices.Clone(m.of[i].backlog)
	}
	return f
}

func (m *queues) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Queue) {
		n.protocol = "messaging"
		n.prepare = append(n.prepare, m.handle)
		n.served = append(n.served, m.publish)
		n.left = append(n.left, m.left)
		n.timeout, n.settle = m.visibility, m.acknowledge
		n.tick = append(n.tick, m.tick)
		n.scrapeNode = append(n.scrapeNode, m.scrape)
	}
	for l := range s.linkHooksTo(schema.Queue) {
		if l.from != schema.Balancer {
			l.timeout = PublishTimeout
		}
	}
}

func (m *queues) at(i int32) *queue { return &m.of[m.s.instances[i].node] }

func (m *queues) handle(c *call, j *job) {
	p := &m.s.instances[c.at].p
	switch {
	case !c.background && len(m.at(c.at).backlog) >= maxBacklog:
		c.outcome = queueFull
	case !c.background:
		j.diskOperations = 1
	case happens(c.origin, forPoison, p.get(Poison)):
		c.outcome = unreadable
	case happens(c.key, forConsume, p.get(ConsumeFailures)):
		c.outcome = internalError
	}
}

func (m *queues) publish(c *call, o outcome) {
	deliver := m.s.m.Ops[c.op].Deliver
	if o != nil || deliver == None {
		return
	}
	q := m.at(c.at)
	q.backlog = append(q.backlog, message{
		key: c.key, trace: c.trace, published: m.s.now, step: deliver, who: c.who, marks: c.marks & carried,
	})
}

func (m *queues) left(e exit) {
	published := e.outcome == nil && m.s.m.Ops[e.op].Deliver != None
	if e.background {
		m.at(e.at).busy--
	}
	if e.background || published {
		m.deliver(e.at)
	}
}

// deliver hands messages to as many consumers as are free.
func (m *queues) deliver(i int32) {
	s := m.s
	in, q := &s.instances[i], m.at(i)
	for len(q.backlog) > 0 && !in.down && q.busy < min(in.p.get(Consumers), in.p.get(MaxInFlight)-q.held) {
		next := q.backlog[0]
		q.backlog = q.backlog[1:]
		q.busy++
		q.deliveries++
		q.redeliveries += int64(min(next.attempt, 1))
		c := s.newCall(next.step, Mix(next.key, uint64(next.attempt+1)<<48))
		c.background, c.at, c.arrived = true, i, s.now
		c.origin, c.trace, c.attempt, c.who, c.marks = next.key, next.trace, next.attempt, next.who, next.marks
		*m.delivering.of(c) = next
		s.limit(c.id)
		s.begin(c.id)
	}
}

func (m *queues) visibility(c *call) int64 {
	return m.s.instances[c.at].p.get(Visibility) * Millisecond
}

func (m *queues) acknowledge(c *call, o outcome) {
	s, q := m.s, m.at(c.at)
	if o == timedOut {
		s.logCall(c.at, saysVisibilityLapsed, c, nil, s.now-c.arrived)
	}
	switch {
	case o == nil:
		q.acknowledged++
	case int64(c.attempt) >= s.instances[c.at].p.get(RetryLimit):
		q.dead++
		s.logCall(c.at, saysDeadLetter, c, nil, 0)
	default:
		again := *m.delivering.of(c)
		again.attempt++
		q.backlog = append(q.backlog, again)
	}
}

func (m *queues) tick(i int32) {
	s := m.s
	in, q := &s.instances[i], m.at(i)
	q.held = min(s.heldNow(in), in.p.get(MaxInFlight))
	m.deliver(i)
	if len(q.backlog) > 0 && q.busy+q.held >= in.p.get(MaxInFlight) {
		s.log(i, saysInFlightLimit, in.p.get(MaxInFlight))
	}
}

func (m *queues) scrape(r *scraper, node int32) {
	q := &m.of[node]
	consumers := m.s.instances[m.s.m.Nodes[node].First].p.get(Consumers)
	var oldest int64
	if len(q.backlog) > 0 {
		oldest = m.s.now - q.backlog[0].published
	}
	r.put(queueDepth, float64(len(q.backlog)))
	r.put(queueAge, seconds(oldest))
	r.put(inFlight, float64(q.busy+q.held))
	r.put(consumerUse, ratio(min(q.busy, consumers), consumers))
	r.put(deliveryRate, perSecond(q.deliveries))
	r.put(redeliveryRatio, ratio(q.redeliveries, q.deliveries))
	r.put(deadLetterRatio, ratio(q.dead, q.dead+q.acknowledged))
	q.deliveries, q.redeliveries, q.acknowledged, q.dead = 0, 0, 0, 0
}
