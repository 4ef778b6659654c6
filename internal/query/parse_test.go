package query_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func TestParse(t *testing.T) {
	type qs = []schema.Query
	logsCart := qs{{Signal: "logs", Node: "cart"}}
	const id = "0af7651916cd43dd8448eb211c80319c"
	for text, want := range map[string]qs{
		"logs cart":                         logsCart,
		"logs:cart":                         logsCart,
		"Logs: cart":                        logsCart,
		"cart logs":                         logsCart,
		"`log cart`":                        logsCart,
		"inspect_logs('cart')":              logsCart,
		`get_logs(service="cart")`:          logsCart,
		"Please show me the logs for cart.": logsCart,
		"signal=logs, node=cart":            logsCart,
		`{"signal": "Logs", "service": "cart", "text": null, "start": "", "metrics": []}`: logsCart,
		"events":                                                     {{Signal: "events"}},
		"config cart":                                                {{Signal: "settings", Node: "cart"}},
		"error logs of cart":                                         {{Signal: "logs", Node: "cart", Level: "error"}},
		"traces cart errors":                                         {{Signal: "traces", Node: "cart", Status: "error"}},
		"trace " + id:                                                {{Signal: "traces", TraceID: id}},
		"metrics AWS::S3 Simple Storage":                             {{Signal: "metrics", Node: "AWS::S3 Simple Storage"}},
		"metrics cart metrics=cpu,memory":                            {{Signal: "metrics", Node: "cart", Metrics: []string{"cpu", "memory"}}},
		"logs cart level=warn,text=refused":                          {{Signal: "logs", Node: "cart", Level: "warn", Text: "refused"}},
		`logs(cart, text="timed out; again")`:                        {{Signal: "logs", Node: "cart", Text: "timed out; again"}},
		"logs cart start=1970-01-01T00:00:01Z":                       {{Signal: "logs", Node: "cart", Start: 1e6}},
		"traces cart group by zone":                                  {{Signal: "traces", Node: "cart", GroupBy: []string{"zone"}}},
		"metrics cart points":                                        {{Signal: "metrics", Node: "cart", View: "points"}},
		"changes changes=c1,c2":                                      {{Signal: "events", Changes: []string{"c1", "c2"}}},
		`logs cart where zone=a flag.new-ui=on`:                      {{Signal: "logs", Node: "cart", Where: map[string]string{"zone": "a", "flag.new-ui": "on"}}},
		`logs where="route=GET /a, x=1" by=a,b`:                      {{Signal: "logs", Where: map[string]string{"route": "GET /a", "x": "1"}, GroupBy: []string{"a", "b"}}},
		`{"signal": "logs", "where": {"version": 2}, "tenant": "t"}`: {{Signal: "logs", Where: map[string]string{"version": "2", "tenant": "t"}}},
		"logs cart, payment":                                         {logsCart[0], {Signal: "logs", Node: "payment"}},
		"- logs cart\n- alerts":                                      {logsCart[0], {Signal: "alerts"}},
		"logs and metrics for cart":                                  {logsCart[0], {Signal: "metrics", Node: "cart"}},
		`["logs cart", {"signal": "metrics", "metrics": "cpu"}]`:     {logsCart[0], {Signal: "metrics", Metrics: []string{"cpu"}}},
	} {
		if got, err := query.Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseSaysWhatWouldWork(t *testing.T) {
	for text, want := range map[string]string{
		"":                           `such as "logs cart"`,
		"[]":                         `such as "logs cart"`,
		"cart":                       "want metrics, traces, logs",
		"logs cart since=5m":         `unknown field "since" (want signal, node`,
		"logs cart start=noon":       "want the form 2026-",
		`{"signal": "logs"`:          "bad JSON",
		`{"node": ["a", "b"]}`:       "a query for each",
		`{"node": 3}`:                "want a string",
		`logs where="zone!=a"`:       "want key=value",
		"7":                          "a query is an object",
		strings.Repeat("logs ", 1e4): "limit of 16384 bytes",
	} {
		if _, err := query.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.30q): error %v, want %q in it", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"logs cart level=warn,text=x", `[{"signal":"traces","status":"error"}]`, "metrics a=,=, and ;", "x=,y= logs"} {
		f.Add(seed)
	}
	b, _ := testenv.Sample(0)
	f.Fuzz(func(t *testing.T, text string) {
		queries, err := query.Parse(text)
		if (err == nil) == (len(queries) == 0) {
			t.Fatalf("%d queries and error %v", len(queries), err)
		}
		for _, q := range queries {
			if r := query.Answer(b, q); r.Text == "" {
				t.Fatalf("no text for %+v", q)
			}
		}
	})
}
