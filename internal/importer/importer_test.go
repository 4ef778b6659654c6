package importer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/schema"
)

// nine is 2026-01-13 09:00:00 UTC, where the incident window of outage starts.
const nine = 1768294800

const outage = `window: {start: 2026-01-13 09:00, end: 2026-01-13 09:30}
page: {time: 2026-01-13 09:12, node: web}
root_cause: cart
`

// at is so many seconds after nine.
func at(seconds float64) schema.Time { return schema.Time((nine + seconds) * 1e6) }

type files map[string]string

func (f files) write(t testing.TB) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func says(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%v\ndoes not say %q", got, want)
		}
	}
}

type imported struct {
	*schema.Bundle
	truth *schema.Truth
}

// importAll returns the cases as their dataset gives them back, in the order read.
func importAll(t testing.TB, format, path string, o Options) ([]imported, *Report, error) {
	t.Helper()
	parent := t.TempDir()
	output := filepath.Join(parent, "out")
	report, err := Import(t.Context(), format, path, output, o)
	if err != nil {
		if left, _ := os.ReadDir(parent); len(left) > 0 {
			t.Errorf("a failed import left %v", left)
		}
		return nil, report, err
	}
	d, err := dataset.Open(output)
	must(t, err)
	var cases []imported
	for _, id := range report.Cases {
		b, err1 := d.Bundle(id)
		truth, err2 := d.Truth(id)
		must(t, errors.Join(err1, err2))
		cases = append(cases, imported{b, truth})
	}
	return cases, report, nil
}

// incident imports files beside outage, to which more is added.
func incident(t testing.TB, more string, f files) (imported, *Report) {
	t.Helper()
	f["incident.yaml"] = outage + more
	cases, report, err := importAll(t, "incident", f.write(t), Options{})
	must(t, err)
	return cases[0], report
}

func edgesOf(t schema.Topology) (edges []string) {
	for _, e := range t.Edges {
		edges = append(edges, e.From+">"+e.To)
	}
	return edges
}

// points prints each series on a line, with its times in seconds after nine.
func points(metrics []schema.Series) (lines []string) {
	for _, s := range metrics {
		line := strings.TrimSuffix(s.Node+"/"+s.Instance, "/") + " " + s.Name
		if s.Labels != nil {
			line += fmt.Sprint(" ", s.Labels)
		}
		for i, when := range s.Times {
			line += fmt.Sprintf(" %g=%g", when.Sub(at(0)).Seconds(), s.Values[i])
		}
		lines = append(lines, line)
	}
	return lines
}

func pairs(keysAndValues ...string) schema.Pairs {
	m := map[string]string{}
	for i := 0; i < len(keysAndValues); i += 2 {
		m[keysAndValues[i]] = keysAndValues[i+1]
	}
	return schema.PairsOf(m)
}

const someMetrics = "time,cart/latency\n2026-01-13 08:59,1\n2026-01-13 09:01,2\n"

func TestIncidentFile(t *testing.T) {
	f := files{"m.csv": "time,cart-v2/latency\n2026-01-13 16:59,1\n2026-01-13 17:01,2\n", "incident.yaml": `name: black-friday
timezone: Asia/Shanghai
window: {start: 2026-01-13 17:00, end: 2026-01-13 17:30}
page: {time: 2026-01-13T09:12:00Z, node: web, name: Slow}
root_cause: cart-v2
kind: leak
fault_kinds: [leak, crash]
chain: [web, api, cart]
aliases: {cart-v2: cart}
calls: {web: api}
`}
	cases, report, err := importAll(t, "incident", f.write(t), Options{})
	must(t, err)
	c := cases[0]
	same(t, "windows", []schema.Window{c.Reference, c.Incident}, []schema.Window{{Start: at(-1800), End: at(0) - 1}, {Start: at(0), End: at(1800)}})
	same(t, "page", c.Page, schema.Alert{Time: at(720), Node: "web", Name: "Slow", Severity: "critical"})
	same(t, "metrics", points(c.Metrics), []string{"cart/cart-v2 latency -60=1 60=2"})
	same(t, "edges, without the chain's", edgesOf(c.Topology), []string{"web>api"})
	same(t, "truth", c.truth, &schema.Truth{
		Scenario: "black-friday", RootCauses: []schema.RootCause{{Node: "cart", Kind: "leak"}},
		Chain: []schema.ChainEdge{{From: "cart", To: "api"}, {From: "api", To: "web"}},
	})
	says(t, report.Warnings, `the paged node "web" has no data`, `the chain's node "api" has no data`)
}

func TestMistakesInAnIncidentFile(t *testing.T) {
	for content, want := range map[string]string{
		outage + "timezon: UTC":                                              `incident.yaml:4: unknown key "timezon"`,
		outage + "timezone: Mars/Base":                                       `incident.yaml:4: unknown timezone "Mars/Base"`,
		outage + "chain: [db, web]":                                          "incident.yaml:4: chain must list",
		outage + "kind: [a, b]":                                              "incident.yaml:4: 2 kinds for 1 root",
		outage + "files: [nowhere/*.json]":                                   "incident.yaml:4: no telemetry in",
		outage + "files: [{path: m.csv, nod: a}]":                            `incident.yaml:4: unknown key "nod"`,
		outage + "reference: {start: 2026-01-13 08:00, end: 1768295000}":     "incident.yaml:4: the reference, which must be healthy, overlaps",
		strings.Replace(outage, "09:12", "10:12", 1):                         "incident.yaml:2: the page, at 2026-01-13T10:12:00Z, is outside",
		strings.Replace(outage, "start: 2026-01-13", "start: 01/02/2026", 1): "incident.yaml:1: \"01/02/2026 09:00\" could have its day or its month first",
		strings.Replace(outage, "root_cause: cart", "", 1):                   "root_cause is missing",
	} {
		_, _, err := importAll(t, "incident", files{"incident.yaml": content, "m.csv": someMetrics}.write(t), Options{})
		says(t, err, want)
	}
}

func TestNamesTakeTheLetterCaseOfTheTelemetry(t *testing.T) {
	c, report := incident(t, "chain: [basket, web]\ncalls: {web: cart}\naliases: {basket: cart}\n", files{
		"m.csv": "time,CART/latency,Web/latency\n2026-01-13 08:59,1,1\n2026-01-13 09:01,2,3\n",
	})
	got := fmt.Sprint(c.truth.RootCauses[0].Node, " ", c.truth.Chain[0].From, " ", c.Page.Node, " ", edgesOf(c.Topology), len(c.Topology.Nodes), report.Warnings)
	if want := "CART CART Web [Web>CART] 2 []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLetterCaseIsReconciledEverywhereInTheFile(t *testing.T) {
	f := files{
		"m.csv":    "time,cart/latency,web/latency,BasketSvc/latency\n2026-01-13 09:01,2,3,4\n",
		"more.csv": "time,queue\n2026-01-13 09:01,5\n",
		"a.json":   `[{"labels": {"alertname": "Slow", "service": "web"}, "startsAt": "2026-01-13T09:12:00Z"}]`,
		"t.json": `[{"traceId": "ab", "id": "1", "kind": "CLIENT", "timestamp": 1768294860000000,
			"localEndpoint": {"serviceName": "cart"}, "remoteEndpoint": {"serviceName": "redis"}}]`,
		"incident.yaml": `window: {start: 2026-01-13 09:00, end: 2026-01-13 09:30}
page: {time: 2026-01-13 09:12, node: WEB, name: Slow}
root_cause: Redis
chain: [REDIS, Cart, Web]
calls: {wEb: [CART]}
aliases: {basketsvc: CArt}
events: [{time: 2026-01-13 09:01, node: caRT, title: Deploy}]
files: [m.csv, a.json, t.json, {path: more.csv, node: Cart}]
`}
	cases, _, err := importAll(t, "incident", f.write(t), Options{})
	must(t, err)
	c := cases[0]
	same(t, "nodes", len(c.Topology.Nodes), 3)
	same(t, "edges", edgesOf(c.Topology), []string{"cart>redis", "web>cart"})
	same(t, "chain", c.truth.Chain, []schema.ChainEdge{{From: "redis", To: "cart"}, {From: "cart", To: "web"}})
	same(t, "page and event", []any{c.Page.Node, len(c.Alerts), c.Events[0].Node}, []any{"web", 1, "cart"})
	same(t, "series", points(c.Metrics),
		[]string{"cart latency 60=2", "cart/BasketSvc latency 60=4", "cart queue 60=5", "web latency 60=3"})
}

func TestACaseSaysWhatItsSourceLacks(t *testing.T) {
	c, report := incident(t, "", files{"m.csv": someMetrics, "t.json": zipkinCall, "notes.txt": "It was cart.", "graph.png": ""})
	same(t, "lacks", c.Lacks, []schema.Signal{schema.Logs, schema.Alerts, schema.Events, schema.Objects, schema.Settings})
	same(t, "the reference is far", c.ReferenceIsFar(), false)
	says(t, report, "notes.txt: no line near its top starts with a time", "graph.png: not named as telemetry is")
}

func TestWarnings(t *testing.T) {
	_, report := incident(t, "", files{
		"m.csv":     "time,carts/latency,Carts/errors\n2026-01-13 09:01,2,3\n",
		"empty.csv": "time,web/latency\n",
		"logs.json": fmt.Sprintf(`{"stream": {"app": "web"}, "values": [["%d000000000", "eight hours late"]]}`, nine+8*3600),
	})
	says(t, report.Warnings,
		"the logs (2026-01-13 17:00:00 to 2026-01-13 17:00:00 UTC) do not overlap the incident window", "logs.json has no row with a node and a time in the windows",
		`the root cause "cart" has no data: is it another name for Carts, carts`, `"Carts" and "carts" are spelled nearly alike`,
		"empty.csv has no usable rows", "agents have no baseline", "hop metrics do not apply")
	says(t, report, "metrics  read 2 points, kept 2", "logs     read 1 lines, kept 0", "dropped 1: outside the windows")
}

func TestUnreadableCaseStopsTheImportUnlessSkipped(t *testing.T) {
	dir := files{"a/incident.yaml": outage, "a/m.csv": someMetrics, "b/incident.yaml": outage, "b/m.json": `{"data": [{"spans"`}.write(t)
	_, _, err := importAll(t, "incident", dir, Options{})
	says(t, err, filepath.Join("b", "m.json"), "--skip-unreadable")
	cases, report, err := importAll(t, "incident", dir, Options{SkipUnreadable: true})
	must(t, err)
	same(t, "cases", len(cases), 1)
	says(t, report.Warnings, "skipped "+filepath.Join(dir, "b"))
}

func TestInterruptedImportLeavesNothing(t *testing.T) {
	dir := files{"a/incident.yaml": outage, "a/m.csv": someMetrics, "b/incident.yaml": outage, "b/m.csv": someMetrics + "2026-01-13 09:02,3\n"}.write(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	parent := t.TempDir()
	_, err := Import(ctx, "incident", dir, filepath.Join(parent, "out"), Options{Progress: func(int) { cancel() }})
	if left, _ := os.ReadDir(parent); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestDatasetBesideTheTelemetryIsNotReadAsTelemetry(t *testing.T) {
	dir := files{"incident.yaml": outage, "m.csv": someMetrics}.write(t)
	first, err := Import(t.Context(), "incident", dir, filepath.Join(dir, "out"), Options{})
	must(t, err)
	_, second, err := importAll(t, "incident", dir, Options{})
	must(t, err)
	same(t, "ids", second.Cases, first.Cases)
}
