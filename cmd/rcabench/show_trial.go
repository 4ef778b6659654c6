package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

const narrowing = "Choose with CASE, --agent, --noise-level, --missing-data-ratio and --repeat."

func (f *showFlags) showTrial(cmd *cobra.Command, prefix string) error {
	r, err := f.in.load("")
	if err != nil {
		return err
	}
	wanted, err := f.filter(cmd, r, prefix)
	if err != nil {
		return err
	}
	matching := *r
	matching.Trials = slices.DeleteFunc(slices.Clone(r.Trials), func(t schema.Trial) bool { return !wanted(t.TrialKey) })
	if len(matching.Trials) == 0 {
		return errors.New("no trial matches: rcabench report --format csv lists them all")
	}
	if len(f.baseline) > 0 || f.baselineAgent != "" {
		return f.showPair(cmd, r, matching.Trials)
	}
	if len(matching.Trials) > 1 {
		fmt.Fprintf(cmd.ErrOrStderr(), "This is one of %d trials that match. %s\n", len(matching.Trials), narrowing)
	}
	whole, err := f.in.steps([]schema.TrialKey{firstWrong(&matching)})
	if err != nil {
		return err
	}
	return report.Explain(cmd.OutOrStdout(), r, whole[0])
}

// filter returns a test of whether a trial is one that the arguments ask for.
func (f *showFlags) filter(cmd *cobra.Command, r *schema.Results, prefix string) (func(schema.TrialKey) bool, error) {
	c, err := findCase(r.Cases, func(c schema.CaseRecord) string { return c.ID }, prefix)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, a := range r.Agents {
		names = append(names, a.Name)
	}
	if f.agent != "" && !slices.Contains(names, f.agent) {
		return nil, fmt.Errorf("no agent is named %q (want %s)", f.agent, text.Or(names))
	}
	given := cmd.Flags().Changed
	return func(t schema.TrialKey) bool {
		return (prefix == "" || t.Digest == c.Digest) &&
			(f.agent == "" || t.Agent == f.agent) &&
			(!given("repeat") || t.Repeat == f.repeat) &&
			(!given("noise-level") || t.NoiseLevel == f.condition.NoiseLevel) &&
			(!given("missing-data-ratio") || t.MissingRatio == f.condition.MissingRatio)
	}, nil
}

// firstWrong returns the first trial if none is wrong, or if they cannot be scored.
func firstWrong(r *schema.Results) schema.TrialKey {
	if scores, err := metrics.Score(r); err == nil {
		for i, t := range r.Trials {
			if !scores.Trial(i).Right {
				return t.TrialKey
			}
		}
	}
	return r.Trials[0].TrialKey
}

// showPair shows, of the matching trials, one that broke or else one that was fixed.
func (f *showFlags) showPair(cmd *cobra.Command, r *schema.Results, matching []schema.Trial) error {
	base, err := loadBaseline(f.baseline)
	if err != nil {
		return err
	}
	var keys []schema.TrialKey
	for _, t := range matching {
		keys = append(keys, t.TrialKey)
	}
	pair, err := report.PairAmong(r, keys, report.Options{Baseline: base, BaselineAgent: f.baselineAgent})
	if err != nil {
		return err
	}
	if len(keys) > 1 {
		fmt.Fprintf(cmd.ErrOrStderr(), "This is one of %d trials that match, a broken one if there is any. %s\n", len(keys), narrowing)
	}
	baseDirs := f.baseline
	if base == nil {
		base, baseDirs = r, f.in.dirs
	}
	now, err := f.in.steps([]schema.TrialKey{pair.Now})
	if err != nil {
		return err
	}
	before, err := results.LoadSteps(baseDirs, []schema.TrialKey{pair.Before})
	if err != nil {
		return fmt.Errorf("baseline: %w", err)
	}
	return report.ExplainPair(cmd.OutOrStdout(), report.Side{Results: r, Trial: now[0]}, report.Side{Results: base, Trial: before[0]})
}
