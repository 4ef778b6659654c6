package sim

import (
	"math"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// tree builds one service for each entry of callees, which lists whom it calls in
// turn. Requests arrive at the first.
func tree(rate int64, op Op, callees ...[]int32) *Model {
	m := &Model{Seed: 1, Steady: true}
	for i, calls := range callees {
		node, name := int32(i), "s"+strconv.Itoa(i)
		n := Node{Name: name, Kind: schema.Service, First: node, Count: 1, Ops: []int32{node}, Params: Neutral()}
		op.Name, op.Node, op.First, op.Count, op.Deliver, op.Params = "op", node, int32(len(m.Steps)), int32(len(calls)), None, Neutral()
		for _, to := range calls {
			link := int32(len(m.Links))
			m.Steps = append(m.Steps, Step{Op: to, Link: link, Chance: million, Times: 1})
			m.Links, n.Links = append(m.Links, Link{From: node, To: to, Params: Neutral()}), append(n.Links, link)
		}
		m.Nodes, m.Ops = append(m.Nodes, n), append(m.Ops, op)
		m.Instances = append(m.Instances, Instance{Name: name + "-0", Node: node, Host: None})
	}
	m.Streams = []Stream{{Step: int32(len(m.Steps)), Rate: rate * 1000}}
	m.Steps = append(m.Steps, Step{Op: 0, Link: None, Chance: million, Times: 1})
	return m
}

// pair is a service that calls a node of some kind 100 times a second. Each works for
// just 1 ms, all of it on a processor.
func pair(kind schema.NodeKind) *Model {
	m := tree(100, Op{Work: Millisecond, CPUShare: 100, Bytes: 1000}, []int32{1}, nil)
	m.Nodes[1].Kind = kind
	return m
}

// replicate gives the last node more instances, of which spare do not exist at first.
func replicate(m *Model, count, spare int32) {
	node := int32(len(m.Nodes) - 1)
	n := &m.Nodes[node]
	for ; n.Count < count; n.Count++ {
		m.Instances = append(m.Instances, Instance{Name: n.Name + "-" + strconv.Itoa(int(n.Count)), Node: node, Host: None})
	}
	n.Spare = spare
}

// addHost puts some instances on a new host, and returns its node.
func addHost(m *Model, tenants ...int32) int32 {
	node, instance := int32(len(m.Nodes)), int32(len(m.Instances))
	name := "host-" + strconv.Itoa(int(node))
	m.Nodes = append(m.Nodes, Node{Name: name, Kind: schema.Host, First: instance, Count: 1, Params: Neutral()})
	m.Instances = append(m.Instances, Instance{Name: name, Node: node, Host: None})
	for _, tenant := range tenants {
		m.Instances[tenant].Host = instance
	}
	return node
}

// play runs a model for two recorded minutes.
func play(m *Model, changes ...Change) *Sim {
	s := New(m)
	for _, c := range changes {
		s.Schedule(c)
	}
	s.Run(Warmup + 2*Minute)
	return s
}

// onNode sets a parameter of a node from the start, to a value as people write it.
func onNode(node int32, p Param, value float64) Change {
	return Change{Target: Target{OnNode, node}, Param: p, Value: p.Scale(value)}
}

func onLink(link int32, p Param, value float64) Change {
	return Change{Target: Target{OnLink, link}, Param: p, Value: p.Scale(value)}
}

func onOp(op int32, p Param, value float64) Change {
	return Change{Target: Target{OnOp, op}, Param: p, Value: p.Scale(value)}
}

// The ends of the names of a node's series of requests.
const (
	served  = "server.request.rate"
	failing = "server.request.error_ratio"
	typical = "server.request.duration.p50"
)

// meanOf is the mean of a node's first series whose name ends so, over all scrapes so
// far. Given a label's value, it is that of the series with it.
func meanOf(s *Sim, node int32, name string, label ...string) float64 {
	for column, info := range s.Series() {
		if info.Node != node || !strings.HasSuffix(info.Name, name) || info.Value != strings.Join(label, "") {
			continue
		}
		var sum, points float64
		for _, frame := range s.Frames() {
			if !math.IsNaN(frame[column]) {
				sum += frame[column]
				points++
			}
		}
		return sum / points
	}
	panic("no series " + name)
}

// says counts a node's log lines that hold a text.
func says(s *Sim, node int32, text string) int {
	count := 0
	for _, line := range s.Logs(node) {
		if strings.Contains(line.Message, text) {
			count++
		}
	}
	return count
}

func find[M mechanism](s *Sim) M {
	for _, m := range s.mechanisms {
		if found, ok := m.(M); ok {
			return found
		}
	}
	panic("no such mechanism")
}
