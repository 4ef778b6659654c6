package report_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// typed is a run of 48 cases, of which every fourth is of storage. Agent a gets those
// wrong whose indexes are given.
func typed(wrong ...int) *schema.Results {
	r := testenv.Results(48, "a")
	for i, c := range r.Cases {
		c.Truth.Type, c.Truth.Difficulty = []string{"storage", "network", "container", "microservice"}[i%4], "hard"
	}
	return testenv.Play(r, func(_ *schema.Trial, i int) bool { return !slices.Contains(wrong, i) })
}

// stoppedAfter is r as a run that stopped early after its first cases.
func stoppedAfter(cases int, r *schema.Results) *schema.Results {
	r.Trials, r.Runs = r.Trials[:cases], []schema.RunRecord{{Sequential: true, StoppedEarly: true}}
	return r
}

func TestCheckAndReportGiveOneVerdict(t *testing.T) {
	// Storage goes from 10 of 12 to 3 of 12; overall, 2 cases go up and 8 down.
	before, blind := typed(0, 4, 1, 2), typed(0, 4, 8, 12, 16, 20, 24, 28, 32, 3)
	unfinished := changed(scoring(20, 20), func(r *schema.Results) { r.Trials = r.Trials[:12] })
	for _, c := range []struct {
		name          string
		r             *schema.Results
		g             report.Gate
		code          int
		check, report string
	}{
		{"five broken", scoring(43, 48), report.Gate{Baseline: scoring(48, 48)}, 1, "regressed", "a is worse than the baseline"},
		{"six broken", scoring(42, 48), report.Gate{Baseline: scoring(48, 48)}, 1, "regressed", "a is worse than the baseline"},
		{"four broken", scoring(44, 48), report.Gate{Baseline: scoring(48, 48)}, 0, "no regression", "cannot be told apart"},
		{"cases left out", scoring(0, 4), report.Gate{Baseline: scoring(48, 48)}, 2, "leaves out 44 of the baseline's 48", "no verdict"},
		{"allowed, but too few", scoring(0, 4), report.Gate{Baseline: scoring(48, 48), AllowFewerCases: true}, 2, "too few for the test to fail", "no verdict"},
		{"allowed, and enough", scoring(8, 8), report.Gate{Baseline: scoring(48, 48), AllowFewerCases: true}, 0, "only 8 of the baseline's 48", "cannot be told apart"},
		{"little to lose", scoring(0, 20), report.Gate{Baseline: scoring(4, 20)}, 2, "only 4 cases could get worse", "no verdict"},
		{"little to lose, and much gained", scoring(20, 20), report.Gate{Baseline: scoring(0, 20)}, 0, "20 up", "is better than"},
		{"an unfinished baseline", scoring(20, 20), report.Gate{Baseline: unfinished}, 2, "in the baseline", "The baseline is unfinished"},
		{"another version", changed(scoring(20, 20), func(r *schema.Results) { r.Version = "9.9.9" }), report.Gate{Baseline: scoring(20, 20)}, 0,
			"and this run by 9.9.9", "cannot be told apart"},
		{"a type falls", blind, report.Gate{Baseline: before}, 0, "accuracy/storage fell from 0.83 to 0.25", "accuracy/storage fell from 0.83 to 0.25"},
		{"and is gated", blind, report.Gate{Baseline: before, Compare: []string{"type", "family"}}, 1,
			"FAIL  a: accuracy/storage regressed", "worse than the baseline in accuracy/storage (from 0.83 to 0.25)"},
		{"a type too small to fail", typed(0, 4, 8, 12, 16, 20, 24, 28, 32), report.Gate{Baseline: typed(0, 4, 8, 12, 16, 20, 24, 28), Compare: []string{"type"}}, 0,
			"SKIP  a: accuracy/storage is not gated", "cannot be told apart"},

		{"settled as worse", stoppedAfter(8, scoring(0, 48)), report.Gate{Baseline: scoring(48, 48)}, 1, "after 8 of 48 cases", "is worse than"},
		{"worse, but not settled", stoppedAfter(7, scoring(0, 48)), report.Gate{Baseline: scoring(48, 48)}, 2, "do not settle it", "no verdict"},
		{"settled as no worse", stoppedAfter(24, scoring(48, 48)), report.Gate{Baseline: scoring(48, 48)}, 0, "no regression", "cannot be told apart"},
		// Of 14 coins, at most three are heads 2.9% of the time, and of 13, 4.6%.
		{"after early looks, p 0.046", stoppedAfter(48, typed(3, 4, 5, 6, 7, 8, 9, 10, 11, 12)), report.Gate{Baseline: typed(0, 1, 2)}, 0, "needs a p of 0.037", "cannot be told apart"},
		{"after early looks, p 0.029", stoppedAfter(48, typed(3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)), report.Gate{Baseline: typed(0, 1, 2)}, 1, "regressed", "is worse than"},
		{"the same, too soon", stoppedAfter(8, scoring(48, 48)), report.Gate{Baseline: scoring(48, 48)}, 2, "do not settle it", "no verdict"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if code, out := exitCode(c.r, c.g); code != c.code || !strings.Contains(out, c.check) {
				t.Errorf("exit code %d, want %d and %q in:\n%s", code, c.code, c.check, out)
			}
			for _, columns := range [][]string{nil, {"accuracy"}, {"mrr", "proximity", "ac@3", "avg@5"}} {
				c.r.Metrics = columns
				holds(t, write(t, c.r, report.Options{Baseline: c.g.Baseline, Gate: c.g}), c.report)
			}
		})
	}
	holds(t, write(t, blind, report.Options{Format: "markdown", Baseline: before}), "Accuracy by type", "| baseline |", "| storage | 12 |", "| 0.83 (-0.58) |")
}

func TestAGateNeedsTheTrialsOfEachFigure(t *testing.T) {
	// Ten conditions of ten cases: five provider errors are 5% of all, and half of one.
	swept := testenv.Results(10, "a")
	for level := range 9 {
		swept.Conditions = append(swept.Conditions, schema.Condition{NoiseLevel: float64(level+1) / 10})
	}
	testenv.Play(swept, func(t *schema.Trial, i int) bool {
		if t.NoiseLevel == 0.9 && i < 5 {
			t.Status = schema.ProviderError
		}
		return true
	})
	confident := changed(scoring(48, 48), func(r *schema.Results) {
		r.Trials[0].Answer.Confidence, r.Trials[1].Answer.Confidence = new(1.0), new(1.0)
	})
	noStorage := changed(typed(), func(r *schema.Results) { r.Trials = r.Trials[1:]; r.Trials[3].Status = schema.ProviderError })
	for says, c := range map[string]struct {
		r *schema.Results
		g report.Gate
	}{
		"(noise 0.9): accuracy is unknown in 5 of 10": {swept, report.Gate{Min: limits{"accuracy": 0.5}, AllowUnscored: 0.05}},
		"brier is unknown in 46 of 48":                {confident, report.Gate{Max: limits{"brier": 0.5}}},
		"accuracy/storage is unknown in 2 of 12":      {noStorage, report.Gate{Min: limits{"accuracy/storage": 0.5}, AllowUnscored: 0.05}},
		"in the baseline, accuracy/storage is":        {typed(), report.Gate{Baseline: noStorage, Compare: []string{"type"}, AllowUnscored: 0.05}},
		"accuracy lower bound 0.862 < 0.9":            {stoppedAfter(24, scoring(48, 48)), report.Gate{Baseline: scoring(48, 48), Min: limits{"accuracy": 0.9}}},
	} {
		if code, out := exitCode(c.r, c.g); code != 2 || !strings.Contains(out, says) {
			t.Errorf("exit code %d, want 2 and %q in:\n%s", code, says, out)
		}
	}
}

func TestAGatedNameCoversItsVariants(t *testing.T) {
	r := testenv.Play(testenv.Results(8, "mine/small", "mine/large", "miner"), func(t *schema.Trial, _ int) bool { return t.Agent != "miner" })
	code, out := exitCode(r, report.Gate{Agents: []string{"mine"}, Min: limits{"accuracy": 0.9}})
	if code != 0 || strings.Count(out, "PASS") != 2 {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}

func TestALeaderIsNamedOnSharedCases(t *testing.T) {
	// Both are right on the first 32 cases alone. Agent a has a score on only some.
	scoredOn := func(cases int) *schema.Results {
		return testenv.Play(testenv.Results(48, "a", "b"), func(t *schema.Trial, i int) bool {
			if t.Agent == "a" && i >= cases {
				t.Status = schema.ProviderError
			}
			return i < 32
		})
	}
	holds(t, write(t, scoredOn(9), report.Options{}), "a is not ranked, since it has a score on only 9 of 48 cases", "b has accuracy 0.67 on 48 cases")
	holds(t, write(t, scoredOn(32), report.Options{}), "only 32 of 48", "b has accuracy 0.67")
	holds(t, write(t, scoredOn(46), report.Options{}), "a is level with b, at accuracy 0.70 on the 46 cases")
	apart := testenv.Play(testenv.Results(10, "a", "b"), func(t *schema.Trial, i int) bool {
		if (t.Agent == "a") == (i < 5) {
			t.Status = schema.ProviderError
		}
		return true
	})
	holds(t, write(t, apart, report.Options{}), "No agent leads")
}

func TestPartialAndRetriedRunsSaySo(t *testing.T) {
	r := scoring(20, 48)
	r.Trials = r.Trials[:20]
	r.Trials[0].Retries, r.Trials[1].Retries = 1, 2
	holds(t, write(t, r, report.Options{Format: "html"}), "on 20 of 48 cases", "with --retry in 2 trials", "intervals, 20 of 48 cases", "20 of 48 cases, clean")
	holds(t, write(t, r, report.Options{Running: true}), "The run is still running: a has 20 of 48 trials. Warning")
}

func TestTheFirstScreenGivesDateAndCost(t *testing.T) {
	r := testenv.Results(20, "small", "large")
	r.Runs = []schema.RunRecord{{Started: time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC), Commit: "0123456789abcdef-dirty", Label: "nightly"}}
	r.Conditions = append(r.Conditions, schema.Condition{NoiseLevel: 0.1}, noisy)
	testenv.Play(r, func(t *schema.Trial, i int) bool {
		t.CostUSD = new(map[string]float64{"small": 0.01, "large": 0.32}[t.Agent])
		return i < 16 && t.Agent == "large" || i < 6 || i < 15 && t.Condition != noisy
	})
	for _, format := range []string{"markdown", "html"} {
		holds(t, write(t, r, report.Options{Format: format}), "small and large on 20 cases under 2 conditions, made on 9 March 2026 (nightly, commit 01234567-dirty)",
			"large comes first under 2 of 2 conditions, and by more than chance under 1 of them. With noise 0.3, it leads with accuracy 0.80 on 20 cases, 0.50 ahead of small",
			"It costs 32 times as much as small: 0.320 US dollars a trial, against 0.0100.", "Ranking", "floor", "Holm")
	}
}

// regressed returns two runs between which the prompt changed, case 1 broke at its
// second request, and case 0 was fixed.
func regressed() (now, before *schema.Results) {
	play := func(wrong int, second, commit, prompt string) *schema.Results {
		r := testenv.Results(8, "a")
		r.Runs = []schema.RunRecord{{Commit: commit, Settings: map[string]string{"file prompt.txt of a": prompt, "file prompt.txt": prompt, "model of a": "small"}}}
		return testenv.Play(r, func(t *schema.Trial, i int) bool {
			t.Steps = []schema.Step{{Request: []byte(`"alerts"`), Reply: "one alert"}, {Request: []byte(`"` + second + `"`), Reply: "rows of " + second}}
			return i != wrong
		})
	}
	return play(1, "logs gateway", "bbbb", "sha256:2"), play(0, "traces gateway", "aaaa", "sha256:1")
}

func TestARegressionExplainsItself(t *testing.T) {
	now, before := regressed()
	in := func(format string) string { return write(t, now, report.Options{Format: format, Baseline: before}) }
	holds(t, in("table"), "What changed", "commit aaaa bbbb", "file prompt.txt hash 1 hash 2 Cases", "broken (1)", "case001", "Scores")
	holds(t, in("html"), `class="wraps"`, "What changed", `<a href="#pair-1">case001</a>`, `id="pair-1">case001`, "part at request 2", `class="duet same"`, `class="duet parts"`,
		"rows of traces gateway", "rows of logs gateway")
	holds(t, in("csv"), "baseline_accuracy,since_baseline", "case000", ",0,fixed", "case001", ",1,broken", "case002", ",1,same")
	var doc struct {
		Changed     []struct{ Name string }
		Comparisons []struct {
			Gate          string
			Broken, Fixed []string
		}
	}
	if err := json.Unmarshal([]byte(in("json")), &doc); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(doc.Changed, doc.Comparisons[0]); got != "[{commit} {file prompt.txt}] {pass [case001] [case000]}" {
		t.Error(got)
	}
}

func TestWhereTwoTrialsPart(t *testing.T) {
	for says, change := range map[string]func(now, before *schema.Trial){
		"=> Request 2: traces gateway | Request 2: logs gateway": func(_, _ *schema.Trial) {},
		"request 2: the baseline made it":                        func(now, _ *schema.Trial) { now.Steps = now.Steps[:1] },
		"request 1: they ask for the same, and get different":    func(now, _ *schema.Trial) { now.Steps[0].Reply = "none" },
		"only at the answer":                                     func(now, before *schema.Trial) { now.Steps = before.Steps },
		"request 2: they ask for different": func(now, _ *schema.Trial) {
			now.Steps[0].Reply, now.ShiftSeconds = "the same at another time", 60
		},
	} {
		now, before := regressed()
		change(&now.Trials[1], &before.Trials[1])
		var out strings.Builder
		if err := report.ExplainPair(&out, report.Side{Results: now, Trial: now.Trials[1]}, report.Side{Results: before, Trial: before.Trials[1]}); err != nil {
			t.Fatal(err)
		}
		holds(t, out.String(), says, "Truth")
	}
}

func TestSidesBreakBetweenWords(t *testing.T) {
	now, before := regressed()
	now.Trials[1].Answer.Chain = []schema.ChainStep{{Text: strings.Repeat("unmistakable ", 20)}}
	var out strings.Builder
	if err := report.ExplainPair(&out, report.Side{Results: now, Trial: now.Trials[1]}, report.Side{Results: before, Trial: before.Trials[1]}); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(out.String(), "unmistakable"); n != 20 {
		t.Errorf("%d of 20 words are whole in:\n%s", n, &out)
	}
}

func TestAPairOfRepeatsHasARightAndAWrongTrial(t *testing.T) {
	play := func(right ...int) *schema.Results {
		r := testenv.Results(1, "a")
		r.Repeats = 3
		return testenv.Play(r, func(t *schema.Trial, _ int) bool { return slices.Contains(right, t.Repeat) })
	}
	pairs, err := report.ChangedCases(play(1), report.Options{Baseline: play(1, 2)})
	if err != nil || len(pairs) != 1 || !pairs[0].Broken || pairs[0].Now.Repeat != 2 || pairs[0].Before.Repeat != 2 {
		t.Errorf("%+v, %v", pairs, err)
	}
}

func TestPlotsOfASweep(t *testing.T) {
	r := testenv.Results(8, "priced", "free")
	for _, missing := range []float64{0.1, 0.2} {
		r.Conditions = append(r.Conditions, schema.Condition{NoiseLevel: 0.1, MissingRatio: missing}, schema.Condition{NoiseLevel: 0.3, MissingRatio: missing})
	}
	// Noise does nothing, and any missing data costs half.
	files, err := report.Plots(testenv.Play(r, func(t *schema.Trial, i int) bool {
		if t.Agent == "priced" {
			t.CostUSD = new(0.1)
		}
		return t.MissingRatio == 0 || i < 4
	}))
	if err != nil {
		t.Fatal(err)
	}
	holds(t, string(files["noise.svg"]), "With missing 0.1", "With missing 0.2")
	if strings.Contains(string(files["noise.svg"]), "free: 1 [") {
		t.Error("the clean run is drawn on a line that has missing data")
	}
	holds(t, string(files["cost.svg"]), "unknown", "free: 0.5")
	for name, svg := range files {
		if !strings.Contains(string(svg), `width="380"`) {
			t.Errorf("%s is not as wide as a phone: %.200s", name, svg)
		}
	}
}
