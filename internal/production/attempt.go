package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// The margins of the proofs, as the page's excess: see pageRule.excess.
const (
	withoutCause  = 0.7
	withoutRivals = 1.3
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
	a.advance(a.faulty, sim.FrameTime(sim.FramesUntil(a.faulty.Now()+a.d.Seconds(135, 210))))
	mon := a.monitor()
	bundle := a.freeze(mon)
	// The checks go from the cheapest to the dearest.
	truth, err := a.judged(bundle)
	if err != nil {
		return nil, rejection(err.Error())
	}
	if err := a.proveCause(); err != nil {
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
		Bundle: bundle, Truth: truth, Sim: a.faulty, Twin: a.twin, Monitor: mon, Resource: a.cause().kind.Resource(),
	}, nil
}

// start runs the system until just before the cause is felt, and draws its rules.
func (a *attempt) start() {
	a.faulty = sim.New(a.m)
	for _, c := range a.Changes {
		a.faulty.Schedule(c)
	}
	forkAt := a.onset - 35*sim.Second
	if a.cause().kind.Fuse.Given() {
		forkAt = a.onset - earlyFuse - 40*sim.Second
	}
	a.advance(a.faulty, forkAt)
	a.rules = a.pageRules(a.faulty)
	if slices.Contains(a.cause().kind.Via, viaAlertRule) {
		a.tighten(a.candidateRules()[0], a.cause().parts[0].change)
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
	for a.faulty.Now() < a.onset+patience {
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
			if !r.isTopic() && a.hasFault() && a.d.Chance(reported) {
				r.asReport()
			}
			return nil
		}
	}
	return rejection("the page did not fire")
}

func (a *attempt) pagedAt() int64 { return sim.FrameTime(a.firing.From) }

// without runs a fork that leaves out some origins.
func (a *attempt) without(origins []string, until int64) *sim.Sim {
	s := a.fork.Fork()
	for _, origin := range origins {
		s.Omit(origin)
	}
	a.advance(s, until)
	return s
}

// proveCause checks that the page needs every part of the cause, and none of the rest.
func (a *attempt) proveCause() error {
	var own []string
	end, proofEnd := a.faulty.Now(), min(a.pagedAt()+sim.Minute, a.faulty.Now())
	// What a fork leaves out has drained from the rule's mean by then.
	from := a.fork.Now() + (meanOver+1)*sim.ScrapeInterval
	for _, part := range slices.Backward(a.cause().parts) {
		own = append(own, part.origin)
		s := a.without([]string{part.origin}, end)
		if a.twin == nil {
			a.twin = s
		}
		// A rule that was changed fires without any trouble.
		if a.paged.From == 0 && a.paged.peak(s, from, end) > withoutCause {
			return rejection("the page came near to firing without the cause")
		}
	}
	var others []string
	for _, c := range a.Changes {
		// To take a release back is to start new pods, which have gathered nothing.
		renewsRoot := a.cause().accumulates && a.m.Owner(c.Target) == a.cause().Node
		if c.Origin != "" && !renewsRoot && !slices.Contains(own, c.Origin) && !slices.Contains(others, c.Origin) {
			others = append(others, c.Origin)
		}
	}
	if a.paged.From != 0 {
		return nil
	}
	alone := a.without(others, proofEnd)
	if !a.paged.firesAfter(alone, a.fork.Now()) || a.paged.peak(alone, from, proofEnd) < withoutRivals {
		return rejection("the page did not clearly fire without the rivals")
	}
	return nil
}

func (r *pageRule) firesAfter(s *sim.Sim, at int64) bool {
	firings := r.Firings(s.Frames())
	return len(firings) > 0 && sim.FrameTime(firings[len(firings)-1].From) > at
}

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
