package stats

import (
	"cmp"
	"math"
	"slices"
)

// NearestRank returns the value whose rank is nearest to the share p of the way
// from the least to the greatest, and so always one of the values. Its median of an
// even number is the upper of the middle two.
//
// There must be some values. They are left as they are: sort them first to spare a copy.
func NearestRank[T cmp.Ordered](values []T, p float64) T {
	return sorted(values)[int(math.Round(p*float64(len(values)-1)))]
}

// Quantile is NearestRank, but interpolates between ranks as NumPy does by default,
// and so as the published methods do. Gonum offers only other definitions.
func Quantile(values []float64, p float64) float64 {
	values = sorted(values)
	at := p * float64(len(values)-1)
	below := int(at)
	above := min(below+1, len(values)-1)
	return values[below] + (at-float64(below))*(values[above]-values[below])
}

// A Weighted value stands for a number of others.
type Weighted struct{ Value, Weight float64 }

// WeightedQuantile returns the least value that has more than the share p of the weight at
// or below it. There must be some values, and it sorts them.
func WeightedQuantile(values []Weighted, p float64) float64 {
	slices.SortStableFunc(values, func(a, b Weighted) int { return cmp.Compare(a.Value, b.Value) })
	var sum, below float64
	for _, w := range values {
		sum += w.Weight
	}
	for _, w := range values {
		below += w.Weight
		if below > p*sum {
			return w.Value
		}
	}
	return values[len(values)-1].Value
}

func sorted[T cmp.Ordered](values []T) []T {
	if slices.IsSorted(values) {
		return values
	}
	values = slices.Clone(values)
	slices.Sort(values)
	return values
}
