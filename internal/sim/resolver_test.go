package sim

import (
	"testing"
)

func TestAFloodOfQueriesSlowsEveryonesLookUps(t *testing.T) {
	m := withOptions(tree(100, Op{Work: Millisecond}, []int32{1}, nil, nil))
	m.Resolvers = []int32{2}
	m.Nodes[2].Params[CPULimit] = 100
	near(t, "a look-up", meanOf(play(m), 0, "dns.lookup.time"), 0, 0)
	// 1920 queries are twice the 80% of 1200 at which they start to queue.
	near(t, "a look-up in a flood", meanOf(play(m, onNode(1, DNSQueries, 1916)), 0, "dns.lookup.time"), 0.06, 0.05)
}
