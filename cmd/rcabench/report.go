package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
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

var formatOfExtension = map[string]string{".md": "markdown", ".html": "html", ".json": "json", ".csv": "csv", ".xml": "junit"}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report on a run: which agent is better, where it fails and why",
		Example: `  rcabench report --input results
  rcabench report --input results --baseline main-results --format markdown
  rcabench report --input results --output report.html --plots plots`,
	}
	var (
		format, output, plots, configFile string
		chosen                            []string
	)
	flags := cmd.Flags()
	flags.SortFlags = false
	in := addResultsInput(cmd)
	flags.StringVar(&format, "format", "", "table, markdown, html, json, csv or junit (default: by the extension of --output, else table)")
	flags.StringVar(&output, "output", "", "write to this `file` instead of standard output")
	flags.StringVar(&plots, "plots", "", "also write the plots as SVG files into this `folder`")
	flags.StringSliceVar(&chosen, "metrics", nil, "`names` of the metrics in the main table (default: the run's evaluation.metrics)")
	terms := addGateFlags(flags)
	flags.StringVar(&configFile, "config", "", "configuration `file` whose check section applies to --baseline (default: "+config.DefaultFile+")")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := in.load(configFile, args...)
		if err != nil {
			return err
		}
		g, err := terms.loadIfBaseline(configFile)
		if err != nil {
			return err
		}
		if len(chosen) > 0 {
			r.Metrics = chosen
		}
		o := terms.options(g, in)
		o.Format = format
		if err := writeReport(cmd, output, r, o); err != nil || plots == "" {
			return err
		}
		return savePlots(cmd, plots, r)
	}
	return cmd
}

// writeReport makes the whole report first, so that a failure leaves the last one.
func writeReport(cmd *cobra.Command, output string, r *schema.Results, o report.Options) error {
	if o.Format == "" {
		o.Format = formatOfExtension[strings.ToLower(filepath.Ext(output))]
	}
	var document bytes.Buffer
	if err := report.Write(&document, r, o); err != nil {
		return err
	}
	return deliver(cmd, output, document.Bytes())
}

// deliver writes to the file that --output names, or to standard output.
func deliver(cmd *cobra.Command, output string, document []byte) error {
	if output != "" && output != "-" {
		return saveReport(cmd, output, document)
	}
	_, err := cmd.OutOrStdout().Write(document)
	return err
}

func savePlots(cmd *cobra.Command, dir string, r *schema.Results) error {
	files, err := report.Plots(r)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := saveReport(cmd, filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func saveReport(cmd *cobra.Command, path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := replaceFile(path, data); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "wrote", text.Line(path))
	return nil
}

// replaceFile keeps the old file unless the new one is whole, as on a full disk. It
// writes through a link, keeps the file's mode, and leaves a pipe or device in place.
func replaceFile(path string, data []byte) error {
	write := func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		return results.WriteFile(path, write)
	}
	if !old.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := results.WriteFile(target, write); err != nil {
		return err
	}
	return os.Chmod(target, old.Mode().Perm())
}
