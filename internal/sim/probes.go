package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a pod's readiness probe. A timeout of 0 is none.
const (
	ProbeTimeout Param = firstProbeParam + iota
	Unready
	endOfProbeParams
)

var probeParams = map[Param]Def{
	ProbeTimeout: {Name: "READINESS_TIMEOUT_MS", Scope: OnNode},
	Unready:      {Name: "unready", Form: Bool, Scope: onProcess},
}

const (
	readinessEvery = 5 * Second
	// A pod gets no calls after so many failed probes in a row, until restsFor has passed.
	failuresToWithhold = 2
	restsFor           = 15 * Second
)

// probes keeps calls from a pod that answers its readiness probe too slowly, and notes
// how each pod stands. A probe takes as long as the pod's calls have lately.
type probes struct {
	s  *Sim
	of []probe
}

type probe struct {
	// Since the last probe.
	took, calls int64
	failures    int
	restsUntil  int64
	noted       PodState
}

func newProbes(m *Model) mechanism {
	return &probes{of: slices.Repeat([]probe{{noted: PodState{Life: None}}}, len(m.Instances))}
}

func (m *probes) fork() mechanism { return &probes{of: slices.Clone(m.of)} }

func (m *probes) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Service) {
		n.served = append(n.served, m.count)
		n.tick = append(n.tick, m.probe)
	}
	for n := range s.nodeHooksOf(processes...) {
		n.tick = append(n.tick, m.note)
	}
}

func (m *probes) count(c *call, _ outcome) {
	m.of[c.at].took += m.s.now - c.arrived
	m.of[c.at].calls++
}

func (m *probes) probe(i int32) {
	s := m.s
	in, p := &s.instances[i], &m.of[i]
	if s.now%readinessEvery == 0 {
		limit := in.p.get(ProbeTimeout) * Millisecond
		if limit > 0 && p.took > limit*p.calls {
			p.failures++
		} else {
			p.failures = 0
		}
		p.took, p.calls = 0, 0
	}
	if p.failures >= failuresToWithhold {
		p.failures, p.restsUntil = 0, s.now+restsFor
		s.report(in.node, in.life, "Warning", "Unhealthy", "Readiness probe failed: no answer in time")
	}
	if in.p.get(Unready) != 0 && (!in.withheld || s.now%complainEvery == 0) {
		s.report(in.node, in.life, "Warning", "Unhealthy", "Readiness probe failed: status 503")
	}
	in.withheld = s.now < p.restsUntil || in.p.get(Unready) != 0
}

func (m *probes) note(i int32) {
	s := m.s
	in, noted := &s.instances[i], &m.of[i].noted
	state := PodState{At: noted.At, Life: in.life, Ready: !in.down && !in.withheld, Restarts: in.restarts, LastExit: in.endedBy}
	if state != *noted {
		state.At = s.now
		*noted = state
		s.pods = append(s.pods, state)
	}
}
