package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of the network.
const (
	Loss Param = firstNetworkParam + iota
	Delay
	Bandwidth
	endOfNetworkParams
)

var networkParams = map[Param]Def{
	Loss:      {Name: "loss", Form: Share, Scope: onProcess | OnLink},
	Delay:     {Name: "delay_ms", Form: Milli, Scope: OnLink},
	Bandwidth: {Name: "bandwidth_kb", Scope: OnLink},
}

var retransmitRate = newGauge("network.tcp.retransmits", "{segment}/s", schema.MeasureRetransmits, schema.Rate)

const (
	// TCP waits this long for a lost segment, then twice as long each time.
	retransmitAfter = 200 * Millisecond
	maxRetransmits  = 6
	// A saturated link buffers this much, and drops the rest.
	maxWireBacklog = 2 * Second
)

// network delays, queues and loses what travels on links.
type network struct {
	s  *Sim
	of []wire
}

type wire struct {
	queue bucket
	// Since the last scrape.
	retransmits int64
}

func newNetwork(m *Model) mechanism { return &network{of: make([]wire, len(m.Links))} }

func (m *network) fork() mechanism { return &network{of: slices.Clone(m.of)} }

func (m *network) attach(s *Sim) {
	m.s = s
	for l := range s.linkHooksTo(processes...) {
		l.carry = m.carry
		l.scrape = append(l.scrape, m.scrape)
	}
}

func (m *network) carry(c *call, leg purpose, bytes int64) (int64, bool) {
	s, w := m.s, &m.of[c.link]
	from, to := &s.instances[c.from], &s.instances[c.at]
	luck := draw(c.key, leg)
	delay := s.ofLink(c, Delay) + from.netDelay + to.netDelay
	delay += delay * int64(luck&255) / 1024
	from.netBytes += bytes
	to.netBytes += bytes
	if rate := s.links[c.link].p.get(Bandwidth); rate > 0 && bytes > 0 {
		if w.queue.backlog(s.now) > maxWireBacklog {
			w.retransmits++
			return 0, false
		}
		delay += w.queue.take(s.now, bytes*Millisecond/rate, 0)
	}
	loss := s.ofLink(c, Loss) + from.netLoss + to.netLoss
	for try := range maxRetransmits {
		if below(luck, million) >= loss {
			return delay, true
		}
		w.retransmits++
		from.drops += min(from.netLoss, 1)
		to.drops += min(to.netLoss, 1)
		delay += retransmitAfter << try
		luck = Mix(luck, 1)
	}
	return 0, false
}

func (m *network) scrape(r *scraper, link int32) {
	r.put(retransmitRate, perSecond(m.of[link].retransmits))
	m.of[link].retransmits = 0
}
