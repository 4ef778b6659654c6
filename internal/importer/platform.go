package importer

import (
	"cmp"
	"net"
	"regexp"
	"strings"
)

// Kubernetes makes its suffixes of consonants and of digits unlike vowels.
const suffixLetters = `[bcdfghjklmnpqrstvwxz2456789]`

var (
	deploymentPod = regexp.MustCompile(`^(.+)-[a-z0-9]{5,10}-` + suffixLetters + `{5}$`)
	podSuffix     = regexp.MustCompile(
		`(-` + suffixLetters + `{5,10}|-\d{8,})?-` + suffixLetters + `{5}$|-\d+$`)
	workloadLabels = []string{"deployment", "statefulset", "daemonset", "horizontalpodautoscaler", "cronjob"}
)

// workloadOf is a pod's name less what its Deployment, DaemonSet, StatefulSet or Job added.
func workloadOf(pod string) string { return podSuffix.ReplaceAllString(pod, "") }

// ownerOf is the name of a ReplicaSet or of a CronJob's Job, less its suffix.
func ownerOf(name string) string {
	if i := strings.LastIndex(name, "-"); i > 0 {
		return name[:i]
	}
	return name
}

// isPlatformExporter reports whether a name is that of a program that measures others.
// The Prometheus operator puts it in the service and job labels of all that it measures.
func isPlatformExporter(name string) bool {
	return isHostExporter(name) || name == "POD" || strings.HasSuffix(name, "kubelet") ||
		strings.HasSuffix(name, "cadvisor") || strings.HasSuffix(name, "kube-state-metrics")
}

func isHostExporter(name string) bool {
	return strings.HasSuffix(name, "node-exporter") || strings.HasSuffix(name, "node_exporter")
}

// subjectOf returns what a row of a platform's exporter is about. A row about the
// exporter itself, or the whole cluster, has no node.
func (n *naming) subjectOf(exporter string, labels labelSets) (node, instance string) {
	if isHostExporter(exporter) {
		return n.host(cmp.Or(labels.take("node", "nodename"), labels.take("instance"))), ""
	}
	pod := labels.take("exported_pod", "pod", "pod_name")
	if isPlatformExporter(workloadOf(pod)) {
		pod = ""
	}
	container := labels.get("exported_container", "container", "container_label_com_docker_compose_service")
	switch workload := labels.get(workloadLabels...); {
	case workload != "":
		return n.workload(workload, pod), pod
	case labels.get("replicaset") != "":
		return n.workload(ownerOf(labels.get("replicaset")), pod), pod
	case pod != "":
		return n.workload(workloadOf(pod), pod), pod
	case container != "" && !isPlatformExporter(container):
		return n.workload(container, ""), ""
	}
	return n.host(labels.take("node")), ""
}

// workload returns the node of a workload, for now: see collector.settleNames.
func (n *naming) workload(name, pod string) string {
	node := n.alias(name)
	if node != name || name == "" || len(n.guessed) > maxNodes {
		return node
	}
	if n.guessed[name] == nil {
		n.guessed[strings.Clone(name)] = map[string]bool{}
	}
	if pods := n.guessed[name]; pod != "" && !pods[pod] && len(pods) < maxNodes {
		pods[strings.Clone(pod)] = true
	}
	return node
}

func (n *naming) host(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	node := n.nodeCalled(address)
	if node != "" && len(n.hosts) <= maxNodes {
		n.hosts[node] = true
	}
	return node
}

// A placement is what rows say of where an instance runs.
type placement struct{ host, namespace, version string }

func (n *naming) notePlacement(instance string, labels labelSets) {
	p, known := n.placements[instance]
	if instance == "" || !known && len(n.placements) >= maxSeries {
		return
	}
	noted := p
	// Of several values the least is kept, so that the order of the rows does not matter.
	note := func(field *string, keys ...string) {
		if value := labels.get(keys...); value != "" && value != instance && (*field == "" || value < *field) {
			*field = clip(value)
		}
	}
	note(&noted.host, "k8s.node.name", "k8s_node_name", "node", "host.name")
	note(&noted.namespace, "k8s.namespace.name", "k8s_namespace_name", "namespace")
	note(&noted.version, "service.version", "service_version")
	if noted != p {
		n.placements[strings.Clone(instance)] = noted
	}
}
