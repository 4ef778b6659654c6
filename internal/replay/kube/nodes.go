package kube

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

// Version is the release of Kubernetes that the API claims to be.
const Version = "v1.33.0"

func (o *Objects) namespaces() []Item {
	names := o.cluster.Namespaces()
	for _, row := range o.bundle.Objects {
		names[row.Namespace]++
	}
	names["default"]++
	delete(names, "")
	var items []Item
	for name := range names {
		meta := metadata("Namespace", "", name, o.cluster.Built, map[string]string{"kubernetes.io/metadata.name": name})
		items = append(items, Item{Object: object{"metadata": meta, "status": object{"phase": "Active"}}})
	}
	return items
}

func (o *Objects) eachHost(describe func(*cluster.Host) object) []Item {
	var items []Item
	for _, h := range o.cluster.Hosts {
		if fields := describe(h); fields != nil {
			items = append(items, Item{Object: fields, Node: h.Name})
		}
	}
	return items
}

func (o *Objects) hostMetadata(h *cluster.Host) object {
	labels := map[string]string{"kubernetes.io/hostname": h.Name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
	if h.Zone != "" {
		labels["topology.kubernetes.io/zone"] = h.Zone
	}
	return metadata("Node", "", h.Name, o.cluster.Built, labels)
}

func (o *Objects) nodes() []Item {
	size := object{"cpu": strconv.Itoa(cluster.HostCores), "memory": fmt.Sprintf("%dKi", int64(cluster.HostMemory>>10)), "pods": "110"}
	return o.eachHost(func(h *cluster.Host) object {
		spec, ready := object{}, condition("Ready", true, o.cluster.Built, "KubeletReady")
		ready["lastHeartbeatTime"] = stamp(o.cluster.Now)
		if h.Unschedulable(o.cluster.Now) {
			spec["unschedulable"], spec["taints"] = true, []object{{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}}
		}
		return object{"metadata": o.hostMetadata(h), "spec": spec, "status": object{
			"capacity": size, "allocatable": size, "conditions": []object{ready},
			"addresses": []object{{"type": "InternalIP", "address": h.IP}, {"type": "Hostname", "address": h.Name}},
			"nodeInfo":  object{"kubeletVersion": Version, "operatingSystem": "linux", "architecture": "amd64"},
		}}
	})
}

func (o *Objects) leases() []Item {
	return o.eachHost(func(h *cluster.Host) object {
		renewed := o.cluster.Now.UTC().Truncate(time.Second).Format("2006-01-02T15:04:05.000000Z07:00")
		return object{
			"metadata": metadata("Lease", "kube-node-lease", h.Name, o.cluster.Built, nil),
			"spec":     object{"holderIdentity": h.Name, "leaseDurationSeconds": 40, "renewTime": renewed},
		}
	})
}

func (o *Objects) nodeMetrics() []Item {
	return o.eachHost(func(h *cluster.Host) object {
		share, bytes := o.usage(h.Name, "", schema.MeasureCPU, schema.Share), 0.0
		if math.IsNaN(share) {
			return nil
		}
		for _, p := range h.Pods {
			if own := o.memoryOf(p); !math.IsNaN(own) {
				bytes += own
			}
		}
		return object{"metadata": o.hostMetadata(h), "timestamp": stamp(o.cluster.Now), "window": "15s", "usage": used(share*cluster.HostCores, bytes)}
	})
}
