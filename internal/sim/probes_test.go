package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAPodThatFailsItsProbeGetsNoCalls(t *testing.T) {
	m := withOptions(pair(schema.Service))
	replicate(m, 2, 0)
	stalls := Change{Target: Target{OnInstance, 1}, Param: Pause, Value: 200 * Millisecond}
	s := play(m, stalls, onNode(1, ProbeTimeout, 100))
	// It is ready for 10 seconds in every 25, and then has half of the calls.
	var ready, unready int
	for _, state := range s.PodStates() {
		if state.Life == 1 && state.Ready {
			ready++
		} else if state.Life == 1 {
			unready++
		}
	}
	if ready != 7 || unready != 6 {
		t.Errorf("in 150 seconds it became ready %d times and unready %d, want 7 and 6", ready, unready)
	}
	near(t, "the share that fails", meanOf(s, 0, failing), 0, 0)
}
