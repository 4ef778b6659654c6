package sim

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of how many pods a service has. Drained and NoRoom are a host's.
const (
	Replicas Param = firstReplicaParam + iota
	MaxReplicas
	CPUTarget
	Drained
	NoRoom
	endOfReplicaParams
)

var replicaParams = map[Param]Def{
	Replicas:    {Name: "REPLICAS", Scope: OnNode},
	MaxReplicas: {Name: "AUTOSCALE_MAX_REPLICAS", Scope: OnNode},
	CPUTarget:   {Name: "AUTOSCALE_CPU_PERCENT", Scope: OnNode, Neutral: 60},
	Drained:     {Name: "drained", Form: Bool, Scope: OnNode},
	NoRoom:      {Name: "no_room", Form: Bool, Scope: OnNode},
}

var (
	desiredPods   = newGauge("k8s.deployment.desired", "{pod}", schema.MeasureAllowance, schema.Level).worseIf("")
	availablePods = newGauge("k8s.deployment.available", "{pod}", schema.MeasureReplicas, schema.Level).worseIf(schema.Lower)
)

const (
	autoscaleEvery = 15 * Second
	// An autoscaler takes pods away only this long after it last changed anything.
	scaleDownAfter = 8 * Minute
	complainEvery  = Minute
)

// replicas keeps as many pods of a service as its settings and its autoscaler ask for,
// and moves them off a host that is drained. REPLICAS of 0 leaves a service alone.
type replicas struct {
	s  *Sim
	of []deployment
}

type deployment struct {
	// scaled is what the autoscaler asks for, and scaledAt the calendar time since which.
	scaled, scaledAt int64
	// millicores is a moving mean of what all of its pods use.
	millicores int64
}

func newReplicas(m *Model) mechanism { return &replicas{of: make([]deployment, len(m.Nodes))} }

func (m *replicas) fork() mechanism { return &replicas{of: slices.Clone(m.of)} }

func (m *replicas) attach(s *Sim) {
	m.s = s
	s.hooks.tick = append(s.hooks.tick, m.tick)
	for n := range s.nodeHooksOf(schema.Service) {
		n.scrapeCalls = append(n.scrapeCalls, m.scrape)
	}
}

func (m *replicas) settings(node int32) *values { return &m.s.instances[m.s.m.Nodes[node].First].p }

func (m *replicas) desired(node int32) int64 {
	p := m.settings(node)
	wanted := max(p.get(Replicas), min(m.of[node].scaled, p.get(MaxReplicas)))
	return min(wanted, int64(m.s.m.Nodes[node].Count))
}

func (m *replicas) tick() {
	for node := range m.s.nodesOf(schema.Service) {
		p := m.settings(node)
		if p.get(Replicas) == 0 {
			continue
		}
		if p.get(MaxReplicas) > 0 && p.get(CPULimit) > 0 {
			m.autoscale(node)
		}
		n, desired := &m.s.m.Nodes[node], m.desired(node)
		for place := range n.Count {
			m.reconcile(n.First+place, int64(place) < desired)
		}
	}
}

func (m *replicas) autoscale(node int32) {
	s, d, p := m.s, &m.of[node], m.settings(node)
	n := &s.m.Nodes[node]
	var used int64
	for i := n.First; i < n.First+n.Count; i++ {
		used += s.instances[i].millicores
	}
	d.millicores += (used - d.millicores) / 8
	if s.now%autoscaleEvery != 0 || !s.recording() {
		return
	}
	each := max(p.get(CPULimit)*p.get(CPUTarget)/100, 1)
	now := m.desired(node)
	needed := max((d.millicores+each-1)/each, p.get(Replicas))
	// Going down needs room to spare, or the next burst would bring the pod back.
	mayShrink := s.calendar()-d.scaledAt > scaleDownAfter && 5*d.millicores < 4*each*(now-1)
	if needed > p.get(MaxReplicas) && now == p.get(MaxReplicas) && s.now%complainEvery == 0 {
		s.report(node, None, "Normal", "TooManyReplicas", "the desired replica count is more than the maximum replica count")
	}
	needed = min(needed, p.get(MaxReplicas), int64(n.Count))
	if d.scaled == 0 {
		d.scaled, d.scaledAt = now, s.calendar()
	}
	if needed > now || needed < now && mayShrink {
		d.scaled, d.scaledAt = needed, s.calendar()
		s.report(node, None, "Normal", "SuccessfulRescale", fmt.Sprintf("New size: %d; reason: cpu utilization", needed))
	}
}

func (m *replicas) reconcile(i int32, wanted bool) {
	s := m.s
	in := &s.instances[i]
	drained := in.host != None && s.instances[in.host].p.get(Drained) != 0
	if !in.absent && (drained || !wanted) {
		if drained {
			s.report(in.node, in.life, "Normal", "Evicted", "Evicted pod: its node is being drained")
		}
		s.remove(i)
	}
	switch {
	case !in.absent || !wanted:
	case !drained:
		s.launch(i, in.host)
	case s.instances[in.host].p.get(NoRoom) == 0:
		s.launch(i, m.otherHost(i))
	case s.now%complainEvery == 0:
		s.report(in.node, None, "Warning", "FailedScheduling", "no node is available: insufficient cpu, or unschedulable")
	}
}

// otherHost returns a host that takes pods or, if none does, the instance's own.
func (m *replicas) otherHost(i int32) int32 {
	s := m.s
	var open []int32
	for node := range s.nodesOf(schema.Host) {
		if host := s.m.Nodes[node].First; s.instances[host].p.get(Drained) == 0 {
			open = append(open, host)
		}
	}
	if len(open) == 0 {
		return s.instances[i].host
	}
	return open[below(draw(s.instances[i].key, Drained.purpose()), int64(len(open)))]
}

func (m *replicas) scrape(r *scraper, node int32) {
	n := &m.s.m.Nodes[node]
	var available int64
	for i := n.First; i < n.First+n.Count; i++ {
		in := &m.s.instances[i]
		available += flag(in.takesCalls() && !in.down)
	}
	// The platform reports these, whether or not the service runs.
	absent := r.absent
	r.absent = m.settings(node).get(Replicas) == 0
	r.put(desiredPods, float64(m.desired(node)))
	r.put(availablePods, float64(available))
	r.absent = absent
}
