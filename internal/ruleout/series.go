package ruleout

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A seriesIndex holds each node's series, with those of its instances folded into one
// that has the worst value at each time, since pods come and go.
type seriesIndex struct {
	of map[string][]schema.Series
	// about holds, by caller, the series in which something shared reports its part.
	about map[string][]schema.Series
}

func newSeriesIndex(b *schema.Bundle) *seriesIndex {
	index := &seriesIndex{of: map[string][]schema.Series{}, about: map[string][]schema.Series{}}
	type key struct{ node, name string }
	var order []key
	parts := map[key][]schema.Series{}
	for _, s := range b.Metrics {
		k := key{s.Node, s.Name}
		switch caller := s.Labels[schema.KeyApplication]; {
		case caller != "":
			index.about[caller] = append(index.about[caller], s)
		case s.Instance == "":
			index.of[s.Node] = append(index.of[s.Node], s)
		default:
			if parts[k] == nil {
				order = append(order, k)
			}
			parts[k] = append(parts[k], s)
		}
	}
	for _, k := range order {
		index.of[k.node] = append(index.of[k.node], worstOf(parts[k]))
	}
	return index
}

func worstOf(instances []schema.Series) schema.Series {
	folded := instances[0]
	worst := map[schema.Time]float64{}
	for _, s := range instances {
		for i, at := range s.Times {
			known, seen := worst[at]
			if !seen || worse(s)*s.Values[i] > worse(s)*known {
				worst[at] = s.Values[i]
			}
		}
	}
	folded.Times, folded.Values = slices.Sorted(maps.Keys(worst)), nil
	for _, at := range folded.Times {
		folded.Values = append(folded.Values, worst[at])
	}
	return folded
}

// worse is 1 for a series in which more is worse, and -1 if less is.
func worse(s schema.Series) float64 {
	if s.Meaning.Worse == schema.Lower {
		return -1
	}
	return 1
}

// whole returns a node's series of a measure that covers all of it.
func (index *seriesIndex) whole(node string, measure schema.Measure) schema.Series {
	for _, s := range index.of[node] {
		if s.Meaning.Measure == measure && len(s.Labels) == 0 {
			return s
		}
	}
	return schema.Series{}
}

// meanIn is NaN for a window with no points, so no comparison with it holds.
func meanIn(s schema.Series, w schema.Window) float64 {
	values := s.Within(w).Values
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// firstPoints is how many points of its history give a series' first level.
const firstPoints = 6

// firstLevel is the median of a series' first points, or NaN.
func firstLevel(s schema.Series) float64 {
	if len(s.Values) == 0 {
		return math.NaN()
	}
	return stats.Quantile(s.Values[:min(firstPoints, len(s.Values))], 0.5)
}

const (
	pointEvery = 15 * time.Second
	// A series has left its level once it is this part of the way to the page's.
	leftAt = 0.2
)

// onset is the start of the last stretch before the page in which a series was off its
// first level. Two calm points in a row end the search.
func onset(b *schema.Bundle, s schema.Series) schema.Time {
	level := firstLevel(s)
	atPage := meanIn(s, schema.Window{Start: b.Page.Time.Add(-time.Minute), End: b.Page.Time})
	// One slow request can carry a percentile far, so the way is measured up to a bound.
	if s.Meaning.Measure == schema.MeasureLatency {
		atPage = min(atPage, 6*level)
	}
	before := s.Within(schema.Window{Start: b.Reference.Start, End: b.Page.Time})
	start, calm := b.Page.Time, 0
	for i := len(before.Values) - 1; i >= 0 && calm < 2; i-- {
		calm++
		if worse(s)*(before.Values[i]-level) > leftAt*worse(s)*(atPage-level) {
			start, calm = before.Times[i], 0
		}
	}
	return start.Add(-pointEvery)
}
