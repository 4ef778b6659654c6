package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAPlanFlipsOnlyOnceTheTableHasOutgrownIt(t *testing.T) {
	for fill, want := range map[float64]float64{0.99: 0, 1: 1} {
		s := play(withOptions(pair(schema.Database)), onOp(1, TableFill, fill))
		near(t, "the share of scans", meanOf(s, 1, "sequential_scan.ratio"), want, 0.01)
	}
}
