package production

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/ruleout"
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
	truth.Onset, truth.Fix = a.m.Clock(min(a.onset, a.pagedAt()-sim.Minute/2)), a.fix()
	for _, part := range slices.Backward(cause.parts) {
		truth.RootCauses = append(truth.RootCauses, cause.cause(a.m, part))
	}
	if len(truth.RootCauses) > 1 {
		truth.AlsoAccepted = [][]schema.RootCause{truth.RootCauses[:1:1], truth.RootCauses[1:]}
	}
	return truth
}

// rivals lists the other troubles, and the changes that were made to look guilty or that
// lie on the cause's own nodes.
func (a *attempt) rivals() []schema.Rival {
	var rivals []schema.Rival
	isListed := func(c *change) bool { return c.at <= a.faulty.Now() }
	for _, t := range a.troubles[1:] {
		for _, part := range t.parts {
			as := t.cause(a.m, part)
			if part.change == nil || isListed(part.change) {
				rivals = append(rivals, schema.Rival{Node: as.Node, OtherEnd: as.OtherEnd, Kind: as.Kind, Change: as.Change, Sort: t.sort})
			}
		}
	}
	for _, c := range a.listed {
		isGuilty := slices.ContainsFunc(a.cause().parts, func(p part) bool { return p.change == c })
		tempts := slices.Contains(a.lures, c) || slices.Contains(a.cause().involved(a.m), c.node)
		// The undoing of a change is part of that change's story.
		if tempts && !isGuilty && isListed(c) && c.kind != schema.EventRollback {
			rivals = append(rivals, schema.Rival{Node: a.m.Nodes[c.node].Name, Change: c.id, Sort: sortInnocent})
		}
	}
	return rivals
}

// fix undoes the cause's change, and mends what that leaves behind.
func (a *attempt) fix() []schema.Action {
	t := a.cause()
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

// judge puts a case to the tests that see only its bundle, and notes in the truth what
// rules out each rival. It returns an error if they disagree with the truth.
func judge(b *schema.Bundle, truth *schema.Truth) error {
	tests, err := ruleout.New(b)
	if err != nil {
		return err
	}
	noFault := tests.NoFault()
	if noFault.RulesOut() != (len(truth.RootCauses) == 0) {
		return errors.New("the data does not show whether there is a fault")
	}
	test := func(node, otherEnd, change string) ruleout.Verdict {
		switch {
		case noFault.RulesOut():
			return noFault
		case change != "" && otherEnd == "":
			return tests.Change(change)
		}
		return tests.Node(node, otherEnd)
	}
	for _, cause := range truth.RootCauses {
		if v := test(cause.Node, cause.OtherEnd, cause.Change); v.RulesOut() {
			return fmt.Errorf("the test %s rules out the cause", v.Test)
		}
	}
	for i := range truth.Rivals {
		r := &truth.Rivals[i]
		v := test(r.Node, r.OtherEnd, r.Change)
		if !v.RulesOut() {
			return fmt.Errorf("no test rules out a rival (%s)", r.Sort)
		}
		r.RuledOutBy, r.Because = v.Test, v.Because
	}
	return nil
}

// CheckRivals repeats the tests of a case of this version of the suite, and wants the
// verdicts that its truth records. Any other case passes.
func CheckRivals(b *schema.Bundle, truth *schema.Truth) error {
	if r, isProduction := RecipeOf(truth.Recipe); !isProduction || r.Version != Version {
		return nil
	}
	again := *truth
	again.Rivals = slices.Clone(truth.Rivals)
	if err := judge(b, &again); err != nil {
		return err
	}
	for i, r := range truth.Rivals {
		if found := again.Rivals[i].RuledOutBy; found != r.RuledOutBy {
			return fmt.Errorf("its truth says that %s rules out the rival on %q, and the rows say %s", r.RuledOutBy, r.Node, found)
		}
	}
	return nil
}
