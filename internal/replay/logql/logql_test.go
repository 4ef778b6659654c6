package logql

import (
	"math"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/rcabench/rcabench/schema"
)

func testLogs() *Logs {
	b := &schema.Bundle{}
	for i, message := range []string{
		`level=warn msg="slow call" took=1.5s status=200`,
		`level=info msg=done took=20ms status=503`,
		`{"level":"error","msg":"no \"db\"","http":{"status":500,"ok":false},"list":[1]}`,
		`ERROR:app:Timeout after 30 ms`,
	} {
		b.Logs = append(b.Logs, schema.Log{Time: schema.Time(i+1) * 1e6, Node: "cart", Level: "info", Message: message})
	}
	b.Logs[3].Node, b.Logs[3].TraceID = "cart-db", "abc"
	return Load(b, nil, nil)
}

// kept gives the numbers of the lines that each query keeps.
var kept = map[string]string{
	`{job="cart"}`:                                   "123",
	`({job=~"cart"}) # anchored`:                     "123",
	`{job=~"c.*", service!="cart"}`:                  "4",
	`{job=~".+", job!~".*db"} |= ""`:                 "123",
	`{trace_id="abc"}`:                               "",
	`{job=~".+"} | trace_id="abc"`:                   "4",
	`{job=~".+"} |= "msg" != "done"`:                 "13",
	`{job=~".+"} |= "slow" or "Timeout"`:             "14",
	`{job=~".+"} != "slow" or "Timeout"`:             "23",
	`{job=~".+"} |~ "(?i)error" !~ "\\d ms"`:         "3",
	"{job=~`.+`} |~ `\\d ms`":                        "4",
	`{job=~".+"} |= "\"db\\\""`:                      "3",
	`{job=~".+"} | logfmt | status >= 500`:           "2",
	`{job=~".+"} | logfmt | status != 503`:           "1",
	`{job=~".+"} | logfmt | status == 200 |= "slow"`: "1",
	`{job=~".+"} | logfmt | took > 1s`:               "1",
	`{job=~".+"} | logfmt | took <= 20ms`:            "2",
	`{job=~".+"} | logfmt | level_extracted="warn"`:  "1",
	`{job=~".+"} | logfmt | level="warn"`:            "",
	`{job=~".+"} | logfmt code="status" | code=200`:  "1",
	`{job=~".+"} | logfmt != "slow"`:                 "234",
	`{job=~".+"} | logfmt | msg > 1`:                 "12",
	`{job=~".+"} | logfmt | msg > 1 | __error__=""`:  "",

	`{job=~".+"} | logfmt | status=200 or status=503`:                                  "12",
	`{job=~".+"} | logfmt | status>0, took<1s`:                                         "2",
	`{job=~".+"} | logfmt | status>0 took>1s`:                                          "1",
	`{job=~".+"} | logfmt | (msg="done" or job="cart-db") and status!=""`:              "2",
	`{job=~".+"} | json`:                                                               "1234",
	`{job=~".+"} | json | __error__=""`:                                                "3",
	`{job=~".+"} | json | drop __error__ | __error__=""`:                               "1234",
	`{job=~".+"} | json | keep msg | job="" | __error__=""`:                            "3",
	`{job=~".+"} | json | http_status=500 and http_ok="false" and list=""`:             "3",
	`{job=~".+"} | json code="http.status", msg | code=500 | msg=~"no.*"`:              "3",
	`{job=~".+"} | regexp "after (?P<ms>[0-9]+)" | ms < 31`:                            "4",
	`{job=~".+"} | pattern "<_> after <ms> ms" | ms=30`:                                "4",
	`{job=~".+"} |> "level=<_> took=<_>"`:                                              "12",
	`{job=~".+"} !> "<_>status=200"`:                                                   "234",
	`{job=~".+"} | detected_level="info" | logfmt | status > 0.5kB`:                    "2",
	`{job=~".+"} | logfmt | label_format code=status | code=503 | status=""`:           "2",
	`{job=~".+"} | logfmt | label_format a="{{upper .msg}}!" | a="DONE!"`:              "2",
	`{job=~".+"} | logfmt | line_format "{{.msg | trunc 4}}/{{.took}}" |= "slow/1.5s"`: "1",
	`{job=~".+"} | line_format "{{if contains \"db\" __line__}}x{{end}}" |= "x"`:       "3",
	`{job=~".+"} | line_format "{{printf \"%999999d\" 1}}" | __error__=""`:             "",
	`{job=~".+"} | pattern="" |= "ERROR"`:                                              "4",
}

func TestPipelines(t *testing.T) {
	logs := testLogs()
	for text, want := range kept {
		q, err := Parse(text)
		got := ""
		if err == nil {
			err = logs.Scan(t.Context(), q, 0, 1e10, false, func(e Entry) bool {
				got += string(rune('0' + e.NS/1e9))
				return true
			})
		}
		if err != nil || got != want {
			t.Errorf("%s: got lines %q and %v, want %q", text, got, err, want)
		}
	}
}

var translated = map[string]string{
	`rate({a="b"}[1m])`:                                      "range1",
	`count_over_time({a="b"}[1m] |= "x" | json)`:             "range1",
	`count_over_time(({a="b"} | c="d")[1h30m])`:              "range1",
	`sum by (a, b) (rate({a="b"} | c > 1 [1m]))`:             "sum(range1) by (a, b)",
	`topk(3, sum(rate({a="b"}[1m])) without (a))`:            "topk(3, sum(range1) without (a))",
	`sum(2 * rate({a="b"}[1m])) or vector(0)`:                "sum(2 * range1) or vector(0)",
	`(rate({a="b"}[1m]) / on (a) rate({a="c"}[1m])) != -0.5`: "(range1 / on (a) range2) != -0.5",
	`rate({a="b"}[1m]) -1 > bool 2`:                          "range1 - 1 > bool 2",
}

func TestMetricQueries(t *testing.T) {
	for text, want := range translated {
		if q, err := Parse(text); err != nil || q.PromQL != want {
			t.Errorf("%s: got %+v and %v, want %s", text, q, err, want)
		}
	}
}

func TestUnwrappedRanges(t *testing.T) {
	for text, want := range map[string]float64{
		`sum_over_time({job="cart"} | logfmt status | unwrap status [10s])`:                     703,
		`rate({job="cart"} | logfmt status | unwrap status [10s])`:                              70.3,
		`max_over_time({job="cart"} | logfmt | unwrap duration(took) [10s]) by (job)`:           1.5,
		`avg_over_time({job="cart"} | logfmt | unwrap duration(took) [10s]) by ()`:              0.76,
		`last_over_time({job="cart"}[10s] | logfmt | unwrap status | __error__="") by (job)`:    503,
		`quantile_over_time(.5, {job="cart"} | logfmt | unwrap bytes(status) [10s]) by (level)`: 351.5,
	} {
		q, err := Parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		ranges, err := testLogs().Measure(t.Context(), q, []int64{5000})
		if err != nil {
			t.Fatal(text, err)
		}
		series := ranges(&labels.Matcher{Value: q.PromQL})
		if len(series) != 1 || math.Abs(series[0].Points()[0].F-want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", text, series, want)
		}
	}
}

var refused = map[string]string{
	``:                             "parse error",
	`{}`:                           "an empty value",
	`{a=~".*"}`:                    "an empty value",
	`{a="b"`:                       "line 1, col 7",
	`{a='b'}`:                      "line 1, col 4",
	`{a=~"("}`:                     "missing closing )",
	`{a="b"} |~ "\d"`:              "backticks",
	`{a="b"} | decolorize`:         "decolorize is not supported",
	`{a="b"} | logfmt --strict`:    "--strict is not supported",
	`{a="b"} |= ip("::1")`:         "ip is not supported",
	`{a="b"} | json x="list[0]"`:   "not supported",
	`{a="b"} | c > "d"`:            "cannot take a string",
	`{a="b"} | c=1 or d=2 and e=3`: "needs parentheses",
	`{a="b"} | regexp "x"`:         "named group",
	`sum({a="b"})`:                 "count them first",
	`rate({a="b"})`:                "parse error",
	`rate({a="b"}[0s])`:            "from 1ms",
	`rate({a="b"}[5parsecs])`:      "unknown unit",

	`{a="b"} | pattern "<_>"`:                          "named capture",
	`{a="b"} | pattern "<a><b>"`:                       "between two captures",
	`{a="b"} | size > 20parsecs`:                       "not supported",
	`{a="b"} | unwrap c`:                               "a function around it",
	`avg_over_time({a="b"}[1m])`:                       "needs | unwrap",
	`count_over_time({a="b"} | unwrap c [1m])`:         "takes no unwrap",
	`rate({a="b"}[1m]) by (a)`:                         "takes no grouping",
	`quantile_over_time(2, {a="b"} | unwrap c [1m])`:   "from 0 to 1",
	`{a="b"} | line_format "{{range 999999}}x{{end}}"`: "is not supported in a template",
	`{a="b"} | line_format "{{js (js .a)}}"`:           "js is not supported",
	`{a="b"} | line_format "{{.a"`:                     "unclosed action",

	strings.Repeat("(", maxNesting+1):     "nested",
	strings.Repeat("1+", maxTokens) + "1": "words and symbols",
}

func TestRefusals(t *testing.T) {
	for text, want := range refused {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

// FuzzLogQL runs whatever parses, on a line that is fuzzed too. A metric query
// may reach the engine only with its own ranges as selectors.
func FuzzLogQL(f *testing.F) {
	for _, seeds := range []map[string]string{kept, translated, refused} {
		for text := range seeds {
			f.Add(text, `{"c":{"d":1}} c=2`)
		}
	}
	f.Add(`{job="cart"} | pattern "<a> <_>" | label_format b="{{.a | upper}}" | line_format "{{.b}}"`, "GET /cart")
	f.Add(`quantile_over_time(.5, {job="cart"} | logfmt | unwrap duration(took) [10s]) by (job)`, "took=1.5s")
	f.Fuzz(func(t *testing.T, text, line string) {
		q, err := Parse(text)
		if err != nil {
			return
		}
		b := &schema.Bundle{}
		b.Logs = []schema.Log{{Time: 1e6, Node: "cart", Message: line}}
		logs := Load(b, nil, nil)
		if !q.IsMetric() {
			err := logs.Scan(t.Context(), q, 0, 1e10, true, func(e Entry) bool {
				formatted := strings.Contains(text, "line_format") && len(e.Line) <= maxFormatted
				if e.Line != line && !formatted {
					t.Errorf("the line became %q", e.Line)
				}
				return true
			})
			if err != nil {
				t.Fatal(err)
			}
			return
		}
		if _, err := logs.Measure(t.Context(), q, []int64{1000, 2000}); err != nil && !strings.HasPrefix(err.Error(), "pipeline error") {
			t.Fatal(err)
		}
		if e, err := parser.NewParser(parser.Options{}).ParseExpr(q.PromQL); err == nil {
			selectors := parser.ExtractSelectors(e)
			for i, s := range selectors {
				if len(s) != 1 || s[0].Value != rangeName(i) {
					t.Fatalf("%s selects %v", q.PromQL, s)
				}
			}
			if len(selectors) != len(q.ranges) {
				t.Fatalf("%s has not %d ranges", q.PromQL, len(q.ranges))
			}
		}
	})
}
