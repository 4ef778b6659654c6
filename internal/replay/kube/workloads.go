package kube

import (
	"cmp"
	"maps"
	"math"
	"strconv"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

// eachWorkload takes a kind of workload, or "" for both.
func (o *Objects) eachWorkload(kind string, describe func(*cluster.Workload) []object) []Item {
	var items []Item
	for _, w := range o.cluster.Workloads {
		if cmp.Or(kind, w.Kind) == w.Kind {
			for _, fields := range describe(w) {
				items = append(items, Item{Object: fields, Node: w.Name})
			}
		}
	}
	return items
}

func (o *Objects) metadataOf(w *cluster.Workload, kind, name string) object {
	return metadata(kind, w.Namespace, name, o.cluster.Built, workloadLabels(w))
}

func selects(node string) object { return object{"matchLabels": object{"app": node}} }

func (o *Objects) template(w *cluster.Workload, r cluster.Revision, labels map[string]string) object {
	at := o.cluster.Now
	for _, later := range w.Revisions {
		if later.Number > r.Number && r.Number != w.Current(o.cluster.Now).Number {
			at = min(at, later.Created-1)
		}
	}
	return object{"metadata": object{"labels": labels}, "spec": podSpec(w, r.Version, at)}
}

// withRevision adds the annotations that "kubectl rollout history" reads.
func withRevision(meta object, r cluster.Revision) object {
	annotations := object{"deployment.kubernetes.io/revision": strconv.Itoa(r.Number)}
	if r.Cause != nil {
		annotations["kubernetes.io/change-cause"] = title(*r.Cause)
	}
	meta["annotations"] = annotations
	return meta
}

func (o *Objects) controller(w *cluster.Workload) (meta, spec, status object) {
	now := o.cluster.Now
	current := w.Current(now)
	meta = withRevision(o.metadataOf(w, w.Kind, w.Name), current)
	meta["generation"] = w.Generation(now)
	spec = object{"replicas": w.Replicas(now), "selector": selects(w.Name), "template": o.template(w, current, workloadLabels(w))}
	return meta, spec, object{
		"observedGeneration": w.Generation(now), "replicas": w.Existing(now), "updatedReplicas": w.Updated(now),
		"readyReplicas": w.Ready(now), "availableReplicas": w.Ready(now),
	}
}

func (o *Objects) deployments() []Item {
	now := o.cluster.Now
	return o.eachWorkload(cluster.Deployment, func(w *cluster.Workload) []object {
		meta, spec, status := o.controller(w)
		spec["strategy"] = object{"type": "RollingUpdate", "rollingUpdate": object{"maxSurge": "25%", "maxUnavailable": "25%"}}
		lacking, since := max(w.Replicas(now)-w.Ready(now), 0), w.Current(now).Created
		available := condition("Available", true, since, "MinimumReplicasAvailable")
		if lacking > w.Replicas(now)/4 {
			available = condition("Available", false, now, "MinimumReplicasUnavailable")
		}
		progressing := condition("Progressing", true, since, "NewReplicaSetAvailable")
		if w.Updated(now) < w.Existing(now) {
			progressing["reason"] = "ReplicaSetUpdated"
		}
		status["unavailableReplicas"], status["conditions"] = lacking, []object{available, progressing}
		return []object{{"metadata": meta, "spec": spec, "status": status}}
	})
}

func (o *Objects) statefulSets() []Item {
	return o.eachWorkload(cluster.StatefulSet, func(w *cluster.Workload) []object {
		meta, spec, status := o.controller(w)
		spec["serviceName"], spec["updateStrategy"] = w.Name, object{"type": "RollingUpdate"}
		return []object{{"metadata": meta, "spec": spec, "status": status}}
	})
}

func revisionMetadata(w *cluster.Workload, kind string, r cluster.Revision) object {
	return ownedBy(withRevision(metadata(kind, w.Namespace, r.Name, r.Created, revisionLabels(w, r)), r), w.Kind, w.Name)
}

func (o *Objects) replicaSets() []Item {
	now := o.cluster.Now
	return o.eachWorkload(cluster.Deployment, func(w *cluster.Workload) []object {
		var sets []object
		for _, r := range w.Revisions {
			labels, pods, ready := revisionLabels(w, r), w.Count(now, r.Runs), w.ReadyOf(r, now)
			selector := object{"matchLabels": object{"app": w.Name, hashLabel: labels[hashLabel]}}
			sets = append(sets, object{
				"metadata": revisionMetadata(w, "ReplicaSet", r),
				"spec":     object{"replicas": pods, "selector": selector, "template": o.template(w, r, labels)},
				"status":   object{"replicas": pods, "readyReplicas": ready, "availableReplicas": ready},
			})
		}
		return sets
	})
}

func (o *Objects) controllerRevisions() []Item {
	return o.eachWorkload(cluster.StatefulSet, func(w *cluster.Workload) []object {
		var revisions []object
		for _, r := range w.Revisions {
			template := o.template(w, r, workloadLabels(w))
			template["$patch"] = "replace"
			revisions = append(revisions, object{
				"metadata": revisionMetadata(w, "ControllerRevision", r), "revision": r.Number, "data": object{"spec": object{"template": template}},
			})
		}
		return revisions
	})
}

func (o *Objects) configMaps() []Item {
	return o.eachWorkload("", func(w *cluster.Workload) []object {
		if len(w.Settings()) == 0 {
			return nil
		}
		return []object{{"metadata": o.metadataOf(w, "ConfigMap", w.ConfigName()), "data": w.Settings()}}
	})
}

// eachOther describes the objects of a kind that exist at the end.
func (o *Objects) eachOther(kind string, describe func(*cluster.Timeline) object) []Item {
	var items []Item
	for _, t := range o.cluster.Others {
		if t.Kind == kind && t.Exists(o.cluster.Now) {
			fields := describe(t)
			meta := metadata(kind, t.Namespace, t.Name, o.cluster.Created(t), map[string]string{"app": t.Node})
			own, _ := fields["metadata"].(object)
			maps.Copy(meta, own)
			fields["metadata"] = meta
			items = append(items, Item{Object: fields, Node: t.Node})
		}
	}
	return items
}

func (o *Objects) autoscalers() []Item {
	now := o.cluster.Now
	return o.eachOther(cluster.Autoscaler, func(t *cluster.Timeline) object {
		field := func(name string) int {
			n, _ := strconv.Atoi(t.At(now)[name])
			return n
		}
		cpu := func(key string, value object) []object {
			return []object{{"type": "Resource", "resource": object{"name": "cpu", key: value}}}
		}
		status := object{"currentReplicas": field("replicas"), "desiredReplicas": field("replicas")}
		if share := o.meanCPU(t.Node); !math.IsNaN(share) {
			status["currentMetrics"] = cpu("current", object{"averageUtilization": math.Round(share * 100)})
		}
		return object{"status": status, "spec": object{
			"scaleTargetRef": object{"apiVersion": "apps/v1", "kind": cluster.Deployment, "name": t.Node},
			"minReplicas":    field("min"), "maxReplicas": field("max"),
			"metrics": cpu("target", object{"type": "Utilization", "averageUtilization": field("target")}),
		}}
	})
}

func (o *Objects) meanCPU(node string) float64 {
	var sum, n float64
	if w := o.cluster.Workload(node); w != nil {
		for _, p := range w.Pods {
			if share := o.usage(node, p.Name, schema.MeasureCPU, schema.Share); !math.IsNaN(share) && p.Exists(o.cluster.Now) {
				sum, n = sum+share, n+1
			}
		}
	}
	return sum / n
}

func (o *Objects) jobs() []Item {
	return o.eachOther(cluster.Job, func(t *cluster.Timeline) object {
		state := cluster.JobState(t.At(o.cluster.Now))
		status := object{state: 1, "startTime": stamp(o.cluster.Created(t))}
		if state == cluster.JobSucceeded {
			status["completionTime"] = stamp(t.Rows[len(t.Rows)-1].Time)
		}
		pod := object{"restartPolicy": "Never", "containers": []object{{"name": "job", "image": cluster.Registry + t.Name}}}
		return object{"status": status, "spec": object{"completions": 1, "parallelism": 1, "template": object{"spec": pod}}}
	})
}
