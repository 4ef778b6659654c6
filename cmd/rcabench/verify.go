package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [DIR]",
		Short: "Check that a dataset is whole and its truth is sound",
		Long: `Verify checks every file of a dataset against its checksum, and looks for stray ones.
With --check-all it also decodes each case, and checks its columns, its digest, that
every row and the truth name known nodes, that the chain leads to the page, and that
the truth's evidence is in the bundle. For a production case it repeats, on the stored
rows, the tests that rule out each rival and no cause.

Without DIR it takes the dataset or suite that run would use. It exits with 1 if it finds a problem.`,
		Example: `  rcabench verify incidents
  rcabench verify incidents --check-all`,
		Args: cobra.MaximumNArgs(1),
	}
	all := cmd.Flags().Bool("check-all", false, "also check schemas, references, truth and evidence")
	configFile := cmd.Flags().String("config", "", "the configuration `file` that names the dataset (default: ./"+config.DefaultFile+")")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := datasetDir(cmd, strings.Join(args, ""), *configFile)
		if err != nil {
			return err
		}
		return verify(cmd, dir, *all)
	}
	return cmd
}

// datasetDir returns dir or, if that is empty, the dataset that run would use.
func datasetDir(cmd *cobra.Command, dir, configFile string) (string, error) {
	if dir != "" {
		return dir, nil
	}
	cfg, err := config.Load(configFile)
	if err != nil {
		return "", err
	}
	return run.DatasetDir(cmd.Context(), cfg, cmd.ErrOrStderr())
}

func verify(cmd *cobra.Command, dir string, all bool) error {
	say := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), text.Block(fmt.Sprintf(format, args...)))
	}
	d, err := dataset.Open(dir)
	if errors.Is(err, dataset.ErrDamaged) {
		say("%v", err)
		return fmt.Errorf("verification of %s %w", dir, errFailed)
	} else if err != nil {
		return err
	}
	// A damaged file fails its case too, and is named once.
	problems := map[string]bool{}
	note := func(err error) {
		if err != nil && !problems[err.Error()] {
			problems[err.Error()] = true
			say("%v", err)
		}
	}
	for _, err := range d.CheckFiles() {
		note(err)
	}
	var unlabelled, lost int
	for _, e := range d.Cases {
		if !all {
			break
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		b, truth, err := d.CheckCase(e)
		switch {
		case err != nil:
			note(err)
		case truth == nil:
			unlabelled++
		case d.Info.Frozen == schema.Condition{}:
			note(checkTruth(d, e.ID, b, truth))
		case query.EvidenceLost(b, truth):
			lost++
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("verification of %s %w: %s", dir, errFailed, text.Count(len(problems), "problem"))
	}
	if !all {
		say("ok: %s has %s, with every file intact (--check-all also checks what they hold)", dir, text.Count(len(d.Cases), "case"))
		return nil
	}
	say("ok: %s has %s; checksums, schemas, references and truth hold", dir, text.Count(len(d.Cases), "case"))
	if unlabelled > 0 {
		say("%d have no truth: they can be run, and not scored", unlabelled)
	}
	if d.Info.Frozen != (schema.Condition{}) {
		say("it was degraded when it was generated, and in %s a root cause lost all of its evidence", text.Count(lost, "case"))
	}
	return nil
}

// checkTruth requires that a clean bundle shows all that its truth cites, and
// that a simulated one has evidence and an answerable kind for each cause.
func checkTruth(d *dataset.Dataset, id string, b *schema.Bundle, t *schema.Truth) error {
	evidence := slices.Clone(t.Evidence)
	for _, hop := range t.Hops {
		evidence = append(evidence, hop.Evidence)
	}
	if err := production.CheckRivals(b, t); err != nil {
		return fmt.Errorf("case %s: %w", id, err)
	}
	for _, e := range evidence {
		if !query.HasEvidence(b, e) {
			return fmt.Errorf("case %s: its truth cites %s of %q that are not in the bundle", id, e.Signal, e.Node)
		}
	}
	for i, root := range t.RootCauses {
		switch {
		case d.Info.Source != suite.Source:
		case !slices.Contains(d.Info.FaultKinds, root.Kind):
			return fmt.Errorf("case %s: the fault kind %q is not among those that agents are offered", id, root.Kind)
		case !slices.ContainsFunc(t.Evidence, func(e schema.Evidence) bool { return e.Root == i }):
			return fmt.Errorf("case %s: its truth has no evidence of the root cause %q", id, root.Node)
		}
	}
	return nil
}
