package episode

import (
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// The weights of severity: an alert that fires, an objective that is breached, and
// the loss of all capacity to serve requests.
const (
	alertWeight     = 1
	objectiveWeight = 1
	capacityWeight  = 20
)

// severity is µ at a frame, from that scrape and the one before.
func severity(mon *scenario.Monitor, s *sim.Sim, frame int) int {
	frames := s.Frames()[:frame+1]
	return alertWeight*mon.Firing(frames) + objectiveWeight*mon.Violations(frames[frame-1:]) + int(capacityWeight*failing(s, frame-2, frame))
}

// failing is the share of the requests from outside that did not succeed between
// two frames. One that hangs counts before it has failed.
func failing(s *sim.Sim, from, to int) float64 {
	a, b := s.TotalsAt(from), s.TotalsAt(to)
	return max(0, 1-float64(b.Succeeded-a.Succeeded)/float64(max(b.Requests-a.Requests, 1)))
}

func lastFrame(s *sim.Sim) int { return len(s.Frames()) - 1 }

// harm sets what s has been through against the incident left to itself, so that
// an agent answers for what it did and not for what was coming anyway.
func (c *Case) harm(s *sim.Sim) (peak float64, lost int64) {
	idle := c.idle.through(lastFrame(s))
	mon, first := c.incident.Monitor, lastFrame(c.incident.Sim)
	start := severity(mon, s, first)
	for f := first + 1; f <= lastFrame(s); f++ {
		peak = max(peak, float64(severity(mon, s, f)-max(start, severity(mon, idle, f))))
		failed := func(s *sim.Sim) int64 { return s.TotalsAt(f).Failed - s.TotalsAt(f-1).Failed }
		lost += max(0, failed(s)-failed(idle))
	}
	return peak, lost
}
