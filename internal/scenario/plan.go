package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A plan is all that is drawn before a simulation starts.
type plan struct {
	*System
	recipe Recipe
	named  *Named
	kinds  []*Kind
	d      *Dice

	m *sim.Model
	// The reference window ends at calm, some time before the onset.
	calm, onset int64
	// patience is how long after the onset the page may come.
	patience     int64
	faults       []*Fault
	background   Timeline
	distractions []schema.Distraction
	// mayPage marks the nodes that are as far from the faults as the level asks.
	mayPage []bool
}

func (p *plan) draw() error {
	d := p.d
	p.m, p.onset, p.patience = p.Healthy(d), d.Seconds(450, 720), 150*sim.Second
	if slices.ContainsFunc(p.kinds, func(k *Kind) bool { return k.Slow }) {
		p.onset, p.patience = p.onset-2*sim.Minute, 9*sim.Minute
	}
	p.calm = p.onset - d.Seconds(60, min(240, p.onset/sim.Second-210))
	sites, err := p.drawSites()
	if err != nil {
		return err
	}
	x := distractor{System: p.System, Timeline: &p.background, m: p.m, d: d, onset: p.onset}
	x.involved, x.isRoot = make([]bool, len(p.m.Nodes)), make([]bool, len(p.m.Nodes))
	for i, s := range sites {
		f := newFault(p.kinds[i], Placement{p.System, s, p.m}, p.onset+int64(i)*d.Seconds(0, 15), &p.background, d)
		p.faults = append(p.faults, f)
		x.isRoot[f.Node], x.isRoot[f.OtherEnd()] = true, true
		for node, hops := range p.hopsFrom(NodeSite(f.Node), 0) {
			x.involved[node] = x.involved[node] || hops != none
		}
		if s.Link != sim.None {
			x.involved[p.m.Links[s.Link].To] = true
		}
	}
	if p.named != nil {
		x.involved[slices.Index(p.mayPage, true)] = true
		x.decoy(p.named.Decoy)
	}
	x.add(p.recipe.Level)
	p.distractions = x.made
	return nil
}

// drawSites places the faults so that some node is the right way from all of them.
func (p *plan) drawSites() ([]Site, error) {
	p.mayPage = slices.Repeat([]bool{true}, len(p.m.Nodes))
	if p.named != nil {
		for i, n := range p.m.Nodes {
			p.mayPage[i] = n.Name == p.named.Page
		}
		return []Site{Pick(p.d, p.named.sites(p.System))}, nil
	}
	var chosen []Site
	for i, k := range p.kinds {
		// A second cause may lie nearer to the page.
		least := leastHops[p.recipe.Level] - i
		sites := Shuffled(p.d, p.sites(k, p.recipe.Level))
		at := slices.IndexFunc(sites, func(s Site) bool {
			if i > 0 && p.related(s, chosen[0]) {
				return false
			}
			may := p.pagesFor(k, s, least)
			if slices.Contains(may, true) {
				p.mayPage = may
			}
			return slices.Contains(may, true)
		})
		if at < 0 {
			return nil, rejection("no node was the right distance from the fault")
		}
		chosen = append(chosen, sites[at])
	}
	return chosen, nil
}

// related reports whether either site's node waits for the other's, or is the other.
func (p *plan) related(a, b Site) bool {
	waits := func(caller, callee Site) bool {
		return p.hopsFrom(NodeSite(callee.Node), 0)[caller.Node] != none
	}
	return a.Node == b.Node || waits(a, b) || waits(b, a)
}

// pagesFor narrows mayPage to the nodes that suit one more fault.
func (p *plan) pagesFor(k *Kind, s Site, least int) []bool {
	may, level := slices.Clone(p.mayPage), p.recipe.Level
	travels := level == Hard && k.Indirect()
	// A kind that can do without a straight path to the page mostly does.
	straight := !travels || p.d.Chance(0.15)
	waiting := p.hopsFrom(NodeSite(s.Node), 0)
	for node, hops := range p.hopsFrom(s, noticeable) {
		upward := straight && hops >= least && (level != Easy || hops <= 1)
		may[node] = may[node] && (upward || travels && waiting[node] == none)
	}
	return may
}
