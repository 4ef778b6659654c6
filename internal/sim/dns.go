package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a client's resolver.
const (
	DNSDelay Param = firstDNSParam + iota
	DNSFailures
	endOfDNSParams
)

var dnsParams = map[Param]Def{
	DNSDelay:    {Name: "dns_delay_ms", Form: Milli, Scope: onProcess},
	DNSFailures: {Name: "dns_failures", Form: Share, Scope: onProcess},
}

var (
	dnsFailed  = &failure{name: "dns_failed", text: words{anyone: "lookup: server misbehaving"}}
	lookUpTime = newGauge("dns.lookup.time", "s", schema.MeasureDNSTime, schema.Mean)
)

const (
	forDNS purpose = 9

	dnsGivesUp = 100 * Millisecond
)

// dns looks up the callee's name before each call.
type dns struct {
	s *Sim
	// took is by node, since the last scrape.
	took []int64
}

func newDNS(m *Model) mechanism { return &dns{took: make([]int64, len(m.Nodes))} }

func (m *dns) fork() mechanism { return &dns{took: slices.Clone(m.took)} }

func (m *dns) attach(s *Sim) {
	m.s = s
	if s.used[DNSDelay] || s.used[DNSFailures] {
		for l := range s.linkHooksTo(processes...) {
			l.dial = append(l.dial, m.resolve)
		}
	}
	for n := range s.nodeHooksOf(processes...) {
		n.scrapeCalls = append(n.scrapeCalls, m.scrape)
	}
}

func (m *dns) resolve(c *call) (int64, outcome) {
	from := &m.s.instances[c.from]
	if happens(c.key, forDNS, from.p.get(DNSFailures)) {
		return dnsGivesUp, dnsFailed
	}
	if from.p.get(DNSDelay) == 0 {
		return 0, nil
	}
	took := exponential(draw(c.key, forDNS), from.p.get(DNSDelay))
	m.took[from.node] += took
	return took, nil
}

func (m *dns) scrape(r *scraper, node int32) {
	links := m.s.m.Nodes[node].Links
	if len(links) == 0 {
		return
	}
	var sent int64
	for _, link := range links {
		sent += m.s.links[link].stats.count
	}
	r.put(lookUpTime, mean(m.took[node], sent))
	m.took[node] = 0
}
