package ruleout

import (
	"cmp"
	"slices"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// The margins of the tests of a change.
const (
	// A change came too late if it came this long after the onset.
	tooLate = 45 * time.Second
	// One that was done this long before the onset needs something to have followed it.
	longBefore = 4 * time.Minute
	// Each side of a partial change needs so many traces to be compared, and they are
	// alike if the side without it has this part of the other's harm.
	leastTraces = 10
	alikeShare  = 0.6
)

// Change tests a listed change. One that is not listed is not ruled out.
func (j *Judge) Change(id string) Verdict {
	at := slices.IndexFunc(j.b.Events, func(e schema.Event) bool { return e.ID == id })
	if at < 0 {
		return Verdict{}
	}
	e := j.b.Events[at]
	if v := j.Node(e.Node, ""); v.RulesOut() {
		return v
	}
	if e.Time > j.Onset().Add(tooLate) {
		return verdict(BeganLater, "it was made %s after the trouble began", between(j.Onset(), e.Time))
	}
	with, without := j.sides(e)
	if len(with) >= leastTraces && len(without) >= leastTraces {
		// Where neither side is harmed, the harmed requests are those that never reached the node.
		if harmedShare(without) < max(alikeShare*harmedShare(with), harmlessShare) {
			return Verdict{}
		}
		return verdict(BothAlike, "%.0f%% of the requests that meet it are harmed, and %.0f%% of those that do not",
			100*harmedShare(with), 100*harmedShare(without))
	}
	done := cmp.Or(e.End, e.Time)
	if done < j.Onset().Add(-longBefore) && !j.followed(e) {
		return verdict(NothingFollowed, "it was in effect for %s before the trouble, and nothing began to run out with it",
			between(done, j.Onset()))
	}
	return Verdict{}
}

// sides splits the requests that pass a flag's or a canary's node by whether they met it.
func (j *Judge) sides(e schema.Event) (with, without []request) {
	flag := schema.KeyFlag + e.Details.Get(schema.DetailFlag)
	node, _ := j.b.Topology.Node(e.Node)
	isCanary := map[string]bool{}
	for _, in := range node.Instances {
		isCanary[in.Name] = in.Version == e.Details.Get(schema.DetailVersion)
	}
	isPartial := e.Kind == schema.EventCanary || e.Kind == schema.EventFlag && e.Details.Get(schema.DetailPercent) != "100"
	for _, r := range j.requests {
		s := r.passes[e.Node]
		switch {
		case s == nil || s.Start < e.Time || !isPartial:
		case s.Attributes[flag] == "on" || e.Kind == schema.EventCanary && isCanary[s.Instance]:
			with = append(with, r)
		default:
			without = append(without, r)
		}
	}
	return with, without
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
