package query

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A distribution holds weighted values, and finds their quantiles.
type distribution []stats.Weighted

// quantile is [stats.NearestRank] if all the weights are equal.
func (d distribution) quantile(p float64) float64 {
	if len(d) == 0 {
		return 0
	}
	if !slices.ContainsFunc(d, func(w stats.Weighted) bool { return w.Weight != d[0].Weight }) {
		return stats.NearestRank(each(d, func(w stats.Weighted) float64 { return w.Value }), p)
	}
	return stats.WeightedQuantile(d, p)
}

func (d distribution) weight() float64 {
	var sum float64
	for _, w := range d {
		sum += w.Weight
	}
	return sum
}

// String gives the median and the 95th percentile of microseconds.
func (d distribution) String() string {
	return micros(d.quantile(0.5)) + "/" + micros(d.quantile(0.95))
}

// weigh returns how many requests each trace stands for, or nil if none says. One
// that has lost its first span counts as the mean of those that failed, or did not,
// as it did.
func weigh(traces []*trace) map[*trace]float64 {
	weights := map[*trace]float64{}
	sums, counts := map[bool]float64{}, map[bool]float64{}
	for _, t := range traces {
		for _, s := range t.spans {
			rate, _ := strconv.ParseFloat(cmp.Or(s.Attributes[schema.KeySampleRate], "0"), 64)
			if rate > 0 && !math.IsInf(rate, 0) {
				bad := slices.ContainsFunc(t.spans, failed)
				weights[t], sums[bad], counts[bad] = rate, sums[bad]+rate, counts[bad]+1
				break
			}
		}
	}
	if len(weights) == 0 {
		return nil
	}
	for _, t := range traces {
		if weights[t] == 0 {
			bad := slices.ContainsFunc(t.spans, failed)
			if counts[bad] == 0 {
				bad = !bad
			}
			weights[t] = sums[bad] / counts[bad]
		}
	}
	return weights
}
