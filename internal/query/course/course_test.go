package course

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rcabench/rcabench/schema"
)

func minute(m float64) schema.Time { return schema.Time((1000 + m) * 60e6) }

// sampled has a point every 2 minutes for two hours, then one every 15 seconds for 20
// minutes. Each is off by a normal share of itself.
func sampled(rng *rand.Rand, unit string, noise float64, value func(minute float64) float64) schema.Series {
	s := schema.Series{Name: "x", Unit: unit}
	for m, step := 0.0, 2.0; m < 140; m += step {
		s.Times = append(s.Times, minute(m))
		s.Values = append(s.Values, value(m)*math.Exp(noise*rng.NormFloat64()))
		if m >= 120 {
			step = 0.25
		}
	}
	return s
}

// mostly checks that something holds in at least a share of 200 draws.
func mostly(t *testing.T, share float64, holds func(*rand.Rand) (Course, bool)) {
	t.Helper()
	const draws = 200
	rng, held := rand.New(rand.NewPCG(1, 2)), 0
	var failed Course
	for range draws {
		c, ok := holds(rng)
		if ok {
			held++
		} else {
			failed = c
		}
	}
	t.Logf("%d of %d", held, draws)
	if float64(held) < share*draws {
		t.Errorf("it holds in %d of %d draws, and not for %+v", held, draws, failed)
	}
}

func near(got schema.Time, wantMinute float64, within time.Duration) bool {
	return got.Sub(minute(wantMinute)).Abs() <= within
}

func TestNoiseIsLevel(t *testing.T) {
	for _, noise := range []float64{0.01, 0.1, 0.5} {
		mostly(t, 0.98, func(rng *rand.Rand) (Course, bool) {
			c := Of(sampled(rng, "s", noise, func(float64) float64 { return 0.05 }))
			return c, !c.Moved() && c.Shift == 0
		})
	}
}

func TestRareFailuresAreLevel(t *testing.T) {
	for _, chance := range []float64{0.03, 0.1, 0.3} {
		mostly(t, 0.9, func(rng *rand.Rand) (Course, bool) {
			c := Of(sampled(rng, "1", 0, func(float64) float64 { return 0.01 * math.Floor(rng.Float64()+chance) }))
			return c, !c.Moved()
		})
	}
}

func TestAStepIsFoundAtAnyTime(t *testing.T) {
	mostly(t, 0.97, func(rng *rand.Rand) (Course, bool) {
		at := 6 + 132*rng.Float64()
		c := Of(sampled(rng, "s", 0.07, func(m float64) float64 {
			if m >= at {
				return 0.08
			}
			return 0.05
		}))
		return c, len(c.Stages) == 2 && near(c.Onset(), at, 2*time.Minute) && math.Abs(c.Farthest-0.08) < 0.01
	})
}

func TestASlowClimbIsFoundWithItsStart(t *testing.T) {
	for unit, base := range map[string]float64{"1": 0.3, "By": 3e8} {
		mostly(t, 0.95, func(rng *rand.Rand) (Course, bool) {
			at, growth := 10+100*rng.Float64(), 0.4+1.4*rng.Float64()
			c := Of(sampled(rng, unit, 0.015, func(m float64) float64 {
				return base * (1 + growth*max(0, m-at)/(140-at))
			}))
			return c, len(c.Stages) == 2 && c.Stages[1].Sloping() && near(c.Onset(), at, 6*time.Minute)
		})
	}
}

func TestAClimbFromTheStartIsOneStage(t *testing.T) {
	mostly(t, 0.95, func(rng *rand.Rand) (Course, bool) {
		c := Of(sampled(rng, "1", 0.015, func(m float64) float64 { return 0.3 + 0.004*m }))
		return c, c.Stages[c.Main].Sloping() && near(c.Onset(), 0, 6*time.Minute) && c.Farthest > 0.8
	})
}

func TestTroubleThatPassedAndTroubleThatStays(t *testing.T) {
	mostly(t, 0.95, func(rng *rand.Rand) (Course, bool) {
		c := Of(sampled(rng, "s", 0.1, func(m float64) float64 {
			switch {
			case 50 <= m && m < 60:
				return 0.2
			case m >= 132:
				return 1
			}
			return 0.05
		}))
		return c, len(c.Stages) == 4 && c.Stages[1].Start == minute(50) && c.Onset() == minute(132) && !c.Returned
	})
}

func TestALoneSpikeIsSetApart(t *testing.T) {
	s := sampled(rand.New(rand.NewPCG(1, 2)), "s", 0.05, func(float64) float64 { return 0.05 })
	s.Values[30] = 5
	if c := Of(s); c.Moved() || len(c.Spikes) != 1 || c.Spikes[0] != (Point{minute(60), 5}) {
		t.Errorf("got %+v", c)
	}
}

func TestAnyValuesWillDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	choices := []float64{0, 1, -1, 0.5, math.MaxFloat64, math.SmallestNonzeroFloat64}
	for range 2000 {
		s := schema.Series{Unit: []string{"", "1", "s"}[rng.IntN(3)]}
		for i := range 1 + rng.IntN(20) {
			s.Times = append(s.Times, minute(float64(i)))
			s.Values = append(s.Values, choices[rng.IntN(len(choices))])
		}
		if c := Of(s); len(c.Stages) == 0 || math.IsNaN(c.Shift) {
			t.Fatalf("%v gave %+v", s.Values, c)
		}
	}
}

func BenchmarkOf(b *testing.B) {
	s := sampled(rand.New(rand.NewPCG(1, 2)), "s", 0.1, func(m float64) float64 { return 1 + math.Floor(m/130) })
	for b.Loop() {
		Of(s)
	}
}
