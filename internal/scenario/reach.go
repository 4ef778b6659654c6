package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
)

// A Site is where a fault sits: a node, or one op or outgoing link of it.
type Site struct{ Node, Op, Link int32 }

// NodeSite is the whole of a node.
func NodeSite(node int32) Site { return Site{node, sim.None, sim.None} }

// A reach holds, for every site, how many hops up the calls its trouble could
// still be noticed: none if not even on its own node.
type reach struct{ ofNode, ofOp, ofLink []int }

const none = -1

// noticeable is the least share of a node's requests that must pass through a
// site for trouble there to move the node's alerts.
const noticeable = 0.12

func newReach(sys *System) reach {
	m := &sys.frame
	farthest := func(s Site) int { return slices.Max(sys.hopsFrom(s, noticeable)) }
	var r reach
	for i := range m.Nodes {
		r.ofNode = append(r.ofNode, farthest(NodeSite(int32(i))))
	}
	for i, op := range m.Ops {
		r.ofOp = append(r.ofOp, farthest(Site{op.Node, int32(i), sim.None}))
	}
	for i, l := range m.Links {
		r.ofLink = append(r.ofLink, farthest(Site{l.From, sim.None, int32(i)}))
	}
	return r
}

func (r *reach) of(s Site) int {
	switch {
	case s.Link != sim.None:
		return r.ofLink[s.Link]
	case s.Op != sim.None:
		return r.ofOp[s.Op]
	}
	return r.ofNode[s.Node]
}

// leastRate is the traffic, in calls a second, below which a node's alerts say
// nothing.
const leastRate = 0.5

// hopsFrom returns each node's distance up the calls from a site, or none unless
// more than the given share of its requests waits for the site.
func (sys *System) hopsFrom(from Site, least float64) []int {
	m := &sys.frame
	share, hopsOfOp := make([]float64, len(m.Ops)), make([]int, len(m.Ops))
	passing, hops := make([]float64, len(m.Nodes)), slices.Repeat([]int{maxDepth}, len(m.Nodes))
	for _, i := range slices.Backward(sys.order) {
		op := &m.Ops[i]
		if hopsOfOp[i] = maxDepth; op.Node == from.Node && from.Link == sim.None && (from.Op == sim.None || from.Op == i) {
			share[i], hopsOfOp[i] = 1, 0
		}
		for s := op.First; s < op.First+op.Count; s++ {
			switch step := &m.Steps[s]; {
			case step.Link == from.Link:
				share[i], hopsOfOp[i] = share[i]+sys.made[s], 0
			case share[step.Op] > 0:
				share[i], hopsOfOp[i] = share[i]+float64(sys.made[s]*share[step.Op]), min(hopsOfOp[i], hopsOfOp[step.Op]+1)
			}
		}
		if share[i] = min(share[i], 1); share[i] > 0 {
			passing[op.Node] += float64(share[i] * sys.ops[i].rate)
			hops[op.Node] = min(hops[op.Node], hopsOfOp[i])
		}
	}
	for i := range hops {
		if rate := sys.nodes[i].served.rate; passing[i] <= least*rate || rate < leastRate && least > 0 {
			hops[i] = none
		}
	}
	return hops
}
