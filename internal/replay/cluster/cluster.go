// Package cluster reads a bundle as the Kubernetes cluster that it ran on, so
// that kubectl, the exporters' series and the labels of logs tell one story.
//
// What the bundle's objects say comes first. Where it has none, a fact is worked
// out from its topology, series, settings and events, or is the same in every case.
package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// The size of every host.
const (
	HostCores  = 8
	HostMemory = 32 << 30
)

// Kinds of object.
const (
	Autoscaler    = "HorizontalPodAutoscaler"
	Job           = "Job"
	NetworkPolicy = "NetworkPolicy"
	Deployment    = "Deployment"
	StatefulSet   = "StatefulSet"
)

// A Cluster is read-only and safe for concurrent use.
type Cluster struct {
	// Began and Now are the first and the last moment of the case, and Built is
	// when all was made that the case does not show being made.
	Began, Now, Built schema.Time
	Hosts             []*Host
	Workloads         []*Workload
	// Others are the autoscalers, jobs and network policies.
	Others []*Timeline

	bundle    *schema.Bundle
	workloads map[string]*Workload
	pods      map[[2]string]*Pod
	series    map[seriesKey]*schema.Series
	objects   map[[2]string]*Timeline // by kind and name
}

// A Host is a node of the cluster.
type Host struct {
	schema.Node
	IP     string
	Pods   []*Pod
	States *Timeline
}

type seriesKey struct {
	node, instance, peer string
	measure              schema.Measure
	statistic            schema.Statistic
}

// Simulated reports whether b has what the simulator gives every case: a kind for
// each node, and hosts or its count of restarts. Other cases keep their source's names.
func Simulated(b *schema.Bundle) bool {
	kinds := map[schema.NodeKind]bool{}
	for _, n := range b.Topology.Nodes {
		kinds[n.Kind] = true
	}
	restarts := func(s schema.Series) bool { return s.Name == "k8s.container.restarts" }
	return len(b.Exported) == 0 && !kinds[""] && (kinds[schema.Host] || slices.ContainsFunc(b.Metrics, restarts))
}

// New returns the cluster of a bundle, which must not change afterwards. That of
// a case that was not simulated is empty.
func New(b *schema.Bundle) *Cluster {
	c := &Cluster{
		Began: min(b.Reference.Start, b.Incident.Start), Now: b.Incident.End, bundle: b,
		workloads: map[string]*Workload{}, pods: map[[2]string]*Pod{}, series: map[seriesKey]*schema.Series{},
	}
	if b.History.Start != 0 {
		c.Began = min(c.Began, b.History.Start)
	}
	c.Built = c.Began.Add(-ageOfCluster)
	if !Simulated(b) {
		return c
	}
	c.indexSeries()
	c.indexObjects()
	hosts := map[string]*Host{}
	for _, n := range b.Topology.Nodes {
		if n.Kind == schema.Host {
			hosts[n.Name] = &Host{Node: n, IP: Address("10.0", len(c.Hosts)), States: c.objects[[2]string{"Node", n.Name}]}
			c.Hosts = append(c.Hosts, hosts[n.Name])
		}
	}
	for _, n := range b.Topology.Nodes {
		if n.Kind == schema.Host || n.Kind == schema.ThirdParty {
			continue
		}
		w := c.newWorkload(n)
		c.workloads[n.Name] = w
		c.Workloads = append(c.Workloads, w)
		for _, p := range w.Pods {
			if host := hosts[p.Host]; host != nil {
				p.HostIP = host.IP
				host.Pods = append(host.Pods, p)
			}
		}
	}
	return c
}

func (c *Cluster) indexSeries() {
	for i := range c.bundle.Metrics {
		s := &c.bundle.Metrics[i]
		peer := s.Labels[schema.KeyPeer]
		whole := len(s.Labels) == 0 || len(s.Labels) == 1 && peer != ""
		if !whole || len(s.Times) == 0 {
			continue
		}
		meaning := s.Means()
		key := seriesKey{s.Node, s.Instance, peer, meaning.Measure, meaning.Statistic}
		if c.series[key] == nil {
			c.series[key] = s
		}
	}
}

// Series returns the series of a meaning that covers all of a node, of one of its
// instances or of its calls to a peer. It is nil if there is none.
func (c *Cluster) Series(node, instance, peer string, m schema.Measure, s schema.Statistic) *schema.Series {
	return c.series[seriesKey{node, instance, peer, m, s}]
}

// Workload returns that of a node, or nil.
func (c *Cluster) Workload(node string) *Workload { return c.workloads[node] }

// Pod returns that of an instance, or nil.
func (c *Cluster) Pod(node, instance string) *Pod { return c.pods[[2]string{node, instance}] }

// Namespaces counts the workloads of each namespace.
func (c *Cluster) Namespaces() map[string]int {
	counts := map[string]int{}
	for _, w := range c.Workloads {
		counts[w.Namespace]++
	}
	return counts
}

// Namespace returns that of a node, or the fullest if the node has no workload.
func (c *Cluster) Namespace(node string) string {
	if w := c.workloads[node]; w != nil {
		return w.Namespace
	}
	counts, fullest := c.Namespaces(), defaultNamespace
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > counts[fullest] {
			fullest = name
		}
	}
	return fullest
}

const defaultNamespace = "default"

// Address returns the nth address of a network such as "10.0".
func Address(network string, n int) string {
	return fmt.Sprintf("%s.%d.%d", network, n/240, 10+n%240)
}

// Fields describe a node, or one of its instances, to the labels of a stack.
func (c *Cluster) Fields(node, instance string) map[string]string {
	fields := map[string]string{"node": node}
	if w := c.workloads[node]; w != nil {
		fields["namespace"], fields["team"], fields["workload_kind"] = w.Namespace, w.Team, w.Kind
		fields["workload_type"] = strings.ToLower(w.Kind)
	}
	if p := c.Pod(node, instance); p != nil {
		revision := p.Revision()
		fields["pod"], fields["host"], fields["ip"], fields["host_ip"] = p.Name, p.Host, p.IP, p.HostIP
		fields["zone"], fields["version"] = p.Zone, p.Version
		fields["image"] = p.Workload.Image(cmp.Or(p.Version, revision.Version))
		fields["uid"] = UID("Pod", p.Name)
		fields["owner_kind"], fields["owner"] = p.Owner()
	}
	return fields
}
