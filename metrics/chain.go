package metrics

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// A chain is the true chain of a case, as a graph that leads to the page.
type chain struct {
	names []string
	index map[string]int
	next  [][]int
	// starts holds, for each root, the nodes at which its paths can begin, and
	// reach the nodes that lie on them.
	starts [][]int
	reach  [][]bool
	// width is how many partial paths of one length best keeps at a node.
	width int
}

// The paged node has the first index.
const paged = 0

// loopWidth bounds the search in a chain with a loop, where the best path is as
// hard to find as the longest. What it finds is always a true path, so it can
// only understate coverage.
const loopWidth = 16

func newChain(causes []schema.RootCause, edges []schema.ChainEdge, page string) *chain {
	c := &chain{index: map[string]int{}, width: 1}
	id := func(name string) int {
		if _, ok := c.index[name]; !ok {
			c.index[name] = len(c.names)
			c.names, c.next = append(c.names, name), append(c.next, nil)
		}
		return c.index[name]
	}
	id(schema.ChainEnd(edges, page))
	for _, e := range edges {
		if from, to := id(e.From), id(e.To); from != paged && !slices.Contains(c.next[from], to) {
			c.next[from] = append(c.next[from], to)
		}
	}
	for _, root := range causes {
		var starts []int
		for _, end := range ends(root) {
			starts = append(starts, id(end))
		}
		c.starts = append(c.starts, starts)
	}
	for _, starts := range c.starts {
		reach := make([]bool, len(c.names))
		if c.visit(starts, reach, make([]bool, len(c.names))) {
			c.width = loopWidth
		}
		c.reach = append(c.reach, reach)
	}
	return c
}

// ends returns the nodes that match a cause.
func ends(root schema.RootCause) []string {
	if root.OtherEnd == "" {
		return []string{root.Node}
	}
	return []string{root.Node, root.OtherEnd}
}

// visit marks all that nodes lead to, and reports whether it met a loop.
func (c *chain) visit(nodes []int, seen, open []bool) (loop bool) {
	for _, n := range nodes {
		loop = loop || open[n]
		if !seen[n] {
			seen[n], open[n] = true, true
			loop = c.visit(c.next[n], seen, open) || loop
			open[n] = false
		}
	}
	return loop
}

// best returns the highest coverage that the named nodes give any true path,
// and that path, root first. Of equal paths it returns the shortest, and nil if
// no path reaches the page.
func (c *chain) best(named []string) (coverage float64, path []string) {
	isNamed := make([]bool, len(c.names))
	for _, name := range named {
		if i, ok := c.index[name]; ok {
			isNamed[i] = true
		}
	}
	for root := range c.starts {
		size := len(named)
		for i := range c.names {
			if isNamed[i] && !c.reach[root][i] && slices.ContainsFunc(c.reach, func(on []bool) bool { return on[i] }) {
				size--
			}
		}
		c.walk(c.starts[root], isNamed, func(t *trail) {
			score := float64(t.hits) / max(float64(t.length), float64(size)/2)
			if path == nil || score > coverage || score == coverage && t.length < len(path) {
				coverage, path = score, make([]string, t.length)
				for ; t != nil; t = t.before {
					path[t.length-1] = c.names[t.node]
				}
			}
		})
	}
	return coverage, path
}

// A trail is a partial path, by its last node.
type trail struct {
	node, length, hits int
	before             *trail
}

func (t *trail) holds(node int) bool { return t != nil && (t.node == node || t.before.holds(node)) }

// walk grows paths from starts a node at a time, and passes on those that reach
// the page. A chain can hold exponentially many paths, but of those of one
// length that end at one node, only the one with most named nodes can win.
func (c *chain) walk(starts []int, isNamed []bool, arrived func(*trail)) {
	level, grown := make([][]*trail, len(c.names)), make([][]*trail, len(c.names))
	alive := false
	grow := func(from *trail, node int) {
		t := trail{node: node, length: 1, hits: int(one(isNamed[node])), before: from}
		if from != nil {
			t.length, t.hits = from.length+1, from.hits+t.hits
		}
		kept := grown[node]
		at := len(kept)
		for at > 0 && kept[at-1].hits < t.hits {
			at--
		}
		if at < c.width && (c.width == 1 || !from.holds(node)) {
			grown[node], alive = slices.Insert(kept[:min(len(kept), c.width-1)], at, new(t)), true
		}
	}
	for _, node := range starts {
		grow(nil, node)
	}
	for alive {
		level, grown, alive = grown, level, false
		for node, trails := range level {
			for _, t := range trails {
				if node == paged {
					arrived(t)
				}
				for _, next := range c.next[node] {
					grow(t, next)
				}
			}
			level[node] = trails[:0]
		}
	}
}
