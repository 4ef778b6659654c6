package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// The sorts of rival.
const (
	sortClose       = "close"
	sortChronic     = "chronic"
	sortElsewhere   = "elsewhere"
	sortLater       = "later"
	sortOverlapping = "overlapping"
	sortSlight      = "slight"
	sortVictim      = "victim"
	sortCleared     = "cleared"
	sortInnocent    = "innocent_change"
)

func (p *plan) drawSorts() []string {
	other := func() string { return scenario.Pick(p.d, []string{sortChronic, sortElsewhere, sortLater}) }
	switch p.level {
	case scenario.Easy:
		return []string{other()}[:p.d.Below(2)]
	case scenario.Medium:
		return []string{sortClose, other(), other()}[:2+p.d.Below(2)]
	}
	sorts := []string{sortClose, sortClose, sortElsewhere, other(), other()}[:4+p.d.Below(2)]
	// Those that are there already take the places of the last.
	return sorts[:max(len(sorts)-len(p.troubles)+len(p.causes()), 2)]
}

// rivalDraws is how many kinds are tried for one rival.
const rivalDraws = 60

// addRival draws a trouble as the cause was drawn, among those that spare the page.
func (p *plan) addRival(sort string) {
	starts := map[string][2]int64{
		sortClose: {-150, -15}, sortElsewhere: {-120, 60}, sortLater: {30, 120}, sortChronic: {-5000, -900},
	}
	start := p.onset + p.d.Seconds(starts[sort][0], starts[sort][1])
	for range rivalDraws {
		k := p.drawRivalKind()
		if sort == sortChronic && k.Fuse.Given() {
			continue
		}
		for _, c := range p.candidates(k) {
			onPath := slices.ContainsFunc(c.involved(p.m), func(node int32) bool { return p.page.passes(p.m, node) })
			if (onPath || sort != sortClose) && p.sparesThePage(c) && len(p.breaches(c)) > 0 {
				p.addTrouble(c, sort, start)
				return
			}
		}
	}
	if sort == sortClose {
		p.addRival(sortElsewhere)
	}
}

// mayBeRival leaves out a peak, which is everyone's, and the kinds that are stories of the
// page itself: that it is false, or follows a mitigation.
func mayBeRival(k *scenario.Kind) bool {
	return !k.Peak.Given() && k.Family != scenario.NoFault && k.Family != scenario.Responder
}

// drawRivalKind gives each family its turn, as the suite does for causes.
func (p *plan) drawRivalKind() *scenario.Kind {
	for {
		family := scenario.Pick(p.d, slices.Concat(scenario.Families, []string{scenario.Direct}))
		kinds := slices.DeleteFunc(slices.Clone(p.catalogue.Kinds), func(k *scenario.Kind) bool {
			return k.Family != family || !mayBeRival(k)
		})
		if len(kinds) > 0 {
			return scenario.Pick(p.d, kinds)
		}
	}
}

// sparesThePage reports whether a candidate leaves the paged objective, and the nodes of
// the other troubles, alone.
func (p *plan) sparesThePage(c candidate) bool {
	if p.page.exposure(p.m, c.kind.Felt, c.struck) > 0 {
		return false
	}
	// A call that its caller could do without still holds it up, until others give up on that.
	if c.kind.Family == scenario.TriggerGone && p.page.awaited.through(p.m, c.struck...) > 0 && c.kind.Felt == scenario.FeltAsSaturation {
		return false
	}
	for _, change := range c.kind.AllChanges() {
		if p.page.exposure(p.m, natureOf(change.Param).felt, c.reach(p.m, change)) > 0 {
			return false
		}
	}
	// An empty reply shrinks those above it, so a rival's would pass for the cause's.
	if c.repliesEmpty() && p.page.passes(p.m, c.Node) && slices.ContainsFunc(p.causes(), (*trouble).repliesEmpty) {
		return false
	}
	// Requests that fail for another reason can neither show the cause nor feed it.
	if c.mayFailAll() && slices.ContainsFunc(p.carriers(), func(j *journey) bool { return j.needed.through(p.m, c.struck...) > 0 }) {
		return false
	}
	return !p.clashes(c)
}

// clashes reports whether a candidate would blur with the other troubles: at one of its
// nodes, or by harming lookups as a cause does, which points at the resolver that they share.
func (p *plan) clashes(c candidate) bool {
	framesTheResolver := c.harmsLookups() && slices.ContainsFunc(p.causes(), (*trouble).harmsLookups)
	return framesTheResolver || slices.ContainsFunc(c.involved(p.m), p.isTaken)
}

func (c *candidate) harmsLookups() bool {
	return c.sets(sim.DNSFailures) || c.sets(sim.DNSDelay) || c.sets(sim.DNSQueries)
}

// reach returns all that one of a candidate's changes might harm, which is more than it is
// sure to.
func (c *candidate) reach(m *sim.Model, change scenario.Change) []scenario.Site {
	switch {
	case change.At != "" && c.Link != sim.None:
		return []scenario.Site{scenario.NodeSite(m.Links[c.Link].To)}
	case change.Param == sim.Timeout:
		return []scenario.Site{scenario.NodeSite(c.Node)}
	}
	sites := slices.Clone(c.struck)
	for _, s := range c.struck {
		// Queries that wait hold the connections of all the others.
		if m.Nodes[s.Node].Kind == schema.Database && c.kind.Felt == scenario.FeltAsSaturation {
			sites = append(sites, scenario.NodeSite(s.Node))
		}
	}
	return sites
}

func (c *candidate) repliesEmpty() bool { return c.sets(sim.EmptyReplies) }

func (c *candidate) sets(param sim.Param) bool {
	return slices.ContainsFunc(c.kind.AllChanges(), func(change scenario.Change) bool { return change.Param == param })
}

func (c *candidate) mayFailAll() bool {
	if c.kind.Felt == scenario.FeltAsLatency || c.kind.Felt == scenario.FeltAsOutcomes {
		return false
	}
	return !slices.Contains([]sim.Param{sim.Errors, sim.BadRequests, sim.EmptyReplies}, c.kind.Changes[0].Param)
}

// carriers returns the paged journey, and those that bring the cause its load or its messages.
func (p *plan) carriers() []*journey {
	source := p.cause().Site
	if p.page.isTopic() && p.cause().kind.Travels == "" {
		source = scenario.NodeSite(p.page.node)
	}
	carriers := []*journey{p.page.journey}
	if !p.page.isTopic() && p.cause().kind.Travels != string(schema.ByLoad) {
		return carriers
	}
	for _, j := range p.journeys {
		if !j.isTopic() && j.awaited.through(p.m, source) > 0 {
			carriers = append(carriers, j)
		}
	}
	return carriers
}

// isTaken reports whether a trouble at a node could not be told from the others.
func (p *plan) isTaken(node int32) bool {
	beforeCause := p.page.passes(p.m, node) &&
		slices.ContainsFunc(p.causes(), func(t *trouble) bool { return t.calledBy(p.m, node) })
	underCause := slices.ContainsFunc(p.cause().involved(p.m), func(tenant int32) bool {
		return slices.Contains(hostsOf(p.m, &p.m.Nodes[tenant]), node)
	})
	return node == p.page.node || beforeCause || underCause || p.isInvolved(node)
}

func (p *plan) isInvolved(node int32) bool {
	return slices.ContainsFunc(p.troubles, func(t *trouble) bool { return slices.Contains(t.involved(p.m), node) })
}

// afterEarlierTrouble is the share of other cases that look like a responder's.
const afterEarlierTrouble = 0.2

// addEarlierTrouble fails the paged journey for a while, some minutes before the onset,
// and has someone try to mitigate that.
func (p *plan) addEarlierTrouble() {
	isResponders := p.cause().kind.Family == scenario.Responder
	if isResponders && p.cause().parts[0].change != nil {
		p.asMitigation(p.cause().parts[0].change)
	}
	hasRoom := p.level != scenario.Easy && !p.page.isTopic() && !p.cause().kind.Fuse.Given()
	looksAlike := hasRoom && p.d.Chance(afterEarlierTrouble)
	if !isResponders && !looksAlike {
		return
	}
	for _, name := range scenario.Shuffled(p.d, []string{"dns_failing", "disk_failing", "release_throws_errors"}) {
		for _, c := range p.candidates(p.catalogue.Kind(name)) {
			if p.page.needed.through(p.m, c.struck...) < exposed || slices.ContainsFunc(c.involved(p.m), p.isTaken) {
				continue
			}
			first := len(p.Changes)
			t := p.addTrouble(c, sortCleared, p.onset-p.d.Seconds(370, 410))
			for i := first; i < len(p.Changes); i++ {
				p.Changes[i].Until = t.start + p.d.Seconds(100, 140)
			}
			if mitigation := p.tune(c.Node, t.start+p.d.Seconds(120, 300), "calls"); mitigation != nil {
				p.asMitigation(mitigation)
				p.lures = append(p.lures, mitigation)
			}
			return
		}
	}
}
