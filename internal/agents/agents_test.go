package agents

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

const rounds = 10

// try runs one trial as the harness does.
func try(t testing.TB, name string, b *schema.Bundle, truth *schema.Truth) schema.Trial {
	t.Helper()
	info, _ := Lookup(name)
	agent, err := New(name, Options{Truth: truth})
	if err != nil {
		t.Fatal(err)
	}
	budget := transport.NewBudget(b, rounds)
	d, err := agent.Agent.Diagnose(t.Context(), query.Observe(b, info.Observation, nil, rounds), budget)
	if err != nil {
		t.Fatal(name, err)
	}
	trial := schema.Trial{TrialKey: schema.TrialKey{Mode: schema.Diagnose, Agent: name}, Status: schema.Answered, Answer: &d}
	budget.Finish(&trial)
	return trial
}

func ranking(t testing.TB, name string, b *schema.Bundle) []string {
	t.Helper()
	d := try(t, name, b, nil).Answer
	if d.RootCause == "" {
		return nil
	}
	return append([]string{d.RootCause}, d.Candidates...)
}

func TestOracleScoresOne(t *testing.T) {
	edges := func(pairs ...string) (chain []schema.ChainEdge) {
		for p := range slices.Chunk(pairs, 2) {
			chain = append(chain, schema.ChainEdge{From: p[0], To: p[1], Travel: schema.ByErrors})
		}
		return chain
	}
	type roots = []schema.RootCause
	b, deep := testenv.Sample(0)
	for name, truth := range map[string]*schema.Truth{
		"one cause":             deep,
		"no fault":              {},
		"a page without a node": deep,
		"at the page":           {RootCauses: roots{{Node: "gateway"}}},
		"imported":              {RootCauses: roots{{Node: "cart"}}},
		"two causes": {RootCauses: roots{{Node: "cart", Kind: "a"}, {Node: "payment-db", Kind: "b"}},
			Chain: append(edges("cart", "checkout"), deep.Chain...)},
		"a link": {RootCauses: roots{{Node: "cart", OtherEnd: "checkout"}}, Chain: edges("checkout", "gateway")},
		"two links from one node": {RootCauses: roots{{Node: "checkout", OtherEnd: "cart"}, {Node: "checkout", OtherEnd: "payment"}},
			Chain: edges("checkout", "gateway")},
		"a wide chain with a cycle": {RootCauses: roots{{Node: "checkout"}},
			Chain: edges("checkout", "cart", "cart", "cart-cache", "cart-cache", "cart", "cart", "checkout", "checkout", "payment", "payment", "checkout", "checkout", "gateway")},
	} {
		b := *b
		if name == "a page without a node" {
			b.Page.Node = ""
		}
		trial := try(t, "oracle", &b, truth)
		scores, err := metrics.Score(&schema.Results{
			Agents: []schema.AgentRecord{{Name: "oracle", Observation: schema.Interactive, MaxRounds: rounds}}, Conditions: []schema.Condition{{}}, Repeats: 1,
			Cases: []schema.CaseRecord{{Page: b.Page, Topology: b.Topology, Truth: truth}}, Trials: []schema.Trial{trial},
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, metric := range []string{"accuracy", "all_causes", "step_efficiency", "reasoning_chain_coverage", "chain_precision"} {
			m, _ := metrics.Lookup(metric)
			v, applies := scores.Trial(0).Value(m)
			if mayLack := strings.Contains(metric, "chain") && len(truth.Chain) == 0; v != 1 && (applies || !mayLack) {
				t.Errorf("%s: %s is %v", name, metric, v)
			}
		}
	}
}

func TestRandomIsUniformAndRepeats(t *testing.T) {
	const draws = 6000
	b, _ := testenv.Sample(0)
	counts := map[string]float64{}
	for i := range draws {
		counts[random(schema.Observation{Topology: b.Topology, Page: schema.Alert{Time: schema.Time(i)}}).RootCause]++
	}
	for _, n := range b.Topology.Nodes {
		if math.Abs(counts[n.Name]-draws/6) > 4*math.Sqrt(draws*5.0/36) {
			t.Errorf("%s was drawn %v times in %d", n.Name, counts[n.Name], draws)
		}
	}
	other, _ := testenv.Sample(4)
	if first := ranking(t, "random", b); !slices.Equal(first, ranking(t, "random", b)) || slices.Equal(first, ranking(t, "random", other)) {
		t.Error("the ranking should follow from the case")
	}
}

func TestEveryMethodFindsAPlainFault(t *testing.T) {
	for i := range 4 {
		b, truth := testenv.Sample(i)
		for _, name := range []string{"baro", "nsigma", "traversal", "pagerank", "tracewalk"} {
			// All on the path rise alike, so without the graph the root is only one of them.
			top := 1
			if name == "baro" || name == "nsigma" {
				top = len(truth.Chain) + 1
			}
			if got := ranking(t, name, b); !slices.Contains(got[:top], truth.RootCauses[0].Node) {
				t.Errorf("%s on sample %d: %v", name, i, got)
			}
		}
		if got := ranking(t, "alert", b); !slices.Equal(got, []string{"gateway"}) {
			t.Errorf("alert: %v", got)
		}
	}
}

func TestAgentsCopeWithWhatIsMissing(t *testing.T) {
	for what, damage := range map[string]func(*schema.Bundle){
		"page node": func(b *schema.Bundle) { b.Page.Node, b.Page.Metric = "", "" },
		"graph":     func(b *schema.Bundle) { b.Topology.Edges = nil },
		"metrics":   func(b *schema.Bundle) { b.Metrics = nil },
		"all":       func(b *schema.Bundle) { *b = schema.Bundle{} },
		"most":      func(b *schema.Bundle) { *b = *noise.Apply(b, "x", schema.Condition{NoiseLevel: 1, MissingRatio: 0.8}) },
		"order": func(b *schema.Bundle) {
			b.Topology.Edges = append(b.Topology.Edges, schema.Edge{From: "payment-db", To: "gateway"})
		},
	} {
		for _, info := range List() {
			if info.Name == "llm" || info.Ceiling || info.build == nil {
				continue
			}
			b, _ := testenv.Sample(0)
			damage(b)
			first, again := try(t, info.Name, b, nil), try(t, info.Name, b, nil)
			if _, known := b.Topology.Node(first.Answer.RootCause); !known && first.Answer.RootCause != "" || first.OutOfRounds || !reflect.DeepEqual(first, again) {
				t.Errorf("%s without %s: %+v, then %+v", info.Name, what, first.Answer, again.Answer)
			}
		}
	}
}

// table builds a case from rows of values at times 1, 2, …: the last is the
// incident, or the last two if tail is 2. The page is on "page".
func table(tail int, rows map[string][]float64, edges ...string) *schema.Bundle {
	b := &schema.Bundle{}
	for node, values := range rows {
		s := schema.Series{Node: node, Name: "latency", Values: values}
		for i := range values {
			s.Times = append(s.Times, schema.Time(10*(i+1)))
		}
		first := s.Times[len(values)-tail]
		b.Reference, b.Incident = schema.Window{Start: 1, End: first - 1}, schema.Window{Start: first, End: 1000}
		b.Page = schema.Alert{Node: "page", Metric: "latency", Time: first}
		b.Metrics, b.Topology.Nodes = append(b.Metrics, s), append(b.Topology.Nodes, schema.Node{Name: node})
	}
	for p := range slices.Chunk(edges, 2) {
		b.Topology.Edges = append(b.Topology.Edges, schema.Edge{From: p[0], To: p[1]})
	}
	return b
}

func TestOutlierScores(t *testing.T) {
	b := table(2, map[string][]float64{
		"spiky":    {1, 2, 3, 4, 100, 0, 23}, // median 3, IQR 2: 10. Mean 22, deviation 39: 0.03
		"even":     {1, 2, 3, 4, 5, 0, 13},   // median 3, IQR 2: 5. Mean 3, deviation 1.41: 7.1
		"no-iqr":   {0, 0, 0, 0, 5, 0, 12},   // median 0, deviation 2: 6. Mean 1: 5.5
		"falls":    {1, 2, 3, 4, 5, -90, -1}, // only a rise counts: -2, and -2.8
		"constant": {1, 1, 1, 1, 1, 0, 99},
	})
	for name, want := range map[string][]string{"baro": {"spiky", "no-iqr", "even", "falls"}, "nsigma": {"even", "no-iqr", "spiky", "falls"}} {
		if got := ranking(t, name, b); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
	if got := try(t, "baro", b, nil).Answer.Chain[0].Text; got != "latency peaked 10.0 interquartile ranges above its median" {
		t.Error(got)
	}
}

func TestTraversalSumsScoresAlongAnomalousPaths(t *testing.T) {
	// The median is 0 and the MAD 0.67449, so a value is its own score.
	then := func(now ...float64) []float64 { return append(slices.Repeat([]float64{-0.67449, 0.67449}, 5), now...) }
	b := table(2, map[string][]float64{
		"page": then(4, 6), "mid": then(0, 20), "deep": then(0, -6), "near": then(99, 25), "calm": then(0, 4.9), "hidden": then(0, 500),
	}, "page", "mid", "mid", "deep", "page", "near", "page", "calm", "calm", "hidden", "page", "deep")
	d := try(t, "traversal", b, nil).Answer
	if d.RootCause != "deep" || !slices.Equal(d.Candidates, []string{"near"}) || len(d.Chain) != 3 || d.Chain[1].Node != "mid" {
		t.Errorf("want deep (6+20+6) before near (6+25), got %+v", d)
	}
	if got := ranking(t, "traversal", table(1, map[string][]float64{"page": then(9), "calm": then(1)}, "page", "calm")); got != nil {
		t.Errorf("want no answer when only the paged node is anomalous, got %v", got)
	}
}

func TestWalk(t *testing.T) {
	// Node 0 steps to 1. Node 1 stays with weight 3, and steps back with 0.1. So
	// p0 = 0.85 × p1 × 0.1/3.1 + 0.15 × 1/4, and p1 = 1 − p0.
	back := 0.85 * 0.1 / 3.1
	want := (back + 0.15/4) / (1 + back)
	if got := walk([][]int{{1}, nil}, []float64{1, 3}); math.Abs(got[0]-want) > 1e-9 || math.Abs(got[0]+got[1]-1) > 1e-9 {
		t.Errorf("got %v, want %v first", got, want)
	}
}

func TestUnknownAgent(t *testing.T) {
	if _, err := New("barro", Options{}); err == nil || !strings.Contains(err.Error(), "want random, alert, baro") {
		t.Errorf("got %v", err)
	}
}
