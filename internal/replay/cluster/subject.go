package cluster

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// A Subject is something that an exporter has series of.
type Subject struct {
	// Node, Instance and Peer say which of the bundle's series are its own.
	Node, Instance, Peer string
	// Kind is that of its node, or for a link that of the peer.
	Kind schema.NodeKind
	// Fields go into its labels.
	Fields map[string]string
	Facts  map[string]Fact
	// Life is when it exists.
	Life schema.Window
	// Pods are those that it is made of.
	Pods []*Pod
}

// A Fact is a number over time. It is NaN while it is unknown.
type Fact func(schema.Time) float64

// A Sort is a sort of subject, with the names of the fields and facts that each may have.
type Sort struct{ Fields, Facts []string }

var (
	workloadFields = []string{"node", "namespace", "team", "workload_kind", "workload_type"}
	workloadFacts  = []string{"time", "created", "replicas", "pods", "ready", "updated", "revision", "table_rows"}
	podFields      = append(slices.Clip(workloadFields), "pod", "host", "ip", "host_ip", "zone", "version", "image", "uid", "owner_kind", "owner")
)

// Sorts returns the sorts of subject by name.
func Sorts() map[string]Sort {
	return map[string]Sort{
		"host":        {[]string{"host", "host_ip", "zone"}, []string{"time", "created", "unschedulable", "cores", "memory_limit", "hosts"}},
		"namespace":   {[]string{"namespace"}, []string{"time", "created"}},
		"workload":    {workloadFields, workloadFacts},
		"deployment":  {workloadFields, workloadFacts},
		"statefulset": {workloadFields, workloadFacts},
		"replicaset":  {append(slices.Clip(workloadFields), "name"), []string{"time", "created", "pods", "ready"}},
		"autoscaler":  {append(slices.Clip(workloadFields), "name"), []string{"time", "min_replicas", "max_replicas", "target", "replicas"}},
		"job":         {append(slices.Clip(workloadFields), "name"), []string{"time", "created", "active", "succeeded", "failed"}},
		"link":        {append(slices.Clip(workloadFields), "peer"), []string{"time"}},
		"pod": {podFields, []string{
			"time", "created", "started", "ready", "pending", "failed", "crashed", "restarts", "oom_kills", "last_oom", "last_error",
			"cores", "cpu_limit", "memory_limit",
		}},
	}
}

func constant(v float64) Fact { return func(schema.Time) float64 { return v } }

func seconds(t schema.Time) float64 { return float64(t / 1e6) }

func whether(holds func(schema.Time) bool) Fact {
	return func(at schema.Time) float64 {
		if holds(at) {
			return 1
		}
		return 0
	}
}

func counted(count func(schema.Time) int) Fact {
	return func(at schema.Time) float64 { return float64(count(at)) }
}

func (c *Cluster) subject(node, instance string, created schema.Time) Subject {
	s := Subject{
		Node: node, Instance: instance, Fields: c.Fields(node, instance), Life: schema.Window{Start: created, End: c.Now},
		Facts: map[string]Fact{"time": seconds, "created": constant(seconds(created))},
	}
	if w := c.workloads[node]; w != nil {
		s.Kind = w.Node.Kind
	}
	return s
}

// Subjects returns those of one of the Sorts.
func (c *Cluster) Subjects(sort string) []Subject {
	var all []Subject
	switch sort {
	case "host":
		for _, h := range c.Hosts {
			all = append(all, c.hostSubject(h))
		}
	case "namespace":
		for _, name := range slices.Sorted(maps.Keys(c.Namespaces())) {
			s := c.subject("", "", c.Built)
			s.Fields["namespace"] = name
			all = append(all, s)
		}
	case "autoscaler", "job":
		for _, t := range c.Others {
			if t.Kind == map[string]string{"autoscaler": Autoscaler, "job": Job}[sort] {
				all = append(all, c.objectSubject(t))
			}
		}
	case "link":
		return c.linkSubjects()
	default:
		for _, w := range c.Workloads {
			all = append(all, c.subjectsOf(w, sort)...)
		}
	}
	return all
}

func (c *Cluster) hostSubject(h *Host) Subject {
	s := c.subject(h.Name, "", c.Built)
	s.Kind, s.Pods = schema.Host, h.Pods
	s.Fields = map[string]string{"host": h.Name, "host_ip": h.IP, "zone": h.Zone}
	s.Facts["cores"], s.Facts["memory_limit"] = constant(HostCores), constant(HostMemory)
	s.Facts["hosts"] = constant(float64(len(c.Hosts)))
	s.Facts["unschedulable"] = whether(h.Unschedulable)
	return s
}

// Unschedulable reports whether the host took no new pods at a time.
func (h *Host) Unschedulable(at schema.Time) bool { return h.States.Number("unschedulable", at) == 1 }

func (c *Cluster) objectSubject(t *Timeline) Subject {
	s := c.subject(t.Node, "", c.Created(t))
	s.Fields["name"], s.Fields["namespace"] = t.Name, t.Namespace
	s.Life.End = cmp.Or(t.Rows[len(t.Rows)-1].End, c.Now)
	for fact, field := range map[string]string{"min_replicas": "min", "max_replicas": "max", "target": "target", "replicas": "replicas"} {
		s.Facts[fact] = func(at schema.Time) float64 { return t.Number(field, at) }
	}
	for _, state := range []string{JobActive, JobSucceeded, JobFailed} {
		s.Facts[state] = whether(func(at schema.Time) bool { return JobState(t.At(at)) == state })
	}
	return s
}

func (c *Cluster) linkSubjects() []Subject {
	var all []Subject
	seen := map[[2]string]bool{}
	for _, m := range c.bundle.Metrics {
		link := [2]string{m.Node, m.Labels[schema.KeyPeer]}
		if link[1] == "" || seen[link] || c.workloads[m.Node] == nil {
			continue
		}
		seen[link] = true
		s := c.subject(m.Node, "", c.Built)
		peer, _ := c.bundle.Topology.Node(link[1])
		s.Peer, s.Fields["peer"], s.Kind = link[1], link[1], cmp.Or(peer.Kind, schema.Service)
		all = append(all, s)
	}
	return all
}

func (c *Cluster) subjectsOf(w *Workload, sort string) []Subject {
	var all []Subject
	switch {
	case sort == "pod":
		for _, p := range w.Pods {
			all = append(all, c.podSubject(p))
		}
	case sort == "replicaset" && w.Kind == Deployment:
		for _, r := range w.Revisions {
			s := c.subject(w.Name, "", r.Created)
			s.Fields["name"] = r.Name
			s.Facts["pods"] = counted(func(at schema.Time) int { return w.Count(at, r.Runs) })
			s.Facts["ready"] = counted(func(at schema.Time) int { return w.ReadyOf(r, at) })
			all = append(all, s)
		}
	case sort == "workload", sort == "deployment" && w.Kind == Deployment, sort == "statefulset" && w.Kind == StatefulSet:
		s := c.subject(w.Name, "", c.Built)
		s.Pods = w.Pods
		s.Facts["replicas"], s.Facts["pods"] = counted(w.Replicas), counted(w.Existing)
		s.Facts["ready"], s.Facts["updated"] = counted(w.Ready), counted(w.Updated)
		s.Facts["revision"] = counted(w.Generation)
		if w.Node.Kind == schema.Database {
			s.Facts["table_rows"] = w.tableRows()
		}
		all = append(all, s)
	}
	return all
}

func (c *Cluster) podSubject(p *Pod) Subject {
	s := c.subject(p.Workload.Name, p.Name, p.Created())
	s.Life.End = cmp.Or(p.End, c.Now)
	lastExit := func(oom bool) Fact {
		return whether(func(at schema.Time) bool {
			e, ended := p.LastExit(at)
			return ended && (e.Reason == OOMKilled) == oom
		})
	}
	phase := func(name string) Fact { return whether(func(at schema.Time) bool { return p.Phase(at) == name }) }
	maps.Copy(s.Facts, map[string]Fact{
		"started": func(at schema.Time) float64 { return seconds(p.Started(at)) },
		"ready":   whether(p.Ready), "crashed": whether(p.Crashed), "pending": phase("Pending"), "failed": phase("Failed"),
		"restarts": counted(p.Restarts), "oom_kills": counted(p.oomKills), "last_oom": lastExit(true), "last_error": lastExit(false),
		"cpu_limit": p.Workload.CPULimit, "cores": p.Workload.Cores, "memory_limit": p.Workload.MemoryLimit,
	})
	return s
}

func (p *Pod) oomKills(at schema.Time) int {
	n := 0
	for _, e := range p.Exits() {
		if e.Time <= at && e.Reason == OOMKilled {
			n++
		}
	}
	return n
}

// Setting returns a setting of the subject's node over time, or nil if it has none.
func (c *Cluster) Setting(s Subject, key string) Fact {
	w := c.workloads[s.Node]
	if w == nil || math.IsNaN(w.Setting(key, c.Now)) {
		return nil
	}
	return func(at schema.Time) float64 { return w.Setting(key, at) }
}
