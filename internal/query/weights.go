package query

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A weighted value stands for a number of requests.
type weighted struct{ value, weight float64 }

// A distribution holds weighted values, and finds their quantiles.
type distribution []weighted

// quantile is [stats.NearestRank] if all the weights are equal.
func (d distribution) quantile(p float64) float64 {
	if len(d) == 0 {
		return 0
	}
	if !slices.ContainsFunc(d, func(w weighted) bool { return w.weight != d[0].weight }) {
		return stats.NearestRank(each(d, func(w weighted) float64 { return w.value }), p)
	}
	slices.SortFunc(d, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	left := p * d.weight()
	for _, w := range d {
		left -= w.weight
		if left < 0 {
			return w.value
		}
	}
	return d[len(d)-1].value
}

func (d distribution) weight() float64 {
	var sum float64
	for _, w := range d {
		sum += w.weight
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
