package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/suite"
)

func generateCommand() *cobra.Command {
	var r eval.Suite
	var output, shard string
	var workers int
	cmd := &cobra.Command{
		Use:   "generate --output DIR",
		Short: "Simulate incidents, and freeze them into a dataset",
		Long: `Generate simulates incidents, proves the truth of each against a twin without the
fault, and writes them as a dataset. The same flags give the same cases on any machine.
A flag that selects takes a comma-separated list.`,
		Example: `  rcabench generate --output incidents
  rcabench generate --output hard --suite production --count 44 --difficulty hard --seed 7
  rcabench generate --output named --scenario all
  rcabench generate --output ours --topology system.yaml --catalogue faults.yaml`,
		Args: cobra.NoArgs,
	}
	f := cmd.Flags()
	f.StringVar(&output, "output", "", "write the dataset to this new `folder`")
	f.StringVar(&r.Suite, "suite", "", "`name` of the suite: classic (the default) or production")
	f.IntVar(&r.Count, "count", 0, fmt.Sprintf("`number` of cases (default %d, or one for each named scenario)", suite.DefaultCount))
	f.Int64Var(&r.Seed, "seed", suite.DefaultSeed, "another `number` gives other cases")
	f.StringSliceVar(&r.Types, "scenario-type", nil, "`types`: microservice, container, network, storage or all")
	f.StringSliceVar(&r.Difficulties, "difficulty", nil, "`levels`: easy, medium, hard or all")
	f.StringSliceVar(&r.Kinds, "fault-kind", nil, "only these fault `kinds`, by name, pattern or family")
	f.StringSliceVar(&r.Scenarios, "scenario", nil, "named `scenarios`, by name or pattern, or core or all")
	f.StringSliceVar(&r.Topologies, "topology", nil, fmt.Sprintf(
		"`topologies`: mini, shop, booking, market, company, random-N or a YAML file (default %s; in production %s)",
		strings.Join(suite.DefaultTopologies, ","), strings.Join(production.Topologies, ",")))
	f.StringVar(&r.Catalogue, "catalogue", "", "add the fault kinds in this YAML `file`")
	f.Float64Var(&r.Frozen.NoiseLevel, "noise-level", 0, "freeze this `level` of noise, from 0 to 1, into the bundles")
	f.Float64Var(&r.Frozen.MissingRatio, "missing-data-ratio", 0, "leave this `share` of the rows, from 0 to 1, out of the bundles")
	f.StringVar(&shard, "shard", "", "make only part `I/N` of the cases")
	f.IntVar(&workers, "concurrency", 0, "simulate this `number` of cases at once (default one for each processor)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case output == "":
			return fmt.Errorf("no folder to write to: name one with --output")
		case f.Changed("count") && r.Count == 0:
			return fmt.Errorf("a count of 0 is out of range (want 1 to %d)", suite.MaxCount)
		case workers < 0:
			return fmt.Errorf("--concurrency %d is out of range (want 1 or more)", workers)
		}
		o := eval.Options{Config: eval.NewConfig(), Shard: shard, Log: cmd.ErrOrStderr(), Summary: cmd.OutOrStdout()}
		o.Config.Run.Concurrency = workers
		return eval.Generate(cmd.Context(), o, r, output)
	}
	return cmd
}
