package console

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// A diagnosis is a trial in which a person is the agent. They see what it would
// see, and spend the same budget.
type diagnosis struct {
	console *console
	task    task
	open    *openCase
	first   schema.Observation
	budget  *transport.Budget
	started time.Time
	steps   []schema.Step
	// node is the one last asked about.
	node  string
	story template.HTML
}

func (c *console) newDiagnosis(t task) (game, error) {
	open, err := c.cases.open(t.caseKey)
	if err != nil {
		return nil, err
	}
	d := &diagnosis{console: c, task: t, open: open, started: time.Now(), budget: transport.NewBudget(open.Bundle, c.rounds()),
		first: query.Observe(open.Bundle, schema.Interactive, open.faultKinds, c.rounds())}
	d.budget.OnStep = func(s schema.Step) { d.steps = append(d.steps, s) }
	return d, nil
}

func (d *diagnosis) Done() bool          { return d.story != "" }
func (d *diagnosis) anew() (game, error) { return d.console.newDiagnosis(d.task) }

func (d *diagnosis) move(ctx context.Context, form url.Values) (err error) {
	switch {
	case form.Has("answer"):
		return d.answer(form)
	case form.Has("raw") && field(form, "raw") == "":
		return refuse(http.StatusBadRequest, "write a query, such as: logs %s", cmp.Or(d.open.Page.Node, "NODE"))
	case form.Has("raw"):
		_, err = d.budget.Ask(ctx, field(form, "raw"))
	case len(form["signal"]) == 0 || len(form["signal"]) > schema.MaxQueries:
		return refuse(http.StatusBadRequest, "tick 1 to %d signals", schema.MaxQueries)
	default:
		d.node = form.Get("node")
		var queries []schema.Query
		for _, signal := range form["signal"] {
			queries = append(queries, schema.Query{Signal: schema.Signal(signal), Node: d.node})
		}
		_, err = d.budget.Supplement(ctx, queries...)
	}
	if errors.Is(err, adapter.ErrNoRounds) {
		return refuse(http.StatusConflict, "no round is left: give your answer")
	}
	return err
}

// answerOf reads the fields cause and change, of which there is a pair for each cause.
func answerOf(form url.Values) (*schema.Diagnosis, error) {
	answer := &schema.Diagnosis{}
	for i, cause := range form["cause"] {
		// A node's option has a prefix, since a node may have any name.
		node, named := strings.CutPrefix(cause, "node:")
		var change string
		if i < len(form["change"]) {
			change = form["change"][i]
		}
		switch {
		case i == 0 && cause == "none":
			answer.NoFault, answer.Change = true, change
		case i == 0 && named:
			answer.RootCause, answer.Change, answer.FaultKind = node, change, form.Get("kind")
		case named && answer.NoFault:
			return nil, refuse(http.StatusBadRequest, "an answer of no fault cannot have further causes")
		case named:
			answer.OtherCauses, answer.OtherChanges = append(answer.OtherCauses, node), append(answer.OtherChanges, change)
		case change != "":
			return nil, refuse(http.StatusBadRequest, "choose the node that %s changed", text.Clip(change, 80))
		}
	}
	if answer.RootCause == "" && !answer.NoFault {
		return nil, refuse(http.StatusBadRequest, "choose a root cause, or say that there is no fault")
	}
	for line := range strings.Lines(form.Get("chain")) {
		if line = strings.TrimSpace(line); line != "" {
			answer.Chain = append(answer.Chain, schema.ChainStep{Text: line})
		}
	}
	return answer, nil
}

func (d *diagnosis) answer(form url.Values) error {
	answer, err := answerOf(form)
	if err != nil {
		return err
	}
	t := schema.Trial{TrialKey: schema.TrialKey{Mode: schema.Diagnose, Condition: d.open.Condition}, Status: schema.Answered, Answer: answer,
		Seconds: time.Since(d.started).Seconds(), EvidenceLost: d.open.truth != nil && query.EvidenceLost(d.open.Bundle, d.open.truth)}
	d.budget.Finish(&t)
	d.story, err = d.console.score(d.open.record(), t)
	return err
}

// changesSeen lists the changes that the player has been shown, node by node. An agent
// has no list of the others either.
func (d *diagnosis) changesSeen() []schema.Event {
	ids, seen := map[string]string{}, map[string]bool{}
	for _, e := range d.open.Events {
		ids[e.ID] = e.ID
	}
	finder := newLinker(ids)
	for _, s := range append([]schema.Step{{Reply: d.first.Text}}, d.steps...) {
		for _, p := range finder.split(s.Reply) {
			seen[p.target] = true
		}
	}
	changes := slices.DeleteFunc(slices.Clone(d.open.Events), func(e schema.Event) bool { return e.ID == "" || !seen[e.ID] })
	slices.SortStableFunc(changes, func(a, b schema.Event) int { return cmp.Compare(a.Node, b.Node) })
	return changes
}

func (d *diagnosis) page(here address) Page {
	t := d.task
	t.Condition = d.open.Condition
	v := viewOf(t, d.open.Case, turnsOf(d.steps), d.story, func(node string) string { return here.With("node", node, "stale", "") + "#move" })
	return Page{Template: "diagnosis", Title: "Diagnose", Data: struct {
		gameView
		First schema.Observation
		Graph graph
		Nodes []string
		Node  string
		Left  int
		// ListsChanges is set if an answer can name a change.
		ListsChanges bool
		Changes      []schema.Event
	}{
		gameView: v, First: d.first, Graph: graphOf(d.open.Topology, draw.Marks{Page: d.open.Page.Node}, here, v.Links),
		Nodes: d.open.Nodes(), Node: cmp.Or(here.Get("node"), d.node), Left: d.first.MaxRounds - len(d.steps),
		ListsChanges: d.open.Format >= 2, Changes: d.changesSeen(),
	}}
}

func turnsOf(steps []schema.Step) (turns []turn) {
	for i, s := range steps {
		turns = append(turns, turnOf(i+1, s))
	}
	return turns
}

func turnOf(number int, s schema.Step) turn {
	return turn{Number: number, Asked: text.Clip(text.Request(s.Request), messageBytes), Reply: s.Reply}
}
