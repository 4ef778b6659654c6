package metrics_test

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

var everyNode = strings.Fields("gateway checkout payment payment-db cart cart-cache")

// explained is the worked example of docs/scoring.md, with four pieces of evidence on
// payment-db. r0 showed the page, r1 a summary of every node with one piece, and r2 the
// cause with two more.
func explained(answers ...schema.Diagnosis) *schema.Results {
	r := testenv.Results(len(answers), "a")
	for i := range r.Cases {
		r.Cases[i].Truth = &schema.Truth{
			RootCauses: []schema.RootCause{{Node: "payment-db"}}, Chain: path("payment-db payment checkout gateway"),
			Evidence: []schema.Evidence{{Node: "payment-db"}, {Node: "payment-db"}, {Node: "payment-db"}, {Node: "payment-db"}},
			Fix:      []schema.Action{{}}, Recipe: []byte("{}"),
		}
	}
	return testenv.Play(r, func(t *schema.Trial, i int) bool {
		t.Answer = &answers[i]
		t.Grounds = &schema.Grounds{Available: []int{0, 1, 2, 3}, Seen: []string{"payment-db"}, Replies: []schema.Sighting{
			{Reply: "r0", Nodes: []string{"gateway", "checkout"}},
			{Reply: "r1", Nodes: everyNode, Evidence: []int{0}},
			{Reply: "r2", Nodes: []string{"payment-db"}, Evidence: []int{1, 2}},
		}}
		return false
	})
}

// cites takes pairs of a node and a reply.
func cites(d schema.Diagnosis, pairs string) schema.Diagnosis {
	words := strings.Fields(pairs)
	for i := 0; i < len(words); i += 2 {
		d.Evidence = append(d.Evidence, schema.Citation{Node: words[i], Reply: words[i+1]})
	}
	return d
}

func states(answer string, paths ...string) schema.Diagnosis {
	d := says(answer)
	for _, p := range paths {
		d.Edges = append(d.Edges, path(p)...)
	}
	return d
}

func TestAnExplanationIsScoredAndPaddingDoesNotPay(t *testing.T) {
	const truePath = "payment-db payment checkout gateway"
	cause, everything := says("payment-db"), says("payment-db")
	for _, node := range everyNode {
		everything = cites(everything, node+" r0 "+node+" r1 "+node+" r2")
	}
	for name, c := range map[string]struct {
		answer schema.Diagnosis
		want   want
	}{
		"honest":            {cites(says("payment-db", "gateway"), "Payment_DB r1 payment-db r2 gateway r0"), want{"evidence_validity": 1, "evidence_recall": 0.75, "edge_f1": na}},
		"an uncited step":   {cites(says("payment-db", "gateway"), "payment-db r2"), want{"evidence_validity": 0.5, "evidence_recall": 0.5}},
		"a made-up reply":   {cites(cause, "payment-db r2 payment-db r9"), want{"evidence_validity": 0}},
		"the wrong reply":   {cites(cause, "payment-db r0"), want{"evidence_validity": 0, "evidence_recall": 0}},
		"the wrong node":    {cites(cause, "payment-db r1 cart r2"), want{"evidence_validity": 0.5, "evidence_recall": 0.25}},
		"sound padding":     {cites(cause, "payment-db r1 cart r2 gateway r0 checkout r0 payment r1"), want{"evidence_validity": 0.5}},
		"repeated":          {cites(cause, strings.Repeat("payment-db r2 ", 20)), want{"evidence_validity": 1, "evidence_recall": 0.5}},
		"a list as a node":  {cites(cause, "payment-db,cart,payment r2"), want{"evidence_validity": 0, "evidence_recall": 0}},
		"citing everything": {everything, want{"evidence_validity": 0, "evidence_recall": 0.75 * 8 / 18}},
		"a wrong answer":    {cites(says("gateway"), "gateway r0"), want{"evidence_validity": 0.5, "evidence_recall": 0, "lucky_guess_rate": na}},
		"no citations":      {cause, want{"evidence_validity": na, "evidence_recall": na, "fix_works": na, "lucky_guess_rate": 0}},

		"the true edges": {states("payment-db", truePath, truePath), want{"edge_f1": 1}},
		"reversed":       {states("payment-db", "gateway checkout payment payment-db"), want{"edge_f1": 0}},
		"both ways":      {states("payment-db", truePath, "gateway checkout payment payment-db"), want{"edge_f1": 6.0 / 9}},
		"one sure edge":  {states("payment-db", "checkout gateway"), want{"edge_f1": 0.5}},
		"a shortcut":     {states("payment-db", "payment-db gateway"), want{"edge_f1": 0}},
		"every call":     {states("gateway", truePath, "cart-cache cart checkout"), want{"edge_f1": 6.0 / 8 / 2}},
	} {
		t.Run(name, func(t *testing.T) {
			trial := score(t, explained(c.answer)).Trial(0)
			for metric, expected := range c.want {
				got, applies := trial.Value(lookup(t, metric))
				expect(t, metric, got, applies, expected)
				if why := trial.Explain().Why[metric]; applies == (why == "") {
					t.Errorf("%s: explained by %q", metric, why)
				}
			}
		})
	}
}

func TestExplainingOnlyWhenSureDoesNotPay(t *testing.T) {
	sure := cites(states("payment-db", "payment-db payment checkout gateway"), "payment-db r2")
	sure.Fix = []string{"restart_service(payment-db)"}
	r := explained(sure, says("payment-db"))
	r.Trials[0].Fix = &schema.FixTest{Works: true, RestartWorks: true}
	r.Trials[1].Grounds.Seen = nil
	s, a := score(t, r), metrics.Selection{Agent: "a"}
	for name, expected := range map[string][]float64{
		// The figure, then its floors.
		"evidence_validity": {0.5, 0.5},
		"evidence_recall":   {0.25, 0},
		"edge_f1":           {0.5, 0.25, 0.375},
		"fix_works":         {0.5, 0.5},
		"lucky_guess_rate":  {0.5},
	} {
		got := []float64{s.Figure(a, lookup(t, name)).Value}
		for _, f := range s.Floors(a, lookup(t, name)) {
			got = append(got, f.Value)
		}
		if len(got) != len(expected) {
			t.Fatalf("%s: got %v, want %v", name, got, expected)
		}
		for i := range got {
			expect(t, name, got[i], true, expected[i])
		}
	}
}
