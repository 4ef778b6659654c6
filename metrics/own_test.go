package metrics_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

func ExampleScoreWith() {
	results := testenv.Play(testenv.Results(4, "mine"), func(t *schema.Trial, i int) bool {
		t.Supplements = i
		return true
	})
	quick := metrics.Metric{
		Name: "quick",
		Score: func(t metrics.Trial) (float64, bool) {
			if t.Right && t.Record.Supplements < 3 {
				return 1, true
			}
			return 0, true
		},
	}
	scores, err := metrics.ScoreWith(results, quick)
	if err != nil {
		panic(err)
	}
	f := scores.Figure(metrics.Selection{Agent: "mine"}, quick)
	fmt.Println(f.Value, "on", f.N, "cases")
	// Output: 0.75 on 4 cases
}

func constant(name string, v float64) metrics.Metric {
	return metrics.Metric{Name: name, Score: func(metrics.Trial) (float64, bool) { return v, true }}
}

func TestOwnMetrics(t *testing.T) {
	r := testenv.Play(testenv.Results(5, "a"), firstRight(5))
	r.Trials[0].Status, r.Trials[0].Answer = schema.AgentError, nil
	r.Trials[1].Status = schema.ProviderError
	asked := 0
	judge := metrics.Metric{
		Name: "Judge",
		Score: func(t metrics.Trial) (float64, bool) {
			asked++
			return map[string]float64{"case002": 0.5, "case003": math.NaN()}[t.Case.ID], t.Case.ID != "case004"
		},
		Why: func(t metrics.Trial) string { return "it named " + t.Answer().RootCause },
	}
	s, err := metrics.ScoreWith(r, judge)
	if err != nil {
		t.Fatal(err)
	}
	// The crash gets 0, and only case 2 has a value beside it.
	for _, m := range []metrics.Metric{judge, {Name: "judge"}} {
		if f := s.Figure(agentA, m); f.Value != 0.25 || f.N != 2 {
			t.Errorf("figure = %+v", f)
		}
	}
	for i, lacks := range []bool{false, true, false, true, false} {
		if s.Trial(i).Lacks(judge) != lacks {
			t.Errorf("trial %d lacks a value: want %v", i, lacks)
		}
	}
	if why := s.Trial(2).Explain().Why["Judge"]; why != "it named "+r.Trials[2].Answer.RootCause || asked != 3 {
		t.Errorf("why = %q, after %d questions", why, asked)
	}
	other := score(t, testenv.Play(testenv.Results(3, "a"), firstRight(3)))
	if d := s.Compare(agentA, other, agentA, judge); d.N != 2 || d.Value != 0 {
		t.Errorf("against a run that does not know it: %+v", d)
	}
	if v, ok := other.Trial(2).Value(judge); v != 0.5 || !ok {
		t.Errorf("value = %v, %v", v, ok)
	}
}

func TestAMetricThatIsOnlyAName(t *testing.T) {
	s := score(t, testenv.Play(testenv.Results(4, "a"), firstRight(3)))
	if f := s.Figure(agentA, metrics.Metric{Name: "accuracy"}); f.Value != 0.75 {
		t.Errorf("accuracy = %+v", f)
	}
	for _, m := range []metrics.Metric{{}, {Name: "mine"}} {
		_, has := s.Trial(0).Value(m)
		reasons := s.Figure(agentA, m).Reason + s.Compare(agentA, s, agentA, m).Reason
		if strings.Count(reasons, "unknown metric") != 2 || has || s.Floors(agentA, m) != nil {
			t.Errorf("%q gives %q", m.Name, reasons)
		}
	}
}

func TestBadOwnMetricsAreRefused(t *testing.T) {
	r := testenv.Play(testenv.Results(2, "a"), firstRight(1))
	for says, own := range map[string][]metrics.Metric{
		"gave 7 on case case000": {constant("length", 7)},
		"gave -1":                {constant("length", -1)},
		"built-in":               {constant("Cost", 1)},
		"cannot name":            {constant("a/b", 1)},
		"two metrics":            {constant("a_b", 1), constant("A-B", 1)},
		"unknown metric":         {{Name: "mine"}},
	} {
		if _, err := metrics.ScoreWith(r, own...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%v, want %q", err, says)
		}
	}
	if f := score(t, r).Figure(agentA, constant("length", 7)); !strings.Contains(f.Reason, "gave 7") {
		t.Errorf("figure = %+v", f)
	}
}
