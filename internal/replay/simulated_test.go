package replay

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

var degraded = schema.Condition{NoiseLevel: 0.3, MissingRatio: 0.2}

// slowDatabase is a small case in which nothing stops.
var slowDatabase = suite.Recipe{Scenarios: []string{"db_slow_queries_missing_index"}}

func simulate(t testing.TB, r suite.Recipe, i int) *schema.Bundle {
	r.Seed = suite.DefaultSeed
	s, err := suite.New(r)
	if err != nil {
		t.Fatal(err)
	}
	incident, err := s.Case(t.Context(), i)
	if err != nil {
		t.Fatal(err)
	}
	return incident.Bundle
}

// readBack asks PromQL for every request metric of b at every scrape, from the
// derived counters and buckets alone. It adds the relative errors to those of the
// same name: rate, error_ratio, p50, p95 and p99.
func readBack(t testing.TB, b *schema.Bundle, errs map[string][]float64) {
	p := officialClient(t, serve(t, b).URL())
	type key struct {
		node, instance, peer string
		at                   schema.Time
	}
	// A point is left out if the bundle lacks the rate to weigh it by.
	rates := map[key]bool{}
	for _, s := range b.Metrics {
		for i, at := range s.Times {
			if strings.HasSuffix(s.Name, ".request.rate") && s.Values[i] > 0 {
				rates[key{s.Node, s.Instance, s.Labels["peer"], at}] = true
			}
		}
	}
	first := b.Metrics[0].Times[0]
	for _, s := range b.Metrics {
		first = min(first, s.Times[0])
	}
	answers := map[string]map[key]float64{}
	for _, s := range b.Metrics {
		stem, figure, ok := strings.Cut(s.Name, ".request.")
		if stem = scrape.Name(stem); s.Instance != "" {
			stem = "instance_" + stem
		}
		figure = strings.TrimPrefix(figure, "duration.")
		query := map[string]string{
			"rate":        "irate(STEM_requests_total[30s])",
			"error_ratio": "irate(STEM_request_errors_total[30s]) / irate(STEM_requests_total[30s])",
		}[figure]
		if !ok {
			continue
		} else if query == "" {
			query = "histogram_quantile(0." + figure[1:] + ", sum by (service, instance, peer, le) (irate(STEM_request_duration_seconds_bucket[30s])))"
		}
		if query = strings.ReplaceAll(query, "STEM", stem); answers[query] == nil {
			v, warnings, _, err := p.QueryRange(t.Context(), query, v1.Range{Start: first.UTC(), End: b.Incident.End.UTC(), Step: 15 * time.Second})
			if err != nil || len(warnings) > 0 {
				t.Fatal(query, err, warnings)
			}
			answers[query] = map[key]float64{}
			for _, series := range v.(model.Matrix) {
				for _, point := range series.Values {
					m := series.Metric
					answers[query][key{string(m["service"]), string(m["instance"]), string(m["peer"]), schema.TimeOf(point.Timestamp.Time())}] = float64(point.Value)
				}
			}
		}
		for i, at := range s.Times {
			k := key{s.Node, s.Instance, s.Labels["peer"], at}
			// The first bucket holds all that is faster than 0.1 ms.
			if got, ok := answers[query][k]; ok && rates[k] && (s.Unit != "s" || s.Values[i] >= 1e-4) {
				errs[figure] = append(errs[figure], math.Abs(got-s.Values[i])/max(s.Values[i], 1e-4))
			}
		}
	}
}

func within(errs []float64, limit float64) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(errs), func(e float64) bool { return !(e <= limit) }))) / float64(len(errs))
}

func TestDerivedSeriesGiveTheBundlesOwnFigures(t *testing.T) {
	clean := simulate(t, slowDatabase, 0)
	for _, b := range []*schema.Bundle{clean, noise.Apply(clean, dataset.Digest(clean), degraded)} {
		errs := map[string][]float64{}
		readBack(t, b, errs)
		for figure, want := range map[string][2]float64{
			"rate": {0.001, 0.95}, "error_ratio": {0.01, 0.99}, "p95": {0.001, 0.99}, "p50": {0.15, 0.97}, "p99": {0.15, 0.9},
		} {
			if b == clean {
				want[1] = 1
			}
			if share := within(errs[figure], want[0]); len(errs[figure]) < 50 || share < want[1] {
				t.Errorf("%s: %v of %d points are within %v, want %v", figure, share, len(errs[figure]), want[0], want[1])
			}
		}
	}
}

// BenchmarkFidelity is not timed. It reports how well the derived series match.
func BenchmarkFidelity(b *testing.B) {
	errs := [2]map[string][]float64{{}, {}}
	for i := range 24 {
		clean := simulate(b, suite.Recipe{}, i)
		readBack(b, clean, errs[0])
		readBack(b, noise.Apply(clean, dataset.Digest(clean), degraded), errs[1])
	}
	for _, figure := range []string{"rate", "error_ratio", "p50", "p95", "p99"} {
		line := figure
		for _, e := range errs {
			line += fmt.Sprintf(" | %d points, %.4f within 1%%, %.4f within 15%%, worst %.3g", len(e[figure]), within(e[figure], 0.01), within(e[figure], 0.15), slices.Max(e[figure]))
		}
		b.Log(line)
	}
}

// BenchmarkOpen runs from a case on disk to a first answer from each API.
func BenchmarkOpen(b *testing.B) {
	b.Run("shop", func(b *testing.B) { benchmarkOpen(b, suite.Recipe{Topologies: []string{"shop"}}) })
	b.Run("market", func(b *testing.B) {
		benchmarkOpen(b, suite.Recipe{Suite: "production", Topologies: []string{"market"}})
	})
}

func benchmarkOpen(b *testing.B, r suite.Recipe) {
	dir, c := filepath.Join(b.TempDir(), "data"), listen(b)
	r.Seed, r.Count = suite.DefaultSeed, 1
	s, err := suite.New(r)
	if err == nil {
		_, err = s.Generate(b.Context(), dir, 1, nil)
	}
	data, openErr := dataset.Open(dir)
	if err != nil || openErr != nil {
		b.Fatal(err, openErr)
	}
	for b.Loop() {
		bundle, err := data.Bundle(data.Cases[0].ID)
		if err != nil {
			b.Fatal(err)
		}
		moved, _ := EndAt(bundle, time.Now())
		shut := c.Open(moved, nil)
		c.get("/api/v1/query", "query", "histogram_quantile(0.95, sum by (service, le) (rate(http_server_request_duration_seconds_bucket[1m])))")
		c.get("/loki/api/v1/query_range", "query", `{level="error"}`)
		c.get("/api/traces", "service", bundle.Page.Node, "limit", "20")
		c.get("/api/v2/alerts")
		c.get("/tempo/api/search", "q", "{status=error}")
		c.get("/grafana/api/annotations")
		c.get("/kubernetes/api/v1/pods")
		shut()
	}
}
