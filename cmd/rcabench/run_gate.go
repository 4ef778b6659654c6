package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
)

// runAgainstBaseline plays until the gate of the configuration has a verdict, and ends
// as rcabench check then does.
func runAgainstBaseline(cmd *cobra.Command, o eval.Options, terms *gateFlags) error {
	g, err := terms.load(o.Config)
	if err != nil {
		return err
	}
	for _, dir := range terms.baseline {
		o.Command = append(o.Command, "--baseline", dir)
	}
	o.Gate = &g
	played, err := eval.Run(cmd.Context(), o)
	if err != nil {
		return err
	}
	if played == nil {
		return fmt.Errorf("no verdict: %s has no finished trial", o.Config.Output())
	}
	fmt.Fprintln(cmd.OutOrStdout())
	return check(cmd, played, g)
}
