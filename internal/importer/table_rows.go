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

	"github.com/rcabench/rcabench/schema"
)

// A forgiving table is refused when more than this share of its rows is unreadable,
// unless they are only a few among rows that are sound.
const (
	maxUnreadableShare = 0.25
	fewUnreadable      = 2
)

// errEnough ends a pass over a table early.
var errEnough = errors.New("enough rows")

// each calls use on every row that is neither empty nor the header again.
func (t *table) each(use func() error) error {
	return t.eachRow(use, func(problem error) error { return problem })
}

// eachReadable is each for the file of a public set, which its user cannot mend. It
// counts a row that is torn or that use refuses, and goes on.
func (t *table) eachReadable(signal schema.Signal, use func() error) error {
	var (
		sound, unreadable int
		first             lineError
	)
	useWhole := func() error {
		if t.cells < len(t.header) {
			return fmt.Errorf("the row has %d cells and the header %d", t.cells, len(t.header))
		}
		err := use()
		if err == nil {
			sound++
		}
		return err
	}
	err := t.eachRow(useWhole, func(problem error) error {
		if unreadable == 0 {
			errors.As(problem, &first)
		}
		unreadable++
		return nil
	})
	t.in.c.report.drop(signal, unreadable, "in a row that is torn or unreadable")
	rows := sound + unreadable
	forgiven := float64(unreadable) <= maxUnreadableShare*float64(rows) ||
		unreadable <= fewUnreadable && sound > 0
	if err != nil || forgiven {
		return err
	}
	first.error = fmt.Errorf("%w; %d of the %d rows are unreadable", first.error, unreadable, rows)
	return first
}

// eachRow stops at a bad row if refused returns an error for it.
func (t *table) eachRow(use func() error, refused func(problem error) error) error {
	for {
		t.in.nextRecord()
		t.lines.nextRow()
		cells, err := t.r.Read()
		var malformed *csv.ParseError
		switch {
		case errors.As(err, &malformed):
			err = malformed.Err
			t.lines.keepFirstOnly()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		default:
			err = t.useRow(cells, use)
		}
		if errors.Is(err, errEnough) {
			return nil
		}
		if err != nil {
			err = refused(lineError{err, t.lines.rowStart()})
		}
		if err != nil {
			return err
		}
	}
}

func (t *table) useRow(cells []string, use func() error) error {
	t.row, t.cells = t.row[:0], len(cells)
	filled := 0
	for i, cell := range cells {
		t.row = append(t.row, strings.TrimSpace(cell))
		if t.row[i] != "" {
			filled = i + 1
		}
	}
	for len(t.row) < len(t.header) {
		t.row = append(t.row, "")
	}
	t.row = t.row[:len(t.header)]
	switch {
	case filled > len(t.header):
		return fmt.Errorf("the row has %d cells and the header %d (is a separator in a cell not quoted?)",
			filled, len(t.header))
	case filled == 0 || slices.Equal(t.row, t.header):
		return nil
	}
	return use()
}

// A lineFeed gives a CSV reader one line at a time, and remembers those of the current
// row. A line that was torn inside quotes swallows the next ones, which can thus be
// read again.
type lineFeed struct {
	from *bufio.Reader
	// before counts the lines above the current row.
	before int
	// row is the current row's text, of which the last unread bytes are yet to be given.
	row    []byte
	unread int
	again  []byte
}

var newline = []byte("\n")

func (f *lineFeed) Read(p []byte) (int, error) {
	if f.unread == 0 {
		line, err := f.nextLine()
		if len(line) == 0 || err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		f.row, f.unread = append(f.row, line...), len(line)
	}
	n := copy(p, f.row[len(f.row)-f.unread:])
	f.unread -= n
	return n, nil
}

func (f *lineFeed) nextLine() ([]byte, error) {
	for line := range bytes.Lines(f.again) {
		f.again = f.again[len(line):]
		return line, nil
	}
	line, err := f.from.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		err = nil
	}
	return line, err
}

func (f *lineFeed) nextRow() {
	f.before += bytes.Count(f.row, newline)
	f.row = f.row[:0]
}

// blank returns the empty lines that the current row's text starts with.
func (f *lineFeed) blank() []byte {
	return f.row[:len(f.row)-len(bytes.TrimLeft(f.row, "\r\n"))]
}

func (f *lineFeed) rowStart() int { return f.before + bytes.Count(f.blank(), newline) + 1 }

// keepFirstOnly ends the current row with its first line.
func (f *lineFeed) keepFirstOnly() {
	_, rest, _ := bytes.Cut(f.row[len(f.blank()):], newline)
	f.again = slices.Concat(rest, f.again)
	f.row = f.row[:len(f.row)-len(rest)]
}
