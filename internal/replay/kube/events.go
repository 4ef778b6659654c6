package kube

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

// title is an event's message, with the id by which an answer can name it.
func title(e schema.Event) string {
	if e.ID == "" {
		return e.Message
	}
	return e.Message + " (change " + e.ID + ")"
}

// events are the bundle's, one for one. A change's details are its annotations.
func (o *Objects) events() []Item {
	var items []Item
	for i, e := range o.bundle.Events {
		details, about := e.Details.Map(), o.involved(e)
		kind, reason, source := "Normal", camelCase(e.Kind), "change-log"
		if e.Kind == schema.EventRestart {
			kind, reason = "Warning", "Restarted"
		}
		if e.Kind == schema.EventRestart || e.Kind == schema.EventPlatform {
			source = "kubelet"
		}
		namespace := cmp.Or(textOf(about["namespace"]), "default")
		meta := metadata("Event", namespace, fmt.Sprintf("%s.%x", about["name"], i+1), e.Time, nil)
		if e.ID != "" && details != nil {
			meta["annotations"] = details
		}
		items = append(items, Item{Node: e.Node, Event: &o.bundle.Events[i], Object: object{
			"metadata": meta, "involvedObject": about, "message": title(e), "count": 1, "source": object{"component": source},
			"type": cmp.Or(details[schema.DetailType], kind), "reason": cmp.Or(details[schema.DetailReason], reason),
			"firstTimestamp": stamp(e.Time), "lastTimestamp": stamp(e.Time),
		}})
	}
	return items
}

// involved returns a reference to the object that an event is about.
func (o *Objects) involved(e schema.Event) object {
	node, _ := o.bundle.Topology.Node(e.Node)
	namespace := cmp.Or(node.Namespace, o.cluster.Namespace(e.Node))
	kind, name, named := strings.Cut(e.Details.Get(schema.DetailObject), "/")
	switch w := o.cluster.Workload(e.Node); {
	case named:
	case e.Instance != "":
		kind, name = "Pod", e.Instance
	case w != nil:
		kind, name = w.Kind, w.Name
	case node.Kind == schema.Host:
		kind, name = "Node", e.Node
	case e.Node != "":
		kind, name = "Service", e.Node
	default:
		kind, name = "Namespace", namespace
	}
	about := object{"kind": kind, "name": name, "namespace": namespace, "uid": cluster.UID(kind, name)}
	for r, captured := range o.captures {
		if r.Kind != kind {
			continue
		}
		about["apiVersion"] = r.APIVersion
		if !r.Namespaced {
			delete(about, "namespace")
		}
		for _, item := range captured() {
			if item.Name() == name {
				about["uid"], about["namespace"] = item.text("metadata.uid"), item.Namespace()
			}
		}
	}
	return about
}

func camelCase(words string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(words, "_") {
		if word != "" {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return b.String()
}
