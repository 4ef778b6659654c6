package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q in:\n%s", part, text)
		}
	}
}

func TestAUnitNeverReadsAsADigit(t *testing.T) {
	for _, c := range []struct {
		value      float64
		unit, want string
	}{
		{20, "1/s", "20/s"}, {0, "1/s", "0/s"}, {3, "1/min", "3/min"}, {2, "10*3/s", "2 10*3/s"}, {5, "errors", "5 errors"},
		{20, "{request}/s", "20/s"}, {2.5e6, "By/s", "2.5MB/s"}, {0.2, "1", "20%"}, {12, "ms", "12ms"},
	} {
		if got := query.Quantity(c.value, c.unit); got != c.want {
			t.Errorf("%v %s is %q, want %q", c.value, c.unit, got, c.want)
		}
	}
}

func TestEachLineCountsOnOneSide(t *testing.T) {
	b := tiny()
	for i := range 20 {
		b.Logs = append(b.Logs, schema.Log{Time: second(i), Node: "web", Level: "info", Message: "served"})
		b.Traces = append(b.Traces, schema.Span{TraceID: fmt.Sprint(i), SpanID: "a", Node: "web", Name: "GET", Start: second(i), DurationUS: 1000, Status: "ok"})
		if i < 7 {
			b.Logs = append(b.Logs, schema.Log{Time: second(i), Node: "web", Level: "error", Message: "failed"})
		}
	}
	for text, want := range map[string]string{
		"logs":                                  "web: error x0 (reference x7), other x10",
		"logs web":                              "error x0 (reference x7): failed",
		"logs web start=1970-01-02T00:00:15Z":   "info x5 (reference x10): served",
		"logs web start=1970-01-02T00:00:06Z":   "info x14 (reference x6): served",
		"logs web start=1970-01-02T00:00:00Z":   "info x20: served",
		"traces web start=1970-01-02T00:00:15Z": "web GET: x5 1ms/1ms own 1ms (reference x10 ",
	} {
		holds(t, ask(t, b, text).Text, want)
	}
}

func TestMissingDataIsNoMove(t *testing.T) {
	b := tiny()
	b.Metrics = []schema.Series{
		seriesOf("db", "gone", "", slices.Repeat([]float64{4}, 10)...),
		seriesOf("db", "stops", "", slices.Repeat([]float64{4}, 13)...),
		seriesOf("db", "whole", "", slices.Repeat([]float64{4}, 20)...),
	}
	holds(t, ask(t, b, "metrics").Text, "db: 3 series, none moved; 2 without recent data\n")
}

func TestALongLineKeepsItsException(t *testing.T) {
	padding := strings.Repeat("field=value ", 200)
	frames := strings.Repeat("\n  File \"app.py\", line 3, in run", 100)
	for message, want := range map[string]string{
		padding + "java.sql.SQLTimeoutException: pool is empty " + padding:           "java.sql.SQLTimeoutException: pool is empty",
		padding + "and the disk is full":                                             "the disk is full",
		"request failed\nTraceback:" + frames + "\nKeyError: 'currency'":             "request failed … KeyError: 'currency' [103 lines]",
		"failed\nx.AException: a" + frames + "\nCaused by: x.BException: b" + frames: "x.AException: a … Caused by: x.BException: b",
	} {
		b := tiny()
		b.Logs = []schema.Log{{Time: second(12), Node: "web", Level: "error", Message: message}}
		b.Traces = []schema.Span{{TraceID: "t", Node: "web", Start: second(12), Status: "error", Message: message}}
		for _, text := range []string{"logs web", "traces web", "traces trace_id=t"} {
			holds(t, ask(t, b, text).Text, want)
		}
	}
}

// wide is a trace of 1,000 calls that succeed, and then one whose failure goes up.
func wide() *schema.Bundle {
	b := tiny()
	span := func(id, parent, node, status string) {
		b.Traces = append(b.Traces, schema.Span{
			TraceID: "t", SpanID: id, ParentID: parent, Node: node, Name: "op-" + id, Status: status,
			Start: second(12) + schema.Time(len(b.Traces)), DurationUS: 1000,
		})
	}
	span("root", "", "web", "error")
	for i := range 1000 {
		span(fmt.Sprint(i), "root", "web", "ok")
	}
	span("last", "root", "db", "error")
	b.Traces[1001].Message = "deadlock"
	return b
}

func TestALongTraceKeepsItsFailingSpan(t *testing.T) {
	b := wide()
	r := ask(t, b, "traces trace_id=t")
	holds(t, r.Text, "db op-last 1ms FAILED deadlock", "lines left out")
	holds(t, query.Observe(b, "", nil, 1).Text, "db op-last 1ms FAILED deadlock")
	if last := r.Traces[len(r.Traces)-1]; last.SpanID != "last" || len(r.Traces) != 400 || !r.Truncated {
		t.Errorf("%d rows that end with %v", len(r.Traces), last)
	}
	holds(t, ask(t, b, "traces web status=error").Text, "deepest failure below it: db op-last: x1 1 failed 1ms/1ms own 1ms: deadlock")
}

func TestOneFailureDoesNotSpeakForTheOthers(t *testing.T) {
	b := tiny()
	for i, message := range []string{"timed out after 51 ms", "timed out after 52 ms", "timed out after 53 ms", "circuit is open"} {
		b.Traces = append(b.Traces, schema.Span{TraceID: fmt.Sprint("t", i), SpanID: "a", Node: "web", Name: "GET /",
			Start: second(11 + i), DurationUS: 1000, Status: "error", Message: message})
	}
	holds(t, ask(t, b, "traces web").Text, "x4 4 failed 1ms/1ms own 1ms: timed out after 53 ms (75% of the failures)")
	holds(t, ask(t, b, "traces web text=circuit").Text, "x1 1 failed 1ms/1ms own 1ms: circuit is open\n")
}

func TestHostsAreInTheOrderOfReplicas(t *testing.T) {
	b := tiny()
	b.Topology.Nodes[0].Instances = []schema.Instance{{Name: "web-0", Host: "h2"}, {Name: "web-1", Host: "h1"}, {Name: "web-2", Host: "h2"}}
	holds(t, query.Observe(b, "", nil, 1).Text, "web on h2, h1, h2 calls db")
}

func TestTheFullViewLosesNothing(t *testing.T) {
	b, message := tiny(), "a"+strings.Repeat("é", 1500)
	b.Logs = []schema.Log{{Time: second(12), Node: "web", Message: message}}
	r := ask(t, b, "logs web view=full")
	holds(t, strings.ReplaceAll(r.Text, "\n  … ", ""), "\n  | "+message+"\n")
	if r.Logs[0].Message != message {
		t.Errorf("the row has %d bytes", len(r.Logs[0].Message))
	}
}
