package agents

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/schema"
)

const (
	damping  = 0.85
	backward = 0.1 // the weight of a step to a caller, against one to a callee
)

// pagerank is the random walk of MonitorRank (Kim, Sumbaly and Shah, SIGMETRICS
// 2013), with each node's anomaly where the paper has its similarity to the paged
// metric. The paper rules out the paged node; here it can be the cause.
func pagerank(obs schema.Observation) schema.Diagnosis {
	nodes := obs.Topology.Nodes
	index := map[string]int{}
	for i, n := range nodes {
		index[n.Name] = i
	}
	// A node's anomaly is that of its worst series: the mean distance from the
	// reference mean, in standard deviations. The logarithm keeps one series of
	// tiny variance from deciding the whole walk.
	anomaly := make([]float64, len(nodes))
	for _, s := range obs.Metrics {
		healthy, now := s.Within(obs.Reference).Values, s.Within(obs.Incident).Values
		i, known := index[s.Node]
		if !known || isConstant(healthy) || len(now) == 0 {
			continue
		}
		if mean, deviation := stat.PopMeanStdDev(healthy, nil); !isRounding(deviation, mean) {
			var distance float64
			for _, v := range now {
				distance += math.Abs(v-mean) / deviation / float64(len(now))
			}
			anomaly[i] = max(anomaly[i], math.Log1p(distance))
		}
	}
	if floats.Sum(anomaly) == 0 {
		return schema.Diagnosis{}
	}
	callees := make([][]int, len(nodes))
	depends := func(from, to string) {
		if i, j := index[from], index[to]; i != j && !slices.Contains(callees[i], j) {
			callees[i] = append(callees[i], j)
		}
	}
	for _, e := range obs.Topology.Edges {
		depends(e.From, e.To)
	}
	for _, n := range nodes {
		for _, host := range n.HostsSince(min(obs.Reference.Start, obs.Incident.Start)) {
			depends(n.Name, host)
		}
	}
	var suspects []suspect
	for i, share := range walk(callees, anomaly) {
		suspects = append(suspects, suspect{nodes[i].Name, share, fmt.Sprintf("the walk spends %.0f%% of its time here", 100*share)})
	}
	return blame(rank(suspects))
}

// walk returns the share of its time that a walker spends on each node. It steps
// to a callee in proportion to that node's weight, and less readily to a caller;
// it stays by as much as the node outweighs its callees; and it restarts at a node
// drawn by weight. gonum's PageRank has no such restart.
func walk(callees [][]int, weight []float64) []float64 {
	type step struct {
		from, to int
		weight   float64
	}
	var steps []step
	for i, called := range callees {
		stay := weight[i]
		for _, j := range called {
			steps = append(steps, step{i, j, weight[j]})
			if !slices.Contains(callees[j], i) {
				steps = append(steps, step{j, i, backward * weight[i]})
			}
			stay = min(stay, weight[i]-weight[j])
		}
		steps = append(steps, step{i, i, max(stay, 0)})
	}
	out := make([]float64, len(weight))
	for _, s := range steps {
		out[s.from] += s.weight
	}
	restart := floats.ScaleTo(make([]float64, len(weight)), 1/floats.Sum(weight), weight)
	share, next := slices.Clone(restart), make([]float64, len(weight))
	for range 150 { // the error shrinks by the damping each time, to 1e-10
		clear(next)
		for _, s := range steps {
			if s.weight > 0 {
				next[s.to] += damping * share[s.from] * s.weight / out[s.from]
			}
		}
		floats.AddScaled(next, 1-floats.Sum(next), restart)
		share, next = next, share
	}
	return share
}
