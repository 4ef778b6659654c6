package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// The sorts of rival.
const (
	sortClose     = "close"
	sortChronic   = "chronic"
	sortElsewhere = "elsewhere"
	sortLater     = "later"
	sortCleared   = "cleared"
	sortInnocent  = "innocent_change"
)

// A plan is all that is drawn before a simulation starts.
type plan struct {
	ledger
	catalogue *Catalogue
	sys       *scenario.System
	level     string
	journeys  []*journey

	page objective
	// onset is when the cause is meant to be felt. The reference window ends at calm.
	onset, calm int64
	// troubles starts with the cause.
	troubles []*trouble
	// lures are the innocent changes that were made to look guilty.
	lures []*change
	blindSpots
}

func (c *Catalogue) newPlan(sys *scenario.System, level string, seed uint64) *plan {
	d := scenario.NewDice(seed)
	m := c.newWorld(sys, d)
	return &plan{
		ledger:    ledger{m: m, d: d, texts: &c.texts, tuned: map[sim.Setting]bool{}},
		catalogue: c, sys: sys, level: level, journeys: journeysOf(sys, m),
		onset: historyEnds + d.Seconds(660, 780), calm: historyEnds + d.Seconds(180, 240),
	}
}

func (p *plan) cause() *trouble { return p.troubles[0] }

func (p *plan) draw(k *scenario.Kind) error {
	cause, page, found := p.placeCause(k)
	if !found {
		return rejection("no journey was exposed to the fault")
	}
	p.page = page
	p.addTrouble(cause, "", p.onset)
	p.addEarlierTrouble()
	for _, sort := range p.drawSorts() {
		p.addRival(sort)
	}
	p.addLures()
	p.addBackground()
	p.drawBlindSpots()
	p.close()
	return nil
}

// candidates lists a kind's sites in a random order.
func (p *plan) candidates(k *scenario.Kind) []candidate {
	var all []candidate
	for _, site := range scenario.Shuffled(p.d, p.sys.Sites(k, p.m)) {
		all = append(all, candidate{k, site, struck(p.m, k, site)})
	}
	return all
}

// exposed is the share of an objective's requests that a trouble must reach to breach it.
const exposed = 0.3

// breaches lists the objectives that a candidate would breach.
func (p *plan) breaches(c candidate) []objective {
	symptom := c.kind.Felt
	if symptom == scenario.FeltAsSaturation {
		symptom = scenario.FeltAsLatency
	}
	// What is read only on a miss gets every request once the cache fails.
	least := exposed
	if len(c.kind.Changes) > 0 && natureOf(c.kind.Changes[0].Param).theme == "cache" {
		least /= 6
	}
	atQueue := slices.ContainsFunc(c.struck, func(s scenario.Site) bool { return p.m.Nodes[s.Node].Kind == schema.Queue })
	ofConsumers := atQueue && (c.kind.With == "consumers" || c.kind.Travels == string(schema.ByData))
	var all []objective
	for _, j := range p.journeys {
		o := objective{j, symptom}
		// Consumers have the room to be slower, and try again.
		suits := !j.isTopic()
		if ofConsumers {
			suits = j.isTopic() && slices.Contains(c.involved(p.m), j.node)
		}
		if suits && o.exposure(p.m, c.kind.Felt, c.struck) >= least {
			all = append(all, o)
		}
	}
	return all
}

// asideShare is the share of causes that hurt others, whose page is of a journey that does
// not pass them at all.
const asideShare = 0.8

// placeCause chooses a site, and one of the objectives that it breaches as the page.
func (p *plan) placeCause(k *scenario.Kind) (candidate, objective, bool) {
	aside := p.level != scenario.Easy && p.d.Chance(asideShare)
	var fallback []candidate
	for _, c := range p.candidates(k) {
		pages := scenario.Shuffled(p.d, p.breaches(c))
		if len(pages) == 0 {
			continue
		}
		fallback = append(fallback, c)
		for _, o := range pages {
			if !aside || !o.passes(p.m, c.Node) {
				return c, o, true
			}
		}
	}
	if len(fallback) == 0 {
		return candidate{}, objective{}, false
	}
	return fallback[0], scenario.Pick(p.d, p.breaches(fallback[0])), true
}

func (p *plan) drawSorts() []string {
	other := func() string { return scenario.Pick(p.d, []string{sortChronic, sortElsewhere, sortLater}) }
	switch p.level {
	case scenario.Easy:
		return []string{other()}[:p.d.Below(2)]
	case scenario.Medium:
		return []string{sortClose, other(), other()}[:2+p.d.Below(2)]
	}
	return []string{sortClose, sortClose, sortElsewhere, other(), other()}[:4+p.d.Below(2)]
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

// drawRivalKind gives each family its turn, as the suite does for causes.
func (p *plan) drawRivalKind() *scenario.Kind {
	for {
		family := scenario.Pick(p.d, slices.Concat(scenario.Families, []string{scenario.Direct}))
		kinds := slices.DeleteFunc(slices.Clone(p.catalogue.Kinds), func(k *scenario.Kind) bool {
			// A peak is everyone's, and there is one page to be false or to be mitigated.
			return k.Family != family || k.Peak.Given() || family == scenario.NoFault || family == scenario.Responder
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
	// Requests that fail for another reason cannot show the cause.
	if c.kind.Felt != scenario.FeltAsLatency && c.kind.Felt != scenario.FeltAsOutcomes {
		failsAll := !slices.Contains([]sim.Param{sim.Errors, sim.BadRequests, sim.EmptyReplies}, c.kind.Changes[0].Param)
		if failsAll && p.page.needed.through(p.m, c.struck...) > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(c.involved(p.m), func(node int32) bool { return node == p.page.node || p.isInvolved(node) })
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
	if !isResponders && (p.level == scenario.Easy || p.page.isTopic() || !p.d.Chance(afterEarlierTrouble)) {
		return
	}
	for _, name := range scenario.Shuffled(p.d, []string{"dns_failing", "disk_failing", "release_throws_errors"}) {
		for _, c := range p.candidates(p.catalogue.Kind(name)) {
			if p.page.needed.through(p.m, c.struck...) < exposed || slices.ContainsFunc(c.involved(p.m), p.isInvolved) {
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
