package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A distractor adds harmless things that an agent could blame. They happen in the
// twin too, which is what proves them harmless.
type distractor struct {
	*System
	*Timeline
	m     *sim.Model
	d     *Dice
	onset int64
	// involved marks the faults' nodes and all that wait for them.
	involved []bool
	isRoot   []bool
	made     []schema.Distraction
}

func (x *distractor) add(level string) {
	all := []func(){x.change, x.neighbour, x.slowBlip, x.errorBlip}
	switch level {
	case Medium:
		Pick(x.d, all)()
	case Hard:
		for _, one := range append(all, Pick(x.d, all)) {
			one()
		}
	}
}

// choose picks a node that is no root and passes the first test that any does.
func (x *distractor) choose(kind string, tests ...func(node int) bool) (int32, *sim.Node) {
	for _, test := range append(tests, func(int) bool { return true }) {
		var nodes []int32
		for i, n := range x.m.Nodes {
			if n.Kind != schema.Host && !x.isRoot[i] && x.nodes[i].served.rate > 0 && test(i) {
				nodes = append(nodes, int32(i))
			}
		}
		if len(nodes) > 0 {
			node := Pick(x.d, nodes)
			x.made = append(x.made, schema.Distraction{Node: x.m.Nodes[node].Name, Kind: kind})
			return node, &x.m.Nodes[node]
		}
	}
	return sim.None, nil
}

func (x *distractor) aside(node int) bool { return !x.involved[node] }

// mayFail reports whether a node can fail without any request failing.
func (x *distractor) mayFail(node int) bool {
	return x.aside(node) && x.nodes[node].sheltered && x.m.Nodes[node].Kind == schema.Service
}

// change deploys or adjusts a node, usually close to the onset.
func (x *distractor) change() {
	at := x.onset + x.d.Seconds(-30, 45)
	if x.d.Chance(0.25) {
		at = x.onset + x.d.Seconds(-240, 120)
	}
	node, n := x.choose("harmless_change")
	if n == nil {
		return
	}
	told := x.m.Clock(at - x.d.Between(0, 5*sim.Second))
	adjustable := slices.DeleteFunc(slices.Clone(n.Settings), func(p sim.Param) bool {
		return p.Def().Form != sim.Whole || n.Params[p] < 16 || p == sim.PrimaryWeight
	})
	if n.Kind == schema.Service && x.d.Chance(0.5) || len(adjustable) == 0 {
		x.Events = append(x.Events, deployment(told, n, x.d))
		return
	}
	p := Pick(x.d, adjustable)
	factor := x.d.Uniform(1.2, 2)
	if slices.Contains(roomy, p) && x.d.Chance(0.7) {
		factor = x.d.Uniform(0.6, 0.8)
	}
	value := min(TwoDigits(int64(factor*float64(n.Params[p]))), sim.MaxValue)
	x.Changes = append(x.Changes, sim.Change{Target: sim.Target{Scope: sim.OnNode, Index: node}, Param: p, Value: value, At: at})
	x.Events = append(x.Events, settingChange(told, n, p.Def().Name, float64(n.Params[p]), float64(value)))
}

// roomy settings can be lowered by a third without harm.
var roomy = []sim.Param{
	sim.Timeout, sim.PublishTimeout, sim.QueryTimeout, sim.Visibility, sim.RateLimit, sim.IOPSLimit,
	sim.MaxWorkers, sim.MaxConnections, sim.PoolSize, sim.MaxInFlight,
}

// neighbour makes a node complain all along and, if that does no harm, fail too.
func (x *distractor) neighbour() {
	node, n := x.choose("noisy_neighbour", x.mayFail, x.aside)
	if n == nil {
		return
	}
	set := setter{n.Params, x.d}
	if set.draw(sim.ErrorLogs, 0.15, 0.5); x.mayFail(int(node)) {
		set.draw(sim.Errors, 0.1, 0.35)
	}
}

// blip changes a parameter for a while, around the onset.
func (x *distractor) blip(node int32, p sim.Param, value float64) {
	at := x.onset + x.d.Seconds(-50, 60)
	blip := sim.Change{
		Target: sim.Target{Scope: sim.OnNode, Index: node}, Param: p, Value: p.Scale(value),
		At: at, Until: at + x.d.Seconds(60, 300),
	}
	var left []sim.Change
	for _, other := range x.Changes {
		if other.Target == blip.Target && other.Param == p {
			left = leftBehind(other, blip, x.m.Nodes[node].Params[p])
		}
	}
	x.Changes = append(append(x.Changes, blip), left...)
}

// leftBehind returns what follows when two blips of one parameter overlap: the one
// that starts first stays for good. It is as harmless as they are, and the cases that
// released seeds yield hold it.
func leftBehind(listedFirst, listedLast sim.Change, healthy int64) []sim.Change {
	a, b := listedFirst, listedLast
	set := func(value, at, until int64) sim.Change {
		return sim.Change{Target: a.Target, Param: a.Param, Value: value, At: at, Until: until}
	}
	switch {
	case a.At <= b.At && b.At < a.Until && a.Until <= b.Until:
		return []sim.Change{set(a.Value, b.Until, 0)}
	case b.At < a.At && a.At <= b.Until && b.Until < a.Until:
		return []sim.Change{set(healthy, b.Until, b.Until+sim.Second), set(b.Value, a.Until, 0)}
	}
	return nil
}

// unnoticedMS is a delay that is too small for any latency alert.
const unnoticedMS = 25

// slowBlip slows a node many times over: one that no request waits for, or else by
// too little for a user to notice.
func (x *distractor) slowBlip() {
	node, n := x.choose("blip", func(node int) bool {
		return x.aside(node) && x.nodes[node].detached
	}, func(node int) bool { return x.aside(node) && x.nodes[node].served.ms < unnoticedMS/10 }, x.aside)
	if n == nil {
		return
	}
	pause := x.d.Uniform(0.5, 1) * unnoticedMS
	if l := &x.nodes[node]; l.detached {
		pause = x.d.Uniform(700, 2500)
	}
	x.blip(node, sim.Pause, pause)
}

func (x *distractor) errorBlip() {
	switch node, n := x.choose("blip", x.mayFail, x.aside); {
	case n == nil:
	case x.mayFail(int(node)):
		x.blip(node, sim.Errors, x.d.Uniform(0.4, 1))
	default:
		x.blip(node, sim.ErrorLogs, 1)
	}
}

// decoy lets the named cache, if any, outgrow its memory a little.
func (x *distractor) decoy(name string) {
	if name != "" {
		node, n := x.choose("blip", func(node int) bool { return x.m.Nodes[node].Name == name })
		x.blip(node, sim.WorkingSet, x.d.Uniform(1.1, 1.25)*float64(n.Params[sim.MaxMemory]))
	}
}

// burst is a rush of requests from outside that passes by itself.
func burst(m *sim.Model, onset int64, d *Dice) []sim.Change {
	var changes []sim.Change
	factor, until := d.Uniform(3.5, 7), onset+d.Seconds(45, 70)
	for _, s := range m.Streams {
		target := sim.Target{Scope: sim.OnOp, Index: m.Steps[s.Step].Op}
		if !slices.ContainsFunc(changes, func(c sim.Change) bool { return c.Target == target }) {
			changes = append(changes, sim.Change{Target: target, Param: sim.Traffic, Value: sim.Traffic.Scale(factor), At: onset, Until: until})
		}
	}
	return changes
}
