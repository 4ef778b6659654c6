package importer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A header is looked for in this many lines and bytes at the top of a file.
const (
	headerLines = 30
	headerBytes = 1 << 20
)

// A table reads the rows of a CSV file, with their cells trimmed.
type table struct {
	header []string
	// row is the current row, padded to the header's length.
	row []string
	// cells is how many the current row had before that.
	cells int
	numbers

	in      *input
	lines   *lineFeed
	r       *csv.Reader
	columns map[string]int
	values  []float64
}

// withTable opens a CSV file at its header: the first row with a column named
// one of marks or, without marks, with several cells.
func (c *collector) withTable(path string, marks []string, use func(*table) error) error {
	return c.withInput(path, func(in *input) error {
		buffered := bufio.NewReaderSize(in, headerBytes)
		top, err := buffered.Peek(headerBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !bytes.Contains(top, []byte("\n")) && bytes.Count(top, []byte("\r")) > 1 {
			return errors.New("its lines end in a carriage return alone (save it as CSV UTF-8, not as Macintosh CSV)")
		}
		t := &table{in: in, lines: &lineFeed{from: buffered}, columns: map[string]int{}}
		t.r = csv.NewReader(t.lines)
		t.r.FieldsPerRecord, t.r.ReuseRecord = -1, true
		if _, err := buffered.Discard(t.findHeader(top, marks)); err != nil || t.header == nil {
			want := "several columns"
			if len(marks) > 0 {
				want += ", one of them named " + text.Or(marks)
			}
			return fmt.Errorf("no header in the first %d lines (want a row of %s)", headerLines, want)
		}
		for i, name := range slices.Backward(t.header) {
			t.columns[strings.ToLower(name)] = i
		}
		t.separator = t.r.Comma
		return use(t)
	})
}

// findHeader sets the header and the separator, and returns where the rows start.
func (t *table) findHeader(top []byte, marks []string) (offset int) {
	for line := range bytes.Lines(top) {
		t.lines.before++
		if t.lines.before > headerLines {
			break
		}
		offset += len(line)
		for _, comma := range ",;\t|" {
			r := csv.NewReader(bytes.NewReader(line))
			r.Comma, r.TrimLeadingSpace = comma, comma != '\t'
			cells, _ := r.Read()
			filled, marked := 0, len(marks) == 0
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
				if cells[i] != "" {
					filled++
				}
				marked = marked || slices.ContainsFunc(marks, func(mark string) bool { return strings.EqualFold(mark, cells[i]) })
			}
			if marked && filled > 1 && len(cells) > len(t.header) {
				t.header, t.r.Comma, t.r.TrimLeadingSpace = cells, r.Comma, r.TrimLeadingSpace
			}
		}
		if t.header != nil {
			break
		}
	}
	return offset
}

// column returns the index of the first of names that the header has, or -1.
func (t *table) column(names ...string) int {
	for _, name := range names {
		if i, ok := t.columns[strings.ToLower(name)]; ok {
			return i
		}
	}
	return -1
}

// cell is the current row's cell in a column, which may be -1.
func (t *table) cell(column int) string {
	if column < 0 {
		return ""
	}
	return t.row[column]
}

// need returns the index of each named column.
func (t *table) need(names ...string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i] = t.column(name); columns[i] < 0 {
			return nil, fmt.Errorf("no column named %s", name)
		}
	}
	return columns, nil
}

// addPoints adds the current row's cells to the series of their columns, which
// is nil for a column that holds none. It adds all of them or, on an error, none.
func (t *table) addPoints(columns []*series, timeOf func(column int) schema.Time) error {
	t.values = slices.Grow(t.values[:0], len(columns))[:len(columns)]
	for i, s := range columns {
		if s == nil || t.row[i] == "" {
			continue
		}
		value, err := t.number(t.row[i])
		if err != nil {
			return fmt.Errorf("column %q: %w", t.header[i], err)
		}
		t.values[i] = value
	}
	for i, s := range columns {
		if s != nil && t.row[i] != "" {
			t.in.c.addPoint(s, timeOf(i), t.values[i])
		}
	}
	return nil
}

// allAt is the time of a row that has only one.
func allAt(at schema.Time) func(int) schema.Time { return func(int) schema.Time { return at } }
