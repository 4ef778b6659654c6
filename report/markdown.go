package report

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/renderer"

	"github.com/rcabench/rcabench/internal/text"
)

// markdownBytes keeps a report under GitHub's limit for a comment.
const markdownBytes = 60_000

// A section is part of a document, of which at most limit rows or lines are written.
type section struct {
	write func(b *strings.Builder, limit int) error
	limit int
	text  string
}

func (s *section) render(limit int) error {
	var b strings.Builder
	err := s.write(&b, limit)
	s.limit, s.text = limit, b.String()
	return err
}

func markdownLines(format string, lines []string) *section {
	return &section{write: func(b *strings.Builder, limit int) error {
		for _, line := range cutLines(lines, limit) {
			fmt.Fprintf(b, format, markdownText(strings.TrimSpace(line)))
		}
		return nil
	}}
}

// writeMarkdown halves the longest section until the document fits.
func writeMarkdown(w *bufio.Writer, s *summary) error {
	head, foot := "# rcabench report\n\n", fmt.Sprintf("Run by rcabench %s.\n", markdownText(clip(s.Version, cellRunes)))
	if s.Command != "" {
		// Indented, the command cannot end its block whatever it holds.
		foot = fmt.Sprintf("## Reproduce\n\n    %s\n\n%s", strings.ReplaceAll(clip(text.Block(s.Command), 2000), "\n", "\n    "), foot)
	}
	sections := []*section{
		markdownLines("%s\n\n", []string{s.opening()}),
		markdownLines("**%s**\n\n", s.verdict()),
		markdownLines("> Warning: %s\n\n", s.warnings()),
	}
	for _, t := range slices.Concat(s.leadTables(), s.tables(true)) {
		sections = append(sections, &section{write: func(b *strings.Builder, limit int) error { return markdownTable(b, t.cut(limit)) }})
	}
	for _, part := range sections {
		if err := part.render(maxRows); err != nil {
			return err
		}
	}
	for {
		document := head + strings.Join(each(sections, func(s *section) string { return s.text }), "") + foot
		shrinkable := keep(sections, func(s *section) bool { return s.limit > 0 })
		if len(document) < markdownBytes || len(shrinkable) == 0 {
			_, err := w.WriteString(document)
			return err
		}
		longest := slices.MaxFunc(shrinkable, func(a, b *section) int { return len(a.text) - len(b.text) })
		if err := longest.render(longest.limit / 2); err != nil {
			return err
		}
	}
}

func markdownTable(b *strings.Builder, t table) error {
	if t.Detail {
		fmt.Fprintf(b, "<details><summary><b>%s</b></summary>\n\n", t.Title)
		defer b.WriteString("</details>\n\n")
	} else {
		fmt.Fprintf(b, "## %s\n\n", t.Title)
	}
	if len(t.Rows) > 0 {
		body, err := t.layOut(renderer.NewMarkdown(), markdownText)
		if err != nil {
			return err
		}
		b.WriteString(body + "\n")
	}
	for _, note := range t.Notes {
		b.WriteString(markdownText(note) + "\n\n")
	}
	return nil
}

var (
	// markup matches what can start emphasis, code, a link, a cell, mathematics or
	// a bare address. An underscore inside a word cannot, nor can a bracket that
	// nothing follows, so names and intervals stay readable as source.
	markup = regexp.MustCompile("[\\\\`*|~$#]|\\b_+|_+\\b|\\]\\(|\\[[\\[^]|://|(?i:www\\.)")
	// mention matches an @ that would notify someone, or make a mail link.
	mention  = regexp.MustCompile(`\B@|@[\w-]+\.`)
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// markdownText escapes s for a line of GitHub-flavoured Markdown, after its start.
func markdownText(s string) string {
	s = markup.ReplaceAllStringFunc(entities.Replace(text.Line(s)), func(m string) string {
		if len(m) == len("www.") && m[3] == '.' {
			return m[:3] + `\.`
		}
		return `\` + strings.Join(strings.Split(m, ""), `\`)
	})
	return mention.ReplaceAllStringFunc(s, func(m string) string { return "@&#8203;" + m[1:] })
}
