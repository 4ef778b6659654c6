package ruleout

import (
	"cmp"
	"slices"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// LongBefore is how long before the onset a change that nothing followed is cleared.
const LongBefore = 4 * time.Minute

// The other margins of the tests of a change.
const (
	// A change came too late if it came this long after the onset.
	tooLate = 45 * time.Second
	// Requests must have been harmed this long before a change for their traces to clear it.
	headStart = 15 * time.Second
	// An undoing has taken effect after undoTakes, and must then be watched for watchedFor.
	undoTakes, watchedFor = 20 * time.Second, 45 * time.Second
	// A process keeps the effect of a change if this share of its memory is in use,
	// and retries keep it overloaded if they are this share of a caller's calls to it.
	stillFull, retrying = 0.75, 0.35
)

// Change tests a listed change. One that is not listed is not ruled out.
func (j *Judge) Change(id string) Verdict {
	at := slices.IndexFunc(j.b.Events, func(e schema.Event) bool { return e.ID == id })
	if at < 0 {
		return Verdict{}
	}
	e := j.b.Events[at]
	if v := j.Node(e.Node, ""); v.RulesOut() && !j.maySendUnseen(e) {
		return v
	}
	if e.Time > j.Onset().Add(tooLate) {
		return verdict(BeganLater, "it was made %s after the trouble began", between(j.Onset(), e.Time))
	}
	if j.implicated[id] || j.maySendUnseen(e) {
		return Verdict{}
	}
	if v := cmp.Or(j.harmedBefore(e), j.undoneInVain(e)); v.RulesOut() {
		return v
	}
	if v, compared := j.compareSides(e); compared {
		return v
	}
	done := cmp.Or(e.End, e.Time)
	if done < j.Onset().Add(-LongBefore) && !j.followed(e) {
		return verdict(NothingFollowed, "it was in effect for %s before the trouble, and nothing began to run out with it",
			between(done, j.Onset()))
	}
	return Verdict{}
}

// during returns the requests that began in a window, less those harmed by something that
// has nothing to do with a node.
func (j *Judge) during(start, end schema.Time, node string) []request {
	return slices.DeleteFunc(slices.Clone(j.requests), func(r request) bool {
		return r.root.Start < start || r.root.Start >= end || r.harmed && j.isHarmedElsewhere(r, node)
	})
}

// harmedBefore rules out a change if requests were already harmed, nearly as often as after it.
func (j *Judge) harmedBefore(e schema.Event) Verdict {
	// A request that began before the change may have met it later on.
	before := slices.DeleteFunc(j.during(j.Onset(), e.Time, e.Node), func(r request) bool { return r.root.end() >= int64(e.Time) })
	first := slices.IndexFunc(before, func(r request) bool { return r.harmed })
	if first < 0 || before[first].root.Start > e.Time.Add(-headStart) {
		return Verdict{}
	}
	if !alike(j.during(e.Time, j.since.End, e.Node), before[first:]) {
		return Verdict{}
	}
	return verdict(BeganLater, "requests were harmed in the same way from %s before it was made", between(before[first].root.Start, e.Time))
}

// undoneInVain rules out a change if taking it back did not help, and it can have left
// nothing behind.
func (j *Judge) undoneInVain(e schema.Event) Verdict {
	at := slices.IndexFunc(j.b.Events, func(other schema.Event) bool { return other.Details.Get(schema.DetailUndoes) == e.ID })
	if at < 0 {
		return Verdict{}
	}
	undone := j.b.Events[at].Time
	after := schema.Window{Start: undone.Add(undoTakes), End: j.since.End}
	if after.Start.Add(watchedFor) > after.End || j.mayLinger(e.Node, after) {
		return Verdict{}
	}
	with, without := j.during(e.Time, undone, e.Node), j.during(after.Start, after.End, e.Node)
	if !alike(with, without) {
		return Verdict{}
	}
	return verdict(UndoneInVain, "%.0f%% of requests were harmed with it and %.0f%% once it was undone, with nothing left full or retrying",
		100*harmedShare(with), 100*harmedShare(without))
}

// mayLinger reports whether a node is in a state that outlives what brought it there, or
// has no metrics to say.
func (j *Judge) mayLinger(node string, w schema.Window) bool {
	piledUp := func(s schema.Series, of schema.Measure) bool {
		return s.Meaning.Measure == of && meanIn(s, w) > 2*grown*firstLevel(s)
	}
	for _, s := range j.series.of[node] {
		isFull := s.Meaning.Measure == schema.MeasureMemory && s.Meaning.Statistic == schema.Share && meanIn(s, w) > stillFull
		if isFull || piledUp(s, schema.MeasureOpenFiles) {
			return true
		}
	}
	for _, s := range j.series.about[node] {
		if piledUp(s, schema.MeasureConnections) {
			return true
		}
	}
	for caller, series := range j.series.of {
		for _, s := range series {
			callsIt := s.Meaning.Measure == schema.MeasureRequests && s.Labels[schema.KeyPeer] == node
			if callsIt && j.retries(caller, node) > retrying*meanIn(s, w) {
				return true
			}
		}
	}
	return len(j.series.of[node]) == 0 || j.atQueue() && j.paged.Meaning.Measure == schema.MeasureQueueAge
}

// followed reports whether something of a change's node that had nearly run out by the
// onset began to run out when the change was made.
func (j *Judge) followed(e schema.Event) bool {
	lead := between(e.Time, j.Onset())
	span := min(max(lead/3, 2*time.Minute), 16*time.Minute)
	// around is the series' level in the last third of a span that ends at a time.
	around := func(s schema.Series, end schema.Time) float64 {
		return worse(s) * meanIn(s, schema.Window{Start: end.Add(-max(span/3, 2*time.Minute)), End: end})
	}
	for _, s := range slices.Concat(j.series.of[e.Node], j.series.about[e.Node]) {
		rise, runsOut := j.runsOut(s)
		if !runsOut {
			continue
		}
		earliest := s.Times[0].Add(2 * time.Minute)
		before := around(s, e.Time) - around(s, max(e.Time.Add(-span), earliest))
		after := around(s, e.Time.Add(span)) - around(s, e.Time)
		// A steady rise from the change on would be this much in one span.
		steady := rise * span.Seconds() / lead.Seconds()
		if after > 0.5*steady && before < 0.5*after {
			return true
		}
	}
	return false
}

// runsOut reports whether a resource had come far by the onset, and how far.
func (j *Judge) runsOut(s schema.Series) (rise float64, far bool) {
	if s.Role() != schema.RoleOther || s.Meaning.Worse == "" || s.Labels[schema.KeyPeer] != "" {
		return 0, false
	}
	first := firstLevel(s)
	last := meanIn(s, schema.Window{Start: j.Onset().Add(-75 * time.Second), End: j.Onset().Add(-pointEvery)})
	rise = worse(s) * (last - first)
	switch s.Meaning.Statistic {
	case schema.Share:
		return rise, rise > 0.25 && (worse(s) > 0 && last > 0.7 || worse(s) < 0 && last < 0.2)
	case schema.Level:
		return rise, worse(s) > 0 && first > 0 && last > grown*first
	}
	return 0, false
}
