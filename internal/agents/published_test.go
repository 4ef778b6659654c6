package agents

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/importer"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// eachRealCase imports a public set, and visits its cases.
func eachRealCase(t *testing.T, format string, visit func(*schema.Bundle, *schema.Truth)) {
	testenv.Need(t, "shared")
	dir := t.TempDir()
	if _, err := importer.Import(t.Context(), format, filepath.Join(testenv.Shared(), "data", format), dir, importer.Options{}); err != nil {
		t.Fatal(err)
	}
	d, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range d.Cases {
		b, truth, err := d.CheckCase(e)
		if err != nil {
			t.Fatal(err)
		}
		visit(b, truth)
	}
}

// Hardt et al. give 0.571 for both top-1 and top-3 on the 14 latency cases of
// low_traffic, with no answer in 3.
func TestTraversalAsPublishedOnPetShop(t *testing.T) {
	var got struct{ cases, latency, top1, top3, none int }
	eachRealCase(t, "petshop", func(b *schema.Bundle, truth *schema.Truth) {
		i := slices.IndexFunc(b.Metrics, func(s schema.Series) bool { return s.Node == "PetSite" && s.Name == "requests.Sum" })
		if healthy := b.Metrics[i].Within(b.Reference).Values; len(healthy) != 589 || stats.Quantile(healthy, 0.5) != 483 {
			t.Errorf("the baseline has %d points of median %v, want 589 and 483", len(healthy), stats.Quantile(healthy, 0.5))
		}
		if got.cases++; !strings.HasPrefix(b.Page.Metric, "latency") {
			return
		}
		got.latency++
		answer := ranking(t, "traversal", b)
		switch rank := slices.Index(answer, truth.RootCauses[0].Node); {
		case answer == nil:
			got.none++
		case rank == 0:
			got.top1, got.top3 = got.top1+1, got.top3+1
		case rank == 1, rank == 2:
			got.top3++
		}
	})
	if got.cases != 26 || got.latency != 14 || got.top1 != 8 || got.top3 != 8 || got.none != 3 {
		t.Errorf("got %+v, want 26 cases, 14 of latency, 8 top-1, 8 top-3 and 3 without an answer", got)
	}
}

// RCAEval's own code ranks the true service first with N-sigma, and second with BARO.
func TestOutliersAsPublishedOnRCAEval(t *testing.T) {
	eachRealCase(t, "rcaeval", func(b *schema.Bundle, _ *schema.Truth) {
		for name, within := range map[string]int{"nsigma": 1, "baro": 2} {
			if got := ranking(t, name, b); !slices.Contains(got[:within], "checkoutservice") {
				t.Errorf("%s ranks %v, want checkoutservice in the first %d", name, got, within)
			}
		}
	})
}

func TestMetricsOnlyAgentsNeedNoOtherTable(t *testing.T) {
	whole, _ := testenv.Sample(0)
	part := &schema.Bundle{Case: whole.Case, Telemetry: schema.Telemetry{Metrics: whole.Metrics}}
	c := schema.Condition{NoiseLevel: 0.5, MissingRatio: 0.2}
	for _, info := range List() {
		if !info.MetricsOnly {
			continue
		}
		got, want := try(t, info.Name, noise.Apply(part, "seed", c), nil), try(t, info.Name, noise.Apply(whole, "seed", c), nil)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v on the metrics, and %+v on the bundle", info.Name, got.Answer, want.Answer)
		}
	}
}
