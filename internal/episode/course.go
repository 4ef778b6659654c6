package episode

import (
	"sync"

	"github.com/rcabench/rcabench/internal/sim"
)

// A course is how a system goes on if nobody acts. It is run as far as any episode has
// needed, and is safe for concurrent use.
type course struct {
	mu  sync.Mutex
	sim *sim.Sim
}

func newCourse(from *sim.Sim) *course { return &course{sim: muted(from)} }

// through returns a copy that has reached a frame, and may have gone beyond it.
func (c *course) through(frame int) *sim.Sim {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sim.Run(sim.FrameTime(frame))
	return c.sim.Fork()
}

// muted returns a fork of which only the series will be read.
func muted(s *sim.Sim) *sim.Sim {
	fork := s.Fork()
	fork.Mute()
	return fork
}
