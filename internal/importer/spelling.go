package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// settleNames gives each node one name, once all rows are read, and returns the node
// that the user means by a name. The telemetry's spelling wins, since a root cause
// spelled unlike its neighbours would stand out.
func (c *collector) settleNames() (nodeOf func(typed string) string) {
	renamed := c.workloadOwners()
	spellings := map[string][]string{}
	for _, name := range slices.Concat(sortedKeys(c.told), sortedKeys(c.guessed)) {
		lower := strings.ToLower(name)
		if !slices.Contains(spellings[lower], name) {
			spellings[lower] = append(spellings[lower], name)
		}
	}
	for _, typed := range c.typed {
		name := c.alias(typed)
		lower := strings.ToLower(name)
		alike := spellings[lower]
		if len(alike) > 1 && !slices.Contains(alike, name) {
			alike = slices.DeleteFunc(slices.Clone(alike), func(other string) bool { return !c.hasData(other) })
		}
		switch {
		case len(spellings[lower]) == 0:
			spellings[lower] = []string{name}
		case len(alike) == 1 && alike[0] != name:
			renamed[name] = cmp.Or(renamed[alike[0]], alike[0])
		}
	}
	rename := func(name string) string { return cmp.Or(renamed[name], name) }
	if len(renamed) > 0 {
		c.renameNodes(rename)
	}
	return func(typed string) string { return rename(c.alias(typed)) }
}

func (c *collector) hasData(name string) bool { return c.nodes[name] != nil && c.nodes[name].hasData }

// workloadOwners maps a workload to the node that its pods call themselves, if that is
// one node of another name.
func (c *collector) workloadOwners() map[string]string {
	claims := map[string][]string{}
	for name, n := range c.nodes {
		if c.guessed[name] != nil && !c.told[name] {
			continue
		}
		for instance := range n.instances {
			claims[instance] = append(claims[instance], name)
		}
	}
	renamed := map[string]string{}
	for workload, pods := range c.guessed {
		owners := map[string]bool{}
		for pod := range pods {
			for _, name := range claims[pod] {
				owners[name] = true
			}
		}
		if len(owners) == 1 && !c.told[workload] {
			renamed[workload] = sortedKeys(owners)[0]
		}
	}
	return renamed
}

func (c *collector) renameNodes(rename func(string) string) {
	nodes, edges := c.nodes, c.edges
	c.nodes, c.edges = map[string]*node{}, map[schema.Edge]bool{}
	for name, old := range nodes {
		n := c.node(rename(name))
		n.hasData = n.hasData || old.hasData
		maps.Copy(n.instances, old.instances)
	}
	for e := range edges {
		c.addEdge(rename(e.From), rename(e.To))
	}
	for _, s := range c.series {
		s.Node = rename(s.Node)
	}
	for i := range c.spans.rows {
		s := &c.spans.rows[i]
		s.Node, s.Peer = rename(s.Node), rename(s.Peer)
	}
	for i := range c.logs.rows {
		c.logs.rows[i].Node = rename(c.logs.rows[i].Node)
	}
	for i := range c.alerts {
		c.alerts[i].Node = rename(c.alerts[i].Node)
	}
	for i := range c.events {
		c.events[i].Node = rename(c.events[i].Node)
	}
	for i := range c.objects {
		c.objects[i].Node = rename(c.objects[i].Node)
	}
}
