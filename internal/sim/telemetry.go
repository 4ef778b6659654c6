package sim

import (
	"cmp"
	"math"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Topology returns the system as it is when it starts.
func (m *Model) Topology() schema.Topology {
	var t schema.Topology
	for _, n := range m.Nodes {
		node := schema.Node{Name: n.Name, Kind: n.Kind}
		for _, in := range m.Instances[n.First : n.First+n.Count-n.Spare] {
			replica := schema.Instance{Name: in.Name}
			if in.Host != None {
				replica.Host = m.Instances[in.Host].Name
			}
			if n.Kind != schema.Host && n.Kind != schema.ThirdParty {
				node.Instances = append(node.Instances, replica)
			}
		}
		t.Nodes = append(t.Nodes, node)
	}
	for _, l := range m.Links {
		t.Edges = append(t.Edges, schema.Edge{From: m.Nodes[l.From].Name, To: m.Nodes[l.To].Name})
	}
	return t
}

// Telemetry returns the metrics, traces, logs and events so far, in order of time.
func (s *Sim) Telemetry() schema.Telemetry {
	return schema.Telemetry{
		Metrics: s.Metrics(None),
		Traces:  s.Traces(func(uint64) bool { return true }),
		Logs:    s.Logs(None),
		Events:  s.Events(),
	}
}

// shows reports whether a node sends a signal and is the one asked for, if any is.
func (s *Sim) shows(node, asked int32, signal schema.Signal) bool {
	return (asked == None || node == asked) && !slices.Contains(s.m.Nodes[node].Silent, signal)
}

func (s *Sim) nodeOf(life int32) *Node {
	return &s.m.Nodes[s.m.Instances[s.lives[life].Instance].Node]
}

// Metrics returns the series of a node or, given None, of all. Those of an instance
// begin and end with each of its lives.
func (s *Sim) Metrics(node int32) []schema.Series {
	livesOf := map[int32][]Life{None: {{}}}
	for _, life := range s.lives {
		livesOf[life.Instance] = append(livesOf[life.Instance], life)
	}
	var all []schema.Series
	for column, info := range s.series {
		if !s.shows(info.Node, node, schema.Metrics) {
			continue
		}
		for _, life := range livesOf[info.Instance] {
			series := s.m.Describe(info)
			series.Instance = life.Name
			series.Times, series.Values = s.points(column, life)
			if len(series.Times) > 0 {
				all = append(all, series)
			}
		}
	}
	return all
}

// points returns what was measured in a column during a life.
func (s *Sim) points(column int, life Life) ([]schema.Time, []float64) {
	first, end := max(FramesUntil(life.From), 0), len(s.frames)
	if life.Until != 0 {
		end = min(max(FramesUntil(life.Until), first), end)
	}
	times, values := make([]schema.Time, 0, end-first), make([]float64, 0, end-first)
	for i := first; i < end; i++ {
		if value := s.frames[i][column]; !math.IsNaN(value) {
			times = append(times, s.m.Clock(FrameTime(i)))
			values = append(values, value)
		}
	}
	return times, values
}

// Describe returns a series with no points. That of an instance has the name of what
// first ran there.
func (m *Model) Describe(info SeriesInfo) schema.Series {
	series := schema.Series{
		Node: m.Nodes[info.Node].Name, Name: m.Wording.name(info.Gauge), Unit: info.Unit, Meaning: info.Meaning,
	}
	if info.Instance != None {
		series.Instance = m.Instances[info.Instance].Name
	}
	switch {
	case info.Link != None:
		series.Labels = map[string]string{schema.KeyPeer: m.Nodes[m.Links[info.Link].To].Name}
	case info.Key != "":
		series.Labels = map[string]string{info.Key: info.Value}
	}
	return series
}

// Events returns the events so far, in order of time.
func (s *Sim) Events() []schema.Event {
	var events []schema.Event
	now := s.m.Clock(s.now)
	for _, e := range s.events {
		if e.End > now {
			e.End = 0
		}
		if e.Time <= now {
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b schema.Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}
