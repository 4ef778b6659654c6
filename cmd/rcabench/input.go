package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/schema"
)

// resultsInput holds the flags of a command that reads results.
type resultsInput struct {
	cmd      *cobra.Command
	dirs     []string
	hopRange int
}

func addResultsInput(cmd *cobra.Command) *resultsInput {
	in := &resultsInput{cmd: cmd}
	cmd.Flags().StringArrayVar(&in.dirs, "input", nil, "results `folder`, or one that holds shards; repeat to merge shards or set runs side by side (default: where run writes)")
	cmd.Flags().IntVar(&in.hopRange, "hop-range", 0, "rescore hop_accuracy with this many `hops` (default: the run's acceptable_answer_range)")
	return in
}

// load reads the results without their steps. More folders are those after the
// first in "--input shards/*". Without any, the configuration names the folder.
func (in *resultsInput) load(configFile string, more ...string) (*schema.Results, error) {
	if in.hopRange < 0 {
		return nil, fmt.Errorf("--hop-range %d is out of range (want 0 or more)", in.hopRange)
	}
	if in.dirs = slices.Concat(in.dirs, more); len(in.dirs) == 0 {
		cfg, err := config.Load(configFile)
		if err != nil {
			return nil, err
		}
		in.dirs = []string{cfg.Output()}
	}
	r, err := eval.Load(in.dirs...)
	if err == nil && in.cmd.Flags().Changed("hop-range") {
		r.HopRange = in.hopRange
	}
	return r, err
}

// steps fetches whole trials, after load.
func (in *resultsInput) steps(keys []schema.TrialKey) ([]schema.Trial, error) {
	return eval.LoadSteps(in.dirs, keys)
}

// loadBaseline returns nil if no folder is named.
func loadBaseline(dirs []string) (*schema.Results, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	r, err := eval.Load(dirs...)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	return r, nil
}
