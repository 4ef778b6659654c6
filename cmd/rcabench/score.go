package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
)

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score ANSWERS",
		Short: "Score answers that were made elsewhere",
		Long: `Score reads answers as CSV or JSON lines, each with a case_id and a root_cause_node, and
writes an ordinary results folder. A case with no answer is wrong.`,
		Example: `  rcabench score answers.csv --dataset incidents
  rcabench score answers.jsonl --dataset incidents --name on-call --output results/on-call`,
	}
	flags := addTrialFlags(cmd, slices.Concat(agentFlags, []string{"mode", "guard", "max-rounds", "repeats", "noise-level", "missing-data-ratio"})...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("want one file of answers, as in: rcabench score answers.csv --dataset DIR")
		}
		o, err := flags.options(cmd, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		_, err = eval.Score(cmd.Context(), o, args[0])
		return err
	}
	return cmd
}
