package production

import (
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A candidate is a kind at a site.
type candidate struct {
	kind *scenario.Kind
	scenario.Site
	struck []scenario.Site
	// sender is set for a kind that has one.
	sender *sender
}

// roots returns the nodes that a candidate's changes are made to.
func (c *candidate) roots(m *sim.Model) []int32 {
	if c.sender != nil {
		return []int32{c.sender.Node}
	}
	var roots []int32
	for _, changes := range [][]scenario.Change{c.kind.Changes, c.kind.Second} {
		switch {
		case len(changes) > 0 && changes[0].At != "":
			roots = append(roots, m.Links[c.Link].To)
		case len(changes) > 0 || len(roots) == 0:
			roots = append(roots, c.Node)
		}
	}
	return roots
}

// involved returns a candidate's roots, the ends of its link, and where it is felt.
func (c *candidate) involved(m *sim.Model) []int32 {
	nodes := append(c.roots(m), c.Node)
	if c.Link != sim.None {
		nodes = append(nodes, m.Links[c.Link].To)
	}
	for _, s := range c.struck {
		nodes = append(nodes, s.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// calledBy reports whether a node calls one that the candidate involves. Traces cannot
// always tell the two ends of such a call apart.
func (c *candidate) calledBy(m *sim.Model, node int32) bool {
	return slices.ContainsFunc(c.involved(m), func(callee int32) bool { return slices.Contains(m.Callers(callee), node) })
}

// A trouble is the cause, or a rival that does harm. Both are made in the same way.
type trouble struct {
	candidate
	fault *scenario.Fault
	// sort is a rival's, and empty for a cause.
	sort string
	// start is when it is meant to be felt, and lit when its first change is made.
	start, lit int64
	// end is when it is undone, if it is a rival that harms the paged objective too.
	end   int64
	parts []part
	// size, if set, is how far alone it takes the paged rule, where 1 is to its threshold.
	size float64
	// slice is the requests that it harms.
	slice sim.Traits
	// accumulates is set if a new pod would be rid of what it has done so far.
	accumulates bool
}

// A part is the changes that one person made, or that came about with nobody making them.
type part struct {
	node int32
	// origin names its layers: the id of its change, if it has one.
	origin string
	change *change
}

func (t *trouble) isCause() bool { return t.sort == "" }

func (t *trouble) brought(c *change) bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.change == c })
}

// addTrouble makes a candidate happen.
func (p *plan) addTrouble(c candidate, sort string, start int64) *trouble {
	k, d := c.kind, p.d
	t := &trouble{candidate: c, sort: sort, start: start, slice: p.drawSlice(k)}
	p.rightSize(c)
	t.fault = scenario.Place(k, scenario.Placement{System: p.sys, Site: c.Site, Model: p.m}, d)
	t.lit = start - int64(k.Fuse.Draw(d))*sim.Second
	p.troubles = append(p.troubles, t)
	for _, node := range c.involved(p.m) {
		for _, change := range k.AllChanges() {
			p.tuned[sim.Setting{Target: wholeNode(node), Param: change.Param}] = true
		}
	}

	p.leaveNoRoom(t)

	roots := c.roots(p.m)
	p.addPart(t, roots[0], k.Changes, k.Via, t.lit)
	if len(k.Second) > 0 {
		via := schema.EventDeployment
		if k.Second[0].Param.IsSetting() {
			via = viaSetting
		}
		p.addPart(t, roots[1], k.Second, []string{via}, start)
	}
	p.Changes = append(p.Changes, t.fault.Triggers(start, d)...)
	if k.Peak.Given() {
		for _, j := range p.journeys {
			if !j.isTopic() && j.awaited.through(p.m, c.struck...) > 0 {
				p.addPeak(j, start, k.Peak.Draw(d))
			}
		}
	}
	return t
}

// leaveNoRoom takes away what would absorb a trouble that saturates something: an
// autoscaler, or a store that could do without its cache.
func (p *plan) leaveNoRoom(t *trouble) {
	scales := slices.ContainsFunc(t.kind.Changes, func(c scenario.Change) bool { return c.Param == sim.MaxReplicas })
	if t.kind.Felt != scenario.FeltAsSaturation || scales || t.kind.Travels == string(schema.ByContention) {
		return
	}
	for _, node := range t.involved(p.m) {
		n := &p.m.Nodes[node]
		n.Params[sim.MaxReplicas], n.Params[sim.CPUTarget] = 0, 0
		n.Settings = slices.DeleteFunc(n.Settings, func(s sim.Param) bool { return s == sim.MaxReplicas || s == sim.CPUTarget })
		if t.kind.Theme == "cache" && n.Kind == schema.Database {
			n.Params[sim.CPULimit] = scenario.TwoDigits(int64(p.critical(node, sim.CPULimit) * p.d.Uniform(2.6, 3.2)))
		}
	}
}

func (p *plan) critical(node int32, param sim.Param) float64 {
	return scenario.Placement{System: p.sys, Site: scenario.NodeSite(node), Model: p.m}.Critical(param)
}

// addPeak makes a journey busier from about a time on.
func (p *plan) addPeak(j *journey, at int64, factor float64) {
	p.Changes = append(p.Changes, sim.Change{
		Target: sim.Target{Scope: sim.OnOp, Index: j.op}, Param: sim.Traffic, Value: sim.Traffic.Scale(factor),
		At: at - 30*sim.Second, Ramp: p.d.Seconds(50, 80),
	})
}

// addPart draws some of a trouble's changes, and the listed change that brings them.
func (p *plan) addPart(t *trouble, node int32, changes []scenario.Change, vias []string, at int64) {
	var layers []sim.Change
	for _, c := range changes {
		layer := t.fault.Timed(c, at, p.d)
		// What a sender adds does no harm until the data that it mishandles appears.
		if t.sender != nil {
			layer.At = t.start
		}
		t.accumulates = t.accumulates || c.Param.Def().Accumulates
		switch {
		case c.OverFuse && c.Param.Def().Accumulates:
			// Its critical rate is the one that gets there in a minute.
			layer.Value = max(layer.Value*sim.Minute/(t.start-at), 1)
		case c.OverFuse:
			layer.Ramp = t.start - at
		}
		if node != t.Node {
			layer.CureOn = [2]int32{node, node}
		}
		if isSliceable(layer) {
			layer.Only.Traits = t.slice
		}
		layers = append(layers, layer)
	}

	made := part{node: node, origin: "trouble-" + strconv.Itoa(len(p.troubles))}
	made.change = p.bring(t, node, p.drawVia(t, node, vias, layers, at), layers, at)
	if made.change != nil {
		made.origin = made.change.id
	}
	var undone int64
	switch {
	case t.sort == sortOverlapping:
		undone = at + p.d.Seconds(110, 150)
		t.end = undone
	case t.kind.Undone.Given() && made.change != nil:
		undone = at + int64(t.kind.Undone.Draw(p.d))*sim.Second
	}
	var senders uint8
	if t.sender != nil {
		senders = p.send(t, made.change)
	}
	for i := range layers {
		layer := &layers[i]
		layer.Origin, layer.Only.Senders = made.origin, senders
		if made.change != nil {
			limitTo(layer, made.change)
			// No restart or failover is rid of what a change brings: only undoing it is.
			layer.Cure = ""
		}
		if undone != 0 && made.change == nil {
			layer.Until = undone
		}
	}
	if len(layers) > 0 && len(t.parts) == 0 {
		layers = append(layers, t.fault.Remarks(layers[0])...)
	}
	p.Changes = append(p.Changes, layers...)
	t.parts = append(t.parts, made)
	if undone != 0 && made.change != nil {
		p.takeBack(made.change, undone)
	}
}

func isSliceable(layer sim.Change) bool {
	return layer.Target.Scope&(sim.OnOp|sim.OnLink) != 0 && isPerCall(layer.Param)
}

// drawSlice picks the requests that a kind harms.
func (p *plan) drawSlice(k *scenario.Kind) (traits sim.Traits) {
	trait := slices.Index(scenario.SliceTraits, k.Slice)
	switch {
	case trait < 0:
	case k.Family == scenario.NoFault:
		traits[trait] = syntheticTenant(p.m)
	default:
		traits = p.drawTraits(sim.Trait(trait))
	}
	return traits
}

// limitTo lets a layer hold only where its change has reached.
func limitTo(layer *sim.Change, c *change) {
	onPods := layer.Target.Scope&(sim.OnNode|sim.OnInstance) != 0
	switch {
	case layer.Only.Senders != 0:
	case isSliceable(*layer):
		layer.Only.Release, layer.Only.Flag = c.only.Release, c.only.Flag
	case onPods:
		layer.Only.Release = c.only.Release
	default:
		layer.Ramp = max(layer.Ramp, c.takes)
	}
}

// drawVia chooses among the ways of bringing a change that the node allows.
func (p *plan) drawVia(t *trouble, node int32, vias []string, layers []sim.Change, at int64) string {
	kind := p.m.Nodes[node].Kind
	if kind == schema.ThirdParty || t.sort == sortCleared {
		return viaNone
	}
	possible := slices.DeleteFunc(slices.Clone(vias), func(via string) bool {
		isRelease := via == schema.EventDeployment || via == schema.EventCanary
		isRefused := isRelease && !p.mayRelease(node, at, via == schema.EventCanary || t.sender != nil)
		return isRefused || via == schema.EventFlag && kind != schema.Service
	})
	if len(possible) == 0 {
		return schema.EventJob
	}
	via := scenario.Pick(p.d, possible)
	if p.level == scenario.Hard && t.sender == nil && p.hasSides(t) && slices.Contains(possible, schema.EventFlag) && p.d.Chance(0.4) {
		return schema.EventFlag
	}
	if via == viaSetting && layers[0].Param == sim.Indexed {
		return schema.EventMigration
	}
	return via
}

// dormant is the share of partial flags that were turned on well before their code met the
// data that breaks it. Comparing their two sides is then what shows them.
const dormant = 0.7

func (p *plan) dormancy() int64 { return p.d.Seconds(300, 2400) }

// hasSides reports whether a trouble harms just the requests that meet its change, so that
// the two sides of a partial one differ.
func (p *plan) hasSides(t *trouble) bool {
	isOwn := t.kind.Felt != scenario.FeltAsSaturation && t.kind.Travels != string(schema.ByLoad)
	return t.sender != nil || isOwn && !t.kind.Fuse.Given() && !p.page.isTopic()
}

// bring lists the change that some layers come with, if any.
func (p *plan) bring(t *trouble, node int32, via string, layers []sim.Change, at int64) *change {
	about := subject{t.Site, t.kind.Theme}
	if node != t.Node {
		about.Site = scenario.NodeSite(node)
	}
	if t.sender != nil {
		about.Site = t.sender.Site
	}
	switch via {
	case viaNone:
		return nil
	case viaSetting:
		return p.settings(node, at-p.d.Seconds(1, 6), editsOf(t.fault, layers))
	case viaAlertRule:
		return p.add(schema.EventSetting, about, at, blurb{Title: "Tighten the objective of {op}"})
	case schema.EventDeployment:
		// These need every pod to have it by a certain time.
		if t.kind.Undone.Given() || t.kind.Fuse.Given() && t.start-t.lit < 5*sim.Minute {
			return p.release(about, at, quick)
		}
		return p.release(about, at, gradual)
	case schema.EventCanary:
		// One that had been harmless for long could not be told from a pod that fell sick.
		return p.release(about, at, canary)
	case schema.EventFlag:
		if p.hasSides(t) && !slices.ContainsFunc(layers, func(l sim.Change) bool { return !isSliceable(l) }) {
			earlier := at - p.d.Seconds(2, 8)
			if p.level != scenario.Easy && t.kind.Family != scenario.Responder && !t.kind.Fuse.Given() && p.d.Chance(dormant) {
				earlier = at - p.dormancy()
			}
			to := p.drawCohort()
			if t.slice != (sim.Traits{}) {
				to.traits = sim.Traits{}
			}
			return p.flag(about, earlier, to)
		}
		return p.flag(about, at-p.d.Seconds(2, 8), everyone)
	}
	if t.kind.Family == scenario.NoFault {
		return p.add(via, about, at, scenario.Pick(p.d, p.texts.LoadTest))
	}
	return p.operation(via, about, at-p.d.Seconds(2, 10))
}

func editsOf(f *scenario.Fault, layers []sim.Change) []edit {
	var edits []edit
	for _, layer := range layers {
		key, before, after := f.Setting(layer)
		if layer.Param.IsSetting() && (before != after || len(edits) == 0) {
			edits = append(edits, edit{key, before, after})
		}
	}
	return edits
}

// cause describes one part as an answer would.
func (t *trouble) cause(m *sim.Model, of part) schema.RootCause {
	root := t.fault.Root()
	if of.node != t.Node {
		root = schema.RootCause{Node: m.Nodes[of.node].Name, Kind: t.kind.Label()}
	}
	if of.change != nil {
		root.Change = of.change.id
	}
	return root
}
