// Package tracewalk is an agent that investigates as an on-call engineer would.
// From the page it goes to the callee that explains the errors or the time, until
// they are a node's own; then it asks whether that node is only the victim of its
// callers or of its host.
//
// It knows no fault kind, log wording or node name. It reads a series by its role,
// and spans where there are no series, so it runs on imported cases too.
package tracewalk

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// Agent implements adapter.Agent.
type Agent struct{}

// An inquiry is the state of one trial.
type inquiry struct {
	schema.Case
	signals []schema.Signal
	// ask spends a round. After the last round or an error it gives nothing, and
	// the walk ends with what it knows.
	ask  func([]schema.Query) schema.Reply
	rows map[string]*schema.Telemetry
	// asked holds the pairs of signal and node that have been.
	asked map[[2]string]bool
	// read holds the replies in which each node was asked about.
	read []schema.Citation
	// trouble is when the paged series was unusual.
	trouble []schema.Window
	// pagedRole is that of the paged series, if it was seen.
	pagedRole schema.Role

	callees, callers map[string][]string
	chain            []schema.ChainStep
	// leads are the callees that were not followed.
	leads []string
}

// Diagnose implements adapter.Agent.
func (Agent) Diagnose(ctx context.Context, obs schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	q := &inquiry{
		Case:    schema.Case{Page: obs.Page, Reference: obs.Reference, Incident: obs.Incident, Topology: obs.Topology},
		signals: obs.Signals, rows: map[string]*schema.Telemetry{}, asked: map[[2]string]bool{},
		trouble: []schema.Window{{Start: obs.Page.Time, End: obs.Incident.End}},
		callees: map[string][]string{}, callers: map[string][]string{},
	}
	for _, e := range obs.Topology.Edges {
		q.callees[e.From], q.callers[e.To] = append(q.callees[e.From], e.To), append(q.callers[e.To], e.From)
	}
	var failure error
	left := obs.MaxRounds
	q.ask = func(queries []schema.Query) schema.Reply {
		if left == 0 || failure != nil {
			return schema.Reply{}
		}
		var reply schema.Reply
		reply, failure = s.Supplement(ctx, queries...)
		left = reply.RoundsLeft
		return reply
	}
	d := q.investigate()
	if failure != nil && !errors.Is(failure, adapter.ErrNoRounds) {
		return schema.Diagnosis{}, failure
	}
	return d, nil
}

func (q *inquiry) investigate() schema.Diagnosis {
	start := q.Page.Node
	if start == "" {
		start = q.mostTroubled()
	}
	if start == "" {
		return schema.Diagnosis{}
	}
	q.visit(start)
	if q.settleTrouble() {
		q.note(start, "it was unusual once, briefly, and has been healthy since")
		return schema.Diagnosis{NoFault: true, Chain: q.chain}
	}
	d := schema.Diagnosis{RootCause: q.follow(start)}
	d.Chain, d.Change = q.chain, q.report(d.RootCause).change
	d.Evidence, d.Edges = q.citations(), q.edges(d.RootCause)
	var path []string
	for _, step := range slices.Backward(q.chain) {
		path = append(path, step.Node)
	}
	for _, node := range append(path, q.leads...) {
		if node != d.RootCause && !slices.Contains(d.Candidates, node) {
			d.Candidates = append(d.Candidates, node)
		}
	}
	return d
}

// settleTrouble finds when the paged series was unusual, and reports whether that
// was a passing blip.
func (q *inquiry) settleTrouble() (blip bool) {
	rows := q.rows[q.Page.Node]
	if rows == nil {
		return false
	}
	for _, s := range rows.Metrics {
		if s.Name != q.Page.Metric {
			continue
		}
		q.pagedRole = s.Role()
		if s.Instance != "" || !maps.Equal(s.Labels, q.pagedLabels(rows.Metrics)) {
			continue
		}
		found, since := episodes(s, q.Case)
		if len(found) == 0 {
			break
		}
		blip = len(found) == 1 && since >= calm && found[0].End.Sub(found[0].Start) < brief
		// What was over before the episode that paged is another matter.
		for len(found) > 1 && found[1].Start <= q.Page.Time {
			found = found[1:]
		}
		q.trouble = found
	}
	return blip
}

// pagedLabels are those of the narrowest series that the page's labels cover. An
// imported alert has others too, such as its job and namespace.
func (q *inquiry) pagedLabels(series []schema.Series) (labels map[string]string) {
	page := q.Page.Labels.Map()
	for _, s := range series {
		covered := s.Name == q.Page.Metric && len(s.Labels) > len(labels)
		for key, value := range s.Labels {
			covered = covered && page[key] == value
		}
		if covered {
			labels = s.Labels
		}
	}
	return labels
}

// mostTroubled picks a start for a page that names no node: among those that
// nothing calls, or failing that among as many as the budget reaches.
func (q *inquiry) mostTroubled() string {
	var entries, all []string
	for _, n := range q.Topology.Nodes {
		all = append(all, n.Name)
		if len(q.callers[n.Name]) == 0 && len(q.callees[n.Name]) > 0 {
			entries = append(entries, n.Name)
		}
	}
	for _, nodes := range [][]string{entries, all} {
		q.fetch(nodes, schema.Metrics)
		if node, _ := best(nodes, func(n string) float64 { return q.report(n).served.severity() }); node != "" {
			return node
		}
	}
	return ""
}

// visit spends a round on all that one node can tell.
func (q *inquiry) visit(node string) *report {
	q.fetch([]string{node}, schema.Metrics, schema.Traces, schema.Logs, schema.Events)
	return q.report(node)
}

// fetch asks for what it has not asked for yet, in as few rounds as it can.
func (q *inquiry) fetch(nodes []string, signals ...schema.Signal) {
	var queries []schema.Query
	for _, node := range nodes {
		for _, signal := range signals {
			if key := [2]string{string(signal), node}; !q.asked[key] && slices.Contains(q.signals, signal) {
				q.asked[key] = true
				queries = append(queries, schema.Query{Signal: signal, Node: node})
				if signal == schema.Logs {
					queries[len(queries)-1].Level = "warn"
				}
			}
		}
	}
	for round := range slices.Chunk(queries, schema.MaxQueries) {
		reply := q.ask(round)
		for i, r := range reply.Results {
			node := round[i].Node
			if c := (schema.Citation{Node: node, Reply: reply.ID}); !slices.Contains(q.read, c) {
				q.read = append(q.read, c)
			}
			if q.rows[node] == nil {
				q.rows[node] = &schema.Telemetry{}
			}
			t := q.rows[node]
			t.Metrics, t.Traces = append(t.Metrics, r.Metrics...), append(t.Traces, r.Traces...)
			t.Logs, t.Events = append(t.Logs, r.Logs...), append(t.Events, r.Events...)
		}
	}
}

func (q *inquiry) report(node string) *report {
	if q.rows[node] == nil {
		return &report{}
	}
	return newReport(node, *q.rows[node], q.Case, q.trouble)
}

func (q *inquiry) note(node, text string) {
	q.chain = append(q.chain, schema.ChainStep{Node: node, Text: text})
}

func (q *inquiry) onChain(node string) bool {
	return slices.ContainsFunc(q.chain, func(s schema.ChainStep) bool { return s.Node == node })
}

// best returns the first node with the highest score above 0, or "".
func best(nodes []string, score func(string) float64) (node string, top float64) {
	for _, n := range nodes {
		if s := score(n); s > top {
			node, top = n, s
		}
	}
	return node, top
}
