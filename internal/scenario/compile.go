package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A System is a checked topology. It is read-only, and safe to share.
type System struct {
	Name   string
	Source Source
	// Zones are those that the file names, and Journeys the name of each stream of traffic.
	Zones, Journeys []string
	// frame is a model that lacks all that a seed decides.
	frame sim.Model
	hosts []int32
	// fixed are the settings that the file gives, by node.
	fixed []map[sim.Param]Amount
	// order lists the ops, each before those that it calls.
	order []int32
	load
	reach reach
}

// Size counts the nodes but for hosts, the hosts, and the calls in the longest chain.
func (sys *System) Size() (nodes, hosts, depth int) {
	for _, n := range sys.nodes {
		depth = max(depth, int(n.height))
	}
	return len(sys.frame.Nodes) - len(sys.hosts), len(sys.hosts), depth
}

// The limits of a topology.
const (
	maxNodes       = 2500
	maxHosts       = 1000
	maxZones       = 12
	maxReplicas    = 64
	maxCalls       = 20_000
	maxTimes       = 1000
	maxWorkMS      = 60_000
	maxCallsPerSec = 100_000
	maxDepth       = 64
)

// fileKinds are those that a file can give a node, and NodeKinds those that a node can have.
var (
	fileKinds = []schema.NodeKind{
		schema.Service, schema.Balancer, schema.Cache, schema.Database, schema.Queue, schema.ThirdParty,
	}
	NodeKinds = append(slices.Clone(fileKinds), schema.Host)
)

// usual gives what an endpoint of each kind is like unless the file says otherwise.
var usual = map[schema.NodeKind]struct {
	workMS          float64
	cpuShare, bytes int64
	endpoints       []endpointSpec
}{
	schema.Service:    {5, 70, 4000, []endpointSpec{{Name: "GET /"}}},
	schema.Balancer:   {0.4, 80, 6000, nil},
	schema.Cache:      {0.3, 90, 1500, []endpointSpec{{Name: "GET"}}},
	schema.Database:   {4, 80, 2500, []endpointSpec{{Name: "SELECT"}, {Name: "INSERT", Write: true}}},
	schema.ThirdParty: {80, 0, 4000, []endpointSpec{{Name: "POST /"}}},
	schema.Queue:      {200, 2, 200, []endpointSpec{{Name: "events"}}},
}

const publishWork = 4 * sim.Millisecond

type compiler struct {
	*System
	file  topologyFile
	doc   *text.YAML
	named map[string]int32
	links map[[2]int32]int32
	// where says where in the file each op and step stands.
	opWhere, stepWhere [][]any
}

func at(path ...any) []any { return path }

func (c *compiler) compile() error {
	switch f := c.file; {
	case len(f.Nodes) == 0 || len(f.Nodes) > maxNodes:
		return c.doc.Errorf(at("nodes"), "%d nodes (want 1 to %d)", len(f.Nodes), maxNodes)
	case f.Hosts < 0 || f.Hosts > maxHosts:
		return c.doc.Errorf(at("hosts"), "%d hosts (want 0 to %d)", f.Hosts, maxHosts)
	case len(f.Zones) > maxZones || slices.Contains(f.Zones, ""):
		return c.doc.Errorf(at("zones"), "%d zones (want up to %d, each with a name)", len(f.Zones), maxZones)
	case len(f.Traffic) == 0:
		return c.doc.Errorf(at("traffic"), "no traffic (want a list such as [{node: %s, rate: 20}])", f.Nodes[0].Name)
	}
	c.Zones = c.file.Zones
	c.named, c.links = map[string]int32{}, map[[2]int32]int32{}
	for _, pass := range []func(int, *nodeSpec) error{c.addNode, c.addOps, c.addSteps, c.addSettings} {
		for i := range c.file.Nodes {
			if err := pass(i, &c.file.Nodes[i]); err != nil {
				return err
			}
		}
	}
	for _, finish := range []func() error{c.addHosts, c.addQuorum, c.addTraffic, c.sortOps} {
		if err := finish(); err != nil {
			return err
		}
	}
	c.load = newLoad(&c.frame, c.order)
	if c.calls > maxCallsPerSec {
		return c.doc.Errorf(at("traffic"), "this traffic makes %.0f calls a second (want at most %d): lower the rates", c.calls, maxCallsPerSec)
	}
	c.reach = newReach(c.System)
	return nil
}

// plain is the form in which answers are matched to names.
func plain(name string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(name))
}

func (c *compiler) addNode(i int, n *nodeSpec) error {
	n.Kind = cmp.Or(schema.NodeKind(strings.ToLower(string(n.Kind))), schema.Service)
	n.Replicas, n.Language = cmp.Or(n.Replicas, 1), strings.ToLower(n.Language)
	_, taken := c.named[plain(n.Name)]
	switch {
	case n.Name == "":
		return c.doc.Errorf(at("nodes", i), "a node has no name")
	case taken:
		return c.doc.Errorf(at("nodes", i, "name"), "there is a node %q already (names must differ by more than case, - and _)", n.Name)
	case !slices.Contains(fileKinds, n.Kind):
		return c.doc.Errorf(at("nodes", i, "kind"), "unknown kind %q (want %s)", n.Kind, text.Or(fileKinds))
	case n.Replicas < 1 || n.Replicas > maxReplicas:
		return c.doc.Errorf(at("nodes", i, "replicas"), "%d replicas (want 1 to %d)", n.Replicas, maxReplicas)
	case n.Replicas > 1 && n.Kind == schema.ThirdParty:
		return c.doc.Errorf(at("nodes", i, "replicas"), "a third party has no replicas that can be seen")
	case n.Language != "" && (n.Kind != schema.Service || !slices.Contains(sim.Languages, n.Language)):
		return c.doc.Errorf(at("nodes", i, "language"), "unknown language %q (want %s, on a service)", n.Language, text.Or(sim.Languages))
	case n.Resolver && (n.Kind != schema.Service || n.Language != ""):
		return c.doc.Errorf(at("nodes", i, "resolver"), "only a service with no language can be a resolver")
	case n.Kind == schema.Balancer && (n.Backend == "") == (len(n.Endpoints) == 0):
		return c.doc.Errorf(at("nodes", i), "a balancer needs either a backend or endpoints")
	case n.Kind != schema.Balancer && n.Backend != "":
		return c.doc.Errorf(at("nodes", i, "backend"), "only a node of kind balancer has a backend")
	}
	if len(n.Endpoints) == 0 {
		n.Endpoints = usual[n.Kind].endpoints
	}
	node := sim.Node{
		Name: n.Name, Kind: n.Kind, Count: int32(n.Replicas), Team: n.Team, Namespace: n.Namespace, Software: n.Language,
	}
	if n.Kind == schema.ThirdParty {
		node.Silent = []schema.Signal{schema.Metrics, schema.Traces, schema.Logs}
	}
	if n.Resolver {
		node.Software = "coredns"
		c.frame.Resolvers = append(c.frame.Resolvers, int32(i))
	}
	c.place(node)
	return nil
}

func (c *compiler) place(n sim.Node) int32 {
	index := int32(len(c.frame.Nodes))
	n.First = int32(len(c.frame.Instances))
	for range n.Count {
		c.frame.Instances = append(c.frame.Instances, sim.Instance{Name: n.Name, Node: index, Host: sim.None})
	}
	c.named[plain(n.Name)], c.frame.Nodes = index, append(c.frame.Nodes, n)
	return index
}

func (c *compiler) addHosts() error {
	for i := range c.file.Hosts {
		name := fmt.Sprintf("host-%d", i+1)
		if node, taken := c.named[name]; taken {
			return c.doc.Errorf(at("nodes", int(node), "name"), "%s is the name of a host: choose another", name)
		}
		c.hosts = append(c.hosts, c.place(sim.Node{Name: name, Kind: schema.Host, Count: 1}))
	}
	return nil
}

func (c *compiler) node(name string, where []any) (int32, error) {
	if node, ok := c.named[plain(name)]; ok && int(node) < len(c.file.Nodes) {
		return node, nil
	}
	return 0, c.doc.Errorf(where, "unknown node %q (want the name of one of the nodes)", name)
}

// endpoint finds an op by the names of its node and endpoint, which is the node's
// first if unnamed.
func (c *compiler) endpoint(nodeName, name string, where []any) (int32, error) {
	node, err := c.node(nodeName, where)
	if err != nil {
		return 0, err
	}
	var names []string
	for i, e := range c.file.Nodes[node].Endpoints {
		if name == "" || e.Name == name {
			return c.frame.Nodes[node].Ops[i], nil
		}
		names = append(names, e.Name)
	}
	return 0, c.doc.Errorf(where, "%s has no endpoint %q (want %s)", nodeName, name, text.Or(names))
}

func (c *compiler) addOps(i int, n *nodeSpec) error {
	if n.Backend != "" {
		backend, err := c.node(n.Backend, at("nodes", i, "backend"))
		if err != nil {
			return err
		}
		if kind := c.file.Nodes[backend].Kind; kind != schema.Service {
			return c.doc.Errorf(at("nodes", i, "backend"), "%s is a %s (want a service)", n.Backend, kind)
		}
		for _, e := range c.file.Nodes[backend].Endpoints {
			n.Endpoints = append(n.Endpoints, endpointSpec{Name: e.Name, Calls: []callSpec{{To: n.Backend, Endpoint: e.Name}}})
		}
	}
	u, seen := usual[n.Kind], map[string]bool{}
	for j, e := range n.Endpoints {
		where := at("nodes", i, "endpoints", j)
		work, spread := *cmp.Or(e.WorkMS, &u.workMS), *cmp.Or(e.Spread, new(0.45))
		switch {
		case e.Name == "" || seen[e.Name]:
			return c.doc.Errorf(where, "an endpoint of %s has no name, or that of another", n.Name)
		case !(work >= 0 && work <= maxWorkMS):
			return c.doc.Errorf(append(where, "work_ms"), "work_ms is %v (want 0 to %d)", work, maxWorkMS)
		case !(spread >= 0 && spread <= 2):
			return c.doc.Errorf(append(where, "spread"), "spread is %v (want 0 to 2)", spread)
		case n.Kind != schema.Database && (e.Write || e.Index != ""):
			return c.doc.Errorf(where, "only an endpoint of a database has write or index")
		case len(e.Calls) > 0 && (n.Kind == schema.Database || n.Kind == schema.Cache || n.Kind == schema.ThirdParty):
			return c.doc.Errorf(append(where, "calls"), "a %s makes no calls", n.Kind)
		case e.Index != "" && seen["\x00"+strings.ToUpper(e.Index)]:
			return c.doc.Errorf(append(where, "index"), "another endpoint has the index %s", e.Index)
		}
		seen[e.Name], seen["\x00"+strings.ToUpper(e.Index)] = true, true
		op := sim.Op{
			Name: e.Name, Node: int32(i), Work: int64(math.Round(work * sim.Millisecond)), Spread: int64(math.Round(spread * 1000)),
			CPUShare: u.cpuShare, Bytes: u.bytes, Write: e.Write, Deliver: sim.None,
		}
		if e.Index != "" {
			op.Setting = sim.OpSetting{Key: "INDEX_" + strings.ToUpper(e.Index), Param: sim.Indexed}
		}
		c.frame.Nodes[i].Ops = append(c.frame.Nodes[i].Ops, int32(len(c.frame.Ops)))
		if n.Kind == schema.Queue {
			// A topic is two ops: publishing to it, and right after that one, consuming it.
			publish := op
			publish.Name, publish.Work, publish.CPUShare, publish.Deliver = "publish "+e.Name, publishWork, 20, int32(len(c.frame.Steps))
			c.frame.Ops, c.opWhere, op.Name = append(c.frame.Ops, publish), append(c.opWhere, where), "process "+e.Name
			c.addStep(sim.Step{Op: int32(len(c.frame.Ops)), Link: sim.None, Chance: always, Times: 1}, where)
		}
		c.frame.Ops, c.opWhere = append(c.frame.Ops, op), append(c.opWhere, where)
	}
	return nil
}

// always is a step's chance when it is certain.
const always = 1_000_000

func (c *compiler) addStep(s sim.Step, where []any) {
	c.frame.Steps, c.stepWhere = append(c.frame.Steps, s), append(c.stepWhere, where)
}

func (c *compiler) addSteps(i int, n *nodeSpec) error {
	for j, e := range n.Endpoints {
		op := &c.frame.Ops[c.frame.Nodes[i].Ops[j]]
		if op.Deliver != sim.None {
			op = &c.frame.Ops[c.frame.Steps[op.Deliver].Op]
		}
		op.First, op.Count = int32(len(c.frame.Steps)), int32(len(e.Calls))
		looked := false
		for k, call := range e.Calls {
			where := at("nodes", i, "endpoints", j, "calls", k)
			callee, err := c.endpoint(call.To, call.Endpoint, where)
			if err != nil {
				return err
			}
			to, chance, times := c.frame.Ops[callee].Node, *cmp.Or(call.Chance, new(1.0)), cmp.Or(call.Times, 1)
			switch {
			case int(to) == i:
				return c.doc.Errorf(where, "%s calls itself: count that time in its work_ms", n.Name)
			case !(chance > 0 && chance <= 1):
				return c.doc.Errorf(append(where, "chance"), "chance is %v (want more than 0, up to 1)", chance)
			case times < 1 || times > maxTimes:
				return c.doc.Errorf(append(where, "times"), "times is %d (want 1 to %d)", times, maxTimes)
			case call.OnMiss && !looked:
				return c.doc.Errorf(append(where, "on_miss"), "on_miss needs a call to a cache before it")
			case len(c.frame.Steps) >= maxCalls:
				return c.doc.Errorf(where, "more than %d calls", maxCalls)
			}
			looked = looked || c.frame.Nodes[to].Kind == schema.Cache
			c.addStep(sim.Step{
				Op: callee, Link: c.link(int32(i), to), Chance: int64(math.Round(chance * always)), Times: int64(times),
				Parallel: call.Parallel, Optional: call.Optional, OnMiss: call.OnMiss,
			}, where)
		}
	}
	return nil
}

func (c *compiler) link(from, to int32) int32 {
	link, ok := c.links[[2]int32{from, to}]
	if !ok {
		link = int32(len(c.frame.Links))
		c.links[[2]int32{from, to}], c.frame.Links = link, append(c.frame.Links, sim.Link{From: from, To: to})
		c.frame.Nodes[from].Links = append(c.frame.Nodes[from].Links, link)
	}
	return link
}

func (c *compiler) addSettings(i int, n *nodeSpec) error {
	node, fixed := &c.frame.Nodes[i], map[sim.Param]Amount{}
	node.Settings = settingsOf(&c.frame, node)
	for _, key := range slices.Sorted(maps.Keys(n.Settings)) {
		where := at("nodes", i, "settings", key)
		p, ok := sim.ParamNamed(strings.ToUpper(key))
		if !ok || !slices.Contains(node.Settings, p) {
			var names []string
			for _, p := range node.Settings {
				names = append(names, p.Def().Name)
			}
			return c.doc.Errorf(where, "%s has no setting %q (want %s)", n.Name, key, text.Or(names))
		}
		if err := n.Settings[key].fits(p); err != nil {
			return c.doc.Errorf(where, "%w", err)
		}
		fixed[p] = n.Settings[key]
	}
	c.fixed = append(c.fixed, fixed)
	return nil
}

func (c *compiler) addTraffic() error {
	for i, t := range c.file.Traffic {
		op, err := c.endpoint(t.Node, t.Endpoint, at("traffic", i))
		if err != nil {
			return err
		}
		if !(t.Rate >= 0.001 && t.Rate <= maxCallsPerSec) {
			return c.doc.Errorf(at("traffic", i, "rate"), "rate is %v (want 0.001 to %d requests a second)", t.Rate, maxCallsPerSec)
		}
		c.frame.Streams = append(c.frame.Streams, sim.Stream{Step: int32(len(c.frame.Steps)), Rate: int64(math.Round(t.Rate * 1000))})
		c.addStep(sim.Step{Op: op, Link: sim.None, Chance: always, Times: 1}, nil)
		c.Journeys = append(c.Journeys, cmp.Or(t.Journey, c.frame.Ops[op].Name))
	}
	return nil
}

// stepsOf returns the range of the steps that follow from an op: its calls or,
// for a topic, the delivery.
func stepsOf(op *sim.Op) (first, end int32) {
	if op.Deliver != sim.None {
		return op.Deliver, op.Deliver + 1
	}
	return op.First, op.First + op.Count
}

func (c *compiler) sortOps() error {
	const open = -1
	height := make([]int, len(c.frame.Ops))
	var visit func(op int32) error
	visit = func(op int32) error {
		height[op] = open
		below := 0
		for step, end := stepsOf(&c.frame.Ops[op]); step < end; step++ {
			callee := c.frame.Steps[step].Op
			if height[callee] == open {
				o := &c.frame.Ops[callee]
				return c.doc.Errorf(c.stepWhere[step], "this call leads back to %q of %s, so a request would never end", o.Name, c.frame.Nodes[o.Node].Name)
			}
			if height[callee] == 0 {
				if err := visit(callee); err != nil {
					return err
				}
			}
			below = max(below, height[callee])
		}
		if height[op], c.order = below+1, append(c.order, op); below >= maxDepth {
			return c.doc.Errorf(c.opWhere[op], "calls go more than %d deep from here", maxDepth)
		}
		return nil
	}
	for op := range c.frame.Ops {
		if height[op] == 0 {
			if err := visit(int32(op)); err != nil {
				return err
			}
		}
	}
	slices.Reverse(c.order)
	return nil
}
