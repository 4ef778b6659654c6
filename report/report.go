// Package report turns the results of a run into a table, a document or a
// verdict.
//
// It rescores the trials each time and needs nothing but the results. Every
// format is built from the same tables, and treats whatever a user, an agent or
// the telemetry wrote as text. docs/reports.md and docs/ci.md describe the output.
package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// Options say what to report, and how.
type Options struct {
	// Format is "table" (the default), "markdown", "html", "json", "csv" or
	// "junit".
	Format string
	// Baseline is an earlier run to compare with, agent by agent.
	Baseline *schema.Results
	// BaselineAgent is the one agent that all are compared with: one of Baseline
	// or, without that, of the run itself.
	BaselineAgent string
	// Gate holds the terms of the verdict against the baseline, so that it is the one
	// that Check gives: Agents, Compare, MaxDrop, AllowUnscored and AllowFewerCases.
	Gate Gate
	// Metrics are your own. They stand in every format beside the built-in ones.
	Metrics []metrics.Metric
	// Steps fetches whole trials, for results that were read without their steps.
	// The HTML format calls it once, for the trials that it shows.
	Steps func([]schema.TrialKey) ([]schema.Trial, error)
	// BaselineSteps is Steps for Baseline.
	BaselineSteps func([]schema.TrialKey) ([]schema.Trial, error)
	// Running says that the run is still being played, and so needs no resuming.
	Running bool
	// PairLink, if set, gives SummaryHTMLWith the address of a broken or fixed case.
	PairLink func(Pair) string
}

// Write reports on r, which may be unfinished.
func Write(w io.Writer, r *schema.Results, o Options) error {
	write, ok := map[string]func(*bufio.Writer, *summary) error{
		"table": writeTerminal, "markdown": writeMarkdown, "md": writeMarkdown,
		"html": writeHTML, "json": writeJSON, "csv": writeCSV, "junit": writeJUnit,
	}[strings.ToLower(cmp.Or(o.Format, "table"))]
	if !ok {
		return fmt.Errorf("unknown format %q (want table, markdown, html, json, csv or junit)", o.Format)
	}
	s, err := summarise(r, o)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := write(out, s); err != nil {
		return err
	}
	return out.Flush()
}
