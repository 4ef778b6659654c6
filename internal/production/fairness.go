package production

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/internal/ruleout"
	"github.com/rcabench/rcabench/schema"
)

// judged puts a case to the tests that see only its bundle, and returns its truth.
func (a *attempt) judged(b *schema.Bundle) (*schema.Truth, error) {
	tests, err := a.unlistUncleared(b)
	if err != nil {
		return nil, err
	}
	b.Objects = objectsOf(a.faulty, a.listed)
	truth := a.newTruth()
	return truth, judge(tests, truth)
}

// unlistUncleared returns the tests of a bundle in which they clear every harmless change.
func (a *attempt) unlistUncleared(b *schema.Bundle) (*ruleout.Judge, error) {
	for {
		tests, err := ruleout.New(b)
		if err != nil || tests.NoFault().RulesOut() {
			return tests, err
		}
		uncleared := slices.DeleteFunc(slices.Clone(a.listed), func(c *change) bool {
			isInnocent := c.kind != schema.EventRollback && !a.isPartOfTrouble(c) && c.at <= a.faulty.Now()
			return !isInnocent || tests.Change(c.id).RulesOut()
		})
		if len(uncleared) == 0 {
			return tests, nil
		}
		for _, c := range uncleared {
			a.unlist(c, b)
		}
	}
}

func (p *plan) isPartOfTrouble(c *change) bool {
	return slices.ContainsFunc(p.troubles, func(t *trouble) bool { return t.brought(c) })
}

// unlist leaves a harmless change that no test can clear out of the record, as real records
// leave some out. No answer can then name it.
func (a *attempt) unlist(c *change, b *schema.Bundle) {
	isOfIt := func(other *change) bool { return other == c || other.details[schema.DetailUndoes] == c.id }
	for _, other := range a.listed {
		if isOfIt(other) {
			a.faulty.Withdraw(other.id)
		}
	}
	a.listed = slices.DeleteFunc(a.listed, isOfIt)
	b.Events = a.faulty.Events()
	if c.only.Flag == 0 {
		return
	}
	a.m.Flags[c.only.Flag-1].Name = ""
	for i := range b.Traces {
		if span := &b.Traces[i]; span.Node == a.m.Nodes[c.node].Name {
			span.Attributes = maps.Clone(span.Attributes)
			delete(span.Attributes, schema.KeyFlag+c.Flag)
		}
	}
}

// judge notes in the truth what rules out each rival. It returns an error if the tests
// disagree with the truth.
func judge(tests *ruleout.Judge, truth *schema.Truth) error {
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
		case change == "":
			return cmp.Or(tests.Node(node, otherEnd), tests.Unprovoked(node))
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
	tests, err := ruleout.New(b)
	if err != nil {
		return err
	}
	again := *truth
	again.Rivals = slices.Clone(truth.Rivals)
	if err := judge(tests, &again); err != nil {
		return err
	}
	for i, r := range truth.Rivals {
		if found := again.Rivals[i].RuledOutBy; found != r.RuledOutBy {
			return fmt.Errorf("its truth says that %s rules out the rival on %q, and the rows say %s", r.RuledOutBy, r.Node, found)
		}
	}
	return nil
}
