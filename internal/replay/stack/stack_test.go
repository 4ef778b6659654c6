package stack

import (
	"math"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/schema"
)

func variable(name string) cluster.Fact {
	if v, ok := map[string]float64{"cpu:share": 0.5, "ready": 2, "memory:level": math.NaN()}[name]; ok {
		return func(schema.Time) float64 { return v }
	}
	return nil
}

func TestFormulas(t *testing.T) {
	const absent, lacking = -1, -2
	for source, want := range map[string]float64{
		"1 - cpu:share * ready / 4":          0.75,
		"ready > 1":                          2,
		"ready > 2":                          absent,
		"memory:level or cpu:share":          0.5,
		"setting:POOL or vector(100)":        100,
		"cpu:share * setting:POOL":           lacking,
		"clamp_max(clamp_min(ready, 3), 10)": 3,
	} {
		formula, err := parseFormula(source, []string{"ready"})
		if err != nil {
			t.Fatal(source, err)
		}
		got := float64(lacking)
		if value := formula(variable); value != nil {
			got = value(0)
		}
		if got != want && (want != absent || !math.IsNaN(got)) {
			t.Errorf("%s: got %v, want %v", source, got, want)
		}
	}
}

func rule(subject, fields string) string {
	return "metrics:\n- for: " + subject + "\n  series:\n  - {" + fields + "}\n"
}

var refused = map[string]string{
	"":                                     "the stack has 0 series",
	"metric: []":                           `s.yaml:1: unknown key "metric"`,
	"streams: {a.b: x}":                    `bad label "a.b"`,
	"labels: {a: '{service}'}":             `unknown field "service"`,
	rule("pod", "name: a b, value: 1"):     `s.yaml:4: bad name "a b"`,
	rule("pod", "name: a, count: all"):     "needs either value or rate",
	rule("calls", "name: a, value: 1"):     "needs either count",
	rule("host", "name: a, value: ready"):  `unknown variable "ready"`,
	rule("pod", "name: a, rate: cpu:used"): `unknown statistic "used"`,

	rule("pod", "name: a, value: 'sum(ready)'"):                "sum(ready) is not supported",
	rule("pod", "name: a, value: 1, each: {cpu: []}"):          "1 to 256 copies",
	rule("requests", "name: a, histogram: s, buckets: [2, 1]"): "bad buckets",
}

func TestRefusals(t *testing.T) {
	for file, want := range refused {
		if _, err := Parse("s.yaml", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func FuzzStack(f *testing.F) {
	for file := range refused {
		f.Add(file)
	}
	f.Add(rule("pod", "name: a, value: 'ready or vector(1)', labels: {a: '{pod}'}"))
	f.Fuzz(func(t *testing.T, file string) {
		s, err := Parse("s.yaml", []byte(file))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "s.yaml") {
				t.Errorf("%q names no file", err)
			}
			return
		}
		for _, g := range s.Metrics {
			for _, r := range g.Series {
				if r.Formula != nil && r.Formula(variable) != nil {
					r.Formula(variable)(0)
				}
			}
		}
	})
}
