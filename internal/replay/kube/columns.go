package kube

import (
	"cmp"
	"fmt"
	"strings"
)

var (
	name = field("Name", "metadata.name")
	age  = since("Age", "metadata.creationTimestamp")

	readyReplicas = column{name: "Ready", cell: func(r row) any {
		return fmt.Sprintf("%d/%d", r.number("status.readyReplicas"), r.number("spec.replicas"))
	}}
	containers = wide(each("Containers", "spec.template.spec.containers", func(c Item) string { return c.text("name") }))
	images     = wide(each("Images", "spec.template.spec.containers", func(c Item) string { return c.text("image") }))
	selector   = wide(pairs("Selector", "spec.selector.matchLabels"))

	namespaceColumns = []column{name, field("Status", "status.phase"), age}
	nodeColumns      = []column{
		name, {name: "Status", cell: nodeStatus}, {name: "Roles", cell: func(row) any { return none }}, age,
		field("Version", "status.nodeInfo.kubeletVersion"), wide(each("Internal-IP", "status.addresses", internalIP)),
	}
	podColumns = []column{
		name, {name: "Ready", cell: readyContainers}, {name: "Status", cell: podStatus}, {name: "Restarts", cell: restarts}, age,
		wide(field("IP", "status.podIP")), wide(field("Node", "spec.nodeName")),
		wide(field("Nominated Node", "status.nominatedNodeName")), wide(field("Readiness Gates", "spec.readinessGates")),
	}
	serviceColumns = []column{
		name, field("Type", "spec.type"), field("Cluster-IP", "spec.clusterIP"), field("External-IP", "spec.externalIPs"),
		each("Port(s)", "spec.ports", func(p Item) string { return p.text("port") + "/" + p.text("protocol") }), age,
		wide(pairs("Selector", "spec.selector")),
	}
	endpointColumns = []column{name, each("Endpoints", "subsets", addresses), age}
	configColumns   = []column{name, {name: "Data", cell: func(r row) any {
		data, _ := r.Object["data"].(object)
		return len(data)
	}}, age}
	eventColumns = []column{
		since("Last Seen", "lastTimestamp"), field("Type", "type"), field("Reason", "reason"), {name: "Object", cell: involvedObject},
		wide(field("Source", "source.component")), field("Message", "message"),
		wide(since("First Seen", "firstTimestamp")), wide(count("Count", "count")), wide(name),
	}
	deploymentColumns = []column{
		name, readyReplicas, count("Up-to-date", "status.updatedReplicas"), count("Available", "status.availableReplicas"), age,
		containers, images, selector,
	}
	replicaSetColumns = []column{
		name, count("Desired", "spec.replicas"), count("Current", "status.replicas"), count("Ready", "status.readyReplicas"), age,
		containers, images, selector,
	}
	statefulSetColumns = []column{name, readyReplicas, age, containers, images}
	autoscalerColumns  = []column{
		name, {name: "Reference", cell: func(r row) any {
			return r.text("spec.scaleTargetRef.kind") + "/" + r.text("spec.scaleTargetRef.name")
		}},
		{name: "Targets", cell: targets}, count("MinPods", "spec.minReplicas"), count("MaxPods", "spec.maxReplicas"),
		count("Replicas", "status.currentReplicas"), age,
	}
	jobColumns = []column{name, {name: "Status", cell: jobStatus}, {name: "Completions", cell: func(r row) any {
		return fmt.Sprintf("%d/%d", r.number("status.succeeded"), r.number("spec.completions"))
	}}, age, containers, images}
	policyColumns = []column{name, pairs("Pod-Selector", "spec.podSelector.matchLabels"), age}
)

func nodeStatus(r row) any {
	status := "NotReady"
	for _, c := range r.list("status.conditions") {
		if c.text("type") == "Ready" && c.text("status") == "True" {
			status = "Ready"
		}
	}
	if r.text("spec.unschedulable") == "true" {
		status += ",SchedulingDisabled"
	}
	return status
}

func internalIP(address Item) string {
	if address.text("type") != "InternalIP" {
		return ""
	}
	return address.text("address")
}

func readyContainers(r row) any {
	ready := 0
	for _, c := range r.list("status.containerStatuses") {
		if c.text("ready") == "true" {
			ready++
		}
	}
	return fmt.Sprintf("%d/%d", ready, len(r.list("spec.containers")))
}

func podStatus(r row) any {
	status := cmp.Or(r.text("status.reason"), r.text("status.phase"))
	for _, c := range r.list("status.containerStatuses") {
		status = cmp.Or(c.text("state.waiting.reason"), c.text("state.terminated.reason"), status)
	}
	return status
}

func restarts(r row) any {
	n, last := 0, ""
	for _, c := range r.list("status.containerStatuses") {
		n, last = n+c.number("restartCount"), max(last, c.text("lastState.terminated.finishedAt"))
	}
	if n == 0 || last == "" {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%d (%s ago)", n, r.ago(last))
}

func addresses(subset Item) string {
	var all []string
	for _, port := range subset.list("ports") {
		for _, address := range subset.list("addresses") {
			all = append(all, address.text("ip")+":"+port.text("port"))
		}
	}
	return strings.Join(all, ",")
}

func involvedObject(r row) any {
	return strings.ToLower(r.text("involvedObject.kind")) + "/" + r.text("involvedObject.name")
}

func targets(r row) any {
	var all []string
	current := r.list("status.currentMetrics")
	for i, metric := range r.list("spec.metrics") {
		now := "<unknown>"
		if i < len(current) {
			now = current[i].text("resource.current.averageUtilization") + "%"
		}
		all = append(all, fmt.Sprintf("%s: %s/%s%%", metric.text("resource.name"), now, metric.text("resource.target.averageUtilization")))
	}
	return cmp.Or(strings.Join(all, ", "), none)
}

func jobStatus(r row) any {
	switch {
	case r.text("status.completionTime") != "":
		return "Complete"
	case r.number("status.active") == 0 && r.number("status.failed") > 0:
		return "Failed"
	}
	return "Running"
}
