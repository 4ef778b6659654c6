package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
)

// The labels that are tried, in order, when the user names none.
var (
	usualNodeLabels     = []string{"service.name", "service_name", "service", "app", "container", "job"}
	usualInstanceLabels = []string{
		"k8s.pod.name", "k8s_pod_name", "pod", "service.instance.id", "service_instance_id",
		"instance", "host.name", "hostname",
	}
)

// naming says which node a row belongs to.
type naming struct {
	nodeLabels, instanceLabels []string
	// aliases has each of the user's also in lower case.
	aliases map[string]string
	// fileNode is the node of the rows in the current file that name none.
	fileNode string
	// fileStem is that file's name, less its folder and extension.
	fileStem string

	// typed lists the nodes that the user wrote, and told holds those that telemetry named.
	typed []string
	told  map[string]bool
	// guessed maps a node that was named after a workload to the pods seen of it.
	guessed map[string]map[string]bool
	hosts   map[string]bool
	// placements say where each instance runs.
	placements map[string]placement
}

func newNaming() naming {
	return naming{
		aliases: map[string]string{}, told: map[string]bool{},
		guessed: map[string]map[string]bool{}, hosts: map[string]bool{},
		placements: map[string]placement{},
	}
}

func (n *naming) setAliases(aliases map[string]string) {
	for _, from := range sortedKeys(aliases) {
		n.aliases[strings.ToLower(from)] = aliases[from]
	}
	maps.Copy(n.aliases, aliases)
}

func (n *naming) alias(name string) string {
	if len(n.aliases) == 0 {
		return name
	}
	return cmp.Or(n.aliases[name], n.aliases[strings.ToLower(name)], name)
}

// nodeCalled returns the node that telemetry means by a name.
func (n *naming) nodeCalled(name string) string {
	node := n.alias(name)
	if node == name && name != "" && !n.told[name] && len(n.told) <= maxNodes {
		n.told[strings.Clone(name)] = true
	}
	return node
}

// isTyped reports whether the user wrote a name, in any letter case.
func (n *naming) isTyped(name string) bool {
	isName := func(typed string) bool { return strings.EqualFold(typed, name) }
	return n.aliases[strings.ToLower(name)] != "" || slices.ContainsFunc(n.typed, isName)
}

func (n *naming) nodeKeys() []string {
	if len(n.nodeLabels) == 0 {
		return usualNodeLabels
	}
	// A span names its service in one way, whatever the metrics call it.
	return append(slices.Clip(n.nodeLabels), "service.name")
}

func (n *naming) instanceKeys() []string {
	if len(n.instanceLabels) == 0 {
		return usualInstanceLabels
	}
	return n.instanceLabels
}

func (n *naming) nodeless() string {
	return "no label names a node (looked for " + text.Or(n.nodeKeys()) +
		"; set node_label, or give the file a node)"
}

// labelSets are a row's own labels, and those that it shares with other rows.
type labelSets struct{ own, shared map[string]string }

func (l labelSets) get(keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(cmp.Or(l.own[key], l.shared[key])); value != "" {
			return value
		}
	}
	return ""
}

// take is get, and removes the label that it found from the row's own.
func (l labelSets) take(keys ...string) string {
	for _, key := range keys {
		if value := l.get(key); value != "" {
			delete(l.own, key)
			return value
		}
	}
	return ""
}

// identify takes the labels that name the node and the instance out of own, and
// looks in shared for those that own lacks.
func (n *naming) identify(own, shared map[string]string) (node, instance string) {
	labels := labelSets{own, shared}
	node, instance = n.authorOf(labels)
	n.notePlacement(instance, labels)
	return node, instance
}

func (n *naming) authorOf(labels labelSets) (node, instance string) {
	name := labels.take(n.nodeKeys()...)
	if isPlatformExporter(name) && n.alias(name) == name && !n.isTyped(name) {
		return n.subjectOf(name, labels)
	}
	instance = labels.take(n.instanceKeys()...)
	switch {
	case name != "":
		node = n.nodeCalled(name)
	case n.fileNode != "":
		name, node = n.fileNode, n.alias(n.fileNode)
	case len(n.nodeLabels) == 0 && deploymentPod.MatchString(instance):
		return n.workload(workloadOf(instance), instance), instance
	}
	if instance == "" && !strings.EqualFold(node, name) {
		// Two names of one node stay two series.
		instance = name
	}
	return node, instance
}
