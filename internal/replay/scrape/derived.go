package scrape

import (
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/rcabench/rcabench/schema"
)

// addCounters derives a counter from each rate, and from the series that go with
// a rate of requests, a counter of errors and a histogram.
// They are named after their series, unless the store has that name already.
func (s *Store) addCounters(sources []source) {
	byID, taken := map[string]source{}, s.names()
	for _, src := range sources {
		byID[src.name+src.labels.String()] = src
	}
	counter := func(name string, rate, measured source, share func(schema.Time) float64) {
		if taken[name] {
			return
		}
		scraped := sync.OnceValues(func() (counts, []tick) {
			c := s.count(rate.Series, measured.Series)
			return c, s.ticks(c.times)
		})
		meta := Metadata{Type: "counter", Help: "Derived from the series " + measured.Name + "."}
		s.add(name, meta, Series{Metric: measured.labels, From: []*schema.Series{measured.Series}, Read: func() chunkenc.Iterator {
			c, ticks := scraped()
			return newCounter(ticks, func(i int) float64 { return c.events[i] * share(c.times[i]) })
		}})
	}
	histograms := map[string][]tally{}
	for _, rate := range sources {
		if !strings.HasSuffix(rate.Unit, "/s") || slices.Min(rate.Values) < 0 {
			continue
		}
		stem, requests := strings.CutSuffix(rate.name, "_request_rate")
		name := strings.TrimSuffix(rate.name, "_rate") + "_total"
		if requests {
			name = stem + "_requests_total"
		}
		counter(name, rate, rate, func(schema.Time) float64 { return 1 })
		if !requests {
			continue
		}
		sibling := func(suffix, unit string) source {
			if src := byID[stem+suffix+rate.labels.String()]; src.Series != nil && src.Unit == unit {
				return src
			}
			return source{}
		}
		if ratio := sibling("_request_error_ratio", "1"); ratio.Series != nil {
			counter(stem+"_request_errors_total", rate, ratio, func(t schema.Time) float64 { return max(0, exactly(ratio.Series, t)) })
		}
		const duration = "_request_duration_"
		name = stem + duration + "seconds"
		f := figures{p50: sibling(duration+"p50", "s").Series, p95: sibling(duration+"p95", "s").Series, p99: sibling(duration+"p99", "s").Series}
		if f.p95 != nil && !taken[name+"_bucket"] && !taken[name+"_count"] && !taken[name+"_sum"] {
			s.Metadata[name] = Metadata{Type: "histogram", Unit: "s", Help: "Derived from the series " + f.p95.Name + " and the other quantiles beside it."}
			histograms[name] = append(histograms[name], s.tallyOf(rate, f))
		}
	}
	for name, tallies := range histograms {
		s.addHistogram(name, nil, 1, func() []tally { return tallies })
	}
}

// exactly returns the value at exactly t, or -1.
func exactly(s *schema.Series, t schema.Time) float64 {
	if s != nil {
		if i, found := slices.BinarySearch(s.Times, t); found {
			return s.Values[i]
		}
	}
	return -1
}

// counts says how many events each scrape found since the one before.
type counts struct {
	times  []schema.Time
	events []float64
}

// count has a scrape wherever measured has one, or the rate is zero and there was
// nothing to measure. What happened in a gap is unknown, so the scrape that ends
// it stands for all of it: counting nothing would turn lost data into an outage.
func (s *Store) count(rate, measured *schema.Series) counts {
	c := counts{times: slices.Clone(measured.Times)}
	for i, v := range rate.Values {
		if v == 0 {
			c.times = append(c.times, rate.Times[i])
		}
	}
	slices.Sort(c.times)
	c.times = slices.Compact(c.times)
	before := c.times[0].Add(-s.Interval)
	for _, t := range c.times {
		i, _ := slices.BinarySearch(rate.Times, t)
		c.events = append(c.events, rate.Values[min(i, len(rate.Values)-1)]*t.Sub(before).Seconds())
		before = t
	}
	return c
}

func (s *Store) tallyOf(rate source, f figures) tally {
	f.rate = rate.Series
	scraped := sync.OnceValue(func() *split {
		c := s.count(f.rate, f.p95)
		all := &split{ticks: s.ticks(c.times)}
		for i, t := range c.times {
			durations := fit(exactly(f.p50, t), max(0, exactly(f.p95, t)), exactly(f.p99, t))
			all.cells = append(all.cells, []cell{{requests: c.events[i], durations: durations}})
		}
		return all
	})
	return tally{labels: rate.labels, from: f.series(), read: func(share func(distribution) float64) chunkenc.Iterator {
		all := scraped()
		return newCounter(all.ticks, func(i int) float64 { return all.events(i, []outcome{{}}, share) })
	}}
}
