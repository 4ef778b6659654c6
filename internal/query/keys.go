package query

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Keys that a query works out, besides those that rows carry.
const (
	keyInstance     = "instance"
	keyHost         = "host"
	keyInstanceZone = "instance_zone"
	// keyEntry is the route by which a span's request came into the system, and
	// keyCaller the node that made a call.
	keyEntry  = "entry"
	keyCaller = "caller"
	keyKind   = "kind"
	// keyStatus is only for the selectors of evidence.
	keyStatus = "status"
)

// commonKeys can stand in a query without "where".
var commonKeys = []string{
	schema.KeyRoute, schema.KeyVersion, schema.KeyZone, schema.KeyTenant, keyInstance,
	schema.KeyClient, schema.KeySize, schema.KeyPeer, schema.KeyResult,
	keyHost, keyInstanceZone, keyEntry, keyCaller, keyKind, schema.DetailTeam,
}

const (
	maxKeys = 8 // in where, and again in group_by
	// noValue is the value of a key that a row lacks.
	noValue = "(none)"
)

// facts are what a row can be filtered and grouped by.
type facts struct {
	// own are the row's labels, attributes or details. A span also has those that
	// follow from its place in its trace, and those of its request.
	own, request map[string]string
	placed       place
	instance     schema.Instance
}

// A place holds the facts that a row has in fields of its own, or from its relatives.
type place struct{ route, peer, caller, kind, status string }

func (p place) get(key string) string {
	switch key {
	case schema.KeyRoute:
		return p.route
	case schema.KeyPeer:
		return p.peer
	case keyCaller:
		return p.caller
	case keyKind:
		return p.kind
	case keyStatus:
		return p.status
	}
	return ""
}

func (f facts) get(key string) string {
	if value := cmp.Or(f.own[key], f.placed.get(key), f.request[key]); value != "" {
		return value
	}
	switch key {
	case keyInstance:
		return f.instance.Name
	case keyHost:
		return f.instance.Host
	case schema.KeyVersion:
		return f.instance.Version
	case schema.KeyZone, keyInstanceZone:
		return f.instance.Zone
	}
	return ""
}

// keys yields those that have a value, some more than once.
func (f facts) keys(yield func(string) bool) {
	for _, carried := range [...]map[string]string{f.own, f.request} {
		for key, value := range carried {
			if value != "" && !yield(key) {
				return
			}
		}
	}
	workedOut := [...]struct{ key, value string }{
		{schema.KeyRoute, f.placed.route}, {schema.KeyPeer, f.placed.peer},
		{keyCaller, f.placed.caller}, {keyKind, f.placed.kind},
		{keyInstance, f.instance.Name}, {keyHost, f.instance.Host}, {schema.KeyVersion, f.instance.Version},
		{schema.KeyZone, f.instance.Zone}, {keyInstanceZone, f.instance.Zone},
	}
	for _, fact := range &workedOut {
		if fact.value != "" && !yield(fact.key) {
			return
		}
	}
}

// has ignores case. A route may leave out its method, and may be that of the whole
// request, so that the route of a page can be followed into any node.
func (f facts) has(key, value string) bool {
	is := func(actual string) bool {
		_, path, _ := strings.Cut(actual, " ")
		return strings.EqualFold(cmp.Or(actual, noValue), value) || strings.HasPrefix(value, "/") && strings.EqualFold(path, value)
	}
	return is(f.get(key)) || key == schema.KeyRoute && f.get(keyEntry) != "" && is(f.get(keyEntry))
}

func (f facts) match(where map[string]string) bool {
	for key, value := range where {
		if !f.has(key, value) {
			return false
		}
	}
	return true
}

// slice spells the values of some keys.
func (f facts) slice(keys []string) string {
	return strings.Join(each(keys, func(key string) string {
		return key + "=" + text.Clip(cmp.Or(f.get(key), noValue), maxName)
	}), ",")
}

// A register finds the facts of a bundle's rows.
type register struct {
	// instances is by node and name. Most queries never ask for it.
	instances func() map[[2]string]schema.Instance
	decoded   map[schema.Pairs]map[string]string
}

func newRegister(t schema.Topology) register {
	return register{
		instances: sync.OnceValue(func() map[[2]string]schema.Instance { return instancesOf(t) }),
		decoded:   map[schema.Pairs]map[string]string{},
	}
}

func instancesOf(t schema.Topology) map[[2]string]schema.Instance {
	hostZones, count := make(map[string]string, len(t.Nodes)), 0
	for _, n := range t.Nodes {
		hostZones[n.Name] = n.Zone
		count += len(n.Instances) + 1
	}
	all := make(map[[2]string]schema.Instance, count)
	for _, n := range t.Nodes {
		if n.Zone != "" {
			all[[2]string{n.Name, ""}] = schema.Instance{Zone: n.Zone}
		}
		for _, in := range n.Instances {
			in.Zone = cmp.Or(in.Zone, hostZones[in.Host])
			all[[2]string{n.Name, in.Name}] = in
		}
	}
	return all
}

func (r register) instance(node, name string) schema.Instance {
	in := r.instances()[[2]string{node, name}]
	in.Name = name
	return in
}

func (r register) decode(p schema.Pairs) map[string]string {
	m, known := r.decoded[p]
	if !known {
		m = p.Map()
		r.decoded[p] = m
	}
	return m
}

func (r register) ofSeries(s *schema.Series) facts {
	return facts{own: s.Labels, instance: r.instance(s.Node, s.Instance)}
}

func (r register) ofLog(l *schema.Log) facts {
	return facts{own: r.decode(l.Attributes), instance: r.instance(l.Node, l.Instance)}
}

func (r register) ofEvent(e *schema.Event) facts {
	return facts{own: r.decode(e.Details), placed: place{kind: e.Kind}, instance: r.instance(e.Node, e.Instance)}
}

func (r register) ofObject(o *schema.Object) facts {
	return facts{own: r.decode(o.Fields), placed: place{kind: o.Kind}}
}

// ofSpan sees a span from a node. The instance of a call to that node is the one
// that served it.
func (r register) ofSpan(tr tree, s *schema.Span, node string) facts {
	f := facts{own: s.Attributes, request: tr.request, instance: r.instance(s.Node, s.Instance)}
	f.placed = place{route: s.Name, peer: s.Peer}
	entered := tr.entrance(s)
	if parent := tr.byID[entered.ParentID]; parent != nil {
		f.placed.caller = parent.Node
	}
	switch {
	case node != "" && s.Node != node:
		f.placed.caller, f.instance = s.Node, schema.Instance{}
		if served := tr.served(s); served != nil {
			f.placed.route, f.instance = served.Name, r.instance(served.Node, served.Instance)
		}
	case entered != s:
		f.placed.route = entered.Name
	}
	return f
}

// factsOf yields the facts of each row that the signal and node of q select.
func factsOf(b *schema.Bundle, q schema.Query) iter.Seq[facts] {
	r := newRegister(b.Topology)
	switch q.Signal {
	case schema.Metrics:
		return factsOfRows(b.Metrics, r.ofSeries, func(s *schema.Series) bool { return seriesMatches(s, q) })
	case schema.Logs:
		return factsOfRows(b.Logs, r.ofLog, func(l *schema.Log) bool { return onNode(q, l.Node) })
	case schema.Events:
		return factsOfRows(b.Events, r.ofEvent, func(e *schema.Event) bool { return onNode(q, e.Node) })
	case schema.Objects:
		return factsOfRows(b.Objects, r.ofObject, func(o *schema.Object) bool { return onNode(q, o.Node) })
	}
	return factsOfTraces(b, q, matchTraces(b, schema.Query{Node: q.Node}))
}

func factsOfTraces(b *schema.Bundle, q schema.Query, traces []*trace) iter.Seq[facts] {
	return func(yield func(facts) bool) {
		r := newRegister(b.Topology)
		for _, t := range traces {
			tr := t.tree()
			for _, s := range t.spans {
				if concerns(s, q.Node) && !yield(r.ofSpan(tr, s, q.Node)) {
					return
				}
			}
		}
	}
}

func factsOfRows[R any](rows []R, of func(*R) facts, keep func(*R) bool) iter.Seq[facts] {
	return func(yield func(facts) bool) {
		for i := range rows {
			if keep(&rows[i]) && !yield(of(&rows[i])) {
				return
			}
		}
	}
}

func onNode(q schema.Query, node string) bool { return q.Node == "" || node == q.Node }

// keysOf lists the keys that some row has a value for.
func keysOf(rows iter.Seq[facts]) []string {
	set := map[string]bool{}
	for f := range rows {
		for key := range f.keys {
			set[key] = true
		}
	}
	delete(set, schema.KeySampleRate)
	return slices.Sorted(maps.Keys(set))
}

// keysLine offers the keys to a query that uses none yet.
func keysLine(b *schema.Bundle, q schema.Query, rows iter.Seq[facts]) []string {
	if b.Format < 2 || len(q.Where)+len(q.GroupBy) > 0 {
		return nil
	}
	keys := keysOf(rows)
	if len(keys) == 0 {
		return nil
	}
	return []string{"Keys for where and group_by: " + list(keys, maxList)}
}

// takeKeys copies where and group_by. It refuses a key or a value that no row has,
// since an empty result would read as a clean bill of health.
func takeKeys(b *schema.Bundle, q *schema.Query, asked schema.Query) error {
	if q.Signal == schema.Alerts {
		return nil
	}
	if len(asked.Where) > 0 {
		q.Where = asked.Where
	}
	if q.Signal != schema.Events && q.Signal != schema.Objects {
		q.GroupBy = words(asked.GroupBy)
	}
	if n := max(len(q.Where), len(q.GroupBy)); n > maxKeys {
		return fmt.Errorf("%d keys (want at most %d)", n, maxKeys)
	}
	whereKeys := slices.Sorted(maps.Keys(q.Where))
	for _, key := range slices.Concat(whereKeys, q.GroupBy) {
		if err := checkKey(b, *q, key); err != nil {
			return err
		}
	}
	return nil
}

func checkKey(b *schema.Bundle, q schema.Query, key string) error {
	wanted, filtered := q.Where[key]
	values := map[string]bool{}
	for f := range factsOf(b, q) {
		value := f.get(key)
		if filtered && f.has(key, wanted) || !filtered && value != "" {
			return nil
		}
		values[value] = true
	}
	if len(values) == 0 {
		return nil
	}
	delete(values, "")
	rows := "these " + string(q.Signal)
	if len(values) == 0 {
		keys := cmp.Or(list(keysOf(factsOf(b, q)), maxList), "none")
		return fmt.Errorf("%s have no key %q (they have %s)", rows, text.Clip(key, maxName), keys)
	}
	return fmt.Errorf("none of %s has %s=%q (want %s)", rows, key, text.Clip(wanted, maxName), list(slices.Sorted(maps.Keys(values)), maxList))
}
