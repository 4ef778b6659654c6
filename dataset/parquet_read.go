package dataset

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	pqschema "github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/rcabench/rcabench/schema"
)

// readTable decodes a table's file into t.
//
// Arrow panics on some malformed files and returns too few rows for others, so
// all decoding stays on this goroutine, under one recover, and every count is
// checked against the footer.
func readTable(table schema.Table, data []byte, t *schema.Telemetry) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("malformed Parquet: %v", p)
		}
	}()
	shareZstd()
	memory := scratches.Get().(*scratch)
	defer memory.release()
	r, err := file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(parquet.NewReaderProperties(memory)))
	if err != nil {
		return err
	}
	defer r.Close()
	columns := columnsOf(table)
	if err := checkFooter(r, pqschema.NewSchema(parquetSchema(columns))); err != nil {
		return err
	}
	if table.Series != nil {
		return readSeries(r, table, columns, t)
	}
	table.Make(t, int(r.NumRows()))
	rows := rowReader{into: t}
	return eachChunk(r, columns, rows.read)
}

// A chunk is one column of one row group.
type chunk struct {
	*column
	group *file.RowGroupReader
	index int
	// It holds n rows of the file, from row first on.
	first, n int
}

// eachChunk lets read decode each chunk of a file, and say how many rows it got.
func eachChunk(r *file.Reader, columns []column, read func(chunk) (int, error)) error {
	first := 0
	for g := range r.NumRowGroups() {
		group := r.RowGroup(g)
		n := int(group.NumRows())
		for i := range columns {
			got, err := read(chunk{&columns[i], group, i, first, n})
			if err == nil && got != n {
				err = fmt.Errorf("holds %d rows, and the footer says %d", got, n)
			}
			if err != nil {
				return fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
		first += n
	}
	return nil
}

func checkFooter(r *file.Reader, want *pqschema.Schema) error {
	if r.NumRows() > maxRows {
		return errTooLong
	}
	got := r.MetaData().Schema
	if got.NumColumns() != want.NumColumns() {
		return fmt.Errorf("has %d columns, want %d", got.NumColumns(), want.NumColumns())
	}
	for i := range want.NumColumns() {
		g, w := got.Column(i), want.Column(i)
		sameType := g.PhysicalType() == w.PhysicalType() && g.LogicalType().Equals(w.LogicalType())
		if g.Name() != w.Name() || !sameType || g.MaxDefinitionLevel() != w.MaxDefinitionLevel() {
			return fmt.Errorf("column %d is %q, or of another type than the format's %q",
				i+1, g.Name(), w.Name())
		}
	}
	var rows, size int64
	for g := range r.NumRowGroups() {
		group := r.MetaData().RowGroup(g)
		if group.NumRows() < 0 || group.NumRows() > groupPoints {
			return fmt.Errorf("a row group has %d rows (want at most %d)", group.NumRows(), groupPoints)
		}
		rows += group.NumRows()
		for i := range group.NumColumns() {
			chunk, err := group.ColumnChunk(i)
			if err != nil {
				return err
			}
			size += min(max(chunk.TotalUncompressedSize(), chunk.TotalCompressedSize(), 0), maxBytes+1)
			if size > maxBytes {
				return errTooLarge
			}
		}
	}
	if rows != r.NumRows() {
		return fmt.Errorf("its row groups hold %d rows, and its footer says %d", rows, r.NumRows())
	}
	return nil
}
