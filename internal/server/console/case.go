package console

import (
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

const (
	// graphNodes keeps a graph to about one screen, which a production system fits.
	graphNodes      = 100
	wholeGraphNodes = 600
)

// A caseView is a case with one of its signals open.
type caseView struct {
	*openCase
	Row caseRow
	// Links lead from a node's name to its metrics, and from a change's id to its row.
	Links *linker
	Graph graph
	Axis  draw.Axis
	// Notes say what a reader could not guess about the data.
	Notes []string

	Timeline []moment
	LeftOut  int

	HasTruth bool
	// Revealed is nil, and what follows it empty, until the truth is asked for.
	Revealed     *schema.Truth
	Story        []string
	Evidence     []schema.Evidence
	EvidenceLeft int

	Signals []schema.Signal
	Signal  schema.Signal
	Filter  filter
	// Node is the chosen one, if any.
	Node  schema.Node
	Panel any
	// Absent says why the case has none of the signal, whatever the filters.
	Absent string
	Pager  pager
}

func (c *console) showCase(r *http.Request) (Page, error) {
	key, err := keyOf(r.PathValue("id"), r.Form)
	if err != nil {
		return Page{}, err
	}
	here := address{r.URL}
	key.Trial = here.Get("trial")
	open, err := c.cases.open(key)
	if err != nil {
		return Page{}, err
	}
	v := &caseView{openCase: open, Row: rowOf(open.record()), HasTruth: open.truth != nil, Notes: notesOn(open.Case),
		Axis: draw.Axis{History: open.History, Reference: open.Reference, Incident: open.Incident, Page: open.Page.Time}}
	if err := v.readFilter(r.Form); err != nil {
		return Page{}, err
	}
	if elsewhere := v.redirect(here); elsewhere != "" {
		return Page{location: elsewhere}, nil
	}
	if here.On("truth") && v.HasTruth {
		if err := v.reveal(); err != nil {
			return Page{}, err
		}
	}
	targets := nodeTargets(open.Topology, func(node string) string { return here.With("node", node, "signal", "") + "#panel" })
	for _, e := range open.Events {
		if e.ID != "" && targets[e.ID] == "" {
			targets[e.ID] = here.With("moments", "") + "#change-" + url.PathEscape(e.ID)
		}
	}
	v.Links = newLinker(targets)
	// In the graph, a node narrows whichever signal is open.
	narrow := newLinker(nodeTargets(open.Topology, func(node string) string { return here.With("node", node) + "#panel" }))
	v.Graph = graphOf(open.Topology, draw.Marks{Page: open.Page.Node, Truth: v.Revealed, Selected: v.Node.Name}, here, narrow)
	v.addTimeline(r.Form.Get("moments"))
	v.addPanel(r)
	return Page{Template: "case", Title: open.ID, Data: v}, nil
}

// A graph is a call graph on a page.
type graph struct {
	Picture template.HTML
	Links   *linker
	// Toggle leads to the whole graph or, if Whole, to the nearest nodes. It is
	// empty if they are the same.
	Toggle string
	Whole  bool
}

// graphOf cuts a large graph to the nodes nearest the page, unless the parameter graph
// is set. A page that names no node has none nearest, and any may be the cause.
func graphOf(t schema.Topology, marks draw.Marks, here address, links *linker) graph {
	g := graph{Links: links, Whole: true}
	drawn := slices.DeleteFunc(slices.Clone(t.Nodes), func(n schema.Node) bool { return n.Kind == schema.Host })
	_, anchored := t.Node(marks.Page)
	marks.Limit = wholeGraphNodes
	switch {
	case len(drawn) <= graphNodes || !anchored:
	case here.Get("graph") == "whole":
		g.Toggle = here.With("graph", "")
	default:
		g.Toggle, g.Whole, marks.Limit = here.With("graph", "whole"), false, graphNodes
	}
	g.Picture = template.HTML(draw.Graph(t, marks))
	return g
}

func notesOn(c schema.Case) (notes []string) {
	if len(c.Lacks) > 0 {
		notes = append(notes, fmt.Sprintf("The source of this case has no %s, so their absence says nothing about the incident.", text.Or(c.Lacks)))
	}
	if c.ReferenceIsFar() {
		side, gap := "before", c.ReferenceGap()
		if gap < 0 {
			side = "after"
		}
		notes = append(notes, fmt.Sprintf("The reference window, from %s UTC, lies %s %s the incident. The charts leave out the time between.",
			c.Reference.Start.UTC().Format("2 Jan 2006 15:04"), roughly(gap.Abs()), side))
	}
	return notes
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return text.Count(int(d.Round(day)/day), "day")
	case d >= 2*time.Hour:
		return text.Count(int(d.Round(time.Hour)/time.Hour), "hour")
	}
	return text.Count(int(d.Round(time.Minute)/time.Minute), "minute")
}

func (v *caseView) reveal() error {
	v.Revealed, v.Axis.Onset, v.Evidence = v.truth, v.truth.Onset, slices.Clone(v.truth.Evidence)
	for _, hop := range v.truth.Hops {
		v.Evidence = append(v.Evidence, hop.Evidence)
	}
	v.EvidenceLeft = len(v.evidenceIn(*v.Bundle))
	// The rivals have a table of their own.
	told := *v.truth
	told.Rivals = nil
	var story strings.Builder
	err := report.ExplainTruth(&story, &told)
	for line := range strings.Lines(story.String()) {
		if fact, indented := strings.CutPrefix(line, "  "); indented {
			v.Story = append(v.Story, fact)
		}
	}
	return err
}

// evidenceIn returns the revealed evidence that some rows hold.
func (v *caseView) evidenceIn(rows schema.Bundle) (found []schema.Evidence) {
	for _, e := range v.Evidence {
		if query.HasEvidence(&rows, e) {
			found = append(found, e)
		}
	}
	return found
}

func (v *caseView) isEvidence(rows schema.Telemetry) bool {
	return len(v.evidenceIn(schema.Bundle{Telemetry: rows})) > 0
}

// TitleOf returns the title of a listed change.
func (v *caseView) TitleOf(id string) string {
	if i := slices.IndexFunc(v.Events, func(e schema.Event) bool { return e.ID == id }); i >= 0 {
		return v.Events[i].Message
	}
	return ""
}

// spellPairs gives "key=value" for each, in order.
func spellPairs(pairs map[string]string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		parts = append(parts, key+"="+pairs[key])
	}
	return text.Clip(strings.Join(parts, " "), messageBytes)
}
