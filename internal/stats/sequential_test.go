package stats

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// chanceOfAlarm integrates the chance that a sum of normal steps is significant after
// any step, each at its own one-sided level.
func chanceOfAlarm(levels []float64) (chance float64) {
	const width, reach = 0.05, 400
	position := func(cell int) float64 { return float64(cell-reach) * width }
	step := make([]float64, 2*reach+1)
	for cells := range step {
		step[cells] = distuv.UnitNormal.Prob(float64(cells)*width) * width
	}
	alive := make([]float64, 2*reach+1)
	alive[reach] = 1
	for look, level := range levels {
		limit := distuv.UnitNormal.Quantile(1-level) * math.Sqrt(float64(look+1))
		next := make([]float64, len(alive))
		for from, mass := range alive {
			chance += mass * distuv.UnitNormal.Survival(limit-position(from))
			for to := range next {
				next[to] += mass * step[max(to-from, from-to)]
			}
		}
		for cell := range next {
			shareBelow := (limit-position(cell))/width + 0.5
			next[cell] *= min(1, max(0, shareBelow))
		}
		alive = next
	}
	return chance
}

func TestTheLooksOfARunShareItsFalseAlarms(t *testing.T) {
	// Pocock (1977): five looks at a two-sided 0.0158 make 0.05.
	pocock := make([]float64, 5)
	floats.AddConst(0.0158/2, pocock)
	if got := chanceOfAlarm(pocock); math.Abs(got-0.025) > 0.0002 {
		t.Fatalf("Pocock's bounds give %.4f on one side, want 0.025", got)
	}
	for _, tests := range []int{1, 2, 8, 18, 100, 1000} {
		levels := make([]float64, looks)
		floats.AddConst(EarlyAlpha, levels)
		levels[looks-1] = FinalAlpha(tests)
		floats.Scale(1/float64(tests), levels)
		if got := float64(tests) * chanceOfAlarm(levels); got > Alpha || got < 0.045 {
			t.Errorf("%d tests raise up to %.4f of false alarms, want just under %v", tests, got, Alpha)
		}
	}
}
