package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

func TestHistory(t *testing.T) {
	var h report.History
	// They are added out of order, and one of them twice.
	runs := map[int]*schema.Results{1: scoring(18, 20), 2: scoring(17, 20), 3: scoring(10, 20), 4: scoring(18, 20), 5: scoring(5, 24)}
	for _, day := range []int{3, 1, 5, 2, 4, 1} {
		r := runs[day]
		r.Runs = []schema.RunRecord{{ID: fmt.Sprint("run", day), Started: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC), Label: "<b>\x1b"}}
		for i := range r.Trials {
			r.Trials[i].CostUSD = new(float64(day) / 10)
		}
		if err := h.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	in := func(format string) string {
		var out strings.Builder
		if err := h.Write(&out, format); err != nil || strings.Contains(out.String(), "\x1b") {
			t.Fatalf("%s: %v\n%s", format, err, out.String())
		}
		return out.String()
	}
	holds(t, in("table"), "run1 2026-03-01", "0.90", "0.100", "run2", "-0.05 ~ (0 up, 1 down)", "run3", "-0.35 worse (0 up, 7 down)",
		"run4", "+0.40 better", "run5", "other cases", "Cases that flip for a (13)", "case010 3 ++-+-", "case017 3 +--+-", "case005 1 ++++-")
	var doc struct {
		Runs   []schema.RunRecord
		Agents []struct {
			Points []struct {
				CasesChanged bool `json:"cases_changed"`
				Step         *struct{ P float64 }
			}
		}
	}
	if err := json.Unmarshal([]byte(in("json")), &doc); err != nil {
		t.Fatal(err)
	}
	if p := doc.Agents[0].Points; len(doc.Runs) != 5 || fmt.Sprintf("%.4f", p[2].Step.P) != "0.0078" || !p[4].CasesChanged || p[4].Step != nil {
		t.Errorf("%+v", doc)
	}
	// Two steps are supported, and of four only three are drawn, in each of two panels.
	svg := in("svg")
	if err := wellFormed(svg); err != nil || strings.Count(svg, `stroke-width="4"`) != 2 || strings.Count(svg, `stroke-width="1.5"/>`) != 2+1+3 {
		t.Errorf("%v in:\n%s", err, svg)
	}
}
