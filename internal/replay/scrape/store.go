// Package scrape holds a bundle's metrics as a Prometheus would have scraped
// them, for its engine to query.
//
// Counters, histograms and a stack's series are derived from the bundle and from
// nothing else, so they are as degraded as it is.
package scrape

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"gonum.org/v1/gonum/floats"

	"github.com/rcabench/rcabench/schema"
)

// Metadata describes a metric, in the form of Prometheus's API.
type Metadata struct {
	Type string `json:"type"`
	Help string `json:"help"`
	Unit string `json:"unit"`
}

// A Store is read-only and safe for concurrent use.
type Store struct {
	// Interval is the usual time between two scrapes.
	Interval time.Duration
	// Metadata is keyed by name, and for a histogram by its name without a suffix.
	Metadata map[string]Metadata

	endMS int64
	// historyEnd is when the coarser points of a case with a history end.
	historyEnd schema.Time
	families   map[string]*family
}

// A family is the series of one name. They are made when first asked for, and
// their points when first read, since most queries touch few.
type family struct {
	makers []func() []Series
	once   sync.Once
	series []Series
}

func (f *family) all() []Series {
	f.once.Do(func() {
		for _, more := range f.makers {
			f.series = append(f.series, more()...)
		}
		slices.SortStableFunc(f.series, func(a, b Series) int { return labels.Compare(a.Metric, b.Metric) })
		f.series = merge(f.series)
	})
	return f.series
}

// merge adds up sorted series that have the same labels, as a stack's do if it
// leaves out the one that tells them apart.
func merge(sorted []Series) []Series {
	var merged []Series
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && labels.Equal(sorted[n].Metric, sorted[0].Metric) {
			n++
		}
		one, same := sorted[0], sorted[:n]
		if n > 1 {
			one.From, one.Read = nil, Stored(sync.OnceValue(func() []promql.FPoint { return sum(same) }))
			for _, s := range same {
				one.From = append(one.From, s.From...)
			}
		}
		merged, sorted = append(merged, one), sorted[n:]
	}
	return merged
}

// sum has a point wherever any of the series has, to which each adds its latest.
func sum(series []Series) []promql.FPoint {
	type change struct {
		promql.FPoint
		series int
	}
	var changes []change
	for i, s := range series {
		for _, p := range s.Points() {
			changes = append(changes, change{p, i})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.T, b.T) })
	var points []promql.FPoint
	latest := make([]float64, len(series))
	for i, c := range changes {
		latest[c.series] = c.F
		if math.IsNaN(c.F) {
			latest[c.series] = 0
		}
		if i+1 == len(changes) || changes[i+1].T > c.T {
			points = append(points, promql.FPoint{T: c.T, F: floats.Sum(latest)})
		}
	}
	return points
}

// A Series is a storage.Series.
type Series struct {
	Metric labels.Labels
	// Read gives its points in order of time, with a stale marker where scrapes stop.
	Read func() chunkenc.Iterator
	// From are the bundle's series that it was made from.
	From []*schema.Series
}

// Stored returns the Read of a series that has these points.
func Stored(points func() []promql.FPoint) func() chunkenc.Iterator {
	return func() chunkenc.Iterator {
		return promql.NewStorageSeries(promql.Series{Floats: points()}).Iterator(nil)
	}
}

// Points returns all that Read gives.
func (s Series) Points() []promql.FPoint {
	var points []promql.FPoint
	for it := s.Read(); it.Next() != chunkenc.ValNone; {
		t, v := it.At()
		points = append(points, promql.FPoint{T: t, F: v})
	}
	return points
}

// Labels implements storage.Series.
func (s Series) Labels() labels.Labels { return s.Metric }

// Iterator implements storage.Series.
func (s Series) Iterator(chunkenc.Iterator) chunkenc.Iterator { return s.Read() }

func (s *Store) names() map[string]bool {
	names := map[string]bool{}
	for name := range s.families {
		names[name] = true
	}
	return names
}

// Names returns the names of all metrics, sorted.
func (s *Store) Names() []string { return slices.Sorted(maps.Keys(s.families)) }

// Select returns the series that all the matchers accept, by name and then labels.
func (s *Store) Select(matchers ...*labels.Matcher) []Series {
	var found []Series
	for _, name := range s.Names() {
		if slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name == nameLabel && !m.Matches(name) }) {
			continue
		}
		for _, series := range s.families[name].all() {
			if Matches(series.Metric, matchers) {
				found = append(found, series)
			}
		}
	}
	return found
}

// Matches reports whether all the matchers accept a set of labels.
func Matches(set labels.Labels, matchers []*labels.Matcher) bool {
	return !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(set.Get(m.Name)) })
}

// A Selector is the storage.Queryable that a function like Store.Select makes.
type Selector func(...*labels.Matcher) []Series

// Querier implements storage.Queryable. The engine picks out the times.
func (s Selector) Querier(_, _ int64) (storage.Querier, error) {
	return querier{storage.NoopQuerier(), s}, nil
}

type querier struct {
	storage.Querier
	selector Selector
}

func (q querier) Select(ctx context.Context, _ bool, _ *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	if err := ctx.Err(); err != nil {
		return storage.ErrSeriesSet(err)
	}
	return &seriesSet{SeriesSet: storage.EmptySeriesSet(), rest: q.selector(matchers...)}
}

type seriesSet struct {
	storage.SeriesSet
	at   Series
	rest []Series
}

func (s *seriesSet) At() storage.Series { return s.at }

func (s *seriesSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.at, s.rest = s.rest[0], s.rest[1:]
	return true
}
