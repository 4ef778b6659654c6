package scrape

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

// figures are the series that describe some requests. Any may be nil.
type figures struct{ rate, errors, p50, p95, p99 *schema.Series }

func figuresOf(find func(schema.Measure, schema.Statistic) *schema.Series) figures {
	return figures{
		find(schema.MeasureRequests, schema.Rate), find(schema.MeasureErrors, schema.Share),
		find(schema.MeasureLatency, schema.P50), find(schema.MeasureLatency, schema.P95), find(schema.MeasureLatency, schema.P99),
	}
}

func (e exporter) figures(node, instance, peer string) figures {
	return figuresOf(func(m schema.Measure, s schema.Statistic) *schema.Series {
		return e.cluster.Series(node, instance, peer, m, s)
	})
}

func (f figures) series() []*schema.Series {
	return slices.DeleteFunc([]*schema.Series{f.rate, f.errors, f.p50, f.p95, f.p99}, func(s *schema.Series) bool { return s == nil })
}

// A flow is the requests that a node serves, or that it makes of one peer.
type flow struct {
	figures
	subject cluster.Subject
	// routes and pods each divide the flow. Neither is empty.
	routes func() []part
	pods   []part
	split  func() *split
}

type flowKind struct {
	subject  string
	atCallee bool
}

func (e exporter) newFlow(s cluster.Subject, f figures) *flow {
	all := []part{undivided}
	made := &flow{figures: f, subject: s, routes: func() []part { return all }, pods: all}
	made.split = sync.OnceValue(func() *split { return e.divide(made) })
	return made
}

func (e exporter) served(b *schema.Bundle, workloads []cluster.Subject) []*flow {
	var flows []*flow
	routes := sync.OnceValue(func() map[string][]part { return routesOf(b) })
	for _, s := range workloads {
		f := e.newFlow(s, e.figures(s.Node, "", ""))
		if f.rate == nil || f.p95 == nil {
			continue
		}
		f.routes = func() []part {
			if own := routes()[s.Node]; len(own) > 0 {
				return own
			}
			return []part{undivided}
		}
		if len(s.Pods) > 0 {
			f.pods = e.podParts(f)
		}
		flows = append(flows, f)
	}
	return flows
}

func (e exporter) made(links []cluster.Subject, atCallee bool) []*flow {
	var flows []*flow
	for _, s := range links {
		f := e.figures(s.Node, "", s.Peer)
		if atCallee {
			callee := e.figures(s.Peer, "", "")
			f.p50, f.p95, f.p99 = callee.p50, callee.p95, callee.p99
		}
		if f.rate != nil && f.p95 != nil {
			flows = append(flows, e.newFlow(s, f))
		}
	}
	return flows
}

func (e exporter) addRequests(g stack.Group, r stack.Rule, flows []*flow) {
	flows = slices.DeleteFunc(slices.Clone(flows), func(f *flow) bool { return !covers(g, f.subject) })
	if len(flows) == 0 {
		return
	}
	tallies := sync.OnceValue(func() []tally {
		var all []tally
		for _, template := range g.LabelsOf(r) {
			for _, f := range flows {
				all = append(all, f.tallies(template, r.Count == "failed")...)
			}
		}
		return all
	})
	const help = "Derived from the rate, error ratio and quantiles of requests."
	if r.Histogram != "" {
		e.Metadata[r.Name] = Metadata{Type: "histogram", Unit: r.Histogram, Help: help}
		e.addHistogram(r.Name, r.Buckets, map[string]float64{"s": 1, "ms": 1000}[r.Histogram], tallies)
		return
	}
	e.Metadata[r.Name] = Metadata{Type: "counter", Help: help}
	e.addLater(r.Name, func() []Series {
		var all []Series
		for _, t := range tallies() {
			all = append(all, t.series(r.Name, "", whole))
		}
		return all
	})
}

// An outcome is the requests of one cell of a split that failed, or those that did not.
type outcome struct {
	cell   int
	failed bool
}

// tallies groups the flow's requests by their labels. Failures have a tally even
// if there are none, or a free listing would tell who failed.
func (f *flow) tallies(template stack.Labels, onlyFailed bool) []tally {
	type group struct {
		tally
		outcomes []outcome
		life     schema.Window
	}
	var groups []*group
	byLabels := map[string]*group{}
	for i, route := range f.routes() {
		for j, pod := range f.pods {
			for _, failed := range []bool{false, true} {
				if onlyFailed && !failed {
					continue
				}
				set := labels.FromMap(template.Expand(f.fields(route, pod, failed)))
				g := byLabels[set.String()]
				if g == nil {
					g = &group{tally: tally{labels: set, from: f.series()}, life: pod.life}
					byLabels[set.String()], groups = g, append(groups, g)
				}
				g.outcomes = append(g.outcomes, outcome{i*len(f.pods) + j, failed})
				g.life = schema.Window{Start: min(g.life.Start, pod.life.Start), End: max(g.life.End, pod.life.End)}
				g.from = append(g.from, slices.DeleteFunc(slices.Concat(route.from, pod.from), func(s *schema.Series) bool { return slices.Contains(g.from, s) })...)
			}
		}
	}
	var all []tally
	for _, g := range groups {
		ticks := sync.OnceValue(func() []tick { return during(f.split().ticks, g.life) })
		g.read = func(share func(distribution) float64) chunkenc.Iterator {
			s := f.split()
			return newCounter(ticks(), func(scrape int) float64 { return s.events(scrape, g.outcomes, share) })
		}
		all = append(all, g.tally)
	}
	return all
}

func (f *flow) fields(route, pod part, failed bool) map[string]string {
	fields := maps.Clone(f.subject.Fields)
	maps.Copy(fields, pod.fields)
	maps.Copy(fields, route.fields)
	fields["status_code"], fields["span_status"] = "200", "STATUS_CODE_OK"
	if failed {
		fields["status_code"], fields["span_status"] = "500", "STATUS_CODE_ERROR"
	}
	return fields
}

// routeFields reads the name of an operation, such as "GET /cart" or "GetCart".
func routeFields(operation string) map[string]string {
	method, route, _ := strings.Cut(operation, " /")
	if method == operation {
		return map[string]string{"operation": operation, "route": operation}
	}
	return map[string]string{"operation": operation, "method": method, "route": "/" + route}
}
