package query

import (
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// byDistance orders the nodes by their hops from the page, and picks those near
// it. For a page with no node, those are the nodes at which requests come in.
func byDistance(b *schema.Bundle) (nodes []schema.Node, near map[string]bool) {
	hops := b.Topology.Hops(b.Page.Node)
	called, calls := map[string]bool{}, map[string]bool{}
	for _, e := range b.Topology.Edges {
		called[e.To], calls[e.From] = true, true
	}
	distance := func(n schema.Node) int {
		if d, ok := hops[n.Name]; ok {
			return d
		}
		if b.Page.Node == "" && !called[n.Name] && (calls[n.Name] || len(calls) == 0) {
			return 1
		}
		return len(b.Topology.Nodes) + 1
	}
	nodes = slices.Clone(b.Topology.Nodes)
	slices.SortStableFunc(nodes, func(x, y schema.Node) int { return distance(x) - distance(y) })
	near = map[string]bool{}
	for _, n := range nodes {
		if d := distance(n); d == 0 || d == 1 && n.Kind != schema.Host && len(near) < firstNodes {
			near[n.Name] = true
		}
	}
	return nodes, near
}

// How much of a topology the first observation holds. Where that is not all of it,
// each result names the neighbours of its node.
const (
	maxNodesShown = 60
	topologyBytes = 4000
	// The topology of a case in format 2 is bounded only in bytes.
	richTopologyBytes = 7000
)

// describeTopology gives a line to each node, the nearest to the page first.
func describeTopology(b *schema.Bundle, nearestFirst []schema.Node) (lines []string, budget int) {
	callees := map[string][]string{}
	for _, e := range b.Topology.Edges {
		callees[e.From] = append(callees[e.From], e.To)
	}
	describe := func(nodes []schema.Node, withHosts bool) []string {
		return each(nodes, func(n schema.Node) string { return describeNode(n, callees[n.Name], withHosts) })
	}
	if len(b.Topology.Edges) == 0 {
		lines = append(lines, "The call graph is unknown.")
	}
	if b.Format < 2 {
		if len(nearestFirst) > maxNodesShown {
			lines = append(lines, "Only those nearest the page are listed; a query for a node names its neighbours.")
		}
		return append(lines, describe(nearestFirst[:min(len(nearestFirst), maxNodesShown)], true)...), topologyBytes
	}
	hosts := filter(nearestFirst, func(n schema.Node) bool { return n.Kind == schema.Host })
	others := filter(nearestFirst, func(n schema.Node) bool { return n.Kind != schema.Host })
	hostLines := packed("hosts: ", slices.Sorted(slices.Values(each(hosts, func(n schema.Node) string {
		if n.Zone == "" {
			return n.Name
		}
		return n.Name + " (" + n.Zone + ")"
	}))))
	whole := slices.Concat(lines, describe(others, true), hostLines)
	if len(strings.Join(whole, "\n")) < richTopologyBytes {
		return whole, richTopologyBytes
	}
	lines = append(lines, "A query for a node names its neighbours and the hosts that it runs on.")
	return slices.Concat(lines, describe(others, false), hostLines), richTopologyBytes
}

// describeNode lists the host of each replica that still runs, in the replicas' order.
func describeNode(n schema.Node, callees []string, withHosts bool) string {
	line := n.Name
	if n.Kind != "" && n.Kind != schema.Service {
		line += " (" + string(n.Kind) + ")"
	}
	placed := filter(n.Instances, func(in schema.Instance) bool { return in.Host != "" && in.End == 0 })
	if withHosts && len(placed) > 0 {
		line += " on " + list(each(placed, func(in schema.Instance) string { return in.Host }), maxName)
	}
	if len(callees) > 0 {
		line += " calls " + list(callees, maxList)
	}
	return line
}

func describeInstance(in schema.Instance) string {
	var from, until string
	if in.Start != 0 {
		from = "from " + clock(in.Start)
	}
	if in.End != 0 {
		until = "until " + clock(in.End)
	}
	if about := phraseOf(in.Version, in.Host, in.Zone, from, until); about != "" {
		return in.Name + " (" + about + ")"
	}
	return in.Name
}

// neighbours says where a node stands in the topology.
func neighbours(t schema.Topology, name string) string {
	var callers, callees, tenants []string
	for _, e := range t.Edges {
		if e.From == name {
			callees = append(callees, e.To)
		} else if e.To == name {
			callers = append(callers, e.From)
		}
	}
	for _, n := range t.Nodes {
		if slices.ContainsFunc(n.Instances, func(in schema.Instance) bool { return in.Host == name && in.End == 0 }) {
			tenants = append(tenants, n.Name)
		}
	}
	node, _ := t.Node(name)
	line := describeNode(node, callees, true)
	if about := phraseOf(node.Software, node.Zone); about != "" {
		line += "; " + about
	}
	if node.Team != "" {
		line += "; team " + node.Team
	}
	if len(callers) > 0 {
		line += "; called by " + list(callers, maxList)
	}
	if len(tenants) > 0 {
		line += " runs " + list(tenants, maxList)
	}
	return line
}
