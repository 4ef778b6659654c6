package schema

import (
	"errors"
	"fmt"
	"slices"
)

// ValidateTruth reports what [Truth.Validate] does, and a change that t names and
// that b's events do not list.
func (b *Bundle) ValidateTruth(t *Truth) error {
	checkListed := func(what, id string) error {
		if id == "" || slices.ContainsFunc(b.Events, func(e Event) bool { return e.ID == id }) {
			return nil
		}
		return fmt.Errorf("%s names the change %q, which no event has as its id", what, id)
	}
	return errors.Join(
		t.Validate(b.Case),
		checkEach(t.accepted(), func(r *RootCause) error {
			return checkListed("a root cause", r.Change)
		}),
		checkEach(t.Rivals, func(r *Rival) error { return checkListed("a rival", r.Change) }),
	)
}

// Validate reports what t names that c lacks, a chain that leads from no root
// cause to the page, and parts of t that disagree.
func (t *Truth) Validate(c Case) error {
	set := c.Topology.nodeSet()
	return errors.Join(
		t.checkFormat(c.Format),
		checkEach(t.accepted(), func(r *RootCause) error {
			return set.check("a root cause", r.Node, r.OtherEnd)
		}),
		checkEach(t.Chain, func(e *ChainEdge) error {
			return errors.Join(set.check("the chain", e.From), set.check("the chain", e.To))
		}),
		checkEach(t.Fix, func(a *Action) error { return set.checkOptional("the fix", a.Service) }),
		checkEach(t.Distractions, func(d *Distraction) error {
			return set.check("a distraction", d.Node)
		}),
		checkEach(t.Evidence, func(e *Evidence) error { return t.checkEvidence(set, e) }),
		checkEach(t.Hops, func(h *HopEvidence) error { return t.checkHop(set, h) }),
		checkEach(t.Rivals, func(r *Rival) error { return t.checkRival(set, r) }),
		t.checkChain(c.Page.Node),
	)
}

// accepted returns the causes of all the accepted answers.
func (t *Truth) accepted() []RootCause {
	return slices.Concat(t.RootCauses, slices.Concat(t.AlsoAccepted...))
}

func (t *Truth) checkFormat(format int) error {
	switch {
	case format >= 2:
		return nil
	case t.Family != "" || len(t.AlsoAccepted)+len(t.Rivals)+len(t.Hops) > 0:
		return needsFormat2("a truth's family, other answers, rivals or hops")
	case slices.ContainsFunc(t.RootCauses, func(r RootCause) bool { return r.Change != "" }):
		return needsFormat2("a cause's change")
	}
	return nil
}

func (t *Truth) checkEvidence(set nodeSet, e *Evidence) error {
	if e.Root < 0 || e.Root >= len(t.RootCauses) {
		return fmt.Errorf("evidence is of root cause %d, and there are %d", e.Root, len(t.RootCauses))
	}
	return set.check("evidence", e.Node)
}

func (t *Truth) checkHop(set nodeSet, h *HopEvidence) error {
	isEdge := func(e ChainEdge) bool { return e.From == h.From && e.To == h.To }
	if !slices.ContainsFunc(t.Chain, isEdge) {
		return fmt.Errorf("there is evidence for %s to %s, which is no edge of the chain", h.From, h.To)
	}
	return t.checkEvidence(set, &h.Evidence)
}

func (t *Truth) checkRival(set nodeSet, r *Rival) error {
	isItsChange := func(cause RootCause) bool { return cause.Change == r.Change }
	switch {
	case r.Sort == "" || r.RuledOutBy == "":
		return fmt.Errorf("the rival on %q lacks its sort, or the test that rules it out", r.Node)
	case r.Change != "" && slices.ContainsFunc(t.accepted(), isItsChange):
		return fmt.Errorf("the change %q is both a rival and an accepted answer", r.Change)
	}
	return set.check("a rival", r.Node, r.OtherEnd)
}

func (t *Truth) checkChain(paged string) error {
	if len(t.Chain) == 0 || paged == "" {
		return nil
	}
	reached := nodeSet{}
	for _, r := range t.RootCauses {
		reached[r.Node], reached[r.OtherEnd] = true, true
	}
	for grew := true; grew && !reached[paged]; {
		grew = false
		for _, e := range t.Chain {
			if reached[e.From] && !reached[e.To] {
				reached[e.To], grew = true, true
			}
		}
	}
	if !reached[paged] {
		return fmt.Errorf("the chain leads from no root cause to the paged node %q", paged)
	}
	return nil
}
