package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Side is one trial, with its steps, and the run that it is of.
type Side struct {
	Results *schema.Results
	Trial   schema.Trial
}

// A duet tells two trials of one case, step against step.
type duet struct {
	Now, Before *story
	// Parting says where they first differ.
	Parting string
	Rounds  []round
}

// A round is the same step of both trials. A trial that had ended has an empty passage.
type round struct {
	Now, Before passage
	// Same is set before the trials part, and Parts where they do.
	Same, Parts bool
}

func newDuet(now, before *story, nowTrial, beforeTrial *schema.Trial) *duet {
	d := &duet{Now: now, Before: before}
	// Each repeat sees its case at another time, which shows in every reply.
	sameView := nowTrial.ShiftSeconds == beforeTrial.ShiftSeconds
	for i := range max(len(now.Steps), len(before.Steps)) {
		var r round
		if i < len(now.Steps) {
			r.Now = now.Steps[i]
		}
		if i < len(before.Steps) {
			r.Before = before.Steps[i]
		}
		if d.Parting == "" {
			d.Parting = r.difference(i+1, sameView)
			r.Same, r.Parts = d.Parting == "", d.Parting != ""
		}
		d.Rounds = append(d.Rounds, r)
	}
	switch {
	case d.Parting != "":
	case now.Answer == before.Answer:
		d.Parting = "The two trials make the same requests and end alike."
	case len(d.Rounds) == 0:
		d.Parting = "Neither trial made a request: they part at the answer."
	default:
		d.Parting = "The two trials make the same requests, and part only at the answer."
	}
	return d
}

// PartsAtAnswer reports whether the answers are the first thing to differ.
func (d *duet) PartsAtAnswer() bool {
	return d.Now.Answer != d.Before.Answer && !slices.ContainsFunc(d.Rounds, func(r round) bool { return r.Parts })
}

func (r round) difference(number int, sameView bool) string {
	start := fmt.Sprintf("The two trials part at request %d: ", number)
	switch {
	case r.Now.Title == "":
		return start + "the baseline made it, and this run had ended."
	case r.Before.Title == "":
		return start + "this run made it, and the baseline had ended."
	case r.Now.Title != r.Before.Title:
		return start + "they ask for different things."
	case sameView && r.Now.Text != r.Before.Text:
		return start + "they ask for the same, and get different replies."
	}
	return ""
}

func duetOf(now, before Side) (*duet, error) {
	if now.Trial.Digest != before.Trial.Digest {
		return nil, fmt.Errorf("the trials are of two cases, %s and %s", now.Trial.Digest, before.Trial.Digest)
	}
	nowStory, err := storyOf(now.Results, now.Trial)
	if err != nil {
		return nil, err
	}
	beforeStory, err := storyOf(before.Results, before.Trial)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	return newDuet(nowStory, beforeStory, &now.Trial, &before.Trial), nil
}

// ExplainPairHTML is ExplainPair as a part of another page. Its markup may change in
// any release.
func ExplainPairHTML(w io.Writer, now, before Side) error {
	d, err := duetOf(now, before)
	if err != nil {
		return err
	}
	return pageTemplate().ExecuteTemplate(w, "duet", d)
}

// ExplainPair prints a trial beside the baseline's trial of the same case, and marks
// where they part.
func ExplainPair(w io.Writer, now, before Side) error {
	d, err := duetOf(now, before)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	d.Now.Page.print(out)
	fmt.Fprintf(out, "%s\n\n", d.Parting)
	printSides(out, false, "Baseline"+wrap(": ", d.Before.Outcome, ""), "This run"+wrap(": ", d.Now.Outcome, ""))
	printSides(out, false, strings.Repeat("-", sideColumns), strings.Repeat("-", sideColumns))
	for _, r := range d.Rounds {
		printSides(out, r.Parts, r.Before.Title, r.Now.Title)
	}
	printSides(out, d.PartsAtAnswer(), d.Before.Answer.Title, d.Now.Answer.Title)
	printSides(out, false, d.Before.Answer.Text, d.Now.Answer.Text)
	fmt.Fprintln(out)
	if at := slices.IndexFunc(d.Rounds, func(r round) bool { return r.Parts }); at >= 0 {
		d.Rounds[at].Before.printAs(out, "Baseline. ")
		d.Rounds[at].Now.printAs(out, "This run. ")
	}
	d.Now.Truth.print(out)
	return out.Flush()
}

func (p passage) printAs(w *bufio.Writer, whose string) {
	if p.Title != "" {
		passage{whose + p.Title, p.Text}.print(w)
	}
}

// sideColumns fits two sides in a terminal of 120 columns.
const sideColumns = 56

// breakAtSpaces starts a new line before each word that would pass the end of a side.
func breakAtSpaces(s string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		column := 0
		for word := range strings.SplitAfterSeq(line, " ") {
			width := runewidth.StringWidth(word)
			if column > 0 && width > 0 && column+width > sideColumns {
				out.WriteByte('\n')
				column = 0
			}
			out.WriteString(word)
			column += width
		}
	}
	return out.String()
}

// printSides sets two texts beside each other, with an arrow at the first line if marked.
func printSides(w *bufio.Writer, marked bool, left, right string) {
	wrapped := func(s string) []string {
		s = strings.ReplaceAll(strings.TrimRight(text.Block(s), "\n"), "\t", " ")
		return strings.Split(runewidth.Wrap(breakAtSpaces(s), sideColumns), "\n")
	}
	lefts, rights := wrapped(left), wrapped(right)
	lines := max(len(lefts), len(rights))
	lefts, rights = append(lefts, make([]string, lines)...), append(rights, make([]string, lines)...)
	for i := range lines {
		margin := "   "
		if marked && i == 0 {
			margin = "=> "
		}
		fmt.Fprintln(w, strings.TrimRight(margin+runewidth.FillRight(lefts[i], sideColumns)+" | "+rights[i], " "))
	}
}
