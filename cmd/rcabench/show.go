package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

type showFlags struct {
	in             *resultsInput
	dataset, agent string
	queries        []string
	baseline       []string
	baselineAgent  string
	truth          bool
	repeat, rounds int
	condition      schema.Condition
}

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [CASE]",
		Short: "Explain one trial, or print a case as an agent sees it",
		Long: `Explain one trial, or print a case as an agent sees it.

With results, show prints what the agent asked, what came back, its answer, the
truth, and why each score is what it is. Of several trials that match, it picks a
wrong one. With --baseline, it sets a broken case beside the baseline's trial and
marks where they part. With --dataset, it prints the first observation or answers queries.

CASE is a case's id, or the start of it. It can be left out.`,
		Example: `  rcabench show --input results --agent tracewalk
  rcabench show --input results --baseline main-results
  rcabench show 3fa9 --dataset suite --truth
  rcabench show 3fa9 --dataset suite --query "error logs cart" --noise-level 0.3`,
		Args: cobra.MaximumNArgs(1),
	}
	f, flags := showFlags{in: addResultsInput(cmd)}, cmd.Flags()
	flags.StringVar(&f.agent, "agent", "", "show a trial of this `agent`")
	flags.StringArrayVar(&f.baseline, "baseline", nil, "set the trial beside that of the earlier run in this `folder`")
	flags.StringVar(&f.baselineAgent, "baseline-agent", "", "the baseline's `agent`, where the names differ")
	flags.IntVar(&f.repeat, "repeat", 0, "show this `repeat`, counting from 0")
	flags.Float64Var(&f.condition.NoiseLevel, "noise-level", 0, "show a trial with this noise `level`, or apply it to the case")
	flags.Float64Var(&f.condition.MissingRatio, "missing-data-ratio", 0, "show a trial with this `share` of data missing, or drop it from the case")
	flags.StringVar(&f.dataset, "dataset", "", "show a case of the dataset in this `folder`")
	flags.StringArrayVar(&f.queries, "query", nil, "answer this `query`, such as \"logs cart\", instead of printing the observation; can be repeated")
	flags.BoolVar(&f.truth, "truth", false, "print the case's truth too")
	flags.IntVar(&f.rounds, "max-rounds", 10, "the budget of `rounds` that the observation states")
	for _, name := range []string{"input", "agent", "repeat", "hop-range", "baseline", "baseline-agent"} {
		cmd.MarkFlagsMutuallyExclusive("dataset", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		prefix := strings.Join(args, "")
		if f.dataset != "" {
			return f.showCase(cmd, prefix)
		}
		if len(f.queries) > 0 {
			return errors.New("--query needs a --dataset: results hold no telemetry")
		}
		return f.showTrial(cmd, prefix)
	}
	return cmd
}

// findCase returns the case whose id is, or alone starts with, prefix.
func findCase[C any](cases []C, id func(C) string, prefix string) (found C, err error) {
	var ids []string
	for _, c := range cases {
		if id(c) == prefix || prefix == "" {
			return c, nil
		}
		if strings.HasPrefix(id(c), strings.ToLower(prefix)) {
			found, ids = c, append(ids, id(c))
		}
	}
	switch {
	case len(ids) == 0:
		err = fmt.Errorf("no case has an id that starts with %q (a folder goes after --dataset or --input)", prefix)
	case len(ids) > 1:
		err = fmt.Errorf("%d cases have an id that starts with %q, such as %s", len(ids), prefix, text.Or(ids[:2]))
	}
	return found, err
}

func (f *showFlags) showCase(cmd *cobra.Command, prefix string) error {
	if err := f.condition.Validate(); err != nil {
		return err
	}
	d, err := dataset.Open(f.dataset)
	if err != nil {
		return err
	}
	if clean := (schema.Condition{}); f.condition != clean && d.Info.Frozen != clean {
		return fmt.Errorf("%s was degraded when it was generated, and takes no more noise", f.dataset)
	}
	entry, err := findCase(d.Cases, func(e dataset.Entry) string { return e.ID }, prefix)
	if err != nil {
		return err
	}
	b, err := d.Bundle(entry.ID)
	if err != nil {
		return err
	}
	b = noise.Apply(b, entry.Digest, f.condition)
	fmt.Fprintln(cmd.ErrOrStderr(), "case", text.Line(entry.ID))
	say := func(s string) { fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n", strings.TrimRight(text.Block(s), "\n")) }
	if len(f.queries) == 0 {
		say(query.Observe(b, schema.Interactive, d.Info.FaultKinds, f.rounds).Text)
	}
	for _, asked := range f.queries {
		queries, err := query.Parse(asked)
		if err != nil {
			return err
		}
		for _, q := range queries {
			result := query.Answer(b, q)
			if result.Error != "" {
				return errors.New(result.Error)
			}
			say(result.Text)
		}
	}
	if !f.truth {
		return nil
	}
	truth, err := d.Truth(entry.ID)
	if err != nil {
		return err
	}
	return report.ExplainTruth(cmd.OutOrStdout(), truth)
}
