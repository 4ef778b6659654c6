//go:build slow

package stats_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/internal/stats"
)

// A gate compares two runs of some cases, and may also test 4 types and 3 levels.
type gate struct {
	cases, repeats int
	sliced         bool
}

// An agent is right with the chance 0.70 in the baseline, and less by drop now. On the
// share steady of the cases, the same draw decides both runs.
type agent struct{ drop, steady float64 }

func (g gate) differences(rng *rand.Rand, a agent) []float64 {
	d := make([]float64, g.cases)
	for i := range d {
		steady := rng.Float64() < a.steady
		for range g.repeats {
			before, now := rng.Float64(), rng.Float64()
			if steady {
				now = before
			}
			if before < 0.7 {
				d[i] -= 1 / float64(g.repeats)
			}
			if now < 0.7-a.drop {
				d[i] += 1 / float64(g.repeats)
			}
		}
	}
	return d
}

// family returns the gate's tests after the first seen cases of a shuffled suite.
func (g gate) family(d []float64, order []int, seen int) []stats.Partial {
	family := make([]stats.Partial, 8)
	for i, c := range order {
		for _, member := range []int{0, 1 + c%4, 5 + c%3} {
			if i < seen {
				family[member].Differences = append(family[member].Differences, d[c])
			} else {
				family[member].Remaining++
			}
		}
	}
	if !g.sliced {
		family = family[:1]
	}
	for i := range family {
		family[i].P, _ = stats.SignFlip(family[i].Differences)
	}
	return family
}

// simulate returns how often the whole run fails, how often one that may stop early
// does, and the share of the trials that this one plays.
func (g gate) simulate(a agent) (whole, early, played float64) {
	rng := rand.New(rand.NewPCG(uint64(g.cases), 7))
	simulations := 4000.0
	if a == (agent{}) {
		// False alarms are most likely here, and lie close to their limit.
		simulations = 20_000
	}
	for range int(simulations) {
		d, order := g.differences(rng, a), rng.Perm(g.cases)
		var tests []stats.Test
		for _, t := range g.family(d, order, g.cases) {
			tests = append(tests, t.Test)
		}
		fails := slices.Min(stats.Correct(tests)) <= stats.Alpha
		if fails {
			whole++
		}
		seen := stats.Stride(g.cases)
		for ; seen < g.cases; seen += stats.Stride(g.cases) {
			failed, passed := stats.Settle(g.family(d, order, seen))
			if failed || passed {
				fails = failed
				break
			}
		}
		if fails {
			early++
		}
		played += float64(min(seen, g.cases)) / float64(g.cases)
	}
	return whole / simulations, early / simulations, played / simulations
}

func TestSlowSequentialGate(t *testing.T) {
	for _, g := range []gate{{48, 1, false}, {48, 1, true}, {200, 1, false}, {200, 1, true}, {48, 3, false}, {1000, 1, false}} {
		t.Run(fmt.Sprintf("%+v", g), func(t *testing.T) {
			t.Parallel()
			for _, a := range []agent{{0, 0}, {0, 0.7}, {0, 1}, {0.15, 0}, {0.15, 1}, {0.3, 0}, {0.3, 1}} {
				whole, early, played := g.simulate(a)
				t.Logf("%+v: the whole run fails %.1f%%; one that may stop fails %.1f%%, and plays %.0f%%",
					a, 100*whole, 100*early, 100*played)
				if a.drop == 0 && early > stats.Alpha {
					t.Error("want at most 5% of false alarms")
				}
				if early < whole-0.06 {
					t.Error("want to miss at most 6 more drops in 100")
				}
			}
		})
	}
}
