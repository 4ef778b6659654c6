package stats_test

import (
	"math"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/internal/stats"
)

func TestQuantiles(t *testing.T) {
	values := []float64{40, 10, 80, 20}
	// The ranks run from 0 to 3, so p falls at rank 3p.
	for _, c := range []struct{ p, nearest, interpolated float64 }{
		{0, 10, 10},
		{0.25, 20, 17.5},
		{0.5, 40, 30},
		{0.8, 40, 56},
		{1, 80, 80},
	} {
		if got := stats.NearestRank(values, c.p); got != c.nearest {
			t.Errorf("NearestRank(%v) = %v, want %v", c.p, got, c.nearest)
		}
		if got := stats.Quantile(values, c.p); math.Abs(got-c.interpolated) > 1e-9 {
			t.Errorf("Quantile(%v) = %v, want %v", c.p, got, c.interpolated)
		}
	}
	if !slices.Equal(values, []float64{40, 10, 80, 20}) {
		t.Errorf("the values were reordered: %v", values)
	}
}
