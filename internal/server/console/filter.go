package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// searchKeys name the parameter that holds each signal's search. Each has its own,
// so that it is still there after a look at another signal.
var searchKeys = map[schema.Signal]string{
	schema.Metrics: "metric", schema.Traces: "span", schema.Logs: "line", schema.Settings: "setting", schema.Objects: "object",
}

// A filter is what narrows the open signal, beside the node.
type filter struct {
	SearchKey, Search string
	Slice             slice
	// Slices are those on offer.
	Slices []string
	// Controls are the parameters that the view's form sets anew.
	Controls []string
}

func (v *caseView) readFilter(form url.Values) error {
	v.Signals = []schema.Signal{schema.Metrics, schema.Traces, schema.Logs, schema.Settings}
	if len(v.Objects) > 0 {
		v.Signals = append(v.Signals, schema.Objects)
	}
	v.Signal = schema.Signal(cmp.Or(form.Get("signal"), string(schema.Metrics)))
	if !slices.Contains(v.Signals, v.Signal) {
		return refuse(http.StatusBadRequest, "unknown signal %q (want %s)", text.Clip(string(v.Signal), 40), text.Or(v.Signals))
	}
	if name := form.Get("node"); name != "" {
		var known bool
		if v.Node, known = v.Topology.Node(name); !known {
			return refuse(http.StatusNotFound, "this case has no node %q", text.Clip(name, 80))
		}
	}
	f := filter{SearchKey: searchKeys[v.Signal], Search: field(form, searchKeys[v.Signal])}
	f.Slice.key, f.Slice.value, _ = strings.Cut(form.Get("slice"), "=")
	f.Controls = []string{"seed", "noise", "missing", "moments", "node", "evidence", "of", f.SearchKey}
	switch v.Signal {
	case schema.Traces:
		f.Controls = append(f.Controls, "status")
	case schema.Logs:
		f.Controls = append(f.Controls, "level", "traced")
	}
	if v.Signal != schema.Settings && v.Signal != schema.Objects {
		f.Slices, f.Controls = v.slicesOnOffer(f.Slice), append(f.Controls, "slice")
	}
	v.Filter = f
	return nil
}

// redirect returns a better address for the view, if there is one: the parameter q
// is the open signal's search, and a search for a trace's id opens the trace.
func (v *caseView) redirect(here address) string {
	key := v.Filter.SearchKey
	if q := here.Get("q"); q != "" {
		return here.With("q", "", key, q)
	}
	isSought := func(id string) bool { return id != "" && strings.EqualFold(id, v.Filter.Search) }
	if i := slices.IndexFunc(v.Traces, func(s schema.Span) bool { return isSought(s.TraceID) }); i >= 0 {
		return here.With(key, "", "signal", schema.Traces, "trace", v.Traces[i].TraceID)
	}
	if i := slices.IndexFunc(v.Logs, func(l schema.Log) bool { return isSought(l.TraceID) }); i >= 0 {
		return here.With(key, "", "signal", schema.Logs, "of", v.Logs[i].TraceID)
	}
	return ""
}

// A slice is a part of the traffic, such as zone=eu-1. It means what it does in
// an agent's query. With no value it splits the metrics by the key.
type slice struct{ key, value string }

func (s slice) String() string { return strings.TrimSuffix(s.key+"="+s.value, "=") }

// narrow adds the slice to a query.
func (s slice) narrow(q schema.Query) schema.Query {
	if s.value != "" {
		q.Where = map[string]string{s.key: s.value}
	} else if s.key != "" {
		q.GroupBy = []string{s.key}
	}
	return q
}

func instancesOf(t schema.Topology) map[string]schema.Instance {
	byName := map[string]schema.Instance{}
	for _, n := range t.Nodes {
		for _, in := range n.Instances {
			byName[in.Name] = in
		}
	}
	return byName
}

func isSliceKey(key string) bool {
	switch key {
	case schema.KeyRoute, schema.KeyZone, schema.KeyTenant, schema.KeyClient, schema.KeySize, schema.KeyVersion, schema.KeyResult:
		return true
	}
	return strings.HasPrefix(key, schema.KeyFlag)
}

// offeredValues bounds the values of one key that a list holds.
const offeredValues = 200

// slicesOnOffer spells the slices that the open signal has on the chosen node, and the
// chosen slice in any case.
func (v *caseView) slicesOnOffer(chosen slice) (spelled []string) {
	if chosen.key != "" {
		spelled = append(spelled, chosen.String())
	}
	for key, set := range query.KeyValues(v.Bundle, schema.Query{Signal: v.Signal, Node: v.Node.Name}) {
		if !isSliceKey(key) {
			continue
		}
		if v.Signal == schema.Metrics {
			spelled = append(spelled, key)
		}
		values := slices.Sorted(maps.Keys(set))
		for _, value := range values[:min(len(values), offeredValues)] {
			spelled = append(spelled, slice{key, value}.String())
		}
	}
	slices.Sort(spelled)
	return slices.Compact(spelled)
}
