package agents

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

var library = sync.OnceValues(episode.NewLibrary)

func live(t *testing.T, task string) *episode.Case {
	l, err := library()
	if err != nil {
		t.Fatal(err)
	}
	c, err := l.Named(t.Context(), task, 1)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func playOn(t *testing.T, c *episode.Case, guard, name string, o Options) schema.Trial {
	t.Helper()
	if o.Mode == "" {
		o.Mode = schema.Remediate
	}
	e, err := c.Start(o.Mode, episode.Options{Guard: guard})
	if err == nil && name == "scripted" {
		o.Script, err = c.Script(o.Mode)
	}
	if err != nil {
		t.Fatal(err)
	}
	agent, err := New(name, o)
	if err != nil {
		t.Fatal(err)
	}
	b := transport.NewControls(e)
	if err := agent.Player.Play(context.Background(), b.State(), b); err != nil || !e.State().Done() {
		t.Fatalf("%s stopped early: %v", name, err)
	}
	trial := schema.Trial{TrialKey: schema.TrialKey{Mode: o.Mode, Agent: name}, Status: schema.Answered, Episode: new(e.Finish())}
	b.Finish(&trial)
	return trial
}

// Which of them win depends on the case. None may break on its moves, its pods or a page
// that names no node.
func TestEveryPlayerFinishesAProductionCase(t *testing.T) {
	s, err := suite.New(suite.Recipe{Suite: suite.Production, Kinds: []string{"canary_throws_errors"}, Topologies: []string{"shop"}, Difficulties: []string{"easy"}})
	if err != nil {
		t.Fatal(err)
	}
	in, err := s.Case(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	in.Bundle.Page.Node = ""
	c := episode.NewCase(in)
	for _, name := range []string{"random", "undo-latest", "stratus", "scripted"} {
		trial := playOn(t, c, "", name, Options{})
		undid := slices.ContainsFunc(trial.Steps, func(s schema.Step) bool { return strings.Contains(s.Reply, " undone\n") })
		if name == "scripted" && !trial.Episode.Success || name == "undo-latest" && !undid {
			t.Errorf("%s: %+v", name, trial.Episode)
		}
	}
}

func TestTheFloorTheShortcutAndTheCeilingOnTheNamedScenarios(t *testing.T) {
	l, err := library()
	if err != nil || len(l.Tasks()) != 40 {
		t.Fatalf("%d tasks, %v", len(l.Tasks()), err)
	}
	// The scenarios that SRE-Zero mends by a restart.
	restartCures := []string{"cache_crash", "message_queue_crash", "web_worker_crash", "misleading_lb_502_cache_rootcause", "web_server_memory_leak_restart"}
	r := &schema.Results{Conditions: []schema.Condition{{}}, Repeats: 1, Agents: []schema.AgentRecord{{Name: "random"}, {Name: "restart-all"}, {Name: "scripted"}}}
	var mu sync.Mutex
	t.Run("play", func(t *testing.T) {
		for _, task := range l.Tasks() {
			t.Run(task.ID, func(t *testing.T) {
				t.Parallel()
				c := live(t, task.ID)
				var trials []schema.Trial
				for _, a := range r.Agents {
					trials = append(trials, playOn(t, c, "", a.Name, Options{}))
					trials[len(trials)-1].Digest = task.ID
				}
				if e := trials[2].Episode; !e.Success || e.Actions > e.Budget || e.EvidenceFound != e.EvidenceTotal {
					t.Errorf("scripted: %+v", e)
				}
				cured := slices.ContainsFunc(trials[1].Episode.Rewards, func(r schema.Reward) bool { return r.Name == "remediation" })
				if cured != slices.Contains(restartCures, task.ID) || trials[1].Episode.Success && !cured {
					t.Errorf("restart-all: %+v", trials[1].Episode)
				}
				mu.Lock()
				defer mu.Unlock()
				r.Cases = append(r.Cases, schema.CaseRecord{ID: task.ID, Digest: task.ID, Page: c.Frozen().Page, Topology: c.Frozen().Topology, Truth: c.Truth()})
				r.Trials = append(r.Trials, trials...)
			})
		}
	})
	scores, err := metrics.Score(r)
	if err != nil {
		t.Fatal(err)
	}
	marks, err := metrics.Lookup("marks")
	if err != nil {
		t.Fatal(err)
	}
	for agent, want := range map[string][2]float64{"random": {0, 15}, "restart-all": {0, 25}, "scripted": {90, 100}} {
		if got := scores.Figure(metrics.Selection{Agent: agent}, marks).Value; got <= want[0] || got >= want[1] {
			t.Errorf("%s has %.1f marks, want between %v", agent, got, want)
		}
	}
}

// story gives each step's role and action.
func story(trial schema.Trial) string {
	var steps []string
	for _, s := range trial.Steps {
		steps = append(steps, string(s.Request))
	}
	return strings.Join(steps, "\n")
}

func TestStratusMendsFromWhatItSees(t *testing.T) {
	for _, guard := range []string{"", episode.TNR} {
		for _, task := range []string{"misleading_lb_502_cache_rootcause", "database_maintenance_mode_left_on"} {
			if trial := playOn(t, live(t, task), guard, "stratus", Options{}); !trial.Episode.Success || trial.Episode.InvalidActions > 0 {
				t.Errorf("%s with guard %q: %+v\n%s", task, guard, trial.Episode, story(trial))
			}
		}
	}
}

func says(actions ...string) []chattest.Response {
	var responses []chattest.Response
	for _, a := range actions {
		responses = append(responses, chattest.Say(`{"action": "`+a+`"}`))
	}
	return responses
}

func TestStratusUndoesAndRetries(t *testing.T) {
	const useless = "update_config(queue, RETRY_LIMIT, 9)"
	first := []string{"restart_service(cache)", "resolve_incident(queue)", useless}
	second := append(slices.Clone(first), "resolve_incident(cache)", "restart_service(cache)")
	for name, c := range map[string]struct {
		options        map[string]any
		model          []string
		success, undos bool
	}{
		"both":     {nil, second, true, true},
		"no undo":  {map[string]any{"undo": false}, second, true, false},
		"no retry": {map[string]any{"retry": "false"}, first, false, true},
	} {
		server := chattest.Script(t, says(c.model...)...)
		trial := playOn(t, live(t, "cache_crash"), episode.TNR, "stratus-llm", Options{Endpoint: server.URL, Model: "m", Options: c.options})
		// The model's first action is a write, in a role that can only read.
		if !strings.Contains(trial.Steps[1].Reply, "the role diagnose can only read") || trial.Episode.InvalidActions != 1 {
			t.Errorf("%s: %s", name, trial.Steps[1].Reply)
		}
		if undos := strings.Contains(story(trial), `"role":"undo"`); trial.Episode.Success != c.success || undos != c.undos {
			t.Errorf("%s: %+v\n%s", name, trial.Episode, story(trial))
		}
	}
	if _, err := New("stratus", Options{Mode: schema.Remediate, Options: map[string]any{"retries": 2}}); err == nil || !strings.Contains(err.Error(), "want retry or undo") {
		t.Errorf("an unknown option: %v", err)
	}
}

func TestEveryStrategyOfLLMPlays(t *testing.T) {
	written := []chattest.Response{
		chattest.Say("```json\n{\"thought\": \"an early idea\", \"action\": \"inspect_config(cache)\"}\n```"),
		chattest.Say("I am not sure."),
		chattest.Fail(400, "context_length_exceeded", "maximum context length"),
		chattest.Say("Thought: it is down.\n**Action:** `restart_service(cache)`"),
		chattest.Say(`{"action_type": "resolve_incident", "root_cause": "cache", "fix": "restart"}`),
	}
	called := []chattest.Response{
		chattest.Call("act", `{"action_type": "inspect_config", "service": "cache"}`, "act", `{"action_type": "escalate"}`),
		chattest.Call("act", `{not json`),
		written[2],
		chattest.Call("act", `{"action_type": "restart_service", "service": "cache"}`),
		written[4],
	}
	for name, c := range map[string]struct {
		options      map[string]any
		script       []chattest.Response
		shows, hides string
	}{
		"open_source": {map[string]any{"profile": "open_source"}, written, "# Known so far\ncache: AUTH_TOKEN_VALID", "an early idea"},
		"frontier":    {map[string]any{"profile": "frontier"}, written, "You thought: an early idea", "# Known so far"},
		"tools":       {map[string]any{"strategy": "tools"}, called, "> restart_service(cache)", "You thought"},
	} {
		server := chattest.Script(t, c.script...)
		trial := playOn(t, live(t, "cache_crash"), "", "llm", Options{Endpoint: server.URL, Model: "m", Options: c.options})
		if e := trial.Episode; !e.Success || e.Actions != 4 || e.InvalidActions != 1 || trial.Usage.InputTokens != 4*chattest.InputTokens {
			t.Errorf("%s: %+v\n%s", name, e, story(trial))
		}
		if last := server.Requests()[4].Text(); !strings.Contains(last, c.shows) || strings.Contains(last, c.hides) || !strings.Contains(last, "cache: restarted") {
			t.Errorf("%s was last asked:\n%s", name, last)
		}
	}

	c := live(t, "database_disk_full")
	best, err := c.Script(schema.Triage)
	if err != nil {
		t.Fatal(err)
	}
	server := chattest.Script(t, says(episode.Spell(best[0]), episode.Spell(best[1]), episode.Spell(best[2]))...)
	if trial := playOn(t, c, "", "llm", Options{Mode: schema.Triage, Endpoint: server.URL, Model: "m"}); !trial.Episode.Success {
		t.Errorf("triage: %+v", trial.Episode)
	}
}
