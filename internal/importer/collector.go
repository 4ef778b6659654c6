package importer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// The limits of one case. Spans and log lines are sampled instead.
const (
	maxNodes  = 10_000
	maxSeries = 200_000
	maxAlerts = 100_000
	maxEvents = 100_000
	// pointsPerMB is how many metric points each MB of --memory allows.
	pointsPerMB = 20_000
	// maxText is where a message or an attribute is cut, in bytes.
	maxText = 16 << 10
)

var always = schema.Window{Start: 1, End: math.MaxInt64}

// A collector takes the rows of one case, in any order and from any format.
type collector struct {
	ctx    context.Context
	report *Report
	// err is the first limit that was passed. Reading stops at the next block.
	err error

	memoryMB int
	// Rows outside both windows are dropped.
	reference, incident schema.Window
	naming
	// times reads those of the current file.
	times clock
	// metrics is what is known of series by their names.
	metrics map[string]metricEntry
	// tracesOnly is for fitting a topology, and rolloutsOnly reads replica sets as changes
	// and keeps no object.
	tracesOnly, rolloutsOnly bool
	// asked holds the signals that a source was asked for, even if it had no rows.
	asked map[schema.Signal]bool
	// rows counts those that were offered, and admitted those of the case.
	rows, admitted int

	nodes  map[string]*node
	edges  map[schema.Edge]bool
	series map[string]*series
	points int
	// unplaced holds the names of the series that belong to no node.
	unplaced    map[string]bool
	spans       sampler[schema.Span]
	logs        sampler[schema.Log]
	alerts      []schema.Alert
	events      []event
	revisions   []revision
	objects     []schema.Object
	objectBytes int
	resources   map[process]map[string]string
	// texts and labelSets hold one copy of what rows repeat.
	texts     map[string]string
	labelSets map[schema.Pairs]schema.Pairs
	secrets   map[string]bool
}

type node struct {
	name      string
	kind      schema.NodeKind
	instances map[string]bool
	hasData   bool
}

func newCollector(ctx context.Context, memoryMB int) *collector {
	return &collector{
		ctx: ctx, report: newReport(), memoryMB: memoryMB, incident: always, naming: newNaming(),
		metrics: map[string]metricEntry{}, asked: map[schema.Signal]bool{},
		nodes: map[string]*node{}, edges: map[schema.Edge]bool{},
		series: map[string]*series{}, unplaced: map[string]bool{}, resources: map[process]map[string]string{},
		spans: newSampler(memoryMB<<20/8, weighSpan),
		logs:  newSampler(memoryMB<<20/8, weighLog),
		texts: map[string]string{}, labelSets: map[schema.Pairs]schema.Pairs{}, secrets: map[string]bool{},
	}
}

func (c *collector) maxPoints() int { return c.memoryMB * pointsPerMB }

func (c *collector) limit(n, most int, what string) bool {
	if n > most && c.err == nil {
		c.err = fmt.Errorf("the case has more than the limit of %d %s", most, what)
	}
	return n <= most
}

// node returns the node of that name, which it adds if need be.
func (c *collector) node(name string) *node {
	n := c.nodes[name]
	if n == nil {
		n = &node{name: strings.Clone(name), instances: map[string]bool{}}
		if c.limit(len(c.nodes)+1, maxNodes, "nodes: is node_label right?") {
			c.nodes[n.name] = n
		}
	}
	return n
}

// author records that a node has data, and returns the shared copies of its names.
func (c *collector) author(name, instance string) (string, string) {
	n := c.node(name)
	n.hasData = true
	if instance = c.share(instance); instance != "" && len(n.instances) < maxNodes {
		n.instances[instance] = true
	}
	return n.name, instance
}

// share returns a copy of s that holds on to nothing else, such as a whole line
// of CSV, and that equal texts have in common.
func (c *collector) share(s string) string {
	if shared, ok := c.texts[s]; ok {
		return shared
	}
	if s = clip(s); len(s) <= 128 && len(c.texts) < 50_000 {
		c.texts[s] = s
	}
	return s
}

func clip(s string) string {
	return strings.Clone(strings.ToValidUTF8(text.Clip(s, maxText), "\uFFFD"))
}

// pairs returns the labels that a row may keep.
func (c *collector) pairs(labels map[string]string) schema.Pairs {
	kept := make(map[string]string, len(labels))
	for key, value := range labels {
		kept[text.Clip(key, maxText)] = text.Clip(value, maxText)
	}
	pairs := schema.PairsOf(c.keepable(kept))
	if shared, ok := c.labelSets[pairs]; ok {
		return shared
	}
	if len(pairs.String()) <= 1024 && len(c.labelSets) < 5000 {
		c.labelSets[pairs] = pairs
	}
	return pairs
}

// admit reports whether a row belongs to the case, and counts it if not.
func (c *collector) admit(signal schema.Signal, node string, at schema.Time) bool {
	switch {
	case c.tracesOnly && signal != schema.Traces:
		c.report.drop(signal, 1, "a topology needs only traces")
	case node == "" && at > 0:
		c.report.drop(signal, 1, c.nodeless())
	default:
		return c.admitTime(signal, at)
	}
	c.rows++
	return false
}

func (c *collector) admitTime(signal schema.Signal, at schema.Time) bool {
	t := c.report.signals[signal]
	c.rows++
	if at <= 0 {
		t.dropped["no time"]++
		return false
	}
	t.seen = widen(t.seen, at)
	if !c.inWindows(at) {
		t.dropped["outside the windows"]++
		return false
	}
	if c.incident.Contains(at) {
		t.inIncident++
	}
	c.admitted++
	return true
}

func (c *collector) inWindows(at schema.Time) bool {
	return c.incident.Contains(at) || c.reference.Contains(at)
}

func (c *collector) addLog(l schema.Log) {
	if c.admit(schema.Logs, l.Node, l.Time) {
		l.Node, l.Instance = c.author(l.Node, l.Instance)
		l.Message, l.TraceID = clip(strings.TrimRight(l.Message, "\r\n")), normalID(l.TraceID, traceDigits)
		c.logs.add(l)
	}
}

func (c *collector) addEdge(from, to string) {
	if from != to {
		c.edges[schema.Edge{From: c.node(from).name, To: c.node(to).name}] = true
	}
}

// bundle ends the collection.
func (c *collector) bundle(page schema.Alert) (*schema.Bundle, error) {
	b := &schema.Bundle{Case: schema.Case{Format: 2, Reference: c.reference, Incident: c.incident}}
	b.Metrics, b.Exported = c.finishSeries()
	b.Traces, b.Logs = c.finishSpans(), c.logs.rows
	c.logs.rows = nil
	c.report.drop(schema.Logs, c.logs.dropped, "sampled to fit --memory, warnings and errors last")
	c.report.signals[schema.Logs].kept = len(b.Logs)
	b.Page, b.Alerts = c.finishAlerts(page)
	if page.Node != "" {
		c.node(page.Node)
	}
	c.settleEvents()
	b.Events, b.History = c.finishEvents()
	b.Objects, b.Lacks = c.finishObjects(), c.lacks()
	c.report.warnOfTimes(c.incident)
	if len(c.unplaced) > 0 {
		c.report.warn("only the replay has %s: %s", some(sortedKeys(c.unplaced)), c.nodeless())
	}
	b.Topology, b.Telemetry = c.topology(), b.Sorted()
	if c.err != nil {
		return nil, c.err
	}
	if len(b.Metrics)+len(b.Traces)+len(b.Logs)+len(c.alerts) == 0 {
		return nil, fmt.Errorf("no telemetry is left in the windows (%s, and %s)", describe(c.reference), describe(c.incident))
	}
	return b, b.Validate()
}

func (c *collector) lacks() []schema.Signal {
	var lacking []schema.Signal
	for _, signal := range signals {
		if c.report.signals[signal].kept == 0 && !c.asked[signal] {
			lacking = append(lacking, signal)
		}
	}
	return append(lacking, schema.Settings)
}

func (c *collector) topology() schema.Topology {
	var t schema.Topology
	for _, name := range sortedKeys(c.nodes) {
		t.Nodes = append(t.Nodes, c.describeNode(name))
	}
	for i, n := range t.Nodes {
		if c.hosts[n.Name] {
			t.Nodes[i].Kind = schema.Host
		}
	}
	for e := range c.edges {
		t.Edges = append(t.Edges, e)
	}
	slices.SortFunc(t.Edges, func(a, b schema.Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return t
}

// describeNode gives an instance its host only if that is a node of the case, with data
// of its own, and notes that it is a host.
func (c *collector) describeNode(name string) schema.Node {
	n := schema.Node{Name: name, Kind: c.nodes[name].kind, Resource: c.resourceOf(name, "")}
	for _, instance := range sortedKeys(c.nodes[name].instances) {
		p := c.placements[instance]
		in := schema.Instance{Name: instance, Version: p.version, Resource: c.resourceOf(name, instance)}
		if host := c.alias(p.host); host != name && c.hasData(host) {
			in.Host, c.hosts[host] = host, true
		}
		n.Namespace, n.Instances = cmp.Or(n.Namespace, p.namespace), append(n.Instances, in)
	}
	return n
}

// labelled ends the collection of a case from a public set. A root cause that
// is no node could only be answered by an agent that had seen the label.
func (c *collector) labelled(page schema.Alert, truth *schema.Truth) (*schema.Bundle, *schema.Truth, error) {
	b, err := c.bundle(page)
	if root := truth.RootCauses[0].Node; err == nil && c.nodes[root] == nil {
		err = fmt.Errorf("its root cause %q is in none of its data", root)
	}
	return b, truth, err
}
