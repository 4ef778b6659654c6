package answers

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/transport"
)

// A title and notes may take this many rows above the header.
const maxPreamble = 20

// readCSV returns the line with an error.
func readCSV(data []byte, visit func(row) error) (line int, err error) {
	r, columns := findHeader(data)
	if r == nil {
		return 1, errors.New("no header with the columns case_id and root_cause_node (want CSV, or JSON lines)")
	}
	line, _ = r.FieldPos(0)
	for i, field := range columns {
		if field != "" && slices.Index(columns, field) < i {
			return line, fmt.Errorf("two columns give the %s (want one)", field)
		}
	}
	for {
		cells, err := r.Read()
		var bad *csv.ParseError
		if errors.Is(err, io.EOF) {
			return line, nil
		} else if errors.As(err, &bad) {
			return bad.StartLine, bad.Err
		}
		line, _ = r.FieldPos(0)
		values := map[string]any{}
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); cell == "" {
				continue
			}
			if i >= len(columns) {
				return line, fmt.Errorf("more cells than the header's %d (quote a cell that holds %q)", len(columns), r.Comma)
			}
			if columns[i] != "" && (!isOptional(columns[i]) || !transport.IsBlank(cell)) {
				if values[columns[i]], err = cellValue(columns[i], cell); err != nil {
					return line, err
				}
			}
		}
		if len(values) > 0 {
			if err := visit(row{line, values}); err != nil {
				return line, err
			}
		}
	}
}

// findHeader returns a reader that stands after the header, and the field of each
// column. The separator is the one that makes a header of some row.
func findHeader(data []byte) (*csv.Reader, []string) {
	for _, comma := range ",;\t|" {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = comma, -1, comma != '\t'
		for range maxPreamble {
			cells, _ := r.Read()
			columns := make([]string, len(cells))
			for i, cell := range cells {
				columns[i] = fieldOf(cell)
			}
			if slices.Contains(columns, "case_id") && slices.Contains(columns, "root_cause_node") {
				return r, columns
			}
		}
	}
	return nil, nil
}

var booleans = map[string]bool{"true": true, "yes": true, "y": true, "1": true, "false": false, "no": false, "n": false, "0": false}

var listMarks = regexp.MustCompile(`[;|,\n]`)

func cellValue(field, cell string) (any, error) {
	switch field {
	case "no_fault", "timed_out":
		if value, known := booleans[strings.ToLower(cell)]; known {
			return value, nil
		}
		return nil, fmt.Errorf("bad %s %q (want true or false)", field, cell)
	case "confidence":
		// From 0 to 1, a comma can only be a decimal mark.
		number, percent := strings.CutSuffix(strings.Replace(cell, ",", ".", 1), "%")
		x, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if percent {
			x /= 100
		}
		if err != nil || !(0 <= x && x <= 1) {
			return nil, fmt.Errorf("bad confidence %q (want 0 to 1, or a percentage such as 80%%)", cell)
		}
		return x, nil
	case "other_changes":
		if cell[0] == '[' && json.Valid([]byte(cell)) {
			return json.RawMessage(cell), nil
		}
		// An empty entry keeps its place: it is that of a cause with no change.
		return listMarks.Split(strings.Trim(cell, "[]"), -1), nil
	case "candidates", "other_causes", "reasoning_chain", "edges", "fix":
		if cell[0] == '[' && json.Valid([]byte(cell)) {
			return json.RawMessage(cell), nil
		}
		marks := ";|\n"
		if field != "reasoning_chain" && field != "fix" {
			marks += ","
		}
		var items []string
		for item := range strings.FieldsFuncSeq(cell, func(c rune) bool { return strings.ContainsRune(marks, c) }) {
			// Python prints a list as ['a', 'b'].
			if item = strings.Trim(item, " \r[]'"); item != "" {
				items = append(items, item)
			}
		}
		return items, nil
	}
	return cell, nil
}
