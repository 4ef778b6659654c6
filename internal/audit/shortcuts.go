package audit

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// A shortcut is a rule of one line for naming the root cause. Each has several
// readings, and is credited with whichever does best on a dataset, so that the
// audit errs against the dataset.
type shortcut struct {
	name     string
	readings []reading
}

// A reading scores nodes, and the highest is its answer.
type reading func(*survey) map[string]float64

// bestConstant is not a rule on one bundle: the scorer works it out.
const bestConstant = "best_constant"

func shortcuts() []shortcut {
	var logs, errs, latency []reading
	for _, window := range []func(*survey) schema.Window{wholeIncident, aroundPage} {
		logs = append(logs, errorLogs(window, false), errorLogs(window, true))
		for _, own := range []bool{true, false} {
			rise := func(role schema.Role, by func(before, mean, peak float64) float64) reading {
				return seriesRise(role, window, own, by)
			}
			errs = append(errs,
				rise(schema.RoleErrors, func(_, mean, _ float64) float64 { return mean }),
				rise(schema.RoleErrors, func(before, mean, _ float64) float64 { return mean - before }))
			latency = append(latency,
				rise(schema.RoleLatency, func(before, mean, _ float64) float64 { return mean - before }),
				rise(schema.RoleLatency, func(before, mean, _ float64) float64 { return factor(mean, before) }),
				rise(schema.RoleLatency, func(before, _, peak float64) float64 { return factor(peak, before) }))
		}
	}
	earliest := []reading{earliestComplaint}
	for _, least := range []float64{0.4, math.Ln2, 1.6} {
		earliest = append(earliest, earliestAnomaly(least, 5*time.Minute), earliestAnomaly(least, 15*time.Minute), earliestAnomaly(least, math.MaxInt64))
	}
	return []shortcut{
		{"alerting_node", []reading{func(v *survey) map[string]float64 { return map[string]float64{v.Page.Node: 1} }}},
		{bestConstant, nil},
		{"most_error_logs", logs},
		{"highest_error_rate", errs},
		{"largest_latency_rise", latency},
		{"latest_change", []reading{latestChange(true, true), latestChange(true, false), latestChange(false, true), latestChange(false, false)}},
		{"earliest_new_anomaly", earliest},
		{"most_shifted_node", []reading{mostShifted(true, false), mostShifted(true, true), mostShifted(false, false), mostShifted(false, true)}},
		{"end_of_failing_traces", []reading{failingEnds(true), failingEnds(false)}},
	}
}

func factor(after, before float64) float64 {
	if before <= 0 {
		return 0
	}
	return after / before
}

// ranking lists the nodes with a score above 0, the highest first. Ties go by name.
func ranking(scores map[string]float64) []string {
	nodes := slices.DeleteFunc(slices.Sorted(maps.Keys(scores)), func(node string) bool { return node == "" || !(scores[node] > 0) })
	slices.SortStableFunc(nodes, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return nodes
}

// answer is the first node of the ranking, or "".
func (r reading) answer(v *survey) string { return append(ranking(r(v)), "")[0] }

// blame answers with a node and its latest change. With no node, it says that there is no fault.
func (v *survey) blame(node string) schema.Diagnosis {
	d := schema.Diagnosis{RootCause: node, NoFault: node == ""}
	if change := v.latestChange(node); change != nil && node != "" {
		d.Change = change.ID
	}
	return d
}

func wholeIncident(v *survey) schema.Window { return v.Incident }

func aroundPage(v *survey) schema.Window {
	return schema.Window{Start: max(v.Incident.Start, v.Page.Time.Add(-time.Minute)), End: v.Incident.End}
}

func errorLogs(window func(*survey) schema.Window, aboveUsual bool) reading {
	return func(v *survey) map[string]float64 {
		w, counts := window(v), map[string]float64{}
		usual := factor(float64(w.End-w.Start), float64(v.Reference.End-v.Reference.Start))
		for _, l := range v.Logs {
			switch {
			case l.Level != "error":
			case w.Contains(l.Time):
				counts[l.Node]++
			case aboveUsual && v.Reference.Contains(l.Time):
				counts[l.Node] -= usual
			}
		}
		return counts
	}
}

// seriesRise scores a node by its worst series of a role. With own, that leaves out
// the series about its calls to others.
func seriesRise(role schema.Role, window func(*survey) schema.Window, own bool, by func(before, mean, peak float64) float64) reading {
	return func(v *survey) map[string]float64 {
		scores := map[string]float64{}
		for _, s := range v.Metrics {
			is := s.Role()
			falls := role == schema.RoleErrors && is == schema.RoleAvailability
			if is != role && !falls || own && s.Labels["peer"] != "" {
				continue
			}
			before, _, _ := summarise(s, v.Reference)
			mean, peak, measured := summarise(s, window(v))
			if falls {
				before, mean = 0, 1-factor(mean, before)
			}
			if measured {
				scores[s.Node] = max(scores[s.Node], by(before, mean, peak))
			}
		}
		return scores
	}
}

func summarise(s schema.Series, w schema.Window) (mean, peak float64, measured bool) {
	values := s.Within(w).Values
	for _, value := range values {
		mean, peak = mean+value/float64(len(values)), max(peak, value)
	}
	return mean, peak, len(values) > 0
}

func latestChange(beforePage, anyEvent bool) reading {
	return func(v *survey) map[string]float64 {
		latest := map[string]float64{}
		for _, e := range v.Events {
			if (!beforePage || e.Time <= v.Page.Time) && (anyEvent || v.isChange(e)) {
				latest[e.Node] = max(latest[e.Node], float64(e.Time))
			}
		}
		return latest
	}
}
