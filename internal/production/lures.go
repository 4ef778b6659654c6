package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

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
		for _, node := range p.suspectsOf(t) {
			about := subject{scenario.NodeSite(node), t.kind.Theme}
			if node == t.Node {
				about.Site = t.Site
			}
			if p.level == scenario.Hard || p.d.Chance(0.5) {
				p.keepLure(p.partialLure(t, about))
			}
			p.keepLure(p.timedLure(t, about))
		}
		p.keepLure(p.bystanderLure(t))
	}
}

func (p *plan) keepLure(c *change) {
	if c != nil {
		p.lures = append(p.lures, c)
	}
}

// maxSuspects bounds the victims that get lures, since a host has dozens.
const maxSuspects = 3

// suspectsOf returns a trouble's roots, and some of the nodes where it is felt.
func (p *plan) suspectsOf(t *trouble) []int32 {
	nodes := t.roots(p.m)
	for _, node := range scenario.Shuffled(p.d, t.involved(p.m)) {
		if len(nodes) < maxSuspects && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return slices.Compact(nodes)
}

// partialLure starts a flag or a canary just as the trouble does, where comparing its two
// sides can clear it.
func (p *plan) partialLure(t *trouble, about subject) *change {
	at := t.start + p.d.Seconds(-70, 20)
	n := &p.m.Nodes[about.Node]
	// One side's load can slow the other, and nothing shows the sides of a node that the
	// paged requests seldom pass.
	comparable := t.kind.Felt != scenario.FeltAsSaturation && t.kind.Travels != string(schema.ByLoad)
	passed := t != p.cause() || !p.page.isTopic() && p.page.awaited.through(p.m, scenario.NodeSite(about.Node)) > 0.9
	isRoot := slices.Contains(t.roots(p.m), about.Node)
	onAllPods := isRoot && t.kind.Scope != "instance" && !t.accumulates &&
		t.kind.Family != scenario.TriggerGone && t.kind.Family != scenario.Platform
	switch {
	case n.Kind != schema.Service || !passed:
		return nil
	case onAllPods && t.kind.Travels == "" && p.mayRelease(about.Node, at, true) && (!comparable || p.d.Chance(0.5)):
		return p.release(about, at, true)
	case comparable:
		return p.flag(about, at, scenario.Pick(p.d, flagShares))
	}
	return nil
}

// timedLure makes a whole change some minutes before a trouble, or soon after its start.
func (p *plan) timedLure(t *trouble, about subject) *change {
	at := t.start - p.d.Seconds(330, 780)
	if !t.kind.Fuse.Given() && p.d.Chance(0.35) {
		at = t.start + p.d.Seconds(95, 130)
	}
	if !p.isClearable(about.Node, at) {
		return nil
	}
	c := p.harmlessChange(about, at)
	// A responder tries taking it back.
	if c != nil && c.kind == schema.EventDeployment && at < t.start && !t.accumulates && p.d.Chance(0.3) {
		if back := t.start + p.d.Seconds(150, 200); p.mayRelease(c.node, back, false) {
			p.takeBack(c, back)
		}
	}
	return c
}

// bystanderLure makes a whole change just before a trouble, at a node next to it.
func (p *plan) bystanderLure(t *trouble) *change {
	var near []int32
	for _, node := range t.involved(p.m) {
		near = append(near, p.m.Callers(node)...)
	}
	for _, node := range scenario.Shuffled(p.d, near) {
		at := t.start - p.d.Seconds(5, 60)
		if p.m.Nodes[node].Kind == schema.Service && !p.isInvolved(node) {
			return p.harmlessChange(subject{scenario.NodeSite(node), t.kind.Theme}, at)
		}
	}
	return nil
}

// isClearable reports whether the time alone could clear a whole change to a node. On the
// nodes of a trouble, that takes some distance from its start and from its own change.
func (p *plan) isClearable(node int32, at int64) bool {
	for _, t := range p.troubles {
		if !slices.Contains(t.involved(p.m), node) && (t != p.cause() || node != p.page.node) {
			continue
		}
		margin := (t.start - t.lit) / 2
		nearStart := t.start-5*sim.Minute-min(margin, 2*sim.Minute) < at && at < t.start+90*sim.Second
		nearLit := t.lit-margin-5*sim.Minute < at && at < t.lit+margin
		if nearStart || nearLit {
			return false
		}
	}
	return true
}

// keepsPods reports whether a node's pods must stay: because they are gathering something,
// or because a trouble starts just then in what they call.
func (p *plan) keepsPods(node int32, at int64) bool {
	return slices.ContainsFunc(p.troubles, func(t *trouble) bool {
		nearStart := t.start-5*sim.Minute < at && at < t.start+sim.Minute
		return t.accumulates && t.Node == node && at > t.lit-5*sim.Minute || nearStart && t.calledBy(p.m, node)
	})
}
