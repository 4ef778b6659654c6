package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/importer"
	"github.com/rcabench/rcabench/internal/importer/capture"
	"github.com/rcabench/rcabench/internal/run/progress"
)

func captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture INCIDENT.yaml --output DIR",
		Short: "Pull an incident from Prometheus, Loki and the like into a dataset",
		Long: `Capture pulls an incident's windows from the servers that its file names, and writes a case.
It only reads, and on an error it writes nothing. An incident file looks like this:

  window: {start: 2026-01-31 09:00, end: 2026-01-31 09:30}
  page: {time: 2026-01-31 09:12, node: frontend}
  root_cause: cart
  sources:
    prometheus: {url: http://localhost:9090, match: '{namespace="shop"}'}
    loki: {url: http://localhost:3100, match: '{namespace="shop"}'}
    tempo: http://localhost:3200
    kubernetes: {context: prod, namespaces: shop}

The other sources are jaeger, alertmanager and grafana. Credentials come from the environment:
PROMETHEUS_TOKEN, or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD, and likewise for each server.`,
		Example: `  rcabench capture outage/incident.yaml --estimate
  rcabench capture outage/incident.yaml --output incidents --append --redact`,
	}
	o := importFlags(cmd.Flags())
	output := cmd.Flags().String("output", "", "write the dataset to this `folder`")
	estimate := cmd.Flags().Bool("estimate", false, "pull two minutes, say how large the whole would be, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) != 1:
			return errors.New("want one incident file or folder, as in: rcabench capture incident.yaml --output DIR")
		case *output == "" && !*estimate:
			return errors.New("--output is missing: say where to write")
		}
		restore, err := limitMemory(o.MemoryMB)
		if err != nil {
			return err
		}
		defer restore()
		o.ShowSource = func(source string, total int) capture.Display {
			return progress.Start(cmd.ErrOrStderr(), progress.Task{Name: source, Total: total})
		}
		if *estimate {
			forecast, err := importer.Estimate(cmd.Context(), args[0], *o)
			fmt.Fprint(cmd.OutOrStdout(), forecast)
			return err
		}
		report, err := importer.Capture(cmd.Context(), args[0], *output, *o)
		return printCases(cmd, report, *output, err)
	}
	return cmd
}
