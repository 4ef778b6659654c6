package kube

import (
	"slices"

	"github.com/rcabench/rcabench/internal/replay/cluster"
)

func (o *Objects) services() []Item {
	return o.eachWorkload("", func(w *cluster.Workload) []object {
		ip := cluster.Address("10.96", slices.Index(o.cluster.Workloads, w))
		return []object{{"metadata": o.metadataOf(w, "Service", w.Name), "status": object{}, "spec": object{
			"type": "ClusterIP", "clusterIP": ip, "clusterIPs": []string{ip}, "selector": object{"app": w.Name}, "sessionAffinity": "None",
			"ports": []object{{"port": port(w), "targetPort": port(w), "protocol": "TCP"}},
		}}}
	})
}

// backends are the pods that a service may send to.
func (o *Objects) backends(w *cluster.Workload) []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(w.Pods), func(p *cluster.Pod) bool { return !p.Exists(o.cluster.Now) || !p.Scheduled(o.cluster.Now) })
}

func podReference(p *cluster.Pod) object {
	return object{"kind": "Pod", "namespace": p.Workload.Namespace, "name": p.Name}
}

func (o *Objects) endpoints() []Item {
	return o.eachWorkload("", func(w *cluster.Workload) []object {
		addresses := map[bool][]object{}
		for _, p := range o.backends(w) {
			ready := p.Ready(o.cluster.Now)
			addresses[ready] = append(addresses[ready], object{"ip": p.IP, "nodeName": p.Host, "targetRef": podReference(p)})
		}
		subset := object{"addresses": addresses[true], "notReadyAddresses": addresses[false], "ports": []object{{"port": port(w), "protocol": "TCP"}}}
		return []object{{"metadata": o.metadataOf(w, "Endpoints", w.Name), "subsets": []object{subset}}}
	})
}

func (o *Objects) endpointSlices() []Item {
	return o.eachWorkload("", func(w *cluster.Workload) []object {
		var endpoints []object
		for _, p := range o.backends(w) {
			endpoints = append(endpoints, object{
				"addresses": []string{p.IP}, "conditions": object{"ready": p.Ready(o.cluster.Now)}, "nodeName": p.Host, "targetRef": podReference(p),
			})
		}
		return []object{{
			"metadata":    metadata("EndpointSlice", w.Namespace, w.Name, o.cluster.Built, map[string]string{"kubernetes.io/service-name": w.Name}),
			"addressType": "IPv4", "endpoints": endpoints, "ports": []object{{"name": "", "port": port(w), "protocol": "TCP"}},
		}}
	})
}

// policies let in every pod but those of the node that they deny. One whose rules the
// case does not give says so, since rules that allow all would clear a guilty change.
func (o *Objects) policies() []Item {
	return o.eachOther(cluster.NetworkPolicy, func(t *cluster.Timeline) object {
		denied := t.At(o.cluster.Now)["denies"]
		if denied == "" {
			note := object{"note": "The rules were not recorded, so this does not show what the policy allows."}
			return object{"metadata": object{"annotations": note}, "spec": object{"podSelector": selects(t.Node)}}
		}
		pods := object{"matchExpressions": []object{{"key": "app", "operator": "NotIn", "values": []string{denied}}}}
		return object{"spec": object{
			"podSelector": selects(t.Node), "policyTypes": []string{"Ingress"},
			"ingress": []object{{"from": []object{{"namespaceSelector": object{}, "podSelector": pods}}}},
		}}
	})
}
