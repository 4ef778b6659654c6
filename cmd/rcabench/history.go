package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Show scores and cost over time, and the cases that flip",
		Long: `History reads every run in or below a folder, and follows each agent through them.
The default results folder keeps its earlier runs, and so has a history of its own.`,
		Example: `  rcabench history
  rcabench history --input nightly --output history.svg`,
	}
	var (
		dirs           []string
		format, output string
	)
	flags := cmd.Flags()
	flags.StringArrayVar(&dirs, "input", nil, "`folder` that holds runs; can be repeated (default: where run writes)")
	flags.StringVar(&format, "format", "", "table, json or svg (default: by the extension of --output, else table)")
	flags.StringVar(&output, "output", "", "write to this `file` instead of standard output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dirs = slices.Concat(dirs, args)
		if len(dirs) == 0 {
			cfg, err := config.Load("")
			if err != nil {
				return err
			}
			dirs = []string{cfg.Output()}
		}
		history, err := readHistory(cmd, dirs)
		if err != nil {
			return err
		}
		if format == "" {
			format = map[string]string{".json": "json", ".svg": "svg"}[strings.ToLower(filepath.Ext(output))]
		}
		var document bytes.Buffer
		if err := history.Write(&document, format); err != nil {
			return err
		}
		return deliver(cmd, output, document.Bytes())
	}
	return cmd
}

// readHistory warns of a run that it cannot read, since one must not hide all the rest.
func readHistory(cmd *cobra.Command, dirs []string) (*report.History, error) {
	var history report.History
	for _, dir := range dirs {
		found := false
		err := results.Each(dir, func(at string, r *schema.Results, err error) {
			found = true
			if err == nil {
				err = history.Add(r)
			}
			if err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), text.Block(fmt.Sprintf("Warning: the run in %s is left out: %v", at, err)))
			}
		})
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, fmt.Errorf("%s holds no run (want a folder that rcabench run wrote, or one above some)", dir)
		}
	}
	return &history, nil
}
