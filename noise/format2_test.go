package noise

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func minute(m float64) schema.Time { return schema.Time((1000 + m) * 60e6) }

// modern has two hours of history, a reference window until minute 130 and an incident
// until 140. Each of its 40 nodes flaps, fills its memory and has three quantiles. On
// the first, an error begins at minute 125 and an instance ends at 128.
func modern() *schema.Bundle {
	b := &schema.Bundle{Case: schema.Case{
		Format:    2,
		History:   schema.Window{Start: minute(0), End: minute(120) - 1},
		Reference: schema.Window{Start: minute(120), End: minute(130) - 1},
		Incident:  schema.Window{Start: minute(130), End: minute(140)},
	}}
	for n := range 40 {
		node := fmt.Sprint("n", n)
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: node})
		add := func(name string, m schema.Meaning, labels map[string]string, low, step float64) {
			s := schema.Series{Node: node, Name: name, Meaning: m, Labels: labels}
			for at := 0.0; at < 140; at += 0.25 {
				if at >= 120 || int(at*4)%8 == 0 {
					s.Times, s.Values = append(s.Times, minute(at)), append(s.Values, low+step*float64(len(s.Values)%2))
				}
			}
			b.Metrics = append(b.Metrics, s)
		}
		route := map[string]string{"route": "/" + node}
		add("a", schema.Meaning{Measure: schema.MeasureUp}, nil, 0, 1)
		add("b", schema.Meaning{Measure: schema.MeasureMemory}, nil, 100, 10)
		for i, statistic := range []schema.Statistic{schema.P50, schema.P95, schema.P99} {
			add(fmt.Sprint("c", i), schema.Meaning{Measure: schema.MeasureLatency, Statistic: statistic}, route, 100+float64(i), 4)
		}
		b.Events = append(b.Events,
			schema.Event{Time: minute(float64(n)), Node: node, Kind: "deployment", ID: fmt.Sprint("c", n)},
			schema.Event{Time: minute(float64(n)) + 1, Node: node, Kind: schema.EventPlatform})
	}
	b.Page = schema.Alert{Time: minute(135), Node: "n0", Name: "Slow", Metric: "c1", Labels: schema.PairsOf(map[string]string{"route": "/n0"})}
	b.Alerts = []schema.Alert{b.Page}
	b.Objects = []schema.Object{{Time: minute(1), Node: "n0", Kind: "Pod", Name: "p"}}
	b.Exported = slices.Clone(b.Metrics[:5])
	for at := 120.0; at < 140; at += 0.125 {
		if at <= 128 {
			b.Logs = append(b.Logs, schema.Log{Time: minute(at), Node: "n0", Instance: "old", Level: "info", Message: "served"})
		}
		if at >= 125 {
			b.Logs = append(b.Logs, schema.Log{Time: minute(at), Node: "n0", Instance: "new", Level: "error", Message: "broke"})
		}
	}
	b.Telemetry = b.Sorted()
	return b
}

func TestNoiseStaysWithinWhatASeriesCanHold(t *testing.T) {
	b := modern()
	for seed := range 10 {
		got := Apply(b, strconv.Itoa(seed), schema.Condition{NoiseLevel: 1})
		var excursions int
		for i := 0; i < len(got.Metrics); i += 5 {
			up, memory, quantiles := got.Metrics[i], got.Metrics[i+1], got.Metrics[i+2:i+5]
			if !slices.Equal(up.Values, b.Metrics[i].Values) || slices.Max(memory.Values) > 110 {
				t.Fatalf("up is %v, and memory %v", up.Values, memory.Values)
			}
			var run, longest int
			for j, median := range quantiles[0].Values {
				if p95, p99 := quantiles[1].Values[j], quantiles[2].Values[j]; median > p95 || p95 > p99 || p99 > 1060 {
					t.Fatalf("the quantiles are %v, %v and %v", median, p95, p99)
				}
				run++
				if median < 150 {
					run = 0
				}
				longest = max(longest, run)
			}
			if longest >= 3 {
				excursions++
			}
		}
		if excursions != 4 {
			t.Errorf("%d excursions among 200 series, want 4", excursions)
		}
	}
}

func TestNoiseTellsNoFalseStory(t *testing.T) {
	b := modern()
	got := Apply(b, "x", schema.Condition{NoiseLevel: 1})
	const skew = 0.01 // minutes
	for _, l := range got.Logs {
		if l.Message == "broke" && l.Time < minute(125-skew) || l.Instance == "old" && l.Time > minute(128+skew) {
			t.Fatalf("%+v is out of its time", l)
		}
	}
	for _, a := range got.Alerts {
		if route := a.Labels.Get("route"); strings.TrimPrefix(route, "/") != a.Node {
			t.Errorf("%s has no route %s", a.Node, route)
		}
	}
	if len(got.Logs) != 2*len(b.Logs) || len(got.Alerts) != 11 || reflect.DeepEqual(got.Exported, b.Exported) {
		t.Errorf("%d lines and %d alerts, or the exported series are clean", len(got.Logs), len(got.Alerts))
	}
}

func TestChangesAndObjectsSurvive(t *testing.T) {
	b := modern()
	changes := slices.DeleteFunc(slices.Clone(b.Events), func(e schema.Event) bool { return e.ID == "" })
	got := Apply(b, "x", schema.Condition{NoiseLevel: 1, MissingRatio: 1})
	if !slices.Equal(got.Events, changes) || !slices.Equal(got.Objects, b.Objects) || len(got.Metrics)+len(got.Exported) > 0 {
		t.Errorf("%d events, %d objects and %d series are left", len(got.Events), len(got.Objects), len(got.Metrics)+len(got.Exported))
	}
	if !reflect.DeepEqual(b, modern()) {
		t.Error("the bundle was changed in place")
	}
}
