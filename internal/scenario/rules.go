package scenario

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A rule is an alert on one node.
type rule struct {
	node                  int32
	name, summary, metric string
	// columns are one series, or one for each instance; any can breach it.
	columns   []int
	threshold float64
	// ofAbsence is set for a rule that a value of 0 breaches.
	ofAbsence bool
	// objective is set for a rule on what users feel, which can page.
	objective bool
}

// A rule fires on a breach that makes breachesToFire among the last scrapesSeen
// scrapes, and clears after calmToClear scrapes without one.
const (
	breachesToFire = 3
	scrapesSeen    = 4
	calmToClear    = 3
)

// newRules gives every node its rules, with thresholds for latency from the
// frames of a healthy stretch.
func newRules(s *sim.Sim, healthy [][]float64) []rule {
	var rules []rule
	type name struct {
		node int32
		rule string
	}
	places := map[name]int{}
	for column, info := range s.Series() {
		r, ok := ruleFor(info, func() float64 { return median(healthy, column) })
		if !ok || info.Key != "" || slices.Contains(s.Model().Nodes[info.Node].Silent, schema.Metrics) {
			continue
		}
		at, known := places[name{info.Node, r.name}]
		if !known {
			at = len(rules)
			places[name{info.Node, r.name}] = at
			r.node, r.metric = info.Node, s.Model().Describe(info).Name
			rules = append(rules, r)
		}
		rules[at].columns = append(rules[at].columns, column)
	}
	return rules
}

// ruleFor returns the rule that watches a series, if any does.
func ruleFor(info sim.SeriesInfo, usual func() float64) (rule, bool) {
	objective := func(name, summary string, threshold float64) (rule, bool) {
		return rule{name: name, summary: summary, threshold: threshold, objective: true}, true
	}
	nearlyFull := func(name, summary string) (rule, bool) {
		return rule{name: name, summary: summary, threshold: 0.9}, info.Statistic == schema.Share
	}
	switch info.Measure {
	case schema.MeasureErrors:
		if info.Whole() {
			return objective("HighErrorRate", "more than 5% of requests fail", 0.05)
		}
	case schema.MeasureLatency:
		if info.Whole() && info.Statistic == schema.P95 {
			usualMS := int64(usual() * 1000)
			ms := TwoDigits(max(2*usualMS, usualMS+50))
			return objective("HighLatency", fmt.Sprintf("95th percentile latency is above %d ms", ms), float64(ms)/1000)
		}
	case schema.MeasureQueueAge:
		return objective("QueueBacklog", "the oldest message has waited more than 5 s", 5)
	case schema.MeasureDeadLetters:
		return objective("DeadLetters", "more than 8% of messages are dead-lettered", 0.08)
	case schema.MeasureUp:
		return rule{name: "InstanceDown", summary: "an instance is not running", ofAbsence: true, objective: true}, true
	case schema.MeasureCPU:
		return nearlyFull("HighCPU", "CPU use is above 90%")
	case schema.MeasureMemory:
		return nearlyFull("HighMemory", "memory use is above 90% of the limit")
	case schema.MeasureDiskSpace:
		return nearlyFull("DiskAlmostFull", "the disk is more than 90% full")
	}
	return rule{}, false
}

// median is the upper middle of a column's measured points, or 0 if it has none.
// Released thresholds rest on this definition.
func median(frames [][]float64, column int) float64 {
	var values []float64
	for _, frame := range frames {
		if !math.IsNaN(frame[column]) {
			values = append(values, frame[column])
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func (r *rule) breached(frame []float64) bool {
	return slices.ContainsFunc(r.columns, func(column int) bool {
		if r.ofAbsence {
			return frame[column] == 0
		}
		return frame[column] > r.threshold
	})
}

// A firing lasts from one frame until another, which is none while it goes on.
type firing struct{ from, until int }

func (r *rule) firings(frames [][]float64) []firing {
	var all []firing
	var breaches []int
	on := false
	for i, frame := range frames {
		breached := r.breached(frame)
		if breached {
			breaches = append(breaches, i)
		}
		switch {
		case !on && breached && countAfter(breaches, i-scrapesSeen) >= breachesToFire:
			on = true
			all = append(all, firing{i, none})
		case on && countAfter(breaches, i-calmToClear) == 0:
			on = false
			all[len(all)-1].until = i
		}
	}
	return all
}

// countAfter counts the frames, which are in order, that come after one.
func countAfter(frames []int, frame int) int {
	first, _ := slices.BinarySearch(frames, frame+1)
	return len(frames) - first
}

func (r *rule) hasFired(s *sim.Sim) bool { return len(r.firings(s.Frames())) > 0 }

func (r *rule) firing(frames [][]float64) bool {
	all := r.firings(frames)
	return len(all) > 0 && all[len(all)-1].until == none
}

func (r *rule) alert(m *sim.Model, f firing, severity string) schema.Alert {
	a := schema.Alert{
		Time: m.Clock(sim.FrameTime(f.from)), Node: m.Nodes[r.node].Name,
		Name: r.name, Severity: severity, Summary: r.summary, Metric: r.metric,
	}
	if f.until != none {
		a.End = m.Clock(sim.FrameTime(f.until))
	}
	return a
}

// A Monitor is the alert rules of one incident. It works on the incident's
// simulation and on any fork of it.
type Monitor struct {
	// paging are the objectives of the paged node, and warning the other rules
	// that its operators have set up.
	paging, warning []rule
	// objectives are those of every node, watched or not.
	objectives []rule
}

// watched is the share of nodes that have rules. If all had, the deepest alert
// would be the answer.
const watched = 0.3

func newMonitor(rules []rule, paged int32, seed uint64) *Monitor {
	mon := &Monitor{}
	for _, r := range rules {
		if r.objective {
			mon.objectives = append(mon.objectives, r)
		}
		d := NewDice(sim.Mix(seed, uint64(r.node)))
		objectives, resources := d.Chance(watched), d.Chance(watched)
		switch {
		case r.objective && r.node == paged:
			mon.paging = append(mon.paging, r)
		case r.objective && objectives, !r.objective && resources:
			mon.warning = append(mon.warning, r)
		}
	}
	return mon
}

// Alerts returns every firing so far, in order of time.
func (mon *Monitor) Alerts(s *sim.Sim) []schema.Alert {
	var alerts []schema.Alert
	for i, r := range slices.Concat(mon.paging, mon.warning) {
		severity := "warning"
		if i < len(mon.paging) {
			severity = "critical"
		}
		for _, f := range r.firings(s.Frames()) {
			alerts = append(alerts, r.alert(s.Model(), f, severity))
		}
	}
	slices.SortStableFunc(alerts, func(a, b schema.Alert) int { return cmp.Compare(a.Time, b.Time) })
	return alerts
}

// Paging reports whether a critical alert of the paged node is firing.
func (mon *Monitor) Paging(s *sim.Sim) bool { return mon.PagingAt(s.Frames()) }

// PagingAt is Paging at the last of the frames.
func (mon *Monitor) PagingAt(frames [][]float64) bool {
	return slices.ContainsFunc(mon.paging, func(r rule) bool { return r.firing(frames) })
}

// Settle is how long the page has to clear, and then how long it must stay so.
const Settle = 2 * sim.Minute

// Recovers runs s on, and reports whether the page is clear within Settle and
// stays clear for as long again.
func (mon *Monitor) Recovers(s *sim.Sim) bool {
	from := s.Now() + Settle
	for at := from; at <= from+Settle; at += sim.ScrapeInterval {
		if s.Run(at); mon.Paging(s) {
			return false
		}
	}
	return true
}
