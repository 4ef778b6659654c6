package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rcabench/rcabench/internal/importer"
	"github.com/rcabench/rcabench/internal/run/progress"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/text"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FORMAT SOURCE --output DIR",
		Short: "Turn real incidents into a dataset, or traces into a topology",
		Long: `Import turns real incidents into a dataset, and says what it read and what it dropped.
On an error it writes nothing. The formats:

  petshop    a scenario's folder of the PetShop set, or a folder above several
  rcaeval    a folder of RCAEval cases, laid out as SERVICE_FAULT/N
  nezha      the folder that holds Nezha's rca_data and construct_data
  incident   a YAML file beside your own exported telemetry, or a folder of incident.yaml files
  topology   a file or folder of healthy traces; writes a YAML file for generate --topology

An incident file needs only:

  window: {start: 2026-01-31 09:00, end: 2026-01-31 09:30}
  page: {time: 2026-01-31 09:12, node: frontend}
  root_cause: cart

The telemetry is OTLP, Jaeger or Zipkin JSON, Prometheus or Loki query responses,
Alertmanager alerts, Grafana annotations, Kubernetes events, CSV metrics, or logs from
kubectl, logcli or Grafana's Explore, gzipped or not. To pull it from servers, see capture.`,
		Example: `  rcabench import petshop petshop/low_traffic --output petshop-cases
  rcabench import rcaeval RE2-OB --output re2 --skip-unreadable
  rcabench import incident outage/incident.yaml --output incidents --append
  rcabench import topology traces.json --output ours.yaml`,
	}
	flags := cmd.Flags()
	o := importFlags(flags)
	output := flags.String("output", "", "write the dataset to this `folder`, or the topology to this file")
	rate := flags.Float64("rate", 0, "give a topology this many `requests` a second (default: as in the traces, and at least 10)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) != 2:
			return errors.New("want a format and a source, as in: rcabench import incident incident.yaml --output DIR")
		case *output == "":
			return errors.New("--output is missing: say where to write")
		case flags.Changed("rate") && (args[0] != "topology" || !(*rate > 0)):
			return errors.New("--rate is for the format topology, and must be above 0")
		case args[0] == "topology" && (o.Append || o.SkipUnreadable || o.Redact):
			return errors.New("--append, --skip-unreadable and --redact are for cases, not for a topology")
		}
		restore, err := limitMemory(o.MemoryMB)
		if err != nil {
			return err
		}
		defer restore()
		if args[0] == "topology" {
			return importTopology(cmd, args[1], *output, *rate, o.MemoryMB)
		}
		return importCases(cmd, args[0], args[1], *output, *o)
	}
	return cmd
}

// importFlags adds those that import and capture share.
func importFlags(flags *pflag.FlagSet) *importer.Options {
	o := &importer.Options{}
	flags.BoolVar(&o.Append, "append", false, "add to the dataset in the output folder, if there is one")
	flags.BoolVar(&o.SkipUnreadable, "skip-unreadable", false, "name a case that cannot be read and go on, instead of stopping")
	flags.IntVar(&o.MemoryMB, "memory", importer.DefaultMemoryMB, "stay within this many `MB`, by keeping a sample of a case's traces and logs")
	flags.BoolVar(&o.Redact, "redact", false, "replace e-mail addresses, IP addresses and tokens with stand-ins")
	return o
}

// limitMemory makes the garbage collector work harder near the limit, which garbage
// alone would pass.
func limitMemory(megabytes int) (restore func(), err error) {
	if megabytes < 100 || megabytes > 1<<20 {
		return nil, fmt.Errorf("--memory %d is out of range (want 100 to %d)", megabytes, 1<<20)
	}
	before := debug.SetMemoryLimit(int64(megabytes) * 750_000)
	return func() { debug.SetMemoryLimit(before) }, nil
}

func importCases(cmd *cobra.Command, format, source, output string, o importer.Options) error {
	var bar *progress.Display
	o.Progress = func(total int) {
		if bar == nil {
			bar = progress.Start(cmd.ErrOrStderr(), progress.Task{Name: "cases", Total: total})
		}
		bar.Add(0, 1)
	}
	report, err := importer.Import(cmd.Context(), format, source, output, o)
	if bar != nil {
		bar.Close()
	}
	return printCases(cmd, report, output, err)
}

func printCases(cmd *cobra.Command, report *importer.Report, output string, err error) error {
	printImport(cmd, report)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "wrote %s to %s\n", text.Count(len(report.Cases), "case"), text.Line(output))
	return nil
}

func importTopology(cmd *cobra.Command, source, output string, rate float64, memoryMB int) error {
	if _, err := os.Lstat(output); err == nil {
		return fmt.Errorf("%s exists, and is never overwritten: choose another file, or delete it", output)
	}
	name := strings.TrimSuffix(filepath.Base(output), filepath.Ext(output))
	fitted, report, err := importer.Topology(cmd.Context(), source, name, rate, memoryMB)
	printImport(cmd, report)
	if err != nil {
		return err
	}
	if _, err := (scenario.Source{Name: output, Text: string(fitted.YAML)}).Load(); err != nil {
		return fmt.Errorf("the traces give a topology that cannot be simulated: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(output, fitted.YAML, 0o666); err != nil {
		os.Remove(output)
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s\nwrote %s\n", fitted.Summary, text.Line(output))
	return nil
}

func printImport(cmd *cobra.Command, report *importer.Report) {
	fmt.Fprint(cmd.OutOrStdout(), report)
	for _, warning := range report.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", text.Line(warning))
	}
}
