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

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

const (
	nameLabel = model.MetricNameLabel
	// Up is the name of the series that says whether a target could be scraped.
	Up = "up"
	// instancePrefix sets one instance's series apart from its node's of the same
	// name, which a sum would otherwise count twice.
	instancePrefix  = "instance_"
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

// AlertLabels returns the labels that identify an alert.
func AlertLabels(a schema.Alert) labels.Labels {
	return Target(a.Node, "", model.AlertNameLabel, a.Name, "severity", a.Severity)
}

// A source is a series of the bundle, with the name and labels that it is served by.
type source struct {
	*schema.Series
	name   string
	labels labels.Labels // without the name
}

// Load returns the store of a bundle, which must not change afterwards.
func Load(b *schema.Bundle, alerts []schema.Alert) *Store {
	s := &Store{Metadata: map[string]Metadata{}, families: map[string]*family{}, endMS: millis(b.Incident.End)}
	sources := name(b.Metrics)
	var steps []schema.Time
	for _, src := range sources {
		if len(src.Times) > 1 {
			steps = append(steps, medianStep(src.Times))
		}
	}
	s.Interval = defaultInterval
	if len(steps) > 0 {
		s.Interval = stats.NearestRank(steps, 0.5).Sub(0)
	}
	for _, src := range sources {
		meta := Metadata{Type: "gauge", Help: "The series " + src.Name + ".", Unit: src.Unit}
		if src.Unit == "" {
			meta.Type = "unknown"
		}
		s.add(src.name, meta, src.labels, func() []promql.FPoint { return s.points(src.Times, src.Values) })
	}
	s.addUp(b.Topology, sources)
	s.addAlerts(alerts)
	s.addCounters(sources)
	return s
}

func name(metrics []schema.Series) []source {
	ofNodes, ofBoth := map[[2]string]bool{}, map[string]bool{}
	for _, m := range metrics {
		if m.Instance == "" {
			ofNodes[[2]string{m.Node, m.Name}] = true
		}
	}
	for _, m := range metrics {
		if m.Instance != "" && ofNodes[[2]string{m.Node, m.Name}] {
			ofBoth[m.Name] = true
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
		if m.Instance != "" && ofBoth[m.Name] {
			src.name = instancePrefix + src.name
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

func (s *Store) add(name string, meta Metadata, set labels.Labels, points func() []promql.FPoint) {
	s.Metadata[name] = meta
	s.addLater(name, func() []Series {
		return []Series{{labels.NewBuilder(set).Set(nameLabel, name).Labels(), sync.OnceValue(points)}}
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
		s.add(Up, meta, Target(target[0], target[1]), func() []promql.FPoint {
			var times []schema.Time
			for _, src := range scraped {
				times = append(times, src.Times...)
			}
			return s.ones(times)
		})
	}
}

func (s *Store) addAlerts(alerts []schema.Alert) {
	firings := map[string][]schema.Alert{}
	for _, a := range alerts {
		id := AlertLabels(a).String()
		firings[id] = append(firings[id], a)
	}
	meta := Metadata{Type: "gauge", Help: "1 while the alert fires."}
	for _, same := range firings {
		set := labels.NewBuilder(AlertLabels(same[0])).Set("alertstate", "firing").Labels()
		s.add("ALERTS", meta, set, func() []promql.FPoint { return s.firing(same) })
	}
}

// firing marks the firings of one alert, which come in order of their start.
func (s *Store) firing(alerts []schema.Alert) []promql.FPoint {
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
	step := s.Interval.Milliseconds()
	if len(times) > 2 {
		step = millis(medianStep(times))
	}
	step = max(step, 1)
	points := make([]promql.FPoint, 0, len(times)+1)
	for i, t := range times {
		at, next := millis(t), s.endMS
		if i+1 < len(times) {
			if next = millis(times[i+1]); next == at {
				continue
			}
		}
		if points = append(points, promql.FPoint{T: at, F: values[i]}); next-at > step*3/2 {
			points = append(points, stale(at+step))
		}
	}
	return points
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
