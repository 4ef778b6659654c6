//go:build slow

package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/audit"
	"github.com/rcabench/rcabench/internal/query"
)

func TestSlowClassicHardCasesGiveWayToTheClassifier(t *testing.T) {
	for seed := int64(1); seed <= 5; seed++ {
		a := must(audit.New(t.Context(), generate(t, Recipe{Seed: seed, Count: 200, Difficulties: []string{"hard"}}, 0), audit.Options{}))
		t.Logf("seed %d: %v", seed, a.Shortcuts)
		for _, name := range []string{"alerting_node", "best_constant", "most_error_logs", "highest_error_rate", "largest_latency_rise", "latest_change"} {
			if a.Shortcuts[name] > 0.35 {
				t.Errorf("seed %d: %s gets %v", seed, name, a.Shortcuts[name])
			}
		}
		// A classifier that fails here would make a low score on another suite mean nothing.
		if a.Shortcuts[audit.Classifier] < 0.75 {
			t.Errorf("seed %d: the classifier gets only %v", seed, a.Shortcuts[audit.Classifier])
		}
		if len(a.Leaks) > 0 {
			t.Errorf("seed %d leaks: %q", seed, a.Leaks)
		}
	}
}

func TestSlowHardProductionCasesGiveWayToNoShortcut(t *testing.T) {
	r := Recipe{Suite: Production, Seed: 31, Count: 170, Difficulties: []string{"hard"}, Topologies: []string{"market"}}
	a := must(audit.New(t.Context(), generate(t, r, 0), audit.Options{}))
	t.Log(a.Shortcuts)
	for name, accuracy := range a.Shortcuts {
		most := 0.25
		if name == audit.Classifier {
			most = 0.45
		}
		if accuracy > most {
			t.Errorf("%s gets %v", name, accuracy)
		}
	}
	if len(a.Leaks) > 0 {
		t.Errorf("it leaks: %q", a.Leaks)
	}
}

func TestSlowEveryKindAndScenarioGenerates(t *testing.T) {
	all := must(New(Recipe{}))
	names := slices.Concat(all.FaultKinds(), scenarioNames(all.catalogue, false))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range 20 {
				r := Recipe{Seed: int64(seed), Kinds: []string{name}}
				if all.catalogue.Kind(name) == nil {
					r.Kinds, r.Scenarios = nil, r.Kinds
				}
				// Case number seed takes the kind through its levels.
				in, err := must(New(r)).Case(t.Context(), seed)
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				for _, e := range in.Truth.Evidence {
					if !query.HasEvidence(in.Bundle, e) {
						t.Errorf("seed %d lacks %+v", seed, e)
					}
				}
				visible := audit.VisibleText("", in.Bundle)
				if i := slices.IndexFunc(names, func(label string) bool { return strings.Contains(visible, label) }); i >= 0 || in.Truth.Scenario != name {
					t.Errorf("seed %d is a case of %s, and its text holds label %d", seed, in.Truth.Scenario, i)
				}
			}
		})
	}
}
