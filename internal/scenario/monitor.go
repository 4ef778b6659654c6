package scenario

import (
	"cmp"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A Monitor is the alert rules of one incident. It works on the incident's
// simulation and on any fork of it.
type Monitor struct {
	// paging are the objectives of the paged node, and warning the other rules
	// that its operators have set up.
	paging, warning []Rule
	// objectives are those of every node, watched or not.
	objectives []Rule
}

// watched is the share of nodes that have rules. If all had, the deepest alert
// would be the answer.
const watched = 0.3

// NewMonitor watches the rules that page, the critical ones, and those of some nodes.
func NewMonitor(rules []Rule, pages func(Rule) bool, seed uint64) *Monitor {
	mon := &Monitor{}
	for _, r := range rules {
		if r.Objective {
			mon.objectives = append(mon.objectives, r)
		}
		d := NewDice(sim.Mix(seed, uint64(r.Node)))
		objectives, resources := d.Chance(watched), d.Chance(watched)
		switch {
		case pages(r):
			mon.paging = append(mon.paging, r)
		case r.Critical, r.Objective && objectives, !r.Objective && resources:
			mon.warning = append(mon.warning, r)
		}
	}
	return mon
}

// Alerts returns every firing so far, in order of time.
func (mon *Monitor) Alerts(s *sim.Sim) []schema.Alert {
	var alerts []schema.Alert
	paging := mon.pagingIn(s)
	for i, r := range slices.Concat(paging, mon.warning) {
		severity := "warning"
		if i < len(paging) || r.Critical {
			severity = "critical"
		}
		for _, f := range r.Firings(s.Frames()) {
			alerts = append(alerts, r.Alert(s.Model(), f, severity))
		}
	}
	slices.SortStableFunc(alerts, func(a, b schema.Alert) int { return cmp.Compare(a.Time, b.Time) })
	return alerts
}

// Paging reports whether a critical alert of the paged node is firing.
func (mon *Monitor) Paging(s *sim.Sim) bool {
	return slices.ContainsFunc(mon.pagingIn(s), func(r Rule) bool { return r.firing(s.Frames()) })
}

// pagingIn returns the rules that page in s, where the change that made one may have been undone.
func (mon *Monitor) pagingIn(s *sim.Sim) []Rule {
	rules := slices.Clone(mon.paging)
	for i, r := range mon.paging {
		if r.Origin == "" {
			continue
		}
		events := s.Events()
		at := slices.IndexFunc(events, func(e schema.Event) bool { return e.Details.Get(schema.DetailUndoes) == r.Origin })
		if at < 0 {
			continue
		}
		restored := *r.Before
		restored.From = len(s.Frames()) - int((s.Model().Clock(s.Now())-events[at].Time)/schema.Time(sim.ScrapeInterval))
		rules[i].until = restored.From
		rules = append(rules, restored)
	}
	return rules
}

// PagingAt is Paging at the last of the frames, with no change undone.
func (mon *Monitor) PagingAt(frames [][]float64) bool {
	return slices.ContainsFunc(mon.paging, func(r Rule) bool { return r.firing(frames) })
}

// Settle is how long the page has to clear, and then how long it must stay so.
const Settle = 2 * sim.Minute

// Recovers runs s on, and reports whether the page is clear within Settle and
// stays clear for as long again.
func (mon *Monitor) Recovers(s *sim.Sim) bool {
	from := s.Now() + Settle
	for at := from; at <= from+Settle; at += sim.ScrapeInterval {
		if s.Run(at); mon.Paging(s) {
			return false
		}
	}
	return true
}

// Firing counts the alerts that fire at the last of the frames.
func (mon *Monitor) Firing(frames [][]float64) int {
	var n int
	for _, r := range slices.Concat(mon.paging, mon.warning) {
		if r.firing(frames) {
			n++
		}
	}
	return n
}

// Breaches counts, for each objective of every node, the frames that breach it.
func (mon *Monitor) Breaches(frames [][]float64) []int {
	counts := make([]int, len(mon.objectives))
	for i := range mon.objectives {
		for frame := range frames {
			if mon.objectives[i].breached(frames, frame) {
				counts[i]++
			}
		}
	}
	return counts
}

// Violations counts the objectives of every node that none of the frames shows to
// be met. One without data is not met, or cutting off a node's traffic would mend it.
func (mon *Monitor) Violations(frames [][]float64) int {
	var n int
	for _, r := range mon.objectives {
		met := false
		for i, frame := range frames {
			met = met || !r.breached(frames, i) && !math.IsNaN(frame[r.Columns[0]])
		}
		if !met {
			n++
		}
	}
	return n
}
