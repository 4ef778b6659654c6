package importer

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// One call from web to cart that fails, in three formats.
const (
	otlpCall = `{"resourceSpans": [
{"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "web"}}]}, "scopeSpans": [{"spans": [
 {"traceId": "000000000000000000000000000000AB", "spanId": "0000000000000001", "name": "get", "kind": 3, "startTimeUnixNano": "1768294860000000000", "endTimeUnixNano": "1768294860009000000",
  "attributes": [{"key": "retries", "value": {"intValue": "2"}}, {"key": "http.request.header.authorization", "value": {"stringValue": "hunter2"}}]}]}]},
{"scopeSpans": [{"spans": [
 {"traceId": "AAAAAAAAAAAAAAAAAAAAqw==", "spanId": "0000000000000002", "parentSpanId": "AAAAAAAAAAE=", "name": "get", "kind": "SPAN_KIND_SERVER",
  "startTimeUnixNano": 1768294860001000000, "endTimeUnixNano": 1768294860008000000, "status": {"code": 2, "message": "full"}}]}],
 "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "cart"}}]}}]}`
	jaegerCall = `{"data": [{"spans": [
{"traceID": "ab", "spanID": "1", "operationName": "get", "startTime": 1768294860000000, "duration": 9000, "processID": "p1",
 "tags": [{"key": "span.kind", "value": "client"}, {"key": "retries", "value": 2}]},
{"traceID": "ab", "spanID": "2", "operationName": "get", "startTime": 1768294860001000, "duration": 7000, "processID": "p2",
 "references": [{"refType": "CHILD_OF", "traceID": "ab", "spanID": "1"}],
 "tags": [{"key": "span.kind", "value": "server"}, {"key": "error", "value": true}, {"key": "otel.status_description", "value": "full"}]}],
"processes": {"p1": {"serviceName": "web"}, "p2": {"serviceName": "cart"}}}]}`
	zipkinCall = `[
{"traceId": "ab", "id": "1", "name": "get", "kind": "CLIENT", "timestamp": 1768294860000000, "duration": 9000, "localEndpoint": {"serviceName": "web"}, "tags": {"retries": "2"}},
{"traceId": "ab", "id": "2", "parentId": "1", "name": "get", "kind": "SERVER", "timestamp": 1768294860001000, "duration": 7000, "localEndpoint": {"serviceName": "cart"}, "tags": {"error": "full"}}]`

	prometheusRange = `{"status": "success", "data": {"resultType": "matrix", "result": [
{"metric": {"service": "cart", "pod": "cart-1", "code": "200"}, "values": [[1768294860.5, "1.5"], [1768294870, "NaN"], [1768294880, "+Inf"]]},
{"metric": {"__name__": "hits_total", "service": "cart"}, "values": [[1768294800, "100"], [1768294810, "150"], [1768294820, "20"]]},
{"metric": {"__name__": "wait_bucket", "service": "web", "le": "1"}, "values": [[1768294800, "0"], [1768294810, "50"]]},
{"metric": {"__name__": "wait_bucket", "service": "web", "le": "3"}, "values": [[1768294800, "0"], [1768294810, "100"]]},
{"metric": {"__name__": "wait_bucket", "service": "web", "le": "+Inf"}, "values": [[1768294800, "0"], [1768294810, "100"]]}]}}`
	otlpLines = `{"resourceLogs": [{"resource": {"attributes": [{"key": "team.app", "value": {"stringValue": "cart"}}]}, "scopeLogs": [{"logRecords": [{"observedTimeUnixNano": "1768294860000000000", "severityNumber": 18, "body": {"stringValue": "full"}}]}]}]}
{"resourceMetrics": [{"resource": {"attributes": [{"key": "team.app", "value": {"stringValue": "cart"}}]}, "scopeMetrics": [{"metrics": [{"name": "heap", "gauge": {"dataPoints": [{"timeUnixNano": "1768294860000000000", "asInt": "7"}]}}, {"name": "wait", "histogram": {"aggregationTemporality": 1, "dataPoints": [{"startTimeUnixNano": "1768294850000000000", "timeUnixNano": "1768294860000000000", "count": "20", "sum": 50}]}}]}]}]}
`
	lokiStreams = `{"data": {"result": [{"stream": {"app": "cart"}, "values": [["1768294861000000000", "level=warn msg=slow"], ["1768294860000000000", "12:00 ERROR full\n"]]}]}}`
	webhook     = `{"status": "firing", "alerts": [
{"status": "resolved", "labels": {"alertname": "Full", "service": "cart", "severity": "warning"}, "annotations": {"summary": "90%"}, "startsAt": "2026-01-13T10:01:00+01:00", "endsAt": "2026-01-13T09:02:00Z"},
{"status": "firing", "labels": {"alertname": "Later", "service": "cart"}, "startsAt": "2026-01-13T11:00:00Z", "endsAt": "0001-01-01T00:00:00Z"}]}`
)

func zipped(t testing.TB, content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(content))
	must(t, err)
	must(t, w.Close())
	return b.String()
}

func TestTraceFormatsGiveTheSameSpans(t *testing.T) {
	const trace, client, server = "000000000000000000000000000000ab", "0000000000000001", "0000000000000002"
	want := []schema.Span{
		{TraceID: trace, SpanID: client, Node: "web", Name: "get", Kind: "client", Peer: "cart", Start: at(60), DurationUS: 9000, Status: "ok", Attributes: map[string]string{"retries": "2"}},
		{TraceID: trace, SpanID: server, ParentID: client, Node: "cart", Name: "get", Kind: "server", Start: at(60) + 1000, DurationUS: 7000, Status: "error", Message: "full"},
	}
	for name, content := range map[string]string{"otlp.json": otlpCall, "jaeger.json": jaegerCall, "zipkin.json": zipkinCall, "otlp.json.gz": zipped(t, otlpCall)} {
		c, _ := incident(t, "", files{name: content})
		same(t, name, c.Traces, want)
		same(t, name, edgesOf(c.Topology), []string{"web>cart"})
	}
}

func TestAProcessKeepsTheAttributesThatItsSpansAgreeOn(t *testing.T) {
	const trace = `{"traceID": "%d", "spans": [{"traceID": "%[1]d", "spanID": "1", "startTime": %d, "duration": 5, "processID": "p"}],
		"processes": {"p": {"serviceName": "cart", "tags": [{"key": "k8s.pod.name", "value": "cart-0"}, {"key": "process.pid", "value": %[1]d},
		{"key": "deployment.environment", "value": "prod"}, {"key": "process.command_line", "value": "cart -p x"}, {"key": "api_key", "value": "x"}]}}}`
	got, _ := incident(t, "", files{"t.json": `{"data": [` + fmt.Sprintf(trace, 1, at(1)) + "," + fmt.Sprintf(trace, 2, at(2)) + "]}"})
	cart, _ := got.Topology.Node("cart")
	same(t, "resource", cart.Instances[0].Resource, pairs("deployment.environment", "prod", "k8s.pod.name", "cart-0"))
}

func TestZipkinSharedSpanBecomesTwo(t *testing.T) {
	c, _ := incident(t, "", files{"t.json": strings.Replace(zipkinCall, `"id": "2", "parentId": "1"`, `"id": "1", "shared": true`, 1)})
	if client, server := c.Traces[0], c.Traces[1]; server.ParentID != client.SpanID || server.SpanID == client.SpanID || client.Peer != "cart" {
		t.Errorf("got %+v", c.Traces)
	}
}

func TestPrometheus(t *testing.T) {
	c, report := incident(t, "", files{"cpu.json": prometheusRange})
	same(t, "series", points(c.Metrics), []string{
		"cart/cart-1 cpu map[code:200] 60.5=1.5", "cart hits_total.rate 10=5 20=2",
		// Half of the waits are up to 1, and the rest spread evenly up to 3.
		"web wait.p50 10=1", "web wait.p95 10=2.8", "web wait.p99 10=2.96",
	})
	says(t, report, "dropped 2: not a finite number")
}

func TestOTLPLinesOfMixedSignals(t *testing.T) {
	c, _ := incident(t, "node_label: team.app", files{"all.jsonl": otlpLines})
	same(t, "logs", c.Logs, []schema.Log{{Time: at(60), Node: "cart", Level: "error", Message: "full"}})
	same(t, "series", points(c.Metrics), []string{"cart heap 60=7", "cart wait.mean 60=2.5", "cart wait_count.rate 60=2"})
}

func TestLokiAndAlertmanager(t *testing.T) {
	c, report := incident(t, "", files{"logs.json": lokiStreams, "alerts.json": webhook})
	stream := pairs("app", "cart")
	same(t, "logs", c.Logs, []schema.Log{
		{Time: at(60), Node: "cart", Level: "error", Message: "12:00 ERROR full", Stream: stream},
		{Time: at(61), Node: "cart", Level: "warn", Message: "level=warn msg=slow", Stream: stream},
	})
	same(t, "alerts", c.Alerts, []schema.Alert{{Time: at(60), End: at(120), Node: "cart", Name: "Full", Severity: "warning", Summary: "90%", Labels: pairs("service", "cart")}, c.Page})
	says(t, report, "alerts   read 2 alerts, kept 1")
}

func TestBadJSON(t *testing.T) {
	for content, want := range map[string]string{
		otlpCall[:200]:    "unexpected EOF",
		`{"hello": 1}`:    "not OTLP, Jaeger or Zipkin JSON",
		"<html>":          "invalid character",
		`{"batches": 12}`: "want a list",
		`{"status": "error", "error": "too many samples"}`:  "too many samples",
		strings.Repeat("[", 100):                            "nested deeper than the limit of 16",
		`{"x": "` + strings.Repeat("a", 70<<20) + `"}`:      "one record is larger than the limit of 32 MiB",
		`{"metric": {"job": "a"}, "values": [[1, "lots"]]}`: `"lots" is not a number`,
	} {
		_, _, err := importAll(t, "incident", files{"incident.yaml": outage, "t.json": content}.write(t), Options{})
		says(t, err, "t.json: ", want)
	}
}

func TestTheLimitOfARecordIsNotOneOfItsFile(t *testing.T) {
	line := `{"traceId": "ab", "id": "1", "timestamp": 1768294860000000, "localEndpoint": {"serviceName": "cart"}, "pad": "` + strings.Repeat("a", 1<<20) + "\"}\n"
	_, report := incident(t, "", files{"t.jsonl": strings.Repeat(line, 36)})
	says(t, report, "read 36 spans, kept 1")
}

func TestTooManyNodes(t *testing.T) {
	rows := []byte("time,service,value\n")
	for i := range maxNodes + 1 {
		rows = fmt.Appendf(rows, "1768294860,s%d,1\n", i)
	}
	_, _, err := importAll(t, "incident", files{"incident.yaml": outage, "m.csv": string(rows)}.write(t), Options{})
	says(t, err, "more than the limit of 10000 nodes")
}

func TestSamplingKeepsWholeTracesAndErrors(t *testing.T) {
	collect := func(order func(i int) int) *schema.Bundle {
		c := newCollector(t.Context(), 1)
		c.reference, c.incident = schema.Window{Start: 1, End: 2}, schema.Window{Start: at(0), End: at(1800)}
		for n := range 9000 {
			i := order(n)
			c.addSpan(schema.Span{TraceID: fmt.Sprint(1 + i%3000), SpanID: fmt.Sprint(1 + i), Node: "cart", Start: at(0) + schema.Time(i)})
			c.addLog(schema.Log{Time: at(0) + schema.Time(i), Node: "cart", Level: map[bool]string{true: "error"}[i%1000 == 0], Message: "a line"})
		}
		b, err := c.bundle(blindPage(at(0)))
		must(t, err)
		says(t, c.report, "read 9000 spans", "read 9000 lines", "sampled to fit --memory")
		return b
	}
	b := collect(func(i int) int { return i })
	same(t, "in another order", collect(func(i int) int { return 8999 - i }), b)
	traces, failures := map[string]bool{}, 0
	for _, s := range b.Traces {
		traces[s.TraceID] = true
	}
	for _, l := range b.Logs {
		failures += strings.Count(l.Level, "error")
	}
	if len(traces) < 100 || len(traces) > 1000 || len(b.Traces) != 3*len(traces) || len(b.Logs) > 3000 || failures != 9 {
		t.Errorf("kept %d spans of %d traces, and %d lines with %d errors", len(b.Traces), len(traces), len(b.Logs), failures)
	}
}
