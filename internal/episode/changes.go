package episode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// maxUndoings is how many listed changes an episode may take back. Most are harmless to
// undo, so without a bound an agent could try them all and watch the page.
const maxUndoings = 3

// listsChanges reports whether the case has changes with ids, guilty or not.
func (c *Case) listsChanges() bool { return c.incident.Bundle.Format >= 2 }

// standing reports whether an event is a listed change that nobody has taken back.
func standing(e schema.Event, events []schema.Event) bool {
	undoes := func(other schema.Event) bool { return other.Details.Get(schema.DetailUndoes) == e.ID }
	return e.ID != "" && e.Kind != schema.EventRollback && !slices.ContainsFunc(events, undoes)
}

// undoing completes a move that takes back a change. Whether it is refused depends only
// on what the agent can see.
func (e *Remediation) undoing(m schema.Move) (schema.Move, error) {
	events := e.sim.Events()
	at := slices.IndexFunc(events, func(v schema.Event) bool { return v.ID != "" && strings.EqualFold(v.ID, m.Key) })
	var made int
	for _, w := range e.writes {
		if w.move.Type == schema.UndoChange {
			made++
		}
	}
	switch {
	case at < 0:
		return m, fmt.Errorf("no change has the id %q (query(events) lists them)", text.Clip(m.Key, maxName))
	case events[at].Kind == schema.EventRollback:
		return m, fmt.Errorf("%s undid another change, and cannot be undone itself", events[at].ID)
	case !standing(events[at], events):
		return m, fmt.Errorf("%s has been undone already", events[at].ID)
	case made == maxUndoings:
		return m, fmt.Errorf("%d changes have been undone, and no more may be", maxUndoings)
	}
	m.Type, m.Service, m.Key = schema.UndoChange, events[at].Node, events[at].ID
	return m, nil
}

// latestRelease returns the id of the change that a rollback of a node takes back, or "".
func (e *Remediation) latestRelease(node string) string {
	events := e.sim.Events()
	for _, v := range slices.Backward(events) {
		isRelease := v.Kind == schema.EventDeployment || v.Kind == schema.EventCanary
		if v.Node == node && isRelease && standing(v, events) {
			return v.ID
		}
	}
	return ""
}

// endsFalsePage reports whether a write took back the change behind a page with no fault.
func (c *Case) endsFalsePage(w *write) bool {
	if len(c.Truth().RootCauses) > 0 || w.move.Type != schema.UndoChange {
		return false
	}
	behind := slices.Concat(c.Truth().AlsoAccepted...)
	return slices.ContainsFunc(behind, func(r schema.RootCause) bool { return r.Change == w.move.Key })
}
