package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const messageBytes = 4000

// addPanel opens the signal that the request names, with its filters.
func (v *caseView) addPanel(r *http.Request) {
	rows := 0
	switch v.Signal {
	case schema.Metrics:
		rows, v.Panel = len(v.Metrics), v.charts(r)
	case schema.Traces:
		rows, v.Panel = len(v.Traces), v.traces(r)
	case schema.Logs:
		rows, v.Panel = len(v.Logs), v.logs(r)
	case schema.Settings:
		rows, v.Panel = len(v.Settings), v.settings(r)
	case schema.Objects:
		rows, v.Panel = len(v.Objects), v.objects(r)
	}
	switch {
	case rows > 0:
	case slices.Contains(v.Lacks, v.Signal):
		v.Absent = fmt.Sprintf("The source of this case has no %s. Try another signal.", v.Signal)
	case v.MissingRatio > 0:
		v.Absent = fmt.Sprintf("This case has no %s. Try another signal, or less missing data.", v.Signal)
	default:
		v.Absent = fmt.Sprintf("This case has no %s. Try another signal.", v.Signal)
	}
}

// marked is a row that may be evidence.
type marked[T any] struct {
	Row      T
	Evidence bool
}

// pageOf marks the rows, keeps only the evidence if that is asked for, and returns
// one page of them.
func pageOf[T any](v *caseView, r *http.Request, rows []T, size int, isEvidence func(T) bool) (page []marked[T]) {
	onlyEvidence := v.Revealed != nil && address{r.URL}.On("evidence")
	for _, row := range rows {
		m := marked[T]{row, v.Revealed != nil && isEvidence(row)}
		if m.Evidence || !onlyEvidence {
			page = append(page, m)
		}
	}
	page, v.Pager = paged(r, page, size)
	return page
}

// Sampling says why most requests have no trace.
func (v *caseView) Sampling() string {
	switch {
	case len(v.Traces) == 0 || v.TraceSampling == 1:
		return ""
	case v.TraceSampling == 0:
		return "Traces may be sampled, at a rate that the source does not give."
	}
	said := fmt.Sprintf("Traces are sampled: about %s of requests have one.", query.Quantity(v.TraceSampling, "1"))
	if slices.ContainsFunc(v.Traces, func(s schema.Span) bool { return s.Attributes[schema.KeySampleRate] != "" }) {
		said += " They are no even sample: each stands for as many requests as its sample_rate says."
	}
	return said
}

type logPanel struct {
	Lines []logLine
	// Traced of the Matching lines lead to a trace.
	Traced, Matching int
}

type logLine struct {
	*schema.Log
	Text, Pairs      string
	Traced, Evidence bool
}

// logs are newest first, since a case ends with its incident. The lines of one trace
// are shown whatever the other filters.
func (v *caseView) logs(r *http.Request) (p logPanel) {
	q := schema.Query{Node: v.Node.Name, Level: r.Form.Get("level"), Text: v.Filter.Search}
	lines := query.MatchingLogs(v.Bundle, v.Filter.Slice.narrow(q))
	sampled := map[string]bool{}
	for i := range v.Traces {
		sampled[v.Traces[i].TraceID] = true
	}
	traced := slices.DeleteFunc(slices.Clone(lines), func(l *schema.Log) bool { return !sampled[l.TraceID] })
	p.Traced, p.Matching = len(traced), len(lines)
	if id := r.Form.Get("of"); id != "" {
		lines = query.MatchingLogs(v.Bundle, schema.Query{TraceID: id})
	} else if (address{r.URL}).On("traced") {
		lines = traced
	}
	slices.Reverse(lines)
	isEvidence := func(l *schema.Log) bool { return v.isEvidence(schema.Telemetry{Logs: []schema.Log{*l}}) }
	for _, m := range pageOf(v, r, lines, rowsOnPage, isEvidence) {
		p.Lines = append(p.Lines, logLine{Log: m.Row, Text: text.Clip(m.Row.Message, messageBytes), Pairs: spellPairs(m.Row.Attributes.Map()),
			Traced: sampled[m.Row.TraceID], Evidence: m.Evidence})
	}
	return p
}

// keeps reports whether the node and the search admit a row that has this name.
func (v *caseView) keeps(node, name string) bool {
	return cmp.Or(v.Node.Name, node) == node && strings.Contains(strings.ToLower(name), strings.ToLower(v.Filter.Search))
}

type setting struct{ Node, Key, Value string }

func (v *caseView) settings(r *http.Request) []marked[setting] {
	var rows []setting
	for _, node := range slices.Sorted(maps.Keys(v.Settings)) {
		for _, key := range slices.Sorted(maps.Keys(v.Settings[node])) {
			if v.keeps(node, key) {
				rows = append(rows, setting{node, key, fmt.Sprint(v.Settings[node][key])})
			}
		}
	}
	return pageOf(v, r, rows, rowsOnPage, func(s setting) bool {
		return len(v.evidenceIn(schema.Bundle{Case: schema.Case{Settings: schema.NodeSettings{s.Node: {s.Key: s.Value}}}})) > 0
	})
}

// objects has the newest states first.
func (v *caseView) objects(r *http.Request) []marked[schema.Object] {
	rows := slices.DeleteFunc(slices.Clone(v.Objects), func(o schema.Object) bool { return !v.keeps(o.Node, o.Kind+"/"+o.Name) })
	slices.SortStableFunc(rows, func(a, b schema.Object) int { return cmp.Compare(b.Time, a.Time) })
	return pageOf(v, r, rows, rowsOnPage, func(o schema.Object) bool { return v.isEvidence(schema.Telemetry{Objects: []schema.Object{o}}) })
}
