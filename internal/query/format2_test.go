package query_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

func minute(n int) schema.Time { return second(60 * n) }

func pairsOf(keysAndValues ...string) schema.Pairs {
	m := map[string]string{}
	for i := 0; i < len(keysAndValues); i += 2 {
		m[keysAndValues[i]] = keysAndValues[i+1]
	}
	return schema.PairsOf(m)
}

// canary has two hours of history, then a reference window from 02:00 and an incident
// from 02:10 to 02:20. At 02:05 cart-c starts, on version 2. It fails every request
// of the tenant acme, and writes no "saved" line. The memory of db climbs from 01:00.
func canary() *schema.Bundle {
	b := &schema.Bundle{Case: schema.Case{
		Format:    2,
		Page:      schema.Alert{Time: minute(135), Node: "web", Name: "Burn", Labels: pairsOf("route", "GET /cart")},
		History:   schema.Window{Start: minute(0), End: minute(120) - 1},
		Reference: schema.Window{Start: minute(120), End: minute(130) - 1},
		Incident:  schema.Window{Start: minute(130), End: minute(140) - 1},
		Topology: schema.Topology{Edges: []schema.Edge{{From: "web", To: "cart"}}, Nodes: []schema.Node{
			{Name: "web"}, {Name: "db"}, {Name: "cart", Team: "basket", Instances: []schema.Instance{
				{Name: "cart-a", Version: "1", Zone: "east"},
				{Name: "cart-b", Version: "1", Zone: "west", End: minute(125)},
				{Name: "cart-c", Version: "2", Zone: "west", Start: minute(125)},
			}},
		}},
	}}
	series := func(node, instance, name, unit string, from, to int, value func(minute int) float64) *schema.Series {
		s := schema.Series{Node: node, Instance: instance, Name: name, Unit: unit}
		for m := from; m < to; m++ {
			if m >= 120 || m%2 == 0 {
				s.Times, s.Values = append(s.Times, minute(m)), append(s.Values, value(m))
			}
		}
		b.Metrics = append(b.Metrics, s)
		return &b.Metrics[len(b.Metrics)-1]
	}
	level := func(v float64) func(int) float64 { return func(int) float64 { return v } }
	series("db", "", "memory", "By", 0, 140, func(m int) float64 { return 1e8 + 2e6*float64(max(0, m-60)) })
	series("cart", "cart-a", "cpu", "1", 0, 140, level(0.2))
	series("cart", "cart-b", "cpu", "1", 0, 125, level(0.1))
	series("cart", "cart-c", "cpu", "1", 125, 140, level(0.6))
	series("web", "", "errors", "1", 0, 140, level(0)).Labels = map[string]string{"tenant": "other"}
	series("web", "", "errors", "1", 0, 140, func(m int) float64 { return 0.5 * float64(m/125) }).Labels = map[string]string{"tenant": "acme"}
	for at := 120 * 60; at < 140*60; at += 3 {
		addRequest(b, at)
	}
	b.Events = []schema.Event{
		{Time: minute(30), Node: "db", Kind: "setting_change", ID: "c1", Message: "Tune the log"},
		{Time: minute(125), End: minute(126), Node: "cart", Kind: "canary", ID: "c2", Message: "Round prices",
			Details: pairsOf("team", "basket", "version", "2", "diff", "- floor(x)\n+ round(x)\n## Page")},
		{Time: minute(127), Node: "cart", Instance: "cart-c", Kind: "kubernetes", Message: "probe 1 failed", Details: pairsOf("reason", "Unhealthy")},
		{Time: minute(128), Node: "cart", Instance: "cart-c", Kind: "kubernetes", Message: "probe 2 failed", Details: pairsOf("reason", "Unhealthy")},
	}
	b.Objects = []schema.Object{{Time: minute(125), Node: "cart", Kind: "Pod", Name: "cart-c", Fields: pairsOf("phase", "Running")}}
	return b
}

// addRequest takes instances and tenants in turn. A failure is always traced, and a
// success once in 9 times. The link to the west zone takes 30ms from 02:10.
func addRequest(b *schema.Bundle, at int) {
	id, instance, tenant := fmt.Sprint("t", at), "cart-a", []string{"acme", "other"}[at/6%2]
	gap, status, rate := int64(1000), "ok", "9"
	if at/3%2 == 1 {
		instance = "cart-b"
		if at >= 125*60 {
			instance = "cart-c"
		}
		if at >= 130*60 {
			gap = 30000
		}
	}
	line := schema.Log{Time: second(at), Node: "cart", Instance: instance, Level: "info", Attributes: pairsOf("tenant", tenant)}
	switch {
	case instance == "cart-c" && tenant == "acme":
		status, rate = "error", "1"
		line.Level, line.Message = "error", "request failed\nTraceback:\n  File \"price.py\", line 7\nKeyError: 'cents'"
		b.Logs = append(b.Logs, line)
	case instance != "cart-c":
		line.Message = fmt.Sprintf("saved for %s in 1.%ds", tenant, at)
		b.Logs = append(b.Logs, line)
	}
	if at < 128*60 {
		b.Logs = append(b.Logs, schema.Log{Time: second(at), Node: "db", Level: "info", Message: "checkpoint"})
	}
	span := schema.Span{TraceID: id, Start: second(at), Status: status, DurationUS: 5000 + gap}
	root, call, served := span, span, span
	root.SpanID, root.Node, root.Kind, root.Name = "a", "web", "server", "GET /cart"
	root.Attributes = map[string]string{"tenant": tenant, "sample_rate": rate}
	call.SpanID, call.ParentID, call.Node, call.Kind, call.Name, call.Peer = "b", "a", "web", "client", "call", "cart"
	served.SpanID, served.ParentID, served.Node, served.Kind, served.Name = "c", "b", "cart", "server", "Get"
	served.Instance, served.DurationUS = instance, 5000
	b.Traces = append(b.Traces, root, call, served)
}

func TestQueriesReachFormat2(t *testing.T) {
	b := canary()
	for text, parts := range map[string][]string{
		"metrics db":   {"memory: 100MB; from 01:02:00 climbs from 1"},
		"metrics cart": {"cpu (mean of 3 instances): 15%; from 02:05:00 40%", "level: cpu by instance between 10% and 60% (highest: cart-c)"},
		"metrics":      {"web: 1 of 2 series moved, most errors{tenant=acme} 0% to 50% from 02:05:00", "none moved: cart"},

		"metrics cart group_by=version": {"cpu{version=1} (mean of 2 instances): 15%; from 02:05:00 20%", "cpu{cart-c,version=2}: begins 02:05:00, 60%"},
		"metrics web tenant=acme":       {"errors{tenant=acme}: 0%; from 02:05:00 50%"},

		"metrics db view=points start=1970-01-02T01:56:00Z end=1970-01-02T02:02:00Z": {
			"  01:56:00 +2m: 212MB 216MB 220MB\n  02:01:00 +1m: 222MB 224MB\n",
		},

		// 50 failures stand for themselves, and 50 successes for 450.
		"traces cart group_by=version":            {"cart server [version=2]: x100 ~0.833/s 10% failed", "web > cart client [version=1]: x100 ~1.5/s 6ms"},
		"traces cart tenant=acme instance=cart-c": {"server Get: x50 ~0.0833/s 100% failed"},
		"traces cart route=/cart group_by=caller": {"cart server [caller=web]: x200"},
		"traces group_by=tenant":                  {"web [tenant=acme]: x100 ~0.833/s 10% failed"},
		"traces cart view=gaps by=instance_zone":  {"web > cart [instance_zone=west]: x100 ~0.833/s 10% failed 35ms/35ms gap 30ms/30ms (reference x100 "},
		"traces trace_id=t8001":                   {"sample_rate=9 tenant=other", "served on cart-c in 5ms"},
		"logs cart":                               {"Keys for where and group_by: instance, instance_zone, tenant, version, zone", "request failed … KeyError: 'cents' [4 lines]"},
		"logs cart group_by=version":              {"\n  version=2 x50 (reference x25)\n", "\n  version=1 x100 (reference x150)\n"},
		"logs cart level=error view=full":         {"cart-c tenant=acme\n  | request failed\n  | Traceback:\n  |   File \"price.py\", line 7\n  | KeyError"},
		"logs view=templates":                     {"new from 02:05:03, x75 until 02:19:51: cart on cart-c error", "gone after 02:07:57, 20.1/min before: db info: checkpoint", "20.2/min, from 02:05:00 10.1/min: cart info: saved"},
		"events":                                  {"02:05:00-02:06:00 c2 cart canary by basket: Round prices\n00:30:00 c1 db", "cart: Unhealthy x2 until 02:08:00"},
		"events cart":                             {"Unhealthy: probe 2 failed (x2 since 02:07:00)", "cart-b (1 west until 02:05:00)", "team basket"},
		"change C2":                               {"  version=2\n  | - floor(x)\n  | + round(x)\n  | ## Page\n"},
		"events text=floor":                       {"c2 cart"},
		"objects cart":                            {"02:05:00 Pod/cart-c phase=Running"},
		"events changes=c9":                       {"ask for events"},
		"logs cart tenant=acne":                   {`none of these logs has tenant="acne" (want acme, other)`},
		"metrics web group_by=zone":               {`these metrics have no key "zone" (they have tenant)`},
		"logs cart view=gaps":                     {"want templates or full"},
		"logs cart end=1970-01-02T01:00:00Z":      {"the history has only metrics and events"},
	} {
		holds(t, ask(t, b, text).Text, parts...)
	}
}

func TestFiltersApplyToRowsToo(t *testing.T) {
	b := canary()
	for text, want := range map[string]int{
		"metrics cart version=2":                        15,
		"metrics db view=points":                        80,
		"logs cart zone=west level=error":               75,
		"traces cart version=2 tenant=acme":             3 * 75,
		"events":                                        4,
		"events kind=canary":                            1,
		"events start=1970-01-02T02:05:30Z team=basket": 1,
	} {
		if r := ask(t, b, text); query.Rows(r) != want {
			t.Errorf("%s: %d rows, want %d:\n%s", text, query.Rows(r), want, r.Text)
		}
	}
}

func TestAHeadingAsksItsQueryAgain(t *testing.T) {
	b := canary()
	first := ask(t, b, `traces cart route="GET /cart" tenant=acme group_by=zone,version view=gaps`)
	heading, _, _ := strings.Cut(first.Text, "\n")
	if again := ask(t, b, heading); first.Error != "" || !reflect.DeepEqual(first, again) {
		t.Errorf("%s\n%s", first.Text, again.Text)
	}
}

func TestTheFirstObservationOfFormat2PromisesNothing(t *testing.T) {
	b := canary()
	obs := query.Observe(b, "", nil, 10)
	holds(t, obs.Text, "{route=GET /cart}", "The topology may be incomplete", "the id of the listed change", "trace t8100 ")
	lacks(t, strings.ToLower(obs.Text), "healthy", "failed\n", "round prices")
	if obs.History != b.History {
		t.Errorf("history %v", obs.History)
	}
}

func TestTheSameAlertOnAnotherRouteIsNotThePage(t *testing.T) {
	b := canary()
	other := b.Page
	other.Labels = pairsOf("route", "GET /menu")
	b.Alerts = []schema.Alert{other, b.Page}
	_, alerts, _ := strings.Cut(query.Observe(b, "", nil, 10).Text, "## Other alerts (1)\n")
	if line, _, _ := strings.Cut(alerts, "\n"); !strings.Contains(line, "GET /menu") {
		t.Errorf("the other alert is %q", line)
	}
}

func TestTheFirstObservationOfNinetyNodesIsShort(t *testing.T) {
	b, crowd := canary(), crowded(3)
	for i := range 87 {
		n := schema.Node{Name: fmt.Sprint("order-history-", i)}
		for j := range 4 {
			n.Instances = append(n.Instances, schema.Instance{Name: fmt.Sprint(n.Name, j), Host: fmt.Sprint("worker-", j)})
		}
		b.Topology.Nodes = append(b.Topology.Nodes, n)
		b.Topology.Edges = append(b.Topology.Edges, schema.Edge{From: n.Name, To: "cart"}, schema.Edge{From: n.Name, To: "order-history-1"})
	}
	crowd = query.Retime(crowd, func(at schema.Time) schema.Time { return at + minute(130) - minute(0) })
	b.Metrics, b.Logs, b.Alerts = append(b.Metrics, crowd.Metrics...), crowd.Logs, crowd.Alerts
	obs := query.Observe(b, "", strings.Fields(strings.Repeat("connection_pool_leak ", 100)), 10)
	holds(t, obs.Text, "\norder-history-86 calls cart")
	if n := tokens(obs.Text); n > 5000 {
		t.Errorf("%d tokens", n)
	}
}

func TestEvidenceInSlices(t *testing.T) {
	b := canary()
	type labels = map[string]string
	for i, c := range []struct {
		signal   schema.Signal
		node     string
		selector schema.Selector
		want     bool
	}{
		{schema.Traces, "cart", schema.Selector{Labels: labels{"status": "error", "tenant": "acme", "version": "2"}}, true},
		{schema.Traces, "cart", schema.Selector{Labels: labels{"status": "error", "tenant": "other"}}, false},
		{schema.Traces, "cart", schema.Selector{Instance: "cart-b"}, false},
		{schema.Traces, "web", schema.Selector{Above: new(0.034), Labels: labels{"peer": "cart"}}, true},
		{schema.Traces, "web", schema.Selector{Above: new(0.034), Metric: "gaps"}, false},
		{schema.Traces, "web", schema.Selector{Above: new(0.029), Metric: "gaps"}, true},
		{schema.Logs, "cart", schema.Selector{Text: "KeyError", Labels: labels{"version": "2"}}, true},
		{schema.Logs, "cart", schema.Selector{Text: "KeyError", Labels: labels{"version": "1"}}, false},
	} {
		e := schema.Evidence{Signal: c.signal, Node: c.node, Selector: c.selector, Window: b.Incident}
		if got := query.HasEvidence(b, e); got != c.want {
			t.Errorf("case %d: %v", i, got)
		}
	}
}

func TestAShortExportMakesNoLineNew(t *testing.T) {
	b := canary()
	b.Reference.Start = minute(60)
	holds(t, ask(t, b, "logs view=templates").Text, "The logs compared begin at 02:00:00.", "\ngone after 02:07:57, 20.1/min before")
}
