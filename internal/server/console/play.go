package console

import (
	"context"
	"html/template"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// you is the name of the person at the console, as an agent.
const you = "you"

// A game is a task that a person plays as an agent would.
type game interface {
	session.Session
	// move takes what a form of the game's page sent.
	move(ctx context.Context, form url.Values) error
	page() (Page, error)
	// anew returns the same task from its start.
	anew() (game, error)
}

// A task is what a game or a duel is played on.
type task struct {
	Mode schema.Mode
	caseKey
	Guard string
	// Blind is set if chance picked the case, whose name might give it away.
	Blind bool
}

// A picker offers the cases to play.
type picker struct {
	Shelves []shelf
	Chosen  string
}

// offeredCases bounds each shelf of a picker. The rest are reached through Cases.
const offeredCases = 500

func (c *console) picker(chosen string) picker {
	p := picker{c.shelves(), chosen}
	for i, s := range p.Shelves {
		p.Shelves[i].Rows = s.Rows[:min(len(s.Rows), offeredCases)]
	}
	return p
}

// taskOf reads the parameters mode, guard and case, and those of keyOf.
func (c *console) taskOf(form url.Values) (t task, err error) {
	t.Mode = schema.Mode(form.Get("mode"))
	if modes := []schema.Mode{schema.Diagnose, schema.Remediate, schema.Triage}; !slices.Contains(modes, t.Mode) {
		return t, refuse(http.StatusBadRequest, "unknown mode %q (want %s)", text.Clip(string(t.Mode), 40), text.Or(modes))
	}
	if t.Mode == schema.Remediate {
		t.Guard = form.Get("guard")
	}
	if err := episode.CheckGuard(t.Guard); err != nil {
		return t, refusal{err, http.StatusBadRequest}
	}
	if t.caseKey, err = keyOf(form.Get("case"), form); err != nil || t.ID != "" {
		return t, err
	}
	rows := c.cases.scenarios()
	if t.Mode == schema.Diagnose {
		rows = c.shelves()[0].Rows
	}
	if t.Blind = true; t.Mode != schema.Triage {
		t.ID = rows[rand.IntN(len(rows))].ID
	} else if form.Get("seed") == "" {
		t.Seed = rand.Int64N(1e6)
	}
	return t, nil
}

func (c *console) offerGames(r *http.Request) (Page, error) {
	return Page{Template: "play", Title: "Play", Data: map[string]any{"Picker": c.picker(r.Form.Get("case")), "Rounds": c.rounds()}}, nil
}

// rounds is the budget of the configured agent.
func (c *console) rounds() int { return c.config.Guest("", you).Rounds() }

func (c *console) startGame(r *http.Request) (Page, error) {
	t, err := c.taskOf(r.Form)
	if err != nil {
		return Page{}, err
	}
	id := session.NewID()
	if err := c.sessions.Room(id); err != nil {
		return Page{}, err
	}
	var g game
	if t.Mode == schema.Diagnose {
		g, err = c.newDiagnosis(t)
	} else {
		g, err = c.newLive(r.Context(), t)
	}
	if err != nil {
		return Page{}, err
	}
	return Page{location: "/play/" + id}, c.sessions.Put(id, g)
}

func (c *console) showGame(r *http.Request) (p Page, err error) {
	err = session.Use(c.sessions, r.PathValue("id"), func(g game) error {
		p, err = g.page()
		return err
	})
	return p, err
}

func (c *console) playGame(r *http.Request) (Page, error) {
	id := r.PathValue("id")
	return Page{location: "/play/" + url.PathEscape(id)}, session.Use(c.sessions, id, func(g game) error {
		switch {
		case r.Form.Has("reset"):
			fresh, err := g.anew()
			if err != nil {
				return err
			}
			return c.sessions.Put(id, fresh)
		case g.Done():
			return refuse(http.StatusConflict, "this game is over: reload the page to see how it went, or to play again")
		}
		return g.move(r.Context(), r.Form)
	})
}

// A turn is a request or an action, and what came back.
type turn struct {
	Number       int
	Asked, Reply string
	// Reward is shown where it is known at once.
	Reward float64
}

func newestFirst(turns []turn) []turn {
	turns = slices.Clone(turns)
	slices.Reverse(turns)
	return turns
}

// score tells how a person's trial went, by the code that scores an agent's.
func (c *console) score(record schema.CaseRecord, t schema.Trial) (template.HTML, error) {
	t.Agent, t.Digest, t.Steps = you, record.Digest, nil
	return tell(&schema.Results{
		HopRange: c.config.Evaluation.HopRange, Cases: []schema.CaseRecord{record}, Conditions: []schema.Condition{t.Condition}, Repeats: 1,
		Agents: []schema.AgentRecord{{Name: you, Observation: schema.Interactive, MaxRounds: c.rounds()}},
	}, t)
}

func field(form url.Values, key string) string { return strings.TrimSpace(form.Get(key)) }
