package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// production is a run of 8 cases in two families. The agent solves those of the
// first, and in the second finds the node but blames a rival's change.
func production() *schema.Results {
	r := testenv.Results(8, "a")
	for i, c := range r.Cases {
		root := c.Truth.RootCauses[0]
		root.Change = "chg-1"
		c.Truth.RootCauses = []schema.RootCause{root}
		c.Truth.Family = []string{"long_fuse", "one_slice"}[i%2]
		c.Truth.Rivals = []schema.Rival{{Node: root.Node, Change: "chg-2", Sort: "innocent_change",
			RuledOutBy: "both_versions_fail", Because: "v1 fails as often as v2"}}
	}
	return testenv.Play(r, func(t *schema.Trial, i int) bool {
		t.Answer.Change = []string{"chg-1", "chg-2"}[i%2]
		return true
	})
}

func TestFamiliesAndRivals(t *testing.T) {
	r := production()
	r.Metrics = []string{"accuracy"}
	holds(t, write(t, r, report.Options{Format: "markdown"}), "solved 0.50",
		"| agent | solved | change_accuracy | accuracy |", "found the node but blamed the wrong change | 4",
		"Rivals blamed", "both_versions_fail | 4", "Solved by family", "| long_fuse | 4 | 0.00 | 1.00", "| one_slice | 4 | 0.00 | 0.00")
	holds(t, write(t, r, report.Options{Format: "json"}), `"family": { "long_fuse": { "value": 1`, `"both_versions_fail": 4`)
	holds(t, explain(t, r, 1), "change chg-2", "blamed the rival", "ruled out v1 fails as often as v2 (both_versions_fail)",
		"Truth root cause", "by chg-1", "solved 0.00 chg-2 did not set it off", "accuracy 1.00")
	if rows := readCSV(t, r); rows[2][slices.Index(rows[0], "family")] != "one_slice" {
		t.Errorf("CSV: %v", rows[:3])
	}
	for figure, want := range map[string]int{"solved/long_fuse": 0, "solved/One-Slice": 1, "solved/family": 1, "accuracy/family": 0} {
		if code, out := exitCode(r, report.Gate{Min: limits{figure: 0.5}}); code != want {
			t.Errorf("%s: exit code %d, want %d:\n%s", figure, code, want, out)
		}
	}
	for _, figure := range []string{"solved", "accuracy/family"} {
		if code, out := exitCode(scoring(4, 4), report.Gate{Min: limits{figure: 0.5}}); code != 2 {
			t.Errorf("%s on cases without changes: exit code %d:\n%s", figure, code, out)
		}
	}
}

func TestEvidenceSaysWhichRowsItIs(t *testing.T) {
	flagged := schema.Selector{Labels: map[string]string{"result": "incomplete", "flag.new-cart": "on"}}
	var out strings.Builder
	err := report.ExplainTruth(&out, &schema.Truth{Evidence: []schema.Evidence{
		{Signal: schema.Traces, Node: "cart", Selector: flagged},
		{Signal: schema.Traces, Node: "cart", Selector: schema.Selector{Instance: "cart-a"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	holds(t, out.String(), "traces of cart: flag.new-cart=on result=incomplete, 00:00:00", "traces of cart-a, 00:00:00")
}

func TestAWalkerWithNoGraph(t *testing.T) {
	r := scoring(0, 4)
	r.Agents[0].Adapter = "tracewalk"
	if out := write(t, r, report.Options{}); strings.Contains(out, "call graph") {
		t.Errorf("with a graph:\n%s", out)
	}
	r.Cases[0].Topology.Edges = nil
	holds(t, write(t, r, report.Options{}), "a cannot work without a call graph, and there is none in 1 of 4 cases")
}

func TestOwnMetricsInReportsAndGates(t *testing.T) {
	own := []metrics.Metric{{Name: "letters", Unit: "letters", LowerIsBetter: true,
		Score: func(t metrics.Trial) (float64, bool) { return float64(len(t.Answer().RootCause)), true },
		Why:   func(t metrics.Trial) string { return "counted in " + t.Answer().RootCause },
	}}
	// Every wrong answer is "gateway".
	r := scoring(0, 6)
	for format, parts := range map[string][]string{
		"table": {"letters", "7.00 [7.00, 7.00]"},
		"json":  {`"letters": { "value": 7`},
		"csv":   {",letters", ",7"},
		"html":  {"letters", "counted in gateway"},
	} {
		holds(t, write(t, r, report.Options{Format: format, Metrics: own}), parts...)
	}
	if code, out := exitCode(r, report.Gate{Max: limits{"letters": 6}, Metrics: own}); code != 1 {
		t.Errorf("exit code %d:\n%s", code, out)
	}
	terse := scoring(0, 6)
	for i := range terse.Trials {
		terse.Trials[i].Answer.RootCause = "x"
	}
	code, out := exitCode(r, report.Gate{Baseline: terse, Compare: []string{"letters"}, Metrics: own})
	if code != 1 || !strings.Contains(out, "letters regressed") {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}
