package report_test

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

type limits = map[string]float64

var noisy = schema.Condition{NoiseLevel: 0.3}

// scoring is a run of n cases in which agent a gets the first few right.
func scoring(right, n int) *schema.Results {
	return testenv.Play(testenv.Results(n, "a"), func(_ *schema.Trial, i int) bool { return i < right })
}

func changed(r *schema.Results, change func(*schema.Results)) *schema.Results {
	change(r)
	return r
}

// remediation is a run of n episodes in which agent a resolves the first few.
func remediation(resolved, n int) *schema.Results {
	return testenv.Play(testenv.Results(n, "a"), func(t *schema.Trial, i int) bool {
		t.Mode, t.Answer = schema.Remediate, nil
		t.Episode = &schema.Episode{Failure: "ran out of steps", Actions: 8, InvalidActions: 2, Budget: 8, EvidenceFound: 1, EvidenceTotal: 2,
			PeakHarm: new(2.0), RequestsLost: new(int64(40)), Rewards: []schema.Reward{{Step: 2, Name: "wrong remediation", Value: -0.15}}}
		if i < resolved {
			t.Episode.Success, t.Episode.Failure = true, ""
			t.Episode.Rewards = append(t.Episode.Rewards, schema.Reward{Step: 8, Name: "resolution", Value: 0.75})
		}
		return false
	})
}

// exitCode is that of rcabench check, with all that it would print.
func exitCode(r *schema.Results, g report.Gate) (int, string) {
	var out strings.Builder
	passed, err := report.Check(&out, r, g)
	switch {
	case err != nil:
		return 2, out.String() + err.Error()
	case !passed:
		return 1, out.String()
	}
	return 0, out.String()
}

func TestCheck(t *testing.T) {
	least := func(figure string, v float64) report.Gate { return report.Gate{Min: limits{figure: v}} }
	most := func(figure string, v float64) report.Gate { return report.Gate{Max: limits{figure: v}} }
	swept := testenv.Results(10, "a")
	swept.Conditions = append(swept.Conditions, noisy, schema.Condition{NoiseLevel: 0.5})
	testenv.Play(swept, func(t *schema.Trial, i int) bool { return float64(i) < 10-10*t.NoiseLevel })
	two := testenv.Play(testenv.Results(10, "a", "b"), func(t *schema.Trial, _ int) bool { return t.Agent == "a" })
	ceiling := changed(testenv.Play(testenv.Results(10, "a", "b"), func(t *schema.Trial, _ int) bool { return t.Agent == "a" }),
		func(r *schema.Results) { r.Agents[0].Ceiling = true })
	failing := changed(scoring(10, 10), func(r *schema.Results) { r.Trials[0].Status = schema.ProviderError })
	priced := changed(scoring(4, 4), func(r *schema.Results) { r.Trials[0].CostUSD, r.Trials[1].CostUSD = new(0.1), new(0.3) })
	unlike := func(change func(*schema.Results)) report.Gate {
		base := testenv.Results(10, "a")
		change(base)
		return report.Gate{Baseline: testenv.Play(base, func(*schema.Trial, int) bool { return true })}
	}
	for _, c := range []struct {
		name string
		r    *schema.Results
		g    report.Gate
		code int
		says string
	}{
		{"at the threshold", scoring(7, 10), least("accuracy", 0.7), 0, "PASS  a: accuracy 0.700 >= 0.7 (95% interval 0.397 to 0.892, 10 cases)"},
		{"under it", scoring(6, 10), least("accuracy", 0.7), 1, "FAIL  a: accuracy 0.600 < 0.7"},
		{"the tolerant figure", scoring(6, 10), least("accuracy", 0.7), 1, "Within 2 hops it is 0.800"},
		{"rounding", scoring(2, 3), least("accuracy", 0.667), 1, "0.6666666667 < 0.667"},
		{"the lower bound", scoring(7, 10), report.Gate{Min: limits{"accuracy": 0.5}, Bound: true}, 1, "lower bound 0.397 < 0.5"},
		{"a slice", scoring(2, 8), least("accuracy/Hard", 0.5), 0, "accuracy/hard 0.500"},
		{"an unknown slice", scoring(2, 8), least("accuracy/easy", 0.5), 2, `"easy"`},
		{"a floor", scoring(8, 8), least("accuracy", 0.25), 0, "at or below its floor"},
		{"every condition", swept, least("accuracy", 0.6), 1, "FAIL  a (noise 0.5): accuracy 0.500"},
		{"every agent", two, least("accuracy", 0.6), 1, "FAIL  b"},
		{"a chosen agent", two, report.Gate{Min: limits{"accuracy": 0.6}, Agents: []string{"a"}}, 0, "PASS  a"},
		{"a ceiling passes for nobody", ceiling, least("accuracy", 0.6), 1, "FAIL  b"},
		{"cost", priced, report.Gate{Max: limits{"cost": 0.15}, AllowUnscored: 0.5}, 1, "cost_usd per trial 0.200 > 0.15"},
		{"partly unknown cost", priced, most("cost", 1), 2, "cost_usd is unknown in 2 of 4 trials"},
		{"that allowed", priced, report.Gate{Max: limits{"cost": 1}, AllowUnscored: 0.5}, 0, "which are left out"},
		{"unknown cost", scoring(4, 4), most("cost", 1), 2, "does not apply"},
		{"no threshold", scoring(4, 4), report.Gate{}, 2, "nothing to check"},
		{"a metric that does not apply", scoring(4, 4), least("robustness", 0.5), 2, "needs clean and degraded"},
		{"a percentage", scoring(4, 4), least("accuracy", 70), 2, "want 0 to 1"},
		{"the wrong side", scoring(4, 4), least("brier", 0.1), 2, "takes a maximum"},
		{"empty", testenv.Results(4, "a"), least("accuracy", 0), 2, "empty"},
		{"unfinished", changed(scoring(4, 4), func(r *schema.Results) { r.Trials = r.Trials[1:] }), least("accuracy", 0.5), 2, "unfinished"},
		{"unscored", failing, least("accuracy", 0.5), 2, "provider error"},
		{"unscored and allowed", failing, report.Gate{Min: limits{"accuracy": 1}, AllowUnscored: 0.1}, 0, "9 cases"},

		{"five broken cases", scoring(15, 20), report.Gate{Baseline: scoring(20, 20)}, 1, "0 up and 5 down (one-sided p 0.031)"},
		{"four", scoring(16, 20), report.Gate{Baseline: scoring(20, 20)}, 0, "detect a drop of about"},
		{"better", scoring(20, 20), report.Gate{Baseline: scoring(5, 20)}, 0, "15 up"},
		{"further figures are corrected", scoring(15, 20), report.Gate{Baseline: scoring(20, 20), Compare: []string{"mrr"}}, 0, "p 0.06"},
		{"too few for a drop", scoring(20, 20), report.Gate{Baseline: scoring(20, 20), MaxDrop: new(0.05)}, 2, "cases would do"},
		{"enough", scoring(150, 200), report.Gate{Baseline: scoring(150, 200), MaxDrop: new(0.05)}, 0, "is ruled out"},
		{"a smaller baseline", scoring(20, 20), report.Gate{Baseline: scoring(10, 10)}, 0, "lacks 10 of these 20"},
		{"a renamed agent", scoring(0, 10), unlike(func(r *schema.Results) { r.Agents[0].Name = "old" }), 1, "baseline's old"},
		{"other noise", scoring(10, 10), unlike(func(r *schema.Results) { r.Conditions[0] = noisy }), 2, "other noise"},
		{"other rounds", scoring(10, 10), unlike(func(r *schema.Results) { r.Agents[0].MaxRounds = 5 }), 2, "round budget"},
		{"other cases", scoring(10, 10), unlike(func(r *schema.Results) { r.Cases = testenv.Results(20).Cases[10:] }), 2, "shares no case"},
		{"another mode", scoring(10, 10), report.Gate{Baseline: remediation(10, 10)}, 2, "another mode"},
		{"an unscored baseline", scoring(10, 10), report.Gate{Baseline: failing}, 2, "in the baseline"},

		{"success", remediation(5, 10), least("success_rate", 0.5), 0, "success_rate 0.500"},
		// 40 × 0.5 + 25 × 0.3 + 20 × 0.5 + 0 for eight steps + 5 × 0.75
		{"marks", remediation(5, 10), least("marks", 42), 1, "marks 41.2 < 42"},
		{"marks out of range", remediation(5, 10), least("marks", 101), 2, "want 0 to 100"},
		{"harm", remediation(5, 10), most("peak_harm", 1), 1, "peak_harm per trial 2.00 > 1"},
		{"accuracy of episodes", remediation(5, 10), least("accuracy", 0.1), 2, "needs the mode diagnose"},
		{"fewer resolved", remediation(4, 10), report.Gate{Baseline: remediation(10, 10)}, 1, "success_rate regressed"},
	} {
		if code, out := exitCode(c.r, c.g); code != c.code || !strings.Contains(out, c.says) {
			t.Errorf("%s: exit code %d, want %d and %q in:\n%s", c.name, code, c.code, c.says, out)
		}
	}
}
