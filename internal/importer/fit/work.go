package fit

import (
	"math"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// What the simulator adds to a call, and takes for a publication, in milliseconds.
const (
	wireMS    = 0.85
	publishMS = 4
)

const (
	draws = 1001
	// Under fewRequests, an endpoint gets the simulator's usual spread.
	fewRequests = 5
	usualSpread = 0.45
	// z90 is the 90th percentile of the standard normal distribution.
	z90 = 1.2816

	leastWorkMS, mostWorkMS = 0.01, 60_000
)

// fitWork takes the spread from the requests' own time. A sum's median is not the
// sum of its parts' medians, so the median of own time is searched for: it is the
// one with which e, calls included, takes as long as it really did.
func (f *fitter) fitWork(e *endpoint) {
	var took, own []float64
	for _, r := range e.requests {
		took = append(took, float64(r.took)/1000)
		own = append(own, max(float64(r.took-covered(r.calls, r.start+r.took))/1000, leastWorkMS))
	}
	e.spread, e.samples = usualSpread, make([]float64, draws)
	if f.kinds[e.node] == schema.Queue {
		// A queue's work is done by what it calls, and its caller waits for neither.
		e.workMS = 1
		for i := range e.samples {
			e.samples[i] = publishMS
		}
		return
	}
	if len(own) >= fewRequests {
		e.spread = min(max(math.Log(stats.NearestRank(own, 0.9)/stats.NearestRank(own, 0.5))/z90, 0.05), 1.5)
	}
	factors, waits := make([]float64, draws), make([]float64, draws)
	for i := range draws {
		factors[i], waits[i] = math.Exp(e.spread*f.rng.NormFloat64()), f.drawCalls(e)
	}
	target := stats.NearestRank(took, 0.5)
	// Where the calls alone take too long, some own time stays for faults to act on.
	low, high := min(max(stats.NearestRank(own, 0.5)/4, leastWorkMS), mostWorkMS), float64(mostWorkMS)
	for range 16 {
		e.workMS = math.Sqrt(low * high)
		for i := range draws {
			e.samples[i] = e.workMS*factors[i] + waits[i]
		}
		if stats.NearestRank(e.samples, 0.5) > target {
			high = e.workMS
		} else {
			low = e.workMS
		}
	}
}

// drawCalls draws how long one request to e waits for its calls.
func (f *fitter) drawCalls(e *endpoint) (ms float64) {
	var longest float64
	for _, s := range e.steps {
		if !s.parallel {
			ms, longest = ms+longest, 0
		}
		if f.rng.Float64() < s.chance {
			var lane float64
			for range s.times {
				lane += wireMS + s.to.samples[f.rng.IntN(draws)]
			}
			longest = max(longest, lane)
		}
	}
	return ms + longest
}
