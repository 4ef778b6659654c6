package replay

import (
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// oneCall has one trace at 09:09:00, in which gateway's call to cart fails.
func oneCall() *schema.Bundle {
	b := &schema.Bundle{Case: sample().Case}
	at := b.Incident.End.Add(-45 * time.Second)
	b.Traces = []schema.Span{
		{TraceID: "0102", SpanID: "0a", Node: "gateway", Name: "GET /", Kind: "server", Start: at, DurationUS: 9000, Status: "ok"},
		{
			TraceID: "0102", SpanID: "0b", ParentID: "0a", Node: "gateway", Name: "GetCart", Kind: "client", Peer: "cart", Start: at + 1000,
			DurationUS: 5000, Status: "error", Message: "overloaded", Attributes: map[string]string{"http.response.status_code": "503"},
		},
	}
	return b
}

func TestTempoAnswersInItsPublishedForm(t *testing.T) {
	c := serve(t, oneCall())
	const batches = `[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"gateway"}}]},"scopeSpans":[{"scope":{},"spans":[
		{"traceId":"AAAAAAAAAAAAAAAAAAABAg==","spanId":"AAAAAAAAAAo=","name":"GET /","kind":"SPAN_KIND_SERVER",
		 "startTimeUnixNano":"1767604140000000000","endTimeUnixNano":"1767604140009000000","status":{"code":"STATUS_CODE_OK"}},
		{"traceId":"AAAAAAAAAAAAAAAAAAABAg==","spanId":"AAAAAAAAAAs=","parentSpanId":"AAAAAAAAAAo=","name":"GetCart","kind":"SPAN_KIND_CLIENT",
		 "startTimeUnixNano":"1767604140001000000","endTimeUnixNano":"1767604140006000000","status":{"code":"STATUS_CODE_ERROR","message":"overloaded"},
		 "attributes":[{"key":"http.response.status_code","value":{"intValue":"503"}},{"key":"peer.service","value":{"stringValue":"cart"}}]}]}]}]`
	sameJSON(t, c.get("/tempo/api/traces/102"), `{"batches":`+batches+`}`)
	sameJSON(t, c.get("/tempo/api/v2/traces/0102"), `{"trace":{"resourceSpans":`+batches+`},"metrics":{}}`)

	const set = `{"matched":1,"spans":[{"spanID":"0b","startTimeUnixNano":"1767604140001000000","durationNanos":"5000000",
		"attributes":[{"key":"status","value":{"stringValue":"error"}}]}]}`
	sameJSON(t, c.get("/tempo/api/search", "q", "{ status=error }"), `{"traces":[{"traceID":"0102","rootServiceName":"gateway","rootTraceName":"GET /",
		"startTimeUnixNano":"1767604140000000000","durationMs":9,"spanSet":`+set+`,"spanSets":[`+set+`],
		"serviceStats":{"gateway":{"spanCount":2,"errorCount":1}}}],"metrics":{"inspectedTraces":1,"completedJobs":1,"totalJobs":1}}`)
	sameJSON(t, c.get("/tempo/api/search/tags"), `{"tagNames":["http.response.status_code","peer.service","service.name"],"metrics":{}}`)
	sameJSON(t, c.get("/tempo/api/v2/search/tags", "scope", "resource"), `{"scopes":[{"name":"resource","tags":["service.name"]}],"metrics":{}}`)
	sameJSON(t, c.get("/tempo/api/search/tag/service.name/values"), `{"tagValues":["gateway"],"metrics":{}}`)
	sameJSON(t, c.get("/tempo/api/v2/search/tag/name/values", "q", "{kind=client}"), `{"tagValues":[{"type":"string","value":"GetCart"}],"metrics":{}}`)
	sameJSON(t, c.get("/tempo/api/metrics/query", "q", "{} | count_over_time()"),
		`{"series":[{"labels":[{"key":"__name__","value":{"stringValue":"count_over_time"}}],"value":2}],"metrics":{}}`)
}

func TestTempoSearchTakesItsParameters(t *testing.T) {
	c := serve(t, sample())
	for want, parameters := range map[int][]string{
		20: nil,
		40: {"limit", "50", "tags", "service.name=PAY"},
		5:  {"tags", "error=true"},
		4:  {"start", "1767603601", "end", "1767603661"},
		0:  {"minDuration", "1m"},
	} {
		found := decode[struct{ Traces []any }](t, c.get("/tempo/api/search", parameters...))
		equal(t, strings.Join(parameters, " "), len(found.Traces), want)
	}
}

func TestGrafanaLeadsToItsDataSources(t *testing.T) {
	c := serve(t, sample())
	for through, direct := range map[string]string{
		"proxy/uid/prometheus/api/v1/labels":     "/api/v1/labels",
		"uid/prometheus/resources/api/v1/labels": "/api/v1/labels",
		"proxy/2/loki/api/v1/labels":             "/loki/api/v1/labels",
		"uid/loki/resources/labels":              "/loki/api/v1/labels",
		"proxy/uid/tempo/api/search/tags":        "/tempo/api/search/tags",
		"proxy/uid/jaeger/api/services":          "/api/services",
	} {
		equal(t, through, c.get("/grafana/api/datasources/"+through), c.get(direct))
	}
	equal(t, "type", decode[struct{ Type string }](t, c.get("/grafana/api/datasources/name/Loki")).Type, "loki")
}

func TestChangesAreAnnotations(t *testing.T) {
	b := sample()
	at := b.Incident.Start
	b.Events = append(b.Events,
		schema.Event{Time: at.Add(time.Minute), Node: "cart", Kind: schema.EventRestart, Message: "container restarted"},
		schema.Event{
			Time: at.Add(2 * time.Minute), End: at.Add(3 * time.Minute), Node: "cart", Kind: schema.EventFlag, ID: "chg-7", Message: "Turn on bundles",
			Details: schema.PairsOf(map[string]string{"team": "basket", "diff": "+ bundles: 10%"}),
		})
	c := serve(t, b)
	sameJSON(t, c.get("/grafana/api/annotations", "from", "1767604050000"), `[{"id":3,"alertId":0,"dashboardId":0,"panelId":0,"userId":0,
		"created":1767604020000,"updated":1767604020000,"time":1767604020000,"timeEnd":1767604080000,"text":"Turn on bundles\n+ bundles: 10%",
		"tags":["flag","service:cart","change:chg-7","team:basket"],"data":{"team":"basket","diff":"+ bundles: 10%"}}]`)
	for want, parameters := range [][]string{
		{"tags", "flag", "tags", "service:checkout"},
		{"tags", "deployment", "tags", "service:checkout"},
		{"tags", "flag", "tags", "service:checkout", "matchAny", "true"},
	} {
		equal(t, strings.Join(parameters, " "), len(decode[[]any](t, c.get("/grafana/api/annotations", parameters...))), want)
	}
}

func TestAListingThatTellsWhatHappenedCosts(t *testing.T) {
	c, b := listen(t), sample()
	defer c.Open(b, transport.NewMeter(transport.NewBudget(b, 0)))()
	for _, r := range []struct {
		tag, q string
		status int
	}{{"resource.service.name", "{}", 200}, {"resource.service.name", "{status=error}", 422}, {"statusMessage", "", 422}} {
		status, _ := c.do("GET", "/tempo/api/v2/search/tag/"+r.tag+"/values", "q", r.q)
		equal(t, r.tag+r.q, status, r.status)
	}
}
