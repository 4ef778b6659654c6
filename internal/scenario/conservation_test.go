package scenario

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// Whatever goes wrong, the books must balance. Each kind strikes a small system
// whose every request is traced; then the traffic stops, and all that is under way
// runs out.
func TestConservationUnderEveryFault(t *testing.T) {
	c := must(ReadCatalogue(""))
	hosted := must(Source{Name: "hosted", Text: string(must(builtIn.ReadFile("data/mini.yaml"))) + "hosts: 2\n"}.Load())
	systems := []*System{hosted, builtInSystem("shop"), builtInSystem("quorum")}
	for i, k := range c.Kinds {
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			first := slices.IndexFunc(systems, func(sys *System) bool { return len(sys.Sites(k, &sys.frame)) > 0 })
			if first < 0 {
				t.Fatal("no system has a place for it")
			}
			d, sys := NewDice(uint64(i)), systems[first]
			m := sys.Healthy(d)
			m.Sampling = always
			var background Timeline
			const onset, stop = 40 * sim.Second, 70 * sim.Second
			f := newFault(k, Placement{sys, Pick(d, sys.Sites(k, &sys.frame)), m}, onset, &background, d)
			s := sim.New(m)
			background.Schedule(s)
			for _, ch := range f.Changes {
				ch.Ramp, ch.Until = min(ch.Ramp, 10*sim.Second), stop
				s.Schedule(ch)
			}
			for _, stream := range m.Streams {
				s.Schedule(sim.Change{Target: sim.Target{Scope: sim.OnOp, Index: m.Steps[stream.Step].Op}, Param: sim.Traffic, At: stop})
			}
			s.Run(sim.Warmup - 1)
			unrecorded := s.Totals().Requests
			s.Run(5 * sim.Minute)

			telemetry, totals := s.Telemetry(), s.Totals()
			roots := slices.DeleteFunc(slices.Clone(telemetry.Traces), func(s schema.Span) bool { return s.ParentID != "" })
			if totals.Requests != totals.Succeeded+totals.Failed || int64(len(roots)) != totals.Requests-unrecorded {
				t.Errorf("%+v, of which %d before recording, and %d root spans: a request did not end exactly once", totals, unrecorded, len(roots))
			}
			checkNesting(t, telemetry.Traces)
			checkMetrics(t, telemetry, m.Clock(sim.FrameTime(0)))
		})
	}
}

func end(s *schema.Span) schema.Time { return s.Start + schema.Time(s.DurationUS) }

func checkNesting(t *testing.T, spans []schema.Span) {
	byID := map[string]*schema.Span{}
	for i := range spans {
		if byID[spans[i].SpanID] != nil {
			t.Fatalf("span %s is there twice", spans[i].SpanID)
		}
		byID[spans[i].SpanID] = &spans[i]
	}
	for i := range spans {
		child, parent := &spans[i], byID[spans[i].ParentID]
		// A client that dies takes its open spans with it.
		if parent == nil {
			if child.ParentID != "" && child.Kind != "server" {
				t.Fatalf("%+v has no parent", child)
			}
			continue
		}
		abandoned := strings.Contains(parent.Message, "deadline exceeded") || strings.Contains(parent.Message, "connection reset")
		if child.TraceID != parent.TraceID || child.Start < parent.Start || end(child) > end(parent) && !abandoned && child.Kind != "consumer" {
			t.Fatalf("%+v is not inside its parent %+v", child, parent)
		}
	}
}

// checkMetrics compares each scrape of each node's own request series with its spans.
// It leaves out the first, which also counts calls that began before tracing did.
func checkMetrics(t *testing.T, telemetry schema.Telemetry, first schema.Time) {
	type scrape struct {
		node string
		at   schema.Time
	}
	durations, failures := map[scrape][]float64{}, map[scrape]float64{}
	for i := range telemetry.Traces {
		if s := &telemetry.Traces[i]; s.Kind == "server" {
			key := scrape{s.Node, first + (end(s)-first+sim.ScrapeInterval)/sim.ScrapeInterval*sim.ScrapeInterval}
			if durations[key] = append(durations[key], (time.Duration(s.DurationUS) * time.Microsecond).Seconds()); s.Status == "error" {
				failures[key]++
			}
		}
	}
	compared := 0
	for _, series := range telemetry.Metrics {
		if series.Instance != "" || series.Labels != nil {
			continue
		}
		for i, got := range series.Values {
			key := scrape{series.Node, series.Times[i]}
			// A call that ends in the very microsecond of a scrape may fall to either side.
			n := float64(len(durations[key]))
			var low, high float64
			switch slack := 2 / max(n, 1); {
			case key.at <= first+sim.ScrapeInterval:
				continue
			case series.Meaning.Measure == schema.MeasureRequests:
				low, high = (n-2)/15, (n+2)/15
			case series.Meaning.Measure == schema.MeasureErrors && n > 0:
				low, high = failures[key]/n-slack, failures[key]/n+slack
			case series.Meaning.Statistic == schema.P95 && n > 40:
				slices.Sort(durations[key])
				rank := int(math.Ceil(0.95*n)) - 1
				low, high = durations[key][rank-1]/1.13-2e-5, durations[key][rank+1]*1.13+2e-5
			default:
				continue
			}
			if compared++; got < low || got > high {
				t.Fatalf("%s of %s is %v at %s, and its %v spans say %v to %v", series.Name, series.Node, got, key.at, n, low, high)
			}
		}
	}
	if compared < 50 {
		t.Errorf("only %d points were compared", compared)
	}
}
