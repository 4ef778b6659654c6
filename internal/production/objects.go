package production

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A cluster collects the states of what Kubernetes manages.
type cluster struct {
	s       *sim.Sim
	m       *sim.Model
	objects []schema.Object
	// latest is the index of each object's last state.
	latest map[[2]string]int
}

type fields = map[string]string

func objectsOf(s *sim.Sim, listed []*change) []schema.Object {
	c := &cluster{s: s, m: s.Model(), latest: map[[2]string]int{}}
	c.addPods()
	for node := range c.m.Nodes {
		c.addNode(int32(node), listed)
	}
	for _, change := range listed {
		c.addOperation(change)
		if change.undone != 0 && change.undone <= s.Now() {
			c.undoOperation(change)
		}
	}
	objects := slices.DeleteFunc(c.objects, func(o schema.Object) bool { return o.End != 0 && o.End <= o.Time })
	slices.SortStableFunc(objects, func(a, b schema.Object) int { return cmp.Compare(a.Time, b.Time) })
	return objects
}

// clock converts a calendar time. What came before the case stands at its start.
func (c *cluster) clock(calendar int64) schema.Time {
	return c.m.Epoch + schema.Time(max(calendar, c.m.Calendar(sim.Warmup)))
}

// set gives an object a new state from a calendar time on, if that has come.
func (c *cluster) set(node int32, kind, name string, at int64, state fields) {
	n, key := &c.m.Nodes[node], [2]string{kind, name}
	o := schema.Object{Time: c.clock(at), Node: n.Name, Kind: kind, Namespace: n.Namespace, Name: name, Fields: schema.PairsOf(state)}
	last, known := c.latest[key]
	if at > c.s.Now() || known && c.objects[last].Fields == o.Fields {
		return
	}
	if known {
		c.objects[last].End = o.Time
	}
	c.latest[key] = len(c.objects)
	c.objects = append(c.objects, o)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func (c *cluster) addPods() {
	lives := c.s.Lives()
	for _, state := range c.s.PodStates() {
		life := lives[state.Life]
		node := c.m.Instances[life.Instance].Node
		n := &c.m.Nodes[node]
		if n.Kind == schema.ThirdParty {
			continue
		}
		pod := fields{"owner": n.Name, "phase": "Running", "ready": strconv.FormatBool(state.Ready), "restarts": number(state.Restarts)}
		for _, r := range n.Releases {
			if r.Version == life.Version {
				pod["owner"], pod["version"] = n.Name+"-"+r.Hash, r.Version
			}
		}
		if life.Host != sim.None {
			pod["host"] = c.m.Instances[life.Host].Name
		}
		if state.LastExit != "" {
			pod["last_exit"] = state.LastExit
		}
		c.set(node, "Pod", life.Name, c.m.Calendar(state.At), pod)
	}
	for _, life := range lives {
		if last, known := c.latest[[2]string{"Pod", life.Name}]; known && life.Until != 0 {
			c.objects[last].End = c.clock(c.m.Calendar(life.Until))
		}
	}
}

func (c *cluster) addNode(node int32, listed []*change) {
	n := &c.m.Nodes[node]
	switch n.Kind {
	case schema.ThirdParty:
		return
	case schema.Host:
		c.set(node, "Node", n.Name, always, fields{"zone": n.Zone, "unschedulable": "false"})
		return
	}
	for revision, r := range n.Releases {
		state := fields{"revision": strconv.Itoa(revision + 1), "version": r.Version}
		at := int64(always)
		if revision > 0 {
			at = r.At
		}
		if slices.ContainsFunc(listed, func(c *change) bool { return c.id == r.Origin }) {
			state["change"] = r.Origin
		}
		c.set(node, "ReplicaSet", n.Name+"-"+r.Hash, at, state)
	}
	// Its state can differ only when one of its pods does, or when it is changed.
	times := map[int64]bool{always: true}
	for _, state := range c.s.PodStates() {
		if life := c.s.Lives()[state.Life]; c.m.Instances[life.Instance].Node == node {
			times[c.m.Calendar(state.At)], times[c.m.Calendar(life.Until)] = true, true
		}
	}
	for _, change := range listed {
		if change.node == node {
			times[change.at+10*sim.Second] = true
		}
	}
	for _, at := range slices.Sorted(maps.Keys(times)) {
		c.addWorkload(node, max(at, c.m.Calendar(sim.Warmup)))
	}
}

func (c *cluster) addWorkload(node int32, at int64) {
	n := &c.m.Nodes[node]
	settings := fields{}
	for key, setting := range c.m.Settings(node) {
		settings[key] = sim.Spell(c.s.ValueAt(setting, at))
	}
	c.set(node, "ConfigMap", n.Name+"-config", at, settings)

	var pods, ready int64
	for _, o := range c.objects {
		if o.Kind == "Pod" && o.Node == n.Name && o.Time <= c.clock(at) && (o.End == 0 || o.End > c.clock(at)) {
			pods++
			if o.Fields.Get("ready") == "true" {
				ready++
			}
		}
	}
	asked, _ := strconv.ParseInt(settings[sim.Replicas.Def().Name], 10, 64)
	state := fields{"replicas": number(max(pods, asked)), "ready": number(ready)}
	kind := "StatefulSet"
	for revision, r := range n.Releases {
		if revision == 0 || r.At <= at && !r.Canary && (r.Until == 0 || at < r.Until) {
			kind, state["revision"], state["version"] = "Deployment", strconv.Itoa(revision+1), r.Version
		}
	}
	c.set(node, kind, n.Name, at, state)
	if ceiling := settings[sim.MaxReplicas.Def().Name]; ceiling != "" {
		c.set(node, "HorizontalPodAutoscaler", n.Name, at, fields{
			"min": number(asked), "max": ceiling, "target": settings[sim.CPUTarget.Def().Name], "replicas": state["replicas"],
		})
	}
}

func (c *cluster) addOperation(made *change) {
	n := &c.m.Nodes[made.node]
	name := n.Name + "-" + made.id
	switch made.kind {
	case schema.EventDrain:
		c.set(made.node, "Node", n.Name, made.at, fields{"zone": n.Zone, "unschedulable": "true"})
	case schema.EventPolicy:
		c.set(made.node, "NetworkPolicy", name, made.at, fields{})
	case schema.EventJob:
		c.set(made.node, "Job", name, made.at, fields{"status": "Running"})
		if made.end != 0 {
			c.set(made.node, "Job", name, made.end, fields{"status": "Complete"})
		}
	}
}

// undoOperation deletes the job or the policy that a change made, or lets pods back on its host.
func (c *cluster) undoOperation(made *change) {
	n := &c.m.Nodes[made.node]
	if made.kind == schema.EventDrain {
		c.set(made.node, "Node", n.Name, made.undone, fields{"zone": n.Zone, "unschedulable": "false"})
	}
	for _, kind := range []string{"Job", "NetworkPolicy"} {
		if last, known := c.latest[[2]string{kind, n.Name + "-" + made.id}]; known {
			c.objects[last].End = c.clock(made.undone)
		}
	}
}
