package noise

import (
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// falseAlerts returns the first n of an endless list of alerts: the case's own
// rules, firing on nodes where they did not.
func falseAlerts(b *schema.Bundle, seed key, n int) []schema.Alert {
	if n == 0 {
		return nil
	}
	rules := slices.DeleteFunc(slices.Clone(b.Alerts), b.IsPage)
	if len(rules) == 0 {
		rules = []schema.Alert{b.Page}
	}
	times := evaluationTimes(b)
	all := slices.Clone(b.Alerts)
	for i := range int64(n) {
		var a schema.Alert
		// A rule cannot fire twice at once on a node, unless nothing else is left.
		for try := range int64(20) {
			a = falseAlert(b, pick(seed.at(i).at(try), rules), times, seed.at(i).at(try))
			if !slices.ContainsFunc(all, func(other schema.Alert) bool { return overlap(a, other) }) {
				break
			}
		}
		all = append(all, a)
	}
	return all[len(b.Alerts):]
}

func falseAlert(b *schema.Bundle, rule schema.Alert, times []schema.Time, k key) schema.Alert {
	a := rule
	if b.Format >= 2 && rule.Metric != "" {
		a = onAnotherSeries(b, rule, k.at(0))
	} else {
		a.Node = anyNode(b, rule, k.at(0))
	}
	if rule.Node != "" {
		a.Summary = strings.ReplaceAll(a.Summary, rule.Node, a.Node)
	}
	start := k.at(1).below(len(times))
	a.Time, a.End = times[start], 0
	if end := start + 1 + k.at(2).below(len(times)); end < len(times) {
		a.End = times[end]
	}
	return a
}

func anyNode(b *schema.Bundle, rule schema.Alert, k key) string {
	var watched []string
	for _, s := range b.Metrics {
		if s.Name == rule.Metric {
			watched = append(watched, s.Node)
		}
	}
	if watched = slices.Compact(watched); len(watched) > 1 {
		return pick(k, watched)
	}
	return pick(k, b.Topology.Nodes).Name
}

// onAnotherSeries moves an alert to a series that its rule could watch, so that it
// names no route or tenant that its node lacks.
func onAnotherSeries(b *schema.Bundle, rule schema.Alert, k key) schema.Alert {
	labels := rule.Labels.Map()
	var watched []*schema.Series
	for i := range b.Metrics {
		s := &b.Metrics[i]
		if s.Name == rule.Metric && maps.EqualFunc(s.Labels, labels, func(_, _ string) bool { return true }) {
			watched = append(watched, s)
		}
	}
	if len(watched) == 0 { // Its labels are not those of a series, as in an import.
		rule.Node, rule.Labels = anyNode(b, rule, k), schema.Pairs{}
		return rule
	}
	s := pick(k, watched)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		rule.Summary = strings.ReplaceAll(rule.Summary, labels[key], s.Labels[key])
	}
	rule.Node, rule.Labels = s.Node, schema.PairsOf(s.Labels)
	return rule
}

// evaluationTimes are the instants of the incident window at which a rule could
// fire: the scrapes, or else whole seconds from the page.
func evaluationTimes(b *schema.Bundle) []schema.Time {
	var times []schema.Time
	for _, s := range b.Metrics {
		first, _ := slices.BinarySearch(s.Times, b.Incident.Start)
		end, _ := slices.BinarySearch(s.Times, b.Incident.End+1)
		if end-first > len(times) {
			times = s.Times[first:end]
		}
	}
	if len(times) > 0 {
		return times
	}
	step := max(1, (b.Incident.End-b.Incident.Start)/60e6) * 1e6
	for at := b.Page.Time - (b.Page.Time-b.Incident.Start)/step*step; at <= b.Incident.End; at += step {
		times = append(times, at)
	}
	return times
}

func overlap(a, b schema.Alert) bool {
	return a.Node == b.Node && a.Name == b.Name && (a.End == 0 || b.Time <= a.End) && (b.End == 0 || a.Time <= b.End)
}
