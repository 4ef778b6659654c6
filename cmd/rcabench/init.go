package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/run/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a configuration, a working adapter and a GitHub workflow",
		Long:  "Init adds the files that a repository needs to score its agent. It overwrites nothing,\nand adds .env and results/ to .gitignore.",
		Example: `  rcabench init
  rcabench run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) == 1 {
				dir = args[0]
			}
			if err := starter.Write(dir, cmd.OutOrStdout()); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "Next, in that folder: rcabench run. Then call your own agent from agent_adapter.py.\n"+
				"For CI, set RCABENCH_REPOSITORY in .github/workflows/rca-eval.yml.")
			return nil
		},
	}
}
