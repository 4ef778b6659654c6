// Package llm is the built-in investigator that a language model drives.
//
// The code decides nothing about the incident. It shows the model the text that
// any agent gets, runs the queries that it asks for, and hands in its answer.
package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// maxCorrections is how many unusable replies in a row get another chance.
const maxCorrections = 2

// An Agent is safe for concurrent trials.
type Agent struct {
	client             *chat.Client
	strategy, prompt   string
	episodePrompt      string
	shortensCutPrompts bool
}

// A turn is one reply of the model, and what it was told in return.
type turn struct {
	reply   chat.Reply
	request request
	// results has a text for each of the request's asks, if a round was spent.
	results []string
	// note says how many rounds are left, or what was wrong with the reply.
	note string
}

// A trial is the state of one investigation.
type trial struct {
	*line
	session     adapter.Session
	observation string
	roundsLeft  int
	// firstBudget stays in the opening, so that the provider can cache what follows it.
	firstBudget string
	turns       []turn
}

// Diagnose implements adapter.Agent.
func (a *Agent) Diagnose(ctx context.Context, obs schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	t := &trial{line: a.newLine(s.ReportUsage), session: s, observation: obs.Text, roundsLeft: obs.MaxRounds}
	if obs.Mode == schema.Full {
		t.observation, t.roundsLeft = everything(obs), 0
	}
	t.firstBudget = RoundsLeft(t.roundsLeft)
	d, err := t.run(ctx, obs.Mode == schema.Full)
	d.Transcript, d.Messages = t.transcript.String(), t.messages()
	return d, err
}

func (t *trial) run(ctx context.Context, full bool) (schema.Diagnosis, error) {
	for corrections := 0; ; {
		reply, err := t.complete(ctx, t.conversation)
		if err != nil {
			return schema.Diagnosis{}, err
		}
		now := turn{reply: reply}
		now.request, err = read(reply)
		if err == nil && now.request.answer != nil {
			t.turns = append(t.turns, now)
			return *now.request.answer, nil
		}
		if err == nil && full {
			err = adapter.ErrNoRounds
		} else if err == nil {
			if now.results, err = t.supplement(ctx, now.request.asks); err != nil && !errors.Is(err, adapter.ErrNoRounds) {
				return schema.Diagnosis{}, err
			}
		}
		switch corrections++; {
		case err == nil:
			corrections, now.note = 0, RoundsLeft(t.roundsLeft)
		case corrections <= maxCorrections:
			now.note = "That reply could not be used: " + err.Error() + "."
			t.note("%s", now.note)
		case errors.Is(err, adapter.ErrNoRounds):
			return schema.Diagnosis{TimedOut: true}, nil
		default:
			return schema.Diagnosis{}, fmt.Errorf("the model gave %d unusable replies in a row: %w; the last was %q", corrections, err, shorten(reply.Content, 300))
		}
		t.turns = append(t.turns, now)
	}
}

// supplement spends one round on as many of the asks as fit, and returns a text
// for each. One that does not parse takes its place in the round, as it would
// coming from any agent.
func (t *trial) supplement(ctx context.Context, asks []ask) ([]string, error) {
	var queries []schema.Query
	var askOf []int
	texts := make([]string, len(asks))
	unreadable := make([]bool, len(asks))
	for i, a := range asks {
		parsed, err := query.Parse(a.text)
		if a.problem != nil {
			err = a.problem
		}
		if err != nil {
			parsed, unreadable[i], texts[i] = []schema.Query{{Signal: "unreadable"}}, true, "error: "+err.Error()+"\n"
		}
		for _, q := range parsed {
			queries, askOf = append(queries, q), append(askOf, i)
		}
	}
	served := min(len(queries), schema.MaxQueries)
	reply, err := t.session.Supplement(ctx, queries[:served]...)
	if err != nil {
		return nil, err
	}
	t.roundsLeft = reply.RoundsLeft
	for i, r := range reply.Results {
		if !unreadable[askOf[i]] {
			texts[askOf[i]] += r.Text
		}
	}
	for i := range texts {
		if texts[i] != "" && !unreadable[i] {
			texts[i] = Citable(reply.ID, texts[i])
		}
	}
	for _, i := range slices.Compact(askOf[served:]) {
		texts[i] += fmt.Sprintf("not run: a round holds %d queries, so %s did not fit\n", schema.MaxQueries, shorten(asks[i].text, 100))
	}
	return texts, nil
}

// everything condenses a whole bundle: the first look, a summary of each signal,
// and then each node in turn, as far as a large prompt holds.
func everything(obs schema.Observation) string {
	const limit = 300_000 // bytes
	b := &schema.Bundle{Telemetry: obs.Telemetry, Case: schema.Case{
		Page: obs.Page, Reference: obs.Reference, Incident: obs.Incident, Topology: obs.Topology, Settings: obs.Settings,
		Format: obs.Format, History: obs.History, TraceSampling: obs.TraceSampling,
	}}
	var out strings.Builder
	out.WriteString(obs.Text)
	for _, node := range append([]schema.Node{{}}, obs.Topology.Nodes...) {
		if out.Len() > limit {
			return out.String() + "\n(cut: the other nodes do not fit)\n"
		}
		for _, signal := range obs.Signals {
			if r := query.Answer(b, schema.Query{Signal: signal, Node: node.Name}); node.Name == "" || query.Rows(r) > 0 {
				out.WriteString("\n" + r.Text)
			}
		}
	}
	return out.String()
}
