package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// maxTrajectory leaves room for a recipe that holds a topology and a catalogue.
const maxTrajectory = 16 << 20

type playFlags struct {
	mode, guard, suite, dataset, output, replay string
	seed                                        int64
}

func playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play [SCENARIO | CASE]",
		Short: "Mend or triage a live incident at the terminal",
		Long: `Play runs the episode that run --mode gives an agent, with one action on each line of
standard input, and saves its trajectory. With no argument, it draws the incident.
The line "help" shows the actions again and "quit" gives up, at no step.`,
		Example: `  rcabench play
  rcabench play cache_crash --seed 7 --guard tnr
  rcabench play --suite production
  rcabench play --mode triage
  rcabench play --dataset incidents 3fa9 --output mine.json
  rcabench play --replay mine.json`,
		Args: cobra.MaximumNArgs(1),
	}
	var f playFlags
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.mode, "mode", string(schema.Remediate), "`MODE`: remediate or triage")
	set.StringVar(&f.guard, "guard", "", "`NAME`: tnr undoes the changes that make things worse")
	set.Int64Var(&f.seed, "seed", 0, "the incident's seed `N` (default 1 for a scenario, else drawn)")
	set.StringVar(&f.suite, "suite", "", "draw the incident from the suite `NAME`: classic or production")
	set.StringVar(&f.dataset, "dataset", "", "play a case of the generated dataset in `DIR`")
	set.StringVar(&f.output, "output", "", "the trajectory's `FILE` (default trajectory-TIME.json)")
	set.StringVar(&f.replay, "replay", "", "play the trajectory in `FILE` again, and fail if anything differs")
	cmd.MarkFlagsMutuallyExclusive("dataset", "seed")
	cmd.MarkFlagsMutuallyExclusive("dataset", "suite")
	for _, other := range []string{"mode", "guard", "suite", "seed", "dataset", "output"} {
		cmd.MarkFlagsMutuallyExclusive("replay", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.Join(args, "")
		switch {
		case f.replay != "" && name != "":
			return errors.New("--replay takes the incident from the file, so it wants no argument")
		case f.replay != "":
			return replayTrajectory(f.replay, cmd.OutOrStdout())
		case f.suite != "" && name != "":
			return errors.New("--suite draws the incident, so it wants no argument")
		case set.Changed("seed"):
		case name != "":
			f.seed = suite.DefaultSeed
		default:
			f.seed = rand.Int64N(1_000_000)
		}
		return f.play(cmd, name)
	}
	return cmd
}

func (f *playFlags) play(cmd *cobra.Command, name string) error {
	f.mode, f.guard = strings.ToLower(f.mode), strings.ToLower(f.guard)
	if f.guard == "none" {
		f.guard = ""
	}
	c, err := f.find(cmd.Context(), name)
	if err != nil {
		return err
	}
	e, err := c.Start(schema.Mode(f.mode), episode.Options{Guard: f.guard})
	if err != nil {
		return err
	}
	path := cmp.Or(f.output, time.Now().Format("trajectory-20060102-150405.000.json"))
	// A path that cannot be written shows now, not after the episode.
	probe, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	probe.Close()

	out := cmd.OutOrStdout()
	err = converse(cmd.Context(), e, cmd.InOrStdin(), out)
	e.Finish()
	t := e.Trajectory()
	printOutcome(out, t)
	if err := results.WriteFile(path, func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(t)
	}); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s\n", text.Line(path))
	return err
}

func (f *playFlags) find(ctx context.Context, name string) (*episode.Case, error) {
	if f.dataset != "" {
		d, err := dataset.Open(f.dataset)
		if err != nil {
			return nil, err
		}
		entry, err := findCase(d.Cases, func(e dataset.Entry) string { return e.ID }, name)
		if err != nil {
			return nil, err
		}
		truth, err := d.Truth(entry.ID)
		if err != nil {
			return nil, err
		}
		return episode.Revive(truth)
	}
	library, err := episode.NewLibrary()
	switch {
	case err != nil:
		return nil, err
	case f.suite != "":
		return library.Drawn(ctx, f.suite, schema.Mode(f.mode), f.seed)
	case name == "" && f.mode == string(schema.Triage):
		return library.ForTriage(ctx, f.seed)
	}
	return library.Named(ctx, strings.ToLower(name), f.seed)
}

// converse plays until the episode, the input or ctx ends.
func converse(ctx context.Context, e episode.Episode, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines, scanner := make(chan string), bufio.NewScanner(text.NewReader(in))
	go func() {
		defer close(lines)
		for scanner.Scan() && ctx.Err() == nil {
			select {
			case lines <- strings.TrimSpace(scanner.Text()):
			case <-ctx.Done():
			}
		}
	}()
	briefing := text.Block(e.State().Text())
	fmt.Fprint(out, briefing)
	for !e.State().Done() {
		fmt.Fprint(out, "\n> ")
		select {
		case <-ctx.Done():
			return nil
		case line, open := <-lines:
			switch word := strings.ToLower(line); {
			case !open && scanner.Err() != nil:
				return fmt.Errorf("reading an action: %w", scanner.Err())
			case !open, word == "quit", word == "exit":
				return nil
			case word == "help", word == "?":
				fmt.Fprint(out, briefing)
			case word != "" && word[0] != '#':
				if _, err := e.Act(asCall(line)); err != nil {
					return err
				}
				fmt.Fprint(out, text.Block(e.State().Text()))
			}
		}
	}
	return nil
}

var asCommand = regexp.MustCompile(`^(\w+)\s+([^\s(].*)$`)

// asCall lets an action be typed as a shell command would be.
func asCall(line string) string {
	parts := asCommand.FindStringSubmatch(line)
	if parts == nil {
		return line
	}
	if name := strings.ToLower(parts[1]); !slices.Contains([]string{schema.ResolveIncident, schema.Escalate, schema.RunQuery}, name) {
		parts[2] = strings.Join(strings.Fields(strings.ReplaceAll(parts[2], ",", " ")), ", ")
	}
	return parts[1] + "(" + parts[2] + ")"
}

func printOutcome(out io.Writer, t episode.Trajectory) {
	o := t.Outcome
	var b strings.Builder
	verdict := "Resolved"
	if !o.Success {
		verdict = "Failed: " + o.Failure
	}
	fmt.Fprintf(&b, "\n%s. Reward %.2f, after %d of %d steps.\n", verdict, t.Reward, o.Actions, o.Budget)
	for _, r := range o.Rewards {
		fmt.Fprintf(&b, "  step %-2d  %+.2f  %s\n", r.Step, r.Value, r.Name)
	}
	if o.PeakHarm != nil {
		fmt.Fprintf(&b, "Harm: severity rose by %g at its peak, and %s lost.\n", *o.PeakHarm, text.Count(int(*o.RequestsLost), "request"))
	}
	if len(t.Truth.RootCauses) == 0 {
		b.WriteString("Cause: none. The page had no fault behind it.\n")
	}
	for _, root := range t.Truth.RootCauses {
		fmt.Fprintf(&b, "Cause: %s on %s", root.Kind, cmp.Or(root.Instance, root.Node))
		if root.Change != "" {
			b.WriteString(", set off by " + root.Change)
		}
		b.WriteString("\n")
	}
	for _, a := range t.Truth.Fix {
		fmt.Fprintf(&b, "A fix: %s\n", episode.Spell(episode.MoveOf(a)))
	}
	fmt.Fprint(out, text.Block(b.String()))
}

func replayTrajectory(path string, out io.Writer) error {
	data, err := text.ReadFile(path, maxTrajectory)
	if err != nil {
		return err
	}
	var saved episode.Trajectory
	if err := json.Unmarshal(data, &saved); err != nil || saved.Truth == nil {
		return fmt.Errorf("%s is not the trajectory of a finished episode (want a file that rcabench play wrote)", path)
	}
	again, err := saved.Replay()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, step := range again.Steps {
		fmt.Fprint(out, text.Block(fmt.Sprintf("> %s\n%s\n", step.Action, step.Text)))
	}
	printOutcome(out, again)
	if where := saved.Differs(again); where != "" {
		return fmt.Errorf("the replay of %s %w: %s differs", path, errFailed, where)
	}
	return nil
}
