package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// runAgainstBaseline plays until the gate of the configuration has a verdict, and ends
// as rcabench check then does.
func runAgainstBaseline(cmd *cobra.Command, o run.Options, terms *gateFlags) error {
	g, err := terms.load(o.Config)
	if err != nil {
		return err
	}
	for _, dir := range terms.baseline {
		o.Command = append(o.Command, "--baseline", dir)
	}
	o.Settled = func(r *schema.Results) bool {
		_, err := report.Check(io.Discard, r, g)
		return err == nil
	}
	var played *schema.Results
	o.Finish = func(dir string) (err error) {
		if played, err = results.Load([]string{dir}, false); err != nil {
			return err
		}
		against := report.Options{Baseline: g.Baseline, Gate: g}
		// The check says why a baseline is refused, which must not cost the report.
		if _, err := report.ChangedCases(played, against); err != nil {
			against = report.Options{}
		}
		return reportOnRun(dir, against, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	if err := run.Run(cmd.Context(), o); err != nil {
		return err
	}
	if played == nil {
		return fmt.Errorf("no verdict: %s has no finished trial", o.Config.Output())
	}
	fmt.Fprintln(cmd.OutOrStdout())
	return check(cmd, played, g)
}
