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
	page(here address) Page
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

const listedGames = 20

func (c *console) offerGames(r *http.Request) (Page, error) {
	games := c.games.list()
	data := map[string]any{"Picker": c.picker(r.Form.Get("case")), "Rounds": c.rounds(), "Games": games[:min(len(games), listedGames)]}
	return Page{Template: "play", Title: "Play", Data: data}, nil
}

// rounds is the budget of the configured agent.
func (c *console) rounds() int { return c.config.Guest("", you).Rounds() }

// A gameView is what the pages of all games show.
type gameView struct {
	Task task
	Page schema.Alert
	// Links choose a node for the next move. Once the game is over, they and
	// Telemetry lead to the case.
	Links     *linker
	Telemetry string
	Turns     []turn
	// Story is set once the game is over, and Played for an episode.
	Story  template.HTML
	Played *episode.Trajectory
}

// viewOf takes the address that chooses a node in the game's form.
func viewOf(t task, c schema.Case, turns []turn, story template.HTML, choose func(node string) string) gameView {
	v := gameView{Task: t, Page: c.Page, Turns: newestFirst(turns), Story: story}
	switch {
	case story == "":
		v.Links = newLinker(nodeTargets(c.Topology, choose))
	case t.ID != "":
		v.Links, v.Telemetry = t.linker(c.Topology), t.address("truth", 1)
	}
	return v
}

// A turn is a request or an action, and what came back.
type turn struct {
	// Number is that of the step that it spent, or 0 if it was free.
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
