package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/schema"
)

// A logGroup is the lines of one node and level that share a template.
type logGroup struct {
	// lines are those in the query's range, and all those of any time, oldest first.
	lines, all []*schema.Log
	// now and usual count those on each side of the query's comparison.
	now, usual int
	// outside counts those that a query without a range finds in neither window.
	outside int
}

func (g logGroup) latest() *schema.Log { return g.lines[len(g.lines)-1] }

// logFilter accepts the lines that q matches.
func logFilter(b *schema.Bundle, q schema.Query) func(*schema.Log) bool {
	r := newRegister(b.Topology)
	return func(l *schema.Log) bool {
		return onNode(q, l.Node) && (q.TraceID == "" || l.TraceID == q.TraceID) && inRange(q, l.Time) &&
			slices.Index(levels, l.Level) >= slices.Index(levels, q.Level) && containsFold(l.Message, q.Text) &&
			(len(q.Where) == 0 || r.ofLog(l).match(q.Where))
	}
}

func matchLogs(b *schema.Bundle, q schema.Query) []logGroup {
	return groupLogs(b, q, logFilter(b, timeless(q)))
}

// groupLogs groups the lines that keep accepts, and returns the groups with a line in
// the range of q. The worst level comes first, and within a level what the reference
// window lacks, then the most frequent.
func groupLogs(b *schema.Bundle, q schema.Query, keep func(*schema.Log) bool) []logGroup {
	var kept []*schema.Log
	for i := range b.Logs {
		if keep(&b.Logs[i]) {
			kept = append(kept, &b.Logs[i])
		}
	}
	c := compare(b, q)
	var groups []logGroup
	for _, all := range groupBy(kept, logline.NewTemplater(b.Format).Template) {
		slices.SortStableFunc(all, func(a, b *schema.Log) int { return cmp.Compare(a.Time, b.Time) })
		g := logGroup{all: all, lines: filter(all, func(l *schema.Log) bool { return inRange(q, l.Time) })}
		g.now, g.usual = countLines(c, all)
		if !c.ranged {
			g.outside = len(all) - g.now - g.usual
		}
		if len(g.lines) > 0 {
			groups = append(groups, g)
		}
	}
	slices.SortStableFunc(groups, func(a, b logGroup) int {
		return cmp.Or(
			slices.Index(levels, b.latest().Level)-slices.Index(levels, a.latest().Level),
			min(a.usual, 1)-min(b.usual, 1),
			len(b.lines)-len(a.lines))
	})
	return groups
}

func countLines(c comparison, lines []*schema.Log) (now, usual int) {
	for _, l := range lines {
		switch {
		case c.focus.Contains(l.Time):
			now++
		case c.inReference(l.Time):
			usual++
		}
	}
	return now, usual
}

func describeLogs(b *schema.Bundle, q schema.Query, groups []logGroup) []string {
	switch {
	case len(groups) == 0:
		return nil
	case q.View == schema.ViewTemplates:
		return describeTemplates(b, q, groups)
	}
	c, r := compare(b, q), newRegister(b.Topology)
	var lines []string
	if q.TraceID == "" {
		lines = append(keysLine(b, q, factsOf(b, q)), c.String())
	}
	for _, g := range groups {
		head := g.head(c, q.Node == "")
		if l := g.latest(); q.View == schema.ViewFull {
			lines = append(lines, head+". The latest: "+phraseOf(l.Instance, pairs(r.decode(l.Attributes), " "), traceOf(l)))
			lines = append(lines, quoted(logline.ClipMiddle(l.Message, textBudget(b)*2/3))...)
		} else {
			lines = append(lines, head+": "+logline.Excerpt(l.Message, q.Text))
		}
		if len(q.GroupBy) > 0 {
			lines = append(lines, "  "+countSlices(c, g.all, func(l *schema.Log) string { return r.ofLog(l).slice(q.GroupBy) }))
		}
	}
	return lines
}

func traceOf(l *schema.Log) string {
	if l.TraceID == "" {
		return ""
	}
	return "trace_id=" + l.TraceID
}

// head says when, where and how often the lines were written.
func (g logGroup) head(c comparison, withNode bool) string {
	l := g.latest()
	when, counts := clock(g.lines[0].Time), ""
	if len(g.lines) > 1 {
		when += "-" + clock(l.Time)
	}
	if len(g.all) > 1 || g.now == 0 {
		counts = g.counts(c)
	}
	return phraseOf(when, g.place(withNode), l.Level, counts)
}

func (g logGroup) counts(c comparison) string {
	if g.outside > 0 {
		return fmt.Sprintf("%s and x%d outside both", c.counts(g.now, g.usual), g.outside)
	}
	return c.counts(g.now, g.usual)
}

// place names the node if that is wanted, and the instance if only one wrote the lines.
func (g logGroup) place(withNode bool) string {
	var node, instance string
	l := g.latest()
	if withNode {
		node = l.Node
	}
	if l.Instance != "" && len(g.lines) > 2 && !slices.ContainsFunc(g.lines, func(other *schema.Log) bool { return other.Instance != l.Instance }) {
		instance = "on " + l.Instance
	}
	return phraseOf(node, instance)
}

// countSlices counts lines by a slice, the largest first.
func countSlices(c comparison, lines []*schema.Log, sliceOf func(*schema.Log) string) string {
	groups := groupBy(lines, sliceOf)
	slices.SortStableFunc(groups, func(a, b []*schema.Log) int { return len(b) - len(a) })
	return list(each(groups, func(group []*schema.Log) string {
		return sliceOf(group[0]) + " " + c.counts(countLines(c, group))
	}), maxList)
}

// sampleLogs takes the latest lines of each group in turn, so that chatter does
// not crowd out a rare line. It returns them oldest first, and counts all.
func sampleLogs(groups []logGroup, limit, length int) (rows []schema.Log, all int) {
	for _, g := range groups {
		all += len(g.lines)
	}
	for age := 1; len(rows) < min(all, limit); age++ {
		for _, g := range groups {
			if age <= len(g.lines) && len(rows) < limit {
				l := *g.lines[len(g.lines)-age]
				l.Message = logline.ClipMiddle(l.Message, length)
				rows = append(rows, l)
			}
		}
	}
	slices.Reverse(rows)
	slices.SortStableFunc(rows, func(a, b schema.Log) int { return cmp.Compare(a.Time, b.Time) })
	return rows, all
}
