package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/schema"
)

// A player is one agent of a run. It has a seat for each trial in flight, and keeps
// idle ones for the next.
type player struct {
	config.Agent
	index  int
	record schema.AgentRecord
	// setup is its adapter and settings, as the fingerprint has them.
	setup string
	// files are surely a part of the agent, and reads are files and folders that may be.
	files, reads []string
	// inProgram is set for an agent that is compiled into this program.
	inProgram bool
	// outside is set for an agent in a process of its own.
	outside bool
	// metricsOnly is set if it reads no other table.
	metricsOnly bool
	open        func(context.Context) (*seat, error)

	mu   sync.Mutex
	idle []*seat
}

func (pl *player) take(ctx context.Context) (*seat, error) {
	pl.mu.Lock()
	if last := len(pl.idle) - 1; last >= 0 {
		defer pl.mu.Unlock()
		s := pl.idle[last]
		pl.idle = pl.idle[:last]
		return s, nil
	}
	pl.mu.Unlock()
	return pl.open(ctx)
}

func (pl *player) put(s *seat) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.idle = append(pl.idle, s)
}

func (pl *player) blame(err error) error { return fmt.Errorf("agent %s: %w", pl.Name, err) }

// A cast is the players of a run.
type cast []*player

func (c cast) close() {
	var closing sync.WaitGroup
	for _, pl := range c {
		for _, s := range pl.idle {
			closing.Go(func() { _ = s.close() })
		}
	}
	closing.Wait()
}

func (c cast) has(name string) bool {
	return slices.ContainsFunc(c, func(pl *player) bool { return pl.Name == name })
}

func (c cast) anyPaid() bool {
	return slices.ContainsFunc(c, func(pl *player) bool { return pl.Paid() })
}

func (c cast) metricsOnly() bool {
	return !slices.ContainsFunc(c, func(pl *player) bool { return !pl.metricsOnly })
}

// ceiling returns a player that needs the truth, or nil.
func (c cast) ceiling() *player {
	for _, pl := range c {
		if pl.record.Ceiling {
			return pl
		}
	}
	return nil
}
