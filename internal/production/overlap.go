package production

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// addOverlap draws more troubles on the paged objective of a hard case, so that its harm has
// several origins. Only a trouble's time and its size say whether it is a cause too.
func (p *plan) addOverlap() {
	first := p.cause().kind
	if p.level != scenario.Hard || p.page.isTopic() || first.Family == scenario.NoFault {
		return
	}
	isSizable := func(k *scenario.Kind) bool { return isPrompt(k) && slices.Contains(sizable, k.Changes[0].Param) }
	switch luck := p.d.Uniform(0, 1); {
	case !isPrompt(first):
	case luck < secondCause:
		if t := p.addBeside("", p.onset+p.d.Seconds(-20, 0), isSizable); t != nil {
			t.size = p.d.Uniform(1.9, 2.6)
		}
	case luck < secondCause+overlapping:
		p.addBeside(sortOverlapping, p.onset+p.d.Seconds(100, 130), isPrompt)
	}
	if p.d.Chance(slight) {
		if t := p.addBeside(sortSlight, p.onset-p.d.Seconds(0, 25), isSizable); t != nil {
			t.size = p.d.Uniform(0.25, 0.35)
		}
	}
}

// The shares of the cases with room for it that have a second cause, a rival that begins
// after the page, and a rival that is too slight to fire it.
const secondCause, overlapping, slight = 0.55, 0.3, 0.6

// addBeside adds a trouble that harms the paged objective. It returns nil if none has a place.
func (p *plan) addBeside(sort string, start int64, suits func(*scenario.Kind) bool) *trouble {
	for _, k := range scenario.Shuffled(p.d, p.catalogue.Kinds) {
		isNew := !slices.ContainsFunc(p.troubles, func(t *trouble) bool { return t.kind == k })
		if !mayBeRival(k) || !isNew || !suits(k) || !sparesSome(k) {
			continue
		}
		for _, c := range p.candidates(k) {
			if slices.Contains(p.breaches(c), p.page) && p.isApart(c) {
				return p.addTrouble(c, sort, start)
			}
		}
	}
	return nil
}

// isApart reports whether traces can tell a candidate from the causes.
func (p *plan) isApart(c candidate) bool {
	callsIt := func(node int32) bool { return c.calledBy(p.m, node) }
	return !p.clashes(c) &&
		!slices.ContainsFunc(p.causes(), func(t *trouble) bool { return slices.ContainsFunc(t.involved(p.m), callsIt) })
}

// isPrompt reports whether a kind is felt as soon as its one change is made, all the time,
// and no longer once that is undone.
func isPrompt(k *scenario.Kind) bool {
	if k.Fuse.Given() || k.Undone.Given() || len(k.Second) > 0 {
		return false
	}
	return !k.Changes[0].Param.Def().Accumulates && !k.Changes[0].Every.Given()
}

// sparesSome reports whether a kind lets enough requests through for them to meet another.
func sparesSome(k *scenario.Kind) bool {
	first := k.Changes[0].Param
	return !travelsAsLoad(k) && (k.Felt == scenario.FeltAsLatency || first == sim.RateLimit || slices.Contains(sizable, first))
}

// sizable are the parameters whose harm is in proportion to their value.
var sizable = []sim.Param{
	sim.Errors, sim.BadRequests, sim.EmptyReplies, sim.SkipCalls, sim.DNSFailures, sim.DiskErrors,
	sim.Pause, sim.Delay, sim.DiskLatency,
}

// sizedBy returns the trouble that a layer is of, if its size waits for the paged rule.
func (p *plan) sizedBy(layer sim.Change) *trouble {
	for _, t := range p.troubles {
		if t.size > 0 && layer.Origin == t.parts[0].origin && layer.Param == t.kind.Changes[0].Param {
			return t
		}
	}
	return nil
}

// sized gives a trouble's layer the value that takes the paged rule so far to its threshold.
func (p *plan) sized(t *trouble, layer sim.Change, r *pageRule) sim.Change {
	harm := t.size * math.Abs(r.Threshold-r.usual)
	if r.symptom != scenario.FeltAsLatency {
		calls := p.page.needed.made(p.m, t.struck...)
		layer.Value = layer.Param.Scale(min(harm/calls/p.shareThatMeets(t, layer), 1))
		return layer
	}
	// A percentile rises by all of a delay, even if only a part of the requests meet it.
	ms := 1000 * harm / max(p.page.awaited.made(p.m, t.struck...), 1)
	if layer.Param == sim.Delay {
		ms /= 2
	}
	layer.Value = layer.Param.Scale(ms)
	return layer
}

// shareThatMeets is the share of the calls at a trouble's site for which its layer holds.
func (p *plan) shareThatMeets(t *trouble, layer sim.Change) float64 {
	share := p.shareWith(layer.Only.Traits)
	only, onOnePod := layer.Only, false
	if t.sender != nil {
		from := p.m.Senders[t.sender.number-1]
		only, onOnePod = from.Only, from.Instance != sim.None
	}
	if only.Flag != 0 {
		f := p.m.Flags[only.Flag-1]
		share *= p.shareWith(f.Traits) * float64(f.Percent) / 100
	}
	n := &p.m.Nodes[t.parts[0].node]
	if onOnePod || only.Release != 0 && n.Releases[only.Release].Canary {
		share /= float64(n.Count - n.Spare)
	}
	return share
}

func (p *plan) shareWith(traits sim.Traits) float64 {
	share := 1.0
	for trait, value := range traits {
		if value != 0 {
			share *= float64(p.m.Audience[trait][value-1].Share) / 1000
		}
	}
	return share
}
