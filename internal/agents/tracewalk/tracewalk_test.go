package tracewalk_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/agents/tracewalk"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// times maps "node metric" or "caller>callee metric" to the factor by which it
// changes in the trouble.
type times map[string]float64

// system has web call api, and api call store and memo, a cache; batch calls store
// too. api and batch share the host rack. The trouble runs from point 24 to until.
func system(factors times, until int) *schema.Bundle {
	const step = schema.Time(10e6)
	b := &schema.Bundle{Case: schema.Case{
		Page:      schema.Alert{Node: "web", Metric: "latency", Time: 28 * step},
		Reference: schema.Window{Start: step, End: 20 * step}, Incident: schema.Window{Start: 21 * step, End: 40 * step},
		Topology: schema.Topology{
			Nodes: []schema.Node{
				{Name: "web"}, {Name: "store"}, {Name: "memo", Kind: schema.Cache}, {Name: "rack", Kind: schema.Host},
				{Name: "api", Instances: []schema.Instance{{Name: "a", Host: "rack"}}}, {Name: "batch", Instances: []schema.Instance{{Name: "b", Host: "rack"}}},
			},
			Edges: []schema.Edge{{From: "web", To: "api"}, {From: "api", To: "store"}, {From: "api", To: "memo"}, {From: "batch", To: "store"}},
		},
	}}
	usual := map[string]float64{"latency": 0.01, "errors": 0.001, "requests": 100, "x.cpu": 0.2, "x.disk.busy": 0.2, "x.disk.io": 0.2, "hits": 0.9}
	meanings := map[string]schema.Meaning{
		"hits":        {Measure: schema.MeasureHits, Statistic: schema.Share},
		"x.disk.busy": {Measure: schema.MeasureDiskIO, Statistic: schema.Share},
	}
	add := func(where string, names ...string) {
		node, peer, _ := strings.Cut(where, ">")
		for _, name := range names {
			s := schema.Series{Node: node, Name: name, Labels: map[string]string{"peer": peer}}
			s.Meaning = meanings[name]
			if peer == "" {
				s.Labels = nil
			}
			if name != "latency" && name != "requests" {
				s.Unit = "1"
			}
			for i := 1; i <= 40; i++ {
				v := usual[name] * (1 + float64(i%3)/50)
				if 24 <= i && i <= until {
					v *= cmp.Or(factors[where+" "+name], 1)
				}
				s.Times, s.Values = append(s.Times, schema.Time(i)*step), append(s.Values, v)
			}
			b.Metrics = append(b.Metrics, s)
		}
	}
	for _, n := range []string{"web", "api", "store", "memo", "batch"} {
		add(n, "latency", "errors", "requests", "x.cpu")
	}
	for _, e := range b.Topology.Edges {
		add(e.From+">"+e.To, "latency", "errors", "requests")
	}
	add("rack", "x.cpu", "x.disk.busy")
	add("batch", "x.disk.io")
	add("memo", "hits")
	return b
}

func diagnose(t *testing.T, b *schema.Bundle, rounds int) (d schema.Diagnosis, path string, trial schema.Trial) {
	t.Helper()
	budget := transport.NewBudget(b, rounds)
	d, err := tracewalk.Agent{}.Diagnose(t.Context(), query.Observe(b, schema.Interactive, nil, rounds), budget)
	if err != nil {
		t.Fatal(err)
	}
	budget.Finish(&trial)
	var nodes []string
	for _, step := range d.Chain {
		nodes = append(nodes, step.Node)
	}
	return d, strings.Join(slices.Compact(nodes), " "), trial
}

func with(base times, more times) times {
	for key, factor := range base {
		more[key] = cmp.Or(more[key], factor)
	}
	return more
}

var (
	slowAPI   = times{"web latency": 20, "web>api latency": 20, "api latency": 20}
	slowStore = with(slowAPI, times{"api>store latency": 20, "store latency": 20})
	busyStore = with(slowStore, times{"store requests": 3})
	lostCalls = with(slowAPI, times{"api>store errors": 900, "api errors": 900})
)

func TestPrinciples(t *testing.T) {
	for name, c := range map[string]struct {
		factors     times
		cause, path string
	}{
		"the time is the node's own":         {slowAPI, "api", "web api"},
		"a callee explains the time":         {slowStore, "store", "web api store"},
		"a slight change explains nothing":   {with(slowAPI, times{"api>store latency": 1.3, "store latency": 1.3}), "api", "web api"},
		"the worse of two callees":           {with(slowStore, times{"api>memo latency": 3, "memo latency": 3}), "store", "web api store"},
		"only the client sees it":            {lostCalls, "api", "web api store"},
		"every client sees it":               {with(lostCalls, times{"batch>store errors": 900}), "store", "web api store"},
		"overloaded by another caller":       {with(busyStore, times{"batch>store requests": 5}), "batch", "web api store batch"},
		"overloaded through a cold cache":    {with(busyStore, times{"api>store requests": 5, "memo hits": 0.2}), "memo", "web api store api memo"},
		"overloaded by bypassing a cache":    {with(busyStore, times{"api>store requests": 5, "api>memo requests": 0.001}), "api", "web api store api"},
		"saturated through a cold cache":     {with(slowStore, times{"store x.cpu": 4.8, "memo hits": 0.2}), "memo", "web api store memo"},
		"retries just explain the load":      {with(slowStore, times{"store requests": 1.7, "api>store requests": 1.7, "api>store errors": 390, "store errors": 390}), "store", "web api store"},
		"retries are not an overload":        {with(busyStore, times{"api>store requests": 3, "api>store errors": 900, "store errors": 900}), "store", "web api store"},
		"a saturated host":                   {with(slowAPI, times{"rack x.cpu": 4.8}), "rack", "web api rack"},
		"a neighbour saturates the host":     {with(slowAPI, times{"rack x.cpu": 4.8, "batch x.cpu": 4}), "batch", "web api rack batch"},
		"a neighbour's use has another name": {with(slowAPI, times{"rack x.disk.busy": 4.8, "batch x.disk.io": 4}), "batch", "web api rack batch"},
		"the node saturates its own host":    {with(slowAPI, times{"rack x.cpu": 4.8, "api x.cpu": 4}), "api", "web api"},
	} {
		if d, path, _ := diagnose(t, system(c.factors, 40), 10); d.RootCause != c.cause || path != c.path {
			t.Errorf("%s: %q by way of %q, want %q by way of %q\n%v", name, d.RootCause, path, c.cause, c.path, d.Chain)
		}
	}
}

func TestOnlyRecurringLinesAndTimelyChangesAccuseACallee(t *testing.T) {
	const step = schema.Time(10e6)
	lines := func(n int) []schema.Log {
		return slices.Repeat([]schema.Log{{Node: "store", Time: 30 * step, Level: "error", Message: "no"}}, n)
	}
	change := func(at schema.Time) []schema.Event {
		return []schema.Event{{Node: "store", Time: at * step, Kind: "deployment"}}
	}
	for i, c := range []struct {
		logs   []schema.Log
		events []schema.Event
		cause  string
	}{{lines(2), nil, "api"}, {lines(9), nil, "store"}, {nil, change(23), "store"}, {nil, change(35), "api"}} {
		b := system(lostCalls, 40)
		b.Logs, b.Events = c.logs, c.events
		if d, _, _ := diagnose(t, b, 10); d.RootCause != c.cause {
			t.Errorf("%d: %q, want %q", i, d.RootCause, c.cause)
		}
	}
}

func TestItFollowsTheSymptomThatPaged(t *testing.T) {
	failing := times{"web errors": 300, "web>api errors": 300, "api errors": 300, "api>store errors": 300, "store errors": 300}
	b := system(with(with(slowAPI, failing), times{"api>memo latency": 20, "memo latency": 20}), 40)
	for metric, want := range map[string]string{"errors": "store", "latency": "memo"} {
		b.Page.Metric = metric
		if d, _, _ := diagnose(t, b, 10); d.RootCause != want {
			t.Errorf("paged for %s: %q, want %q", metric, d.RootCause, want)
		}
	}
}

func TestAPageThatClearedIsNoFault(t *testing.T) {
	if d, _, _ := diagnose(t, system(slowAPI, 30), 10); !d.NoFault || d.RootCause != "" {
		t.Errorf("got %+v", d)
	}
}

func TestItKeepsToItsBudget(t *testing.T) {
	for rounds, want := range map[int]string{1: "api", 2: "store", 3: "store"} {
		if d, _, trial := diagnose(t, system(slowStore, 40), rounds); d.RootCause != want || trial.OutOfRounds {
			t.Errorf("with %d rounds: %q, want %q; out of rounds: %v", rounds, d.RootCause, want, trial.OutOfRounds)
		}
	}
}

func TestImportedShapes(t *testing.T) {
	for name, strip := range map[string]func(*schema.Bundle){
		"spans alone": func(b *schema.Bundle) { b.Metrics = nil },
		"no client series": func(b *schema.Bundle) {
			b.Traces, b.Metrics = nil, slices.DeleteFunc(b.Metrics, func(s schema.Series) bool { return s.Labels != nil })
		},
		"no paged node": func(b *schema.Bundle) { b.Page.Node = "" },
	} {
		b, _ := testenv.Sample(1)
		strip(b)
		if _, path, _ := diagnose(t, b, 10); path != "gateway checkout cart cart-cache" {
			t.Errorf("%s: %s", name, path)
		}
	}
}
