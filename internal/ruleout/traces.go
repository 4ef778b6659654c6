package ruleout

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A span has its children, in order of time.
type span struct {
	*schema.Span
	parent   *span
	children []*span
}

// A call is what a span does, whichever request it is for.
type call struct{ node, name, peer string }

// A step is one call made within another.
type step struct{ within, call call }

func (s *span) call() call   { return call{s.Node, s.Name, s.Peer} }
func (s *span) failed() bool { return s.Status == "error" }
func (s *span) end() int64   { return int64(s.Start) + s.DurationUS }

// walk visits s and what it waits for, which leaves out the far side of a queue.
func (s *span) walk(visit func(*span)) {
	visit(s)
	for _, child := range s.children {
		child.walk(visit)
	}
}

// A request is one traced request, or delivery, of the sort that paged.
type request struct {
	root *span
	// weight is how many it stands for.
	weight float64
	harmed bool
	// involved holds the nodes at which it was harmed, or would seem to be.
	involved map[string]bool
	// passes holds the servers' spans of each node that it reached.
	passes map[string][]*span
}

// harm is the weight of the harmed requests.
func harm(requests []request) (harmed float64) {
	for _, r := range requests {
		if r.harmed {
			harmed += r.weight
		}
	}
	return harmed
}

func harmedShare(requests []request) float64 {
	var all float64
	for _, r := range requests {
		all += r.weight
	}
	return harm(requests) / all
}

// pagedRequests returns users' requests of the paged route, or the paged queue's deliveries.
func (j *Judge) pagedRequests() []request {
	spans := make([]span, len(j.b.Traces))
	byID := make(map[string]*span, len(spans))
	firsts := map[string]*span{}
	for i := range spans {
		s := &spans[i]
		s.Span = &j.b.Traces[i]
		byID[s.SpanID] = s
		if s.ParentID == "" {
			firsts[s.TraceID] = s
		}
	}
	var requests []request
	for i := range spans {
		s := &spans[i]
		if parent := byID[s.ParentID]; parent != nil && s.Kind != "consumer" {
			s.parent = parent
			parent.children = append(parent.children, s)
		}
		first := firsts[s.TraceID]
		if first == nil || !j.isPaged(s) || first.Attributes[schema.KeyTenant] == SyntheticTenant {
			continue
		}
		weight, _ := strconv.ParseFloat(first.Attributes[schema.KeySampleRate], 64)
		requests = append(requests, request{root: s, weight: cmp.Or(weight, 1), passes: map[string][]*span{}})
	}
	for _, r := range requests {
		r.root.walk(func(s *span) {
			if s.Peer == "" {
				r.passes[s.Node] = append(r.passes[s.Node], s)
			}
		})
	}
	return requests
}

func (j *Judge) isPaged(s *span) bool {
	if j.atQueue() {
		return s.Node == j.paged.Node && s.Kind == "consumer"
	}
	return s.Node == j.paged.Node && s.ParentID == "" && s.Name == j.paged.Labels[schema.KeyRoute]
}

// A habit is how requests went earlier.
type habit struct {
	// took is the median time of a call, and spent the mean time in a step for each
	// time that its parent runs.
	took  map[call]float64
	spent map[step]float64
	// made is the share of its parent's runs that make a step.
	made map[step]float64
	// slow is the time above which a request counts as slow, and leeway how far below that
	// the median one is.
	slow, leeway float64
}

// leastDelayUS is what a request must lose to count as slow, however quick its route is.
const leastDelayUS = 60_000

func newHabit(earlier []request) habit {
	h := habit{took: map[call]float64{}, spent: map[step]float64{}, made: map[step]float64{}}
	if len(earlier) == 0 {
		return h
	}
	times, runs := map[call][]stats.Weighted{}, map[call]float64{}
	var whole []stats.Weighted
	for _, r := range earlier {
		whole = append(whole, stats.Weighted{Value: float64(r.root.DurationUS), Weight: r.weight})
		r.root.walk(func(s *span) {
			times[s.call()] = append(times[s.call()], stats.Weighted{Value: float64(s.DurationUS), Weight: r.weight})
			if s.failed() {
				return
			}
			runs[s.call()] += r.weight
			for _, group := range s.groups() {
				within := step{s.call(), group[0].call()}
				h.spent[within] += float64(r.weight * total(group))
				h.made[within] += r.weight
			}
		})
	}
	for c, all := range times {
		h.took[c] = stats.WeightedQuantile(all, 0.5)
	}
	for within := range h.made {
		h.spent[within] /= runs[within.within]
		h.made[within] /= runs[within.within]
	}
	tail := stats.WeightedQuantile(whole, 0.9)
	h.slow = max(1.6*tail, tail+leastDelayUS)
	h.leeway = h.slow - stats.WeightedQuantile(whole, 0.5)
	return h
}

// groups returns a span's children by the call that they make.
func (s *span) groups() [][]*span {
	var groups [][]*span
	for _, child := range s.children {
		at := slices.IndexFunc(groups, func(group []*span) bool { return group[0].call() == child.call() })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], child)
	}
	return groups
}

func total(group []*span) float64 {
	var sum int64
	for _, s := range group {
		sum += s.DurationUS
	}
	return float64(sum)
}
