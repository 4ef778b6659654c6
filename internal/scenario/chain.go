package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// An arc is a way that trouble went from one affected node to another.
type arc struct {
	from, to int32
	travel   schema.Travel
}

func (a arc) upward() bool { return a.travel == schema.ByErrors || a.travel == schema.ByDelay }

// arcs lists the ways by which one fault's trouble may have gone.
func (c *contrast) arcs(f *Fault) []arc {
	m := f.Model
	var arcs []arc
	add := func(from, to int32, travel schema.Travel) {
		if a := (arc{from, to, travel}); c.affected[from] && c.affected[to] && to != f.Node && !slices.Contains(arcs, a) {
			arcs = append(arcs, a)
		}
	}
	// A node that has lost its cache, or favours one backend, can overload a callee
	// without making more calls.
	pushing := map[int32]bool{f.Node: f.Kind.Travels == string(schema.ByLoad)}
	for i, l := range m.Links {
		pushing[l.From] = pushing[l.From] || (c.erring[i] || c.slow[i]) && m.Nodes[l.To].Kind == schema.Cache
	}
	for i, l := range m.Links {
		switch {
		case c.erring[i]:
			add(l.To, l.From, schema.ByErrors)
		case c.slow[i]:
			add(l.To, l.From, schema.ByDelay)
		}
		if c.heavy[i] || pushing[l.From] && c.busy[l.To] {
			add(l.From, l.To, schema.ByLoad)
		}
	}
	// Only a fault on a host, or one that takes a host's resources, crosses it.
	crossed := map[int32]bool{f.Node: true}
	for _, in := range m.Instances {
		if in.Node == f.Node && in.Host != sim.None && f.Kind.Travels == string(schema.ByContention) {
			crossed[m.Instances[in.Host].Node] = true
			add(f.Node, m.Instances[in.Host].Node, schema.ByContention)
		}
	}
	for _, in := range m.Instances {
		if in.Host != sim.None && crossed[m.Instances[in.Host].Node] {
			add(m.Instances[in.Host].Node, in.Node, schema.ByContention)
		}
	}
	return arcs
}

// A trail is the arcs from one root to the paged node.
type trail struct {
	arcs []arc
	hops int
	// indirect is set if no path goes up the calls all the way.
	indirect bool
}

// follow keeps the arcs on the paths from root to paged that turn downstream least
// often: retries put load on every failing callee, but that load is seldom how
// the trouble got to the page.
func follow(arcs []arc, root, paged int32) (trail, bool) {
	arcs = slices.DeleteFunc(slices.Clone(arcs), func(a arc) bool { return a.from == paged })
	turns := func(a arc) int {
		if a.travel == schema.ByLoad {
			return 1
		}
		return 0
	}
	reversed := make([]arc, len(arcs))
	for i, a := range arcs {
		reversed[i] = arc{a.to, a.from, a.travel}
	}
	before, after := distances(arcs, root, turns), distances(reversed, paged, turns)
	least, reached := before[paged]
	if !reached {
		return trail{}, false
	}
	t := trail{arcs: slices.DeleteFunc(arcs, func(a arc) bool {
		b, fromRoot := before[a.from]
		rest, toPage := after[a.to]
		return !fromRoot || !toPage || b+turns(a)+rest != least
	})}
	hops := distances(t.arcs, root, func(arc) int { return 1 })
	slices.SortStableFunc(t.arcs, func(a, b arc) int { return hops[a.from] - hops[b.from] })
	t.hops = hops[paged]
	t.indirect = distances(t.arcs, root, func(a arc) int {
		if a.upward() {
			return 0
		}
		return 1
	})[paged] > 0
	return t, true
}

// distances returns the least cost of getting to each node that can be reached.
func distances(arcs []arc, from int32, cost func(arc) int) map[int32]int {
	least := map[int32]int{from: 0}
	for lowered := true; lowered; {
		lowered = false
		for _, a := range arcs {
			here, reached := least[a.from]
			if there, known := least[a.to]; reached && (!known || here+cost(a) < there) {
				least[a.to], lowered = here+cost(a), true
			}
		}
	}
	return least
}

func (t trail) suits(level string) bool {
	switch level {
	case Easy:
		return t.hops <= 1 && !t.indirect
	case Medium:
		return t.hops >= leastHops[Medium] && !t.indirect
	}
	return t.hops >= leastHops[Hard] || t.indirect
}

func chainOf(m *sim.Model, trails []trail) []schema.ChainEdge {
	var chain []schema.ChainEdge
	for _, t := range trails {
		for _, a := range t.arcs {
			if e := (schema.ChainEdge{From: m.Nodes[a.from].Name, To: m.Nodes[a.to].Name, Travel: a.travel}); !slices.Contains(chain, e) {
				chain = append(chain, e)
			}
		}
	}
	return chain
}
