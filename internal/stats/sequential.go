package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// The bounds of a run that may stop early. Its early looks and its last share the 5%
// of false alarms. A test here bounds the sum, and the slow tests of package report
// measure it.
const (
	// EarlyAlpha is the corrected p-value at which a drop is settled.
	EarlyAlpha = 0.004
	// unlikely is the chance of the whole run failing at which a pass is settled.
	unlikely = 0.05
	// leastSeen is the share of the cases that a pass needs in any event.
	leastSeen = 0.3
	// looks is how often a run asks whether it is settled, at most.
	looks = 16
)

// FinalAlpha takes the place of Alpha for a family of so many tests, if the run gets to
// its end. It is what the early looks leave of Alpha at worst: with independent tests,
// countless cases and no stop on a pass. The more tests, the less the false alarms of
// one look overlap with those of the next, so the less is left. The curve is fitted to
// lie just under that bound.
func FinalAlpha(tests int) float64 { return 0.037 * math.Pow(float64(max(1, tests)), -0.11) }

// Stride returns how many of n cases a run plays between two looks, at least.
func Stride(n int) int { return max(4, (n+looks-1)/looks) }

// A Partial is a Test on the cases played so far, which came in a random order.
type Partial struct {
	Test
	// Remaining counts the cases that the whole run would add to it.
	Remaining int
}

// Settle says whether a family of tests has already failed, or is unlikely to. Its
// first member must be one on all the cases.
func Settle(family []Partial) (failed, passed bool) {
	tests := make([]Test, len(family))
	chance, alpha := 0.0, FinalAlpha(len(family))
	for i, t := range family {
		tests[i] = t.Test
		// The correction is not known yet. Where few cases change, the first member
		// pays next to none.
		level := alpha / float64(len(family))
		if i == 0 {
			level = alpha
		}
		chance += t.chanceOfFailing(level)
	}
	least := slices.Min(Correct(tests))
	seen := float64(len(family[0].Differences))
	enough := seen >= leastSeen*(seen+float64(family[0].Remaining))
	return least <= EarlyAlpha, enough && least > Alpha && chance <= unlikely
}

// chanceOfFailing predicts the final sum of the differences from those so far, by a
// normal law that allows for how little they say of their mean.
func (t Partial) chanceOfFailing(level float64) float64 {
	if t.Remaining == 0 {
		return 0
	}
	d := changed(t.Differences)
	sum, squares := floats.Sum(d), floats.Dot(d, d)
	step := 1.0
	if len(d) > 0 {
		step = math.Sqrt(squares / float64(len(d)))
	}
	// One imagined case, as likely to rise as to fall, keeps a few ties from
	// seeming to prove that nothing ever changes.
	seen, left := float64(len(t.Differences)+1), float64(t.Remaining)
	mean, meanSquare := sum/seen, (squares+step*step)/seen
	final := distuv.Normal{
		Mu:    sum + left*mean,
		Sigma: math.Sqrt((meanSquare - mean*mean) * left * (1 + left/(seen+1))),
	}
	// However few cases rise, the test cannot fail unless this many fall.
	fewest := math.Ceil(-math.Log2(level))
	spread := math.Sqrt(squares + left*meanSquare)
	failsAt := max((fewest-0.5)*step, distuv.UnitNormal.Quantile(1-level)*spread+step)
	return final.CDF(-failsAt)
}
