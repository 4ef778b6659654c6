package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// A leeway is how many times its healthy value a setting can be without harm.
type leeway struct {
	param           sim.Param
	lowest, highest float64
}

var leeways = []leeway{
	{sim.Timeout, 0.7, 4}, {sim.RateLimit, 0.5, 6}, {sim.ProbeTimeout, 0.6, 8}, {sim.PublishTimeout, 0.5, 4},
	{sim.CPULimit, 0.8, 4}, {sim.MemoryLimit, 0.95, 3}, {sim.MaxWorkers, 0.7, 1.5}, {sim.ClientPool, 0.3, 1},
	{sim.Replicas, 1, 2}, {sim.MaxReplicas, 1, 3}, {sim.MaxConnections, 0.7, 3},
	{sim.PoolSize, 0.7, 1.5}, {sim.QueryTimeout, 0.5, 6}, {sim.IOPSLimit, 0.5, 6}, {sim.DiskQuota, 0.8, 2},
	{sim.TTL, 0.8, 8}, {sim.MaxMemory, 1, 1.5},
	{sim.Consumers, 0.6, 3}, {sim.MaxInFlight, 0.7, 4}, {sim.Visibility, 0.5, 4}, {sim.RetryLimit, 0.7, 3},
}

// snug is how many times its critical value a limit can be cut to. A harmful cut is as deep,
// so only the node's own rate or times tell the two apart.
var snug = map[sim.Param]float64{sim.RateLimit: 3.2, sim.ProbeTimeout: 5, sim.Timeout: 9, sim.IOPSLimit: 6}

// shortestTimeoutMS is the least that anyone would set.
const shortestTimeoutMS = 80

// tune moves a setting without harm. It prefers one of a theme, and returns nil if the node
// has none left.
func (p *plan) tune(node int32, at int64, theme string) *change {
	n := &p.m.Nodes[node]
	free := slices.DeleteFunc(scenario.Shuffled(p.d, leeways), func(l leeway) bool {
		taken := p.tuned[sim.Setting{Target: wholeNode(node), Param: l.param}]
		// The cause could owe its effect to a cut in what it uses up, or to a change of pods.
		contributes := p.isInvolved(node) && (l.lowest == 1 || l.param == sim.ClientPool)
		return taken || contributes || n.Params[l.param] == 0 || !slices.Contains(n.Settings, l.param)
	})
	if len(free) == 0 {
		return nil
	}
	chosen := free[max(slices.IndexFunc(free, func(l leeway) bool { return natureOf(l.param).theme == theme }), 0)]
	before, after := p.drawValues(node, chosen)
	if before == after {
		return nil
	}
	return p.set(node, at, chosen.param, before, after)
}

// set lists and makes a change of one setting.
func (p *plan) set(node int32, at int64, param sim.Param, before, after int64) *change {
	target := wholeNode(node)
	p.tuned[sim.Setting{Target: target, Param: param}] = true
	c := p.settings(node, at, []edit{{param.Def().Name, float64(before), float64(after)}})
	p.Changes = append(p.Changes,
		sim.Change{Target: target, Param: param, Value: before, At: always},
		sim.Change{Target: target, Param: param, Value: after, At: at + 3*sim.Second, Origin: c.id},
	)
	return c
}

// rightSize brings a generous limit that a candidate is about to cut to a few times what
// the node needs, so that the cut is a plausible one.
func (p *plan) rightSize(c candidate) {
	for _, change := range slices.Concat(c.kind.Changes, c.kind.Second) {
		if change.Param != sim.RateLimit && change.Param != sim.ProbeTimeout {
			continue
		}
		node := c.Node
		if change.At != "" {
			node = p.m.Links[c.Link].To
		}
		p.m.Nodes[node].Params[change.Param] = scenario.TwoDigits(int64(p.critical(node, change.Param)*p.d.Uniform(4, 7)) + 1)
	}
}

// limits are, by theme, the settings that bound what a trouble uses up.
var limits = map[string][]sim.Param{
	"connections": {sim.PoolSize, sim.MaxWorkers},
	"memory":      {sim.MemoryLimit},
	"cache":       {sim.MaxMemory, sim.CPULimit},
	"disk":        {sim.IOPSLimit},
	"calls":       {sim.RateLimit, sim.Timeout},
	"network":     {sim.Timeout},
	"speed":       {sim.CPULimit, sim.Consumers},
	"capacity":    {sim.CPULimit},
	"query":       {sim.CPULimit, sim.PoolSize},
	"payload":     {sim.CPULimit},
}

// cut lowers a limit that a trouble runs into, to a value that healthy traffic still fits
// under. It returns nil if the node has no such limit left.
func (p *plan) cut(t *trouble, node int32, at int64) *change {
	n := &p.m.Nodes[node]
	for _, param := range limits[t.kind.Theme] {
		healthy := n.Params[param]
		if healthy == 0 || !slices.Contains(n.Settings, param) || p.isChanged(node, param) {
			continue
		}
		room := max(snug[param], 1.5)
		after := scenario.TwoDigits(int64(max(p.critical(node, param)*room, float64(healthy)*p.d.Uniform(0.4, 0.75))))
		if after > 0 && after < healthy*9/10 {
			return p.set(node, at, param, healthy, after)
		}
	}
	return nil
}

func (p *plan) isChanged(node int32, param sim.Param) bool {
	return slices.ContainsFunc(p.Changes, func(c sim.Change) bool { return c.Target == wholeNode(node) && c.Param == param })
}

// drawValues cuts a setting to just above what its node needs, or else moves it to its
// healthy value from a more or a less generous one.
func (p *plan) drawValues(node int32, l leeway) (before, after int64) {
	healthy := p.m.Nodes[node].Params[l.param]
	rounded := func(value float64) int64 { return min(scenario.TwoDigits(max(int64(value), 1)), sim.MaxValue) }
	if margin := snug[l.param]; margin > 0 && !p.isStrained(node) && p.d.Chance(0.7) {
		after = rounded(p.critical(node, l.param) * p.d.Uniform(margin, 1.4*margin))
		if l.param == sim.ProbeTimeout || l.param == sim.Timeout {
			after = max(after, shortestTimeoutMS)
		}
		return min(rounded(float64(after)*p.d.Uniform(3, 8)), healthy), min(after, healthy)
	}
	factor := p.d.Uniform(1+float64((l.highest-1)/3), l.highest)
	isCapacity := natureOf(l.param).felt == scenario.FeltAsSaturation || l.param == sim.MemoryLimit || l.param == sim.DiskQuota
	mustRaise := l.highest == 1 || isCapacity && p.isInvolved(node)
	if mustRaise || l.lowest < 1 && p.d.Chance(0.25) {
		factor = l.lowest
	}
	return rounded(factor * float64(healthy)), healthy
}

// isStrained reports whether a trouble loads or slows a node, or anything that it waits for.
func (p *plan) isStrained(node int32) bool {
	var strained []int32
	for _, t := range p.troubles {
		isQuick := t.kind.Felt == scenario.FeltAsOutcomes || t.kind.Theme == "errors" || t.kind.Theme == "credentials"
		if !isQuick {
			strained = append(strained, t.involved(p.m)...)
		}
	}
	for i := 0; i < len(strained); i++ {
		for _, caller := range p.m.Callers(strained[i]) {
			if !slices.Contains(strained, caller) {
				strained = append(strained, caller)
			}
		}
	}
	return slices.Contains(strained, node)
}
