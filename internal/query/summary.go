package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// summarize answers a query that names no node, with a line for each node that
// has something to show. The lines are in order of name, for a ranking would do
// the agent's work; only when they cannot all fit do the notable ones come first.
func summarize(b *schema.Bundle, q schema.Query) []string {
	var head, lines, foot []string
	switch q.Signal {
	case schema.Metrics:
		lines, foot = summarizeMetrics(b, q)
	case schema.Traces:
		f := newFolder(b, q, matchTraces(b, q))
		lines = f.describe(f.fold(func(tr tree, s *schema.Span) string {
			if s.Kind == "client" || s.Kind == "producer" || !f.selects(tr, s) {
				return ""
			}
			return s.Node
		}, ownTime), ownTimes)
		head = []string{"By node: " + f.legend(ownLegend)}
	case schema.Logs:
		c := compare(b, q)
		lines = perNode(matchLogs(b, q), func(g logGroup) string { return g.latest().Node }, func(groups []logGroup) string {
			return countLogs(c, groups)
		})
		head = []string{c.String()}
	case schema.Alerts:
		lines = perNode(matchAlerts(b, q), func(a schema.Alert) string { return a.Node }, func(as []schema.Alert) string {
			return list(each(as, func(a schema.Alert) string { return a.Name + " at " + clock(a.Time) }), maxExcerpt)
		})
	case schema.Events:
		lines = countEvents(matchEvents(b, q))
	case schema.Objects:
		lines = perNode(matchObjects(b, q), func(o schema.Object) string { return o.Node }, func(states []schema.Object) string {
			return fmt.Sprintf("%s, the latest %s", text.Count(len(states), "state"), text.Clip(describeObject(states[0]), maxName))
		})
	case schema.Settings:
		for _, node := range slices.Sorted(maps.Keys(b.Settings)) {
			lines = append(lines, node+": "+list(slices.Sorted(maps.Keys(b.Settings[node])), maxExcerpt))
		}
	}
	if len(lines)+len(foot) == 0 {
		return nil
	}
	fit, size := 0, len(strings.Join(slices.Concat(head, foot), "\n"))+1
	for ; fit < len(lines) && size+len(lines[fit]) < textBudget(b); fit++ {
		size += len(lines[fit]) + 1
	}
	slices.Sort(lines[:fit])
	return slices.Concat(head, lines[:fit], foot, lines[fit:])
}

// summarizeMetrics counts the series of each node that moved, apart from those that
// lack data. In format 2, the nodes with nothing to show share the lines of the foot.
func summarizeMetrics(b *schema.Bundle, q schema.Query) (lines, foot []string) {
	var quiet []string
	for _, own := range groupBy(matchSeries(b, q), func(t trend) string { return t.rows.Node }) {
		moved, silent := filter(own, trend.moved), filter(own, trend.silent)
		line := fmt.Sprintf("%s: %d series, none moved", own[0].rows.Node, len(own))
		switch {
		case len(moved) > 0:
			line = fmt.Sprintf("%s: %d of %d series moved, most %s", own[0].rows.Node, len(moved), len(own), moved[0].headline())
		case b.Format >= 2 && len(silent) == 0 && len(q.Metrics) == 0:
			quiet = append(quiet, own[0].rows.Node)
			continue
		case len(q.Metrics) > 0 && own[0].steady():
			line += ", such as " + own[0].name() + " " + Quantity(own[0].usual, own[0].rows.Unit)
		}
		if len(silent) > 0 {
			line += fmt.Sprintf("; %d without recent data", len(silent))
		}
		lines = append(lines, line)
	}
	slices.Sort(quiet)
	foot = packed("none moved: ", quiet)
	if b.Format >= 2 && len(q.Metrics)+len(q.Where) == 0 {
		measured := map[string]bool{}
		for _, s := range b.Metrics {
			measured[s.Node] = true
		}
		names := each(b.Topology.Nodes, func(n schema.Node) string { return n.Name })
		foot = append(foot, packed("no metrics: ", filter(names, func(name string) bool { return !measured[name] }))...)
	}
	return lines, foot
}

// perNode describes the items of each node, in the order of each node's first.
func perNode[T any](items []T, nodeOf func(T) string, describe func([]T) string) []string {
	return each(groupBy(items, nodeOf), func(own []T) string {
		return cmp.Or(nodeOf(own[0]), "(no node)") + ": " + describe(own)
	})
}

func countLogs(c comparison, groups []logGroup) string {
	levelOf := func(g logGroup) string {
		if level := g.latest().Level; level == "error" || level == "warn" {
			return level
		}
		return "other"
	}
	return list(each(groupBy(groups, levelOf), func(alike []logGroup) string {
		var sum logGroup
		for _, g := range alike {
			sum.now, sum.usual, sum.outside = sum.now+g.now, sum.usual+g.usual, sum.outside+g.outside
		}
		return levelOf(alike[0]) + " " + sum.counts(c)
	}), maxList)
}
