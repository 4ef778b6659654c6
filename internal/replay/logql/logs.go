package logql

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

// Logs holds a bundle's log lines and events in streams. It is read-only.
type Logs struct {
	streams []labels.Labels
	// listed are the streams that a listing shows.
	listed []labels.Labels
	rows   []row // in order of time
}

// A row is a log line or an event.
type row struct {
	ns     int64
	stream int
	log    *schema.Log
	event  *schema.Event
}

func (r row) line() string {
	if r.log != nil {
		return r.log.Message
	}
	return r.event.Message
}

// metadata is what Loki calls structured: a filter can read it and a selector cannot.
func (r row) metadata(stream labels.Labels) labels.Labels {
	var pairs schema.Pairs
	set := labels.NewBuilder(labels.EmptyLabels())
	if r.log != nil {
		pairs = r.log.Attributes
		set.Set("trace_id", r.log.TraceID).Set("detected_level", r.log.Level)
	} else {
		pairs = r.event.Details
		set.Set("change", r.event.ID)
	}
	if stream.Has("detected_level") {
		set.Del("detected_level")
	}
	if !pairs.IsZero() {
		for key, value := range pairs.Map() {
			name := scrape.Name(key)
			if stream.Has(name) {
				name += "_extracted"
			}
			set.Set(name, value)
		}
	}
	return set.Labels()
}

type streamKey struct {
	node, instance, level, source, kind string
	// exported is the whole set of an imported line.
	exported schema.Pairs
}

// Load returns the logs of a bundle. The stack applies only if it was simulated.
func Load(b *schema.Bundle, c *cluster.Cluster, names *stack.Stack) *Logs {
	simulated := cluster.Simulated(b)
	// An import's own selectors must not find events that its source did not have.
	asExported := slices.ContainsFunc(b.Logs, func(line schema.Log) bool { return !line.Stream.IsZero() })
	labelsOf := func(k streamKey) labels.Labels {
		switch {
		case !k.exported.IsZero():
			return labels.FromMap(k.exported.Map())
		case asExported && k.source != "":
			return labels.FromStrings("source", k.source, "kind", k.kind, "event_node", k.node).WithoutEmpty()
		}
		set := scrape.Target(k.node, k.instance, "level", k.level, "source", k.source, "kind", k.kind)
		if !simulated {
			return set
		}
		fields := c.Fields(k.node, k.instance)
		fields["level"] = k.level
		return scrape.With(set, names.Streams.Expand(fields))
	}
	l := &Logs{rows: make([]row, 0, len(b.Logs)+len(b.Events))}
	known := map[streamKey]int{}
	streamOf := func(k streamKey) int {
		if _, ok := known[k]; !ok {
			known[k] = len(l.streams)
			l.streams = append(l.streams, labelsOf(k))
		}
		return known[k]
	}
	for i, line := range b.Logs {
		k := streamKey{exported: line.Stream}
		if line.Stream.IsZero() {
			k = streamKey{node: line.Node, instance: line.Instance, level: line.Level}
		}
		l.rows = append(l.rows, row{ns: int64(line.Time) * 1000, stream: streamOf(k), log: &b.Logs[i]})
	}
	for i, e := range b.Events {
		k := streamKey{node: e.Node, instance: e.Instance, source: eventSource, kind: e.Kind}
		l.rows = append(l.rows, row{ns: int64(e.Time) * 1000, stream: streamOf(k), event: &b.Events[i]})
	}
	slices.SortStableFunc(l.rows, func(a, b row) int { return cmp.Compare(a.ns, b.ns) })
	l.listed = l.streams
	if simulated {
		l.listed = nil
		for _, k := range possibleStreams(b) {
			l.listed = append(l.listed, labelsOf(k))
		}
	}
	return l
}

const eventSource = "events"

// possibleStreams are those that each node could have. A listing is free, so it
// must not tell which of them logged errors or were changed.
func possibleStreams(b *schema.Bundle) []streamKey {
	var keys []streamKey
	for _, n := range b.Topology.Nodes {
		keys = append(keys, streamKey{node: n.Name, source: eventSource})
		instances := n.Instances
		if n.Kind == schema.Host {
			instances = []schema.Instance{{}}
		}
		for _, in := range instances {
			for _, level := range []string{"info", "warn", "error"} {
				keys = append(keys, streamKey{node: n.Name, instance: in.Name, level: level})
			}
		}
	}
	kinds := []string{schema.EventDeployment, schema.EventSetting, schema.EventRestart}
	for _, e := range b.Events {
		if !slices.Contains(kinds, e.Kind) {
			kinds = append(kinds, e.Kind)
		}
	}
	for _, kind := range kinds {
		keys = append(keys, streamKey{source: eventSource, kind: kind})
	}
	return keys
}

// ParseSelector reads a query that has no pipeline.
func ParseSelector(text string) (*Query, error) {
	q, err := Parse(text)
	if err == nil && (q.IsMetric() || len(q.lines.steps) > 0) {
		return nil, errors.New(`this route takes only a stream selector, such as {service="cart"}`)
	}
	return q, err
}

// Streams lists the labels of the streams that a selector accepts, or of all if it
// is empty or {}.
func (l *Logs) Streams(selector string) ([]labels.Labels, error) {
	if strings.Trim(selector, "{} ") == "" {
		return slices.Clone(l.listed), nil
	}
	q, err := ParseSelector(selector)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(l.listed), func(set labels.Labels) bool { return !scrape.Matches(set, q.lines.selector) }), nil
}

// An Entry is a line that passed a pipeline.
type Entry struct {
	NS   int64
	Line string
	// Labels are all that it then had. It began with those of Stream and Metadata.
	Labels, Stream, Metadata labels.Labels
	// One of Log and Event is the bundle's row.
	Log   *schema.Log
	Event *schema.Event
}

// Scan gives visit the lines of a log query from fromNS up to but not including
// toNS, until it returns false.
func (l *Logs) Scan(ctx context.Context, q *Query, fromNS, toNS int64, backward bool, visit func(Entry) bool) error {
	return l.scan(ctx, *q.lines, fromNS, toNS, backward, func(r row, e *entry) bool {
		return visit(Entry{r.ns, e.text, e.Labels(), l.streams[r.stream], e.metadata, r.log, r.event})
	})
}

func (l *Logs) scan(ctx context.Context, f filter, fromNS, toNS int64, backward bool, visit func(row, *entry) bool) error {
	selected := make([]bool, len(l.streams))
	for i, set := range l.streams {
		selected[i] = scrape.Matches(set, f.selector)
	}
	index := func(ns int64) int {
		i, _ := slices.BinarySearchFunc(l.rows, ns, func(r row, ns int64) int { return cmp.Compare(r.ns, ns) })
		return i
	}
	rows := slices.All(l.rows[index(fromNS):index(max(fromNS, toNS))])
	if backward {
		rows = slices.Backward(l.rows[index(fromNS):index(max(fromNS, toNS))])
	}
	e := &entry{Builder: labels.NewBuilder(labels.EmptyLabels())}
	drops := func(s step) bool { return ctx.Err() != nil || !s(e) }
	for _, r := range rows {
		if !selected[r.stream] {
			continue
		}
		if ctx.Err() != nil {
			break
		}
		e.text, e.ns = r.line(), r.ns
		if slices.ContainsFunc(f.steps[:f.textual], drops) {
			continue
		}
		e.Reset(l.streams[r.stream])
		e.metadata = r.metadata(l.streams[r.stream])
		e.metadata.Range(func(label labels.Label) { e.Set(label.Name, label.Value) })
		if !slices.ContainsFunc(f.steps[f.textual:], drops) && !visit(r, e) {
			break
		}
	}
	return ctx.Err()
}
