package report_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

var formats = []string{"table", "markdown", "html", "json", "csv", "junit"}

func write(t testing.TB, r *schema.Results, o report.Options) string {
	t.Helper()
	var out strings.Builder
	if err := report.Write(&out, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func explain(t *testing.T, r *schema.Results, trial int) string {
	t.Helper()
	var out strings.Builder
	if err := report.Explain(&out, r, r.Trials[trial]); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// holds looks for the parts in order, however a table pads them.
func holds(t *testing.T, document string, parts ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(document), " ")
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("no %q in its place in:\n%.6000s", part, document)
		}
		rest = after
	}
}

func rivals(rightOfA, rightOfB int) *schema.Results {
	return testenv.Play(testenv.Results(20, "a", "b"), func(t *schema.Trial, i int) bool {
		return i < map[string]int{"a": rightOfA, "b": rightOfB}[t.Agent]
	})
}

func TestVerdict(t *testing.T) {
	markdown := report.Options{Format: "markdown"}
	holds(t, write(t, rivals(8, 16), markdown), "# rcabench report A run of a and b on 20 cases.",
		"**b leads with accuracy 0.80 on 20 cases, 0.40 ahead of a. Its lead over every rival is unlikely to be chance.**", "Ranking",
		"floor: best constant | 0.25", "| a | b | accuracy | worse | -0.40", "Cases missed (4)", "blamed a symptom on the path | 12 | 4 |",
		"Accuracy by type", "Accuracy by difficulty", "Accuracy by fault kind", "## Reproduce rcabench run")
	holds(t, write(t, rivals(14, 16), markdown), "cannot tell it apart from a", `| a | b | accuracy | \~ |`)
	holds(t, write(t, scoring(5, 20), markdown), "no better than the best guess")
	holds(t, write(t, changed(rivals(20, 10), func(r *schema.Results) { r.Agents[0].Ceiling = true }), markdown), "**b has accuracy 0.50", "a (ceiling)")

	markdown.Baseline = testenv.Play(testenv.Results(20, "a"), func(_ *schema.Trial, i int) bool { return i > 0 })
	holds(t, write(t, scoring(5, 20), markdown), "a is worse than the baseline: accuracy went from 0.95 to 0.25", "1 fixed and 15 broken",
		"Cases broken (15)", "case005", "Cases fixed (1)", "case000")
}

func TestUnfinishedRunsAreReportedAsSuch(t *testing.T) {
	for _, format := range formats {
		write(t, testenv.Results(3, "a"), report.Options{Format: format})
	}
	r := scoring(4, 4)
	r.Trials = r.Trials[1:]
	r.Trials[0].Status, r.Trials[1].Answer.RootCause = schema.ProviderError, "nowhere"
	holds(t, write(t, r, report.Options{}), "unfinished: a has 3 of 4", "1 provider error", `unknown or ambiguous node in 1 trial, such as "nowhere"`, "accuracy 0.50")
}

func TestJSON(t *testing.T) {
	r := testenv.Results(10, "a")
	r.Conditions = append(r.Conditions, noisy)
	testenv.Play(r, func(t *schema.Trial, i int) bool { return t.Condition != noisy || i < 7 })
	var doc struct {
		Agents []struct {
			Name    string
			Metrics map[string]map[string]any
		}
	}
	if err := json.Unmarshal([]byte(write(t, r, report.Options{Format: "json"})), &doc); err != nil {
		t.Fatal(err)
	}
	m := doc.Agents[0].Metrics
	got := fmt.Sprintf("%s %.3f %.3f %.3f %v %.3f %v %v", doc.Agents[0].Name, m["accuracy"]["value"], m["accuracy"]["low"], m["accuracy"]["high"], m["accuracy"]["n"],
		m["robustness"]["value"], m["brier"]["value"], m["brier"]["reason"])
	if want := "a 0.700 0.397 0.892 10 0.700 <nil> needs an answer with a confidence"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func readCSV(t *testing.T, r *schema.Results) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(write(t, r, report.Options{Format: "csv"}), "\uFEFF"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestEachTrialInCSVAndJUnit(t *testing.T) {
	r := scoring(1, 5)
	r.Trials[2].Status, r.Trials[3].Status, r.Trials[4].Status = schema.TimedOut, schema.AgentError, schema.ProviderError
	rows := readCSV(t, r)
	var column []string
	for _, row := range rows[1:] {
		column = append(column, row[slices.Index(rows[0], "accuracy")])
	}
	if got := strings.Join(column, ","); got != "1,0,0,0," {
		t.Errorf("accuracy column = %s", got)
	}
	var doc struct {
		Tests    int        `xml:"tests,attr"`
		Failures []struct{} `xml:"testsuite>testcase>failure"`
		Errors   []struct{} `xml:"testsuite>testcase>error"`
	}
	junit := write(t, r, report.Options{Format: "junit"})
	if err := xml.Unmarshal([]byte(junit), &doc); err != nil || doc.Tests != 5 || len(doc.Failures) != 2 || len(doc.Errors) != 2 {
		t.Errorf("%v in:\n%s", err, junit)
	}
}

func TestPlots(t *testing.T) {
	r := testenv.Results(8, "a", "b")
	r.Conditions = append(r.Conditions, schema.Condition{MissingRatio: 0.2}, noisy)
	files, err := report.Plots(testenv.Play(r, func(t *schema.Trial, i int) bool {
		t.EvidenceLost = t.MissingRatio > 0 && i < 3
		return t.Condition != noisy
	}))
	if got := fmt.Sprint(slices.Sorted(maps.Keys(files)), err); got != "[accuracy.svg cost.svg fault-kinds.svg missing-data.svg noise.svg] <nil>" {
		t.Fatal(got)
	}
	page := write(t, r, report.Options{Format: "html"})
	for name, svg := range files {
		if !strings.Contains(page, string(svg)) {
			t.Errorf("the page lacks %s", name)
		}
	}
	holds(t, page, "evidence was lost: 3 of 8 (missing 0.2)")
}

func TestExplain(t *testing.T) {
	r := scoring(0, 1)
	r.Trials[0].Answer = &schema.Diagnosis{RootCause: "cart", Chain: []schema.ChainStep{{Text: "gateway waits for checkout"}}}
	r.Trials[0].Steps = []schema.Step{{Request: []byte(`"logs cart"`), Reply: "no rows"},
		{Request: []byte(`[{"signal":"logs","node":"cart","level":"warn"},{"signal":"alerts"}]`)}, {Request: []byte(`[{"signal":"logs","lvl":1}]`)}}
	holds(t, explain(t, r, 0), "HighLatency on gateway", "Request 1: logs cart no rows", "Request 2: logs cart level=warn; alerts", "Request 3: logs lvl=1", "root cause cart", "Truth root cause payment-db",
		"accuracy 0.00 cart is not a true cause", "proximity 0.25 1 / (1 + 3 hops)", "0.25 it named 2 of the 4 nodes", "halved")
}

func TestEpisodes(t *testing.T) {
	r := remediation(5, 10)
	r.Metrics = []string{"accuracy", "robustness"}
	for _, format := range formats {
		if out := write(t, r, report.Options{Format: format}); strings.Contains(strings.ToLower(out), "accuracy") {
			t.Errorf("%s speaks of accuracy:\n%.3000s", format, out)
		}
	}
	holds(t, write(t, r, report.Options{}), "success_rate marks reward evidence_coverage invalid_action_rate peak_harm requests_lost", "a 0.50 [0.24, 0.76] 41.2", "ran out of steps 5")
	holds(t, explain(t, r, 0), "8 of 8 steps", "step 2 -0.15 wrong remediation", "reward 0.60 gains of 0.75 less penalties of 0.15",
		"evidence_coverage 0.50", "invalid_action_rate 0.25", "peak_harm 2.00", "requests_lost 40")
}

func TestMarkdownFitsInAComment(t *testing.T) {
	var agents []string
	for i := range 30 {
		agents = append(agents, fmt.Sprint(i, strings.Repeat("<", 200)))
	}
	r := testenv.Results(60, agents...)
	r.Command = strings.Repeat("\x1b", 100_000)
	r.Conditions = append(r.Conditions, noisy, schema.Condition{NoiseLevel: 0.5})
	for i := range r.Cases {
		r.Cases[i].Truth.RootCauses = []schema.RootCause{{Node: "cart", Kind: fmt.Sprint(i, strings.Repeat("|", 200))}}
	}
	out := write(t, testenv.Play(r, func(_ *schema.Trial, i int) bool { return i%2 == 0 }), report.Options{Format: "markdown"})
	if len(out) >= 60_000 {
		t.Errorf("%d bytes", len(out))
	}
	holds(t, out, "is level with", "floor: random node", "more rows are left out")
}
