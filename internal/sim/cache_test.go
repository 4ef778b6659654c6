package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// cached is a service that asks a database only when its cache misses.
func cached() *Model {
	m := tree(100, Op{Work: Millisecond}, []int32{1, 2}, nil, nil)
	m.Nodes[1].Kind, m.Nodes[2].Kind = schema.Cache, schema.Database
	m.Nodes[1].Params[WorkingSet] = 1000
	m.Steps[0].Optional, m.Steps[1].OnMiss = true, true
	return m
}

func TestOnlyAMissReachesTheStore(t *testing.T) {
	for _, memory := range []float64{1024, 100} {
		s := play(cached(), onNode(1, MaxMemory, memory))
		missed := 1 - meanOf(s, 1, "hit_ratio")
		near(t, "the store's calls", meanOf(s, 2, served), missed*meanOf(s, 0, served), 0.05)
		if fits := memory >= 1000; fits != (missed < 0.02) || fits != (meanOf(s, 1, "evictions") == 0) {
			t.Errorf("with %v MB for 1000, a share of %v misses", memory, missed)
		}
	}
}

func TestWithoutItsCacheAServiceAlwaysAsksTheStore(t *testing.T) {
	for _, change := range []Change{onNode(0, UseCache, 0), onNode(0, CacheHost, 0), onNode(1, Down, 1)} {
		s := play(cached(), change)
		near(t, "the store's calls", meanOf(s, 2, served), meanOf(s, 0, served), 0.01)
	}
}
