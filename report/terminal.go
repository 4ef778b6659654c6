package report

import (
	"bufio"
	"fmt"
	"regexp"

	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/rcabench/rcabench/internal/text"
)

// writeTerminal ends with the verdict, which is where a terminal leaves the eye.
func writeTerminal(w *bufio.Writer, s *summary) error {
	tables := s.tables(false)
	if s.hasBaseline() {
		tables = append(keep(s.leadTables(), func(t table) bool { return !t.Detail }), tables...)
	}
	for _, t := range tables {
		if err := printTable(w, t.cut(maxRows)); err != nil {
			return err
		}
	}
	for _, line := range cutLines(s.warnings(), maxRows) {
		fmt.Fprintln(w, "Warning:", text.Line(line))
	}
	for _, line := range cutLines(s.verdict(), maxRows) {
		fmt.Fprintln(w, text.Line(line))
	}
	return nil
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

func printTable(w *bufio.Writer, t table) error {
	fmt.Fprintln(w, t.Title)
	if len(t.Rows) > 0 {
		body, err := t.layOut(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbols(tw.StyleASCII),
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off}},
		}), text.Line)
		if err != nil {
			return err
		}
		w.WriteString(trailingSpace.ReplaceAllString(body, ""))
	}
	for _, note := range t.Notes {
		fmt.Fprintln(w, "", text.Line(note))
	}
	return w.WriteByte('\n')
}
