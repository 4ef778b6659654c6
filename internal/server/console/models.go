package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/schema"
)

// maxDuels is low because models cost money.
const maxDuels = 2

// A model is a configured agent that may call one. A page gets its label alone.
type model struct {
	label string
	agent config.Agent
}

func modelsOf(c *config.Config) (models []model, err error) {
	lineup, err := c.Lineup()
	secrets := secret.FromEnvironment()
	for _, a := range lineup {
		if secrets.AddCommand(a.Adapter); a.Paid() {
			models = append(models, model{secrets.Hide(a.Name), a})
		}
	}
	return models, err
}

func (c *console) modelLabels() (labels []string) {
	for _, m := range c.models {
		labels = append(labels, m.label)
	}
	return labels
}

func (c *console) offerDuel(r *http.Request) (Page, error) {
	data := map[string]any{"Picker": c.picker(r.Form.Get("case")), "Models": c.modelLabels(), "Ticket": session.NewID(),
		"Duels": c.duels.list(), "Unwatched": c.unwatched.Seconds()}
	if n := len(c.models); n > 0 {
		data["First"], data["Second"] = c.models[0].label, c.models[min(1, n-1)].label
	}
	return Page{Template: "models", Title: "Models", Live: c.running() > 0, Data: data}, nil
}

func (c *console) running() int {
	return len(slices.DeleteFunc(c.duels.list(), (*duel).Done))
}

func (c *console) startDuel(r *http.Request) (Page, error) {
	t, err := c.taskOf(r.Form)
	if err != nil {
		return Page{}, err
	}
	var pair []model
	for _, label := range r.Form["model"] {
		if i := slices.Index(c.modelLabels(), label); i >= 0 {
			pair = append(pair, c.models[i])
		}
	}
	if len(pair) != 2 || t.Mode == schema.Triage {
		return Page{}, refuse(http.StatusBadRequest, "choose two of the configured models, to diagnose or to remediate")
	}
	open, err := c.cases.open(t.caseKey)
	if err != nil {
		return Page{}, err
	}
	if t.Mode == schema.Remediate && !open.Simulated() {
		return Page{}, errNotLive(t.ID)
	}
	t.Condition = open.Condition

	c.starting.Lock()
	defer c.starting.Unlock()
	for _, d := range c.duels.list() {
		if r.Form.Has("ticket") && d.form == r.Form.Encode() {
			return Page{location: "/models/" + d.ID}, nil
		}
	}
	if c.running() >= maxDuels {
		return Page{}, refuse(http.StatusTooManyRequests, "%d comparisons are running: wait for one, or stop it", maxDuels)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	d := &duel{ID: session.NewID(), Task: t, Labels: [2]string{pair[0].label, pair[1].label}, Started: schema.TimeOf(time.Now()),
		form: r.Form.Encode(), page: open.Page, digest: open.digest, topology: open.Topology, roster: &c.duels, stop: stop}
	d.unwatched = time.AfterFunc(c.unwatched, func() { stop(errUnwatched) })
	if err := c.sessions.Put(d.ID, d); err != nil {
		return Page{}, err
	}
	c.duels.add(d)
	for i, m := range pair {
		c.working.Go(func() { c.contend(ctx, d, i, m) })
	}
	return Page{location: "/models/" + d.ID}, nil
}

func (c *console) showDuel(r *http.Request) (p Page, err error) {
	err = session.Use(c.sessions, r.PathValue("id"), func(d *duel) error {
		d.unwatched.Reset(c.unwatched)
		d.mu.Lock()
		sides := d.sides
		d.mu.Unlock()
		seen := d.Task.seenIn(schema.Trial{TrialKey: schema.TrialKey{Condition: d.Task.Condition},
			ShiftSeconds: cmp.Or(sides[0].shift, disguise.Of(d.digest, d.Task.Condition, 0).ShiftSeconds())})
		p = Page{Template: "duel", Title: "Models", Live: !sides[0].Over || !sides[1].Over, Data: map[string]any{
			"Task": d.Task, "Page": d.page, "Labels": d.Labels, "Sides": sides,
			"Telemetry": seen.address(), "Links": seen.linker(d.topology), "Unwatched": c.unwatched.Seconds(),
		}}
		return nil
	})
	return p, err
}

func (c *console) stopDuel(r *http.Request) (Page, error) {
	id := r.PathValue("id")
	return Page{location: "/models/" + url.PathEscape(id)}, session.Use(c.sessions, id, func(d *duel) error {
		d.stop(errStopped)
		return nil
	})
}
