//go:build slow

package main

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// startServer runs a program in a folder with these files, until ready answers.
func startServer(t *testing.T, files map[string]string, ready string, command ...string) {
	testenv.Need(t, command[0])
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = t.TempDir(), &log, append(os.Environ(), "JAEGER_DISABLED=true")
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The test's context has killed it.
		if t.Failed() {
			t.Logf("%s said:\n%.2000s", command[0], log.String())
		}
	})
	for range 600 {
		if reply, err := http.Get(ready); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal(command[0], "did not start")
}

// exporter serves two pods of cart. One restarts, a series ends, and the queue is deep twice.
func exporter(scrapes *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		n := scrapes.Add(1)
		fmt.Fprintln(w, "# TYPE http_requests_total counter\n# TYPE accepted counter\n# TYPE pool_total gauge")
		fmt.Fprintf(w, "http_requests_total{pod=\"cart-0\",code=\"200\"} %d\n", 9000+n*n)
		fmt.Fprintf(w, "http_requests_total{pod=\"cart-0\",code=\"500\"} %d\n", 9000+n)
		fmt.Fprintf(w, "http_requests_total{pod=\"cart-1\",code=\"200\"} %d\n", 9000+7*(n%30))
		fmt.Fprintf(w, "accepted %d\npool_total %d\n", 9000+3*n, n)
		fmt.Fprintln(w, "# TYPE wait_seconds histogram")
		for i, le := range []string{"0.1", "0.5", "+Inf"} {
			fmt.Fprintf(w, "wait_seconds_bucket{le=%q} %d\n", le, 9000+n*int64(1+i*i*4))
		}
		fmt.Fprintf(w, "wait_seconds_count %d\nwait_seconds_sum %d\n", 9000+17*n, 9000+2*n)
		fmt.Fprintf(w, "queue_depth %d\n", n%25+max(0, n-45)*100)
		if n < 35 {
			fmt.Fprintf(w, "old_workers %d\n", n)
		}
	}
}

const alertRules = `groups:
- name: cart
  rules:
  - {alert: Brief, expr: queue_depth > 12 < 25, labels: {severity: warning}}
  - {alert: Deep, expr: queue_depth > 99, labels: {severity: critical}, annotations: {summary: The queue is deep}}
`

var faithfulQueries = []string{
	`up`, `http_requests_total{pod="cart-0"}`, `{namespace="shop", __name__=~"wait.*"}`, `old_workers`,
	`sum by (service_name, code) (rate(http_requests_total{namespace="shop"}[4s]))`,
	`sum by (pod) (increase(http_requests_total[5s]))`, `irate(accepted[3s])`, `resets(http_requests_total[6s])`,
	`histogram_quantile(0.9, sum by (le) (rate(wait_seconds_bucket{service_name="cart"}[4s])))`,
	`rate(wait_seconds_sum[3s]) / rate(wait_seconds_count[3s])`, `max_over_time(queue_depth[5s])`,
	`count by (__name__) ({__name__=~".+"})`, `ALERTS{alertstate="firing"}`, `scrape_samples_scraped`,
}

func TestCaptureOfReplayedSuitesKeepsTheirDiagnoses(t *testing.T) {
	t.Run("classic", func(t *testing.T) { recapture(t, "classic", "12") })
	t.Run("production", func(t *testing.T) { recapture(t, "production", "4") })
}

// TestCaptureThroughKubectl is run by scripts/slow.sh capture.
func TestCaptureThroughKubectl(t *testing.T) {
	testenv.Need(t, "kubectl")
	original, captured := filepath.Join(t.TempDir(), "original"), filepath.Join(t.TempDir(), "captured")
	succeed(t, "generate", "--output", original, "--suite", "production", "--count", "1")
	bundles, _ := casesOf(t, original)
	b := bundles[0]
	for _, variable := range replayed(t, b).Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	var namespaces []string
	for _, o := range b.Objects {
		if o.Namespace != "" && !slices.Contains(namespaces, o.Namespace) {
			namespaces = append(namespaces, o.Namespace)
		}
	}
	sources := fmt.Sprintf("root_cause: []\nsources: {prometheus: {match: kube_pod_info}, kubernetes: {context: replay, objects: true, namespaces: [%s]}}\n",
		strings.Join(namespaces, ", "))
	t.Log(succeed(t, "capture", writeIncident(t, b.Case, sources), "--output", captured))
	bundles, _ = casesOf(t, captured)
	if got, want := deployments(bundles[0]), deployments(b); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got the deployments %v, want %v", got, want)
	}
	for _, e := range bundles[0].Events {
		if e.Kind == schema.EventDeployment && e.ID != "" && e.Node != "" {
			return
		}
	}
	t.Errorf("no rollout is among %d events", len(bundles[0].Events))
}

func deployments(b *schema.Bundle) (names []string) {
	for _, o := range b.Objects {
		if o.Kind == "Deployment" {
			names = append(names, o.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TestCaptureFromRealServers is run by scripts/slow.sh capture.
func TestCaptureFromRealServers(t *testing.T) {
	prometheus, alertmanager, jaeger := freeAddress(t), freeAddress(t), freeAddress(t)
	zipkin, collector := freeAddress(t), freeAddress(t)
	startServer(t, map[string]string{"c.yml": "route: {receiver: none}\nreceivers: [{name: none}]"}, "http://"+alertmanager+"/-/ready",
		"prometheus-alertmanager", "--config.file=c.yml", "--storage.path=.", "--web.listen-address="+alertmanager, "--cluster.listen-address=")
	command := []string{
		"jaeger-all-in-one", "--query.http-server.host-port=" + jaeger, "--collector.zipkin.host-port=" + zipkin,
		"--collector.grpc-server.host-port=" + collector, "--reporter.grpc.host-port=" + collector,
	}
	for _, unused := range []string{"admin.http.", "collector.http-server.", "http-server.", "query.grpc-server.",
		"processor.jaeger-binary.server-", "processor.jaeger-compact.server-", "processor.zipkin-compact.server-"} {
		command = append(command, "--"+unused+"host-port="+freeAddress(t))
	}
	startServer(t, nil, "http://"+jaeger+"/api/services", command...)

	var scrapes atomic.Int64
	target := httptest.NewServer(exporter(&scrapes))
	defer target.Close()
	config := fmt.Sprintf(`global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [rules.yml]
alerting: {alertmanagers: [static_configs: [targets: [%q]]]}
scrape_configs: [{job_name: pods, static_configs: [{targets: [%q], labels: {service_name: cart, namespace: shop}}]}]
`, alertmanager, target.Listener.Addr())
	// So few samples are allowed that a capture has to page.
	startServer(t, map[string]string{"c.yml": config, "rules.yml": alertRules}, "http://"+prometheus+"/-/ready",
		"prometheus", "--config.file=c.yml", "--web.listen-address="+prometheus, "--query.max-samples=100")
	start := time.Now().Truncate(time.Second)
	for deadline := start.Add(3 * time.Minute); scrapes.Load() < 60; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Prometheus does not scrape")
		}
	}
	end := time.Now().Truncate(time.Second).Add(-time.Second)
	const traces = 700
	sendTraces(t, zipkin, traces, start, end)

	middle := schema.TimeOf(start.Add(end.Sub(start) / 2))
	c := schema.Case{
		Reference: schema.Window{Start: schema.TimeOf(start), End: middle}, Incident: schema.Window{Start: middle, End: schema.TimeOf(end)},
		Page: schema.Alert{Time: schema.TimeOf(end), Node: "cart", Name: "Deep"},
	}
	file := writeIncident(t, c, fmt.Sprintf("root_cause: cart\nsources: {prometheus: 'http://%s', alertmanager: 'http://%s', jaeger: 'http://%s'}\n",
		prometheus, alertmanager, jaeger))
	output := filepath.Join(t.TempDir(), "cases")
	t.Log(succeed(t, "capture", file, "--estimate"), succeed(t, "capture", file, "--output", output))
	bundles, _ := casesOf(t, output)
	b := bundles[0]

	var names, alerts []string
	for _, s := range b.Metrics {
		names = append(names, s.Name)
	}
	for _, a := range b.Alerts {
		alerts = append(alerts, fmt.Sprint(a.Name, " ended: ", a.End != 0))
	}
	got := fmt.Sprintf("%d spans, %v; %q; %q; %s", len(b.Traces), b.Topology.Edges, b.Page.Summary, alerts, strings.Join(names, " "))
	for _, want := range []string{
		fmt.Sprintf("%d spans, [{web cart}]", 2*traces), "The queue is deep", "Brief ended: true", "accepted.rate", "pool_total queue", "wait_seconds.p95",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	compareAnswers(t, "http://"+prometheus, replayed(t, b).URL(), end)
}

// sendTraces spreads calls from web to cart over a stretch, and waits for Jaeger to store them.
func sendTraces(t *testing.T, zipkin string, n int, start, end time.Time) {
	var spans []string
	for i := range n {
		at := start.Add(end.Sub(start) * time.Duration(i) / time.Duration(n)).UnixMicro()
		const span = `{"traceId": "%016x", "id": "%016x", %s"name": "get", "timestamp": %d, "duration": %d, "localEndpoint": {"serviceName": %q}}`
		spans = append(spans,
			fmt.Sprintf(span, i+1, 1, "", at, 900, "web"),
			fmt.Sprintf(span, i+1, 2, `"parentId": "0000000000000001", `, at+100, 700, "cart"))
	}
	reply, err := http.Post("http://"+zipkin+"/api/v2/spans", "application/json", strings.NewReader("["+strings.Join(spans, ",")+"]"))
	if err != nil || reply.StatusCode != http.StatusAccepted {
		t.Fatal(reply, err)
	}
	reply.Body.Close()
	time.Sleep(3 * time.Second)
}

func compareAnswers(t *testing.T, source, replay string, end time.Time) {
	ask := func(address, query string, at time.Time) model.Vector {
		client, _ := api.NewClient(api.Config{Address: address})
		value, _, _, err := v1.NewAPI(client).Query(t.Context(), query, at)
		if err != nil {
			t.Fatal(query, err)
		}
		vector := value.(model.Vector)
		sort.Sort(vector)
		return vector
	}
	// Version 2 counts a range's left edge, so no query may fall on a scrape.
	scrape := time.UnixMilli(int64(math.Round(float64(ask(source, "timestamp(up)", end)[0].Value) * 1000)))
	compared := 0
	for _, query := range faithfulQueries {
		series := 0
		for before := time.Second; before < 22*time.Second; before += time.Second {
			at := scrape.Add(-before + 237*time.Millisecond)
			want, got := ask(source, query, at), ask(replay, query, at)
			alike := len(got) == len(want)
			for i := 0; alike && i < len(want); i++ {
				gap := math.Abs(float64(got[i].Value - want[i].Value))
				alike = got[i].Metric.Equal(want[i].Metric) && gap <= 1e-9*cmp.Or(math.Abs(float64(want[i].Value)), 1)
			}
			if !alike {
				t.Errorf("%s, %s before the end:\n got %v\nwant %v", query, before, got, want)
				break
			}
			series, compared = series+len(want), compared+1
		}
		if series == 0 {
			t.Errorf("%s matches nothing", query)
		}
	}
	t.Logf("%d answers to %d queries are the same on Prometheus and on the replay", compared, len(faithfulQueries))
}
