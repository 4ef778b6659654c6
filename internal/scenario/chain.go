package scenario

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// An Arc is a way that trouble went from one affected node to another.
type Arc struct {
	From, To int32
	Travel   schema.Travel
}

func (a Arc) upward() bool { return a.Travel == schema.ByErrors || a.Travel == schema.ByDelay }

// arcs lists the ways by which one fault's trouble may have gone.
func (c *contrast) arcs(f *Fault) []Arc {
	m := f.Model
	var arcs []Arc
	add := func(from, to int32, travel schema.Travel) {
		if a := (Arc{from, to, travel}); c.affected[from] && c.affected[to] && to != f.Node && !slices.Contains(arcs, a) {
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
	arcs []Arc
	hops int
	// indirect is set if no path goes up the calls all the way.
	indirect bool
}

// Between keeps the arcs by which trouble went from a root to the paged node, and
// reports whether it got there.
func Between(arcs []Arc, root, paged int32) ([]Arc, bool) {
	found, ok := follow(arcs, root, paged)
	return found.arcs, ok
}

// follow keeps the arcs on the paths from root to paged that turn downstream least
// often: retries put load on every failing callee, but that load is seldom how
// the trouble got to the page.
func follow(arcs []Arc, root, paged int32) (trail, bool) {
	arcs = slices.DeleteFunc(slices.Clone(arcs), func(a Arc) bool { return a.From == paged })
	turns := func(a Arc) int {
		if a.Travel == schema.ByLoad {
			return 1
		}
		return 0
	}
	reversed := make([]Arc, len(arcs))
	for i, a := range arcs {
		reversed[i] = Arc{a.To, a.From, a.Travel}
	}
	before, after := distances(arcs, root, turns), distances(reversed, paged, turns)
	least, reached := before[paged]
	if !reached {
		return trail{}, false
	}
	t := trail{arcs: slices.DeleteFunc(arcs, func(a Arc) bool {
		b, fromRoot := before[a.From]
		rest, toPage := after[a.To]
		return !fromRoot || !toPage || b+turns(a)+rest != least
	})}
	hops := distances(t.arcs, root, func(Arc) int { return 1 })
	slices.SortStableFunc(t.arcs, func(a, b Arc) int { return hops[a.From] - hops[b.From] })
	t.hops = hops[paged]
	t.indirect = distances(t.arcs, root, func(a Arc) int {
		if a.upward() {
			return 0
		}
		return 1
	})[paged] > 0
	return t, true
}

// distances returns the least cost of getting to each node that can be reached.
func distances(arcs []Arc, from int32, cost func(Arc) int) map[int32]int {
	least := map[int32]int{from: 0}
	for lowered := true; lowered; {
		lowered = false
		for _, a := range arcs {
			here, reached := least[a.From]
			if there, known := least[a.To]; reached && (!known || here+cost(a) < there) {
				least[a.To], lowered = here+cost(a), true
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
			if e := (schema.ChainEdge{From: m.Nodes[a.From].Name, To: m.Nodes[a.To].Name, Travel: a.Travel}); !slices.Contains(chain, e) {
				chain = append(chain, e)
			}
		}
	}
	return chain
}
