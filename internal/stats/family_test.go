package stats_test

import (
	"math"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/internal/stats"
)

func counted(up, down, same int) stats.Test {
	d := slices.Concat(slices.Repeat([]float64{1}, up), slices.Repeat([]float64{-1}, down), make([]float64, same))
	p, _ := stats.SignFlip(d)
	return stats.Test{P: p, Differences: d}
}

func TestCorrectChargesOnlyForWhatCouldFail(t *testing.T) {
	// Of ten coins, at most none, one and two are heads 1, 11 and 56 times in 1,024.
	overall, storage, hard := counted(2, 8, 38), counted(0, 7, 5), counted(1, 3, 12)
	got := stats.Correct([]stats.Test{overall, storage, hard})
	for i, want := range []float64{56. / 1024, 1./128 + 1./1024, 5. / 16} {
		if math.Abs(got[i]-want) > 1e-12 {
			t.Errorf("test %d: p = %v, want %v", i, got[i], want)
		}
	}
}

func TestCanFail(t *testing.T) {
	alone, twice := []stats.Test{counted(0, 0, 5)}, []stats.Test{counted(0, 5, 0), counted(0, 5, 0)}
	can := func(family []stats.Test, cases int) bool { return stats.CanFail(family, 0, cases, 0.05) }
	if can(alone, 4) || !can(alone, 5) || can(twice, 5) || !can(twice, 6) {
		t.Error("want 1/32 to be enough alone, and 1/64 beside a test that reaches 1/32")
	}
}

func TestSettle(t *testing.T) {
	for _, c := range []struct {
		up, down, same, remaining int
		failed, passed            bool
	}{
		{0, 8, 4, 36, true, false},
		{0, 7, 5, 36, false, false},
		{0, 0, 4, 44, false, false},
		{0, 0, 24, 24, false, true},
		{0, 3, 21, 24, false, false},
		{6, 0, 10, 32, false, true},
	} {
		failed, passed := stats.Settle([]stats.Partial{{Test: counted(c.up, c.down, c.same), Remaining: c.remaining}})
		if failed != c.failed || passed != c.passed {
			t.Errorf("%+v: failed %v, passed %v", c, failed, passed)
		}
	}
}
