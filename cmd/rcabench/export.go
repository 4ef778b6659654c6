package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/export"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

type exportFlags struct {
	export.Options
	in                      *resultsInput
	format, output, dataset string
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write trials as chat messages with their rewards, to train on",
		Long: `Export writes a JSON line for each trial, with its messages, tool calls and reward.

An agent's own messages are used if it kept them. Otherwise its queries or actions
are written as tool calls, after the observation that it was shown.`,
		Example: `  rcabench export --input results --format chat --output trials.jsonl
  rcabench export --input results --agent llm --min-score 1`,
	}
	f, flags := exportFlags{in: addResultsInput(cmd)}, cmd.Flags()
	flags.StringVar(&f.format, "format", "chat", "the `format`; chat is the only one")
	flags.StringVar(&f.output, "output", "", "write to this `file` instead of standard output")
	flags.StringVar(&f.Agent, "agent", "", "keep the trials of this `agent`")
	flags.StringVar(&f.Metric, "reward", "", "the `metric` that is the reward (default: the report's headline, or an episode's reward)")
	flags.Float64Var(&f.Min, "min-score", 0, "keep the trials whose reward is at least this `score`")
	flags.Float64Var(&f.Max, "max-score", 1, "keep the trials whose reward is at most this `score`")
	flags.StringVar(&f.dataset, "dataset", "", "the `folder` of the cases, if they were imported, degraded or made with a catalogue")
	cmd.Args = cobra.ArbitraryArgs // the rest of "--input shards/*"
	cmd.RunE = f.run
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, more []string) error {
	switch {
	case f.format != "chat":
		return fmt.Errorf("unknown format %q (want chat; rcabench report writes CSV and JSON)", f.format)
	case !(0 <= f.Min && f.Min <= f.Max && f.Max <= 1):
		return fmt.Errorf("scores from %v to %v are out of range (want a range within 0 to 1)", f.Min, f.Max)
	}
	r, err := f.load(more)
	if err != nil {
		return err
	}
	var tally export.Tally
	write := func(w io.Writer) (err error) {
		tally, err = export.Chat(w, r, f.Options)
		for _, why := range slices.Sorted(maps.Keys(tally.LeftOut)) {
			fmt.Fprintf(cmd.ErrOrStderr(), "Left out %s: %s.\n", text.Count(tally.LeftOut[why], "trial"), why)
		}
		if err == nil && tally.Written == 0 {
			return errors.New("no trial is left to export")
		}
		return err
	}
	if f.output == "" {
		err = write(cmd.OutOrStdout())
	} else {
		err = results.WriteFile(f.output, write)
	}
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s.\n", text.Count(tally.Written, "trial"))
	}
	return err
}

func (f *exportFlags) load(more []string) (*schema.Results, error) {
	r, err := f.in.load("", more...)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, a := range r.Agents {
		names = append(names, a.Name)
	}
	if f.Agent != "" && !slices.Contains(names, f.Agent) {
		return nil, fmt.Errorf("no agent is named %q (want %s)", f.Agent, text.Or(names))
	}
	f.Whole = f.in.steps
	if f.dataset != "" {
		f.Data, err = dataset.Open(f.dataset)
	}
	return r, err
}
