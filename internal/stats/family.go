package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Test is a one-sided SignFlip test: its differences, and the p-value that it gave.
type Test struct {
	P           float64
	Differences []float64
}

// Correct is Holm's correction, but charges for each other test only the chance that
// it has of reaching a p-value as low (Westfall and Wolfinger's discrete Bonferroni).
// A slice in which three cases changed cannot fail, and so takes nothing from the rest.
func Correct(family []Test) []float64 {
	order := make([]int, len(family))
	chances := make([]func(float64) float64, len(family))
	for i, t := range family {
		order[i], chances[i] = i, t.chanceOfAtMost()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(family[a].P, family[b].P) })
	corrected, highest := make([]float64, len(family)), 0.0
	for rank, i := range order {
		sum := family[i].P
		for _, other := range order[rank+1:] {
			if sum >= 1 {
				break
			}
			sum += chances[other](family[i].P)
		}
		highest = max(highest, min(1, sum))
		corrected[i] = highest
	}
	return corrected
}

// CanFail reports whether member i of a family would fail at the level alpha if that
// many cases fell, and none rose.
func CanFail(family []Test, i, cases int, alpha float64) bool {
	least := math.Exp2(-float64(cases))
	sum := least
	for other, t := range family {
		if other != i && sum <= alpha {
			sum += t.chanceOfAtMost()(least)
		}
	}
	return sum <= alpha
}

// chanceOfAtMost returns a bound on the chance that t's p-value is at most p when
// the signs are random.
func (t Test) chanceOfAtMost() func(p float64) float64 {
	d := changed(t.Differences)
	alike := allAlike(d)
	coin := distuv.Binomial{N: float64(len(d)), P: 0.5}
	return func(p float64) float64 {
		reach := p * (1 + Rounding)
		switch {
		case math.Exp2(-coin.N) > reach:
			return 0
		case !alike || len(d) == 0:
			return p
		}
		tooMany := sort.Search(len(d)+1, func(up int) bool { return coin.CDF(float64(up)) > reach })
		return coin.CDF(float64(tooMany - 1))
	}
}

// changed returns the differences that are more than rounding.
func changed(differences []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(differences), func(v float64) bool { return math.Abs(v) < Rounding })
}

// allAlike reports whether the differences have one size, as those of 0/1 scores do.
func allAlike(d []float64) bool {
	return !slices.ContainsFunc(d, func(v float64) bool { return math.Abs(math.Abs(v)-math.Abs(d[0])) > Rounding })
}
