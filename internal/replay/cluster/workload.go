package cluster

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const ageOfCluster = 9 * 24 * time.Hour

// The settings that are a container's limits.
const (
	settingCPU    = "CPU_LIMIT_MILLICORES"
	settingMemory = "MEMORY_LIMIT_MB"
)

// A Workload is the deployment or stateful set of a node.
type Workload struct {
	schema.Node
	// Kind is Deployment or StatefulSet.
	Kind string
	// Pods are all that ran at some time in the case.
	Pods []*Pod
	// Revisions are oldest first. There is at least one.
	Revisions []Revision
	States    *Timeline

	cluster *Cluster
	config  *Timeline
	changes []settingChange
}

// A Revision is one release of a workload.
type Revision struct {
	Number int
	// Name is that of its replica set.
	Name, Version string
	Created       schema.Time
	// Cause is the event that brought it, if the case shows one.
	Cause *schema.Event
}

type settingChange struct {
	at        schema.Time
	key, from string
}

var (
	changeMessage = regexp.MustCompile(`^(\w+) changed from (.*) to `)
	versionNumber = regexp.MustCompile(`\bv?\d+(\.\d+)+\b`)
)

func (c *Cluster) newWorkload(n schema.Node) *Workload {
	n.Namespace = cmp.Or(n.Namespace, defaultNamespace)
	w := &Workload{Node: n, Kind: StatefulSet, cluster: c}
	if n.Kind == schema.Service || n.Kind == schema.Balancer {
		w.Kind = Deployment
	}
	for _, kind := range []string{Deployment, StatefulSet} {
		for _, t := range c.timelines(kind, n.Name) {
			w.Kind, w.States = kind, t
		}
	}
	for _, t := range c.timelines("ConfigMap", n.Name) {
		w.config = t
	}
	for _, in := range n.Instances {
		w.Pods = append(w.Pods, c.newPod(w, in))
	}
	for _, e := range c.bundle.Events {
		if e.Node != n.Name || e.Kind != schema.EventSetting {
			continue
		}
		if parts := changeMessage.FindStringSubmatch(e.Message); parts != nil {
			w.changes = append(w.changes, settingChange{e.Time, parts[1], parts[2]})
		}
	}
	w.Revisions = w.listedRevisions()
	if len(w.Revisions) == 0 {
		w.Revisions = w.announcedRevisions()
	}
	return w
}

// listedRevisions are the bundle's replica sets.
func (w *Workload) listedRevisions() []Revision {
	var revisions []Revision
	events := w.cluster.bundle.Events
	for i, t := range w.cluster.timelines("ReplicaSet", w.Name) {
		fields := t.fields[len(t.fields)-1]
		r := Revision{Name: t.Name, Version: fields["version"], Created: w.cluster.Created(t)}
		r.Number = int(known(number(fields["revision"]), float64(i+1)))
		if at := slices.IndexFunc(events, func(e schema.Event) bool { return e.ID != "" && e.ID == fields["change"] }); at >= 0 {
			r.Cause = &events[at]
		}
		revisions = append(revisions, r)
	}
	slices.SortStableFunc(revisions, func(a, b Revision) int { return a.Number - b.Number })
	return revisions
}

// announcedRevisions are one from before the case, and one for each deployment.
func (w *Workload) announcedRevisions() []Revision {
	revisions := []Revision{{Created: w.cluster.Built}}
	if len(w.Pods) > 0 {
		revisions[0].Version = w.Pods[0].Version
	}
	for i, e := range w.cluster.bundle.Events {
		if e.Node == w.Name && slices.Contains([]string{schema.EventDeployment, schema.EventCanary, schema.EventRollback}, e.Kind) {
			version := cmp.Or(e.Details.Get(schema.DetailVersion), versionNumber.FindString(e.Message))
			revisions = append(revisions, Revision{Version: version, Created: e.Time, Cause: &w.cluster.bundle.Events[i]})
		}
	}
	for i := range revisions {
		revisions[i].Number = i + 1
		revisions[i].Name = w.Name + "-" + UID(w.Name, strconv.Itoa(i))[:8]
	}
	// A deployment's pods are named after their replica set.
	if len(w.Pods) > 0 && w.Kind == Deployment {
		last := w.Pods[len(w.Pods)-1].Name
		if cut := strings.LastIndex(last, "-"); cut > len(w.Name) {
			revisions[len(revisions)-1].Name = last[:cut]
		}
	}
	return revisions
}

// Current returns the revision that the workload was meant to run at a time. Beside a
// canary, or after a rollback, that is not the newest.
func (w *Workload) Current(at schema.Time) Revision {
	current, stated := w.Revisions[0], w.States.Number("revision", at)
	for _, r := range w.Revisions {
		if float64(r.Number) == stated {
			return r
		}
		if r.Created <= at {
			current = r
		}
	}
	return current
}

// Generation returns the number of the newest revision at a time.
func (w *Workload) Generation(at schema.Time) int {
	newest := w.Revisions[0].Number
	for _, r := range w.Revisions {
		if r.Created <= at {
			newest = r.Number
		}
	}
	return newest
}

// Registry starts the name of every image. The host is reserved, so it reaches nothing.
const Registry = "registry.invalid/"

// ConfigName returns the name of the config map that holds its settings.
func (w *Workload) ConfigName() string {
	if w.config != nil {
		return w.config.Name
	}
	return w.Name + "-config"
}

// Image names the image of a release.
func (w *Workload) Image(version string) string {
	return Registry + w.Name + ":" + cmp.Or(version, "stable")
}

// Count returns how many of the pods that existed at a time meet a condition.
func (w *Workload) Count(at schema.Time, meets func(*Pod) bool) int {
	n := 0
	for _, p := range w.Pods {
		if p.Exists(at) && meets(p) {
			n++
		}
	}
	return n
}

// Replicas returns how many pods were wanted at a time.
func (w *Workload) Replicas(at schema.Time) int {
	return int(known(w.States.Number("replicas", at), float64(w.Existing(at))))
}

// Existing returns how many pods there were at a time.
func (w *Workload) Existing(at schema.Time) int {
	return w.Count(at, func(*Pod) bool { return true })
}

// Runs reports whether a pod is of the revision.
func (r Revision) Runs(p *Pod) bool { return p.Revision().Name == r.Name }

// ReadyOf returns how many pods of a revision were ready at a time.
func (w *Workload) ReadyOf(r Revision, at schema.Time) int {
	return w.Count(at, func(p *Pod) bool { return r.Runs(p) && p.Ready(at) })
}

// Ready returns how many pods were ready at a time.
func (w *Workload) Ready(at schema.Time) int {
	return w.Count(at, func(p *Pod) bool { return p.Ready(at) })
}

// Updated returns how many pods ran the current revision at a time.
func (w *Workload) Updated(at schema.Time) int {
	if w.States == nil {
		// The case then names each pod as it was at the end.
		return w.Count(at, func(p *Pod) bool { return p.Revision().Number >= w.Current(at).Number })
	}
	return w.Count(at, w.Current(at).Runs)
}

// tableRows adds up the sizes of a database's tables. It is nil if the case has none.
func (w *Workload) tableRows() Fact {
	var tables []*schema.Series
	for i, s := range w.cluster.bundle.Metrics {
		if s.Node == w.Name && s.Unit == "{row}" && s.Means().Statistic == schema.Level {
			tables = append(tables, &w.cluster.bundle.Metrics[i])
		}
	}
	if len(tables) == 0 {
		return nil
	}
	return func(at schema.Time) float64 {
		sum := 0.0
		for _, table := range tables {
			rows, _ := Latest(table, at)
			sum += rows
		}
		return sum
	}
}

// Settings returns the settings at the end of the case, as text.
func (w *Workload) Settings() map[string]string {
	if fields := w.config.At(w.cluster.Now); fields != nil {
		return fields
	}
	settings := map[string]string{}
	for key, value := range w.cluster.bundle.Settings[w.Name] {
		if v, ok := value.(float64); ok {
			settings[key] = strconv.FormatFloat(v, 'f', -1, 64)
		} else {
			settings[key] = fmt.Sprint(value)
		}
	}
	return settings
}

// Setting returns a setting at a time, or NaN if it is no number.
func (w *Workload) Setting(key string, at schema.Time) float64 {
	if fields := w.config.At(at); fields != nil {
		return number(fields[key])
	}
	for _, change := range w.changes {
		if change.key == key && change.at > at {
			return number(change.from)
		}
	}
	if v, ok := w.cluster.bundle.Settings[w.Name][key].(float64); ok {
		return v
	}
	return math.NaN()
}

func (w *Workload) limit(key string, at schema.Time) float64 {
	if v := w.Setting(key, at); v > 0 {
		return v
	}
	return math.NaN()
}

// CPULimit returns the cores that each pod may use at a time, or NaN if it has no limit.
func (w *Workload) CPULimit(at schema.Time) float64 { return w.limit(settingCPU, at) / 1000 }

// Cores returns what a pod's share of CPU is a share of: its limit, or else its host.
func (w *Workload) Cores(at schema.Time) float64 { return known(w.CPULimit(at), HostCores) }

// MemoryLimit returns the bytes that each pod may use at a time, or NaN if it has no limit.
func (w *Workload) MemoryLimit(at schema.Time) float64 { return w.limit(settingMemory, at) * (1 << 20) }
