package importer

import (
	"maps"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// The limits of what is kept of the processes that made spans.
const (
	maxResources     = 5000
	maxResourceBytes = 2048
)

// A process is a node and one of its instances, or "" for none.
type process struct{ node, instance string }

// noteResource keeps the attributes on which all the spans of a process agree.
func (c *collector) noteResource(p process, attributes map[string]string) {
	if kept, known := c.resources[p]; known {
		maps.DeleteFunc(kept, func(key, value string) bool { return attributes[key] != value })
		return
	}
	if len(c.resources) == maxResources {
		return
	}
	kept, size := map[string]string{}, 0
	for _, key := range sortedKeys(attributes) {
		// A command line often holds a password.
		if key == "service.name" || key == "instance" || strings.HasPrefix(key, "process.command") {
			continue
		}
		if n := len(key) + len(attributes[key]); size+n <= maxResourceBytes {
			kept[clip(key)], size = clip(attributes[key]), size+n
		}
	}
	c.resources[process{clip(p.node), clip(p.instance)}] = c.keepable(kept)
}

func (c *collector) resourceOf(node, instance string) schema.Pairs {
	return schema.PairsOf(c.resources[process{node, instance}])
}
