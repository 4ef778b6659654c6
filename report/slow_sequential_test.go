//go:build slow

package report_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// A design is a gate on some cases, which may also test 4 types and 3 levels.
type design struct {
	cases, repeats int
	sliced         bool
}

// A change leaves an agent that was right with the chance 0.70 lower by drop. A steady
// agent has the same luck in both runs, as a deterministic one has.
type change struct {
	drop   float64
	steady bool
}

// A drawn pair of runs says which trials are right, by case and repeat.
type drawn struct {
	before, now [][]bool
	differences []float64
}

func (g design) draw(rng *rand.Rand, c change) (d drawn) {
	for range g.cases {
		var before, now []bool
		for range g.repeats {
			luck := rng.Float64()
			before = append(before, luck < 0.7)
			if !c.steady {
				luck = rng.Float64()
			}
			now = append(now, luck < 0.7-c.drop)
		}
		d.differences = append(d.differences, share(now)-share(before))
		d.before, d.now = append(d.before, before), append(d.now, now)
	}
	return d
}

func share(right []bool) (sum float64) {
	for _, is := range right {
		if is {
			sum++
		}
	}
	return sum / float64(len(right))
}

// family returns the gate's tests after the first seen cases.
func (g design) family(d drawn, seen int) []stats.Partial {
	family := make([]stats.Partial, 8)
	for i := range g.cases {
		for _, member := range []int{0, 1 + i%4, 5 + i%3} {
			if i < seen {
				family[member].Differences = append(family[member].Differences, d.differences[i])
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

func leastP(family []stats.Partial) float64 {
	var tests []stats.Test
	for _, member := range family {
		tests = append(tests, member.Test)
	}
	return slices.Min(stats.Correct(tests))
}

// verdict is the exit code of check after the first seen cases. It does only the
// arithmetic, which is far quicker, and simulate holds it to the real one.
func (g design) verdict(d drawn, seen int) int {
	family := g.family(d, seen)
	failed, passed := seen == g.cases && leastP(family) <= stats.FinalAlpha(len(family)), true
	if seen < g.cases {
		failed, passed = stats.Settle(family)
	}
	switch {
	case failed:
		return 1
	case passed:
		return 0
	}
	return 2
}

func (g design) check(d drawn, seen int) int {
	play := func(right [][]bool) *schema.Results {
		r := testenv.Results(g.cases, "a")
		r.Repeats = g.repeats
		for i, c := range r.Cases {
			c.Truth.Type, c.Truth.Difficulty = fmt.Sprint("type", i%4), fmt.Sprint("level", i%3)
		}
		return testenv.Play(r, func(t *schema.Trial, i int) bool { return right[i][t.Repeat] })
	}
	gate := report.Gate{Baseline: play(d.before)}
	if g.sliced {
		gate.Compare = []string{"type", "difficulty"}
	}
	code, _ := exitCode(stoppedAfter(seen*g.repeats, play(d.now)), gate)
	return code
}

// simulate returns how often the whole run fails, how often one that may stop early
// does, and the share of the trials that this one plays.
func (g design) simulate(t *testing.T, c change) (whole, early, played float64) {
	const checked = 10
	rng, n := rand.New(rand.NewPCG(uint64(g.cases), 7)), 1000
	if c == (change{}) {
		// False alarms are most likely here, and lie close to their limit.
		n = 10_000
	}
	for i := range n {
		d := g.draw(rng, c)
		if leastP(g.family(d, g.cases)) <= stats.Alpha {
			whole++
		}
		seen, code := 0, 2
		for code == 2 {
			seen = min(g.cases, seen+stats.Stride(g.cases))
			code = g.verdict(d, seen)
			if i < checked && code != g.check(d, seen) {
				t.Fatalf("%+v: after %d cases the simulation gives %d, and check does not", c, seen, code)
			}
		}
		early += float64(code)
		played += float64(seen) / float64(g.cases)
	}
	return whole / float64(n), early / float64(n), played / float64(n)
}

func TestSlowSequentialGate(t *testing.T) {
	for _, g := range []design{{48, 1, false}, {48, 1, true}, {200, 1, false}, {200, 1, true}, {1000, 1, true}, {48, 3, false}} {
		t.Run(fmt.Sprintf("%+v", g), func(t *testing.T) {
			t.Parallel()
			for _, c := range []change{{0, false}, {0, true}, {0.15, false}, {0.3, false}, {0.3, true}, {0.5, false}} {
				whole, early, played := g.simulate(t, c)
				t.Logf("%+v: the whole run fails %.1f%%; one that may stop fails %.1f%%, and plays %.0f%%",
					c, 100*whole, 100*early, 100*played)
				if c.drop == 0 && early > stats.Alpha {
					t.Error("want at most 5% of false alarms")
				}
				if early < whole-0.08 {
					t.Error("want to miss at most 8 more drops in 100")
				}
			}
		})
	}
}
