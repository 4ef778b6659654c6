package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func store() *Model {
	m := tree(50, Op{Work: Millisecond}, []int32{1, 2, 3}, nil, nil, nil)
	m.Quorum = []int32{1, 2, 3}
	for _, member := range m.Quorum {
		m.Nodes[member].Kind = schema.Database
	}
	return m
}

func TestAQuorumOutlivesOneMemberButNotTwo(t *testing.T) {
	one := play(store(), onNode(1, Down, 1))
	near(t, "the share that fails", meanOf(one, 0, failing), 0, 0)
	near(t, "the time that the second member leads", meanOf(one, 2, "is_leader"), 1, 0)

	two := play(store(), onNode(1, Down, 1), onNode(2, Corrupt, 1))
	near(t, "the share that fails with no majority", meanOf(two, 0, failing), 1, 0)
	if says(two, 3, "no leader") == 0 {
		t.Error("the intact member does not say why")
	}
}
