package ruleout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A tracker follows one harmed request to where the harm was done.
type tracker struct {
	*Judge
	habit
	// tolerated holds the steps whose failure their parent often survives.
	tolerated map[step]bool
	involved  map[string]bool
}

// readTraces works out which requests were harmed, and where.
func (j *Judge) readTraces() {
	var earlier []request
	for _, r := range j.pagedRequests() {
		switch {
		case j.since.Contains(r.root.Start):
			j.requests = append(j.requests, r)
		case j.b.Reference.Contains(r.root.Start):
			earlier = append(earlier, r)
		}
	}
	t := tracker{Judge: j, habit: newHabit(earlier), tolerated: toleratedSteps(j.requests)}
	for i := range j.requests {
		r := &j.requests[i]
		t.involved = map[string]bool{}
		r.harmed = t.follow(r.root)
		r.involved = t.involved
	}
	j.blame = blameOf(j.requests)
	afterPage := func(r request) bool { return r.root.Start > j.b.Page.Time }
	j.earlyBlame = blameOf(slices.DeleteFunc(slices.Clone(j.requests), afterPage))
}

// blameOf returns the share of the harmed requests in which each node is involved.
func blameOf(requests []request) map[string]float64 {
	inHarmed, inOthers := map[string]float64{}, map[string]float64{}
	var harmed, others float64
	for _, r := range requests {
		in := inOthers
		if r.harmed {
			in = inHarmed
			harmed += r.weight
		} else {
			others += r.weight
		}
		for node := range r.involved {
			in[node] += r.weight
		}
	}
	// What unharmed requests have too explains nothing.
	blame := map[string]float64{}
	for node, weight := range inHarmed {
		blame[node] = weight/harmed - inOthers[node]/max(others, 1)
	}
	return blame
}

// follow reports whether a request was harmed in the way that paged.
func (t *tracker) follow(root *span) bool {
	measure := t.paged.Meaning.Measure
	switch {
	case measure == schema.MeasureOutcomes:
		root.walk(t.blameEmptyReply)
		t.findGaps(root)
		return !root.failed() && root.Attributes[schema.KeyResult] == "incomplete"
	case measure != schema.MeasureLatency && root.failed():
		t.followFailure(root)
		return true
	case measure != schema.MeasureErrors && float64(root.DurationUS) > t.slow:
		t.followDelay(root)
		return true
	}
	return false
}

// A step is tolerated if its parent survives this share of its failures.
const toleratedShare = 0.15

func toleratedSteps(requests []request) map[step]bool {
	failures, survived := map[step]float64{}, map[step]float64{}
	for _, r := range requests {
		r.root.walk(func(s *span) {
			for _, failure := range s.failedCalls() {
				within := step{s.call(), failure.call()}
				failures[within] += r.weight
				if !s.failed() {
					survived[within] += r.weight
				}
			}
		})
	}
	tolerated := map[step]bool{}
	for within, weight := range failures {
		tolerated[within] = survived[within] >= toleratedShare*weight
	}
	return tolerated
}

// failedCalls returns the children that failed, and were not tried again with success.
func (s *span) failedCalls() []*span {
	var failed []*span
	for _, group := range s.groups() {
		if last := group[len(group)-1]; last.failed() {
			failed = append(failed, last)
		}
	}
	return failed
}

func (t *tracker) followFailure(s *span) {
	failures := slices.DeleteFunc(s.failedCalls(), func(child *span) bool {
		return s.Peer == "" && t.tolerated[step{s.call(), child.call()}]
	})
	switch {
	case len(failures) > 0:
		t.followFailure(slices.MaxFunc(failures, func(a, b *span) int { return cmp.Compare(a.end(), b.end()) }))
	case s.Peer != "":
		t.stopAt(s)
		// The caller gave up on a callee that was still at work.
		for _, child := range s.children {
			t.followDelay(child)
		}
	default:
		t.stopAt(s)
		s.walk(t.blameEmptyReply)
		// A server that refuses a request may have been sent a bad one.
		if s.parent != nil && strings.HasPrefix(s.Attributes["http.response.status_code"], "4") {
			t.involved[s.parent.Node] = true
		}
	}
}

// A delay is followed into each step that has this share of it, or enough to make a
// usual request slow.
const followedShare = 0.3

func (t *tracker) excess(s *span) float64 { return float64(s.DurationUS) - t.took[s.call()] }

func (t *tracker) followDelay(s *span) {
	followed := false
	for _, group := range s.groups() {
		more := total(group) - t.spent[step{s.call(), group[0].call()}]
		if more > 0 && more >= min(followedShare*t.excess(s), t.leeway) {
			t.followStep(s, group, more)
			followed = true
		}
	}
	if !followed {
		t.stopAt(s)
	}
}

// followStep follows the calls that a span made to one callee, which took more than usual.
func (t *tracker) followStep(s *span, calls []*span, more float64) {
	longest := slices.MaxFunc(calls, func(a, b *span) int { return cmp.Compare(a.DurationUS, b.DurationUS) })
	// It made more calls than usual, or made one that it seldom does.
	if float64(t.excess(longest)*float64(len(calls))) < followedShare*more {
		t.stopAt(longest)
		return
	}
	if len(calls) > 2 {
		t.involved[s.Node] = true
	}
	t.followDelay(longest)
}

// stopAt blames a span's node, and both ends of a call. Where the trace goes no further
// than a call, the callee's own series of calls lead on.
func (t *tracker) stopAt(s *span) {
	t.involved[s.Node] = true
	if s.Peer == "" {
		return
	}
	t.involved[s.Peer] = true
	if len(s.children) == 0 {
		t.lookBeyond(s.Peer)
	}
}

func (t *tracker) lookBeyond(node string) {
	for _, s := range t.series.of[node] {
		peer := s.Labels[schema.KeyPeer]
		if peer != "" && !t.involved[peer] && t.suffers(s) {
			t.involved[peer] = true
			t.lookBeyond(peer)
		}
	}
}

// suffers reports whether a series of calls shows the harm that paged.
func (t *tracker) suffers(s schema.Series) bool {
	before, now := firstLevel(s), meanIn(s, t.since)
	switch s.Meaning.Measure {
	case schema.MeasureErrors:
		return t.paged.Meaning.Measure != schema.MeasureLatency && now > before+0.03
	case schema.MeasureLatency:
		return t.paged.Meaning.Measure != schema.MeasureErrors && now > float64(2*before)+0.05
	}
	return false
}

// blameEmptyReply blames a callee that answered with under ten bytes.
func (t *tracker) blameEmptyReply(s *span) {
	if len(s.Attributes[schema.KeyReplyBytes]) == 1 {
		t.involved[s.Peer] = true
	}
}

// A call is missing if at least this share of its parent's earlier runs made it.
const alwaysMade = 0.97

// findGaps blames whoever left out a call that it always makes.
func (t *tracker) findGaps(root *span) {
	for within, share := range t.made {
		if share < alwaysMade || within.within.peer != "" {
			continue
		}
		root.walk(func(s *span) {
			makes := func(child *span) bool { return child.call() == within.call }
			if s.call() == within.within && !s.failed() && !slices.ContainsFunc(s.children, makes) {
				t.involved[s.Node] = true
			}
		})
	}
}
