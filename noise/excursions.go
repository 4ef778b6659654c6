package noise

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/schema"
)

// An excursion lasts this many points, and reaches this many times the true value.
const (
	shortestExcursion, longestExcursion = 3, 12
	lowestExcursion, highestExcursion   = 2, 10
)

// isExact reports whether a series is counted or set, and so is never a little off.
func isExact(m schema.Meaning) bool {
	return m.Statistic == schema.Total || slices.Contains([]schema.Measure{
		schema.MeasureUp, schema.MeasureRestarts, schema.MeasureReplicas,
		schema.MeasureBackends, schema.MeasureLeader, schema.MeasureAllowance,
	}, m.Measure)
}

// canBurst reports whether a series can leap and come back. What fills up slowly
// cannot, and nor can the level of something that has a limit.
func canBurst(m schema.Meaning) bool {
	fills := slices.Contains([]schema.Measure{
		schema.MeasureMemory, schema.MeasureDiskSpace, schema.MeasureDeadRows, schema.MeasureCacheSize, schema.MeasureOpenFiles,
	}, m.Measure)
	limited := m.Statistic == schema.Level && slices.Contains([]schema.Measure{
		schema.MeasureWorkers, schema.MeasureConnections, schema.MeasureInFlight, schema.MeasureConsumers,
	}, m.Measure)
	return !isExact(m) && !fills && !limited
}

// siblings returns, for each series, those that are quantiles of the same thing, the
// lowest first. One that is no quantile is its own only sibling.
func siblings(series []schema.Series) [][]int {
	quantiles := []schema.Statistic{schema.P50, schema.P90, schema.P95, schema.P99}
	rank := func(i int) int { return slices.Index(quantiles, series[i].Means().Statistic) }
	families := map[string][]int{}
	names := make([]string, len(series))
	for i, s := range series {
		names[i] = strconv.Itoa(i)
		if rank(i) >= 0 {
			names[i] = fmt.Sprintln(s.Node, s.Instance, s.Labels, s.Unit, s.Means().Measure)
		}
		families[names[i]] = append(families[names[i]], i)
	}
	all := make([][]int, len(series))
	for i, name := range names {
		all[i] = families[name]
		slices.SortStableFunc(all[i], func(a, b int) int { return rank(a) - rank(b) })
	}
	return all
}

// excursions makes series go the bad way for a while, as in a trouble that harmed
// nobody. Each rises at once and dies away, in all the quantiles of one thing.
func (d disturbance) excursions(seed key, most int) {
	families := siblings(d.clean)
	taken := map[int]bool{}
	for draw := int64(0); len(taken) < scaled(most, d.level) && draw < 100*int64(most); draw++ {
		k := seed.at(draw)
		family := families[k.below(len(d.clean))]
		s := d.clean[family[0]]
		points := shortestExcursion + k.at(0).below(longestExcursion-shortestExcursion+1)
		if taken[family[0]] || !canBurst(s.Means()) || len(s.Times) < 2*points {
			continue
		}
		first := k.at(1).below(len(s.Times) - points + 1)
		w := schema.Window{Start: s.Times[first], End: s.Times[first+points-1]}
		height := lowestExcursion + float64((highestExcursion-lowestExcursion)*k.at(2).share())
		for _, i := range family {
			if d.swell(i, w, height) {
				taken[family[0]] = true
			}
		}
	}
}

// swell multiplies the points of a series in w by a factor that falls from height to
// half way to 1. It reports whether any changed.
func (d disturbance) swell(i int, w schema.Window, height float64) (changed bool) {
	s, form := d.clean[i], formOf(d.clean[i])
	for j, at := range s.Times {
		if !w.Contains(at) {
			continue
		}
		fading := float64(float64(at-w.Start)/float64(w.End-w.Start)) / 2
		factor := height - float64((height-1)*fading)
		v := form.fit(s.Values[j] * factor)
		if s.Means().Worse == schema.Lower {
			v = form.fit(s.Values[j] / factor)
		}
		if v != s.Values[j] {
			d.out[i].Values[j], changed = v, true
		}
	}
	return changed
}

// keepQuantilesInOrder raises each quantile that noise has left under a lower one.
func (d disturbance) keepQuantilesInOrder() {
	for i, family := range siblings(d.clean) {
		if family[0] != i {
			continue
		}
		for n := 1; n < len(family); n++ {
			low, high := family[n-1], family[n]
			if d.clean[low].Means() == d.clean[high].Means() {
				continue
			}
			for j, at := range d.clean[high].Times {
				k, found := slices.BinarySearch(d.clean[low].Times, at)
				if found && d.clean[low].Values[k] <= d.clean[high].Values[j] {
					d.out[high].Values[j] = max(d.out[high].Values[j], d.out[low].Values[k])
				}
			}
		}
	}
}
