package importer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const rateSuffix = ".rate"

// derive returns the series as agents get them from the simulator: a counter as its
// rate, and a histogram as its mean and three quantiles.
func (c *collector) derive(all []*series, clocks sharedTimes) []schema.Series {
	tally := c.report.signals[schema.Metrics]
	byID := map[string]*series{}
	for _, s := range all {
		if s.audience != forReplay {
			byID[seriesID(s.Series)] = s
		}
	}
	var metrics []schema.Series
	add := func(s schema.Series, from string) {
		s.Times = clocks.share(s.Times)
		if len(s.Times) > 0 {
			s.Meaning = c.meaningOf(s, from)
			metrics = append(metrics, s)
		}
	}
	histograms := map[string]*histogram{}
	for _, s := range all {
		if s.counting != asIncrements {
			tally.kept += len(s.Times)
		}
		if s.audience == forReplay {
			continue
		}
		if s.Node == "" {
			c.unplaced[s.Name] = true
			continue
		}
		if head, bound, ok := bucketOf(s); ok {
			if histograms[seriesID(head)] == nil {
				histograms[seriesID(head)] = &histogram{head: head}
			}
			h := histograms[seriesID(head)]
			h.bounds, h.buckets = append(h.bounds, bound), append(h.buckets, s)
		} else if head, count := countBeside(s, byID); count != nil {
			add(quotient(head, c.asRate(s), c.asRate(count)), s.Name)
		} else {
			add(c.asRate(s), s.Name)
		}
	}
	for _, id := range sortedKeys(histograms) {
		for _, quantile := range c.quantiles(histograms[id]) {
			add(quantile, histograms[id].head.Name)
		}
	}
	return metrics
}

// meaningOf guesses what the user has not said of the series that s came from.
func (c *collector) meaningOf(s schema.Series, from string) schema.Meaning {
	entry := c.entryFor(from)
	if entry.Measure == "" && entry.Statistic == "" && entry.Worse == "" {
		return schema.Meaning{} // The dataset guesses it.
	}
	guess := schema.GuessMeaning(s.Name, s.Unit)
	return schema.Meaning{
		Measure:   cmp.Or(entry.Measure, guess.Measure),
		Statistic: cmp.Or(entry.Statistic, guess.Statistic),
		Worse:     cmp.Or(entry.Worse, guess.Worse),
	}
}

func rateOf(s schema.Series) schema.Series {
	s.Name, s.Unit = s.Name+rateSuffix, cmp.Or(s.Unit, "1")+"/s"
	return s
}

// asRate turns a running total into its growth per second, and leaves any other series
// as it is. A total that falls was reset to zero.
func (c *collector) asRate(s *series) schema.Series {
	if s.counting != asTotal {
		return s.Series
	}
	adjacent := max(c.incident.Start-c.reference.End, c.reference.Start-c.incident.End) <= 1
	rate := rateOf(s.Series)
	rate.Times, rate.Values = nil, make([]float64, 0, len(s.Values))
	for i := 1; i < len(s.Times); i++ {
		before, now := s.Times[i-1], s.Times[i]
		if !adjacent && c.incident.Contains(before) != c.incident.Contains(now) {
			continue
		}
		growth := s.Values[i]
		if growth >= s.Values[i-1] {
			growth -= s.Values[i-1]
		}
		rate.Times = append(rate.Times, now)
		rate.Values = append(rate.Values, growth/now.Sub(before).Seconds())
	}
	return rate
}

// partOf returns the head of the histogram of which s is the part with that suffix.
func partOf(s *series, suffix string) (head schema.Series, ok bool) {
	name, unit := s.Name, s.Unit
	if s.counting != asTotal {
		// OTLP's increments are rates already.
		name, ok = strings.CutSuffix(name, rateSuffix)
		if !ok {
			return head, false
		}
		unit = strings.TrimPrefix(strings.TrimSuffix(unit, "/s"), "1")
	}
	name, ok = strings.CutSuffix(name, suffix)
	return schema.Series{Node: s.Node, Instance: s.Instance, Name: name, Labels: s.Labels, Unit: unit}, ok
}

func bucketOf(s *series) (head schema.Series, bound float64, ok bool) {
	head, ok = partOf(s, "_bucket")
	bound, err := strconv.ParseFloat(s.Labels["le"], 64)
	if !ok || err != nil || math.IsNaN(bound) {
		return head, 0, false
	}
	head.Labels = maps.Clone(head.Labels)
	delete(head.Labels, "le")
	return head, bound, true
}

// countBeside returns the count that goes with a histogram's sum, and their mean's head.
func countBeside(sum *series, byID map[string]*series) (schema.Series, *series) {
	head, ok := partOf(sum, "_sum")
	if !ok {
		return head, nil
	}
	count := head
	count.Name += "_count"
	if sum.counting != asTotal {
		count.Name += rateSuffix
	}
	head.Name += ".mean"
	return head, byID[seriesID(count)]
}

func quotient(head, sum, count schema.Series) schema.Series {
	for i, at := range sum.Times {
		if j, ok := slices.BinarySearch(count.Times, at); ok && count.Values[j] > 0 {
			head.Times, head.Values = append(head.Times, at), append(head.Values, sum.Values[i]/count.Values[j])
		}
	}
	return head
}

type histogram struct {
	head    schema.Series
	bounds  []float64
	buckets []*series
}

// A bucket holds the rate of the observations that were at most bound.
type bucket struct{ bound, rate float64 }

func (c *collector) quantiles(h *histogram) []schema.Series {
	scrapes := map[schema.Time][]bucket{}
	for i, s := range h.buckets {
		rate := c.asRate(s)
		for j, at := range rate.Times {
			scrapes[at] = append(scrapes[at], bucket{h.bounds[i], rate.Values[j]})
		}
	}
	for _, buckets := range scrapes {
		slices.SortFunc(buckets, func(a, b bucket) int { return cmp.Compare(a.bound, b.bound) })
	}
	times := slices.Sorted(maps.Keys(scrapes))
	var all []schema.Series
	for _, percent := range []int{50, 95, 99} {
		s := h.head
		s.Name += ".p" + strconv.Itoa(percent)
		for _, at := range times {
			if value, ok := bucketQuantile(scrapes[at], percent); ok {
				s.Times, s.Values = append(s.Times, at), append(s.Values, value)
			}
		}
		all = append(all, s)
	}
	return all
}

// bucketQuantile interpolates within a bucket, as PromQL's histogram_quantile does.
func bucketQuantile(buckets []bucket, percent int) (float64, bool) {
	rank := buckets[len(buckets)-1].rate * float64(percent) / 100
	if rank <= 0 || len(buckets) < 2 {
		return 0, false
	}
	var below bucket
	for _, b := range buckets {
		if b.rate < rank {
			below = b
			continue
		}
		if math.IsInf(b.bound, 0) {
			break
		}
		share := (rank - below.rate) / (b.rate - below.rate)
		return below.bound + float64((b.bound-below.bound)*share), true
	}
	return below.bound, !math.IsInf(below.bound, 0)
}
