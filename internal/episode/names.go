package episode

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// nicknames are the short forms of the nodes of mini.
var nicknames = map[string]string{"database": "db", "web_server": "web", "load_balancer": "lb", "message_queue": "queue"}

// names reads the names of a topology's nodes and instances.
type names struct {
	topology schema.Topology
	model    *sim.Model
	*schema.Resolver
}

func newNames(t schema.Topology, m *sim.Model) *names {
	known := schema.Topology{Nodes: slices.Clone(t.Nodes)}
	plain := schema.NewResolver(t)
	for i, n := range known.Nodes {
		if _, taken := plain.Resolve(nicknames[n.Name]); nicknames[n.Name] != "" && !taken {
			known.Nodes[i].Instances = append(slices.Clip(n.Instances), schema.Instance{Name: nicknames[n.Name]})
		}
	}
	return &names{t, m, schema.NewResolver(known)}
}

// A place is a node, which index finds in the simulation too, or one instance of it.
type place struct {
	schema.Node
	index    int32
	instance string
}

func (n *names) place(name string) (place, error) {
	node, ok := n.Resolve(name)
	if !ok {
		var all []string
		for _, node := range n.topology.Nodes {
			all = append(all, node.Name)
		}
		return place{}, fmt.Errorf("unknown service %q (want %s)", text.Clip(name, maxName), text.Clip(text.Or(all), 10*maxName))
	}
	p := place{index: int32(slices.IndexFunc(n.model.Nodes, func(n sim.Node) bool { return n.Name == node }))}
	p.Node, _ = n.topology.Node(node)
	for _, in := range p.Instances {
		if strings.EqualFold(in.Name, strings.TrimSpace(name)) {
			p.instance = in.Name
		}
	}
	return p, nil
}

// running leaves out the instances that have ended.
func running(n schema.Node) []schema.Instance {
	return slices.DeleteFunc(slices.Clone(n.Instances), func(in schema.Instance) bool { return in.End != 0 })
}

var (
	saysNoFault   = regexp.MustCompile(`(?i)^\W*(none|no[ _-]fault|false[ _-]alarm)\b`)
	saysNoneOf    = regexp.MustCompile(`(?i)^\W*none of\b`)
	listSeparator = regexp.MustCompile(`(?i)[,;/]|\s(or|and)\s`)
)

// blame reads whom a resolution blames: a node, no fault at all, or neither.
func (n *names) blame(m schema.Move) (node string, noFault bool) {
	if m.Service != "" {
		node, _ = n.Resolve(m.Service)
		return node, node == "" && saysNoFault.MatchString(m.Service)
	}
	if saysNoFault.MatchString(m.RootCause) && !saysNoneOf.MatchString(m.RootCause) {
		return "", true
	}
	for _, said := range []string{m.RootCause, m.Fix} {
		if n.listsSuspects(said) {
			return "", false
		}
		if found := n.Find(said); len(found) > 0 {
			return found[0], false
		}
	}
	return "", false
}

// listsSuspects tells "cache, web or db" from a sentence that goes on to name victims.
func (n *names) listsSuspects(said string) bool {
	items := listSeparator.Split(said, -1)
	if _, isNode := n.Resolve(items[0]); !isNode {
		return false
	}
	bare := 0
	for _, item := range items {
		if _, isNode := n.Resolve(item); isNode {
			bare++
		}
	}
	return bare > 2
}
