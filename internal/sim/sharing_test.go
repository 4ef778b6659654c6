package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// shared is two services that use one store.
func shared(kind schema.NodeKind) *Model {
	m := withOptions(tree(50, Op{Work: Millisecond}, []int32{1, 2}, []int32{2}, nil))
	m.Nodes[2].Kind = kind
	m.Nodes[2].Params[Held], m.Nodes[2].Params[WorkingSet] = 20, 500
	m.Nodes[1].Params[ClientPool] = 10
	return m
}

func TestOneCallersPoolCanFillTheDatabase(t *testing.T) {
	// The other caller keeps its 10 of 100 connections.
	roomy := play(shared(schema.Database), onNode(1, ClientPool, 50))
	near(t, "the share in use", meanOf(roomy, 2, "connections.utilization"), 0.6, 0.03)
	near(t, "the culprit's part", meanOf(roomy, 2, "connections.open", "s1"), 50, 0.1)
	near(t, "the other's part", meanOf(roomy, 2, "connections.open", "s0"), 10, 0.15)
	near(t, "the share that fails once it is full", meanOf(play(shared(schema.Database), onNode(1, ClientPool, 90)), 0, failing), 1, 0)
}

func TestOneCallersKeysEvictAnothers(t *testing.T) {
	m := shared(schema.Cache)
	m.Nodes[2].Params[Held] = 0
	before, after := play(m), play(m, onLink(2, Keys, 10_000))
	if meanOf(before, 2, "evictions") != 0 || meanOf(after, 0, "miss_ratio") < 0.5 {
		t.Errorf("the other caller misses a share of %v", meanOf(after, 0, "miss_ratio"))
	}
}
