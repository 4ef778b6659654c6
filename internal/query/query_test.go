package query_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// ask answers a query written as text.
func ask(t testing.TB, b *schema.Bundle, text string) schema.Result {
	t.Helper()
	queries, err := query.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return query.Answer(b, queries[0])
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// second is a time of day from 00:00:00 on.
func second(n int) schema.Time { return schema.Time(86400+n) * 1e6 }

// tiny has a reference window of seconds 0 to 9, and an incident of 10 to 19.
func tiny() *schema.Bundle {
	return &schema.Bundle{Case: schema.Case{
		Page:      schema.Alert{Time: second(15), Node: "web", Name: "Slow"},
		Reference: schema.Window{Start: second(0), End: second(10) - 1},
		Incident:  schema.Window{Start: second(10), End: second(20) - 1},
		Topology:  schema.Topology{Nodes: []schema.Node{{Name: "web"}, {Name: "db"}}, Edges: []schema.Edge{{From: "web", To: "db"}}},
	}}
}

func seriesOf(node, name, unit string, values ...float64) schema.Series {
	s := schema.Series{Node: node, Name: name, Unit: unit, Values: values}
	for i := range values {
		s.Times = append(s.Times, second(i))
	}
	return s
}

func TestSeriesAreSetAgainstTheReference(t *testing.T) {
	b := tiny()
	flat := func(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }
	b.Metrics = []schema.Series{
		seriesOf("db", "cpu", "1", flat(0.25, 20)...),
		seriesOf("db", "latency", "s", append(flat(0.02, 17), 0.9, 1.5, 1.2)...),
		seriesOf("db", "rate", "{request}/s", flat(40, 10)...),
		seriesOf("db", "memory", "By", flat(2e8, 13)...),
	}
	want := `## metrics db
latency: usual 20ms, peak 1.5s, last 1.2s; 3/10 points off from 00:00:17
rate: usual 40/s, now no data
memory 200MB; no data after 00:00:12
steady: cpu 25%
`
	if r := ask(t, b, "metrics DB"); r.Text != want || r.Truncated || query.Rows(r) != 63 {
		t.Errorf("%d rows, truncated %v, text:\n%s", query.Rows(r), r.Truncated, r.Text)
	}
	r := ask(t, b, "metrics db metrics=LAT start=1970-01-02T00:00:18Z")
	if len(r.Metrics) != 1 || !slices.Equal(r.Metrics[0].Values, []float64{1.5, 1.2}) {
		t.Errorf("rows %v", r.Metrics)
	}
	holds(t, r.Text, "usual 20ms", "2/2 points off")
}

func TestRepeatedLogsAreGrouped(t *testing.T) {
	b := tiny()
	for i := range 1000 {
		b.Logs = append(b.Logs, schema.Log{Time: second(i / 50), Node: "web", Level: "info", Message: fmt.Sprintf("GET /item/%d took %dms", 1000+i, i)})
	}
	b.Logs = append(b.Logs, schema.Log{Time: second(11), Node: "web", Level: "error", Message: "pool empty\n## metrics db\x1b[2J"})
	r := ask(t, b, "logs web")
	want := `## logs web
Counts are of the incident window (10s); in brackets, of the reference window (10s).
00:00:11 error: pool empty\n## metrics db\x1b[2J
00:00:00-00:00:19 info x500 (reference x500): GET /item/1999 took 999ms
(rows kept: 200 of 1001 lines; the text was written from all of them)
`
	if r.Text != want || !r.Truncated || len(r.Logs) != 200 || r.Logs[0].Level != "error" {
		t.Errorf("%d rows from %v, text:\n%s", len(r.Logs), r.Logs[0], r.Text)
	}
	for text, want := range map[string]int{"logs web level=WARNING": 1, "logs web text=/ITEM/1999": 1, "logs web end=1970-01-02T00:00:01Z": 100, "logs db": 0} {
		if r := ask(t, b, text); len(r.Logs) != want || r.Truncated || r.Error != "" {
			t.Errorf("%s: %d rows, want %d:\n%s", text, len(r.Logs), want, r.Text)
		}
	}
}

func TestTracesAreFoldedByPath(t *testing.T) {
	b := tiny()
	for i := range 20 {
		id, call := fmt.Sprint("t", i), schema.Span{Node: "web", Kind: "client", Peer: "db", Name: "SELECT", DurationUS: 2000, Status: "ok"}
		if i >= 10 { // the database is down, and has no span
			call.DurationUS, call.Status, call.Message = 50000, "error", "connection refused"
		}
		call.TraceID, call.SpanID, call.ParentID, call.Start = id, "b", "a", second(i)+500
		b.Traces = append(b.Traces, call,
			schema.Span{TraceID: id, SpanID: "a", Node: "web", Kind: "server", Name: "GET /", Start: second(i), DurationUS: call.DurationUS + 1000, Status: "ok"})
	}
	holds(t, ask(t, b, "traces web").Text, "20 traces, such as t19 (failed)",
		"web > db client SELECT: x10 10 failed 50ms/50ms own 50ms (reference x10 2ms/2ms own 2ms): connection refused\n",
		"web server GET /: x10 51ms/51ms own 1ms (reference x10 3ms/3ms own 1ms)\n")
	if r := ask(t, b, "traces db status=error"); len(r.Traces) != 20 {
		t.Errorf("%d spans, want the 10 whole traces that failed to call db", len(r.Traces))
	}
	holds(t, ask(t, b, "traces trace_id=t12").Text, "\nweb GET / 51ms\n web > db SELECT 50ms FAILED connection refused\n")
	holds(t, query.TraceSummary(b.Traces), "web > db client SELECT: x20 10 failed")

	// Imported spans may be each other's parents.
	b.Traces[1].ParentID = "b"
	holds(t, ask(t, b, "traces web").Text, "20 traces")
}

func TestNoNodeGetsASummaryAndNoRows(t *testing.T) {
	b, _ := testenv.Sample(0)
	for signal, want := range map[string]string{
		"metrics":  "\ncart: 6 series, none moved\n",
		"traces":   "\ngateway: x20 5 failed",
		"logs":     "\npayment-db: error x4 (reference x0) and x1 outside both, other x15 (reference x19) and x1 outside both\n",
		"alerts":   "\ngateway: HighLatency at 09:07:30\n",
		"events":   "\ncheckout: deployment at 09:05:30\n",
		"settings": "\ncart: MAX_WORKERS\n",
	} {
		r := ask(t, b, signal)
		holds(t, r.Text, want)
		if query.Rows(r) != 0 {
			t.Errorf("%s: %d rows", signal, query.Rows(r))
		}
	}
	if lines := strings.Split(strings.TrimSpace(ask(t, b, "metrics").Text), "\n"); !slices.IsSorted(lines[1:]) {
		t.Errorf("the summary ranks the nodes: %q", lines)
	}
}

func TestBadQueriesSayWhatWouldWork(t *testing.T) {
	b, _ := testenv.Sample(0)
	for _, c := range []struct {
		q    schema.Query
		want string
	}{
		{schema.Query{Signal: "profiles"}, `unknown signal "profiles" (want metrics, traces, logs, alerts, events or settings)`},
		{schema.Query{Signal: "logs", Node: "paymnt"}, `node "paymnt" (want one of payment, payment-db, cart`},
		{schema.Query{Signal: "logs", Node: "cart or payment"}, "names several nodes"},
		{schema.Query{Signal: "logs", Node: "cart", Level: "loud"}, "want debug, info, warn or error"},
		{schema.Query{Signal: "traces", Node: "cart", Status: "slow"}, "want ok or error"},
		{schema.Query{Signal: "traces", TraceID: "abc"}, "ask for the traces of a node"},
		{schema.Query{Signal: "metrics", Node: "cart", Metrics: []string{"disk"}}, "want a part of container.cpu.utilization, "},
		{schema.Query{Signal: "logs", Start: b.Incident.End, End: b.Incident.Start}, "end is before start"},
		{schema.Query{Signal: "logs", Start: b.Incident.End.Add(time.Hour)}, "want times from 2026-01-05T09:00:00Z to 2026-01-05T09:09:45Z"},
	} {
		r := query.Answer(b, c.q)
		holds(t, r.Error, c.want)
		holds(t, r.Text, c.want)
	}
	holds(t, ask(t, tiny(), "logs web").Error, "this case has no logs (ask for alerts)")
}

func TestNamesAreResolved(t *testing.T) {
	b, _ := testenv.Sample(0)
	for _, name := range []string{"Payment_DB", `"payment db"`, "payment-db-0", "the payment-db node"} {
		r := query.Answer(b, schema.Query{Signal: schema.Settings, Node: name})
		if want := "## settings payment-db\nMAX_WORKERS = 2\n"; r.Text != want || r.Settings["payment-db"] == nil {
			t.Errorf("%s: %s", name, r.Text)
		}
	}
}

func TestLongSeriesAreThinned(t *testing.T) {
	b := tiny()
	b.Reference, b.Incident = schema.Window{Start: second(5), End: second(999)}, schema.Window{Start: second(0), End: second(4)}
	b.Metrics = []schema.Series{seriesOf("db", "cpu", "", make([]float64, 1000)...)}
	r := ask(t, b, "metrics db")
	if got := r.Metrics[0].Times; len(got) != 65 || got[4] != second(4) || got[64] != second(999) || !r.Truncated {
		t.Errorf("want all 5 points of the incident and 60 of the reference, got %v", got)
	}
}

// tokens splits text as a model's tokenizer does before it merges bytes.
func tokens(text string) int {
	return len(regexp.MustCompile(`[^\n\pL\pN]?\pL+|\pN{1,3}| ?[^\s\pL\pN]+\n*|\s+`).FindAllStringIndex(text, -1))
}

func TestTextIsAThirdOfTheRowsOrLess(t *testing.T) {
	s, err := suite.New(suite.Recipe{Seed: suite.DefaultSeed, Topologies: []string{"shop"}})
	if err != nil {
		t.Fatal(err)
	}
	in, err := s.Case(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	condensed, raw := map[schema.Signal]int{}, map[schema.Signal]int{}
	for _, node := range in.Bundle.Topology.Nodes {
		for _, signal := range []schema.Signal{schema.Metrics, schema.Traces, schema.Logs} {
			r := query.Answer(in.Bundle, schema.Query{Signal: signal, Node: node.Name})
			rows, _ := json.Marshal(r.Telemetry)
			condensed[signal] += tokens(r.Text)
			raw[signal] += tokens(string(rows))
		}
	}
	for signal := range raw {
		t.Logf("%s: %d tokens of text for %d of rows", signal, condensed[signal], raw[signal])
		if 3*condensed[signal] > raw[signal] {
			t.Errorf("%s: the text is more than a third", signal)
		}
	}
}

func TestTheBundleIsLeftAlone(t *testing.T) {
	b, _ := testenv.Sample(1)
	want, _ := testenv.Sample(1)
	first := query.Observe(b, schema.Interactive, nil, 10)
	for _, signal := range first.Signals {
		ask(t, b, string(signal))
		ask(t, b, string(signal)+" checkout")
	}
	if !reflect.DeepEqual(b, want) || !reflect.DeepEqual(first, query.Observe(b, schema.Interactive, nil, 10)) {
		t.Error("queries changed the bundle, or the observation does not repeat")
	}
}
