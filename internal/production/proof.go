package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
)

// The margins of the proofs, as the page's excess: see pageRule.excess.
const (
	withoutCause  = 0.7
	withoutRivals = 1.3
)

// without runs a fork that leaves out some origins.
func (a *attempt) without(origins []string, until int64) *sim.Sim {
	s := a.fork.Fork()
	for _, origin := range origins {
		s.Omit(origin)
	}
	a.advance(s, until)
	return s
}

// drained is when what a fork leaves out has left the rule's mean.
func (a *attempt) drained() int64 { return a.fork.Now() + (meanOver+1)*sim.ScrapeInterval }

// prove checks that the page needs its causes, and that each of them fires it alone.
func (a *attempt) prove() error {
	// A rule that was changed fires without any trouble.
	if a.paged.From != 0 {
		a.twin = a.without([]string{a.cause().parts[0].origin}, a.faulty.Now())
		return nil
	}
	for _, part := range slices.Backward(a.cause().parts) {
		if !a.isNeeded(part) {
			return rejection("the page came near to firing without the cause")
		}
	}
	for _, t := range a.causes() {
		// A second cause is slower to page than both are.
		until := a.faulty.Now()
		if len(a.causes()) == 1 {
			until = min(a.pagedAt()+sim.Minute, until)
		}
		if !a.firesWithout(a.allBut(t), until) {
			return rejection("the page did not clearly fire without the rivals")
		}
	}
	return nil
}

// isNeeded reports whether the page stays well short of firing without a part of the first
// cause, any other cause, and what comes after the page. The first such fork is the twin.
func (a *attempt) isNeeded(of part) bool {
	origins := []string{of.origin}
	for _, t := range a.troubles[1:] {
		if t.isCause() || t.sort == sortOverlapping {
			origins = append(origins, t.parts[0].origin)
		}
	}
	s := a.without(origins, a.faulty.Now())
	if a.twin == nil {
		a.twin = s
	}
	return a.paged.peak(s, a.drained(), s.Now()) <= withoutCause
}

// allBut lists the origins of everything else than one trouble.
func (a *attempt) allBut(t *trouble) []string {
	var others []string
	for _, c := range a.Changes {
		isOwn := slices.ContainsFunc(t.parts, func(own part) bool { return own.origin == c.Origin })
		// To take a release back is to start new pods, which have gathered nothing.
		renewsRoot := t.accumulates && a.m.Owner(c.Target) == t.Node
		if c.Origin != "" && !isOwn && !renewsRoot && !slices.Contains(others, c.Origin) {
			others = append(others, c.Origin)
		}
	}
	return others
}

// firesWithout reports whether the page still clearly fires by a time.
func (a *attempt) firesWithout(origins []string, until int64) bool {
	s := a.without(origins, until)
	firings := a.paged.Firings(s.Frames())
	fired := len(firings) > 0 && sim.FrameTime(firings[len(firings)-1].From) > a.fork.Now()
	return fired && a.paged.peak(s, a.drained(), s.Now()) >= withoutRivals
}
