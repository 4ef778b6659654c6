package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/audit"
	"github.com/rcabench/rcabench/internal/run/progress"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/text"
)

func auditCommand() *cobra.Command {
	var format, fitOn string
	cmd := &cobra.Command{
		Use:   "audit DATASET",
		Short: "Say whether a dataset is a fair test",
		Long: `Audit shows how a dataset's cases are spread, how far their root causes lie from the
page, whether their text gives the answer away, and how well rules of one line and a
classifier do, on the rows and through each door of the replay.`,
		Example: `  rcabench audit incidents
  rcabench audit incidents --fit-on more-incidents
  rcabench audit incidents --format json`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&format, "format", "table", "`format`: table or json")
	cmd.Flags().StringVar(&fitOn, "fit-on", "", "a `dataset` of another seed, from which the classifier learns too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if format != "table" && format != "json" {
			return fmt.Errorf("unknown format %q (want table or json)", format)
		}
		d, err := dataset.Open(args[0])
		if err != nil {
			return err
		}
		var options audit.Options
		total := len(d.Cases)
		if fitOn != "" {
			if options.FitOn, err = dataset.Open(fitOn); err != nil {
				return err
			}
			total += len(options.FitOn.Cases)
		}
		bar := progress.Start(cmd.ErrOrStderr(), progress.Task{Name: "auditing", Total: total})
		options.Progress = func() { bar.Add(0, 1) }
		a, err := audit.New(cmd.Context(), d, options)
		if bar.Close(); err != nil {
			return err
		}
		if format == "table" {
			printAudit(cmd.OutOrStdout(), a)
			return nil
		}
		enc := json.NewEncoder(cmd.OutOrStdout())
		enc.SetIndent("", "  ")
		return enc.Encode(a)
	}
	return cmd
}

// The most that a rule, and the classifier, score on a dataset that is called fair.
const fairShortcut, fairClassifier = 0.35, 0.45

func printVerdict(out io.Writer, a *audit.Audit) {
	rules := slices.DeleteFunc(a.ShortcutNames(), func(name string) bool { return name == audit.Classifier })
	bestOf := func(accuracy map[string]float64) string {
		return slices.MaxFunc(rules, func(x, y string) int { return cmp.Compare(accuracy[x], accuracy[y]) })
	}
	best, verdict := bestOf(a.Shortcuts), "Fair"
	widest := slices.MaxFunc(audit.Doors(), func(x, y string) int { return cmp.Compare(a.Doors[x].Accuracy, a.Doors[y].Accuracy) })
	switch {
	case len(a.Leaks) > 0:
		verdict = "Not fair, as it leaks"
	case a.Shortcuts[best] > fairShortcut || max(a.Shortcuts[audit.Classifier], a.Doors[widest].Accuracy) > fairClassifier:
		verdict = "Open to a shortcut"
	}
	fmt.Fprintf(out, "%s: the best rule, %s, gets %.0f%% of %s (a fair test allows %.0f%%).\n",
		verdict, best, 100*a.Shortcuts[best], text.Count(a.Cases, "case"), 100*fairShortcut)
	if hard := a.ByDifficulty[scenario.Hard]; hard != nil && len(a.ByDifficulty) > 1 {
		fmt.Fprintf(out, "On the hard cases alone, the best gets %.0f%%.\n", 100*hard[bestOf(hard)])
	}
	if a.Classifier == nil {
		fmt.Fprintf(out, "The classifier was not tried: it needs %d cases, here or from --fit-on.\n", audit.FewestToFit)
		return
	}
	fmt.Fprintf(out, "The classifier gets %.0f%% (a fair test allows %.0f%%), fitted on %d other cases. With more it may get more.\n",
		100*a.Shortcuts[audit.Classifier], 100*fairClassifier, a.Classifier.FittedOn)
	fmt.Fprintf(out, "Through one door of the replay it gets at most %.0f%%, from %s.\n", 100*a.Doors[widest].Accuracy, widest)
}

func printShortcuts(out io.Writer, a *audit.Audit) {
	columns := []string{"shortcut", "accuracy"}
	figures := []map[string]float64{a.Shortcuts}
	for _, level := range scenario.Levels {
		if a.ByDifficulty[level] != nil && len(a.ByDifficulty) > 1 {
			columns, figures = append(columns, level), append(figures, a.ByDifficulty[level])
		}
	}
	if a.Solved != nil {
		columns, figures = append(columns, "solved"), append(figures, a.Solved)
	}
	table := listing{columns: columns}
	for _, name := range a.ShortcutNames() {
		row := []string{name}
		for _, figure := range figures {
			row = append(row, fmt.Sprintf("%.3f", figure[name]))
		}
		if slices.Contains(a.Silent, name) {
			row = []string{name, "no such data"}
		}
		table.add(row...)
	}
	table.print(out, "")
}

func printTells(out io.Writer, c *audit.Classification) {
	const shown = 8
	var alone []string
	for _, source := range slices.Sorted(maps.Keys(c.BySource)) {
		alone = append(alone, fmt.Sprintf("%s %.2f", source, c.BySource[source]))
	}
	fmt.Fprintf(out, "\nThe classifier from one source alone: %s.\n\n", strings.Join(alone, ", "))
	table := listing{columns: []string{"feature", "share of gain", "causes with it", "others with it"}}
	for _, t := range c.Tells[:min(len(c.Tells), shown)] {
		table.add(t.Feature, fmt.Sprintf("%.2f", t.Share), fmt.Sprintf("%.2f", t.OnCauses), fmt.Sprintf("%.2f", t.OnOthers))
	}
	table.print(out, "")
}

func printDoors(out io.Writer, a *audit.Audit) {
	table := listing{columns: []string{"door of the replay", "classifier", "its main feature"}}
	for _, name := range audit.Doors() {
		door, feature := a.Doors[name], "none"
		if len(door.Tells) > 0 {
			feature = strings.TrimPrefix(door.Tells[0].Feature, name+" ")
		}
		table.add(name, fmt.Sprintf("%.2f", door.Accuracy), feature)
	}
	fmt.Fprintln(out)
	table.print(out, "")
}

func printFamilies(out io.Writer, a *audit.Audit) {
	table := listing{columns: []string{"family", "cases", "share", "classifier", "rejected draws"}}
	for _, name := range slices.Sorted(maps.Keys(a.Families)) {
		f, classifier := a.Families[name], "not tried"
		if a.Classifier != nil {
			classifier = fmt.Sprintf("%.2f", f.Shortcuts[audit.Classifier])
		}
		table.add(name, fmt.Sprint(f.Cases), fmt.Sprintf("%.2f", float64(f.Cases)/float64(a.Cases)), classifier, counts(f.Rejected, true))
	}
	fmt.Fprintln(out)
	table.print(out, "")
}

func printAudit(out io.Writer, a *audit.Audit) {
	printVerdict(out, a)
	fmt.Fprintln(out)
	printShortcuts(out, a)
	if a.Classifier != nil {
		printTells(out, a.Classifier)
		printDoors(out, a)
	}
	if len(a.Families) > 0 {
		printFamilies(out, a)
	}
	fmt.Fprintf(out, "\n%-18s%s\n", "Hops to the page", counts(a.PathLengths, false))
	for _, by := range [][2]string{{"causes", "Causes in a case"}, {"type", "Types"}, {"difficulty", "Difficulties"}, {"fault_kind", "Fault kinds"}, {"root_node", "Root nodes"}} {
		fmt.Fprintf(out, "%-18s%s\n", by[1], counts(a.Balance[by[0]], by[0] != "causes"))
	}
	for _, level := range append(slices.Clone(scenario.Levels), "unknown") {
		if o := a.Obvious[level]; o != nil {
			fmt.Fprintf(out, "%-18s%d of %d (%.0f%%): %d among the three loudest nodes, %d where failing traces end\n",
				"Obvious, "+level, o.Either, o.Cases, 100*float64(o.Either)/float64(o.Cases), o.Loud, o.AtEnd)
		}
	}
	for _, name := range audit.Doors() {
		if n := a.Doors[name].Unread; n > 0 {
			fmt.Fprintf(out, "%-18s%s of %s: past the replay's limits\n", "Not audited", name, text.Count(n, "case"))
		}
	}
	if len(a.Leaks) == 0 {
		fmt.Fprintf(out, "%-18snone found\n", "Leaks")
	}
	for _, leak := range a.Leaks {
		fmt.Fprintf(out, "%-18s%s\n", "Leak", text.Line(leak))
	}
}

// counts lists the values in order or, with commonest, only the first few by count.
func counts(by map[string]int, commonest bool) string {
	const shown = 5
	values := slices.SortedFunc(maps.Keys(by), func(x, y string) int {
		if commonest && by[x] != by[y] {
			return by[y] - by[x]
		}
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
	var parts []string
	for i, value := range values {
		if commonest && i == shown {
			parts = append(parts, fmt.Sprintf("and %d more", len(values)-shown))
			break
		}
		parts = append(parts, fmt.Sprintf("%s: %d", text.Line(value), by[value]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
