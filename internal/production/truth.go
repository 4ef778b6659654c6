package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// newTruth says what the plan meant to happen. The checks have yet to prove it.
func (a *attempt) newTruth() *schema.Truth {
	cause := a.cause()
	truth := &schema.Truth{
		RootCauses: []schema.RootCause{}, Rivals: a.rivals(),
		Family: cause.kind.Family, Type: cause.kind.Type, Difficulty: a.level, Scenario: cause.kind.Name,
	}
	if !a.hasFault() {
		if part := cause.parts[0]; part.change != nil {
			truth.AlsoAccepted = [][]schema.RootCause{{cause.cause(a.m, part)}}
		}
		return truth
	}
	truth.Onset = a.m.Clock(min(a.onset, a.pagedAt()-sim.Minute/2))
	for _, t := range a.causes() {
		for _, part := range slices.Backward(t.parts) {
			truth.RootCauses = append(truth.RootCauses, t.cause(a.m, part))
		}
		truth.Fix = append(truth.Fix, a.fix(t)...)
		if t != cause {
			truth.Scenario += "+" + t.kind.Name
		}
	}
	if len(cause.parts) > 1 {
		truth.AlsoAccepted = [][]schema.RootCause{truth.RootCauses[:1:1], truth.RootCauses[1:]}
	}
	return truth
}

// rivals lists the other troubles, and the changes that were made to look guilty or that
// lie on the cause's own nodes.
func (a *attempt) rivals() []schema.Rival {
	var rivals []schema.Rival
	isListed := func(c *change) bool { return c.at <= a.faulty.Now() }
	for _, t := range a.troubles[len(a.causes()):] {
		for _, part := range t.parts {
			as := t.cause(a.m, part)
			if part.change == nil || isListed(part.change) {
				rivals = append(rivals, schema.Rival{Node: as.Node, OtherEnd: as.OtherEnd, Kind: as.Kind, Change: as.Change, Sort: t.sort})
			}
		}
	}
	for _, t := range a.causes() {
		if t.sender != nil {
			rivals = append(rivals, schema.Rival{Node: a.m.Nodes[t.Node].Name, Sort: sortVictim})
		}
	}
	for _, c := range a.listed {
		involves := func(t *trouble) bool { return slices.Contains(t.involved(a.m), c.node) }
		tempts := slices.Contains(a.lures, c) || slices.ContainsFunc(a.causes(), involves)
		// The undoing of a change is part of that change's story.
		if tempts && !a.isPartOfTrouble(c) && isListed(c) && c.kind != schema.EventRollback {
			rivals = append(rivals, schema.Rival{Node: a.m.Nodes[c.node].Name, Change: c.id, Sort: sortInnocent})
		}
	}
	return rivals
}

// fix undoes a cause's change, and mends what that leaves behind.
func (a *attempt) fix(t *trouble) []schema.Action {
	last := t.parts[len(t.parts)-1]
	node := a.m.Nodes[last.node].Name
	if last.change == nil || t.kind.Undone.Given() {
		actions := t.fault.Remedies(a.d)
		if t.kind.Fix != "" && len(t.kind.Remedy) == 0 {
			actions[0].Service = node
		}
		return actions
	}
	actions := []schema.Action{{Type: sim.UndoChange, Service: node, Key: last.change.id}}
	if t.accumulates && last.change.only.Release == 0 {
		actions = append(actions, schema.Action{Type: sim.Restart, Service: node})
	}
	return actions
}
