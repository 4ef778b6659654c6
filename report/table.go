package report

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/rcabench/rcabench/metrics"
)

// What a document shows of a table. CSV and JSON hold everything.
const (
	cellRunes = 80
	maxRows   = 256
	// maxAgentColumns bounds the tables that have a column for each agent.
	maxAgentColumns = 8
)

// A table is plain text. Each format escapes it in its own way.
type table struct {
	Title  string
	Header []string
	Rows   [][]string
	// Links holds, if any, an address for the first cell of each row.
	Links []string
	// Notes follow the table, and stand alone if it has no rows.
	Notes []string
	// Detail marks a table that a page folds away and a terminal leaves out.
	Detail bool
	// Wraps marks a table whose last column matters too much to lie off a narrow screen.
	Wraps bool
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

func (t *table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// cut returns t with at most limit rows and notes, and no overlong cell.
func (t table) cut(limit int) table {
	t.Notes = cutLines(t.Notes, limit)
	if len(t.Rows) > limit {
		t.notef("%d more rows are left out: the JSON and CSV formats hold everything.", len(t.Rows)-limit)
	}
	return t.mapped(limit, func(cell string) string { return clip(cell, cellRunes) })
}

func (t table) withoutEmptyColumns() table {
	for i := len(t.Header) - 1; i >= 0 && len(t.Rows) > 0; i-- {
		if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[i] != "" }) {
			t.Header = slices.Concat(t.Header[:i], t.Header[i+1:])
			t.Rows = each(t.Rows, func(row []string) []string { return slices.Concat(row[:i], row[i+1:]) })
		}
	}
	return t
}

// mapped returns the first rows of t with f applied to each cell.
func (t table) mapped(rows int, f func(string) string) table {
	t.Header, t.Rows = each(t.Header, f), slices.Clone(t.Rows[:min(rows, len(t.Rows))])
	for i, row := range t.Rows {
		t.Rows[i] = each(row, f)
	}
	return t
}

func each[T, U any](from []T, f func(T) U) []U {
	to := make([]U, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}

func cutLines(lines []string, limit int) []string {
	kept := each(lines[:min(limit, len(lines))], func(line string) string { return clip(line, 8*cellRunes) })
	if len(lines) > limit {
		kept = append(kept, fmt.Sprintf("And %d more.", len(lines)-limit))
	}
	return kept
}

func clip(s string, runes int) string {
	for i := range s {
		if runes--; runes < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// layOut aligns the cells of t, after escape has made them safe.
func (t table) layOut(renderer tw.Renderer, escape func(string) string) (string, error) {
	t = t.mapped(len(t.Rows), escape)
	var b bytes.Buffer
	w := tablewriter.NewTable(&b, tablewriter.WithRenderer(renderer),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithRowAlignment(tw.AlignLeft))
	w.Header(t.Header)
	if err := w.Bulk(t.Rows); err != nil {
		return "", err
	}
	err := w.Render()
	return b.String(), err
}

const notApplicable = "n/a"

// number gives a score two decimals, and an amount three significant digits.
func number(m metrics.Metric, v float64) string {
	if m.Unit == "" {
		return fmt.Sprintf("%.2f", v)
	}
	return amount(v)
}

func amount(v float64) string {
	if v == 0 {
		return "0"
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(v))))
	return strconv.FormatFloat(v, 'f', max(0, min(6, decimals)), 64)
}

func figureText(m metrics.Metric, f metrics.Figure) string {
	if f.Reason != "" {
		return notApplicable
	}
	return fmt.Sprintf("%s [%s, %s]", number(m, f.Value), number(m, f.Low), number(m, f.High))
}

func signed(m metrics.Metric, v float64) string {
	digits := number(m, math.Abs(v))
	switch {
	case strings.Trim(digits, "0.") == "":
		return digits
	case v < 0:
		return "-" + digits
	}
	return "+" + digits
}

func changeText(c comparison) string {
	return fmt.Sprintf("%s [%s, %s]", signed(c.metric, c.Value), signed(c.metric, c.Low), signed(c.metric, c.High))
}

func pText(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", p)
}
