package console

import (
	"net/http"
	"slices"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	tracesOnPage = 12
	spansOnPage  = 500
)

type tracePanel struct {
	List []traceRow
	// Open is the one whose waterfall is shown, if there are Bars.
	Open    traceRow
	Bars    []bar
	LeftOut int
}

// A traceRow describes a request by its first span.
type traceRow struct {
	*schema.Span
	Spans    int
	Duration string
	// Outcome is "failed", "incomplete" or "". A request can succeed with some Errors.
	Outcome  string
	Errors   int
	Evidence bool
	length   schema.Time
}

type bar struct {
	*schema.Span
	Indent                  int
	From, Width             float64
	Duration, Reason, Pairs string
	Evidence                bool
}

func duration(us int64) string { return query.Quantity(float64(us)/1e6, "s") }

func (v *caseView) isSpanEvidence(s *schema.Span) bool {
	return v.isEvidence(schema.Telemetry{Traces: []schema.Span{*s}})
}

// traces opens the chosen trace whatever the filters, or else the first of the list.
func (v *caseView) traces(r *http.Request) (p tracePanel) {
	q := schema.Query{Node: v.Node.Name, Status: r.Form.Get("status"), Text: v.Filter.Search}
	all := query.MatchingTraces(v.Bundle, v.Filter.Slice.narrow(q))
	page := pageOf(v, r, all, tracesOnPage, func(t []*schema.Span) bool { return slices.ContainsFunc(t, v.isSpanEvidence) })
	for _, m := range page {
		row := traceRowOf(m.Row)
		row.Evidence = m.Evidence
		p.List = append(p.List, row)
	}
	if id := r.Form.Get("trace"); id != "" {
		v.open(&p, slices.Concat(query.MatchingTraces(v.Bundle, schema.Query{TraceID: id})...))
	} else if len(page) > 0 {
		v.open(&p, page[0].Row)
	}
	return p
}

func (v *caseView) open(p *tracePanel, spans []*schema.Span) {
	if len(spans) == 0 {
		return
	}
	p.Open = traceRowOf(spans)
	length := float64(max(p.Open.length, 1))
	query.Walk(spans, func(s *schema.Span, depth int) {
		if len(p.Bars) == spansOnPage {
			p.LeftOut++
			return
		}
		p.Bars = append(p.Bars, bar{
			Span: s, Indent: 10 * min(depth, 16), Evidence: v.isSpanEvidence(s),
			From: min(0.996, float64(s.Start-spans[0].Start)/length), Width: max(0.004, float64(s.DurationUS)/length),
			Duration: duration(s.DurationUS), Reason: text.Clip(s.Message, messageBytes), Pairs: spellPairs(s.Attributes),
		})
	})
}

func traceRowOf(spans []*schema.Span) traceRow {
	root := spans[max(0, slices.IndexFunc(spans, func(s *schema.Span) bool { return s.ParentID == "" }))]
	row := traceRow{Span: root, Spans: len(spans), Duration: duration(root.DurationUS)}
	for _, s := range spans {
		row.length = max(row.length, s.Start+schema.Time(s.DurationUS)-spans[0].Start)
		if s.Status == "error" {
			row.Errors++
		}
	}
	if root.Status == "error" {
		row.Outcome = "failed"
	} else if root.Attributes[schema.KeyResult] == "incomplete" {
		row.Outcome = "incomplete"
	}
	return row
}
