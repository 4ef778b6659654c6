package console

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/schema"
)

// A live game is a remediation or a triage episode.
type live struct {
	console  *console
	task     task
	incident *episode.Case
	options  episode.Options
	// noise is nil on a clean case.
	noise *episode.Noise

	episode.Episode
	briefing string
	started  time.Time
	turns    []turn
	// keys are the settings and changes that the player has seen, and last their latest use of the builder.
	keys  map[string]bool
	last  schema.Move
	story template.HTML
}

func (c *console) newLive(ctx context.Context, t task) (_ game, err error) {
	g := &live{console: c, task: t, options: episode.Options{Guard: t.Guard}}
	if t.ID == "" {
		g.incident, err = c.tasks.ForTriage(ctx, t.Seed)
	} else {
		var open *openCase
		if open, err = c.cases.open(t.caseKey); err != nil {
			return nil, err
		}
		if open.Condition != (schema.Condition{}) {
			g.noise = &episode.Noise{Condition: open.Condition, Digest: open.digest}
			g.task.Condition, g.options.Degrade = open.Condition, g.noise.Apply
		}
		if !open.Simulated() {
			return nil, errNotLive(t.ID)
		}
		g.incident, err = episode.Revive(open.truth)
	}
	if err != nil {
		return nil, err
	}
	return g.anew()
}

func errNotLive(id string) error {
	return refuse(http.StatusBadRequest, "case %s was not simulated, or has no truth, so it can be diagnosed but not played live", id)
}

func (g *live) anew() (game, error) {
	e, err := g.incident.Start(g.task.Mode, g.options)
	if err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	return &live{console: g.console, task: g.task, incident: g.incident, options: g.options, noise: g.noise,
		Episode: e, briefing: e.State().Text(), started: time.Now(), keys: map[string]bool{}, last: schema.Move{Type: schema.CheckStatus}}, nil
}

func (g *live) Done() bool { return g.State().Done() }

// checkFilled refuses a built action with a blank where it needs a value, which the
// episode would count as a step.
func (g *live) checkFilled(form url.Values) error {
	needed, tools := []string{"value"}, g.incident.Tools(g.options.Guard)
	if i := slices.IndexFunc(tools, func(t episode.Tool) bool { return t.Name == form.Get("action_type") }); i >= 0 {
		needed = tools[i].Args[:tools[i].Needs]
	}
	for _, name := range needed {
		if field(form, name) == "" {
			return refuse(http.StatusBadRequest, "fill in the %s: no step was spent", strings.ReplaceAll(name, "_", " "))
		}
	}
	return nil
}

func (g *live) move(_ context.Context, form url.Values) error {
	var action any = field(form, "raw")
	if form.Has("action_type") {
		g.last = schema.Move{Type: form.Get("action_type"), Service: form.Get("service"), Key: field(form, "key"),
			RootCause: field(form, "root_cause"), Fix: field(form, "fix"), Reason: field(form, "reason"), Query: field(form, "query")}
		if value := field(form, "value"); value != "" {
			g.last.Value = value
		}
		if err := g.checkFilled(form); err != nil {
			return err
		}
		action = g.last
	} else if action == "" {
		return refuse(http.StatusBadRequest, "write an action, or build one")
	}
	before := g.State()
	reward, err := g.Act(action)
	if err != nil {
		return err
	}
	state := g.State()
	if s := state.Situation; s != nil {
		played := turn{Asked: *s.LastAction, Reply: s.Text}
		if s.Step > before.Situation.Step {
			played.Number = s.Step
		}
		g.turns = append(g.turns, played)
		for key := range s.LastResult.Details.Settings {
			g.keys[key] = true
		}
		for _, e := range s.LastResult.Details.Events {
			if e.ID != "" {
				g.keys[e.ID] = true
			}
		}
	} else {
		entry := state.Ticket.History[len(state.Ticket.History)-1]
		g.turns = append(g.turns, turn{Number: len(g.turns) + 1, Asked: fmt.Sprintf("%s(%s)", entry.Type, entry.Value), Reply: entry.Result, Reward: reward})
	}
	if !state.Done() {
		return nil
	}
	played, frozen := g.Trajectory(), g.incident.Frozen()
	record := schema.CaseRecord{ID: g.task.ID, Page: frozen.Page, Topology: frozen.Topology, Truth: played.Truth}
	if record.ID == "" {
		record.ID = fmt.Sprint("of seed ", g.task.Seed)
	}
	t := schema.Trial{TrialKey: schema.TrialKey{Mode: g.task.Mode, Condition: g.task.Condition}, Status: schema.Answered, Episode: played.Outcome, Seconds: time.Since(g.started).Seconds()}
	if played.RootCause != "" {
		t.Answer = &schema.Diagnosis{RootCause: played.RootCause}
	}
	g.story, err = g.console.score(record, t)
	return err
}

// A liveView is what the pages of both kinds of episode show.
type liveView struct {
	gameView
	Verdict      string
	Parts        []schema.Reward
	Budget, Left int
}

func (g *live) page(here address) Page {
	state, played := g.State(), g.Trajectory()
	choose := func(node string) string { return here.With("service", node, "stale", "") + "#move" }
	if state.Ticket != nil {
		// A triage has no node to choose.
		choose = func(string) string { return "" }
	}
	v := liveView{gameView: viewOf(g.task, g.incident.Frozen(), g.turns, g.story, choose), Verdict: verdictOf(state, played.Outcome), Parts: partsOf(played.Outcome)}
	v.Played = &played
	if state.Ticket != nil {
		return g.triagePage(v, state.Ticket)
	}
	return g.remediationPage(v, state.Situation, here)
}

func (g *live) triagePage(v liveView, t *schema.Ticket) Page {
	e := g.Episode.(*episode.Triage)
	v.Budget, v.Left = e.Budget(), e.Budget()-len(t.History)
	return Page{Template: "triage", Title: "Triage", Data: struct {
		liveView
		Ticket *schema.Ticket
		Rule   string
		Grade  episode.Grade
	}{v, t, episode.SeverityRule, e.Grade()}}
}

func (g *live) remediationPage(v liveView, s *schema.Situation, here address) Page {
	v.Page, v.Budget, v.Left = s.Page, s.Step+s.StepsRemaining, s.StepsRemaining
	return Page{Template: "remediation", Title: "Remediate", Data: struct {
		liveView
		Situation                 *schema.Situation
		Briefing, Action, Service string
		Tools                     []episode.Tool
		Nodes, Instances, Keys    []string
		Graph                     graph
	}{
		liveView: v, Situation: s, Briefing: g.briefing, Action: g.last.Type, Service: cmp.Or(here.Get("service"), g.last.Service, s.Page.Node),
		Tools: g.incident.Tools(g.options.Guard), Nodes: nodeNames(s.Topology), Instances: slices.Sorted(maps.Keys(instancesOf(s.Topology))),
		Keys: slices.Sorted(maps.Keys(g.keys)), Graph: graphOf(s.Topology, draw.Marks{Page: s.Page.Node}, here, v.Links),
	}}
}

// verdictOf says how an episode ended. A triage can resolve its alert at a second try,
// and still fail.
func verdictOf(state schema.State, outcome *schema.Episode) string {
	switch {
	case outcome == nil:
		return ""
	case outcome.Success:
		return "Resolved"
	case state.Ticket != nil && state.Ticket.Status == "resolved":
		return "Resolved, but after a mistake: " + outcome.Failure
	}
	return "Not resolved: " + outcome.Failure
}

// partsOf adds up the gains and penalties of each name.
func partsOf(outcome *schema.Episode) (parts []schema.Reward) {
	if outcome == nil {
		return nil
	}
	for _, r := range outcome.Rewards {
		if i := slices.IndexFunc(parts, func(p schema.Reward) bool { return p.Name == r.Name }); i >= 0 {
			parts[i].Value += r.Value
		} else {
			parts = append(parts, r)
		}
	}
	return parts
}

func (c *console) saveTrajectory(w http.ResponseWriter, r *http.Request) {
	var data []byte
	err := session.Use(c.sessions, r.PathValue("id"), func(s *sitting) (err error) {
		g, isEpisode := s.game.(*live)
		if !isEpisode {
			return refuse(http.StatusNotFound, "only a remediation or a triage has a trajectory")
		}
		played := g.Trajectory()
		played.Noise = g.noise
		data, err = json.MarshalIndent(played, "", "  ")
		return err
	})
	if err != nil {
		Failure(statusOf(err), err.Error()).ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", `attachment; filename="trajectory.json"`)
	_, _ = w.Write(append(data, '\n'))
}
