package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	flips = 1 << 13
	// Rounding is the largest difference between two scores that means nothing.
	Rounding = 1e-9
)

// SignFlip tests paired differences against the hypothesis that each is as
// likely to have either sign. It returns the one-sided p-value of their being
// negative, and the two-sided one.
//
// Where all that differ do so by the same amount, as 0/1 scores do, this is
// McNemar's exact test. Otherwise it is exact up to 13 differences, and draws
// 8,192 sets of signs beyond.
func SignFlip(differences []float64) (less, twoSided float64) {
	d := changed(differences)
	var more float64
	switch {
	case len(d) == 0:
		return 1, 1
	case allAlike(d):
		up := floats.Count(func(v float64) bool { return v > 0 }, d)
		coin := distuv.Binomial{N: float64(len(d)), P: 0.5}
		less, more = coin.CDF(float64(up)), coin.CDF(float64(len(d)-up))
	case len(d) > manyCases:
		z := floats.Sum(d) / floats.Norm(d, 2)
		less, more = distuv.UnitNormal.CDF(z), distuv.UnitNormal.CDF(-z)
	default:
		less, more = flipTails(d)
		// Drawn signs give no p-value under 1/8,192, which a correction for a large
		// table would leave above 5% however clear the result. Hoeffding's bound holds
		// for the exact tail.
		if z := floats.Sum(d) / floats.Norm(d, 2); z < 0 {
			less = min(less, math.Exp(-z*z/2))
		} else {
			more = min(more, math.Exp(-z*z/2))
		}
	}
	return less, min(1, 2*min(less, more))
}

// flipTails returns the shares of sign patterns whose sum is at most, and at
// least, that of d. The first pattern is d's own, so neither share is 0.
func flipTails(d []float64) (less, more float64) {
	src, patterns := seeded(), flips
	exact := math.Exp2(float64(len(d))) <= flips
	if exact {
		patterns = 1 << len(d)
	}
	for pattern := range patterns {
		var flipped float64
		for chunk := range slices.Chunk(d, 64) {
			bits := uint64(pattern)
			if !exact && pattern > 0 {
				bits = src.Uint64()
			}
			for _, v := range chunk {
				flipped += math.Float64frombits(math.Float64bits(v) & -(bits & 1))
				bits >>= 1
			}
		}
		if flipped >= -Rounding {
			less++
		}
		if flipped <= Rounding {
			more++
		}
	}
	return less / float64(patterns), more / float64(patterns)
}

// Holm corrects p-values for being some of a family of tests. The members that
// are not given count as having found nothing.
func Holm(p []float64, family int) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	corrected, highest := make([]float64, len(p)), 0.0
	for rank, i := range order {
		highest = max(highest, min(1, float64(family-rank)*p[i]))
		corrected[i] = highest
	}
	return corrected
}

// A Precision says what paired differences of scores from 0 to 1 can resolve.
type Precision struct {
	n        int
	variance float64
}

// PrecisionOf needs at least one difference.
func PrecisionOf(differences []float64) Precision {
	return Precision{len(differences), stat.PopVariance(differences, nil)}
}

// Hidden is how much lower than the observed mean the true one could be, at
// one-sided 95% confidence.
func (p Precision) Hidden() float64 { return p.margin(distuv.UnitNormal.Quantile(1-Alpha), p.n) }

// Detectable is the drop that a one-sided test at 5% finds four times in five,
// as one of a corrected family of tests.
func (p Precision) Detectable(family int) float64 { return p.margin(zPower(family), p.n) }

// CasesFor returns how many cases make a drop detectable by a single test.
func (p Precision) CasesFor(drop float64) int {
	return 1 + sort.Search(math.MaxInt32-1, func(i int) bool { return p.margin(zPower(1), i+1) <= drop })
}

func zPower(family int) float64 {
	return distuv.UnitNormal.Quantile(1-Alpha/float64(family)) + distuv.UnitNormal.Quantile(0.8)
}

// margin solves g = z·sqrt((variance + g) / n), and adds half a case for
// continuity. A drop of g breaks that share of the cases, which adds g to the
// variance: without that term, two runs that agree on a handful of cases would
// seem to rule out every drop.
func (p Precision) margin(z float64, n int) float64 {
	k := z * z / float64(n)
	return k/2 + math.Sqrt(k*k/4+k*p.variance) + 0.5/float64(n)
}
