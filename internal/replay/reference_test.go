package replay

import (
	"bytes"
	"maps"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang/snappy"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

var referenceQueries = strings.Split(`up
count by (job) (up == 1)
ALERTS
sum by (service) (rate(http_server_requests_total[1m]))
irate(http_client_requests_total[2m])
increase(db_server_requests_total[3m])
sum by (service) (rate(http_server_request_errors_total[2m])) / sum by (service) (rate(http_server_requests_total[2m]))
histogram_quantile(0.95, sum by (service, le) (rate(http_server_request_duration_seconds_bucket[1m])))
histogram_quantile(0.5, sum without (peer, job, service) (rate(db_client_request_duration_seconds_bucket[2m])))
rate(http_server_request_duration_seconds_sum[1m]) / rate(http_server_request_duration_seconds_count[1m])
http_server_request_duration_seconds_bucket{le=~"0.05|\\+Inf"}
max(topk(3, container_cpu_utilization))
sort_desc(avg by (service) (container_memory_usage) / 2^20)
max_over_time(http_server_request_duration_p95[5m])
quantile_over_time(0.9, container_cpu_utilization{service!~".*a.*"}[4m])
stddev_over_time(http_server_request_rate[3m])
count_over_time(container_memory_utilization[2m])
last_over_time(http_client_request_error_ratio{peer!=""}[1m])
http_server_request_duration_p95 / http_server_request_duration_p95 offset 2m
container_cpu_utilization > bool 0.1
container_cpu_utilization / on (service) group_left sum by (service) (container_cpu_utilization)
up unless ignoring (instance) http_server_request_rate
http_server_request_rate or db_server_request_rate
deriv(container_memory_usage[3m])
predict_linear(container_memory_utilization[5m], 600)
delta(container_network_io[2m]) + idelta(container_network_io[2m])
changes(up[10m]) + ignoring (__name__) resets(k8s_container_restarts[10m])
absent(nonesuch{job="x"})
absent_over_time(ALERTS[1m])
max_over_time(sum(rate(http_server_requests_total[1m]))[4m:25s])
label_replace(up, "pod", "$1", "instance", "(.*)")
count_values("state", up)
count by (__name__) ({__name__=~".+_total"})
clamp_max(round(log2(1 + container_network_io), 0.5), 20)
time() - timestamp(http_server_request_rate)
quantile(0.75, container_cpu_utilization) * scalar(count(up))`, "\n")

// TestAgainstARealPrometheus writes a case's series into Prometheus and puts the
// same queries to both.
func TestAgainstARealPrometheus(t *testing.T) {
	testenv.Need(t, "prometheus")
	clean := simulate(t, slowDatabase, 0)
	t.Run("clean", func(t *testing.T) { compare(t, clean, referenceQueries) })
	// Version 2.34 extrapolates otherwise where a gap meets a counter that is near zero.
	exact := slices.DeleteFunc(slices.Clone(referenceQueries), regexp.MustCompile(`\b(rate|increase)\(`).MatchString)
	t.Run("with gaps", func(t *testing.T) { compare(t, noise.Apply(clean, dataset.Digest(clean), degraded), exact) })
}

func compare(t *testing.T, b *schema.Bundle, queries []string) {
	address := startPrometheus(t)
	b, _ = EndAt(b, time.Now())
	// Version 2 counts a range's left edge, so no scrape may fall on a whole second,
	// as the steps of a subquery do.
	b = query.Retime(b, func(at schema.Time) schema.Time { return at - at%1e6 - 250e3 })
	c := serve(t, b)
	read := strings.Join(queries, " ")
	remoteWrite(t, address, slices.DeleteFunc(c.current.Load().metrics().Select(), func(s scrape.Series) bool {
		name := s.Metric.Get("__name__")
		return !strings.Contains(read, name) && !strings.HasSuffix(name, "_total")
	}))
	ours, theirs := officialClient(t, c.URL()), officialClient(t, address)

	end := b.Incident.End.UTC().Add(-1100 * time.Millisecond)
	steps := v1.Range{Start: b.Reference.Start.UTC().Add(100 * time.Millisecond), End: end, Step: 13 * time.Second}
	compared := 0
	for _, text := range queries {
		var answers [2]map[string]float64
		for i, p := range []v1.API{ours, theirs} {
			instant, _, _, err := p.Query(t.Context(), text, end)
			ranged, _, _, rangeErr := p.QueryRange(t.Context(), text, steps)
			if err != nil || rangeErr != nil {
				t.Fatal(text, err, rangeErr)
			}
			answers[i] = map[string]float64{}
			for _, s := range instant.(model.Vector) {
				answers[i][s.Metric.String()] = float64(s.Value)
			}
			for _, s := range ranged.(model.Matrix) {
				for _, point := range s.Values {
					answers[i][s.Metric.String()+strconv.Itoa(int(point.Timestamp))] = float64(point.Value)
				}
			}
		}
		if len(answers[1]) == 0 || len(answers[0]) != len(answers[1]) {
			t.Errorf("%s: %d points, and Prometheus has %d", text, len(answers[0]), len(answers[1]))
		}
		for _, point := range slices.Sorted(maps.Keys(answers[1])) {
			got, found := answers[0][point]
			want := answers[1][point]
			if compared++; !found || got != want && !(math.Abs(got-want) <= 1e-9*max(math.Abs(want), 1e-3)) && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Errorf("%s: %s is %v, and Prometheus has %v", text, point, got, want)
				break
			}
		}
	}
	t.Logf("%d queries, %d points", len(queries), compared)
}

func startPrometheus(t *testing.T) string {
	free, err := net.Listen("tcp", Loopback)
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	dir, address := t.TempDir(), free.Addr().String()
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	cmd := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address, "--web.enable-remote-write-receiver")
	cmd.Dir, cmd.Stderr = dir, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	for range 600 {
		if response, err := http.Get("http://" + address + "/-/ready"); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return "http://" + address
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	stop()
	t.Fatalf("Prometheus did not start:\n%s", &output)
	return ""
}

// remoteWrite sends a WriteRequest of version 1.0 of that protocol.
func remoteWrite(t *testing.T, address string, all []scrape.Series) {
	field := func(to []byte, number protowire.Number, data []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(to, number, protowire.BytesType), data)
	}
	var request []byte
	for _, s := range all {
		var series []byte
		s.Metric.Range(func(l labels.Label) {
			series = field(series, 1, field(field(nil, 1, []byte(l.Name)), 2, []byte(l.Value)))
		})
		for _, p := range s.Points() {
			sample := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), math.Float64bits(p.F))
			series = field(series, 2, protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(p.T)))
		}
		request = field(request, 1, series)
	}
	response, err := http.Post(address+"/api/v1/write", "application/x-protobuf", bytes.NewReader(snappy.Encode(nil, request)))
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusNoContent {
		t.Fatal("remote write:", response.Status)
	}
}
