package query_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func TestFirstObservationStaysNearThePage(t *testing.T) {
	b, _ := testenv.Sample(0)
	obs := query.Observe(b, schema.Interactive, []string{"leak", "crash"}, 7)
	holds(t, obs.Text, "09:07:30 gateway HighLatency critical", "payment calls payment-db", "cart-cache (cache)",
		"gateway http.server.request.duration.p95: usual", "upstream answered 503", "7 rounds", "leak, crash")
	far := func(node string) bool { return node != "gateway" && node != "checkout" }
	if len(obs.Metrics) == 0 || slices.ContainsFunc(obs.Metrics, func(s schema.Series) bool { return far(s.Node) || len(s.Values) > 16 }) {
		t.Errorf("metrics %v", obs.Metrics)
	}
	if len(obs.Logs) == 0 || slices.ContainsFunc(obs.Logs, func(l schema.Log) bool { return far(l.Node) }) {
		t.Errorf("logs %v", obs.Logs)
	}
	if len(obs.Traces) != 33 || obs.Events != nil || obs.Settings != nil || strings.Contains(obs.Text, "MAX_WORKERS") {
		t.Errorf("want three traces of 11 spans, and no events or settings: %d spans, %v, %v", len(obs.Traces), obs.Events, obs.Settings)
	}

	full := query.Observe(b, schema.Full, nil, 7)
	if !reflect.DeepEqual(full.Telemetry, b.Telemetry) || !reflect.DeepEqual(full.Settings, b.Settings) {
		t.Error("a full observation lacks a part of the bundle")
	}
}

func TestSignalsDoNotTellWhetherAnythingChanged(t *testing.T) {
	b, _ := testenv.Sample(0)
	want := query.Observe(b, schema.Interactive, nil, 10)
	b.Events = nil
	if got := query.Observe(b, schema.Interactive, nil, 10); !reflect.DeepEqual(got, want) {
		t.Errorf("signals %v, want %v", got.Signals, want.Signals)
	}
}

func TestImportsMayLackThings(t *testing.T) {
	b, _ := testenv.Sample(0)
	b.Page.Node, b.Page.Metric, b.Topology.Edges, b.Settings = "", "", nil, nil
	b.Telemetry = schema.Telemetry{Metrics: b.Metrics}
	obs := query.Observe(b, "", nil, 10)
	holds(t, obs.Text, "The call graph is unknown.", "Signals: metrics, alerts.")
	if obs.Mode != schema.Interactive || len(obs.Metrics) == 0 || len(obs.Alerts) != 1 {
		t.Errorf("mode %q, %d series, %d alerts", obs.Mode, len(obs.Metrics), len(obs.Alerts))
	}
	holds(t, query.Observe(&schema.Bundle{}, schema.Interactive, nil, 1).Text, "## Page")
}

// crowded gives every node of a star more of everything than a reply can hold.
func crowded(nodes int) *schema.Bundle {
	b := tiny()
	for i := range nodes - 2 {
		name := fmt.Sprint("service-", i)
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: name})
		b.Topology.Edges = append(b.Topology.Edges, schema.Edge{From: "web", To: name})
	}
	for i := range max(1000, 5*nodes) {
		node := b.Topology.Nodes[i%nodes*(i%2)].Name
		word := strings.Map(func(c rune) rune { return c - '0' + 'a' }, fmt.Sprint(i))
		b.Metrics = append(b.Metrics, seriesOf(node, "request.duration."+word, "s", append(make([]float64, 19), 1)...))
		b.Logs = append(b.Logs, schema.Log{Time: second(12), Node: node, Level: "warn", Message: word + strings.Repeat(" went wrong", 300)})
		b.Alerts = append(b.Alerts, schema.Alert{Time: second(i % 20), Node: node, Name: word, Summary: "something is above its threshold"})
		b.Events = append(b.Events, schema.Event{Time: second(12), Node: node, Kind: "restart", Message: word})
		b.Traces = append(b.Traces, schema.Span{TraceID: fmt.Sprint(i % 2), SpanID: word, Node: node, Name: word, Start: second(12), Status: "ok"})
	}
	return b
}

func TestEverythingIsBounded(t *testing.T) {
	for _, nodes := range []int{15, 1000} {
		b := crowded(nodes)
		obs := query.Observe(b, schema.Interactive, nil, 10)
		rows := query.Rows(schema.Result{Telemetry: obs.Telemetry})
		if n := tokens(obs.Text); n > 4000 || rows > 650 || !slices.Contains(obs.Alerts, b.Page) {
			t.Errorf("%d nodes: %d tokens and %d rows, with alerts %v", nodes, n, rows, obs.Alerts)
		}
		for _, signal := range obs.Signals {
			r := ask(t, b, string(signal)+" web")
			if len(r.Text) > 7000 || !r.Truncated || !strings.Contains(r.Text, "(text cut: ") && !strings.Contains(r.Text, query.RowsNote) || len(r.Metrics) > 80 || query.Rows(r)-20*len(r.Metrics) > 400 {
				t.Errorf("%d nodes, %s: %d bytes, %d rows, truncated %v", nodes, signal, len(r.Text), query.Rows(r), r.Truncated)
			}
			if r := ask(t, b, string(signal)); len(r.Text) > 5200 || r.Truncated != (nodes == 1000) {
				t.Errorf("%d nodes, summary of %s: %d bytes, truncated %v", nodes, signal, len(r.Text), r.Truncated)
			}
		}
	}
	holds(t, ask(t, crowded(1000), "alerts service-900").Text, "service-900; called by web\n")
}

func BenchmarkObserve(b *testing.B) {
	bundle := crowded(1000)
	for b.Loop() {
		query.Observe(bundle, schema.Interactive, nil, 10)
	}
}
