package replay

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/replay/traceql"
	"github.com/rcabench/rcabench/schema"
)

// A traceIndex finds spans by their trace.
type traceIndex struct {
	byID map[string][]*schema.Span // keyed by traceKey
	// resources holds the attributes of the process of each node and instance.
	resources map[[2]string]map[string]string
	services  map[string]bool
	// joined returns the traces as trees, the latest first.
	joined func() []*traceql.Trace
}

// traceKey is the same for all the ways in which Jaeger lets an id be written.
func traceKey(id string) string { return strings.TrimLeft(strings.ToLower(id), "0") }

// indexTraces takes the attributes that a process has beside its name, instance and host.
func indexTraces(b *schema.Bundle, more func(node, instance string) map[string]string) *traceIndex {
	x := &traceIndex{byID: map[string][]*schema.Span{}, resources: map[[2]string]map[string]string{}, services: map[string]bool{}}
	instances := map[[2]string]schema.Instance{}
	for _, n := range b.Topology.Nodes {
		instances[[2]string{n.Name, ""}] = schema.Instance{Resource: n.Resource}
		for _, in := range n.Instances {
			instances[[2]string{n.Name, in.Name}] = in
		}
	}
	for i := range b.Traces {
		s := &b.Traces[i]
		key, process := traceKey(s.TraceID), [2]string{s.Node, s.Instance}
		x.byID[key] = append(x.byID[key], s)
		if x.resources[process] == nil {
			resource := map[string]string{serviceKey: s.Node, "service.instance.id": s.Instance, "host.name": instances[process].Host}
			maps.Copy(resource, instances[process].Resource.Map())
			maps.Copy(resource, more(s.Node, s.Instance))
			maps.DeleteFunc(resource, func(_, value string) bool { return value == "" })
			x.resources[process], x.services[s.Node] = resource, true
		}
	}
	x.joined = sync.OnceValue(func() []*traceql.Trace {
		traces := make([]*traceql.Trace, 0, len(x.byID))
		for _, spans := range x.byID {
			traces = append(traces, traceql.NewTrace(spans, x.resource))
		}
		slices.SortFunc(traces, func(a, b *traceql.Trace) int {
			return cmp.Or(cmp.Compare(b.Start, a.Start), strings.Compare(a.Spans[0].TraceID, b.Spans[0].TraceID))
		})
		return traces
	})
	return x
}

const serviceKey = "service.name"

func (x *traceIndex) resource(s *schema.Span) map[string]string {
	return x.resources[[2]string{s.Node, s.Instance}]
}

// spanTags are a span's attributes and what OpenTelemetry's exporter adds to them.
func spanTags(s *schema.Span) map[string]string {
	tags := map[string]string{"span.kind": s.Kind, "peer.service": s.Peer, "otel.status_description": s.Message}
	if s.Status == "error" {
		tags["error"], tags["otel.status_code"] = "true", "ERROR"
	}
	for key, value := range s.Attributes {
		if tags[key] == "" {
			tags[key] = value
		}
	}
	return tags
}

func (x *traceIndex) processTags(s *schema.Span) map[string]string {
	tags := maps.Clone(x.resource(s))
	delete(tags, serviceKey)
	return tags
}

func (x *traceIndex) hasTags(s *schema.Span, wanted map[string]string) bool {
	if len(wanted) == 0 {
		return true
	}
	own, process := spanTags(s), x.resource(s)
	for key, value := range wanted {
		if own[key] != value && process[key] != value {
			return false
		}
	}
	return true
}

type jaegerTag struct {
	Key   string `json:"key"`
	Type  string `json:"type"`
	Value any    `json:"value"`
}

func jaegerTags(tags map[string]string) []jaegerTag {
	list := []jaegerTag{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		text := tags[key]
		// A bundle keeps attributes as text, and agents compare these by their type.
		if n, err := strconv.Atoi(text); err == nil && strings.HasSuffix(key, "status_code") {
			list = append(list, jaegerTag{key, "int64", n})
		} else if text == "true" || text == "false" {
			list = append(list, jaegerTag{key, "bool", text == "true"})
		} else if text != "" {
			list = append(list, jaegerTag{key, "string", text})
		}
	}
	return list
}

type jaegerReference struct {
	Type    string `json:"refType"`
	TraceID string `json:"traceID"`
	SpanID  string `json:"spanID"`
}

type jaegerSpan struct {
	TraceID    string            `json:"traceID"`
	SpanID     string            `json:"spanID"`
	Operation  string            `json:"operationName"`
	References []jaegerReference `json:"references"`
	StartUS    int64             `json:"startTime"`
	DurationUS int64             `json:"duration"`
	Tags       []jaegerTag       `json:"tags"`
	Logs       [0]object         `json:"logs"`
	ProcessID  string            `json:"processID"`
	Warnings   []string          `json:"warnings"`
}

func (x *traceIndex) jaegerTrace(spans []*schema.Span) object {
	processes, ids := object{}, map[[2]string]string{}
	list := make([]jaegerSpan, len(spans))
	for i, s := range spans {
		process := [2]string{s.Node, s.Instance}
		if ids[process] == "" {
			ids[process] = "p" + strconv.Itoa(len(ids)+1)
			processes[ids[process]] = object{"serviceName": s.Node, "tags": jaegerTags(x.processTags(s))}
		}
		list[i] = jaegerSpan{
			TraceID: s.TraceID, SpanID: s.SpanID, Operation: s.Name, References: []jaegerReference{},
			StartUS: int64(s.Start), DurationUS: s.DurationUS, Tags: jaegerTags(spanTags(s)), ProcessID: ids[process],
		}
		if s.ParentID != "" {
			list[i].References = []jaegerReference{{"CHILD_OF", s.TraceID, s.ParentID}}
		}
	}
	return object{"traceID": spans[0].TraceID, "spans": list, "processes": processes, "warnings": nil}
}

// calls counts the traced calls between nodes that start in w. A call shows as a
// span whose parent is on another node or, if the callee left no span, by its peer.
func (x *traceIndex) calls(w schema.Window) map[schema.Edge]int {
	counts := map[schema.Edge]int{}
	nodes, answered := map[string]string{}, map[string]bool{}
	for _, spans := range x.byID {
		clear(nodes)
		clear(answered)
		for _, s := range spans {
			nodes[s.SpanID] = s.Node
		}
		for _, s := range spans {
			if caller := nodes[s.ParentID]; caller != "" && caller != s.Node {
				if answered[s.ParentID] = true; w.Contains(s.Start) {
					counts[schema.Edge{From: caller, To: s.Node}]++
				}
			}
		}
		for _, s := range spans {
			if s.Peer != "" && s.Peer != s.Node && !answered[s.SpanID] && w.Contains(s.Start) {
				counts[schema.Edge{From: s.Node, To: s.Peer}]++
			}
		}
	}
	return counts
}
