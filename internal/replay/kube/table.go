package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A row is an object as a table shows it at a time.
type row struct {
	Item
	now time.Time
}

type column struct {
	name string
	// wide is set for those that only "-o wide" shows.
	wide bool
	cell func(row) any
}

// Table returns the objects as kubectl asks for them to print. Each row has the
// object's metadata, or with whole all of it.
func (o *Objects) Table(r *Resource, items []Item, whole bool) map[string]any {
	columns := r.columns
	if columns == nil {
		columns = []column{name, age}
	}
	definitions, rows := []object{}, []object{}
	for _, c := range columns {
		definition := object{"name": c.name, "type": "string", "priority": 0}
		if c.wide {
			definition["priority"] = 1
		}
		if c.name == name.name {
			definition["format"] = "name"
		}
		definitions = append(definitions, definition)
	}
	for _, item := range items {
		var cells []any
		for _, c := range columns {
			cells = append(cells, c.cell(row{item, o.cluster.Now.UTC()}))
		}
		part := item.Object
		if !whole {
			part = object{"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": item.Object["metadata"]}
		}
		rows = append(rows, object{"cells": cells, "object": part})
	}
	return object{"kind": "Table", "apiVersion": "meta.k8s.io/v1", "metadata": object{"resourceVersion": "1"}, "columnDefinitions": definitions, "rows": rows}
}

const none = "<none>"

func field(title, path string) column {
	return column{name: title, cell: func(r row) any { return cmp.Or(r.text(path), none) }}
}

func count(title, path string) column {
	return column{name: title, cell: func(r row) any { return r.number(path) }}
}

// each joins what it reads from the objects of a list.
func each(title, path string, read func(Item) string) column {
	return column{name: title, cell: func(r row) any {
		var texts []string
		for _, item := range r.list(path) {
			if text := read(item); text != "" {
				texts = append(texts, text)
			}
		}
		return cmp.Or(strings.Join(texts, ","), none)
	}}
}

func pairs(title, path string) column {
	return column{name: title, cell: func(r row) any {
		fields, _ := at(r.Object, path).(object)
		var texts []string
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			texts = append(texts, key+"="+textOf(fields[key]))
		}
		return cmp.Or(strings.Join(texts, ","), none)
	}}
}

func since(title, path string) column {
	return column{name: title, cell: func(r row) any { return r.ago(r.text(path)) }}
}

func wide(c column) column {
	c.wide = true
	return c
}

func (r row) ago(stamp string) string {
	t, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		return "<unknown>"
	}
	d := max(r.now.Sub(t), 0)
	switch hours, minutes, seconds := int(d.Hours()), int(d.Minutes()), int(d.Seconds()); {
	case minutes < 2:
		return fmt.Sprintf("%ds", seconds)
	case minutes < 10 && seconds%60 > 0:
		return fmt.Sprintf("%dm%ds", minutes, seconds%60)
	case hours < 3:
		return fmt.Sprintf("%dm", minutes)
	case hours < 48:
		return fmt.Sprintf("%dh", hours)
	default:
		return fmt.Sprintf("%dd", hours/24)
	}
}
