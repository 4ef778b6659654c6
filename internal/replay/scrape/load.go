package scrape

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

const (
	nameLabel = model.MetricNameLabel
	// Up is the name of the series that says whether a target could be scraped.
	Up = "up"
	// Alerts is the name of the series that say when alerts fired.
	Alerts          = "ALERTS"
	defaultInterval = 15 * time.Second
	maxAlertPoints  = 10_000
)

// Name returns a metric's or label's name in the characters that need no quotes.
func Name(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == ':' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// Target returns the labels of a node or of one of its instances, with further
// pairs of a name and a value. It leaves out those whose value is empty.
func Target(node, instance string, more ...string) labels.Labels {
	return labels.FromStrings(append([]string{"instance", instance, "job", node, "service", node}, more...)...).WithoutEmpty()
}

// An Alert is one of the bundle's, with the labels that identify it.
type Alert struct {
	schema.Alert
	Set labels.Labels
}

// With returns a set with those of the labels that it does not have yet.
func With(set labels.Labels, more map[string]string) labels.Labels {
	b := labels.NewBuilder(set)
	for name, value := range more {
		if !set.Has(name) {
			b.Set(name, value)
		}
	}
	return b.Labels()
}

// A source is a series of the bundle, with the name and labels that it is served by.
type source struct {
	*schema.Series
	name   string
	labels labels.Labels // without the name
}

// Load returns the store of a bundle, which must not change afterwards. The stack
// applies only if the bundle was simulated.
func Load(b *schema.Bundle, c *cluster.Cluster, names *stack.Stack, alerts []Alert) *Store {
	s := &Store{Metadata: map[string]Metadata{}, families: map[string]*family{}, endMS: millis(b.Incident.End), historyEnd: b.History.End}
	if len(b.Exported) > 0 {
		s.addExported(b.Exported)
		s.addAlerts(alerts)
		return s
	}
	s.Interval = s.usualStep(b.Metrics)
	sources, simulated := name(b.Metrics), cluster.Simulated(b)
	for i := range sources {
		src := &sources[i]
		if simulated {
			src.labels = With(src.labels, names.Labels.Expand(c.Fields(src.Node, src.Instance)))
		}
		meta := Metadata{Type: "gauge", Help: "The series " + src.Name + ".", Unit: src.Unit}
		if src.Unit == "" {
			meta.Type = "unknown"
		}
		s.add(src.name, meta, s.recorded(src.Series, src.labels))
	}
	s.addUp(b.Topology, sources)
	s.addAlerts(alerts)
	if simulated {
		s.addStack(b, c, names)
	}
	s.addCounters(sources)
	return s
}

func (s *Store) recorded(from *schema.Series, set labels.Labels) Series {
	points := sync.OnceValue(func() []promql.FPoint { return s.points(from.Times, from.Values) })
	return Series{Metric: set, From: []*schema.Series{from}, Read: Stored(points)}
}

// addExported serves an import's series as its source had them.
func (s *Store) addExported(series []schema.Series) {
	s.Interval = s.usualStep(series)
	for i, exported := range series {
		meta := Metadata{Type: "gauge", Unit: exported.Unit}
		if exported.Meaning.Statistic == schema.Total {
			meta.Type = "counter"
		}
		s.add(exported.Name, meta, s.recorded(&series[i], labels.FromMap(exported.Labels)))
	}
	for _, name := range s.Names() {
		if stem, ok := strings.CutSuffix(name, "_bucket"); ok {
			delete(s.Metadata, name)
			delete(s.Metadata, stem+"_count")
			delete(s.Metadata, stem+"_sum")
			s.Metadata[stem] = Metadata{Type: "histogram"}
		}
	}
}

// usualStep leaves out the history.
func (s *Store) usualStep(all []schema.Series) time.Duration {
	var steps []schema.Time
	for _, series := range all {
		if _, recent := s.cut(series.Times); len(recent) > 1 {
			steps = append(steps, medianStep(recent))
		}
	}
	if len(steps) == 0 {
		return defaultInterval
	}
	return stats.NearestRank(steps, 0.5).Sub(0)
}

func (s *Store) cut(times []schema.Time) (history, recent []schema.Time) {
	i, _ := slices.BinarySearch(times, s.historyEnd+1)
	return times[:i], times[i:]
}

// partKeys are the labels by which a series covers a part of another.
var partKeys = []string{schema.KeyRoute, schema.KeyZone, schema.KeyTenant, schema.KeyClient, schema.KeySize, schema.KeyVersion}

// prefix sets a part's series apart from the whole's of the same name, which a sum
// would otherwise count twice.
func prefix(m schema.Series) string {
	text := ""
	if m.Instance != "" {
		text = "instance_"
	}
	for _, key := range partKeys {
		if m.Labels[key] != "" {
			text += key + "_"
		}
	}
	return text
}

func name(metrics []schema.Series) []source {
	// coarsest holds the shortest prefix of each node and name.
	coarsest, overlaps := map[[2]string]string{}, map[[2]string]bool{}
	for _, m := range metrics {
		key := [2]string{m.Node, m.Name}
		if known, seen := coarsest[key]; !seen || len(prefix(m)) < len(known) {
			coarsest[key] = prefix(m)
		}
	}
	for _, m := range metrics {
		if prefix(m) != coarsest[[2]string{m.Node, m.Name}] {
			overlaps[[2]string{m.Name, prefix(m)}] = true
		}
	}
	var sources []source
	seen := map[string]int{}
	for i := range metrics {
		m := &metrics[i]
		if len(m.Times) == 0 {
			continue
		}
		src := source{Series: m, name: Name(m.Name)}
		if overlaps[[2]string{m.Name, prefix(*m)}] {
			src.name = prefix(*m) + src.name
		}
		set := labels.NewBuilder(Target(m.Node, m.Instance))
		for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
			label := strings.ReplaceAll(Name(key), ":", "_")
			for label == nameLabel || set.Get(label) != "" {
				label = "exported_" + label
			}
			set.Set(label, m.Labels[key])
		}
		// Names that differ only in punctuation would be one series twice.
		id := src.name + set.Labels().String()
		if seen[id]++; seen[id] > 1 {
			set.Set("duplicate", strconv.Itoa(seen[id]))
		}
		src.labels = set.Labels()
		sources = append(sources, src)
	}
	return sources
}

func (s *Store) add(name string, meta Metadata, series Series) {
	s.Metadata[name] = meta
	s.addLater(name, func() []Series {
		series.Metric = labels.NewBuilder(series.Metric).Set(nameLabel, name).Labels()
		return []Series{series}
	})
}

func (s *Store) addLater(name string, maker func() []Series) {
	if s.families[name] == nil {
		s.families[name] = &family{}
	}
	s.families[name].makers = append(s.families[name].makers, maker)
}

// addUp covers the targets for which the bundle does not record "up". It is never
// 0 for them: a missing scrape may be lost data, and not an outage.
func (s *Store) addUp(t schema.Topology, sources []source) {
	recorded := s.families[Up] != nil
	hosts := map[string]bool{}
	for _, n := range t.Nodes {
		hosts[n.Name] = n.Kind == schema.Host
	}
	targets := map[[2]string][]source{}
	for _, src := range sources {
		if target := [2]string{src.Node, src.Instance}; !recorded || hosts[src.Node] {
			targets[target] = append(targets[target], src)
		}
	}
	meta := Metadata{Type: "gauge", Help: "1 while the target is running and has metrics."}
	for target, scraped := range targets {
		if slices.ContainsFunc(scraped, func(src source) bool { return src.name == Up }) {
			continue
		}
		points := sync.OnceValue(func() []promql.FPoint {
			var times []schema.Time
			for _, src := range scraped {
				times = append(times, src.Times...)
			}
			return s.ones(times)
		})
		s.add(Up, meta, Series{Metric: Target(target[0], target[1]), Read: Stored(points)})
	}
}

func (s *Store) addAlerts(alerts []Alert) {
	if s.families[Alerts] != nil {
		return
	}
	firings := map[string][]Alert{}
	for _, a := range alerts {
		firings[a.Set.String()] = append(firings[a.Set.String()], a)
	}
	meta := Metadata{Type: "gauge", Help: "1 while the alert fires."}
	for _, same := range firings {
		set := labels.NewBuilder(same[0].Set).Set("alertstate", "firing").Labels()
		s.add(Alerts, meta, Series{Metric: set, Read: Stored(sync.OnceValue(func() []promql.FPoint { return s.firing(same) }))})
	}
}

// firing marks the firings of one alert, which come in order of their start.
func (s *Store) firing(alerts []Alert) []promql.FPoint {
	var points []promql.FPoint
	covered := int64(math.MinInt64)
	for _, a := range alerts {
		from, to := millis(a.Time), s.endMS+1
		if a.End != 0 {
			to = millis(a.End)
		}
		if to = max(to, from+1); to <= covered {
			continue
		}
		if from <= covered {
			points, from = points[:len(points)-1], covered
		}
		step := max(s.Interval.Milliseconds(), (to-from)/maxAlertPoints, 1)
		for at := from; at < to; at += step {
			points = append(points, promql.FPoint{T: at, F: 1})
		}
		points, covered = append(points, stale(to)), to
	}
	return points
}

func (s *Store) ones(times []schema.Time) []promql.FPoint {
	slices.Sort(times)
	times = slices.Compact(times)
	return s.points(times, slices.Repeat([]float64{1}, len(times)))
}

// points marks a series stale at the first scrape that it misses, as Prometheus
// does. Otherwise the last value of a dead instance would stand for five minutes.
func (s *Store) points(times []schema.Time, values []float64) []promql.FPoint {
	stepAt := s.steps(times)
	points := make([]promql.FPoint, 0, len(times)+1)
	for i, t := range times {
		at, next := millis(t), s.endMS
		if i+1 < len(times) {
			if next = millis(times[i+1]); next == at {
				continue
			}
		}
		points = append(points, promql.FPoint{T: at, F: values[i]})
		if step := stepAt(t); next-at > step*3/2 {
			points = append(points, stale(at+step))
		}
	}
	return points
}

// steps returns how many milliseconds after a scrape of a series the next is due.
func (s *Store) steps(times []schema.Time) func(schema.Time) int64 {
	usual := func(times []schema.Time, otherwise time.Duration) int64 {
		if len(times) > 2 {
			return max(millis(medianStep(times)), 1)
		}
		return max(otherwise.Milliseconds(), 1)
	}
	history, recent := s.cut(times)
	coarse, fine := usual(history, 2*time.Minute), usual(recent, s.Interval)
	return func(t schema.Time) int64 {
		if t <= s.historyEnd {
			return coarse
		}
		return fine
	}
}

func stale(at int64) promql.FPoint {
	return promql.FPoint{T: at, F: math.Float64frombits(value.StaleNaN)}
}

func medianStep(times []schema.Time) schema.Time {
	steps := make([]schema.Time, len(times)-1)
	for i := range steps {
		steps[i] = times[i+1] - times[i]
	}
	// Just under the middle, so that of a step and a gap the step wins.
	return stats.NearestRank(steps, 0.499)
}

func millis(t schema.Time) int64 { return int64(t) / 1000 }

// Selector returns the PromQL that reads a node's series by its name in the bundle.
func (s *Store) Selector(node, metric string, more map[string]string) string {
	name := Name(metric)
	if sliced := prefix(schema.Series{Labels: more}) + name; s.families[sliced] != nil {
		name = sliced
	}
	return name + With(labels.FromStrings("service", node).WithoutEmpty(), more).String()
}
