package sim

import "github.com/rcabench/rcabench/schema"

// DNSQueries is how many queries a service sends each second, beyond its usual ones.
const (
	DNSQueries Param = firstResolverParam + iota
	endOfResolverParams
)

var resolverParams = map[Param]Def{DNSQueries: {Name: "dns_queries", Scope: OnNode}}

var queriesOf = newGauge("dns.server.query.rate", "{query}/s", schema.MeasureOther, schema.Rate)

const (
	// QueriesPerMillicore is how many queries a resolver answers each second with a millicore.
	QueriesPerMillicore = 12
	// usualQueries is what a service sends for each node that it calls.
	usualQueries = 4
	// Look-ups queue once the resolvers are this busy, in thousandths, and wait
	// resolverWait for each as much again.
	resolverKnee = 800
	resolverWait = 60 * Millisecond
)

// resolvers answer the look-ups of every service, so one that floods them slows all.
type resolvers struct{ s *Sim }

func newResolvers(*Model) mechanism { return &resolvers{} }

func (m *resolvers) fork() mechanism { return &resolvers{} }

func (m *resolvers) attach(s *Sim) {
	m.s = s
	if len(s.m.Resolvers) == 0 {
		return
	}
	s.hooks.raise = append(s.hooks.raise, m.raise)
	first := s.nodes[s.m.Resolvers[0]].nodeHooks
	first.scrapeNode = append(first.scrapeNode, m.scrape)
}

func (m *resolvers) queries(service int32) int64 {
	n := &m.s.m.Nodes[service]
	return usualQueries*int64(len(n.Links)) + m.s.instances[n.First].p.get(DNSQueries)
}

func (m *resolvers) raise() {
	s := m.s
	var queries, pods, capacity int64
	for service := range s.nodesOf(schema.Service) {
		queries += m.queries(service)
	}
	for _, node := range s.m.Resolvers {
		pods += s.nodes[node].present
		capacity += s.nodes[node].present * s.instances[s.m.Nodes[node].First].p.get(CPULimit) * QueriesPerMillicore
	}
	for _, node := range s.m.Resolvers {
		s.raise(Target{OnNode, node}, Burn, queries/QueriesPerMillicore/max(pods, 1))
	}
	busy := min(queries*1000/max(capacity, 1), 4*resolverKnee)
	if busy <= resolverKnee {
		return
	}
	for service := range s.nodesOf(schema.Service) {
		s.raise(Target{OnNode, service}, DNSDelay, (busy-resolverKnee)*resolverWait/resolverKnee)
	}
}

func (m *resolvers) scrape(r *scraper, node int32) {
	s := m.s
	if node != s.m.Resolvers[0] {
		return
	}
	for service := range s.nodesOf(schema.Service) {
		n := &s.m.Nodes[service]
		if len(n.Links) == 0 {
			continue
		}
		level := 1000 + s.wanderOf(&s.instances[n.First], DNSQueries.purpose(), Minute)/5
		r.putPart(schema.KeyApplication, n.Name, func() { r.put(queriesOf, float64(m.queries(service)*level/1000)) })
	}
}
