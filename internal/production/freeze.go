package production

import (
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

func (a *attempt) freeze(mon *scenario.Monitor) *schema.Bundle {
	s, m := a.faulty, a.m
	b := &schema.Bundle{Case: schema.Case{
		Format:    2,
		Page:      a.paged.Alert(m, scenario.Firing{From: a.firing.From, Until: -1}, "critical"),
		History:   schema.Window{Start: m.Clock(sim.Warmup), End: m.Clock(historyEnds)},
		Reference: schema.Window{Start: m.Clock(historyEnds + sim.Second), End: m.Clock(a.calm)},
		Incident:  schema.Window{Start: m.Clock(a.calm + sim.Second), End: m.Clock(s.Now())},
		Topology:  schema.Topology{Nodes: Nodes(s), Edges: a.staleEdges(m)},
		Settings:  s.Settings(),
	}}
	weights, keptShare := sample(s)
	b.TraceSampling = keptShare
	b.Metrics, b.Alerts, b.Events = s.Metrics(sim.None), mon.Alerts(s), s.Events()
	b.Traces = a.hide(weighed(s, weights))
	b.Logs = s.SampledLogs(func(trace uint64) bool { return weights[trace] > 0 })
	return b
}

// Nodes lists the nodes of a system, with every pod that has run.
func Nodes(s *sim.Sim) []schema.Node {
	m := s.Model()
	var nodes []schema.Node
	for _, n := range m.Nodes {
		nodes = append(nodes, schema.Node{
			Name: n.Name, Kind: n.Kind, Team: n.Team, Namespace: n.Namespace, Zone: n.Zone, Software: n.Software,
		})
	}
	for _, life := range s.Lives() {
		node := &nodes[m.Instances[life.Instance].Node]
		if node.Kind == schema.Host || node.Kind == schema.ThirdParty || life.Until != 0 && life.Until <= sim.Warmup {
			continue
		}
		pod := schema.Instance{Name: life.Name, Version: life.Version}
		if life.Host != sim.None {
			host := &m.Nodes[m.Instances[life.Host].Node]
			pod.Host, pod.Zone = host.Name, host.Zone
		}
		if life.From > sim.Warmup {
			pod.Start = m.Clock(life.From)
		}
		if life.Until != 0 {
			pod.End = m.Clock(life.Until)
		}
		node.Instances = append(node.Instances, pod)
	}
	return nodes
}

// The collector keeps so many traces of each route in a minute, of each class: plain ones,
// and those that are slow, have a failed span, are incomplete, or failed first at one call.
const (
	plainPerMinute  = 7
	othersPerMinute = 10
)

// sample returns the traces to keep, each with the number of requests that it stands for,
// and the share of requests that they are.
func sample(s *sim.Sim) (weights map[uint64]int64, share float64) {
	type class struct {
		op, firstFailed                    int32
		minute                             int64
		failed, incomplete, troubled, slow bool
	}
	summaries := s.TraceSummaries()
	const earlyTraces = 60
	early := map[int32][]int64{}
	for _, t := range summaries {
		if len(early[t.Op]) < earlyTraces {
			early[t.Op] = append(early[t.Op], t.Duration)
		}
	}
	slow := map[int32]int64{}
	for op, durations := range early {
		slow[op] = 2 * stats.NearestRank(durations, 0.5)
	}
	classes := map[class][]uint64{}
	for _, t := range summaries {
		c := class{op: t.Op, minute: t.Start / sim.Minute, failed: t.Failed}
		if t.Failed {
			c.firstFailed = t.FirstFailed
		} else {
			c.incomplete, c.slow = t.Incomplete, t.Duration > slow[t.Op]
			c.troubled = t.Troubled && !c.incomplete && !c.slow
		}
		classes[c] = append(classes[c], t.Trace)
	}
	weights = map[uint64]int64{}
	sampling := s.Model().Sampling
	for c, traces := range classes {
		quota := othersPerMinute
		if c == (class{op: c.op, minute: c.minute}) {
			quota = plainPerMinute
		}
		// A trace's number is luck, so the lowest are a fair sample.
		slices.Sort(traces)
		kept := traces[:min(quota, len(traces))]
		for _, trace := range kept {
			weights[trace] = (int64(len(traces))*1_000_000 + sampling*int64(len(kept))/2) / (sampling * int64(len(kept)))
		}
	}
	millionths := scenario.TwoDigits(int64(len(weights)) * sampling / int64(max(len(summaries), 1)))
	return weights, min(float64(millionths)/1_000_000, 1)
}

func weighed(s *sim.Sim, weights map[uint64]int64) []schema.Span {
	byID := map[string]int64{}
	for trace, weight := range weights {
		byID[sim.TraceID(trace)] = weight
	}
	spans := s.Traces(func(trace uint64) bool { return weights[trace] > 0 })
	for i := range spans {
		if spans[i].ParentID == "" {
			setAttribute(&spans[i], schema.KeySampleRate, strconv.FormatInt(byID[spans[i].TraceID], 10))
		}
	}
	return spans
}
