package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A journey is something that can page: the requests to one endpoint from outside, or the
// deliveries of one topic.
type journey struct {
	// name completes "users cannot ...", and is empty for a topic.
	name     string
	node, op int32
	// awaited counts the calls that one request waits for, and needed those that it
	// cannot do without.
	awaited, needed calls
}

// calls counts by op and by link.
type calls struct{ ops, links []float64 }

func (j *journey) isTopic() bool { return j.name == "" }

// journeysOf lists a system's journeys, and then its topics.
func journeysOf(sys *scenario.System, m *sim.Model) []*journey {
	var all []*journey
	add := func(name string, op int32) {
		if !slices.ContainsFunc(all, func(j *journey) bool { return j.op == op }) {
			all = append(all, &journey{name, m.Ops[op].Node, op, count(sys, m, op, true), count(sys, m, op, false)})
		}
	}
	for i, name := range sys.Journeys {
		add(name, m.Steps[m.Streams[i].Step].Op)
	}
	for _, op := range m.Ops {
		if op.Deliver != sim.None {
			add("", m.Steps[op.Deliver].Op)
		}
	}
	return all
}

func count(sys *scenario.System, m *sim.Model, from int32, optionalToo bool) calls {
	c := calls{make([]float64, len(m.Ops)), make([]float64, len(m.Links))}
	c.ops[from] = 1
	for _, op := range sys.Order() {
		first := m.Ops[op].First
		for i := first; i < first+m.Ops[op].Count && c.ops[op] > 0; i++ {
			if step := &m.Steps[i]; optionalToo || !step.Optional {
				made := float64(c.ops[op] * sys.Made(i))
				c.ops[step.Op] += made
				c.links[step.Link] += made
			}
		}
	}
	return c
}

// through is the share of requests that pass any of some sites.
func (c calls) through(m *sim.Model, sites ...scenario.Site) float64 {
	return min(c.made(m, sites...), 1)
}

// made is how many calls one request makes to some sites.
func (c calls) made(m *sim.Model, sites ...scenario.Site) float64 {
	var sum float64
	for _, s := range sites {
		switch {
		case s.Link != sim.None:
			sum += c.links[s.Link]
		case s.Op != sim.None:
			sum += c.ops[s.Op]
		default:
			for op := range m.Ops {
				if m.Ops[op].Node == s.Node {
					sum += c.ops[op]
				}
			}
		}
	}
	return sum
}

// passes reports whether the journey waits for a node at all.
func (j *journey) passes(m *sim.Model, node int32) bool {
	return j.awaited.through(m, scenario.NodeSite(node)) > 0
}

// An objective is a journey, and the way in which its users can suffer.
type objective struct {
	*journey
	// symptom is errors, latency or outcomes. A topic suffers from all alike.
	symptom string
}

// exposure is the share of an objective's requests that a trouble at some sites harms in
// the objective's way.
func (o objective) exposure(m *sim.Model, felt string, sites []scenario.Site) float64 {
	slows := felt == scenario.FeltAsLatency || felt == scenario.FeltAsSaturation
	switch {
	case o.isTopic() && felt == scenario.FeltAsOutcomes:
		return 0
	case slows && (o.symptom == scenario.FeltAsLatency || o.isTopic()):
		return o.awaited.through(m, sites...)
	case felt == o.symptom, felt == scenario.FeltAsSaturation, o.isTopic():
		return o.needed.through(m, sites...)
	}
	return 0
}

// struck returns where a kind that sits at a site is felt.
func struck(m *sim.Model, k *scenario.Kind, at scenario.Site) []scenario.Site {
	whole := func(nodes ...int32) []scenario.Site {
		var sites []scenario.Site
		for _, node := range nodes {
			sites = append(sites, scenario.NodeSite(node))
		}
		return sites
	}
	if len(k.Changes) == 0 {
		return []scenario.Site{at}
	}
	first := k.Changes[0]
	callee := at.Node
	if at.Link != sim.None {
		callee = m.Links[at.Link].To
	}
	switch {
	case first.Param == sim.DNSQueries:
		return whole(nodesWhere(m, func(n *sim.Node) bool { return n.Kind == schema.Service && len(n.Links) > 0 })...)
	case first.Param == sim.Drained:
		return whole(slices.DeleteFunc(neighbours(m, at.Node), func(node int32) bool { return m.Nodes[node].Spare != 1 })...)
	case m.Nodes[at.Node].Kind == schema.Host || k.Travels == string(schema.ByContention):
		return whole(neighbours(m, at.Node)...)
	case natureOf(first.Param).theme == "cache":
		var sites []scenario.Site
		for _, store := range storesBehind(m, callee) {
			sites = append(sites, queriesOf(m, store, false)...)
		}
		return sites
	case first.Param == sim.Stored, first.Param == sim.Locking, first.Param == sim.LockHold:
		return queriesOf(m, callee, true)
	case (first.Param == sim.RequestSize || first.Param == sim.Repeat) && hasReadReplicas(&m.Nodes[callee]):
		return queriesOf(m, callee, !slices.ContainsFunc(m.Steps, func(s sim.Step) bool { return s.Link == at.Link && !m.Ops[s.Op].Write }))
	case first.Param == sim.ReplySize:
		return whole(callersOf(m, at.Op)...)
	case first.Param == sim.BadRequests && m.Nodes[callee].Kind == schema.Queue:
		return whole(append(calleesOf(m, callee), callee)...)
	case k.Travels == string(schema.ByLoad), first.At != "" && first.Param != sim.EmptyReplies:
		return whole(callee)
	case first.At != "":
		return []scenario.Site{at}
	case k.OnLink() && first.Param.Def().Scope&sim.OnLink == 0:
		return whole(at.Node)
	case k.Felt == scenario.FeltAsSaturation && at.Op != sim.None && hasReadReplicas(&m.Nodes[at.Node]):
		return queriesOf(m, at.Node, m.Ops[at.Op].Write)
	case k.Felt == scenario.FeltAsSaturation && at.Link == sim.None:
		return whole(at.Node)
	}
	return []scenario.Site{at}
}

func nodesWhere(m *sim.Model, keep func(*sim.Node) bool) []int32 {
	var nodes []int32
	for i := range m.Nodes {
		if keep(&m.Nodes[i]) {
			nodes = append(nodes, int32(i))
		}
	}
	return nodes
}

// hostsOf returns the hosts of a node's pods, or the node itself if it is a host.
func hostsOf(m *sim.Model, n *sim.Node) []int32 {
	if n.Kind == schema.Host {
		return []int32{m.Instances[n.First].Node}
	}
	var hosts []int32
	for _, in := range m.Instances[n.First : n.First+n.Count-n.Spare] {
		if in.Host != sim.None {
			hosts = append(hosts, m.Instances[in.Host].Node)
		}
	}
	return hosts
}

// neighbours are the other nodes with a pod on a node's hosts.
func neighbours(m *sim.Model, node int32) []int32 {
	hosts := hostsOf(m, &m.Nodes[node])
	return nodesWhere(m, func(n *sim.Node) bool {
		shares := slices.ContainsFunc(hostsOf(m, n), func(host int32) bool { return slices.Contains(hosts, host) })
		return shares && n.Kind != schema.Host && n != &m.Nodes[node]
	})
}

// storesBehind returns what is called on a miss by a service, or by the users of a cache.
func storesBehind(m *sim.Model, node int32) []int32 {
	var stores []int32
	for _, op := range m.Ops {
		uses := op.Node == node
		for _, step := range m.Steps[op.First : op.First+op.Count] {
			to := m.Ops[step.Op].Node
			uses = uses || to == node
			if uses && step.OnMiss && !slices.Contains(stores, to) {
				stores = append(stores, to)
			}
		}
	}
	return stores
}

func hasReadReplicas(n *sim.Node) bool { return n.Kind == schema.Database && n.Count > 1 }

// queriesOf returns a store's writes, or else its reads.
func queriesOf(m *sim.Model, database int32, writes bool) []scenario.Site {
	var sites []scenario.Site
	for _, op := range m.Nodes[database].Ops {
		if m.Ops[op].Write == writes {
			sites = append(sites, scenario.Site{Node: database, Op: op, Link: sim.None})
		}
	}
	return sites
}

func callersOf(m *sim.Model, op int32) []int32 {
	var callers []int32
	for _, step := range m.Steps {
		if step.Op == op && step.Link != sim.None {
			callers = append(callers, m.Links[step.Link].From)
		}
	}
	return callers
}

func calleesOf(m *sim.Model, node int32) []int32 {
	var callees []int32
	for _, link := range m.Nodes[node].Links {
		callees = append(callees, m.Links[link].To)
	}
	return callees
}
