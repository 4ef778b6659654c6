package metrics

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

var edgeF1 = Metric{
	Name: "edge_f1", Needs: "needs an agent that states edges, and a known path of two nodes or more",
	modes: inDiagnosis, optional: true, why: whyEdges,
	of: func(o *outcome) (float64, bool) {
		return o.edges.f1() * credit(o.right()), o.offers().edges && o.in.shortest > 1
	},
	guess: func(in *incident) []Floor {
		paged := credit(in.alerting.hops == 0)
		return []Floor{{alertingNode, in.pagedCalls.f1() * paged}, {"every call", in.allCalls.f1() * paged}}
	},
}

// An edgeCount compares stated edges with the true chain.
type edgeCount struct {
	right, wrong int
	// missing is the fewest that would complete a path from a cause to the page.
	missing int
}

func (c edgeCount) f1() float64 {
	return 2 * float64(c.right) / float64(max(1, 2*c.right+c.wrong+c.missing))
}

func (j *judge) statedEdges(edges []schema.ChainEdge) edgeCount {
	nodeOf := func(name string) string {
		if node, ok := j.resolver.Resolve(name); ok {
			return node
		}
		return "\x00" + name
	}
	stated := map[[2]string]bool{}
	for _, e := range edges {
		stated[[2]string{nodeOf(e.From), nodeOf(e.To)}] = true
	}
	return j.chain.countEdges(stated)
}

// guessEdges scores the guess that trouble went from callee to caller.
func (j *judge) guessEdges() {
	all, ofPage := map[[2]string]bool{}, map[[2]string]bool{}
	for _, call := range j.in.record.Topology.Edges {
		all[[2]string{call.To, call.From}] = true
		if call.From == j.in.record.Page.Node {
			ofPage[[2]string{call.To, call.From}] = true
		}
	}
	j.in.allCalls, j.in.pagedCalls = j.chain.countEdges(all), j.chain.countEdges(ofPage)
}

func (c *chain) countEdges(stated map[[2]string]bool) edgeCount {
	var count edgeCount
	isStated := func(from, to int) bool { return stated[[2]string{c.names[from], c.names[to]}] }
	for from, effects := range c.next {
		for _, to := range effects {
			count.right += int(one(isStated(from, to)))
		}
	}
	count.wrong = len(stated) - count.right

	// gaps holds the fewest unstated edges on a path from a cause to each node.
	gaps := slices.Repeat([]int{len(c.names)}, len(c.names))
	queue := slices.Concat(c.starts...)
	for _, start := range queue {
		gaps[start] = 0
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, to := range c.next[from] {
			if n := gaps[from] + int(one(!isStated(from, to))); n < gaps[to] {
				gaps[to], queue = n, append(queue, to)
			}
		}
	}
	count.missing = gaps[paged]
	return count
}

func whyEdges(o *outcome, _ *working) string {
	return fmt.Sprintf("edges in the true chain: %d; not in it, or reversed: %d; missing from a whole path: %d%s",
		o.edges.right, o.edges.wrong, o.edges.missing, halvedNote(o))
}
