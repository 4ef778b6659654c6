package scenario

import (
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A load is what healthy traffic asks of a system, worked out from its rates.
// Healthy settings and the sizes of faults are drawn around it.
type load struct {
	// calls is a second's calls in all.
	calls float64
	ops   []opLoad
	nodes []nodeLoad
	links []flow
	// made is how often each step is made for one call of its op.
	made []float64
	// backed marks the caches whose misses lead to other calls, and their callers.
	backed []bool
}

// A flow is calls a second, and the mean time of one in milliseconds.
type flow struct{ rate, ms float64 }

func (f *flow) add(rate, ms float64) {
	if total := f.rate + rate; total > 0 {
		f.rate, f.ms = total, (float64(f.rate*f.ms)+float64(rate*ms))/total
	}
}

// busy is how many calls are under way at once.
func (f flow) busy() float64 { return float64(f.rate*f.ms) / 1000 }

type opLoad struct {
	flow
	// height is the longest chain of calls below it.
	height int64
}

type nodeLoad struct {
	// served leaves out a queue's deliveries, which are consumed.
	served, consumed flow
	// Of the busiest instance.
	millicores, instanceRate float64
	writes                   float64
	// burst is the limit, in millicores, under which one slow request is throttled.
	burst  float64
	height int64
	// queued is set if messages from a queue reach it.
	queued bool
	// sheltered is set if no request from outside fails with it, and detached if
	// none even waits for it.
	sheltered, detached bool
}

// CallMS is the mean time of a healthy call to an op, in milliseconds.
func (sys *System) CallMS(op int32) float64 { return sys.ops[op].ms }

// CallRate is how many calls an op gets each second while all is healthy.
func (sys *System) CallRate(op int32) float64 { return sys.ops[op].rate }

// Millicores is what healthy traffic asks of the busiest instance of a node.
func (sys *System) Millicores(node int32) float64 { return sys.nodes[node].millicores }

// Made is how often a step is made for one call of its op.
func (sys *System) Made(step int32) float64 { return sys.made[step] }

// Order lists the ops, each before those that it calls. It is read-only.
func (sys *System) Order() []int32 { return sys.order }

// shortestTTL is the least that a healthy cache keeps a key, in seconds.
const shortestTTL = 120

func newLoad(m *sim.Model, order []int32) load {
	// Misses depend on a cache's traffic, which a first pass finds.
	l := rates(m, order, nil)
	l = rates(m, order, l.nodes)
	l.addTimes(m, order)
	l.addExposure(m, order)
	return l
}

func rates(m *sim.Model, order []int32, earlier []nodeLoad) load {
	l := load{ops: make([]opLoad, len(m.Ops)), nodes: make([]nodeLoad, len(m.Nodes)), made: make([]float64, len(m.Steps))}
	l.backed = make([]bool, len(m.Nodes))
	for _, s := range m.Streams {
		l.ops[m.Steps[s.Step].Op].rate += float64(s.Rate) / 1000
	}
	for _, op := range order {
		rate, miss, cache := l.ops[op].rate, 0.08, m.Ops[op].Node
		l.calls += rate
		l.nodes[m.Ops[op].Node].served.rate += rate
		for i, end := stepsOf(&m.Ops[op]); i < end; i++ {
			step := &m.Steps[i]
			l.made[i] = float64(step.Chance*step.Times) / always
			if step.OnMiss {
				l.made[i] *= miss
				l.backed[cache], l.backed[m.Ops[op].Node] = true, true
			}
			if to := m.Ops[step.Op].Node; earlier != nil && m.Nodes[to].Kind == schema.Cache {
				cache, miss = to, max(0.08, sim.KeyGroups/(float64(earlier[to].served.rate*shortestTTL)+sim.KeyGroups))
			}
			l.ops[step.Op].rate += float64(rate * l.made[i])
		}
	}
	return l
}

// workMS is the mean of an op's log-normal work.
func workMS(op *sim.Op) float64 {
	half := float64(op.Spread*op.Spread) / 2e6
	return float64(float64(op.Work) / sim.Millisecond * (1 + half + float64(half*half/2)))
}

func (l *load) addTimes(m *sim.Model, order []int32) {
	const wireMS = 1
	l.links, l.nodes = make([]flow, len(m.Links)), make([]nodeLoad, len(m.Nodes))
	type part struct{ rate, millicores float64 }
	reads, writes := make([]part, len(m.Nodes)), make([]part, len(m.Nodes))
	for i := len(order) - 1; i >= 0; i-- {
		op, o := &m.Ops[order[i]], &l.ops[order[i]]
		var group float64
		for s := op.First; s < op.First+op.Count; s++ {
			step, callee := &m.Steps[s], l.ops[m.Steps[s].Op]
			if !step.Parallel {
				o.ms, group = o.ms+group, 0
			}
			group, o.height = max(group, l.made[s]*(callee.ms+wireMS)), max(o.height, callee.height+1)
			l.links[step.Link].add(float64(o.rate*l.made[s]), callee.ms+wireMS)
		}
		o.ms += group + workMS(op)
		n, share := &l.nodes[op.Node], &reads[op.Node]
		if n.height = max(n.height, o.height); m.Nodes[op.Node].Kind == schema.Queue && op.Deliver == sim.None {
			n.consumed.add(o.rate, o.ms)
		} else {
			n.served.add(o.rate, o.ms)
		}
		if op.Write {
			share = &writes[op.Node]
		}
		share.rate += o.rate
		share.millicores += float64(o.rate*workMS(op)) * float64(op.CPUShare) / 100
		// A request two deviations slow may also draw on a quarter second of quota.
		two := float64(op.Spread) / 500
		slow := float64(float64(op.Work) / sim.Millisecond * (1 + two + float64(two*two/2) + float64(two*two*two/6)))
		n.burst = max(n.burst, float64(slow*float64(op.CPUShare))*10/(slow+250))
	}
	for i := range l.nodes {
		n, r, w, count := &l.nodes[i], reads[i], writes[i], float64(m.Nodes[i].Count)
		n.writes, n.instanceRate, n.millicores = w.rate, (r.rate+w.rate)/count, (r.millicores+w.millicores)/count
		if m.Nodes[i].Kind == schema.Database && count > 1 {
			n.instanceRate, n.millicores = max(w.rate, r.rate/(count-1)), max(w.millicores, r.millicores/(count-1))
		}
	}
}

func (l *load) addExposure(m *sim.Model, order []int32) {
	type exposure struct{ needed, awaited, queued bool }
	ops := make([]exposure, len(m.Ops))
	for _, s := range m.Streams {
		ops[m.Steps[s.Step].Op] = exposure{needed: true, awaited: true}
	}
	for i := range l.nodes {
		l.nodes[i].sheltered, l.nodes[i].detached = true, true
	}
	for _, op := range order {
		e, n := ops[op], &l.nodes[m.Ops[op].Node]
		n.sheltered, n.detached, n.queued = n.sheltered && !e.needed, n.detached && !e.awaited, n.queued || e.queued
		if m.Ops[op].Deliver != sim.None {
			e = exposure{queued: true}
		}
		for i, end := stepsOf(&m.Ops[op]); i < end; i++ {
			to := &ops[m.Steps[i].Op]
			*to = exposure{to.needed || e.needed && !m.Steps[i].Optional, to.awaited || e.awaited, to.queued || e.queued}
		}
	}
}
