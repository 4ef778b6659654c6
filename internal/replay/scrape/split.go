package scrape

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rcabench/rcabench/schema"
)

// A split shares a flow's requests among cells, one for each route and pod. The
// cells always add up to the flow's own rate, errors and durations.
type split struct {
	ticks []tick
	// cells holds those of each scrape.
	cells [][]cell
}

type cell struct {
	requests, failed float64
	durations        distribution
}

func (s *split) events(scrape int, outcomes []outcome, share func(distribution) float64) float64 {
	sum := 0.0
	for _, o := range outcomes {
		c := &s.cells[scrape][o.cell]
		n := c.requests - c.failed
		if o.failed {
			n = c.failed
		}
		if n > 0 {
			sum += n * share(c.durations)
		}
	}
	return sum
}

func (e exporter) divide(f *flow) *split {
	counted := e.count(f.rate, f.p95)
	s := &split{ticks: e.ticks(counted.times)}
	for i, t := range counted.times {
		routes, pods := estimates(f.routes(), t), estimates(f.pods, t)
		var parts []estimate
		for _, route := range routes {
			for _, pod := range pods {
				parts = append(parts, estimate{route.rate * pod.rate, route.errors * pod.errors, route.latency * pod.latency})
			}
		}
		cells := shareDurations(counted.events[i], parts, exactly(f.p50, t), max(0, exactly(f.p95, t)), exactly(f.p99, t))
		if ratio := held(f.errors, t); ratio > 0 {
			shareFailures(cells, parts, counted.events[i]*min(ratio, 1))
		}
		s.cells = append(s.cells, cells)
	}
	return s
}

// estimates returns each part's share of the requests, and its errors and latency
// as multiples of the mean. What is unknown is taken to be like the others.
func estimates(parts []part, t schema.Time) []estimate {
	rates, errors, latencies := make([]float64, len(parts)), make([]float64, len(parts)), make([]float64, len(parts))
	for i, p := range parts {
		e := p.at(t)
		rates[i], errors[i], latencies[i] = e.rate, e.errors, e.latency
	}
	relate(rates, slices.Repeat([]float64{1}, len(parts)))
	floats.Scale(1/floats.Sum(rates), rates)
	relate(errors, rates)
	relate(latencies, rates)
	all := make([]estimate, len(parts))
	for i := range all {
		all[i] = estimate{rates[i], errors[i], latencies[i]}
	}
	return all
}

// relate divides values by their weighted mean. One that is NaN becomes 1, as all
// do if the mean is 0 and none is NaN.
func relate(values, weights []float64) {
	var sum, weight float64
	for i, v := range values {
		if v >= 0 {
			sum, weight = sum+v*weights[i], weight+weights[i]
		}
	}
	anyUnknown := floats.HasNaN(values)
	for i, v := range values {
		switch {
		case sum > 0 && v >= 0:
			values[i] = v * weight / sum
		case v != 0 || !anyUnknown:
			values[i] = 1
		}
	}
}

// shareFailures gives no cell more failures than requests.
func shareFailures(cells []cell, parts []estimate, failures float64) {
	// A part with no errors of its own takes only what the others have no room for.
	const reluctance = 1e-9
	weights := make([]float64, len(cells))
	for range cells {
		for i, c := range cells {
			weights[i] = 0
			if c.failed < c.requests {
				weights[i] = c.requests * (parts[i].errors + reluctance)
			}
		}
		total, toShare := floats.Sum(weights), failures
		if total == 0 || failures < reluctance {
			return
		}
		for i := range cells {
			before := cells[i].failed
			cells[i].failed = min(before+toShare*weights[i]/total, cells[i].requests)
			failures -= cells[i].failed - before
		}
	}
}

// shareDurations starts each cell from the flow's quantiles, scaled by its latency.
// It then scales cells and buckets in turn (iterative proportional fitting) until
// each cell has about its share, and each bucket exactly the flow's.
func shareDurations(requests float64, parts []estimate, p50, p95, p99 float64) []cell {
	all := fit(p50, p95, p99)
	cells := make([]cell, len(parts))
	if len(parts) == 1 {
		cells[0] = cell{requests: requests, durations: all}
		return cells
	}
	first := max(slices.IndexFunc(all, func(share float64) bool { return share > 0 }), 1)
	last := slices.IndexFunc(all, func(share float64) bool { return share >= 1 })
	if last < first {
		last = len(all) - 1
	}
	wanted, masses := all.masses(first, last), make([][]float64, len(parts))
	for i, p := range parts {
		k := max(p.latency, 1e-3)
		masses[i] = fit(p50*k, p95*k, p99*k).masses(first, last)
		// So that every cell can take from every bucket.
		floats.AddScaled(masses[i], 0.002, wanted)
	}
	const rounds, tolerance = 200, 0.002
	sums := make([]float64, len(wanted))
	for round, worst := 0, 1.0; round < rounds && worst > tolerance; round++ {
		worst = 0
		clear(sums)
		for i, p := range parts {
			if has := floats.Sum(masses[i]); has > 0 {
				worst = max(worst, math.Abs(1-p.rate/has))
				floats.Scale(p.rate/has, masses[i])
			}
			floats.Add(sums, masses[i])
		}
		if round == 0 {
			worst = 1
		}
		for b, sum := range sums {
			if sum > 0 {
				sums[b] = wanted[b] / sum
			}
		}
		for i := range parts {
			floats.Mul(masses[i], sums)
		}
	}
	for i := range parts {
		if share := floats.Sum(masses[i]); share > 0 {
			cells[i] = cell{requests: requests * share, durations: cumulative(masses[i], first)}
		}
	}
	return cells
}

// masses returns the share in each bucket from one bound to another.
func (d distribution) masses(first, last int) []float64 {
	masses := make([]float64, last-first+1)
	for b := range masses {
		masses[b] = max(d[first+b]-d[first+b-1], 0)
	}
	if first == 1 {
		masses[0] = d[1] // It has those that took no time too.
	}
	return masses
}

func cumulative(masses []float64, first int) distribution {
	d, total, sum := make(distribution, len(bounds)), floats.Sum(masses), 0.0
	for i := first; i < len(d); i++ {
		if i-first < len(masses) {
			sum += masses[i-first]
		}
		d[i] = min(sum/total, 1)
	}
	return d
}
