package production

import (
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/ruleout"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A lure makes an innocent change that looks guilty of a trouble, or nil if it has no place.
type lure func(t *trouble, about subject) *change

// addLures gives every trouble, the cause and its rivals alike, innocent changes about the
// mechanism that fails.
func (p *plan) addLures() {
	if p.level == scenario.Easy {
		return
	}
	for _, t := range p.troubles {
		if t.sort == sortCleared {
			continue
		}
		for _, about := range p.suspectsOf(t) {
			if p.level == scenario.Hard || p.d.Chance(0.5) {
				p.addLure(t, about, p.undoneLure, p.undoneLure, p.lateLure, p.lateLure, p.partialLure)
			}
			if p.d.Chance(0.4) {
				p.addLure(t, about, p.earlyLure, p.partialLure)
			}
		}
	}
}

// addLure tries some sorts of lure in a random order, until one has a place.
func (p *plan) addLure(t *trouble, about subject, sorts ...lure) {
	for _, sort := range scenario.Shuffled(p.d, sorts) {
		if c := sort(t, about); c != nil {
			if t.isCause() && p.mayMitigate(c) && p.d.Chance(byResponders) {
				p.asMitigation(c)
			}
			p.lures = append(p.lures, c)
			return
		}
	}
}

// byResponders is the share of a cause's lures that are worded as a responder's, where they
// can be. Otherwise a mitigation at the onset would always be guilty.
const byResponders = 0.4

// mayMitigate reports whether a responder could have made a change after an earlier trouble.
func (p *plan) mayMitigate(c *change) bool {
	isBefore := func(t *trouble) bool { return t.sort == sortCleared && t.start < c.at }
	usual := []string{schema.EventSetting, schema.EventFlag, schema.EventDeployment}
	return slices.Contains(usual, c.kind) && slices.ContainsFunc(p.troubles, isBefore)
}

// maxSuspects bounds the nodes that get lures, since a host has dozens of victims.
const maxSuspects = 3

// suspectsOf returns a trouble's roots, then nodes where it is felt, then a caller of one.
// A root's changes are about the trouble's mechanism, and the others' about its symptom.
func (p *plan) suspectsOf(t *trouble) []subject {
	nodes := slices.Compact(t.roots(p.m))
	var callers []int32
	for _, node := range scenario.Shuffled(p.d, t.involved(p.m)) {
		if !slices.Contains(nodes, node) && (!t.isCause() || p.page.passes(p.m, node)) {
			nodes = append(nodes, node)
		}
		callers = append(callers, p.m.Callers(node)...)
	}
	for _, node := range scenario.Shuffled(p.d, callers) {
		if !p.isInvolved(node) && (!t.isCause() || p.page.passes(p.m, node)) {
			nodes = append(nodes, node)
			break
		}
	}
	var suspects []subject
	for _, node := range nodes[:min(len(nodes), maxSuspects)] {
		about := subject{scenario.NodeSite(node), t.kind.Theme}
		switch {
		case node == t.Node && t.sender != nil:
			about.Site, about.theme = t.Site, natureOf(t.kind.Changes[0].Param).theme
		case node == t.Node:
			about.Site = t.Site
		case t.kind.Travels == string(schema.ByData) && t.kind.Felt == scenario.FeltAsErrors:
			about.theme = "errors"
		case t.kind.Travels == string(schema.ByData), t.kind.Travels == string(schema.ByContention):
			about.theme = "speed"
		}
		suspects = append(suspects, about)
	}
	return suspects
}

// partialLure starts a rollout, a canary or a flag just before the trouble, where comparing
// its two sides can clear it.
func (p *plan) partialLure(t *trouble, about subject) *change {
	at := t.start - p.d.Seconds(2, 15)
	n := &p.m.Nodes[about.Node]
	// Nothing shows the sides of a node that the paged requests seldom pass.
	passed := !t.isCause() || p.page.awaited.through(p.m, scenario.NodeSite(about.Node)) > 0.5
	// One side's load can slow the other.
	loads := slices.Contains(t.roots(p.m), about.Node) && travelsAsLoad(t.kind)
	if n.Kind != schema.Service || !passed || loads {
		return nil
	}
	flagHasSides := t.kind.Felt != scenario.FeltAsSaturation && !p.page.isTopic()
	how := scenario.Pick(p.d, []rollout{gradual, gradual, gradual, canary})
	releaseHasSides := n.Count-n.Spare > 1 && !p.keepsPods(about.Node, at) && p.mayRelease(about.Node, at, how == canary)
	switch {
	case releaseHasSides && (!flagHasSides || p.d.Chance(0.4)):
		return p.release(about, at, how)
	case flagHasSides:
		return p.flag(about, at, p.cohortNear(t))
	}
	return nil
}

// undoneLure makes a whole change just before the trouble. A responder takes it back, and
// the trouble goes on.
func (p *plan) undoneLure(t *trouble, about subject) *change {
	// What a process has gathered, and a queue's backlog, would outlast a guilty one too.
	if t.accumulates && about.Node == t.Node || t.isCause() && p.page.isTopic() && t.kind.Travels == "" {
		return nil
	}
	c := p.wholeChange(t, about, t.start-p.d.Seconds(2, 15))
	if c != nil {
		p.takeBack(c, t.start+p.d.Seconds(80, 115))
	}
	return c
}

// lateLure makes a whole change once the trouble has begun, and mostly before the page.
func (p *plan) lateLure(t *trouble, about subject) *change {
	return p.wholeChange(t, about, t.start+p.d.Seconds(20, 45))
}

// wholeChange cuts the limit of what a trouble uses up, or else changes the code for everyone.
func (p *plan) wholeChange(t *trouble, about subject, at int64) *change {
	n := &p.m.Nodes[about.Node]
	if !t.accumulates && (n.Kind != schema.Service || p.d.Chance(0.4)) {
		if c := p.cut(t, about.Node, at); c != nil {
			return c
		}
	}
	mayRelease := p.mayRelease(about.Node, at, false) && !p.keepsPods(about.Node, at)
	switch {
	case n.Kind == schema.Database:
		return p.operation(schema.EventMigration, about, at)
	case n.Kind != schema.Service:
		return nil
	case about.theme == "network" && p.d.Chance(0.4):
		return p.operation(schema.EventPolicy, about, at)
	case mayRelease && p.d.Chance(0.6):
		return p.release(about, at, quick)
	}
	return p.flag(about, at, everyone)
}

// earlyLure makes a change some minutes before a trouble.
func (p *plan) earlyLure(t *trouble, about subject) *change {
	at := t.start - p.d.Seconds(480, 900)
	if !p.isClearable(about.Node, at) {
		return nil
	}
	return p.harmlessChange(about, at)
}

// settled is how long before a trouble a rollout must start for its time to clear it.
const settled = rolloutEnds + int64(ruleout.LongBefore/time.Microsecond)

// isClearable reports whether the time alone could clear a whole change to a node. On the
// nodes of a trouble, that takes some distance from its start and from its own change.
func (p *plan) isClearable(node int32, at int64) bool {
	for _, t := range p.troubles {
		if !slices.Contains(t.involved(p.m), node) && (!t.isCause() || node != p.page.node) {
			continue
		}
		margin := (t.start - t.lit) / 2
		nearStart := t.start-settled-min(margin, 2*sim.Minute) < at && at < t.start+sim.Minute
		nearLit := t.lit-margin-settled < at && at < t.lit+margin
		if nearStart || nearLit {
			return false
		}
	}
	return true
}

// keepsPods reports whether a trouble needs the pods that a node has at a time: because
// they are gathering something, or because it is a trouble of just those pods.
func (p *plan) keepsPods(node int32, at int64) bool {
	return slices.ContainsFunc(p.troubles, func(t *trouble) bool {
		k := t.kind
		gathers := t.accumulates || slices.ContainsFunc(k.Changes, func(c scenario.Change) bool { return c.OverFuse })
		sendsFromAPod := t.sender != nil && t.parts[0].change == nil
		ofPods := gathers || sendsFromAPod || k.Scope == "instance" || k.Family == scenario.TriggerGone || k.Family == scenario.Platform
		return ofPods && slices.Contains(t.roots(p.m), node) && at > t.lit-settled
	})
}
