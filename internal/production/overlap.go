package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// The shares of the hard cases with room for a second trouble on the paged objective, in
// which it is a cause too, and in which it begins after the page.
const (
	twoCauses   = 0.45
	overlapping = 0.45
)

// addOverlap draws a second trouble that breaches the paged objective, so that the harmed
// requests have two origins. Only its time says whether it is a cause.
func (p *plan) addOverlap() {
	first := p.cause().kind
	if p.level != scenario.Hard || p.page.isTopic() || first.Family == scenario.NoFault || !isPrompt(first) {
		return
	}
	sort, start := sortOverlapping, p.onset+p.d.Seconds(100, 130)
	switch luck := p.d.Uniform(0, 1); {
	case luck < twoCauses && sparesSome(first):
		sort, start = "", p.onset+p.d.Seconds(-10, 10)
	case luck < twoCauses || luck > twoCauses+overlapping:
		return
	}
	for range rivalDraws {
		k := p.drawRivalKind()
		if !isPrompt(k) || !sparesSome(k) {
			continue
		}
		for _, c := range p.candidates(k) {
			if slices.Contains(p.breaches(c), p.page) && p.isApart(c) {
				p.addTrouble(c, sort, start)
				return
			}
		}
	}
}

// isApart reports whether traces can tell a candidate from the cause.
func (p *plan) isApart(c candidate) bool {
	beforeIt := func(node int32) bool { return c.calledBy(p.m, node) }
	return !slices.ContainsFunc(c.involved(p.m), p.isTaken) && !slices.ContainsFunc(p.cause().involved(p.m), beforeIt)
}

// isPrompt reports whether a kind is felt as soon as its one change is made, and no longer
// once that is undone.
func isPrompt(k *scenario.Kind) bool {
	return !k.Fuse.Given() && !k.Undone.Given() && len(k.Second) == 0 && !k.Changes[0].Param.Def().Accumulates
}

// sparesSome reports whether a kind lets enough requests through for them to meet another.
func sparesSome(k *scenario.Kind) bool {
	if travelsAsLoad(k) {
		return false
	}
	partial := []sim.Param{sim.Errors, sim.BadRequests, sim.EmptyReplies, sim.RateLimit, sim.DNSFailures, sim.DiskErrors}
	return k.Felt == scenario.FeltAsLatency || k.Felt == scenario.FeltAsOutcomes || slices.Contains(partial, k.Changes[0].Param)
}
