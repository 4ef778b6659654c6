package schema

import "slices"

// A NodeKind says what sort of component a node is.
type NodeKind string

// The kinds of node. An imported node may have none.
const (
	Service  NodeKind = "service"
	Balancer NodeKind = "balancer"
	Cache    NodeKind = "cache"
	Database NodeKind = "database"
	Queue    NodeKind = "queue"
	Host     NodeKind = "host"
	// ThirdParty is someone else's service. It has no telemetry of its own.
	ThirdParty NodeKind = "third_party"
)

// A Topology lists every node that can be an answer, and who calls whom. Edges
// is empty when the call graph is unknown.
type Topology struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges,omitempty"`
}

// A Node is a service, a piece of infrastructure or a host.
type Node struct {
	Name string   `json:"name"`
	Kind NodeKind `json:"kind,omitempty"`
	// Instances are all that ran at some time in the case.
	Instances []Instance `json:"instances,omitempty"`
	Team      string     `json:"team,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	// Zone is set for a host.
	Zone string `json:"zone,omitempty"`
	// Software is a service's language, or the program that another node runs.
	Software string `json:"software,omitempty"`
	// Resource is as that of an instance, for the spans that name none.
	Resource Pairs `json:"resource,omitzero"`
}

// An Instance is one replica of a node.
type Instance struct {
	Name string `json:"name"`
	// Host names the node of kind Host that it runs on, if known.
	Host    string `json:"host,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Version string `json:"version,omitempty"`
	// Start is zero if it ran when the case began, and End if it still runs.
	Start Time `json:"start,omitempty"`
	End   Time `json:"end,omitempty"`
	// Resource holds the attributes of the process that an import's spans came from.
	Resource Pairs `json:"resource,omitzero"`
}

// HostsSince returns the hosts of the instances that had not ended before t.
func (n Node) HostsSince(t Time) []string {
	var hosts []string
	for _, in := range n.Instances {
		if in.Host != "" && (in.End == 0 || in.End >= t) && !slices.Contains(hosts, in.Host) {
			hosts = append(hosts, in.Host)
		}
	}
	return hosts
}

// An Edge says that From calls To. A queue calls its consumers.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Node returns the node with exactly this name.
func (t Topology) Node(name string) (Node, bool) {
	i := slices.IndexFunc(t.Nodes, func(n Node) bool { return n.Name == name })
	if i < 0 {
		return Node{}, false
	}
	return t.Nodes[i], true
}

// Hops returns the distance from a node to each node that it can reach,
// following edges in either direction. A host is one hop from what runs on it,
// but no path passes through a host.
func (t Topology) Hops(from string) map[string]int {
	near := map[string][]string{}
	join := func(a, b string) {
		near[a] = append(near[a], b)
		near[b] = append(near[b], a)
	}
	for _, e := range t.Edges {
		join(e.From, e.To)
	}
	isHost := map[string]bool{}
	for _, n := range t.Nodes {
		for _, in := range n.Instances {
			if in.Host != "" {
				isHost[in.Host] = true
				join(n.Name, in.Host)
			}
		}
	}
	hops := map[string]int{from: 0}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if isHost[at] && at != from {
			continue
		}
		for _, next := range near[at] {
			if _, seen := hops[next]; !seen {
				hops[next] = hops[at] + 1
				queue = append(queue, next)
			}
		}
	}
	return hops
}
