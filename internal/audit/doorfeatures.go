package audit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const nameLabel = "__name__"

// profiles returns the features of each node, whose names begin with their door.
func (t *tour) profiles(v *survey) profiles {
	all, nodeOf := profiles{}, map[string]string{}
	for _, n := range v.Topology.Nodes {
		all.of(n.Name).raise(1, "kind", string(n.Kind))
		nodeOf[n.Name] = n.Name
		for _, in := range n.Instances {
			nodeOf[in.Name] = n.Name
		}
	}
	for _, set := range t.shown[doorListings] {
		name := doorListings + " " + cmp.Or(textAt(set, nameLabel), "streams")
		for _, label := range slices.Sorted(maps.Keys(set)) {
			if node := nodeOf[textAt(set, label)]; node != "" {
				all.of(node).count(name + " by " + label)
			}
		}
	}
	for _, door := range []string{doorDescribe, doorHistory} {
		for _, o := range t.shown[door] {
			owner := cmp.Or(textAt(o, "metadata", "labels", "app"), textAt(o, "involvedObject", "name"), textAt(o, "metadata", "name"))
			p, name := all.of(nodeOf[owner]), door+" "+textAt(o, "kind")
			p.count(name + " count")
			p.fields(v, o, name)
		}
	}
	for _, a := range t.shown[doorAnnotations] {
		all.addAnnotation(v, a)
	}
	return all
}

func textAt(v any, path ...string) string {
	for _, key := range path {
		fields, _ := v.(object)
		v = fields[key]
	}
	text, _ := v.(string)
	return text
}

func (p *profile) count(name string) { p.raise(p.values[name]+1, name) }

// identifiers are the fields that say which object this is, and nothing of its state.
var identifiers = []string{
	"name", "namespace", "uid", "labels", "selector", "matchLabels", "image", "nodeName", "serviceName", "kind", "apiVersion",
}

// fields adds each number, time and word in a JSON value, under its path.
func (p *profile) fields(v *survey, value any, path string) {
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(identifiers, key) {
				p.fields(v, value[key], path+"."+key)
			}
		}
	case []any:
		for _, item := range value {
			p.fields(v, item, path)
		}
	case float64:
		p.raise(value, path)
	case bool:
		p.raise(1, path, "is", strconv.FormatBool(value))
	case string:
		p.text(v, value, path)
	}
}

func (p *profile) text(v *survey, text, path string) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		p.timed(v, schema.TimeOf(at), path)
		return
	}
	// A quantity such as 200m or 256Mi.
	if n, err := strconv.ParseFloat(strings.TrimRight(text, "mKMGi"), 32); err == nil {
		p.raise(n, path)
		return
	}
	p.raise(float64(len(text)), path, "length")
	p.words(text, path+" says")
}

func (all profiles) addAnnotation(v *survey, a object) {
	tags, _ := a["tags"].([]any)
	for _, tag := range tags {
		node, found := strings.CutPrefix(textAt(tag), "service:")
		if !found {
			continue
		}
		p, name := all.of(node), doorAnnotations+" "+textAt(tags[0])
		began, _ := a["time"].(float64)
		ended, _ := a["timeEnd"].(float64)
		p.count(doorAnnotations + " count")
		p.timed(v, schema.Time(began*1000), doorAnnotations+" any")
		p.timed(v, schema.Time(began*1000), name)
		p.raise(ended-began, name, "lasts")
		p.fields(v, object{"text": a["text"], "data": a["data"]}, doorAnnotations+" change")
	}
}
