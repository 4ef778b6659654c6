package sim

import (
	"math"
	"math/bits"
)

// requestStats counts the calls that ended since the last scrape. Their
// durations fall into eight buckets for each doubling, up to two minutes.
type requestStats struct {
	count, errors int64
	buckets       [bucketCount]uint32
}

const (
	subBits     = 3
	finestBits  = 4
	bucketCount = (27 - finestBits - subBits + 1) << subBits
)

func bucketOf(duration int64) int {
	units := uint64(duration) >> finestBits
	shift := max(bits.Len64(units)-subBits-1, 0)
	return min(shift<<subBits+int(units>>shift), bucketCount-1)
}

func bucketStart(bucket int) int64 {
	shift := max(bucket>>subBits-1, 0)
	return int64(bucket-shift<<subBits) << shift << finestBits
}

func (r *requestStats) add(duration int64, o outcome) {
	r.count++
	if o != nil {
		r.errors++
	}
	r.buckets[bucketOf(duration)]++
}

func (r *requestStats) merge(other *requestStats) {
	r.count += other.count
	r.errors += other.errors
	for i, n := range &other.buckets {
		r.buckets[i] += n
	}
}

// quantiles returns the median, p95 and p99 in seconds, interpolated within a
// bucket as Prometheus does. With no calls they are NaN.
func (r *requestStats) quantiles() [3]float64 {
	out := [3]float64{math.NaN(), math.NaN(), math.NaN()}
	percents, next, before := [3]int64{50, 95, 99}, 0, int64(0)
	for i := 0; next < len(out) && r.count > 0; i++ {
		n := int64(r.buckets[i]) * 100
		for ; next < len(out) && before+n >= r.count*percents[next]; next++ {
			start, end := bucketStart(i), bucketStart(i+1)
			out[next] = seconds(start + (end-start)*(r.count*percents[next]-before)/n)
		}
		before += n
	}
	return out
}

// seconds keeps three or four significant digits of a duration.
func seconds(duration int64) float64 {
	unit := int64(1)
	for duration/unit >= 3000 {
		unit *= 10
	}
	return float64(duration/unit*unit) / Second
}

// ratio is a/b to four places, or NaN if b is 0.
func ratio(a, b int64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return float64((a*10_000+b/2)/b) / 10_000
}

// mean is the mean of durations in seconds, or 0 if there were none.
func mean(total, count int64) float64 { return seconds(total / max(count, 1)) }

// perSecond is the rate of a count over a scrape, to two places.
func perSecond(count int64) float64 {
	return float64((count*100*Second+ScrapeInterval/2)/ScrapeInterval) / 100
}

// flag is 1 for true.
func flag(on bool) int64 {
	if on {
		return 1
	}
	return 0
}

// roughMean is a mean to two or three significant digits, or NaN if there were none.
func roughMean(total, count int64) float64 {
	if count == 0 {
		return math.NaN()
	}
	value, unit := total/count, int64(1)
	for value/unit >= 300 {
		unit *= 10
	}
	return float64(value / unit * unit)
}
