package replay

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// rollout has an hour of history, and then runs from 09:00 to 09:09:45. At 09:05 a
// release of cart replaces the pod cart-aa-1 with cart-bb-1, which is slow, fails
// the route /add, and is killed for its memory at 09:08.
func rollout() *schema.Bundle {
	b := &schema.Bundle{Case: sample().Case}
	start, end := b.Reference.Start, b.Incident.End
	release, killed := start.Add(5*time.Minute), start.Add(8*time.Minute)
	b.Format, b.History = 2, schema.Window{Start: start.Add(-time.Hour), End: start.Add(-15 * time.Second)}
	b.Topology = schema.Topology{Nodes: []schema.Node{
		{Name: "cart", Kind: schema.Service, Namespace: "shop", Team: "basket", Instances: []schema.Instance{
			{Name: "cart-aa-1", Host: "host-1", Version: "1.0", End: release},
			{Name: "cart-aa-2", Host: "host-1", Version: "1.0"},
			{Name: "cart-bb-1", Host: "host-1", Version: "1.1", Start: release},
		}},
		{Name: "host-1", Kind: schema.Host},
	}}
	b.Settings = schema.NodeSettings{"cart": {"CPU_LIMIT_MILLICORES": 500.0, "MEMORY_LIMIT_MB": 256.0}}
	add := func(instance, route, name, unit string, before, after float64) {
		s := schema.Series{Node: "cart", Instance: instance, Name: name, Unit: unit}
		if route != "" {
			s.Labels = map[string]string{schema.KeyRoute: route}
		}
		for at := b.History.Start; at <= end; at = at.Add(map[bool]time.Duration{true: 2 * time.Minute, false: 15 * time.Second}[at < start]) {
			if v := map[bool]float64{true: before, false: after}[at < release]; v >= 0 {
				s.Times, s.Values = append(s.Times, at), append(s.Values, v)
			}
		}
		b.Metrics = append(b.Metrics, s)
	}
	const rate, errors, p95 = "http.server.request.rate", "http.server.request.error_ratio", "http.server.request.duration.p95"
	add("", "", rate, "{request}/s", 20, 20)
	add("", "", errors, "1", 0, 0.1)
	add("", "", p95, "s", 0.02, 0.4)
	add("", "POST /add", rate, "{request}/s", 5, 5)
	add("", "POST /add", errors, "1", 0, 0.4)
	add("", "GET /show", rate, "{request}/s", 15, 15)
	add("", "GET /show", errors, "1", 0, 0)
	for pod, v := range map[string][6]float64{
		"cart-aa-1": {10, -1, 0, -1, 0.02, -1}, "cart-aa-2": {10, 10, 0, 0, 0.02, 0.02}, "cart-bb-1": {-1, 10, -1, 0.2, -1, 0.45},
	} {
		add(pod, "", rate, "{request}/s", v[0], v[1])
		add(pod, "", errors, "1", v[2], v[3])
		add(pod, "", p95, "s", v[4], v[5])
		add(pod, "", "container.cpu.utilization", "1", v[0]/25, v[1]/25)
		add(pod, "", "container.memory.usage", "By", v[0]*(10<<20), v[1]*(10<<20))
	}
	b.Events = []schema.Event{
		{Time: release, Node: "cart", Kind: schema.EventDeployment, ID: "chg-1", Message: "Cache the basket"},
		{Time: killed, Node: "cart", Instance: "cart-bb-1", Kind: schema.EventRestart, Message: "container restarted"},
	}
	object := func(kind, name string, from, until schema.Time, pairs ...string) {
		fields := map[string]string{}
		for pair := range slices.Chunk(pairs, 2) {
			fields[pair[0]] = pair[1]
		}
		b.Objects = append(b.Objects, schema.Object{Time: from, End: until, Node: "cart", Kind: kind, Namespace: "shop", Name: name, Fields: schema.PairsOf(fields)})
	}
	object("ReplicaSet", "cart-aa", b.History.Start, 0, "revision", "7", "version", "1.0")
	object("ReplicaSet", "cart-bb", release, 0, "revision", "8", "version", "1.1", "change", "chg-1")
	object("Pod", "cart-bb-1", release, killed, "restarts", "0")
	object("Pod", "cart-bb-1", killed, 0, "restarts", "1", "last_exit", "OOMKilled")
	object("HorizontalPodAutoscaler", "cart", b.History.Start, 0, "min", "2", "max", "4", "target", "70", "replicas", "2")
	for at, message := range map[schema.Time]string{killed - 1e6: "allocating\nat cart.Add", killed + 1e6: "started"} {
		b.Logs = append(b.Logs, schema.Log{Time: at, Node: "cart", Instance: "cart-bb-1", Level: "error", Message: message})
	}
	b.Page = schema.Alert{Time: release.Add(time.Minute), Node: "cart", Name: "HighErrorRate", Summary: "more than 5% of requests fail", Metric: errors}
	b.Telemetry = b.Sorted()
	return b
}

// values gives the result of an instant query in the order of its labels, to two digits.
func (c client) values(query string, parameters ...string) string {
	c.Helper()
	found := decode[struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}](c, c.get("/api/v1/query", append(parameters, "query", query)...))
	var lines []string
	for _, s := range found.Data.Result {
		v, _ := strconv.ParseFloat(s.Value[1].(string), 64)
		var names []string
		for _, key := range sortedKeys(s.Metric) {
			names = append(names, s.Metric[key])
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %.2g", strings.Join(names, " "), math.Round(v*1e4)/1e4)))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestTheStackAgreesWithTheBundle(t *testing.T) {
	c := serve(t, rollout())
	const count, buckets = "http_server_request_duration_seconds_count", "http_server_request_duration_seconds_bucket"
	const failed = `{http_response_status_code="500"}`
	for query, want := range map[string]string{
		"sum(rate(" + count + "[1m]))":                                                        "20",
		"sum(rate(http_server_requests_total[1m]))":                                           "20",
		"sum(http_server_request_rate)":                                                       "20",
		"sum(rate(traces_spanmetrics_calls_total[1m]))":                                       "20",
		"sum by (route) (route_http_server_request_rate)":                                     "GET /show 15, POST /add 5",
		"sum by (http_request_method, http_route) (rate(" + count + "[1m]))":                  "GET /show 15, POST /add 5",
		"sum by (pod) (rate(" + count + "[1m]))":                                              "cart-aa-2 10, cart-bb-1 10",
		"sum by (pod, http_route) (rate(" + count + failed + "[1m])) > 0.001":                 "/add cart-bb-1 2",
		"histogram_quantile(0.95, sum by (le) (rate(" + buckets + "[1m])))":                   "0.4",
		"sum by (namespace) (rate(container_cpu_usage_seconds_total[1m]))":                    "shop 0.4",
		"sum by (node) (node_memory_MemTotal_bytes - node_memory_MemFree_bytes) / 2^20 / 100": "host-1 2",
		"sum by (pod) (increase(kube_pod_container_status_restarts_total[3m])) > bool 0":      "cart-aa-2 0, cart-bb-1 1",
		"sum by (pod, reason) (kube_pod_container_status_last_terminated_reason)":             "cart-bb-1 OOMKilled 1",
		"sum by (namespace) (namespace_cpu:kube_pod_container_resource_limits:sum)":           "shop 1",
		"sum(kube_deployment_status_replicas_updated)":                                        "1",
		"sum(kube_horizontalpodautoscaler_spec_max_replicas)":                                 "4",
		"histogram_quantile(0.95, sum by (le, pod) (rate(" + buckets + "[1m]))) > bool 0.4":   "cart-aa-2 0, cart-bb-1 1",
	} {
		equal(t, query, c.values(query), want)
	}
	// The history's points are two minutes apart, and must not show a seam or a gap.
	for _, at := range []string{"08:30:50", "08:59:10", "09:00:20"} {
		for query, want := range map[string]string{
			"sum(rate(" + count + "[1m]))": "20", "sum(http_server_request_rate)": "20", "count by (pod) (kube_pod_info)": "cart-aa-1 1, cart-aa-2 1",
		} {
			equal(t, at+" "+query, c.values(query, "time", "2026-01-05T"+at+"Z"), want)
		}
	}
}

func TestLiveRowsAreThoseOfTheTables(t *testing.T) {
	b := rollout()
	b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: "db", Kind: schema.Database})
	add := func(name, unit string, labels map[string]string, m schema.Meaning, value float64) {
		b.Metrics = append(b.Metrics, schema.Series{
			Node: "db", Name: name, Unit: unit, Labels: labels, Meaning: m, Times: []schema.Time{b.Incident.End}, Values: []float64{value},
		})
	}
	add("dead", "1", nil, schema.Meaning{Measure: schema.MeasureDeadRows, Statistic: schema.Share}, 0.2)
	for route, rows := range map[string]float64{"SELECT a": 10, "SELECT b": 30} {
		add("rows", "{row}", map[string]string{schema.KeyRoute: route}, schema.Meaning{Measure: schema.MeasureOther, Statistic: schema.Level}, rows)
	}
	c := serve(t, b)
	equal(t, "live", c.values("sum(pg_stat_user_tables_n_live_tup)"), "40")
	equal(t, "dead", c.values("sum(pg_stat_user_tables_n_dead_tup)"), "10")
}

func TestARuleHasAnExpressionThatFires(t *testing.T) {
	c := serve(t, rollout())
	rule := decode[struct {
		Data struct {
			Groups [1]struct{ Rules [1]struct{ Query string } }
		}
	}](t, c.get("/api/v1/rules")).Data.Groups[0].Rules[0].Query
	equal(t, rule, []string{c.values(rule), c.values(rule, "time", "2026-01-05T09:04:00Z")}, []string{"0.1", ""})
}

func TestAUsersOwnStack(t *testing.T) {
	c := listen(t)
	var err error
	c.Stack, err = stack.Parse("own.yaml", []byte(`
streams: {application: "{team}/{node}"}
metrics:
  - for: pod
    labels: {application: "{node}"}
    series: [{name: memory_mb, value: "memory:level / 1048576 / 100"}, {name: absent, value: "lock_wait:mean"}]
  - for: requests
    series: [{name: took_ms, histogram: ms, buckets: [100, 1000]}]`))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Open(rollout(), nil)()
	equal(t, "pods with the same labels add up", c.values("sum by (application) (memory_mb)"), "cart 2")
	equal(t, "buckets", c.values(`sum by (le) (rate(took_ms_bucket{le!="100.0"}[1m]))`), "+Inf 20, 1000.0 20")
	equal(t, "the default's names", c.values("kube_pod_info or absent"), "")
	equal(t, "the case's own", c.values("sum(rate(http_server_request_duration_seconds_count[1m]))"), "20")
	equal(t, "logs", strings.Count(c.get("/loki/api/v1/query_range", "query", `{application="basket/cart", level="error"}`), "started"), 1)
}

func TestAnImportIsServedAsItWasExported(t *testing.T) {
	b := sample()
	times := b.Metrics[0].Times[37:]
	b.Exported = []schema.Series{{
		Node: "cart", Name: "hits_total", Labels: map[string]string{"pod": "cart-0"}, Meaning: schema.Meaning{Statistic: schema.Total},
		Times: times, Values: []float64{90, 120, 15},
	}}
	b.Logs = []schema.Log{{
		Time: times[0], Node: "cart", Message: "hello", Stream: schema.PairsOf(map[string]string{"job": "checkout"}),
		Attributes: schema.PairsOf(map[string]string{"user.id": "7"}),
	}}
	c := serve(t, b)
	sameJSON(t, c.get("/api/v1/label/__name__/values"), `{"status":"success","data":["ALERTS","hits_total"]}`)
	equal(t, "a reset", c.values("irate(hits_total[1m])"), "cart-0 1")
	sameJSON(t, c.get("/loki/api/v1/query_range", "query", `{job="checkout"}`), `{"status":"success","data":{"resultType":"streams",
		"result":[{"stream":{"job":"checkout","user_id":"7"},"values":[["1767604155000000000","hello"]]}],"stats":{"summary":{"totalEntriesReturned":1}}}}`)
}

func TestAnImportsSpansKeepTheirResource(t *testing.T) {
	b := sample()
	b.Traces = b.Traces[:1]
	b.Traces[0].Node, b.Traces[0].Instance = b.Topology.Nodes[0].Name, "one"
	resource := schema.PairsOf(map[string]string{"deployment.environment": "prod"})
	b.Topology.Nodes[0].Instances = append(b.Topology.Nodes[0].Instances, schema.Instance{Name: "one", Resource: resource})
	c := serve(t, b)
	for environment, want := range map[string]int{"prod": 1, "test": 0} {
		found := c.get("/tempo/api/search", "q", fmt.Sprintf("{resource.deployment.environment=%q}", environment))
		equal(t, environment, strings.Count(found, "traceID"), want)
	}
}

func TestLokiIndex(t *testing.T) {
	c := serve(t, rollout())
	const selector = `{service_name="cart", detected_level="error"}`
	sameJSON(t, c.get("/loki/api/v1/index/stats", "query", selector), `{"streams":1,"chunks":1,"entries":2,"bytes":29}`)
	sameJSON(t, c.get("/loki/api/v1/index/volume", "query", selector, "targetLabels", "pod"), `{"status":"success","data":{"resultType":"vector",
		"result":[{"metric":{"pod":"cart-bb-1"},"value":[1767604185,"29"]}],"stats":{"summary":{"totalEntriesReturned":1}}}}`)
	equal(t, "{}", strings.Contains(c.get("/loki/api/v1/series", "match[]", "{}"), `"pod":"cart-aa-2"`), true)
}

func TestTheLastFiveMinutesStayThoseOfTheIncident(t *testing.T) {
	c := serve(t, sample())
	rec := c.current.Load()
	ask := func(late time.Duration) []string {
		rec.opened = time.Now().Add(-late)
		end := rec.now.Add(late)
		start := end.Add(-5 * time.Minute)
		if late == 0 {
			end = end.Add(skew)
		}
		in := func(unit time.Duration, from, to string, more ...string) []string {
			return append(more, from, fmt.Sprint(start.UnixNano()/int64(unit)), to, fmt.Sprint(end.UnixNano()/int64(unit)))
		}
		series, _, _ := strings.Cut(c.get("/api/v1/query_range", in(time.Second, "start", "end", "query", "up", "step", "15")...), `]]}]}`)
		return []string{
			series,
			c.get("/loki/api/v1/query_range", in(1, "start", "end", "query", `{level="error"}`)...),
			c.get("/api/traces", in(time.Microsecond, "start", "end", "service", "cart")...),
			c.get("/tempo/api/search", in(time.Second, "start", "end", "limit", "50")...),
			c.get("/grafana/api/annotations", in(time.Millisecond, "from", "to")...),
		}
	}
	// HolmesGPT turns its Loki tools off if it cannot ask for the last second.
	rec.opened = time.Now().Add(-10 * time.Second)
	c.get("/loki/api/v1/query_range", "query", `{job="x"}`, "start", "2026-01-05T09:09:54Z", "end", "2026-01-05T09:09:55Z")
	prompt := ask(0)
	for i, late := range ask(time.Hour) {
		if late != prompt[i] || len(late) < 100 {
			t.Errorf("after an hour: got %.300s, want %.300s", late, prompt[i])
		}
	}
}

func TestMissingNamesAreRecorded(t *testing.T) {
	for _, r := range []struct{ path, query, want string }{
		{"/api/v1/query", "container_cpu_usage_total", "container_cpu_usage_total container_cpu_usage_seconds_total"},
		{"/api/v1/query", `kube_pod_info{pod_name="x"}`, "the label pod_name pod_ip"},
		{"/api/v1/query", `kube_pod_info{namespace="prod"}`, `namespace="prod" shop`},
		{"/loki/api/v1/query_range", `{app="carts"}`, `app="carts" cart`},
		{"/loki/api/v1/query_range", `{app="cart"} | unpack`, "Loki unpack"},
		{"/tempo/api/searches", "", "Tempo /api/searches /api/search"},
		// These find nothing because nothing of the kind happened.
		{"/api/v1/query", `kube_pod_container_status_waiting_reason{reason="ImagePullBackOff"}`, ""},
		{"/api/v1/query", `kube_pod_info > 1`, ""},
		{"/loki/api/v1/query_range", `{app="cart", level="warn"}`, ""},
	} {
		c, b := listen(t), rollout()
		budget := transport.NewBudget(b, 1)
		shut := c.Open(b, transport.NewMeter(budget))
		c.do("GET", r.path, "query", r.query)
		shut()
		var trial schema.Trial
		budget.Finish(&trial)
		got := ""
		for _, m := range trial.Replay.Missing {
			got += m.Name + " " + strings.Join(m.Nearest, " ")
		}
		if !strings.HasPrefix(got, r.want) || (got == "") != (r.want == "") || trial.Replay.Queries != 1 {
			t.Errorf("%s: got %q of %+v, want %q", r.query, got, trial.Replay, r.want)
		}
	}
}
