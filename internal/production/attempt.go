package production

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

const (
	// patience is how long after the onset the page may come.
	patience = 4 * sim.Minute
	// A trouble with a fuse may be felt this long before it was meant to.
	earlyFuse = 150 * sim.Second
)

// An attempt simulates one plan, and puts it to the checks.
type attempt struct {
	*plan
	// fork is the system as it stood before the cause was felt.
	faulty, fork, twin *sim.Sim
	rules              []pageRule
	paged              *pageRule
	firing             scenario.Firing
	calls              int64
}

func (a *attempt) advance(s *sim.Sim, until int64) {
	before := s.Totals().Calls
	s.Run(until)
	a.calls += s.Totals().Calls - before
}

func (a *attempt) hasFault() bool { return a.cause().kind.Family != scenario.NoFault }

func (a *attempt) run() (*scenario.Incident, error) {
	a.start()
	if err := a.awaitPage(); err != nil {
		return nil, err
	}
	_, overlapEnds := a.overlap()
	end := max(a.faulty.Now()+a.d.Seconds(135, 210), overlapEnds-10*sim.Second)
	a.advance(a.faulty, sim.FrameTime(sim.FramesUntil(end)))
	mon := a.monitor()
	bundle := a.freeze(mon)
	// The checks go from the cheapest to the dearest.
	truth, err := a.judged(bundle)
	if err != nil {
		return nil, rejection(err.Error())
	}
	if err := a.prove(); err != nil {
		return nil, err
	}
	if a.hasFault() {
		if err := a.explain(bundle, truth); err != nil {
			return nil, err
		}
		if !a.recovers(mon, truth.Fix) {
			return nil, rejection("the fix did not clear the page")
		}
	}
	return &scenario.Incident{
		Bundle: bundle, Truth: truth, Sim: a.faulty, Twin: a.twin, Monitor: mon, Resource: a.resource(),
	}, nil
}

func (a *attempt) resource() string {
	if len(a.causes()) > 1 {
		return ""
	}
	return a.cause().kind.Resource()
}

// start runs the system until just before the cause is felt, and draws its rules.
func (a *attempt) start() {
	a.faulty = sim.New(a.m)
	for _, c := range a.Changes {
		if a.sizedBy(c) == nil {
			a.faulty.Schedule(c)
		}
	}
	forkAt := a.onset - 45*sim.Second
	if a.cause().kind.Fuse.Given() {
		forkAt = a.onset - earlyFuse - 40*sim.Second
	}
	a.advance(a.faulty, forkAt)
	a.rules = a.pageRules(a.faulty)
	if slices.Contains(a.cause().kind.Via, viaAlertRule) {
		a.tighten(a.candidateRules()[0], a.cause().parts[0].change)
	}
	for _, c := range a.Changes {
		if t := a.sizedBy(c); t != nil {
			a.faulty.Schedule(a.sized(t, c, a.candidateRules()[0]))
		}
	}
	for _, e := range a.events() {
		a.faulty.Announce(e)
	}
	a.fork = a.faulty.Fork()
	a.fork.Mute()
}

func (a *attempt) candidateRules() []*pageRule {
	var candidates []*pageRule
	for i := range a.rules {
		r := &a.rules[i]
		if r.journey == a.page.journey && (r.isTopic() || r.symptom == a.page.symptom) {
			candidates = append(candidates, r)
		}
	}
	return candidates
}

// awaitPage runs until the paged objective's rule starts to fire.
func (a *attempt) awaitPage() error {
	earliest := sim.FramesUntil(a.fork.Now() + 40*sim.Second)
	overlapStarts, _ := a.overlap()
	for a.faulty.Now() < min(a.onset+patience, overlapStarts-2*sim.ScrapeInterval) {
		a.advance(a.faulty, sim.FrameTime(len(a.faulty.Frames())))
		for _, r := range a.candidateRules() {
			firings := r.Firings(a.faulty.Frames())
			if len(firings) == 0 || firings[len(firings)-1].Until >= 0 {
				continue
			}
			a.paged, a.firing = r, firings[len(firings)-1]
			if a.firing.From < earliest {
				return rejection("the page fired too early")
			}
			// Whether a trouble would have fired the page takes its threshold to tell.
			needsThreshold := slices.ContainsFunc(a.troubles, func(t *trouble) bool { return t.size > 0 })
			if !r.isTopic() && a.hasFault() && !needsThreshold && a.d.Chance(reported) {
				r.asReport()
			}
			return nil
		}
	}
	return rejection("the page did not fire")
}

// overlap is when a rival harms the paged objective too. It is empty if none ever does.
func (a *attempt) overlap() (start, end int64) {
	for _, t := range a.troubles {
		if t.sort == sortOverlapping {
			return t.start, t.end
		}
	}
	return math.MaxInt64, 0
}

func (a *attempt) pagedAt() int64 { return sim.FrameTime(a.firing.From) }

func (a *attempt) monitor() *scenario.Monitor {
	var rules []scenario.Rule
	for _, r := range a.rules {
		rules = append(rules, r.Rule)
	}
	for _, r := range scenario.NodeRules(a.faulty, a.faulty.Frames()[:usualFrames]) {
		watchedAlready := slices.ContainsFunc(rules, func(other scenario.Rule) bool { return other.Columns[0] == r.Columns[0] })
		if !watchedAlready {
			rules = append(rules, r)
		}
	}
	isPage := func(r scenario.Rule) bool { return r.Columns[0] == a.paged.Columns[0] }
	return scenario.NewMonitor(rules, isPage, a.m.Seed)
}

func (a *attempt) recovers(mon *scenario.Monitor, fix []schema.Action) bool {
	s := a.faulty.Fork()
	s.Mute()
	for _, action := range fix {
		if s.Apply(action) != nil {
			return false
		}
	}
	recovered := mon.Recovers(s)
	a.calls += s.Totals().Calls - a.faulty.Totals().Calls
	return recovered
}
