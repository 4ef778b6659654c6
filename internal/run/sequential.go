package run

import (
	"errors"
	"slices"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/stats"
)

// errSettled ends a schedule whose verdict needs no more cases.
var errSettled = errors.New("the verdict is settled")

// batches splits the cases at the points where the run asks whether it is settled. A
// batch is large enough to keep the workers busy.
func (p *plan) batches() [][]dataset.Entry {
	entries := p.cases.entries
	if p.Settled == nil {
		return [][]dataset.Entry{entries}
	}
	perCase := len(p.players) * len(p.conditions) * p.repeats
	size := max(stats.Stride(len(entries)), (p.workers()+perCase-1)/perCase)
	return slices.Collect(slices.Chunk(entries, size))
}

// stopIfSettled returns errSettled, and marks the folder, if the trials so far make the
// next batch needless. A batch that an earlier command played costs nothing to pass.
func (s *schedule) stopIfSettled(next []dataset.Entry) error {
	if !slices.ContainsFunc(next, func(e dataset.Entry) bool { return len(s.jobs(e, s.ledger.wanted)) > 0 }) {
		return nil
	}
	r, err := results.Load([]string{s.folder.Dir}, false)
	if err != nil {
		return err
	}
	r.Runs[0].Sequential, r.Runs[0].StoppedEarly = true, true
	settled := s.Settled(r)
	if err := s.folder.MarkSequential(settled); err != nil || !settled {
		return err
	}
	return errSettled
}
