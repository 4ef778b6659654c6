package scenario

import (
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A Rule is an alert on one node.
type Rule struct {
	Node                  int32
	Name, Summary, Metric string
	Labels                schema.Pairs
	// Columns are one series, or one for each instance; any can breach it.
	Columns   []int
	Threshold float64
	// Falls is set if values below the threshold breach it, and not those above.
	Falls bool
	// Over, if set, is how many scrapes it takes the mean of, and From the first that it sees.
	Over, From int
	// Objective is set for a rule on what users feel, which can page.
	Objective bool
	// Critical is set for one that is always watched, and always wakes someone.
	Critical bool
	// Anonymous is set for one whose alerts name no node.
	Anonymous bool
	// Origin, if set, is the listed change that put it in the place of the rule Before.
	Origin string
	Before *Rule

	// until, if set, is the first scrape that it no longer sees.
	until int
}

// A rule fires on a breach that makes breachesToFire among the last scrapesSeen
// scrapes, and clears after calmToClear scrapes without one.
const (
	breachesToFire = 3
	scrapesSeen    = 4
	calmToClear    = 3
)

// NodeRules gives every node its rules, with thresholds for latency from the
// frames of a healthy stretch.
func NodeRules(s *sim.Sim, healthy [][]float64) []Rule {
	var rules []Rule
	type name struct {
		node int32
		rule string
	}
	places := map[name]int{}
	for column, info := range s.Series() {
		r, ok := ruleFor(info, func() float64 { return Median(healthy, column) })
		if !ok || info.Key != "" || slices.Contains(s.Model().Nodes[info.Node].Silent, schema.Metrics) {
			continue
		}
		at, known := places[name{info.Node, r.Name}]
		if !known {
			at = len(rules)
			places[name{info.Node, r.Name}] = at
			r.Node, r.Metric = info.Node, s.Model().Describe(info).Name
			rules = append(rules, r)
		}
		rules[at].Columns = append(rules[at].Columns, column)
	}
	return rules
}

// ruleFor returns the rule that watches a series, if any does.
func ruleFor(info sim.SeriesInfo, usual func() float64) (Rule, bool) {
	objective := func(name, summary string, threshold float64) (Rule, bool) {
		return Rule{Name: name, Summary: summary, Threshold: threshold, Objective: true}, true
	}
	nearlyFull := func(name, summary string) (Rule, bool) {
		return Rule{Name: name, Summary: summary, Threshold: 0.9}, info.Statistic == schema.Share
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
		return Rule{Name: "InstanceDown", Summary: "an instance is not running", Threshold: 0.5, Falls: true, Objective: true}, true
	case schema.MeasureCPU:
		return nearlyFull("HighCPU", "CPU use is above 90%")
	case schema.MeasureMemory:
		return nearlyFull("HighMemory", "memory use is above 90% of the limit")
	case schema.MeasureDiskSpace:
		return nearlyFull("DiskAlmostFull", "the disk is more than 90% full")
	}
	return Rule{}, false
}

// Median is the upper middle of a column's measured points, or 0 if it has none.
// Released thresholds rest on this definition.
func Median(frames [][]float64, column int) float64 {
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

// Level is what the rule compares with its threshold, for one of its series at a frame.
// It is NaN if nothing was measured.
func (r *Rule) Level(frames [][]float64, frame, column int) float64 {
	var sum, points float64
	for _, earlier := range frames[max(frame+1-max(r.Over, 1), 0) : frame+1] {
		if !math.IsNaN(earlier[column]) {
			sum += earlier[column]
			points++
		}
	}
	return sum / points
}

func (r *Rule) breached(frames [][]float64, frame int) bool {
	return slices.ContainsFunc(r.Columns, func(column int) bool {
		if r.Falls {
			return r.Level(frames, frame, column) < r.Threshold
		}
		return r.Level(frames, frame, column) > r.Threshold
	})
}

// A Firing lasts from one frame until another, which is below 0 while it goes on.
type Firing struct{ From, Until int }

// Firings lists the times that the rule has fired.
func (r *Rule) Firings(frames [][]float64) []Firing {
	var all []Firing
	var breaches []int
	on := false
	for i := r.From; i < len(frames); i++ {
		breached := (r.until == 0 || i < r.until) && r.breached(frames, i)
		if breached {
			breaches = append(breaches, i)
		}
		switch {
		case !on && breached && countAfter(breaches, i-scrapesSeen) >= breachesToFire:
			on = true
			all = append(all, Firing{i, none})
		case on && countAfter(breaches, i-calmToClear) == 0:
			on = false
			all[len(all)-1].Until = i
		}
	}
	return all
}

// countAfter counts the frames, which are in order, that come after one.
func countAfter(frames []int, frame int) int {
	first, _ := slices.BinarySearch(frames, frame+1)
	return len(frames) - first
}

func (r *Rule) hasFired(s *sim.Sim) bool { return len(r.Firings(s.Frames())) > 0 }

func (r *Rule) firing(frames [][]float64) bool {
	all := r.Firings(frames)
	return len(all) > 0 && all[len(all)-1].Until == none
}

// Alert tells of one firing.
func (r *Rule) Alert(m *sim.Model, f Firing, severity string) schema.Alert {
	a := schema.Alert{
		Time: m.Clock(sim.FrameTime(f.From)), Node: m.Nodes[r.Node].Name,
		Name: r.Name, Severity: severity, Summary: r.Summary, Metric: r.Metric, Labels: r.Labels,
	}
	if r.Anonymous {
		a.Node = ""
	}
	if f.Until != none {
		a.End = m.Clock(sim.FrameTime(f.Until))
	}
	return a
}
