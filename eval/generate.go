package eval

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rcabench/rcabench/internal/run/progress"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
)

// A Suite says which cases to generate. Its fields are the flags of rcabench generate:
// Suite, Count, Seed, Types, Difficulties, Kinds, Scenarios, Topologies, Catalogue, and
// Frozen for noise. The command's seed is 1 unless set.
type Suite = suite.Recipe

// Generate writes a suite to a new dataset folder. Of the options it heeds Shard, Log,
// Summary and Config.Run.Concurrency. A run needs no call to it: without a dataset, it
// generates its cases and caches them.
func Generate(ctx context.Context, o Options, s Suite, dir string) error {
	part, err := results.ParseShard(o.Shard)
	if err != nil {
		return err
	}
	if part.Count > 0 {
		s.Shard, s.Shards = part.Index, part.Count
	}
	checked, err := suite.New(s)
	if err != nil {
		return err
	}
	start := time.Now()
	bar := progress.Start(o.log(), progress.Task{Name: "generating", Total: len(checked.Indexes())})
	work, err := checked.Generate(ctx, dir, cmp.Or(o.Config, NewConfig()).Run.Concurrency, func(int, int) { bar.Add(0, 1) })
	bar.Close()
	if err != nil {
		return err
	}
	took := time.Since(start).Seconds()
	fmt.Fprintf(o.summary(), "Wrote %s to %s in %.1f s: %.1f cases and %.0f simulated calls per second.\n",
		text.Count(work.Cases, "case"), text.Line(dir), took, float64(work.Cases)/took, float64(work.Calls)/took)
	if work.WithoutFault == work.Cases {
		fmt.Fprintln(o.summary(), "No fault is behind any page here, as is so for some cases of every suite. "+
			"For a fault, raise --count, or name one with --fault-kind (see rcabench list kinds).")
	}
	return nil
}
