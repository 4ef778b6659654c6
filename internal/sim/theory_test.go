package sim

import (
	"math"
	"testing"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s is %.5g, want %.5g within %g%%", what, got, want, 100*tolerance)
	}
}

// erlangWait is the mean wait in an M/M/c queue, from Erlang's C formula.
func erlangWait(arrivals, service float64, servers int) float64 {
	load, term, sum := arrivals*service, 1.0, 0.0
	for k := range servers {
		sum, term = sum+term, term*load/float64(k+1)
	}
	all := term / (1 - load/float64(servers))
	return all / (sum + all) * service / (float64(servers) - load)
}

func TestWaitingTimeIsThatOfAnMMcQueue(t *testing.T) {
	near(t, "the formula for M/M/1 at half load", erlangWait(50, 0.01, 1), 0.01, 1e-9)
	for _, c := range []struct{ servers, rate int64 }{{1, 50}, {2, 140}, {8, 640}} {
		m := tree(c.rate, Op{Work: 10 * Millisecond, Spread: Exponential}, nil)
		m.Nodes[0].Params[MaxWorkers] = c.servers
		s := New(m)
		var waited, admitted int64
		for s.Totals().Requests < 1_500_000 {
			s.Run(FrameTime(len(s.frames)) - 1)
			p := &find[*pools](s).of[0]
			waited, admitted = waited+p.waited, admitted+p.admitted
			s.Run(s.now + 1)
		}
		near(t, "the mean wait", float64(waited)/float64(admitted)/Second, erlangWait(float64(c.rate), 0.01, int(c.servers)), 0.03)
	}
}

func TestLittlesLaw(t *testing.T) {
	m := tree(80, Op{Work: 8 * Millisecond, Spread: 600}, []int32{1, 2}, nil, nil)
	m.Nodes[0].Params[MaxWorkers], m.Sampling = 3, million
	s := New(m)
	s.Run(Warmup)
	const length, looks = 10 * Minute, 60_000
	var inside, time int64
	for range looks {
		s.Run(s.now + length/looks)
		inside += s.totals.Requests - s.totals.Succeeded - s.totals.Failed
	}
	for _, span := range s.Telemetry().Traces {
		if span.ParentID == "" {
			time += span.DurationUS
		}
	}
	near(t, "the mean number in the system", float64(inside)/looks, float64(time)/length, 0.02)
}

func TestRetriesMultiplyLoad(t *testing.T) {
	// Half the calls outlast a timeout at the median, so a request makes 1 + 1/2 +
	// ... attempts.
	for retries, want := range []float64{1, 1.5, 1.75, 1.875} {
		m := tree(100, Op{Work: 20 * Millisecond, Spread: 500}, []int32{1}, nil)
		m.Nodes[0].Params[Timeout], m.Nodes[0].Params[MaxRetries] = 20, int64(retries)
		s := New(m)
		s.Run(5 * Minute)
		near(t, "attempts for a request", meanOf(s, 1, served)/meanOf(s, 0, served), want, 0.02)
		near(t, "the share that fails", meanOf(s, 0, failing), math.Pow(0.5, float64(retries+1)), 0.08)
	}
}

func TestRetriesCompoundDownAChain(t *testing.T) {
	m := tree(20, Op{Work: Millisecond}, []int32{1}, []int32{2}, nil)
	m.Nodes[0].Params[Timeout], m.Nodes[0].Params[MaxRetries] = 30, 2
	m.Nodes[1].Params[Timeout], m.Nodes[1].Params[MaxRetries] = 50, 3
	m.Nodes[2].Params[Pause] = 100 * Millisecond
	s := New(m)
	s.Run(5 * Minute)
	near(t, "calls at the bottom for a request", meanOf(s, 2, served)/meanOf(s, 0, served), 3*4, 0.01)
}

func TestSamplersHaveTheirMoments(t *testing.T) {
	const n = 400_000
	var exponentials, logs, squares float64
	for i := range uint64(n) {
		exponentials += float64(exponential(Mix(1, i), 10_000))
		l := math.Log(float64(logNormal(Mix(2, i), 10_000, 500)) / 10_000)
		logs, squares = logs+l, squares+l*l
	}
	near(t, "the exponential's mean", exponentials/n, 10_000, 0.01)
	near(t, "the log-normal's median", math.Exp(logs/n), 1, 0.01)
	near(t, "the log-normal's sigma", math.Sqrt(squares/n), 0.5, 0.01)
}

// BenchmarkCalls runs the system of the SimPy baseline: twelve services with sixteen
// workers and a timeout of a second, at 30 requests a second for ten minutes. Unlike
// it, this has links, keeps metrics and logs, traces 2% and writes them all out.
func BenchmarkCalls(b *testing.B) {
	m := tree(30, Op{Work: 4087, Spread: 500, CPUShare: 70, Bytes: 4000},
		[]int32{1}, []int32{2, 3, 4}, []int32{5, 6}, []int32{7}, []int32{8, 9}, nil, nil, []int32{10, 11}, nil, nil, nil, nil)
	m.Sampling, m.Steady = million/50, false
	for i := range m.Nodes {
		m.Nodes[i].Params[MaxWorkers], m.Nodes[i].Params[Timeout] = 16, 1000
	}
	for i := range m.Links {
		m.Links[i].Params[Delay] = 300
	}
	var calls int64
	for b.Loop() {
		s := New(m)
		s.Run(Warmup + 10*Minute)
		s.Telemetry()
		calls += s.Totals().Calls
	}
	b.ReportMetric(float64(calls)/b.Elapsed().Seconds(), "calls/s")
}
