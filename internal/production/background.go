package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// addBackground adds the changes, jobs and peaks of an ordinary day.
func (p *plan) addBackground() {
	d := p.d
	nodes := nodesWhere(p.m, func(n *sim.Node) bool { return n.Kind != schema.ThirdParty })
	first := p.m.Calendar(sim.Warmup) + 5*sim.Minute
	count := min(d.Between(14, 22), 2*int64(len(nodes)))
	for range count {
		at := d.Seconds(first/sim.Second, p.onset/sim.Second)
		// Causes come with changes, so other changes must come at such times too.
		if p.level != scenario.Easy && d.Chance(0.3) {
			at = p.onset + d.Seconds(-180, 180)
		}
		about := subject{scenario.NodeSite(scenario.Pick(d, nodes)), scenario.Pick(d, scenario.Themes)}
		if p.isClearable(about.Node, at) {
			p.harmlessChange(about, at)
		}
	}
	if p.level == scenario.Easy {
		return
	}
	p.addExperiments()
	j := scenario.Pick(d, p.journeys)
	spared := !j.isTopic() && !slices.ContainsFunc(p.causes(), func(t *trouble) bool {
		return t.kind.Peak.Given() || j.awaited.through(p.m, t.struck...) > 0
	})
	if spared && d.Chance(0.5) {
		p.addPeak(j, p.onset+d.Seconds(-120, 30), d.Uniform(1.4, 1.9))
	}
	if at := p.onset - d.Seconds(400, 900); !p.page.isTopic() && p.isClearable(p.page.node, at) && d.Chance(0.25) {
		p.loadTest(at)
	}
}

// The shares of services that have had a partial flag for a while, and that get a partial
// change just as the trouble starts.
const oldFlags, newTrials = 0.35, 0.25

// addExperiments makes it an ordinary thing for a request to meet a partial change.
func (p *plan) addExperiments() {
	for _, node := range nodesWhere(p.m, func(n *sim.Node) bool { return n.Kind == schema.Service }) {
		if slices.Contains(p.m.Resolvers, node) {
			continue
		}
		about := subject{scenario.NodeSite(node), scenario.Pick(p.d, []string{"payload", "calls", "flow", "errors"})}
		var made []*change
		if p.d.Chance(oldFlags) {
			made = append(made, p.flag(about, p.onset-p.dormancy(), p.drawCohort()))
		}
		at, how := p.onset-p.d.Seconds(0, 20), scenario.Pick(p.d, []rollout{gradual, canary})
		if p.d.Chance(newTrials) && !p.isInvolved(node) && p.mayRelease(node, at, true) {
			made = append(made, p.release(about, at, how))
		}
		if p.page.passes(p.m, node) {
			p.lures = append(p.lures, made...)
		}
	}
}

// loadTest sends the paged journey some more requests, which succeed as users' do.
func (p *plan) loadTest(at int64) {
	about := subject{Site: scenario.Site{Node: p.page.node, Op: p.page.op, Link: sim.None}}
	c := p.add(schema.EventJob, about, at, scenario.Pick(p.d, p.texts.LoadTest))
	layer := sim.Change{
		Target: sim.Target{Scope: sim.OnOp, Index: p.page.op}, Param: sim.Traffic,
		Value: sim.Traffic.Scale(p.d.Uniform(8, 14)), At: at, Origin: c.id,
	}
	layer.Only.Traits[sim.Tenant] = syntheticTenant(p.m)
	p.Changes = append(p.Changes, layer)
}

// harmlessChange makes any change that suits a node. It returns nil if it finds none.
func (p *plan) harmlessChange(about subject, at int64) *change {
	n, d := &p.m.Nodes[about.Node], p.d
	mayRelease := p.mayRelease(about.Node, at, false) && !p.keepsPods(about.Node, at)
	luck := d.Uniform(0, 1)
	switch {
	case n.Kind == schema.ThirdParty:
		return nil
	case n.Kind == schema.Host:
		return p.drain(about, at)
	case slices.Contains(p.m.Resolvers, about.Node):
		return p.tune(about.Node, at, about.theme)
	case n.Kind == schema.Database && luck < 0.4:
		return p.operation(schema.EventMigration, about, at)
	case mayRelease && luck < 0.42:
		return p.release(about, at, scenario.Pick(d, []rollout{gradual, gradual, quick}))
	case n.Kind != schema.Service || luck < 0.64:
		return p.tune(about.Node, at, about.theme)
	case luck < 0.82:
		return p.flag(about, at, scenario.Pick(d, []cohort{everyone, p.drawCohort(), p.drawCohort()}))
	case luck < 0.86:
		return p.operation(schema.EventPolicy, about, at)
	}
	return p.job(about, at)
}

// job takes a little of a database that the node uses, or of its own processors.
func (p *plan) job(about subject, at int64) *change {
	kind := schema.EventJob
	load := sim.Change{Target: wholeNode(about.Node), Param: sim.Burn, Factor: true, Value: 1600, At: at}
	for _, link := range p.m.Nodes[about.Node].Links {
		store := p.m.Links[link].To
		if p.m.Nodes[store].Kind == schema.Database && !p.isInvolved(store) {
			load.Target, load.Param, load.Factor = sim.Target{Scope: sim.OnLink, Index: link}, sim.Scanning, false
			load.Value = p.m.Nodes[store].Params[sim.CPULimit] * p.d.Between(5, 25) / 100
			kind = scenario.Pick(p.d, []string{schema.EventJob, schema.EventMigration})
		}
	}
	c := p.operation(kind, about, at)
	load.Origin = c.id
	if p.d.Chance(0.5) {
		c.end = at + p.d.Seconds(120, 900)
		load.Until = c.end
	}
	p.Changes = append(p.Changes, load)
	return c
}

// drain moves a host's pods elsewhere, unless a trouble depends on where they are.
func (p *plan) drain(about subject, at int64) *change {
	hosts := nodesWhere(p.m, func(n *sim.Node) bool { return n.Kind == schema.Host })
	drained := sim.Setting{Target: wholeNode(hosts[0]), Param: sim.Drained}
	if len(hosts) < 4 || p.tuned[drained] || p.isInvolved(about.Node) {
		return nil
	}
	for _, t := range p.troubles {
		ofHosts := t.kind.Travels == string(schema.ByContention) || p.m.Nodes[t.Node].Kind == schema.Host
		if ofHosts || slices.Contains(neighbours(p.m, about.Node), t.Node) && (t.accumulates || at > p.calm) {
			return nil
		}
	}
	p.tuned[drained] = true
	c := p.operation(schema.EventDrain, about, at)
	p.Changes = append(p.Changes, sim.Change{Target: wholeNode(about.Node), Param: sim.Drained, Value: 1, At: at, Origin: c.id})
	return c
}
