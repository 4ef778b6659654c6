package scrape

import (
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

// maxHold is how long a value stands in for those that a series lacks after it.
const maxHold = 5 * time.Minute

// An exporter makes a stack's series of one cluster.
type exporter struct {
	*Store
	cluster *cluster.Cluster
	// grid is when a series is scraped that follows none of the bundle's.
	grid []schema.Time
}

func (s *Store) addStack(b *schema.Bundle, c *cluster.Cluster, names *stack.Stack) {
	e := exporter{Store: s, cluster: c}
	for at := c.Now; at >= c.Began; {
		e.grid = append(e.grid, at)
		if at <= s.historyEnd {
			at = at.Add(-historyStep)
		} else {
			at = at.Add(-max(s.Interval, time.Second))
		}
	}
	slices.Reverse(e.grid)

	subjects := map[string][]cluster.Subject{}
	for sort := range cluster.Sorts() {
		subjects[sort] = c.Subjects(sort)
	}
	flows := map[flowKind][]*flow{
		{stack.Requests, false}: e.served(b, subjects["workload"]),
		{stack.Calls, false}:    e.made(subjects["link"], false),
		{stack.Calls, true}:     e.made(subjects["link"], true),
	}
	recorded := s.names()
	for _, g := range names.Metrics {
		for _, r := range g.Series {
			switch {
			case recorded[r.Name]:
			case r.Formula != nil:
				e.addFormula(g, r, subjects[g.For])
			default:
				e.addRequests(g, r, flows[flowKind{g.For, r.AtCallee}])
			}
		}
	}
}

func covers(g stack.Group, s cluster.Subject) bool {
	return len(g.Kinds) == 0 || slices.Contains(g.Kinds, s.Kind)
}

// addFormula gives a subject its series even if that never has a point. Otherwise
// a free listing would tell which container was killed.
func (e exporter) addFormula(g stack.Group, r stack.Rule, subjects []cluster.Subject) {
	var bound []*binding
	for _, s := range subjects {
		if covers(g, s) {
			b := &binding{exporter: e, subject: s}
			if b.value = r.Formula(b.variable); b.value != nil {
				bound = append(bound, b)
			}
		}
	}
	if len(bound) == 0 {
		return
	}
	meta := Metadata{Type: "gauge", Help: "Derived as " + r.Value + "."}
	if r.Rate != "" {
		meta.Help = "Derived by adding up " + r.Rate + "."
	}
	if r.Rate != "" || strings.HasSuffix(r.Name, "_total") {
		meta.Type = "counter"
	}
	e.Metadata[r.Name] = meta
	e.addLater(r.Name, func() []Series {
		var all []Series
		templates := g.LabelsOf(r)
		for _, b := range bound {
			read := b.gauge()
			if r.Rate != "" {
				read = b.counter()
			}
			for _, template := range templates {
				set := template.Expand(b.subject.Fields)
				set[nameLabel] = r.Name
				all = append(all, Series{Metric: labels.FromMap(set), From: b.from, Read: read})
			}
		}
		return all
	})
}

// A binding is a formula with the variables of one subject.
type binding struct {
	exporter
	subject cluster.Subject
	value   cluster.Fact
	from    []*schema.Series
	// lead is the first series of the subject's own, whose scrapes the result has.
	lead *schema.Series
}

// The facts that follow from a pod's series, by their measure and statistic.
var factSources = map[string]string{"restarts": "restarts:total", "ready": "up:level", "crashed": "up:level"}

func (b *binding) find(instance, name string) *schema.Series {
	measure, statistic, _ := strings.Cut(name, ":")
	return b.cluster.Series(b.subject.Node, instance, b.subject.Peer, schema.Measure(measure), schema.Statistic(statistic))
}

func (b *binding) variable(name string) cluster.Fact {
	s := b.subject
	if key, ok := strings.CutPrefix(name, stack.SettingPrefix); ok {
		return b.cluster.Setting(s, key)
	}
	if fact := s.Facts[name]; fact != nil {
		if source := b.find(s.Instance, factSources[name]); source != nil {
			b.from = append(b.from, source)
		}
		return fact
	}
	own := b.find(s.Instance, name)
	if own == nil && s.Instance != "" && len(b.cluster.Workload(s.Node).Pods) == 1 {
		own = b.find("", name)
	}
	if own == nil {
		return b.overPods(name)
	}
	if b.lead == nil {
		b.lead = own
	}
	b.from = append(b.from, own)
	return func(at schema.Time) float64 { return held(own, at) }
}

// held returns the value of a series at a time, or NaN.
func held(s *schema.Series, at schema.Time) float64 {
	v, measured := cluster.Latest(s, at)
	if at.Sub(measured) > maxHold {
		return math.NaN()
	}
	return v
}

// overPods adds up the series of the subject's running pods, or takes their mean.
func (b *binding) overPods(name string) cluster.Fact {
	measure, statistic, _ := strings.Cut(name, ":")
	var pods []*cluster.Pod
	var series []*schema.Series
	for _, p := range b.subject.Pods {
		if s := b.cluster.Series(p.Workload.Name, p.Name, "", schema.Measure(measure), schema.Statistic(statistic)); s != nil {
			pods, series = append(pods, p), append(series, s)
		}
	}
	if len(pods) == 0 {
		return nil
	}
	if b.subject.Kind != schema.Host {
		b.from = append(b.from, series...)
	}
	adds := slices.Contains([]schema.Statistic{schema.Rate, schema.Level, schema.Total}, schema.Statistic(statistic))
	return func(at schema.Time) float64 {
		sum, n := 0.0, 0.0
		for i, p := range pods {
			if v := held(series[i], at); !math.IsNaN(v) && p.Exists(at) && !p.Crashed(at) {
				sum, n = sum+v, n+1
			}
		}
		if adds && n > 0 {
			return sum
		}
		return sum / n
	}
}

func (b *binding) scrapes() (times []schema.Time, values []float64) {
	times = b.grid
	if b.lead != nil {
		times = b.lead.Times
	}
	from, _ := slices.BinarySearch(times, b.subject.Life.Start)
	to, _ := slices.BinarySearch(times, b.subject.Life.End+1)
	times = times[from:max(from, to)]
	for _, at := range times {
		v := b.value(at)
		if math.IsInf(v, 0) {
			v = math.NaN()
		}
		values = append(values, v)
	}
	return times, values
}

func (b *binding) gauge() func() chunkenc.Iterator {
	return Stored(sync.OnceValue(func() []promql.FPoint {
		var points []promql.FPoint
		present := false
		for _, p := range b.points(b.scrapes()) {
			if !math.IsNaN(p.F) {
				points = append(points, p)
			} else if present {
				points = append(points, stale(p.T))
			}
			present = !math.IsNaN(p.F)
		}
		return points
	}))
}

func (b *binding) counter() func() chunkenc.Iterator {
	scraped := sync.OnceValues(func() ([]tick, []float64) {
		times, events := b.scrapes()
		for i, t := range times {
			took := b.Interval
			if i > 0 {
				took = t.Sub(times[i-1])
			}
			if events[i] > 0 {
				events[i] *= took.Seconds()
			} else {
				events[i] = 0
			}
		}
		return b.ticks(times), events
	})
	return func() chunkenc.Iterator {
		ticks, events := scraped()
		return newCounter(ticks, func(scrape int) float64 { return events[scrape] })
	}
}
