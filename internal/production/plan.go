package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A plan is all that is drawn before a simulation starts.
type plan struct {
	ledger
	catalogue *Catalogue
	sys       *scenario.System
	level     string
	journeys  []*journey
	// below is by op: see callsBelow.
	below []calls

	page objective
	// onset is when the cause is meant to be felt. The reference window ends at calm.
	onset, calm int64
	// troubles starts with the causes.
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
		catalogue: c, sys: sys, level: level, journeys: journeysOf(sys, m), below: callsBelow(sys, m),
		onset: historyEnds + d.Seconds(660, 780), calm: historyEnds + d.Seconds(180, 240),
	}
}

// cause is the first one, which gives the case its family.
func (p *plan) cause() *trouble { return p.troubles[0] }

func (p *plan) causes() []*trouble {
	return slices.DeleteFunc(slices.Clone(p.troubles), func(t *trouble) bool { return !t.isCause() })
}

func (p *plan) draw(k *scenario.Kind) error {
	cause, page, found := p.placeCause(k)
	if !found {
		return rejection("no journey was exposed to the fault")
	}
	p.page = page
	p.addTrouble(cause, "", p.onset)
	p.addOverlap()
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
		c := candidate{kind: k, Site: site, struck: struck(p.m, k, site)}
		cutsProbe := len(k.Changes) > 0 && k.Changes[0].Param == sim.ProbeTimeout
		switch {
		case k.Sender != "":
			for _, from := range scenario.Shuffled(p.d, p.sendersTo(k, site)) {
				c.sender = &from
				all = append(all, c)
			}
		case !cutsProbe || p.critical(site.Node, sim.ProbeTimeout) > shortestTimeoutMS:
			all = append(all, c)
		}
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
		if c.sender != nil {
			suits = suits && j.needed.through(p.m, p.opSite(c.sender.joint)) >= exposed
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
