// Package query decides what an agent sees of a bundle: the first observation,
// and the answer to each query.
//
// Every answer has two forms. The rows are a capped sample of what matched; the
// text condenses all that matched for a prompt. Both are made here, so that no
// transport shows an agent more than another does. The package describes
// telemetry against its reference window and knows nothing of faults.
package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// The caps of one result. docs/queries.md lists them.
const (
	maxSeries  = 80
	maxPoints  = 60 // of one series, in the history, in the reference window and in the rest
	maxSpans   = 400
	maxLogs    = 200
	maxNotices = 100   // alerts, events or objects
	maxMessage = 2000  // bytes of a log line or a span's message
	maxWhole   = 16000 // bytes of a log line in the full view
)

var (
	allSignals = []schema.Signal{schema.Metrics, schema.Traces, schema.Logs, schema.Alerts, schema.Events, schema.Objects, schema.Settings}
	levels     = []string{"debug", "info", "warn", "error"}
)

// RowsNote begins the last line of a result whose rows are a sample.
const RowsNote = "(rows kept: "

// textBudget is the most bytes of a result's text, besides its heading and notes.
// Format 2 has more to tell: history, slices and stack traces.
func textBudget(b *schema.Bundle) int {
	if b.Format >= 2 {
		return 10000
	}
	return 5000
}

// Answer answers one query. A bad query gets a result whose Error says what
// would work; a good one is echoed with its names resolved and without the
// filters that its signal ignores. The rows may share memory with b.
func Answer(b *schema.Bundle, asked schema.Query) schema.Result {
	q, err := normalize(b, asked)
	if err != nil {
		message := text.Line(err.Error())
		return schema.Result{Query: asked, Error: message, Text: "error: " + message + "\n"}
	}
	r := schema.Result{Query: q}
	var lines []string
	var sample sample
	if isSummary(b, q) {
		lines = summarize(b, q)
	} else {
		lines, sample = fillRows(b, &r)
	}
	if len(lines) == 0 {
		lines = []string{"nothing matches"}
		isOfNode := func(s schema.Series) bool { return s.Node == q.Node }
		if q.Signal == schema.Metrics && q.Node != "" && !slices.ContainsFunc(b.Metrics, isOfNode) {
			lines[0] += ": this node has no metrics"
		}
	}
	var out sheet
	out.line(heading(q))
	if q.Node != "" && (b.Format >= 2 || len(b.Topology.Nodes) > maxNodesShown) {
		out.line(neighbours(b.Topology, q.Node))
	}
	r.Truncated = out.lines(lines, textBudget(b))
	if kept := Rows(r); kept < sample.of {
		r.Truncated = true
		out.line(fmt.Sprintf("%s%d of %d %s; the text was written from all of them)", RowsNote, kept, sample.of, sample.what))
	}
	r.Text = out.String()
	return r
}

// isSummary reports whether q gets a line for each node, and no rows.
func isSummary(b *schema.Bundle, q schema.Query) bool {
	switch {
	case q.Node != "" || q.TraceID != "" || q.View != "":
		return false
	case q.Signal == schema.Events:
		return !listsChanges(b)
	}
	return len(q.GroupBy) == 0 || q.Signal == schema.Traces
}

// A sample says how many rows matched, and what they are.
type sample struct {
	of   int
	what string
}

// fillRows sets the rows of r, and describes all that matched.
func fillRows(b *schema.Bundle, r *schema.Result) (lines []string, matched sample) {
	q := r.Query
	switch q.Signal {
	case schema.Metrics:
		trends, points := matchSeries(b, q), maxPoints
		if q.View == schema.ViewPoints {
			points = maxPointsListed
		}
		r.Metrics, matched.of = sampleSeries(b, trends, maxSeries, points)
		return describeMetrics(b, q, trends), sample{matched.of, "points"}
	case schema.Traces:
		traces := matchTraces(b, q)
		r.Traces, matched.of = sampleTraces(traces, focus(b, q), maxSpans)
		return describeTraces(b, q, traces), sample{matched.of, "spans"}
	case schema.Logs:
		groups, length := matchLogs(b, q), maxMessage
		if q.View == schema.ViewFull {
			length = maxWhole
		}
		r.Logs, matched.of = sampleLogs(groups, maxLogs, length)
		return describeLogs(b, q, groups), sample{matched.of, "lines"}
	case schema.Alerts:
		alerts := matchAlerts(b, q)
		r.Alerts = alerts[:min(len(alerts), maxNotices)]
		return each(alerts, describeAlert), sample{len(alerts), "alerts"}
	case schema.Events:
		events := matchEvents(b, q)
		r.Events = sampleEvents(events, maxNotices)
		return describeEvents(b, q, events), sample{len(events), "events"}
	case schema.Objects:
		objects := matchObjects(b, q)
		r.Objects = objects[:min(len(objects), maxNotices)]
		return each(objects, describeObject), sample{len(objects), "states"}
	}
	if settings := b.Settings[q.Node]; len(settings) > 0 {
		r.Settings = schema.NodeSettings{q.Node: settings}
	}
	return describeSettings(b.Settings[q.Node]), sample{}
}

// Rows counts the points, spans, lines, alerts, events, objects and settings of r.
func Rows(r schema.Result) int {
	n := len(r.Traces) + len(r.Logs) + len(r.Alerts) + len(r.Events) + len(r.Objects)
	for _, s := range r.Metrics {
		n += len(s.Values)
	}
	for _, settings := range r.Settings {
		n += len(settings)
	}
	return n
}

func containsFold(s, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(s), strings.ToLower(part))
}

// heading spells q as Parse reads it.
func heading(q schema.Query) string {
	words := []string{"##", string(q.Signal)}
	if q.Node != "" {
		words = append(words, q.Node)
	}
	add := func(set bool, key, value string) {
		if set {
			words = append(words, key+"="+text.Clip(value, maxName))
		}
	}
	add(q.TraceID != "", "trace_id", q.TraceID)
	add(q.Start != 0, "start", q.Start.String())
	add(q.End != 0, "end", q.End.String())
	add(len(q.Metrics) > 0, "metrics", strings.Join(q.Metrics, ","))
	add(q.Level != "", "level", q.Level)
	add(q.Status != "", "status", q.Status)
	add(q.Text != "", "text", `"`+q.Text+`"`)
	add(len(q.Changes) > 0, "changes", strings.Join(q.Changes, ","))
	add(len(q.Where) > 0, "where", `"`+pairs(q.Where, ",")+`"`)
	add(len(q.GroupBy) > 0, "group_by", strings.Join(q.GroupBy, ","))
	add(q.View != "", "view", string(q.View))
	return strings.Join(words, " ")
}
