package tracewalk

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// citations returns the replies in which it read each node of its chain.
func (q *inquiry) citations() []schema.Citation {
	return slices.DeleteFunc(slices.Clone(q.read), func(c schema.Citation) bool { return !q.onChain(c.Node) })
}

// edges retraces the walk from the cause, since each step led to the reason for the last.
// The steps past the cause only ruled nodes out.
func (q *inquiry) edges(cause string) []schema.ChainEdge {
	var path []string
	for _, step := range q.chain {
		if at := slices.Index(path, step.Node); at >= 0 {
			path = path[:at] // The walk turned back.
		}
		path = append(path, step.Node)
	}
	var edges []schema.ChainEdge
	for i := slices.Index(path, cause); i > 0; i-- {
		edges = append(edges, schema.ChainEdge{From: path[i], To: path[i-1]})
	}
	return edges
}
