package replay

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// sample runs from 09:00:00 to 09:09:45 on 5 January 2026. payment-db fails from
// 09:06:40, and gateway pages at 09:07:30.
func sample() *schema.Bundle {
	b, _ := testenv.Sample(0)
	return b
}

type client struct {
	testing.TB
	*Endpoint
}

func listen(t testing.TB) client {
	e, err := Listen(Loopback)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return client{t, e}
}

func serve(t testing.TB, b *schema.Bundle) client {
	c := listen(t)
	t.Cleanup(c.Open(b, nil))
	return c
}

// do takes parameters as pairs of a name and a value.
func (c client) do(method, path string, parameters ...string) (int, string) {
	c.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		form.Add(pair[0], pair[1])
	}
	address, body := c.URL()+path+"?"+form.Encode(), ""
	if method == http.MethodPost {
		address, body = c.URL()+path, form.Encode()
	}
	r, _ := http.NewRequest(method, address, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		c.Fatal(err)
	}
	return response.StatusCode, string(data)
}

func (c client) get(path string, parameters ...string) string {
	c.Helper()
	status, body := c.do(http.MethodGet, path, parameters...)
	if status != http.StatusOK {
		c.Fatalf("%s %q: %d %s", path, parameters, status, body)
	}
	return body
}

func decode[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return v
}

func sameJSON(t testing.TB, got, want string) {
	t.Helper()
	if !reflect.DeepEqual(decode[any](t, got), decode[any](t, want)) {
		t.Errorf("got  %.2000s\nwant %s", got, want)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestNothingIsServedBetweenTrials(t *testing.T) {
	c := listen(t)
	refused := func() {
		for _, a := range apis() {
			for _, rt := range a.routes {
				path := strings.NewReplacer("...", "", "{", "", "}", "").Replace(a.prefix + rt.path)
				if status, body := c.do("GET", path, "query", "up"); status != 503 || !strings.Contains(body, "no case is being replayed") {
					t.Errorf("%s: %d %s", path, status, body)
				}
			}
		}
	}
	refused()
	shut := c.Open(sample(), nil)
	equal(t, "ready", c.get("/ready"), "ready\n")
	shut()
	refused()

	next := sample()
	next.Traces = next.Traces[:1]
	defer c.Open(next, nil)()
	shut()
	sameJSON(t, c.get("/api/services"), `{"data":["gateway"],"total":1,"limit":0,"offset":0,"errors":null}`)
}

type shutter struct{ shut func() }

func (s *shutter) Admit(bool) error                { s.shut(); return nil }
func (s *shutter) Record(schema.ReplayCall) string { return "" }

func TestAQueryInFlightEndsWithItsTrial(t *testing.T) {
	c, s := listen(t), &shutter{}
	s.shut = c.Open(sample(), s)
	status, _ := c.do("GET", "/api/v2/alerts")
	equal(t, "status", status, 503)
}

func TestFourDataQueriesAreARound(t *testing.T) {
	c, b := listen(t), sample()
	budget := transport.NewBudget(b, 3)
	defer c.Open(b, transport.NewMeter(budget))()
	spend := func(path, query string, want int) {
		t.Helper()
		status, _ := c.do("GET", path, "query", query)
		equal(t, path, status, want)
	}
	spend("/api/v1/query", `up{job="cart"} > 0`, 200)
	reply, err := budget.Supplement(t.Context(), schema.Query{Signal: schema.Settings, Node: "nonesuch"})
	equal(t, "rounds left", []any{reply.RoundsLeft, err}, []any{1, nil})
	spend("/api/v1/query", "a bad query costs too(", 400)
	spend("/api/v1/nonesuch", "", 404)
	for range 6 {
		spend("/api/v2/alerts", "", 200)
		spend("/api/v1/labels", "", 200)
		spend("/ready", "", 200)
	}
	spend("/loki/api/v1/query_range", `{job="cart"}`, 422)
	spend("/api/v1/targets", "", 422)
	spend("/loki/api/v1/labels", "", 200)

	var trial schema.Trial
	budget.Finish(&trial)
	equal(t, "rounds, steps and rows", []int{trial.Supplements, len(trial.Steps), trial.RowsRead}, []int{3, 1 + 1 + 1 + 1 + 18 + 3, 1 + 6})
	equal(t, "out of rounds", trial.OutOfRounds, true)
	equal(t, "request", string(trial.Steps[0].Request), `"prometheus /api/v1/query query=up{job=\"cart\"} > 0"`)
	equal(t, "reply", strings.Contains(trial.Steps[0].Reply, `"resultType":"vector"`), true)
}

func TestListingsDoNotTellWhenSomethingHappened(t *testing.T) {
	c := serve(t, sample())
	for path, selector := range map[string][]string{
		"/api/v1/series":                    {"match[]", "ALERTS"},
		"/loki/api/v1/label/service/values": {"query", `{level="error"}`},
	} {
		equal(t, path, c.get(path, append(selector, "start", "2026-01-05T09:00:00Z", "end", "2026-01-05T09:01:00Z")...), c.get(path, selector...))
	}
}

func TestRefusalsHaveTheFormOfTheirAPI(t *testing.T) {
	c := serve(t, sample())
	const late, lines = "2026-01-05T09:20:00Z", "/loki/api/v1/query_range"
	for _, r := range []struct {
		method, path string
		parameters   []string
		status       int
		want         string
	}{
		{"GET", "/api/v1/query_exemplars", nil, 404, "is not supported"},
		{"PUT", "/api/v1/query", nil, 405, "want GET or POST"},
		{"GET", "/api/v1/query", nil, 400, `"query"`},
		{"POST", "/api/v1/query", []string{"query", "sum("}, 400, "parse error"},
		{"POST", "/api/v1/query", []string{"query", strings.Repeat("(", maxRequest)}, 400, "64 KB"},
		{"GET", "/api/v1/query", []string{"query", "up", "time", "yesterday"}, 400, "RFC 3339"},
		{"GET", "/api/v1/query", []string{"query", "up", "time", "1767603600000"}, 400, "Unix seconds"},
		{"GET", "/api/v1/query", []string{"query", "up + on() up"}, 422, "many-to-many"},
		{"GET", "/api/v1/query_range", []string{"query", "http_server_request_duration_seconds_bucket", "start", "1767603600", "end", late, "step", "0.9"}, 422, "500000 rows"},
		{"GET", "/api/v1/query", []string{"query", "count_over_time(up[10y:1ms])"}, 422, "subquery is past the limit"},
		{"GET", "/api/v1/query", []string{"query", "max_over_time(max_over_time(up[1s:1ms])[1y:1d])"}, 422, "subquery is past the limit"},
		{"GET", "/api/v1/query", []string{"query", "max_over_time(up[5m*1000000:1s])"}, 422, "subquery is past the limit"},
		{"GET", "/api/v1/query", []string{"query", `max_over_time(sum({job!=""})[9m:10ms])`, "timeout", "1ms"}, 503, "out of time"},
		{"GET", "/api/v1/query", []string{"query", "max_over_time(quantile_over_time(0.5, vector(time())[9s:1ms])[9s:1ms])"}, 422, "subquery is past the limit"},
		{"GET", "/api/v1/query_range", []string{"query", "up", "start", "0", "end", late, "step", "1"}, 400, "11000 points"},
		{"GET", "/api/v1/query_range", []string{"query", "up", "start", "0", "end", "1", "step", "0"}, 400, `"step"`},
		{"GET", "/api/v1/query_range", []string{"query", "up", "start", "2", "end", "1", "step", "1"}, 400, "before the start"},
		{"GET", "/api/v1/query_range", []string{"query", "up", "start", late, "end", late, "step", "1"}, 400, "recording ends, at 2026-01-05T09:09:45Z"},
		{"GET", "/api/v1/series", nil, 400, "match[]"},
		{"GET", "/loki/api/v1/tail", nil, 404, "is not supported"},
		{"GET", "/loki/api/v1/query", []string{"query", `{job="cart"}`}, 400, "query_range"},
		{"GET", lines, []string{"query", `{job="cart"} | unpack`}, 400, "unpack is not supported"},
		{"GET", lines, []string{"query", `{job="cart"}`, "limit", "5001"}, 400, "1 to 5000"},
		{"GET", lines, []string{"query", `{job="cart"}`, "end", "1767603600000"}, 400, "nanoseconds"},
		{"GET", lines, []string{"query", `{job="cart"}`, "start", late}, 400, "recording ends"},
		{"GET", lines, []string{"query", `rate({job="cart"} | json [1m])`}, 400, "JSONParserErr"},
		{"GET", "/api/metrics/latencies", nil, 404, "is not supported"},
		{"GET", "/api/traces", nil, 400, `"service"`},
		{"GET", "/api/traces", []string{"service", "cart", "end", "1767603600"}, 400, "microseconds"},
		{"GET", "/api/traces", []string{"service", "cart", "tags", `{"error":true}`}, 400, "object of strings"},
		{"GET", "/api/traces/abc", nil, 404, "trace not found"},
		{"GET", "/api/v2/silences", nil, 404, "is not supported"},
		{"POST", "/api/v2/alerts", nil, 405, "want GET"},
		{"GET", "/api/v2/alerts", []string{"filter", "critical"}, 400, "bad matcher"},
	} {
		status, body := c.do(r.method, r.path, r.parameters...)
		message := body
		switch {
		case strings.HasPrefix(r.path, "/api/v1/"):
			e := decode[map[string]string](t, body)
			kinds := map[int]string{400: "bad_data", 404: "not_found", 405: "bad_data", 422: "execution", 503: "timeout"}
			equal(t, body, []string{e["status"], e["errorType"]}, []string{"error", kinds[r.status]})
			message = e["error"]
		case strings.HasPrefix(r.path, "/api/v2/"):
			message = decode[string](t, body)
		case strings.HasPrefix(r.path, "/api/"):
			e := decode[struct {
				Errors [1]struct {
					Code int
					Msg  string
				}
			}](t, body).Errors[0]
			equal(t, body, e.Code, r.status)
			message = e.Msg
		}
		if status != r.status || !strings.Contains(message, r.want) {
			t.Errorf("%s %.100q: got %d %.300s, want %d %s", r.path, r.parameters, status, body, r.status, r.want)
		}
	}
}

func TestAMissingSignalIsAnError(t *testing.T) {
	c := serve(t, &schema.Bundle{Case: sample().Case})
	for _, path := range []string{"/loki/api/v1/query_range", "/api/traces"} {
		status, body := c.do("GET", path, "query", `{job="cart"}`, "service", "cart")
		equal(t, body, []any{status, strings.Contains(body, "this case has no ")}, []any{422, true})
	}
}

func TestAPageUnderAnotherNameIsRefused(t *testing.T) {
	for host, want := range map[string]int{"pages.example:80": 403, "localhost:1": 200, "[::1]:1": 200} {
		r, _ := http.NewRequest("GET", serve(t, sample()).URL()+"/api/services", nil)
		r.Host = host
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		equal(t, host, response.StatusCode, want)
	}
}

func TestEndAt(t *testing.T) {
	now := time.Date(2026, 1, 6, 9, 9, 45, 900e6, time.UTC)
	b := sample()
	moved, seconds := EndAt(b, now)
	equal(t, "shift", seconds, 24*60*60)
	equal(t, "the original", b, sample())
	equal(t, "times", []string{moved.Incident.End.String(), moved.Page.Time.String(), moved.Metrics[0].Times[0].String(), moved.Events[0].Time.String()},
		[]string{"2026-01-06T09:09:45Z", "2026-01-06T09:07:30Z", "2026-01-06T09:00:00Z", "2026-01-06T09:05:30Z"})

	// The second half is now the reference, and must come out ahead of the first.
	b.Reference, b.Incident = b.Incident, b.Reference
	b.Page.Time, b.Alerts, b.Traces, b.Logs = b.Incident.End, nil, nil, nil
	b.Format, b.Exported = 2, b.Metrics
	moved, _ = EndAt(b, now)
	equal(t, "valid", moved.Validate(), nil)
	equal(t, "windows", []string{moved.Reference.Start.String(), moved.Reference.End.String(), moved.Incident.Start.String()},
		[]string{"2026-01-06T08:55:15Z", "2026-01-06T09:00:00Z", "2026-01-06T09:05:00Z"})
	equal(t, "values", moved.Metrics[0].Values, slices.Concat(b.Metrics[0].Values[20:], b.Metrics[0].Values[:20]))
}
