package kube

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

func stamp(t schema.Time) string { return t.UTC().Format(time.RFC3339) }

func metadata(kind, namespace, name string, created schema.Time, labels map[string]string) object {
	meta := object{"name": name, "uid": cluster.UID(kind, name), "resourceVersion": "1", "creationTimestamp": stamp(created)}
	if namespace != "" {
		meta["namespace"] = namespace
	}
	if len(labels) > 0 {
		meta["labels"] = labels
	}
	return meta
}

func ownedBy(meta object, kind, name string) object {
	meta["ownerReferences"] = []object{{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": cluster.UID(kind, name), "controller": true}}
	return meta
}

func condition(kind string, holds bool, since schema.Time, reason string) object {
	c := object{"type": kind, "status": "False", "lastTransitionTime": stamp(since)}
	if holds {
		c["status"] = "True"
	}
	if reason != "" {
		c["reason"] = reason
	}
	return c
}

func workloadLabels(w *cluster.Workload) map[string]string {
	labels := map[string]string{"app": w.Name, "app.kubernetes.io/name": w.Name}
	if w.Team != "" {
		labels["team"] = w.Team
	}
	return labels
}

const hashLabel = "pod-template-hash"

func revisionLabels(w *cluster.Workload, r cluster.Revision) map[string]string {
	labels := workloadLabels(w)
	if w.Kind == cluster.Deployment {
		labels[hashLabel] = strings.TrimPrefix(r.Name, w.Name+"-")
	}
	return labels
}

func port(w *cluster.Workload) int {
	return cmp.Or(map[schema.NodeKind]int{schema.Database: 5432, schema.Cache: 6379, schema.Queue: 9092}[w.Node.Kind], 8080)
}

func millicores(cores float64) string { return fmt.Sprintf("%.0fm", cores*1000) }

// podSpec has the limits that held at a time.
func podSpec(w *cluster.Workload, version string, at schema.Time) object {
	limits := object{}
	if cores := w.CPULimit(at); !math.IsNaN(cores) {
		limits["cpu"] = millicores(cores)
	}
	if bytes := w.MemoryLimit(at); !math.IsNaN(bytes) {
		limits["memory"] = fmt.Sprintf("%.0fMi", bytes/(1<<20))
	}
	container := object{
		"name": w.Name, "image": w.Image(version), "ports": []object{{"containerPort": port(w), "protocol": "TCP"}},
		"resources": object{"limits": limits, "requests": limits},
	}
	if len(w.Settings()) > 0 {
		container["envFrom"] = []object{{"configMapRef": object{"name": w.ConfigName()}}}
	}
	return object{"containers": []object{container}, "restartPolicy": "Always"}
}

func (o *Objects) eachPod(describe func(*cluster.Pod) object) []Item {
	var items []Item
	for _, w := range o.cluster.Workloads {
		for _, p := range w.Pods {
			if !p.Exists(o.cluster.Now) {
				continue
			}
			if fields := describe(p); fields != nil {
				items = append(items, Item{Object: fields, Node: w.Name})
			}
		}
	}
	return items
}

func podMetadata(p *cluster.Pod) object {
	return metadata("Pod", p.Workload.Namespace, p.Name, p.Created(), revisionLabels(p.Workload, p.Revision()))
}

func (o *Objects) pods() []Item {
	now := o.cluster.Now
	return o.eachPod(func(p *cluster.Pod) object {
		version := cmp.Or(p.Version, p.Revision().Version)
		spec, status := podSpec(p.Workload, version, now), object{"phase": p.Phase(now)}
		status["conditions"] = []object{condition("PodScheduled", false, p.Created(), "Unschedulable")}
		if p.Scheduled(now) {
			since := p.Started(now)
			if e, ended := p.LastExit(now); ended {
				since = max(since, e.Time)
			}
			spec["nodeName"], status["hostIP"], status["podIP"], status["startTime"] = p.Host, p.HostIP, p.IP, stamp(p.Created())
			status["podIPs"], status["containerStatuses"] = []object{{"ip": p.IP}}, []object{containerStatus(p, version, now)}
			status["conditions"] = []object{
				condition("Initialized", true, p.Created(), ""), condition("Ready", p.Ready(now), since, ""),
				condition("ContainersReady", p.Ready(now), since, ""), condition("PodScheduled", true, p.Created(), ""),
			}
		}
		kind, owner := p.Owner()
		return object{"metadata": ownedBy(podMetadata(p), kind, owner), "spec": spec, "status": status}
	})
}

func containerStatus(p *cluster.Pod, version string, now schema.Time) object {
	state, last := object{"running": object{"startedAt": stamp(p.Started(now))}}, object{}
	switch {
	case p.Crashed(now):
		state = object{"waiting": object{"reason": "CrashLoopBackOff", "message": "back-off restarting failed container"}}
	case p.Phase(now) == "Pending":
		state = object{"waiting": object{"reason": "ContainerCreating"}}
	}
	if e, ended := p.LastExit(now); ended {
		code := 1
		if e.Reason == cluster.OOMKilled {
			code = 137
		}
		last["terminated"] = object{"reason": e.Reason, "exitCode": code, "startedAt": stamp(p.Started(e.Time - 1)), "finishedAt": stamp(e.Time)}
	}
	return object{
		"name": p.Workload.Name, "image": p.Workload.Image(version), "imageID": "", "ready": p.Ready(now), "started": state["running"] != nil,
		"restartCount": p.Restarts(now), "state": state, "lastState": last,
	}
}

// usage is a series' last value, or NaN if that is too old for metrics-server to show.
func (o *Objects) usage(node, instance string, m schema.Measure, s schema.Statistic) float64 {
	v, measured := cluster.Latest(o.cluster.Series(node, instance, "", m, s), o.cluster.Now)
	if o.cluster.Now.Sub(measured) > 2*time.Minute {
		return math.NaN()
	}
	return v
}

func (o *Objects) memoryOf(p *cluster.Pod) float64 {
	if !p.Exists(o.cluster.Now) || p.Crashed(o.cluster.Now) {
		return math.NaN()
	}
	return o.usage(p.Workload.Name, p.Name, schema.MeasureMemory, schema.Level)
}

func used(cores, bytes float64) object {
	return object{"cpu": millicores(cores), "memory": fmt.Sprintf("%.0fKi", bytes/1024)}
}

func (o *Objects) podMetrics() []Item {
	now := o.cluster.Now
	return o.eachPod(func(p *cluster.Pod) object {
		cores, bytes := o.usage(p.Workload.Name, p.Name, schema.MeasureCPU, schema.Share)*p.Workload.Cores(now), o.memoryOf(p)
		if math.IsNaN(cores + bytes) {
			return nil
		}
		return object{
			"metadata": podMetadata(p), "timestamp": stamp(now), "window": "15s",
			"containers": []object{{"name": p.Workload.Name, "usage": used(cores, bytes)}},
		}
	})
}
