package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// gateFlags are the terms of a comparison with a baseline. Every command that gives a
// verdict on one takes them from here, and so gives the same.
type gateFlags struct {
	flags    *pflag.FlagSet
	gate     report.Gate
	baseline []string
	maxDrop  float64
}

func newGateFlags(flags *pflag.FlagSet) *gateFlags {
	return &gateFlags{flags: flags, gate: report.Gate{Min: map[string]float64{}, Max: map[string]float64{}}}
}

func addGateFlags(flags *pflag.FlagSet) *gateFlags {
	f := newGateFlags(flags)
	g := &f.gate
	flags.StringArrayVar(&g.Agents, "agent", nil, "gate only this `agent`; can be repeated")
	flags.StringArrayVar(&f.baseline, "baseline", nil, "results `folder` of an earlier run to compare with")
	flags.StringVar(&g.BaselineAgent, "baseline-agent", "", "compare all with this `agent` of the baseline or, in a report without one, of the run")
	flags.StringSliceVar(&g.Compare, "compare", nil, "further `figures` that must not be worse than the baseline's, such as type,difficulty,mrr")
	flags.Float64Var(&f.maxDrop, "max-drop", 0, "give no verdict unless the cases rule out this `drop` in accuracy")
	flags.Float64Var(&g.AllowUnscored, "allow-unscored", 0, "`share` of the trials behind a figure that may be missing, provider errors or unknown")
	flags.BoolVar(&g.AllowFewerCases, "allow-fewer-cases", false, "give a verdict although the run leaves out cases of the baseline")
	return f
}

// load returns the gate, with its baseline. The configuration fills in what no flag set.
func (f *gateFlags) load(cfg *config.Config) (g report.Gate, err error) {
	g, check := f.gate, cfg.Check
	for _, side := range []struct {
		key      string
		from, to map[string]float64
	}{{"check.min", check.Min, g.Min}, {"check.max", check.Max, g.Max}} {
		for _, figure := range slices.Sorted(maps.Keys(side.from)) {
			name := figureName(figure)
			metric, _, _ := strings.Cut(name, "/")
			if _, err := metrics.Lookup(metric); err != nil && cfg.Evaluation.Graders[metric] == "" {
				return g, cfg.Errorf(side.key, "%v", err)
			}
			if _, set := side.to[name]; !set {
				side.to[name] = side.from[figure]
			}
		}
	}
	if !f.flags.Changed("bound") {
		g.Bound = check.Bound
	}
	if !f.flags.Changed("allow-unscored") {
		g.AllowUnscored = check.AllowUnscored
	}
	if !f.flags.Changed("allow-fewer-cases") {
		g.AllowFewerCases = check.AllowFewerCases
	}
	if len(g.Agents) == 0 {
		g.Agents = check.Agents
	}
	if len(f.baseline) == 0 && check.Baseline != "" {
		f.baseline = []string{check.Baseline}
	}
	// The configuration may describe a comparison that only some runs make.
	if len(f.baseline) > 0 {
		g.MaxDrop = check.MaxDrop
		if !f.flags.Changed("compare") {
			g.Compare = check.Compare
		}
	}
	if f.flags.Changed("max-drop") {
		g.MaxDrop = &f.maxDrop
	}
	g.Baseline, err = loadBaseline(f.baseline)
	return g, err
}

// options are those of a report whose verdict is that of g, which load returned.
func (f *gateFlags) options(g report.Gate, in *resultsInput) report.Options {
	return report.Options{Baseline: g.Baseline, BaselineAgent: g.BaselineAgent, Gate: g, Steps: in.steps,
		BaselineSteps: func(keys []schema.TrialKey) ([]schema.Trial, error) { return eval.LoadSteps(f.baseline, keys) }}
}

// loadIfBaseline is load for a command that needs no configuration without --baseline.
func (f *gateFlags) loadIfBaseline(configFile string) (report.Gate, error) {
	if len(f.baseline) == 0 {
		return f.load(&config.Config{})
	}
	cfg, err := config.Load(configFile)
	if err != nil {
		return report.Gate{}, err
	}
	return f.load(cfg)
}
