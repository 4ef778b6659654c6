package audit

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/schema"
)

// rigged is a case on a → b → c → d, paged at a, in which b has the most error logs
// and the latest change, c the highest error rate and d the largest rise in latency.
func rigged(i int, root, kind, says string) (*schema.Bundle, *schema.Truth) {
	at := func(second int) schema.Time { return schema.Time(1+i*1000+second) * 1e6 }
	series := func(node, name string, before, after float64) schema.Series {
		return schema.Series{Node: node, Name: name, Times: []schema.Time{at(10), at(150)}, Values: []float64{before, after}}
	}
	b := &schema.Bundle{Case: schema.Case{
		Page:      schema.Alert{Time: at(160), Node: "a", Name: "Slow"},
		Reference: schema.Window{Start: at(0), End: at(99)}, Incident: schema.Window{Start: at(100), End: at(199)},
		Topology: schema.Topology{
			Nodes: []schema.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}},
			Edges: []schema.Edge{{From: "a", To: "b"}, {From: "b", To: "c"}, {From: "c", To: "d"}},
		},
	}}
	b.Metrics = []schema.Series{series("a", "errors", 0, 0.1), series("c", "errors", 0, 0.5), series("a", "latency", 1, 2), series("d", "latency", 1, 9), series("d", "cpu", 1, 1)}
	b.Logs = []schema.Log{{Time: at(150), Node: "b", Level: "error", Message: says}, {Time: at(151), Node: "c", Level: "info", Message: "fine"}}
	b.Events = []schema.Event{{Time: at(20), Node: "c", Kind: "deployment"}, {Time: at(140), Node: "b", Kind: "deployment"}}
	return b, &schema.Truth{RootCauses: []schema.RootCause{{Node: root, Kind: kind}}, Onset: at(130)}
}

func TestAuditOfARiggedDataset(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "rigged")
	w := must(dataset.Create(dir, dataset.Info{Source: "test"}))
	for i, root := range strings.Split("abbcccdddd", "") {
		kind, says := "cpu", "it broke"
		if i < 2 {
			kind, says = "disk_full", "injected Disk-Full"
		}
		must(w.Add(rigged(i, root, kind, says)))
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	a := must(New(t.Context(), must(dataset.Open(dir)), Options{}))
	want := map[string]float64{
		"alerting_node": 0.1, "best_constant": 0.4, "most_error_logs": 0.2, "highest_error_rate": 0.3, "largest_latency_rise": 0.4, "latest_change": 0.2,
		"earliest_new_anomaly": 0, "most_shifted_node": 0, "end_of_failing_traces": 0,
	}
	if !maps.Equal(a.Shortcuts, want) || !maps.Equal(a.PathLengths, map[string]int{"0": 1, "1": 2, "2": 3, "3": 4}) {
		t.Errorf("got %v and paths %v", a.Shortcuts, a.PathLengths)
	}
	// "cpu" is in every case, and so tells nothing.
	if len(a.Leaks) != 2 || !strings.Contains(a.Leaks[0], `"disk_full" is in the text of 2 of its 2 cases`) || !strings.Contains(a.Leaks[1], "same point") {
		t.Errorf("got the leaks %q", a.Leaks)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// planted is a case of six nodes. The latency of one rises most, that of a second rises
// first, and failing traces end at a third. Each has a change. The cause is the node
// with a slight rise of CPU, which is the loud one in every fourth case.
func planted(rng *rand.Rand, i int) (*schema.Bundle, *schema.Truth) {
	at := func(step int) schema.Time { return schema.Time(1000*(i+1)+10*step) * 1e6 }
	nodes := strings.Split("abcdef", "")
	b := &schema.Bundle{Case: schema.Case{
		Format: 2, Page: schema.Alert{Time: at(35), Name: "Reports"},
		Reference: schema.Window{Start: at(0), End: at(19)}, Incident: schema.Window{Start: at(20), End: at(39)},
	}}
	for j, node := range nodes {
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: node})
		b.Events = append(b.Events, schema.Event{Time: at(j), Node: node, Kind: "deployment", ID: "c" + node, Message: "Tidy"})
	}
	rng.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	loud, early, third, end, cause := nodes[0], nodes[1], nodes[2], nodes[3], nodes[4]
	truth := &schema.Truth{Family: "quiet", Difficulty: "hard", Rejected: map[string]int{"no page": 2}}
	if i%4 == 0 {
		cause, truth.Family = loud, "loud"
	}
	truth.RootCauses = []schema.RootCause{{Node: cause, Change: "c" + cause}}
	step := func(node, name string, from int, factor float64) {
		s := schema.Series{Node: node, Name: name, Unit: "s"}
		for j := range 40 {
			s.Times, s.Values = append(s.Times, at(j)), append(s.Values, 1+float64(one(j >= from))*(factor-1))
		}
		b.Metrics = append(b.Metrics, s)
	}
	step(loud, "latency", 30, 50)
	step(early, "latency", 25, 10)
	step(third, "latency", 30, 10)
	step(cause, "cpu", 30, 1.3)
	b.Traces = []schema.Span{
		{TraceID: "t", SpanID: "1", Node: third, Start: at(36), Status: "error"},
		{TraceID: "t", SpanID: "2", ParentID: "1", Node: end, Start: at(36), Status: "error"},
	}
	return b, truth
}

// plant writes the cases from first on. edit may change their truth.
func plant(t *testing.T, first, cases int, edit func(*schema.Truth, *rand.Rand)) *dataset.Dataset {
	dir, rng := filepath.Join(t.TempDir(), "planted"), rand.New(rand.NewPCG(uint64(first), 2))
	w := must(dataset.Create(dir, dataset.Info{Source: "test"}))
	for i := range cases {
		b, truth := planted(rng, first+i)
		edit(truth, rng)
		must(w.Add(b, truth))
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return must(dataset.Open(dir))
}

func asPlanted(*schema.Truth, *rand.Rand) {}

func TestTheClassifierFindsATellThatRulesMiss(t *testing.T) {
	d := plant(t, 0, 8, asPlanted)
	a := must(New(t.Context(), d, Options{FitOn: plant(t, 100, 40, asPlanted)}))
	if a.Shortcuts[Classifier] != 1 || a.Classifier.BySource["changes"] > 0.5 || !strings.Contains(a.Classifier.Tells[0].Feature, "cpu") {
		t.Errorf("got %v and %+v", a.Shortcuts, a.Classifier)
	}
	if a.Solved["most_shifted_node"] != 0.25 || a.Shortcuts["earliest_new_anomaly"] != 0 || a.Families["loud"].Shortcuts["most_shifted_node"] != 1 {
		t.Errorf("got %v, and solved %v", a.Shortcuts, a.Solved)
	}
	if quiet := a.Families["quiet"]; *a.Obvious["hard"] != (Obviousness{8, 2, 0, 2}) || quiet.Cases != 6 || quiet.Rejected["no page"] != 12 {
		t.Errorf("got %+v and %+v", a.Obvious["hard"], quiet)
	}
	if _, err := New(t.Context(), d, Options{FitOn: d}); err == nil || !strings.Contains(err.Error(), "both datasets") {
		t.Errorf("fitting on the audited cases gave %v", err)
	}
}

func TestTheClassifierNeverSeesTheAnswersThatItIsScoredOn(t *testing.T) {
	a := must(New(t.Context(), plant(t, 0, 60, func(truth *schema.Truth, rng *rand.Rand) {
		truth.RootCauses = []schema.RootCause{{Node: string(rune('a' + rng.IntN(6)))}}
	}), Options{}))
	if a.Shortcuts[Classifier] > 0.35 || a.Classifier.FittedOn != 48 {
		t.Errorf("it gets %v of causes drawn at random, fitted on %d cases", a.Shortcuts[Classifier], a.Classifier.FittedOn)
	}
}

func TestEachNewRuleBlamesItsNode(t *testing.T) {
	b, _ := planted(rand.New(rand.NewPCG(1, 2)), 1)
	want := map[string]string{
		"most_shifted_node": b.Metrics[0].Node, "earliest_new_anomaly": b.Metrics[1].Node, "end_of_failing_traces": b.Traces[1].Node,
	}
	for _, s := range shortcuts() {
		if node, tested := want[s.name]; tested && s.readings[len(s.readings)-1].answer(newSurvey(b)) != node {
			t.Errorf("%s does not blame %s", s.name, node)
		}
	}
}
