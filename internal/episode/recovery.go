package episode

import (
	"slices"
	"sync"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

const (
	// toClear is how long after the last change the page may go on firing.
	toClear = 5 * sim.Minute
	// patience bounds each of the two ways in which the watch is drawn out.
	patience = 10 * sim.Minute
	// maxFailing is the share of requests that may fail in a system that has recovered.
	maxFailing = 0.1
	// A queue whose length moves by less than this in a minute is steady.
	steadyQueue = 10

	scrapesInMinute = int(sim.Minute / sim.ScrapeInterval)
)

// recovers runs s on, and reports whether the page clears after the last change
// and stays clear for two minutes.
//
// The two minutes start only once the change has settled, so that a moment's relief
// does not count. A page may take longer than toClear while a backlog shrinks. And a
// fault that comes and goes can be quiet for two minutes unaided, so the watch lasts
// until the incident would have paged if left alone.
func (c *Case) recovers(s *sim.Sim, changed int64) bool {
	mon := c.incident.Monitor
	scrape := func() { s.Run(s.Now() + sim.ScrapeInterval) }
	s.Run(changed + stepTime + scenario.Settle)
	if c.listsChanges() && len(c.Truth().RootCauses) == 0 {
		// A page with no fault can fire for ever, as under a bad alert rule.
		s.Run(s.Now() + scenario.Settle)
		return c.serves(s)
	}
	for limit := s.Now() + patience; mon.Paging(s) && (s.Now() < changed+toClear || s.Now() < limit && len(movedQueues(s, lastFrame(s), 1, -1)) > 0); {
		scrape()
	}
	from, due := s.Now(), len(c.Truth().RootCauses) == 0
	for !mon.Paging(s) && (s.Now() < from+scenario.Settle || !due && s.Now() < from+patience) {
		due = due || c.pagesAlone(lastFrame(s))
		scrape()
	}
	return !mon.Paging(s) && c.serves(s)
}

func (c *Case) pagesAlone(frame int) bool {
	return c.incident.Monitor.PagingAt(c.idle.through(frame).Frames()[:frame+1])
}

// serves reports whether the system did its work in the last two minutes, since
// cutting off the traffic clears a page too: requests succeed, no backlog builds
// up, and no objective is breached throughout that the frozen case mostly met. The
// twin tells what distractions and rivals would have done anyway.
func (c *Case) serves(s *sim.Sim) bool {
	const held = 2 * scrapesInMinute
	mon, last := c.incident.Monitor, lastFrame(s)
	before := mon.Breaches(c.incident.Sim.Frames())
	anyway := sync.OnceValue(func() []int { return mon.Breaches(c.twin.through(last).Frames()[last+1-held : last+1]) })
	for i, breaches := range mon.Breaches(s.Frames()[last+1-held:]) {
		if breaches == held && before[i] < scrapesInMinute && anyway()[i] == 0 {
			return false
		}
	}
	failed, growing := failing(s, last-held, last), movedQueues(s, last, 2, +1)
	if len(c.Truth().Rivals) > 0 && (failed > maxFailing || len(growing) > 0) {
		twin := c.twin.through(last)
		failed -= failing(twin, last-held, last)
		growing = slices.DeleteFunc(growing, func(column int) bool {
			return twin.Frames()[last][column]-twin.Frames()[last-held][column] > steadyQueue
		})
	}
	return failed <= maxFailing && len(growing) == 0
}

// movedQueues lists the columns of the queues that grew (+1) or shrank (-1) in each of
// the few minutes up to a frame.
func movedQueues(s *sim.Sim, last, minutes int, way float64) (columns []int) {
	frames := s.Frames()
	for column, info := range s.Series() {
		moved := info.Name == "messaging.queue.depth"
		for at, i := last, 0; moved && i < minutes; at, i = at-scrapesInMinute, i+1 {
			moved = way*(frames[at][column]-frames[at-scrapesInMinute][column]) > steadyQueue
		}
		if moved {
			columns = append(columns, column)
		}
	}
	return columns
}
