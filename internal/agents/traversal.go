package agents

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// traversal is the baseline of Hardt et al., "The PetShop Dataset: Finding Causes
// of Performance Issues across Microservices" (CLeaR 2024). At the first point
// from the page on where the paged series is anomalous, it blames the anomalous
// nodes below the page that have no anomalous callee, ranked by the largest sum
// of scores along an all-anomalous path. As published, it gives up if there is
// none, and so never names the paged node.
func traversal(obs schema.Observation) schema.Diagnosis {
	watched := watchedSeries(obs)
	paged := watched[obs.Page.Node]
	tolerance := schema.Time(math.MaxInt32)
	for i := 1; i < len(paged.Times); i++ {
		tolerance = min(tolerance, (paged.Times[i]-paged.Times[i-1])/2)
	}
	scorePaged := madScorer(paged.Within(obs.Reference).Values)
	for i, at := range paged.Times {
		if at < obs.Page.Time || at > obs.Incident.End || scorePaged(paged.Values[i]) == 0 {
			continue
		}
		scores := map[string]float64{}
		for node, s := range watched {
			// Nodes are not scraped at the same instant.
			if j, _ := slices.BinarySearch(s.Times, at-tolerance+1); j < len(s.Times) && s.Times[j] < at+tolerance {
				scores[node] = madScorer(s.Within(obs.Reference).Values)(s.Values[j])
			}
		}
		return deepest(obs, scores)
	}
	return schema.Diagnosis{}
}

// watchedSeries finds each node's series of the metric that the page watches: the
// same metric, or else one with the same meaning. A page that names no metric is
// taken to watch the most central statistic of latency.
func watchedSeries(obs schema.Observation) map[string]schema.Series {
	whole := slices.DeleteFunc(slices.Clone(obs.Metrics), func(s schema.Series) bool {
		return s.Instance != "" || s.Labels[schema.KeyPeer] != "" || s.Sliced()
	})
	candidates := slices.DeleteFunc(slices.Clone(obs.Metrics), func(s schema.Series) bool {
		if obs.Page.Metric != "" {
			return s.Name != obs.Page.Metric
		}
		return s.Node != obs.Page.Node || s.Role() != schema.RoleLatency || s.Labels[schema.KeyPeer] != ""
	})
	if len(candidates) == 0 {
		return nil
	}
	paged := slices.MinFunc(candidates, func(a, b schema.Series) int { return cmp.Compare(a.Means().Statistic, b.Means().Statistic) })
	watched := map[string]schema.Series{}
	for _, s := range whole {
		_, seen := watched[s.Node]
		alike := s.Means() == paged.Means() && paged.Means().Measure != schema.MeasureOther
		if s.Name == paged.Name && watched[s.Node].Name != paged.Name || !seen && alike {
			watched[s.Node] = s
		}
	}
	return watched
}

// madScorer returns a function that gives an anomalous value its score, and any
// other 0.
func madScorer(healthy []float64) func(float64) float64 {
	const (
		fewestPoints = 10
		threshold    = 5
		madPerSigma  = 0.67449
	)
	if len(healthy) < fewestPoints {
		return func(float64) float64 { return 0 }
	}
	median := stats.Quantile(healthy, 0.5)
	if isConstant(healthy) {
		return func(v float64) float64 { return math.Abs(v - median) }
	}
	deviations := make([]float64, len(healthy))
	for i, v := range healthy {
		deviations[i] = math.Abs(v - median)
	}
	// A series that is mostly constant has no MAD, and any change of it scores high.
	scale := max(stats.Quantile(deviations, 0.5)/madPerSigma, 1e-12)
	return func(v float64) float64 {
		if score := math.Abs(v-median) / scale; score > threshold {
			return score
		}
		return 0
	}
}

// deepest ranks the ends of the anomalous paths from the page, and gives the best
// path as its chain. It ignores a call that would close a cycle.
func deepest(obs schema.Observation, scores map[string]float64) schema.Diagnosis {
	callees := map[string][]string{}
	for _, e := range obs.Topology.Edges {
		if scores[e.To] > 0 {
			callees[e.From] = append(callees[e.From], e.To)
		}
	}
	var order []string // callees before their callers
	open, seen := map[string]bool{}, map[string]bool{}
	var visit func(node string)
	visit = func(node string) {
		open[node], seen[node] = true, true
		callees[node] = slices.DeleteFunc(callees[node], func(c string) bool { return open[c] })
		for _, c := range callees[node] {
			if !seen[c] {
				visit(c)
			}
		}
		open[node], order = false, append(order, node)
	}
	page := obs.Page.Node
	visit(page)

	sum, via := map[string]float64{page: scores[page]}, map[string]string{}
	var ends []suspect
	for _, node := range slices.Backward(order) {
		for _, c := range callees[node] {
			if total := sum[node] + scores[c]; total > sum[c] {
				sum[c], via[c] = total, node
			}
		}
		if len(callees[node]) == 0 && node != page {
			ends = append(ends, suspect{node: node, score: sum[node]})
		}
	}
	d := blame(rank(ends))
	d.Chain = nil
	for node := d.RootCause; node != ""; node = via[node] {
		d.Chain = append(d.Chain, schema.ChainStep{Node: node, Text: fmt.Sprintf("anomalous, with a score of %.3g", scores[node])})
	}
	slices.Reverse(d.Chain)
	return d
}
