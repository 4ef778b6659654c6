package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// scraped is a series of Prometheus, with a point every ten seconds from nine on.
func scraped(name, labels string, values ...float64) string {
	var samples []string
	for i, v := range values {
		samples = append(samples, fmt.Sprintf(`[%d, "%g"]`, nine+10*i, v))
	}
	metric := pairs("__name__", name).Map()
	return fmt.Sprintf(`{"metric": %s, "values": [%s]}`+"\n", schema.PairsOf(union(metric, labelsIn(labels))), strings.Join(samples, ","))
}

func TestWhichSeriesAreCounters(t *testing.T) {
	const cart = `job="cart"`
	f := files{"m.json": scraped("wait_seconds_count", cart, 100, 110) + scraped("size_bytes_sum", cart, 0, 50) +
		scraped("thread_count", cart, 7, 8) + scraped("accepted", cart, 1, 2, 3, 4, 5, 6) +
		scraped("sessions_total", cart, 9, 8, 9, 8, 9, 8)}
	c, report := incident(t, "", f)
	same(t, "guessed", points(c.Metrics), []string{
		"cart accepted 0=1 10=2 20=3 30=4 40=5 50=6", "cart sessions_total 0=9 10=8 20=9 30=8 40=9 50=8",
		"cart size_bytes_sum.rate 10=5", "cart thread_count 0=7 10=8", "cart wait_seconds_count.rate 10=1",
	})
	says(t, report.Warnings, "accepted only rise", "sessions_total are named as counters but often fall")

	c, _ = incident(t, "metrics: {accepted: {type: counter, measure: outcomes, worse: lower}}", f)
	same(t, "told", points(c.Metrics)[0], "cart accepted.rate 10=0.1 20=0.1 30=0.1 40=0.1 50=0.1")
	same(t, "meaning", c.Metrics[0].Meaning, schema.Meaning{Measure: "outcomes", Statistic: schema.Rate, Worse: schema.Lower})
}

func TestAnExportersRowsBelongToWhatItMeasures(t *testing.T) {
	const (
		kubelet = `job="kubelet", service="mon-kubelet", `
		state   = `job="kube-state-metrics", service="mon-kube-state-metrics", `
		pod     = `pod="shop-cart-7d9f8b6c5-x2k4q"`
	)
	c, report := incident(t, "", files{"m.json": scraped("inflight", `service="cart", `+pod, 1) +
		scraped("memory", kubelet+`container="server", `+pod, 2) +
		scraped("memory", kubelet+`container="db", pod="orders-db-0"`, 3) +
		scraped("replicas", state+`deployment="shop-cart", container="kube-state-metrics", pod="mon-kube-state-metrics-5c4b9f7d8-b2c4d"`, 4) +
		scraped("load", `job="node-exporter", instance="host-a:9100"`, 5) +
		scraped("info", state+`node="host-a", namespace="shop", `+pod, 1) +
		scraped("namespaces", state, 6)})
	var got []string
	for _, s := range c.Metrics {
		got = append(got, s.Node+" "+s.Name)
	}
	same(t, "series", got, []string{"cart inflight", "cart info", "cart memory", "cart replicas", "host-a load", "orders-db memory"})
	host, _ := c.Topology.Node("host-a")
	cart, _ := c.Topology.Node("cart")
	same(t, "a host, and series for the replay", []any{host.Kind, len(c.Exported)}, []any{schema.Host, 7})
	same(t, "where cart runs", []string{cart.Namespace, cart.Instances[0].Host}, []string{"shop", "host-a"})
	same(t, "labels for agents", c.Metrics[2].Labels, map[string]string{"container": "server"})
	says(t, report.Warnings, "only the replay has namespaces")
}

func TestSeriesAreKeptAsExported(t *testing.T) {
	c, _ := incident(t, "", files{"cpu.json": prometheusRange, "m.csv": someMetrics})
	same(t, "series", points(c.Exported), []string{
		"cart/cart-1 cpu map[code:200 instance:cart-1 job:cart pod:cart-1 service:cart] 60.5=1.5",
		"cart hits_total map[service:cart] 0=100 10=150 20=20",
		"cart latency map[job:cart service:cart] -60=1 60=2",
		"web wait_bucket map[le:+Inf service:web] 0=0 10=100",
		"web wait_bucket map[le:1 service:web] 0=0 10=50",
		"web wait_bucket map[le:3 service:web] 0=0 10=100",
	})
	same(t, "a counter", c.Exported[1].Meaning.Statistic, schema.Total)
	c, _ = incident(t, "", files{"m.csv": someMetrics})
	same(t, "of plain tables", len(c.Exported), 0)
}

// otlpSum is a counter of one of cart's workers.
func otlpSum(worker string, temporality, seconds int, point string) string {
	return fmt.Sprintf(`{"resourceMetrics": [{"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "cart"}},
		{"key": "k8s.pod.name", "value": {"stringValue": "cart-0"}}, {"key": "process.pid", "value": {"intValue": %s}}]},
		"scopeMetrics": [{"metrics": [{"name": "sent", "unit": "By", "sum": {"aggregationTemporality": %d, "isMonotonic": true,
		"dataPoints": [{"startTimeUnixNano": "%d000000000", "timeUnixNano": "%d000000000", %s}]}}]}]}]}`,
		worker, temporality, nine+seconds-10, nine+seconds, point)
}

func TestOTLPGapsWorkersAndDeltas(t *testing.T) {
	c, _ := incident(t, "", files{"m.json": otlpSum("1", 2, 0, `"asInt": 900`) + otlpSum("1", 2, 10, `"asInt": 0, "flags": 1`) +
		otlpSum("1", 2, 20, `"asInt": 920`) + otlpSum("2", 2, 0, `"asInt": 5`) + otlpSum("2", 2, 20, `"asInt": 45`)})
	same(t, "rates", points(c.Metrics), []string{
		"cart/cart-0 sent.rate map[process.pid:1] 20=1", "cart/cart-0 sent.rate map[process.pid:2] 20=2",
	})
	same(t, "exported", points(c.Exported)[0],
		"cart/cart-0 sent_bytes_total map[job:cart k8s_pod_name:cart-0 process_pid:1 service_name:cart] 0=900 20=920")

	c, report := incident(t, "", files{"m.json": otlpSum("1", 1, 10, `"asInt": 30`) + otlpSum("1", 1, 20, `"asInt": 50`)})
	same(t, "rates of deltas", points(c.Metrics), []string{"cart/cart-0 sent.rate 10=3 20=5"})
	same(t, "their total", c.Exported[0].Values, []float64{30, 80})
	says(t, report, "read 2 points, kept 2")
}

func TestAlertsThatHaveEndedComeFromPrometheus(t *testing.T) {
	const rule = `"__name__": "ALERTS", "alertname": "Lag", "severity": "page", "job": "cart", "alertstate": `
	series := func(state string, seconds ...int) string {
		var samples []string
		for _, s := range seconds {
			samples = append(samples, fmt.Sprintf(`[%d, "1"]`, nine+s))
		}
		return fmt.Sprintf(`{"metric": {%s"%s"}, "values": [%s]}`, rule, state, strings.Join(samples, ","))
	}
	c, _ := incident(t, "", files{"a.json": series("pending", 0) + series("firing", 30, 60, 90, 1770, 1800), "m.csv": someMetrics})
	lag := schema.Alert{Time: at(30), End: at(120), Node: "cart", Name: "Lag", Severity: "page", Labels: pairs("job", "cart")}
	again := lag
	again.Time, again.End = at(1770), 0
	same(t, "alerts", c.Alerts, []schema.Alert{lag, c.Page, again})
	same(t, "series", len(c.Metrics), 1)
}
