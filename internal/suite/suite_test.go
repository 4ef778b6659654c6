package suite

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generate(t *testing.T, r Recipe, workers int) *dataset.Dataset {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "suite")
	if _, err := must(New(r)).Generate(t.Context(), dir, workers, nil); err != nil {
		t.Fatal(err)
	}
	return must(dataset.Open(dir))
}

func TestCasesDependOnlyOnTheRecipeAndTheirPlace(t *testing.T) {
	r := Recipe{Seed: 5, Count: 4, Topologies: []string{"mini"}}
	whole := generate(t, r, 1).Cases
	var parts []dataset.Entry
	for r.Shard, r.Shards = 0, 2; r.Shard < 2; r.Shard++ {
		parts = append(parts, generate(t, r, 4).Cases...)
	}
	slices.SortFunc(parts, func(a, b dataset.Entry) int { return strings.Compare(a.ID, b.ID) })
	if !slices.Equal(whole, parts) {
		t.Errorf("one worker made %v, and two shards of four %v", whole, parts)
	}
	r = Recipe{Seed: 5, Count: 1, Topologies: r.Topologies}
	if first := generate(t, r, 1).Cases[0]; !slices.Contains(whole, first) {
		t.Error("a smaller count gives another case")
	}
	if r.Seed++; slices.Contains(whole, generate(t, r, 1).Cases[0]) {
		t.Error("another seed gives the same case")
	}
}

func TestSlotsAreBalanced(t *testing.T) {
	s := must(New(Recipe{}))
	type key struct {
		of    string
		level string
	}
	counts := map[key]int{}
	const n = 12 * 12 * 20
	for i := range n {
		slot := s.slot(i)
		counts[key{slot.Type, slot.Level}]++
		counts[key{[]string{"none", "one", "two"}[slot.Causes], slot.Level}]++
	}
	for _, level := range scenario.Levels {
		for _, typ := range scenario.Types {
			if got := counts[key{typ, level}]; got != n/12 {
				t.Errorf("%d %s %s cases of %d", got, level, typ, n)
			}
		}
		if got := counts[key{"none", level}]; got != n/3/12 {
			t.Errorf("%d %s cases of %d have no fault", got, level, n/3)
		}
		if share := float64(counts[key{"two", level}]) / (n / 3); (level == scenario.Hard) != (share > 0.16 && share <= 0.2) {
			t.Errorf("a share of %v of %s cases has two causes", share, level)
		}
	}
}

func TestEveryTypeGeneratesAtEveryLevel(t *testing.T) {
	s := must(New(Recipe{Topologies: []string{"shop"}}))
	for i := range 12 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			slot, truth := s.slot(i), must(s.Case(t.Context(), i)).Truth
			if len(s.strata) != 12 || truth.Type != slot.Type || truth.Difficulty != slot.Level || len(truth.RootCauses) != slot.Causes {
				t.Errorf("a slot for %d %s %s got %s %s %v", slot.Causes, slot.Level, slot.Type, truth.Difficulty, truth.Type, truth.RootCauses)
			}
			if want := map[string]int{"easy": 0, "medium": 1, "hard": 5}[slot.Level]; len(truth.Distractions) != want {
				t.Errorf("a %s case has %d distractions", slot.Level, len(truth.Distractions))
			}
		})
	}
}

func TestEveryKindHasAPlaceWhenNoTopologyIsNamed(t *testing.T) {
	for _, kind := range must(New(Recipe{})).FaultKinds() {
		if _, err := New(Recipe{Kinds: []string{kind}}); err != nil {
			t.Error(err)
		}
	}
}

func TestRecipesThatSelectNothingAreRefused(t *testing.T) {
	for want, r := range map[string]Recipe{
		`unknown difficulty "hrad" (want easy, medium or hard)`:  {Difficulties: []string{"hrad"}},
		`unknown fault kind "zzz*"`:                              {Kinds: []string{"zzz*"}},
		`unknown scenario "cache_crush"`:                         {Scenarios: []string{"cache_crush"}},
		`unknown topology "shpo"`:                                {Topologies: []string{"shpo"}},
		`none of the named scenarios`:                            {Scenarios: []string{"cache_crash"}, Difficulties: []string{"hard"}},
		`run on the topology mini, not on shop`:                  {Scenarios: []string{"all"}, Topologies: []string{"shop"}},
		`mini has no place for a case of container that is hard`: {Topologies: []string{"mini"}, Types: []string{"container"}, Difficulties: []string{"hard"}},
		`a count of -1`:                                          {Count: -1},
		`noise level 1.5`:                                        {Frozen: schema.Condition{NoiseLevel: 1.5}},
	} {
		if _, err := New(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSelectSortsTerms(t *testing.T) {
	got, rest, err := Select(Recipe{Seed: 3, Types: []string{"network"}}, []string{"Hard", "dns_*", "cache_crash", "c0123"})
	want := Recipe{Seed: 3, Difficulties: []string{"Hard"}, Kinds: []string{"dns_*"}, Scenarios: []string{"cache_crash"}}
	if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(rest, []string{"c0123"}) {
		t.Errorf("got %+v, %v, %v", got, rest, err)
	}
	if got := must(New(Recipe{Scenarios: []string{"core"}})).Recipe.Count; got != 25 {
		t.Errorf("the core set has %d cases", got)
	}
}

// Stored cases are revived, and baselines matched, by what their seed yields. If
// this fails, raise scenario.Version and pin the new digests.
func TestASeedYieldsTheSameUntilTheVersionRises(t *testing.T) {
	pinned := map[int]string{1: "1fba26 23793d 2d9806 4733b5 536083 9c384d aa6b7f be09cc cb2643 cb31e8 d1247b f04cd9"}
	var digests []string
	for _, e := range generate(t, Recipe{Seed: 5, Count: 12}, 2).Cases {
		digests = append(digests, e.Digest[:6])
	}
	slices.Sort(digests)
	if got := strings.Join(digests, " "); got != pinned[scenario.Version] {
		t.Errorf("version %d yields %q, want %q", scenario.Version, got, pinned[scenario.Version])
	}
}
