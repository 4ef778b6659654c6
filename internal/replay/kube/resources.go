package kube

import (
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/replay/cluster"
)

// A Resource is a kind of object as the API lists it.
type Resource struct {
	// APIVersion is the group and version, such as apps/v1.
	APIVersion, Kind, Plural string
	Namespaced               bool

	short string
	// inAll is set for those that "kubectl get all" lists.
	inAll bool
	// simulate is nil if a simulated cluster has none.
	simulate   func(*Objects) []Item
	columns    []column
	selectable []string
}

// Group is empty for the core of the API.
func (r *Resource) Group() string {
	group, _, found := strings.Cut(r.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// Resources returns all that the API has.
var Resources = sync.OnceValue(func() []*Resource {
	const core, apps, batch, network, metrics = "v1", "apps/v1", "batch/v1", "networking.k8s.io/v1", "metrics.k8s.io/v1beta1"
	all := []*Resource{
		{APIVersion: core, Kind: "Namespace", Plural: "namespaces", short: "ns", simulate: (*Objects).namespaces, columns: namespaceColumns},
		{APIVersion: core, Kind: "Node", Plural: "nodes", short: "no", simulate: (*Objects).nodes, columns: nodeColumns, selectable: []string{"spec.unschedulable"}},
		{
			APIVersion: core, Kind: "Pod", Plural: "pods", short: "po", inAll: true, simulate: (*Objects).pods, columns: podColumns,
			selectable: []string{"spec.nodeName", "status.phase", "status.podIP"},
		},
		{APIVersion: core, Kind: "Service", Plural: "services", short: "svc", inAll: true, simulate: (*Objects).services, columns: serviceColumns},
		{APIVersion: core, Kind: "Endpoints", Plural: "endpoints", short: "ep", simulate: (*Objects).endpoints, columns: endpointColumns},
		{APIVersion: core, Kind: "ConfigMap", Plural: "configmaps", short: "cm", simulate: (*Objects).configMaps, columns: configColumns},
		{
			APIVersion: core, Kind: "Event", Plural: "events", short: "ev", simulate: (*Objects).events, columns: eventColumns,
			selectable: []string{
				"type", "reason", "involvedObject.kind", "involvedObject.name", "involvedObject.namespace", "involvedObject.uid", "involvedObject.apiVersion",
			},
		},
		{APIVersion: core, Kind: "Secret", Plural: "secrets"},
		{APIVersion: core, Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims", short: "pvc"},
		{APIVersion: core, Kind: "ResourceQuota", Plural: "resourcequotas", short: "quota"},
		{APIVersion: core, Kind: "LimitRange", Plural: "limitranges", short: "limits"},
		{APIVersion: apps, Kind: cluster.Deployment, Plural: "deployments", short: "deploy", inAll: true, simulate: (*Objects).deployments, columns: deploymentColumns},
		{APIVersion: apps, Kind: "ReplicaSet", Plural: "replicasets", short: "rs", inAll: true, simulate: (*Objects).replicaSets, columns: replicaSetColumns},
		{APIVersion: apps, Kind: cluster.StatefulSet, Plural: "statefulsets", short: "sts", inAll: true, simulate: (*Objects).statefulSets, columns: statefulSetColumns},
		{APIVersion: apps, Kind: "ControllerRevision", Plural: "controllerrevisions", simulate: (*Objects).controllerRevisions},
		{APIVersion: apps, Kind: "DaemonSet", Plural: "daemonsets", short: "ds"},
		{APIVersion: "autoscaling/v2", Kind: cluster.Autoscaler, Plural: "horizontalpodautoscalers", short: "hpa", inAll: true, simulate: (*Objects).autoscalers, columns: autoscalerColumns},
		{APIVersion: batch, Kind: cluster.Job, Plural: "jobs", inAll: true, simulate: (*Objects).jobs, columns: jobColumns},
		{APIVersion: batch, Kind: "CronJob", Plural: "cronjobs", short: "cj"},
		{APIVersion: network, Kind: cluster.NetworkPolicy, Plural: "networkpolicies", short: "netpol", simulate: (*Objects).policies, columns: policyColumns},
		{APIVersion: network, Kind: "Ingress", Plural: "ingresses", short: "ing"},
		{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Plural: "poddisruptionbudgets", short: "pdb"},
		{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Plural: "endpointslices", simulate: (*Objects).endpointSlices},
		{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Plural: "leases", simulate: (*Objects).leases},
		{APIVersion: metrics, Kind: "NodeMetrics", Plural: "nodes", simulate: (*Objects).nodeMetrics},
		{APIVersion: metrics, Kind: "PodMetrics", Plural: "pods", simulate: (*Objects).podMetrics},
	}
	for _, r := range all {
		r.Namespaced = r.Plural != "namespaces" && r.Plural != "nodes"
	}
	return all
})

// Find returns a resource, or nil.
func Find(apiVersion, plural string) *Resource {
	for _, r := range Resources() {
		if r.APIVersion == apiVersion && r.Plural == plural {
			return r
		}
	}
	return nil
}

// Groups returns the APIGroup of each group but the core.
func Groups() []map[string]any {
	var groups []object
	for _, r := range Resources() {
		if r.Group() != "" && !slices.ContainsFunc(groups, func(g object) bool { return g["name"] == r.Group() }) {
			version := object{"groupVersion": r.APIVersion, "version": strings.TrimPrefix(r.APIVersion, r.Group()+"/")}
			groups = append(groups, object{"name": r.Group(), "versions": []object{version}, "preferredVersion": version})
		}
	}
	return groups
}

// Discover returns the entries of an APIResourceList, or nil for an unknown version.
func Discover(apiVersion string) []map[string]any {
	var entries []object
	for _, r := range Resources() {
		if r.APIVersion != apiVersion {
			continue
		}
		// Writes are listed, so that a client tries them and is refused as by RBAC.
		entry := object{
			"name": r.Plural, "singularName": "", "kind": r.Kind, "namespaced": r.Namespaced,
			"verbs": []string{"create", "delete", "get", "list", "patch", "update"},
		}
		if r.short != "" {
			entry["shortNames"] = []string{r.short}
		}
		if r.inAll {
			entry["categories"] = []string{"all"}
		}
		entries = append(entries, entry)
		if r.Kind == cluster.Deployment || r.Kind == cluster.StatefulSet {
			entries = append(entries, object{
				"name": r.Plural + "/scale", "group": "autoscaling", "version": "v1", "kind": "Scale", "namespaced": true, "verbs": []string{"patch"},
			})
		}
	}
	return entries
}
