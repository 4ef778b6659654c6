package scenario

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/internal/text"
)

// NamedTopology is the topology of a named scenario that gives none.
const NamedTopology = "mini"

// A Named scenario is a fault kind at a fixed place, with a fixed page and level.
type Named struct {
	Name, Level string
	// Core marks the first set of 25.
	Core bool
	// One on another Topology than NamedTopology is made only if asked for by name.
	Topology string
	// Kind strikes Node, or else any that suits it, at its Endpoint if that matters.
	Kind, Node, Endpoint string
	// Decoy is a cache whose misses rise harmlessly around the onset.
	Decoy string
	// Page is the node that pages, and Rule the rule, if only one will do.
	Page, Rule string
	// Given adds to the kind's, and Remedy replaces its fix.
	Given, Remedy []Change

	kind Kind
}

// Type returns the type of its fault.
func (n *Named) Type() string { return n.kind.Type }

func (c *Catalogue) addScenarios() error {
	data, err := builtIn.ReadFile("data/scenarios.yaml")
	if err != nil {
		return err
	}
	doc, err := text.DecodeYAML("scenarios.yaml", data, &c.Scenarios)
	if err != nil {
		return err
	}
	for i, n := range c.Scenarios {
		n.Topology = cmp.Or(n.Topology, NamedTopology)
		n.kind = *cmp.Or(c.Kind(n.Kind), &Kind{})
		n.kind.Given = slices.Concat(n.Given, n.kind.Given)
		if n.Remedy != nil {
			n.kind.Remedy = n.Remedy
		}
		if problem := n.kind.check(); problem != nil {
			return doc.Errorf(at(i), "%w", problem.err)
		}
	}
	return nil
}

// Scenario returns the named scenario, or nil.
func (c *Catalogue) Scenario(name string) *Named {
	if i := slices.IndexFunc(c.Scenarios, func(n *Named) bool { return n.Name == name }); i >= 0 {
		return c.Scenarios[i]
	}
	return nil
}

// sites returns the places that match the scenario's names.
func (n *Named) sites(sys *System) []Site {
	m := &sys.frame
	return slices.DeleteFunc(sys.Sites(&n.kind, m), func(s Site) bool {
		return n.Node != "" && m.Nodes[s.Node].Name != n.Node || n.Endpoint != "" && m.Ops[s.Op].Name != n.Endpoint
	})
}
