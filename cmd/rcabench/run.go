package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Score agents on a suite of incidents",
		Long: `Run plays each agent on each case, prints the comparison, and writes the trials and
report.md to the results folder. With no configuration it scores the built-in agents on a
generated suite. Running the same command again resumes it.`,
		Example: `  rcabench run
  rcabench run --adapter agent_adapter.py --adapter tracewalk --noise-level 0.1
  rcabench run --adapter agent_adapter.py --only-failed results --debug
  rcabench run --adapter agent_adapter.py --baseline main-results
  rcabench run --adapter llm --model small,large --preset quick --dry-run
  rcabench run --mode remediate --scenario all --guard tnr
  rcabench run --dataset incidents --shard 2/4 --output shards/2`,
		Args: cobra.NoArgs,
	}
	flags := addTrialFlags(cmd)
	set := cmd.Flags()
	shard := set.String("shard", "", "run only part `I/N` of the cases; I counts from 0 or from 1")
	retry := set.StringSlice("retry", nil, "also play again the trials with this `STATUS`: agent_error or timed_out")
	dryRun := set.Bool("dry-run", false, "print the plan and play no trial")
	debug := set.Bool("debug", false, "play one case with the agent's output live and no time limit, and record nothing")
	terms := newGateFlags(set)
	set.StringArrayVar(&terms.baseline, "baseline", nil, "gate against the run in this `DIR` as check does, and stop once the verdict is settled")
	cmd.MarkFlagsMutuallyExclusive("baseline", "shard")
	cmd.MarkFlagsMutuallyExclusive("debug", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("debug", "shard")
	cmd.MarkFlagsMutuallyExclusive("retry", "overwrite")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := flags.options(cmd, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		o.Shard = *shard
		failures := []schema.Status{schema.AgentError, schema.TimedOut, schema.ProviderError}
		for _, name := range *retry {
			status := schema.Status(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"))
			if !slices.Contains(failures, status) {
				return fmt.Errorf("--retry: unknown status %q (want %s)", name, text.Or(failures))
			}
			o.Retry = append(o.Retry, status)
		}
		switch {
		case *dryRun:
			return eval.DryRun(cmd.Context(), o)
		case *debug:
			return eval.Debug(cmd.Context(), o)
		}
		// A case leaves much garbage on a small heap, so the collector would run all the
		// time. This untouched block spaces it out without multiplying a large heap, as GOGC would.
		ballast := make([]byte, 24<<20)
		defer runtime.KeepAlive(ballast)
		if len(terms.baseline) > 0 {
			return runAgainstBaseline(cmd, o, terms)
		}
		_, err = eval.Run(cmd.Context(), o)
		return err
	}
	return cmd
}

// trialFlags are those of the commands that write a results folder.
type trialFlags struct {
	config     *config.Flags
	filter     []string
	onlyFailed string
	label      string
	overwrite  bool
	resume     bool
}

// agentFlags have a meaning only when rcabench starts the agent.
var agentFlags = []string{"adapter", "preset", "strategy", "api-endpoint", "option", "python", "observation",
	"concurrency", "rate-limit", "timeout", "max-cost", "max-errors-in-a-row"}

func addTrialFlags(cmd *cobra.Command, except ...string) *trialFlags {
	set := cmd.Flags()
	set.SortFlags = false
	f := &trialFlags{config: config.AddFlags(set, except...)}
	set.StringArrayVar(&f.filter, "scenario-filter", nil, "select by these `TERMS` instead: types, difficulties, fault kinds, scenario patterns or case ids")
	set.StringVar(&f.onlyFailed, "only-failed", "", "only the cases that went wrong in this results `DIR`")
	set.StringVar(&f.label, "label", "", "a `NOTE` on this run, which reports and rcabench history show")
	set.BoolVar(&f.overwrite, "overwrite", false, "start afresh instead of resuming")
	set.BoolVar(&f.resume, "resume", false, "keep the trials though files that the agent may read have changed")
	cmd.MarkFlagsMutuallyExclusive("resume", "overwrite")
	return f
}

// options reads the configuration. The run's comparison will go to table.
func (f *trialFlags) options(cmd *cobra.Command, table io.Writer) (eval.Options, error) {
	if err := config.LoadEnv(); err != nil {
		return eval.Options{}, err
	}
	cfg, err := f.config.Load()
	if err != nil {
		return eval.Options{}, err
	}
	o := eval.Options{
		Config: cfg, Filter: config.Split(strings.Join(f.filter, ",")), OnlyFailed: f.onlyFailed, Overwrite: f.overwrite, Resume: f.resume,
		Command: slices.Concat([]string{"rcabench", cmd.Name()}, cmd.Flags().Args(), f.config.Args()),
		Label:   f.label,
		Log:     cmd.ErrOrStderr(),
		Summary: table,
	}
	if len(f.filter) > 0 {
		if len(o.Filter) == 0 {
			return o, errors.New("--scenario-filter is empty")
		}
		o.Command = append(o.Command, "--scenario-filter", strings.Join(o.Filter, ","))
	}
	if f.onlyFailed != "" {
		o.Command = append(o.Command, "--only-failed", f.onlyFailed)
	}
	return o, nil
}
