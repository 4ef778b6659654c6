package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAQueryWithoutItsIndexScans(t *testing.T) {
	s := play(pair(schema.Database), onOp(1, Indexed, 0))
	near(t, "a query", meanOf(s, 1, typical), 14*0.001, 0.07)
	near(t, "the share of scans", meanOf(s, 1, "sequential_scan.ratio"), 1, 0.01)
}

func TestWritesTakeTheLockInTurn(t *testing.T) {
	m := pair(schema.Database)
	m.Ops[1].Write = true
	// Holding it for 20 ms lets half of 100 writes a second through.
	near(t, "the share that fails", meanOf(play(m, onNode(1, LockHold, 20)), 1, failing), 0.5, 0.05)
}

func TestOnlyReadsGoToReplicas(t *testing.T) {
	for write, want := range map[bool]float64{true: 1, false: 0} {
		m := pair(schema.Database)
		m.Ops[1].Write = write
		replicate(m, 3, 0)
		s := play(m, Change{Target: Target{OnInstance, 1}, Param: Errors, Value: million})
		near(t, "the share that fails with the primary", meanOf(s, 0, failing), want, 0)
	}
}
