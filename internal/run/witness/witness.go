// Package witness notes which nodes, and which of the proven evidence, each reply of a
// trial showed. Citations can then be scored from the results alone.
//
// It sees the truth, and tells the agent nothing.
package witness

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// A Brief is what to look for in the trials of one case under one condition.
type Brief struct {
	truth    *schema.Truth
	evidence []schema.Evidence
	// available indexes the evidence that the bundle holds.
	available []int
	// slowUS maps each node of a cause to the duration from which its spans are unusual.
	slowUS map[string]int64
}

// NewBrief takes a bundle whose times are those of the truth.
func NewBrief(b *schema.Bundle, truth *schema.Truth) *Brief {
	brief := &Brief{truth: truth, evidence: slices.Clone(truth.Evidence), slowUS: map[string]int64{}}
	for _, hop := range truth.Hops {
		brief.evidence = append(brief.evidence, hop.Evidence)
	}
	for i, e := range brief.evidence {
		if query.HasEvidence(b, e) {
			brief.available = append(brief.available, i)
		}
	}
	for _, root := range slices.Concat(truth.RootCauses, slices.Concat(truth.AlsoAccepted...)) {
		brief.slowUS[root.Node] = 0
	}
	for i := range b.Traces {
		s := &b.Traces[i]
		for _, node := range [...]string{s.Node, s.Peer} {
			if slow, isCause := brief.slowUS[node]; isCause && b.Reference.Contains(s.Start) {
				brief.slowUS[node] = max(slow, 2*s.DurationUS)
			}
		}
	}
	return brief
}

// A Witness follows one trial. It is not safe for concurrent use.
type Witness struct {
	*Brief
	shown   *schema.Case
	shift   time.Duration
	replies map[string]*reply
	seen    map[string]bool
}

type reply struct {
	nodes    map[string]bool
	evidence []int
	// summaries are the texts that describe nodes without giving their rows.
	summaries []string
}

// Watch starts on a trial that shows the case with shift added to its times.
func (b *Brief) Watch(shown *schema.Case, shift time.Duration) *Witness {
	return &Witness{Brief: b, shown: shown, shift: shift, replies: map[string]*reply{}, seen: map[string]bool{}}
}

// Note takes in a reply. A result with no query counts by its rows alone.
func (w *Witness) Note(id string, results []schema.Result) {
	r := &reply{nodes: map[string]bool{}}
	w.replies[id] = r
	for _, result := range results {
		if result.Error != "" {
			continue
		}
		r.noteNodes(result)
		w.noteSpans(result.Traces)
		for _, i := range w.available {
			if !slices.Contains(r.evidence, i) && w.shows(result, w.evidence[i]) {
				r.evidence = append(r.evidence, i)
				w.seen[w.subject(i)] = true
			}
		}
	}
}

// subject returns the node that a piece of evidence speaks against.
func (w *Witness) subject(i int) string {
	if hop := i - len(w.truth.Evidence); hop >= 0 {
		return w.truth.Hops[hop].From
	}
	if root := w.evidence[i].Root; root < len(w.truth.RootCauses) {
		return w.truth.RootCauses[root].Node
	}
	return w.evidence[i].Node
}

func (r *reply) noteNodes(result schema.Result) {
	// That a node has no rows says something of it too.
	r.nodes[result.Query.Node] = true
	if q := result.Query; q.Signal != "" && q.Node == "" && q.TraceID == "" {
		r.summaries = append(r.summaries, result.Text)
	}
	for _, s := range result.Metrics {
		r.nodes[s.Node], r.nodes[s.Labels["peer"]] = true, true
	}
	for _, s := range result.Traces {
		r.nodes[s.Node], r.nodes[s.Peer] = true, true
	}
	for _, l := range result.Logs {
		r.nodes[l.Node] = true
	}
	for _, a := range result.Alerts {
		r.nodes[a.Node] = true
	}
	for _, e := range result.Events {
		r.nodes[e.Node] = true
	}
	for _, o := range result.Objects {
		r.nodes[o.Node] = true
	}
	for node := range result.Settings {
		r.nodes[node] = true
	}
	delete(r.nodes, "")
}

// noteSpans is there because the proven evidence is only a selection. A failing span
// is a fair ground for blaming its node.
func (w *Witness) noteSpans(spans []schema.Span) {
	for _, s := range spans {
		for _, node := range [...]string{s.Node, s.Peer} {
			slow, isCause := w.slowUS[node]
			troubled := s.Status == "error" || slow > 0 && s.DurationUS > slow
			if isCause && troubled && w.shown.Incident.Contains(s.Start) {
				w.seen[node] = true
			}
		}
	}
}

// shows looks at the text too, since the rows are a sample and a summary has none.
func (w *Witness) shows(result schema.Result, e schema.Evidence) bool {
	e.Window = schema.Window{Start: e.Window.Start.Add(w.shift), End: e.Window.End.Add(w.shift)}
	q := result.Query
	if q.Signal != "" && q.Signal != e.Signal {
		return false
	}
	rows := &schema.Bundle{Case: *w.shown, Telemetry: result.Telemetry}
	rows.Settings = result.Settings
	if query.HasEvidence(rows, e) {
		return true
	}
	covers := q.Start <= e.Window.End && (q.End == 0 || q.End >= e.Window.Start)
	words := wordsOf(e)
	if q.Signal == "" || !covers || words == nil {
		return false
	}
	// The heading only repeats the query, which the agent wrote.
	_, body, _ := strings.Cut(result.Text, "\n")
	for line := range strings.Lines(body) {
		ofNode := q.Node == e.Node || q.Node == "" && slices.Contains(strings.FieldsFunc(line, endsAName), e.Node)
		if ofNode && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return true
		}
	}
	return false
}

func endsAName(c rune) bool { return strings.ContainsRune(" :,\n", c) }

// wordsOf returns what a line of text must all hold to speak of e, or nil if none can.
func wordsOf(e schema.Evidence) []string {
	sel := e.Selector
	name := map[schema.Signal]string{schema.Metrics: sel.Metric, schema.Logs: sel.Text, schema.Events: cmp.Or(sel.Key, sel.Text)}[e.Signal]
	if name == "" {
		return nil
	}
	return append(slices.Collect(maps.Values(sel.Labels)), name, sel.Instance)
}

// Grounds ends the trial, whose answer has these citations.
func (w *Witness) Grounds(cited []schema.Citation) *schema.Grounds {
	g := &schema.Grounds{Available: w.available}
	for _, node := range slices.Sorted(maps.Keys(w.seen)) {
		if _, isCause := w.slowUS[node]; isCause {
			g.Seen = append(g.Seen, node)
		}
	}
	var resolver *schema.Resolver
	for _, c := range append([]schema.Citation{{Reply: schema.ReplyID(0)}}, cited...) {
		r := w.replies[c.Reply]
		if r == nil {
			continue
		}
		delete(w.replies, c.Reply)
		for _, summary := range r.summaries {
			if resolver == nil {
				resolver = schema.NewResolver(w.shown.Topology)
			}
			_, body, _ := strings.Cut(summary, "\n")
			for _, node := range resolver.Find(body) {
				r.nodes[node] = true
			}
		}
		slices.Sort(r.evidence)
		g.Replies = append(g.Replies, schema.Sighting{Reply: c.Reply, Nodes: slices.Sorted(maps.Keys(r.nodes)), Evidence: r.evidence})
	}
	return g
}
