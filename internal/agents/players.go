package agents

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// A policy is a player that makes, for each episode, a function from a state to
// its next move.
type policy func(first schema.State) func(schema.State) schema.Move

func (p policy) Play(ctx context.Context, s schema.State, c adapter.Controls) (err error) {
	for next := p(s); err == nil && !s.Done(); {
		s, err = c.Act(ctx, next(s))
	}
	return err
}

func (p policy) build(Options) (adapter.Player, error) { return p, nil }

// randomMoves draws each move and its arguments evenly from those that it knows
// of. It is seeded from what it observes, so that a run repeats.
func randomMoves(first schema.State) func(schema.State) schema.Move {
	rng := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(first.Text()))))
	pick := func(choices []string) string { return choices[rng.IntN(len(choices))] }
	keys := map[string][]string{}
	var changes []schema.Event
	return func(state schema.State) schema.Move {
		if t := state.Ticket; t != nil {
			return schema.Move{Type: t.Next, Value: pick(t.Choices[t.Next])}
		}
		s := state.Situation
		if r := s.LastResult; r != nil && len(r.Details.Settings) > 0 {
			keys[r.Details.Service] = slices.Sorted(maps.Keys(r.Details.Settings))
		}
		if r := s.LastResult; r != nil {
			changes = append(changes, listed(r.Details.Events)...)
		}
		m := schema.Move{Type: pick(s.AvailableTools), Service: s.Topology.Nodes[rng.IntN(len(s.Topology.Nodes))].Name}
		switch {
		case m.Type == schema.RunQuery:
			m.Query = pick([]string{"metrics", "logs", "traces", "events"}) + " " + m.Service
		case m.Type == schema.UndoChange && len(changes) > 0:
			m.Key = changes[rng.IntN(len(changes))].ID
		case m.Type == schema.UpdateConfig:
			m.Key, m.Value = pick(append([]string{"CPU_LIMIT_MILLICORES"}, keys[m.Service]...)), []any{true, false, 1, 100, 10_000}[rng.IntN(5)]
		}
		return m
	}
}

// restartAll restarts every service that the budget allows, and blames the paged one.
func restartAll(first schema.State) func(schema.State) schema.Move {
	left := slices.DeleteFunc(slices.Clone(first.Situation.Topology.Nodes), func(n schema.Node) bool { return n.Kind == schema.Host })
	return func(state schema.State) (m schema.Move) {
		if s := state.Situation; len(left) == 0 || s.StepsRemaining == 1 {
			return schema.Move{Type: schema.ResolveIncident, RootCause: cmp.Or(s.Page.Node, "unknown"), Fix: "restarted everything"}
		}
		m, left = schema.Move{Type: schema.RestartService, Service: left[0].Name}, left[1:]
		return m
	}
}

// listed keeps the changes that can be undone by their ids.
func listed(events []schema.Event) []schema.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e schema.Event) bool { return e.ID == "" || e.Kind == schema.EventRollback })
}

// undoLatest takes back the changes from before the page, the latest first, and waits two
// minutes after each. It stops when the page clears, or when changes or steps run out.
func undoLatest(first schema.State) func(schema.State) schema.Move {
	const looksAfterUndo = 3
	page := first.Situation.Page
	blamed := cmp.Or(page.Node, "none")
	var left []schema.Event
	var looks int
	return func(state schema.State) schema.Move {
		s := state.Situation
		resolve := schema.Move{Type: schema.ResolveIncident, RootCause: blamed}
		switch {
		case !slices.Contains(s.AvailableTools, schema.UndoChange):
			return resolve
		case s.Step == 0:
			return schema.Move{Type: schema.RunQuery, Query: "events"}
		case s.Step == 1:
			left = slices.DeleteFunc(listed(s.LastResult.Details.Events), func(e schema.Event) bool { return e.Time > page.Time })
		case s.LastResult.Error != nil:
			looks = 0
		case strings.HasPrefix(*s.LastAction, schema.UndoChange):
			blamed, looks = s.LastResult.Details.Service, looksAfterUndo
			resolve.RootCause = blamed
		}
		switch {
		case !s.Paging, s.StepsRemaining == 1, looks == 0 && len(left) == 0:
			return resolve
		case looks > 0:
			looks--
			return schema.Move{Type: schema.CheckStatus, Service: blamed}
		}
		next := left[0]
		left = left[1:]
		return schema.Move{Type: schema.UndoChange, Key: next.ID}
	}
}

// scripted plays the moves that it was handed.
type scripted []schema.Move

func (moves scripted) Play(ctx context.Context, s schema.State, c adapter.Controls) (err error) {
	if len(moves) == 0 {
		return errors.New("scripted needs a case with truth")
	}
	for i := 0; err == nil && i < len(moves) && !s.Done(); i++ {
		s, err = c.Act(ctx, moves[i])
	}
	return err
}
