package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestOverlappingChangesUndo(t *testing.T) {
	low, high := onNode(1, Errors, 0.1), onNode(1, Errors, 0.5)
	low.At, low.Until = 10*Second, 30*Second
	high.At, high.Until = 20*Second, 40*Second
	s := New(pair(schema.Service))
	s.Schedule(low)
	s.Schedule(high)
	for i, want := range []float64{0, 0.1, 0.5, 0.5, 0} {
		s.Run(int64(5+10*i) * Second)
		if got := s.instances[1].p.get(Errors); got != Errors.Scale(want) {
			t.Errorf("at %d s errors is %d millionths, want %v", 5+10*i, got, want)
		}
	}
}

func TestOmittingAChangeDropsWhatItAccumulated(t *testing.T) {
	leak := onNode(1, FileLeak, MaxFiles/10)
	leak.Origin = "leak"
	s := play(pair(schema.Service), leak)
	without := s.Fork()
	without.Omit("leak")
	for fork, fails := range map[*Sim]bool{s: true, without: false} {
		fork.Run(fork.Now() + Second)
		before := fork.Totals().Failed
		fork.Run(fork.Now() + Second)
		if got := fork.Totals().Failed > before; got != fails {
			t.Errorf("requests fail: %v, want %v", got, fails)
		}
	}
}

func TestHistoryRunsTheCalendarFaster(t *testing.T) {
	m := pair(schema.Service)
	m.History, m.Sampling = History{Until: Warmup + Minute, Pace: 8}, million
	leak := onNode(1, FileLeak, 1)
	leak.At = m.Calendar(0)
	s := play(m, leak)
	series := s.Metrics(1)[0]
	if first, last := series.Times[1]-series.Times[0], series.Times[7]-series.Times[6]; first != 2*Minute || last != ScrapeInterval {
		t.Errorf("points are %d and then %d apart", first, last)
	}
	// 90 seconds stood for 720, and then came 60 more.
	near(t, "the descriptors leaked", float64(find[*files](s).leaked[1]), 780, 0)
	if first := s.Telemetry().Traces[0]; first.Start < m.Clock(m.History.Until) {
		t.Errorf("the history has a trace at %v", first.Start)
	}
}
