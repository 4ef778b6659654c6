package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func managed() *Model {
	m := withOptions(pair(schema.Service))
	replicate(m, 6, 5)
	m.Nodes[1].Params[Replicas] = 1
	return m
}

func TestTheAutoscalerAddsPodsUpToItsCeiling(t *testing.T) {
	// 100 millicores at 15% of 200 each need four pods, and a fifth while they warm up.
	for ceiling, want := range map[float64]int64{6: 5, 2: 2} {
		s := play(managed(), onNode(1, CPULimit, 200), onNode(1, CPUTarget, 15), onNode(1, MaxReplicas, ceiling))
		if got := s.nodes[1].present; got != want {
			t.Errorf("under a ceiling of %v there are %d pods, want %d", ceiling, got, want)
		}
	}
}

func TestADrainIsHarmlessOnlyWithRoomElsewhere(t *testing.T) {
	for _, noRoom := range []float64{0, 1} {
		m := managed()
		host := addHost(m, 1)
		addHost(m)
		s := play(m, onNode(host, Drained, 1), onNode(host, NoRoom, noRoom))
		near(t, "the share that fails", meanOf(s, 0, failing), noRoom, 0)
	}
}
