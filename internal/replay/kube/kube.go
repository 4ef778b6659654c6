// Package kube holds a bundle's cluster as the objects of Kubernetes' API, at the
// end of the case. The shapes are from the API's reference.
package kube

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

type object = map[string]any

// An Item is one object, decoded from JSON.
type Item struct {
	Object object
	// Node is that of the topology to which it belongs, if any.
	Node string
	// Event is set if it is one of the bundle's.
	Event *schema.Event
}

// Name returns the object's name.
func (i Item) Name() string { return i.text("metadata.name") }

// Namespace is empty for an object of the whole cluster.
func (i Item) Namespace() string { return i.text("metadata.namespace") }

// Objects is read-only and safe for concurrent use.
type Objects struct {
	bundle  *schema.Bundle
	cluster *cluster.Cluster
	// captures and lists hold the objects of each resource: those that were captured, and all.
	captures, lists map[*Resource]func() []Item
}

// New returns the objects of a bundle: those that were captured, or else those of
// its cluster. Each list is made when it is first read.
func New(b *schema.Bundle, c *cluster.Cluster) *Objects {
	o := &Objects{bundle: b, cluster: c, captures: map[*Resource]func() []Item{}, lists: map[*Resource]func() []Item{}}
	for _, r := range Resources() {
		o.captures[r] = sync.OnceValue(func() []Item { return o.captured(r) })
		o.lists[r] = sync.OnceValue(func() []Item { return o.makeList(r) })
	}
	return o
}

// Has reports whether the case can say which objects of a resource there are.
func (o *Objects) Has(r *Resource) bool {
	return cluster.Simulated(o.bundle) || r.Kind == "Event" || len(o.lists[r]()) > 0
}

func (o *Objects) captured(r *Resource) []Item {
	var items []Item
	for _, row := range o.bundle.Objects {
		var captured object
		if row.Kind == r.Kind && (row.End == 0 || row.End > o.cluster.Now) && json.Unmarshal([]byte(row.Manifest), &captured) == nil && captured != nil {
			captured["kind"], captured["apiVersion"] = r.Kind, r.APIVersion
			items = append(items, Item{Object: captured, Node: row.Node})
		}
	}
	return items
}

func (o *Objects) makeList(r *Resource) []Item {
	items := slices.Clone(o.captures[r]())
	if len(items) == 0 && r.simulate != nil {
		items = r.simulate(o)
		for i := range items {
			items[i].Object["kind"], items[i].Object["apiVersion"] = r.Kind, r.APIVersion
			// Selectors and tables then read the same types as in a captured object.
			data, _ := json.Marshal(items[i].Object)
			items[i].Object = nil
			_ = json.Unmarshal(data, &items[i].Object)
		}
	}
	if r.Kind != "Event" {
		slices.SortStableFunc(items, func(a, b Item) int {
			return cmp.Or(strings.Compare(a.Namespace(), b.Namespace()), strings.Compare(a.Name(), b.Name()))
		})
	}
	return items
}

// List returns the objects of a namespace, or with none those of all, that two selectors accept.
func (o *Objects) List(r *Resource, namespace, labelSelector, fieldSelector string) ([]Item, error) {
	byLabels, err := parseLabelSelector(labelSelector)
	if err != nil {
		return nil, err
	}
	byFields, err := parseFieldSelector(r, fieldSelector)
	if err != nil {
		return nil, err
	}
	tests := slices.Concat(byLabels, byFields)
	var found []Item
	for _, item := range o.lists[r]() {
		fails := func(test func(Item) bool) bool { return !test(item) }
		if cmp.Or(namespace, item.Namespace()) == item.Namespace() && !slices.ContainsFunc(tests, fails) {
			found = append(found, item)
		}
	}
	return found, nil
}

// at follows a path of keys with dots between them.
func at(v any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := v.(object)
		v = fields[key]
	}
	return v
}

func textOf(v any) string {
	if text, ok := v.(string); ok || v == nil {
		return text
	}
	data, _ := json.Marshal(v)
	return string(data)
}

func (i Item) text(path string) string { return textOf(at(i.Object, path)) }

// list returns the objects in a list.
func (i Item) list(path string) []Item {
	var items []Item
	values, _ := at(i.Object, path).([]any)
	for _, v := range values {
		fields, _ := v.(object)
		items = append(items, Item{Object: fields})
	}
	return items
}

func (i Item) number(path string) int {
	n, _ := at(i.Object, path).(float64)
	return int(n)
}
