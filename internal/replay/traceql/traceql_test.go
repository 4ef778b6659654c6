package traceql

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// trace is a, which calls b and d; b calls c, which fails.
func trace() *Trace {
	span := func(id, parent, node, kind, status string, ms int64, attributes map[string]string) *schema.Span {
		return &schema.Span{
			TraceID: "t", SpanID: id, ParentID: parent, Node: node, Name: "GET /" + id, Kind: kind, Status: status,
			Start: schema.Time(id[0]-'a') * 1000, DurationUS: ms * 1000, Attributes: attributes,
		}
	}
	return NewTrace([]*schema.Span{
		span("a", "", "gateway", "server", "ok", 100, map[string]string{"http.response.status_code": "200", "zone name": "east"}),
		span("b", "a", "cart", "server", "ok", 60, map[string]string{"cache.hit": "true", "basket.total": "12.5"}),
		span("c", "b", "cart", "client", "error", 50, map[string]string{"http.response.status_code": "503"}),
		span("d", "a", "ads", "server", "ok", 10, nil),
	}, func(s *schema.Span) map[string]string { return map[string]string{"service.name": s.Node} })
}

var searches = map[string]string{
	`{}`:                                 "abcd",
	`{resource.service.name="cart"}`:     "bc",
	`{ .service.name =~ "ca" }`:          "",
	`{ .service.name =~ "ca.*|ads" }`:    "bcd",
	`{ span.service.name = "cart" }`:     "",
	`{ span."zone name" = "east" }`:      "a",
	"{ name !~ `GET /[ab]` }":            "cd",
	`{ status = error }`:                 "c",
	`{ span:status != error }`:           "abd",
	`{ kind = server && duration>50ms }`: "ab",
	`{ duration <= 0.05s }`:              "cd",
	`{ traceDuration = 100ms }`:          "abcd",
	`{ rootServiceName = "cart" }`:       "",
	`{ nestedSetParent < 0 }`:            "a",
	`{ span.basket.total > 9 }`:          "b",
	`{ span.basket.total > 13 }`:         "",
	`{ span.cache.hit }`:                 "b",
	`{ span.cache.hit != nil }`:          "b",

	`{ span.http.response.status_code >= 500 }`:                 "c",
	`{ span.http.response.status_code != 503 }`:                 "a",
	`{ span.http.response.status_code = "503" }`:                "",
	`{ name = "GET /a" || kind = client && status = ok }`:       "a",
	`{ (name = "GET /a" || kind = client) && !(status = ok) }`:  "c",
	`{ name = "GET /d" } && { status = error }`:                 "cd",
	`{ name = "GET /e" } && { status = error }`:                 "",
	`{ name = "GET /e" } || { status = error }`:                 "c",
	`{ name = "GET /a" } > {}`:                                  "bd",
	`{ name = "GET /a" } >> { .service.name = "cart" }`:         "bc",
	`{ status = error } < {}`:                                   "b",
	`{ status = error } << {}`:                                  "ab",
	`{ name = "GET /b" } ~ {}`:                                  "d",
	`{ kind = server } | count() > 2`:                           "abd",
	`{ kind = server } | count() > 3`:                           "",
	`{ .service.name = "cart" } | avg(duration) >= 54ms`:        "bc",
	`{ .service.name = "cart" } | max(duration) > 60ms`:         "",
	`{} | { status = error } | select(name, resource.k8s.pod)`:  "c",
	`({ kind = client } | count() = 1) with (most_recent=true)`: "c",
}

func TestSearches(t *testing.T) {
	for text, want := range searches {
		q, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		got := ""
		for _, s := range q.Find(trace()) {
			got += s.SpanID
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestMetrics(t *testing.T) {
	for text, want := range map[string]string{
		`{} | rate()`:                                        "rate [1000 1000];",
		`{ status = error } | count_over_time()`:             "count_over_time [0 1];",
		`{} | max_over_time(duration) by (.service.name)`:    "ads [0.01];cart [0.06 0.05];gateway [0.1];",
		`{ kind = server } | quantile_over_time(duration,0)`: "0 [0.06 0.01];",
	} {
		q, err := Parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		series, err := q.Metric.Measure(q.Find(trace()), schema.Window{End: 4000}, 2*time.Millisecond)
		got := ""
		for _, s := range series {
			got += fmt.Sprintf("%s %v;", s.Labels[0].Value.Text, s.Values)
		}
		if got != want || err != nil {
			t.Errorf("%s: got %s %v, want %s", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{ service.name = "cart" }`:          "service.name is not supported here",
		`{ event.exception.type = "x" }`:     "event.exception.type is not supported",
		`{} | by(name)`:                      "by is not supported",
		`{} | histogram_over_time(duration)`: "histogram_over_time is not supported",
		`{} !> {}`:                           "!> is not supported",
		`{ duration * 2 > 1s }`:              "* is not supported",
		`{ status = "error" }`:               "without quotes",
		`{ duration > 5 }`:                   "such as 250ms",
		`{ name = 'a' }`:                     "double quotes",
		`{ name =~ "(" }`:                    "missing closing",
		`{ name = "a"`:                       "ends early",
		strings.Repeat("(", 33):              "32 nested",
		strings.Repeat("{}||", 700) + "{}":   "2000 words",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %s", text, err, want)
		}
	}
}

func TestALoopOfParentsEnds(t *testing.T) {
	looped := trace()
	looped.Spans[0].Parent = looped.Spans[2]
	for text, want := range map[string]int{`{ name = "GET /d" } >> {}`: 0, `{ name = "GET /d" } << {}`: 3} {
		q, _ := Parse(text)
		if got := len(q.Find(looped)); got != want {
			t.Errorf("%s: got %d spans, want %d", text, got, want)
		}
	}
}

func FuzzTraceQL(f *testing.F) {
	for text := range searches {
		f.Add(text)
	}
	f.Add(`{} | quantile_over_time(duration, .5, 1) by (name)`)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(text)
		if err != nil {
			return
		}
		spans := q.Find(trace())
		if len(spans) > 4 {
			t.Errorf("found %d of 4 spans", len(spans))
		}
		if q.Metric != nil {
			_, _ = q.Metric.Measure(spans, schema.Window{End: 4000}, time.Millisecond)
		}
	})
}
