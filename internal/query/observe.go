package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/schema"
)

// The caps of a first observation's rows.
const (
	firstNodes  = 8 // the paged node and its neighbours
	firstSeries = 30
	firstPoints = 8
	firstSpans  = 90
	firstLogs   = 50
	firstAlerts = 30
)

// Observe returns what an agent has on being paged. Its text is the same in both
// modes, but for the offer of queries. The rows may share memory with b.
func Observe(b *schema.Bundle, mode schema.ObservationMode, faultKinds []string, maxRounds int) schema.Observation {
	obs := schema.Observation{
		Mode: cmp.Or(mode, schema.Interactive), Page: b.Page, Reference: b.Reference, Incident: b.Incident, History: b.History,
		Topology: b.Topology, TraceSampling: b.TraceSampling, Signals: signals(b), FaultKinds: faultKinds, MaxRounds: maxRounds,
	}
	if b.Format >= 2 {
		obs.Format = b.Format
	}
	nodes, near := byDistance(b)

	var out sheet
	out.line("## Page")
	out.line(describeAlert(b.Page))
	if b.Page.Metric != "" {
		out.line("It watches " + b.Page.Metric + ".")
	}
	out.line(describeWindows(b))
	out.section("Task", task(b), 2*maxLine)

	alerts := matchAlerts(b, schema.Query{})
	obs.Alerts = nearestAlerts(b, alerts)
	others := slices.DeleteFunc(slices.Clone(obs.Alerts), b.IsPage)
	// A history has more alerts than fit, and its oldest matter least.
	if b.Format >= 2 {
		slices.Reverse(others)
	}
	out.section(fmt.Sprintf("Other alerts (%d)", len(alerts)-1), each(others, describeAlert), 1200)
	topology, budget := describeTopology(b, nodes)
	out.section(fmt.Sprintf("Nodes (%d)", len(nodes)), topology, budget)

	coarse := firstTrends(b, near)
	out.section("Request metrics near the page", each(coarse, func(t trend) string {
		if t.steady() {
			return t.rows.Node + " " + t.String() + ", steady"
		}
		return t.rows.Node + " " + t.String()
	}), sized(b, 2800, 2200))

	traces := firstTraces(b)
	for _, t := range traces {
		lines := drawTrace(t, 850, false)
		if b.Format >= 2 {
			lines[0] += " (taken by its time, not for what it shows)"
		}
		out.section(lines[0], lines[1:], maxLine)
	}

	logs := groupLogs(b, schema.Query{}, func(l *schema.Log) bool { return near[l.Node] })
	logs = slices.DeleteFunc(logs, func(g logGroup) bool { return g.usual == len(g.lines) })
	if c := compare(b, schema.Query{}); len(logs) > 0 {
		lines := each(logs, func(g logGroup) string { return g.head(c, true) + ": " + logline.Excerpt(g.latest().Message, "") })
		out.section("Logs near the page", append([]string{c.String()}, lines...), sized(b, 2100, 1400))
	}

	if obs.Mode == schema.Full {
		obs.Telemetry, obs.Settings = b.Telemetry, b.Settings
	} else {
		obs.Metrics, _ = sampleSeries(b, coarse, firstSeries, firstPoints)
		obs.Traces, _ = sampleTraces(traces, b.Incident, firstSpans)
		obs.Logs, _ = sampleLogs(logs, firstLogs, maxMessage)
		out.section("Queries", offer(b, maxRounds), 2*maxLine)
	}
	out.section("Fault kinds", packed("", faultKinds), 4000)
	obs.Text = out.String()
	return obs
}

// sized picks the bytes of a section. Format 2 needs room for its task and topology.
func sized(b *schema.Bundle, format1, format2 int) int {
	if b.Format >= 2 {
		return format2
	}
	return format1
}

// firstTrends returns the series that paged, and those of the requests and outcomes of
// the nodes near it.
func firstTrends(b *schema.Bundle, near map[string]bool) []trend {
	pageLabels, long := b.Page.Labels.Map(), hasHistory(b)
	watched := func(s *schema.Series) bool {
		return s.Node == b.Page.Node && s.Name == b.Page.Metric && (b.Format < 2 || facts{own: pageLabels}.match(s.Labels))
	}
	coarse := trends(b, schema.Query{}, func(s *schema.Series) bool {
		peer := count(s.Labels[schema.KeyPeer] != "")
		ofRequests := s.Role() != schema.RoleOther || s.Means().Measure == schema.MeasureOutcomes
		sliced := long && len(s.Labels) > peer
		return near[s.Node] && (watched(s) || ofRequests && !sliced && s.Instance == "" && (s.Node == b.Page.Node || peer == 0))
	})
	// The paged node's own series must survive the cap.
	slices.SortStableFunc(coarse, func(x, y trend) int { return count(watched(&y.rows)) - count(watched(&x.rows)) })
	return coarse[:min(len(coarse), firstSeries)]
}

// firstTraces picks a failed, a slow and an earlier trace in format 1. In format 2 it
// takes the last to begin before the page, whatever it shows.
func firstTraces(b *schema.Bundle) []*trace {
	if b.Format >= 2 {
		q := schema.Query{Node: b.Page.Node, End: b.Page.Time}
		q.TraceID = lastToBegin(b, q)
		return matchTraces(b, q)
	}
	traces := byInterest(matchTraces(b, schema.Query{Node: b.Page.Node}), b.Incident)
	return traces[:min(len(traces), 3)]
}

// lastToBegin returns the id of the trace whose first span that matches is the latest.
func lastToBegin(b *schema.Bundle, q schema.Query) (id string) {
	var ids []string
	began := map[string]schema.Time{}
	for i := range b.Traces {
		s := &b.Traces[i]
		if !spanMatches(s, q) {
			continue
		}
		at, known := began[s.TraceID]
		if !known {
			ids, at = append(ids, s.TraceID), s.Start
		}
		began[s.TraceID] = min(at, s.Start)
	}
	for _, next := range ids {
		if id == "" || began[next] >= began[id] {
			id = next
		}
	}
	return id
}

// nearestAlerts keeps the page and the alerts nearest to it in time, in order.
func nearestAlerts(b *schema.Bundle, alerts []schema.Alert) []schema.Alert {
	page := slices.IndexFunc(alerts, b.IsPage)
	from := max(0, min(page-firstAlerts/2, len(alerts)-firstAlerts))
	return alerts[from:min(from+firstAlerts, len(alerts))]
}
