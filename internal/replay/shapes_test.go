package replay

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// The answers in this file are written out from each API's documentation.

// t0 is 1767603600, and the tiny case ends a minute later.
const t0 = schema.Time(1767603600e6)

func tiny() *schema.Bundle {
	b := &schema.Bundle{}
	b.Reference, b.Incident = schema.Window{Start: t0 - 60e6, End: t0 - 1}, schema.Window{Start: t0, End: t0 + 60e6}
	b.Topology = schema.Topology{
		Nodes: []schema.Node{{Name: "web", Instances: []schema.Instance{{Name: "web-0", Host: "host-a"}}}, {Name: "api"}, {Name: "db"}},
		Edges: []schema.Edge{{From: "web", To: "api"}, {From: "web", To: "db"}},
	}
	b.Page = schema.Alert{Time: t0 + 30e6, Node: "web", Name: "Errors", Severity: "critical", Summary: "too many", Metric: "http.errors"}
	b.Alerts = []schema.Alert{{Time: t0, End: t0 + 20e6, Node: "db", Name: "Blip", Severity: "warning"}}
	b.Logs = []schema.Log{
		{Time: t0, Node: "web", Instance: "web-0", Level: "info", Message: "a"},
		{Time: t0 + 10e6, Node: "web", Instance: "web-0", Level: "info", Message: "b"},
		{Time: t0 + 20e6, Node: "api", Level: "error", Message: "c", TraceID: "00ab"},
		{Time: t0 + 60e6, Node: "web", Instance: "web-0", Level: "info", Message: "d"},
	}
	b.Events = []schema.Event{{Time: t0 + 5e6, Node: "api", Kind: "deployment", Message: "rolled out 2"}}
	b.Traces = []schema.Span{
		{TraceID: "00ab", SpanID: "01", Node: "web", Instance: "web-0", Name: "GET /", Kind: "client", Peer: "api", Start: t0, DurationUS: 9000, Status: "ok"},
		{TraceID: "00ab", SpanID: "02", ParentID: "01", Node: "api", Name: "GET /x", Kind: "server", Start: t0 + 5, DurationUS: 8000,
			Status: "error", Message: "boom", Attributes: map[string]string{"http.response.status_code": "503"}},
		{TraceID: "00cd", SpanID: "03", Node: "api", Name: "SELECT", Kind: "client", Peer: "db", Start: t0 + 40e6, DurationUS: 100, Status: "ok"},
	}
	return b
}

func TestLoki(t *testing.T) {
	c := serve(t, tiny())
	const web = `{"instance":"web-0","job":"web","level":"info","service":"web"}`
	const line = `{"detected_level":"info","instance":"web-0","job":"web","level":"info","service":"web"}`
	check := func(path, kind, want, rows string, parameters ...string) {
		t.Helper()
		for _, method := range []string{"GET", "POST"} {
			_, got := c.do(method, "/loki/api/v1/"+path, parameters...)
			sameJSON(t, got, `{"status":"success","data":{"resultType":"`+kind+`","result":`+want+`,"stats":{"summary":{"totalEntriesReturned":`+rows+`}}}}`)
		}
	}
	check("query_range", "streams", `[{"stream":`+line+`,"values":[["1767603660000000000","d"],["1767603610000000000","b"]]}]`, "2",
		"query", `{service="web"}`, "limit", "2")
	check("query_range", "streams", `[{"stream":`+line+`,"values":[["1767603600000000000","a"],["1767603610000000000","b"]]}]`, "2",
		"query", `{service="web"}`, "direction", "FORWARD", "start", "1767603600000000000", "end", "2026-01-05T09:01:00Z")
	check("query_range", "streams", `[{"stream":`+line+`,"values":[["1767603600000000000","a"],["1767603660000000000","d"]]}]`, "2",
		"query", `{service="web"}`, "direction", "forward", "interval", "15s")
	// An agent that asks ten minutes late for the last 45 seconds gets those of the recording.
	check("query_range", "streams", `[{"stream":{"detected_level":"error","job":"api","level":"error","service":"api","trace_id":"00ab"},"values":[["1767603620000000000","c"]]}]`, "1",
		"query", `{service="api"}`, "since", "45s", "end", "1767604260")
	check("query_range", "streams", `[{"stream":{"job":"api","kind":"deployment","service":"api","source":"events"},"values":[["1767603605000000000","rolled out 2"]]}]`, "1",
		"query", `{source="events"}`)
	check("query_range", "streams", `[]`, "0", "query", `{service="web"} |= "z"`)

	// A range holds its end and not its start.
	check("query_range", "matrix", `[{"metric":{"service":"web"},"values":[[1767603600,"1"],[1767603620,"1"],[1767603660,"1"]]}]`, "3",
		"query", `sum by (service) (count_over_time({service="web"}[20s]))`, "start", "1767603600", "end", "1767603660.0", "step", "20")
	check("query", "vector", `[{"metric":{"level":"error"},"value":[1767603660,"0.01"]},{"metric":{"level":"info"},"value":[1767603660,"0.03"]}]`, "2",
		"query", `sort(sum(rate({level=~".+"}[100s])) by (level))`)
	check("query", "vector", `[{"metric":{"job":"api","level":"error","service":"api"},"value":[1767603660,"1"]}]`, "1",
		"query", `count_over_time({level="error"}[10s] offset 35s)`)
	check("query", "vector", `[{"metric":{},"value":[1767603660,"26"]}]`, "1",
		"query", `1 + 100 * sum(count_over_time({level="error"}[5m])) / sum(bytes_over_time({level=~".+"}[5m]))`)
	check("query", "vector", `[{"metric":{"trace_id":"00ab"},"value":[1767603660,"1"]}]`, "1",
		"query", `topk(1, sum by (trace_id) (count_over_time({job=~".+"} | trace_id != "" [5m]))) > 0`)
	// Grafana's health check.
	check("query", "vector", `[{"metric":{},"value":[4,"2"]}]`, "1", "query", "vector(1)+vector(1)", "time", "4")

	sameJSON(t, c.get("/loki/api/v1/labels"), `{"status":"success","data":["instance","job","kind","level","service","source"]}`)
	sameJSON(t, c.get("/loki/api/v1/label/level/values", "query", `{job="api"}`), `{"status":"success","data":["error"]}`)
	sameJSON(t, c.get("/loki/api/v1/series", "match[]", `{job="web"}`, "match[]", `{level="info"}`), `{"status":"success","data":[`+web+`]}`)
}

func TestJaeger(t *testing.T) {
	c := serve(t, tiny())
	wrap := func(data, total string) string {
		return `{"data":` + data + `,"total":` + total + `,"limit":0,"offset":0,"errors":null}`
	}
	sameJSON(t, c.get("/api/services"), wrap(`["api","web"]`, "2"))
	sameJSON(t, c.get("/api/services/api/operations"), wrap(`["GET /x","SELECT"]`, "2"))
	sameJSON(t, c.get("/api/operations", "service", "api", "spanKind", "client"), wrap(`[{"name":"SELECT","spanKind":"client"}]`, "1"))
	sameJSON(t, c.get("/api/dependencies"), wrap(`[{"parent":"api","child":"db","callCount":1},
		{"parent":"web","child":"api","callCount":1},{"parent":"web","child":"db","callCount":0}]`, "0"))
	sameJSON(t, c.get("/api/dependencies", "endTs", "1767603660000", "lookback", "30000", "service", "api"),
		wrap(`[{"parent":"api","child":"db","callCount":1},{"parent":"web","child":"api","callCount":0}]`, "0"))
	sameJSON(t, c.get("/api/traces/AB"), wrap(`[{"traceID":"00ab","warnings":null,
		"processes":{"p2":{"serviceName":"api","tags":[]},"p1":{"serviceName":"web","tags":[
			{"key":"host.name","type":"string","value":"host-a"},{"key":"service.instance.id","type":"string","value":"web-0"}]}},
		"spans":[
		{"traceID":"00ab","spanID":"01","operationName":"GET /","references":[],"startTime":1767603600000000,"duration":9000,
			"processID":"p1","logs":[],"warnings":null,
			"tags":[{"key":"peer.service","type":"string","value":"api"},{"key":"span.kind","type":"string","value":"client"}]},
		{"traceID":"00ab","spanID":"02","operationName":"GET /x","references":[{"refType":"CHILD_OF","traceID":"00ab","spanID":"01"}],
			"startTime":1767603600000005,"duration":8000,"processID":"p2","logs":[],"warnings":null,
			"tags":[{"key":"error","type":"bool","value":true},{"key":"http.response.status_code","type":"int64","value":503},
			{"key":"otel.status_code","type":"string","value":"ERROR"},{"key":"otel.status_description","type":"string","value":"boom"},
			{"key":"span.kind","type":"string","value":"server"}]}]}]`, "0"))

	for search, want := range map[string]string{
		"service api":                                     "00cd 00ab",
		"service api limit 1":                             "00cd",
		"service api operation SELECT":                    "00cd",
		"service api minDuration 1ms":                     "00ab",
		"service api maxDuration 100us":                   "00cd",
		`service api tags {"error":"true"}`:               "00ab",
		`service web tags {"error":"true"}`:               "",
		"service web tag host.name:host-a":                "00ab",
		"service api lookback 30s":                        "00cd",
		"service api start 0 end 1767603610000000":        "00ab",
		"service api start 1767603610000000 lookback any": "00cd",
		"traceID 00cd traceID 99":                         "00cd",
	} {
		var ids []string
		for _, trace := range decode[struct{ Data []struct{ TraceID string } }](t, c.get("/api/traces", strings.Fields(search)...)).Data {
			ids = append(ids, trace.TraceID)
		}
		equal(t, search, strings.Join(ids, " "), want)
	}
}

func TestAlertmanager(t *testing.T) {
	c := serve(t, tiny())
	alerts := decode[[]map[string]any](t, c.get("/api/v2/alerts"))
	if len(alerts) != 1 || len(alerts[0]["fingerprint"].(string)) != 16 || alerts[0]["endsAt"].(string) <= "2026-01-05T09:01:00Z" {
		t.Fatalf("got %v, want the page alone, and not ended", alerts)
	}
	delete(alerts[0], "fingerprint")
	delete(alerts[0], "endsAt")
	equal(t, "the page", alerts[0], decode[map[string]any](t, `{
		"labels":{"alertname":"Errors","job":"web","service":"web","severity":"critical"},"annotations":{"summary":"too many","metric":"http_errors"},
		"startsAt":"2026-01-05T09:00:30Z","updatedAt":"2026-01-05T09:01:00Z","receivers":[{"name":"on-call"}],
		"status":{"state":"active","silencedBy":[],"inhibitedBy":[],"mutedBy":[]}}`))
	for filter, want := range map[string]int{
		`filter severity="critical"`: 1, "filter severity=critical": 1, "filter severity!=critical": 0, `filter {job=~"w.*",service="api"}`: 0,
		"filter job=web filter alertname=~Err.*": 1, "active false": 0, "silenced false": 1, "receiver on": 0, "receiver on.*": 1,
	} {
		equal(t, filter, len(decode[[]any](t, c.get("/api/v2/alerts", strings.Fields(filter)...))), want)
	}
	sameJSON(t, c.get("/api/v1/query_range", "query", "sum by (alertname) (ALERTS)", "start", "1767603590", "end", "1767603660", "step", "10"),
		`{"status":"success","data":{"resultType":"matrix","result":[
		{"metric":{"alertname":"Blip"},"values":[[1767603600,"1"],[1767603610,"1"]]},
		{"metric":{"alertname":"Errors"},"values":[[1767603630,"1"],[1767603640,"1"],[1767603650,"1"],[1767603660,"1"]]}]}}`)
}
