package metrics_test

import (
	"math"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// na is the expected value of a metric that does not apply.
var na = math.NaN()

type want map[string]float64

func lookup(t testing.TB, name string) metrics.Metric {
	t.Helper()
	m, err := metrics.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func score(t testing.TB, r *schema.Results) *metrics.Scores {
	t.Helper()
	s, err := metrics.Score(r)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, name string, got float64, applies bool, want float64) {
	t.Helper()
	if applies == math.IsNaN(want) || applies && !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s = %v (applies: %v), want %v", name, got, applies, want)
	}
}

func says(answer string, chain ...string) schema.Diagnosis {
	d := schema.Diagnosis{RootCause: answer}
	for _, text := range chain {
		d.Chain = append(d.Chain, schema.ChainStep{Text: text})
	}
	return d
}

// path makes the edges of a true chain from its nodes, root first.
func path(nodes string) (edges []schema.ChainEdge) {
	names := strings.Fields(nodes)
	for i, to := range names[1:] {
		edges = append(edges, schema.ChainEdge{From: names[i], To: to})
	}
	return edges
}

// A trialCase is one answer to the worked example of docs/scoring.md, or to what
// change makes of it.
type trialCase struct {
	name        string
	change      func(*schema.Results, *schema.CaseRecord, *schema.Trial)
	answer      schema.Diagnosis
	supplements int
	mistake     string
	want        want
}

func check(t *testing.T, cases []trialCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := testenv.Play(testenv.Results(1, "a"), func(trial *schema.Trial, _ int) bool {
				trial.Answer, trial.Supplements = &c.answer, c.supplements
				return false
			})
			if c.change != nil {
				c.change(r, &r.Cases[0], &r.Trials[0])
			}
			verdict := score(t, r).Trial(0)
			if verdict.Mistake != c.mistake {
				t.Errorf("mistake = %q, want %q", verdict.Mistake, c.mistake)
			}
			why := verdict.Explain().Why
			for name, want := range c.want {
				m := lookup(t, name)
				got, applies := verdict.Value(m)
				expect(t, name, got, applies, want)
				if applies && m.Unit == "" && why[m.Name] == "" {
					t.Errorf("%s is not explained", name)
				}
			}
		})
	}
}

func TestWorkedExample(t *testing.T) {
	row := func(accuracy, hop, proximity, coverage, precision, efficiency float64) want {
		return want{"accuracy": accuracy, "hop_accuracy": hop, "proximity": proximity,
			"reasoning_chain_coverage": coverage, "chain_precision": precision, "step_efficiency": efficiency}
	}
	check(t, []trialCase{
		{answer: says("Payment_DB", "gateway", "checkout", "cart", "payment"), supplements: 5, want: row(1, 1, 1, 1, 4./5, 5./6)},
		{answer: says("payment-db"), want: row(1, 1, 1, 1./4, 1, 1)},
		{answer: says("checkout", "gateway"), supplements: 1, mistake: "blamed a symptom on the path", want: row(0, 1, 1./3, 1./4, 1, 0)},
		{answer: says("cart", "gateway", "checkout"), supplements: 2, mistake: "blamed another node", want: row(0, 0, 1./4, 1./4, 2./3, 0)},
	})
}

func TestNamesAndRanks(t *testing.T) {
	check(t, []trialCase{
		{name: "an instance", answer: says(` "payment-db-0" `), want: want{"accuracy": 1}},
		{name: "no substring", answer: says("db"), mistake: "named an unknown node", want: want{"accuracy": 0, "hop_accuracy": 0, "proximity": 0, "chain_precision": 0}},
		{name: "a list is not a name", answer: says("payment-db, cart"), mistake: "named an unknown node", want: want{"accuracy": 0}},
		{name: "Chinese text", answer: says("payment-db", "根因是payment，经过checkout到gateway"), want: want{"chain_coverage": 1}},
		{name: "a step's node wins over its text", want: want{"chain_coverage": 2. / 4},
			answer: schema.Diagnosis{RootCause: "payment-db", Chain: []schema.ChainStep{{Node: "gateway", Text: "checkout payment"}}}},
		{name: "duplicates are dropped and unknown names keep their rank", mistake: "blamed another node",
			answer: schema.Diagnosis{RootCause: "cart", Candidates: []string{"Cart", "cart-0", "nope", "payment_db"}},
			want:   want{"ac@1": 0, "ac@3": 1, "ac@5": 1, "avg@5": 3. / 5, "mrr": 1. / 3}},
		{name: "rank six", mistake: "blamed another node",
			answer: schema.Diagnosis{RootCause: "cart", Candidates: []string{"cart-cache", "gateway", "checkout", "payment", "payment-db"}},
			want:   want{"ac@5": 0, "avg@5": 0, "mrr": 1. / 6}},
		{name: "kind and confidence", answer: schema.Diagnosis{RootCause: "payment-db", FaultKind: "Worker Saturation", Confidence: new(0.7)},
			want: want{"fault_accuracy": 1, "brier": 0.09, "all_causes": 1, "false_alarm_rate": na}},
		{name: "the right kind on the wrong node", answer: schema.Diagnosis{RootCause: "cart", FaultKind: "worker_saturation"},
			mistake: "blamed another node", want: want{"fault_accuracy": 0, "brier": na}},
		{name: "a cause too many", answer: schema.Diagnosis{RootCause: "payment-db", OtherCauses: []string{"cart"}}, want: want{"accuracy": 1, "all_causes": 0}},
		{name: "a missed fault", answer: schema.Diagnosis{NoFault: true, Candidates: []string{"payment-db"}}, mistake: "missed a fault", want: want{"accuracy": 0, "mrr": 0.5}},
		{name: "a distraction", answer: says("cart"), mistake: "blamed a distraction",
			change: func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) { c.Truth.Distractions[0].Node = "cart" }},
	})
}

func TestStatuses(t *testing.T) {
	ends := func(status schema.Status, outOfRounds bool) func(*schema.Results, *schema.CaseRecord, *schema.Trial) {
		return func(_ *schema.Results, _ *schema.CaseRecord, t *schema.Trial) {
			t.Status, t.OutOfRounds = status, outOfRounds
		}
	}
	zero, unscored := want{}, want{"seconds": na}
	for _, m := range metrics.All() {
		if m.AppliesTo(schema.Diagnose) && !m.LowerIsBetter && !m.OverRun && !strings.Contains(m.Needs, "changes") &&
			!strings.Contains(m.Needs, "an agent that cites") && m.Name != "edge_f1" && m.Name != "fix_works" {
			zero[m.Name], unscored[m.Name] = 0, na
		}
	}
	right := says("payment-db", "gateway checkout payment")
	check(t, []trialCase{
		{name: "timed out", answer: right, change: ends(schema.TimedOut, false), mistake: "gave up or ran out of time", want: zero},
		{name: "out of rounds", answer: right, change: ends(schema.TimedOut, true), mistake: "ran out of rounds", want: zero},
		{name: "agent error", answer: right, change: ends(schema.AgentError, false), mistake: "crashed or broke the protocol", want: zero},
		{name: "provider error", answer: right, change: ends(schema.ProviderError, false), want: unscored},
		{name: "an empty answer", mistake: "gave up or ran out of time", want: zero},
	})
}

func TestShapesOfTruth(t *testing.T) {
	type change = func(*schema.Results, *schema.CaseRecord, *schema.Trial)
	truth := func(chain []schema.ChainEdge, roots ...schema.RootCause) change {
		return func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) {
			c.Truth.RootCauses, c.Truth.Chain = roots, chain
		}
	}
	db := schema.RootCause{Node: "payment-db"}
	none := truth(nil)
	link := truth(path("payment checkout gateway"), schema.RootCause{Node: "payment", OtherEnd: "payment-db"})
	two := truth(append(path("payment-db payment checkout gateway"), path("cart-cache cart checkout")...), db, schema.RootCause{Node: "cart-cache"})
	hosted := func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) {
		for i, n := range c.Topology.Nodes {
			c.Topology.Nodes[i].Instances = []schema.Instance{{Name: n.Name + "-0", Host: "host"}}
		}
		c.Topology.Nodes = append(c.Topology.Nodes, schema.Node{Name: "host", Kind: schema.Host})
	}
	check(t, []trialCase{
		{name: "no fault, said", change: none, answer: schema.Diagnosis{NoFault: true}, supplements: 5, want: want{"accuracy": 1, "hop_accuracy": 1, "proximity": 1,
			"mrr": 1, "all_causes": 1, "false_alarm_rate": 0, "step_efficiency": 3. / 6, "chain_coverage": na, "chain_precision": na, "fault_accuracy": na}},
		{name: "no fault, invented", change: none, answer: says("gateway"), mistake: "invented a fault", want: want{"accuracy": 0, "hop_accuracy": 0, "ac@5": 0, "false_alarm_rate": 1}},
		{name: "no fault, hedged", change: none, answer: schema.Diagnosis{NoFault: true, RootCause: "cart"}, mistake: "invented a fault", want: want{"accuracy": 0}},
		{name: "giving up is not no fault", change: none, answer: schema.Diagnosis{NoFault: true, TimedOut: true}, mistake: "gave up or ran out of time",
			want: want{"accuracy": 0, "false_alarm_rate": na}},
		{name: "a link by one end", change: link, answer: says("payment-db"), want: want{"accuracy": 1, "all_causes": 1}},
		{name: "a link by both", change: link, answer: says("payment -> payment-db", "checkout gateway"), want: want{"accuracy": 1, "all_causes": 1, "chain_coverage": 1}},
		{name: "another link", change: link, answer: says("checkout -> payment"), mistake: "named an unknown node", want: want{"accuracy": 0}},
		{name: "one of two causes", change: two, answer: says("cart-cache", "cart checkout"), want: want{"accuracy": 1, "all_causes": 0, "chain_coverage": 3. / 4}},
		{name: "both causes", change: two, answer: schema.Diagnosis{RootCause: "cart-cache", OtherCauses: []string{"payment-db"}}, want: want{"all_causes": 1}},
		{name: "naming everything is diluted", change: truth(path("checkout gateway"), schema.RootCause{Node: "checkout"}),
			answer: says("checkout", "gateway cart cart-cache payment payment-db"), want: want{"chain_coverage": 2. / 3, "chain_precision": 2. / 6}},
		{name: "the other cause's nodes do not dilute", answer: says("checkout", "gateway cart cart-cache payment payment-db"), want: want{"chain_coverage": 1},
			change: truth(append(path("checkout gateway"), path("cart-cache cart payment payment-db gateway")...), schema.RootCause{Node: "checkout"}, schema.RootCause{Node: "cart-cache"})},
		{name: "the best path counts, and the shortest sets the optimum", answer: says("payment-db", "payment checkout gateway"), supplements: 7,
			change: truth(append(path("payment-db payment checkout gateway"), path("payment-db cart gateway")...), db), want: want{"chain_coverage": 1, "step_efficiency": 4. / 8}},
		{name: "a chain with a loop", answer: says("payment-db", "payment checkout gateway"), want: want{"chain_coverage": 1},
			change: truth(append(path("payment-db payment checkout gateway"), path("checkout payment payment-db")...), db)},
		{name: "the root is the page", change: truth(nil, schema.RootCause{Node: "gateway"}), answer: says("gateway"), supplements: 3,
			want: want{"accuracy": 1, "chain_coverage": na, "step_efficiency": 2. / 4}},
		{name: "an import", answer: says("payment-db"), supplements: 3,
			change: func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) {
				c.Topology.Edges, c.Truth = nil, &schema.Truth{RootCauses: []schema.RootCause{db}}
			},
			want: want{"accuracy": 1, "hop_accuracy": na, "proximity": na, "chain_coverage": na, "fault_accuracy": na, "step_efficiency": 3. / 4}},
		{name: "a host is one hop", change: hosted, answer: says("host"), mistake: "blamed another node", want: want{"proximity": 1. / 2}},
		{name: "no path passes through a host", change: hosted, answer: says("cart-cache"), mistake: "blamed another node", want: want{"proximity": 1. / 5}},
		{name: "rounds stop at the maximum", answer: says("payment-db"), supplements: 10, want: want{"rounds": 10, "step_efficiency": 5. / 10}},
		{name: "so does the optimum", answer: says("payment-db"), supplements: 3, want: want{"step_efficiency": 1},
			change: func(r *schema.Results, _ *schema.CaseRecord, _ *schema.Trial) { r.Agents[0].MaxRounds = 3 }},
		{name: "the full observation", answer: says("payment-db"), want: want{"step_efficiency": na, "rounds": na},
			change: func(r *schema.Results, _ *schema.CaseRecord, _ *schema.Trial) { r.Agents[0].Observation = schema.Full }},
		{name: "another hop range", answer: says("cart"), mistake: "blamed another node", want: want{"hop_accuracy": 1},
			change: func(r *schema.Results, _ *schema.CaseRecord, _ *schema.Trial) { r.HopRange = 3 }},
	})
}
