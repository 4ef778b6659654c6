package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// shortThresholds are the flags that are not named after their metric. The
// metric's own name works too.
var shortThresholds = map[string]string{
	"min-reasoning-chain-coverage": "min-chain-coverage",
	"max-cost-usd":                 "max-cost",
	"max-seconds":                  "max-time",
	"max-false-alarm-rate":         "max-false-alarms",
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Gate a run on thresholds, or on not being worse than a baseline",
		Long: `Gate a run on thresholds, or on not being worse than a baseline.

The gate is the check section of the configuration, and the flags win. It must
hold for every agent but the ceilings, under every degraded condition. The exit
code is 0 if it passes, 1 if it fails and 2 if there is no verdict.`,
		Example: `  rcabench check --input results --min-accuracy 0.7 --min-chain-coverage 0.6
  rcabench check --input results --min accuracy/hard=0.5 --bound --max-cost 0.05
  rcabench check --input results --baseline main-results --max-drop 0.1`,
	}
	var (
		configFile string
		reports    []string
	)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		name = strings.ReplaceAll(name, "_", "-")
		if short, ok := shortThresholds[name]; ok {
			name = short
		}
		return pflag.NormalizedName(name)
	})
	in := addResultsInput(cmd)
	flags.StringVar(&configFile, "config", "", "configuration `file` (default: "+config.DefaultFile+", if there is one)")
	terms := addGateFlags(flags)
	flags.StringArrayVar(&reports, "report", nil, "also write the report, with this gate's verdict, to a `file` such as report.html; can be repeated")
	flags.BoolVar(&terms.gate.Bound, "bound", false, "hold the worse end of each 95% interval to its threshold, not the estimate")
	addThresholds(flags, terms.gate)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load(configFile)
		if err != nil {
			return err
		}
		g, err := terms.load(cfg)
		if err != nil {
			return err
		}
		r, err := in.load(configFile, args...)
		if err != nil {
			return err
		}
		verdict := check(cmd, r, g)
		for _, path := range reports {
			if err := writeReport(cmd, path, r, terms.options(g, in)); err != nil {
				return err
			}
		}
		return verdict
	}
	return cmd
}

// check prints the verdicts, and returns an error unless the gate passed.
func check(cmd *cobra.Command, r *schema.Results, g report.Gate) error {
	passed, err := report.Check(cmd.OutOrStdout(), r, g)
	if err == nil && !passed {
		return fmt.Errorf("the gate %w", errFailed)
	}
	return err
}

// addThresholds adds --min, --max and a flag for each metric, which fill g's maps.
func addThresholds(flags *pflag.FlagSet, g report.Gate) {
	for _, side := range []struct {
		name, word, example string
		limits              map[string]float64
	}{{"min", "least", "accuracy/hard=0.5 or pass^3=0.4", g.Min}, {"max", "greatest", "tokens/easy=20000", g.Max}} {
		set := func(figure, value string) error {
			limit, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			if err != nil {
				return fmt.Errorf("%q is not a number (want one such as 0.7)", value)
			}
			side.limits[figureName(figure)] = limit
			return nil
		}
		flags.Func(side.name, side.word+" value of any `figure=X`, such as "+side.example+"; can be repeated", func(arg string) error {
			figure, value, ok := strings.Cut(arg, "=")
			if !ok {
				return fmt.Errorf("want a figure and a value, such as %s", side.example)
			}
			return set(figure, value)
		})
		for _, m := range metrics.All() {
			if m.LowerIsBetter != (side.name == "max") {
				continue
			}
			usage := fmt.Sprintf("%s %s, a `score` from 0 to 1", side.word, m.Name)
			if m.Unit != "" && m.OverRun {
				usage = fmt.Sprintf("%s `%s`, from 0 to %v", side.word, m.Unit, m.Max())
			} else if m.Unit != "" {
				usage = fmt.Sprintf("%s mean per trial, in `%s`", side.word, m.Unit)
			}
			flags.Func(side.name+"-"+m.Name, usage, func(value string) error { return set(m.Name, value) })
		}
	}
}

// figureName gives one spelling to each figure, so that a flag finds the key of
// the configuration that it replaces. Whether a name is a grader's, only the results tell.
func figureName(figure string) string {
	name, slice, sliced := strings.Cut(strings.ToLower(figure), "/")
	if m, err := metrics.Lookup(name); err == nil {
		name = m.Name
	}
	if sliced {
		return strings.TrimSpace(name) + "/" + strings.TrimSpace(slice)
	}
	return strings.TrimSpace(name)
}
