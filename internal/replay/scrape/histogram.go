package scrape

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/rcabench/rcabench/schema"
)

// A tally is requests that are counted under one set of labels.
type tally struct {
	labels labels.Labels
	from   []*schema.Series
	// read returns a counter of some share of the requests, which may depend on
	// how long they took.
	read func(share func(distribution) float64) chunkenc.Iterator
}

func (t tally) series(name, le string, share func(distribution) float64) Series {
	set := labels.NewBuilder(t.labels).Set(nameLabel, name).Set(labels.BucketLabel, le).Labels()
	return Series{Metric: set, From: t.from, Read: func() chunkenc.Iterator { return t.read(share) }}
}

func whole(distribution) float64 { return 1 }

// addHistogram serves tallies in a unit of which a second has perSecond. With no
// edges, it has a bucket for each of the bounds.
func (s *Store) addHistogram(name string, edges []float64, perSecond float64, tallies func() []tally) {
	if edges == nil {
		for _, bound := range bounds[1:] {
			edges = append(edges, math.Round(bound*perSecond*1e9)/1e9)
		}
	}
	each := func(name, le string, share func(distribution) float64) {
		s.addLater(name, func() []Series {
			var all []Series
			for _, t := range tallies() {
				all = append(all, t.series(name, le, share))
			}
			return all
		})
	}
	each(name+"_count", "", whole)
	each(name+"_sum", "", func(d distribution) float64 { return d.mean() * perSecond })
	each(name+"_bucket", "+Inf", whole)
	for _, edge := range edges {
		le := strconv.FormatFloat(edge, 'f', -1, 64)
		if !strings.Contains(le, ".") {
			le += ".0" // as Prometheus 3 writes it
		}
		each(name+"_bucket", le, within(edge/perSecond))
	}
}

// within returns the share of requests that took no longer than some seconds.
func within(seconds float64) func(distribution) float64 {
	if i, found := slices.BinarySearch(bounds, seconds); found {
		return func(d distribution) float64 { return d[i] }
	}
	k := knotAt(0, seconds)
	return func(d distribution) float64 { return d[k.bucket-1] + k.along*(d[k.bucket]-d[k.bucket-1]) }
}
