package schema

import (
	"cmp"
	"slices"
	"strings"
)

// A Table describes one table of a bundle. Writing, reading, the digest, sorting
// and validation all work from it, and know no table by name.
type Table struct {
	Signal Signal
	// Columns are in the order in which they are stored and digested.
	Columns []Column
	// Series is set for a table of series. On disk it has a row for each point,
	// with a time before Columns and a value after them.
	Series func(*Telemetry) *[]Series

	rows rowStore
}

// A Column ties a stored column to a field of a table's rows.
type Column struct {
	Name string
	// Field returns the field in one row of t: a *string, a *Time, an *int64, a
	// *Pairs or a *map[string]string.
	Field func(t *Telemetry, row int) any
	// Distinct marks text that few rows share.
	Distinct bool
	// Optional marks a time that may be unset.
	Optional bool
}

// Tables returns the tables that a case of a format has, with that format's columns.
// Any format below 2 means format 1.
func Tables(format int) []Table {
	var tables []Table
	for _, rows := range allTables {
		table := rows.table(max(format, 1))
		if len(table.Columns) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// Len returns how many rows t has in the table.
func (table Table) Len(t *Telemetry) int { return table.rows.count(t) }

// Make gives t n empty rows in the table, in place of those that it had.
func (table Table) Make(t *Telemetry, n int) { table.rows.reset(t, n) }

// Clone returns t with rows of its own. They share their maps and points with t.
func (t Telemetry) Clone() Telemetry {
	for _, rows := range allTables {
		rows.clone(&t)
	}
	return t
}

// Sorted returns t in the order that datasets keep: series by node, name,
// instance and labels, and other rows by time. Lines that one instance logged
// at the same instant keep their order. It copies the tables that it reorders,
// and shares the rest with t.
func (t Telemetry) Sorted() Telemetry {
	for _, rows := range allTables {
		rows.sort(&t)
	}
	return t
}

// A rowStore is a description whose type of row is hidden.
type rowStore interface {
	table(format int) Table
	count(t *Telemetry) int
	reset(t *Telemetry, n int)
	clone(t *Telemetry)
	sort(t *Telemetry)
	validate(t *Telemetry, nodes nodeSet) error
	firstUseAfter(format int, t *Telemetry) string
}

// A description is all that is known of a table whose rows are of type R.
type description[R any] struct {
	signal Signal
	// since is the format that added the table, or a column; 0 for those of format 1.
	since   int
	rows    func(*Telemetry) *[]R
	columns []column[R]
	// compare orders the rows. Without it, they go by each column in turn.
	compare func(a, b *R) int
	// checkRow validates one row, and checkRows, if set, the rows together.
	checkRow  func(nodeSet, *R) error
	checkRows func([]R) error
}

type column[R any] struct {
	name               string
	field              func(*R) any
	since              int
	distinct, optional bool
	// guessed marks a column that is worked out where a format lacks it, so that
	// nothing is lost by leaving it out.
	guessed bool
}

func (d description[R]) table(format int) Table {
	table := Table{Signal: d.signal, rows: d}
	table.Series, _ = any(d.rows).(func(*Telemetry) *[]Series)
	for _, c := range d.columns {
		if max(d.since, c.since) > format {
			continue
		}
		table.Columns = append(table.Columns, Column{
			Name:     c.name,
			Field:    func(t *Telemetry, row int) any { return c.field(&(*d.rows(t))[row]) },
			Distinct: c.distinct,
			Optional: c.optional,
		})
	}
	return table
}

func (d description[R]) count(t *Telemetry) int { return len(*d.rows(t)) }

func (d description[R]) reset(t *Telemetry, n int) {
	*d.rows(t) = nil
	if n > 0 {
		*d.rows(t) = make([]R, n)
	}
}

func (d description[R]) clone(t *Telemetry) { *d.rows(t) = slices.Clone(*d.rows(t)) }

func (d description[R]) sort(t *Telemetry) {
	compare := d.compare
	if compare == nil {
		compare = d.compareColumns
	}
	*d.rows(t) = sorted(*d.rows(t), compare)
}

func (d description[R]) compareColumns(a, b *R) int {
	for _, c := range d.columns {
		if order := compareFields(c.field(a), c.field(b)); order != 0 {
			return order
		}
	}
	return 0
}

func compareFields(a, b any) int {
	switch a := a.(type) {
	case *Time:
		return cmp.Compare(*a, *b.(*Time))
	case *int64:
		return cmp.Compare(*a, *b.(*int64))
	case *string:
		return strings.Compare(*a, *b.(*string))
	case *Pairs:
		return strings.Compare(a.encoded, b.(*Pairs).encoded)
	}
	return compareLabels(*a.(*map[string]string), *b.(*map[string]string))
}

func (d description[R]) validate(t *Telemetry, nodes nodeSet) error {
	rows := *d.rows(t)
	err := checkEach(rows, func(row *R) error { return d.checkRow(nodes, row) })
	if err != nil || d.checkRows == nil {
		return err
	}
	return d.checkRows(rows)
}

// firstUseAfter names a column that holds something in t and that format lacks, or
// returns "".
func (d description[R]) firstUseAfter(format int, t *Telemetry) string {
	var empty R
	rows := *d.rows(t)
	if d.since > format && len(rows) > 0 {
		return "the table " + string(d.signal)
	}
	for _, c := range d.columns {
		if c.since <= format || c.guessed {
			continue
		}
		unset := c.field(&empty)
		for i := range rows {
			if compareFields(c.field(&rows[i]), unset) != 0 {
				return "the " + c.name + " column of " + string(d.signal)
			}
		}
	}
	return ""
}
