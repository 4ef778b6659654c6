package scrape

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/schema"
)

// A part is the requests of one route, or of one pod.
type part struct {
	fields map[string]string
	life   schema.Window
	from   []*schema.Series
	at     func(schema.Time) estimate
}

// An estimate matters only beside those of the other parts, since the sums are the
// node's own. A figure that is unknown is NaN.
type estimate struct{ rate, errors, latency float64 }

var (
	always    = schema.Window{End: math.MaxInt64}
	undivided = part{life: always, at: func(schema.Time) estimate { return estimate{1, 1, 1} }}
)

func (f figures) at(t schema.Time) estimate {
	return estimate{held(f.rate, t), held(f.errors, t), held(f.p95, t)}
}

func (e exporter) podParts(f *flow) []part {
	var parts []part
	for _, p := range f.subject.Pods {
		own := e.figures(f.subject.Node, p.Name, "")
		life := schema.Window{Start: p.Start, End: cmp.Or(p.End, always.End)}
		parts = append(parts, part{
			fields: e.cluster.Fields(f.subject.Node, p.Name), life: life, from: own.series(),
			at: func(t schema.Time) estimate {
				if !p.Exists(t) || p.Crashed(t) || p.Phase(t) == "Pending" {
					return estimate{0, math.NaN(), math.NaN()}
				}
				return own.at(t)
			},
		})
	}
	return parts
}

// routesOf returns each node's routes: by its series for each, or else by its spans.
func routesOf(b *schema.Bundle) map[string][]part {
	routes := tracedRoutes(b.Traces)
	type key struct{ node, route string }
	sliced := map[key]map[schema.Meaning]*schema.Series{}
	for i, s := range b.Metrics {
		if k := (key{s.Node, s.Labels[schema.KeyRoute]}); k.route != "" && len(s.Labels) == 1 && s.Instance == "" {
			if sliced[k] == nil {
				sliced[k] = map[schema.Meaning]*schema.Series{}
			}
			meaning := s.Means()
			meaning.Worse = ""
			sliced[k][meaning] = &b.Metrics[i]
		}
	}
	measured := map[string][]part{}
	for _, k := range slices.SortedFunc(maps.Keys(sliced), func(a, b key) int { return cmp.Compare(a.route, b.route) }) {
		f := figuresOf(func(m schema.Measure, s schema.Statistic) *schema.Series {
			return sliced[k][schema.Meaning{Measure: m, Statistic: s}]
		})
		if f.rate != nil {
			measured[k.node] = append(measured[k.node], part{fields: routeFields(k.route), life: always, from: f.series(), at: f.at})
		}
	}
	maps.Copy(routes, measured)
	return routes
}

// recentSpans is how many of a route's spans tell how it fares at a time.
const recentSpans = 20

// A sample is a span, and how many requests it stands for.
type sample struct {
	*schema.Span
	weight float64
}

func tracedRoutes(spans []schema.Span) map[string][]part {
	weights := map[string]float64{}
	for i := range spans {
		if text := spans[i].Attributes[schema.KeySampleRate]; text != "" {
			weights[spans[i].TraceID], _ = strconv.ParseFloat(text, 64)
		}
	}
	samples := map[string]map[string][]sample{}
	for i := range spans {
		if s := &spans[i]; s.Kind == "server" {
			if samples[s.Node] == nil {
				samples[s.Node] = map[string][]sample{}
			}
			samples[s.Node][s.Name] = append(samples[s.Node][s.Name], sample{s, max(weights[s.TraceID], 1)})
		}
	}
	routes := map[string][]part{}
	for node, byName := range samples {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			routes[node] = append(routes[node], tracedRoute(name, byName[name]))
		}
	}
	return routes
}

// tracedRoute has the same share of the traffic throughout: a few spans cannot show
// that it moved.
func tracedRoute(name string, samples []sample) part {
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.Start, b.Start) })
	total := 0.0
	for _, s := range samples {
		total += s.weight
	}
	return part{fields: routeFields(name), life: always, at: func(t schema.Time) estimate {
		end, _ := slices.BinarySearchFunc(samples, t, func(s sample, t schema.Time) int { return cmp.Compare(s.Start, t) })
		end = min(max(end, recentSpans), len(samples))
		var weight, failed, took float64
		for _, s := range samples[max(end-recentSpans, 0):end] {
			weight, took = weight+s.weight, took+s.weight*float64(s.DurationUS)
			if s.Status == "error" {
				failed += s.weight
			}
		}
		// No failure among so few does not mean that none happened.
		const doubt = 0.005
		return estimate{total, failed/weight + doubt, took / weight}
	}}
}
