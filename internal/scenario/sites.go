package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// Fits reports whether the system has a place for a fault of this kind and level.
func (sys *System) Fits(k *Kind, level string) bool { return len(sys.sites(k, level)) > 0 }

// Has reports whether the system has a node of this name.
func (sys *System) Has(name string) bool {
	return slices.ContainsFunc(sys.frame.Nodes, func(n sim.Node) bool { return plain(n.Name) == plain(name) })
}

// sites lists where a fault of a kind could make a classic case of a level.
func (sys *System) sites(k *Kind, level string) []Site {
	return slices.DeleteFunc(sys.Sites(k, &sys.frame), func(s Site) bool { return !sys.suits(k, s, level) })
}

func (sys *System) suits(k *Kind, s Site, level string) bool {
	n, reach := &sys.frame.Nodes[s.Node], sys.reach.of(s)
	switch {
	case n.Kind == schema.Host:
		return level == Hard
	case k.Travels == string(schema.ByContention):
		// A tenant that fails requests itself would not be a case of contention.
		return level == Hard && len(sys.hosts) > 0 && sys.nodes[s.Node].sheltered
	case k.Travels != "":
		hasVictims := k.With == "misses" || len(n.Links) > 0
		return level == Hard && reach != none && hasVictims
	}
	return reach >= leastHops[level]
}

var leastHops = map[string]int{Easy: 0, Medium: 2, Hard: 3}

// Sites lists the places in a model of the system that have what a kind needs.
func (sys *System) Sites(k *Kind, m *sim.Model) []Site {
	var sites []Site
	for i := range m.Nodes {
		n, node := &m.Nodes[i], int32(i)
		if !among(k.Hits, n) || !hasSettings(n, k, "") || k.Scope == onInstance && n.Count-n.Spare < 2 {
			continue
		}
		switch {
		case k.OnLink():
			sites = append(sites, sys.linkSites(k, m, node)...)
		case k.Scope == onEndpoint:
			sites = append(sites, sys.endpointSites(k, m, node)...)
		case k.With == "writes" || k.With == "consumers":
			sites = append(sites, partSites(k, m, node)...)
		case sys.has(k.With, node):
			sites = append(sites, NodeSite(node))
		}
	}
	return sites
}

func (sys *System) linkSites(k *Kind, m *sim.Model, node int32) []Site {
	var sites []Site
	for _, link := range m.Nodes[node].Links {
		callee := m.Links[link].To
		suits := len(k.Calls) == 0 || among(k.Calls, &m.Nodes[callee])
		if suits && hasSettings(&m.Nodes[callee], k, atCallee) && sys.has(k.With, callee) {
			sites = append(sites, Site{node, sim.None, link})
		}
	}
	return sites
}

func (sys *System) endpointSites(k *Kind, m *sim.Model, node int32) []Site {
	var sites []Site
	for _, index := range m.Nodes[node].Ops {
		op, suits := &m.Ops[index], true
		switch k.With {
		case "index":
			suits = op.Setting.Param == sim.Indexed
		case "writes":
			suits = op.Write
		case "entry":
			suits = slices.ContainsFunc(m.Streams, func(s sim.Stream) bool { return m.Steps[s.Step].Op == index })
		}
		if suits {
			sites = append(sites, Site{node, index, sim.None})
		}
	}
	return sites
}

// partSites are for a fault of a node that is felt through some ops only, and so
// reaches as far as they do.
func partSites(k *Kind, m *sim.Model, node int32) []Site {
	var sites []Site
	for _, index := range m.Nodes[node].Ops {
		op := &m.Ops[index]
		switch {
		case k.With == "writes" && op.Write:
			sites = append(sites, Site{node, index, sim.None})
		case k.With == "consumers" && op.Deliver != sim.None:
			sites = append(sites, Site{node, m.Steps[op.Deliver].Op, sim.None})
		}
	}
	return sites
}

func (sys *System) has(with string, node int32) bool {
	switch with {
	case "replicas":
		return sys.frame.Nodes[node].Count > 1
	case "follower":
		return slices.Index(sys.frame.Quorum, node) > 0
	case "writes":
		return sys.nodes[node].writes > 0
	case "misses":
		return sys.backed[node]
	case "sharers":
		return len(sys.frame.Callers(node)) > 1
	case "resolver":
		return len(sys.frame.Resolvers) > 0
	}
	return true
}

// hasSettings reports whether n has every setting that k touches at one end. A third
// party shows none, but has its limits all the same.
func hasSettings(n *sim.Node, k *Kind, end string) bool {
	for _, c := range k.AllChanges() {
		needed := c.At == end && c.Param.IsSetting() && c.Param != sim.Indexed
		if needed && !slices.Contains(n.Settings, c.Param) && n.Kind != schema.ThirdParty {
			return false
		}
	}
	return true
}
