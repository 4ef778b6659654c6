package dataset

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/metadata"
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
	from := parquetFile{r, data, memory, columns}
	if table.Series != nil {
		return readSeries(from, table, t)
	}
	table.Make(t, int(r.NumRows()))
	rows := rowReader{into: t}
	return from.eachChunk(rows.read)
}

// A parquetFile is one whose footer has been checked.
type parquetFile struct {
	*file.Reader
	data    []byte
	memory  *scratch
	columns []column
}

// A chunk is one column of one row group.
type chunk struct {
	*column
	from      parquetFile
	index     int
	pages     file.PageReader
	encodings []parquet.Encoding
	// It holds n rows of the file, from row first on.
	first, n int
}

// values returns Arrow's own reader of the chunk's pages.
func (c chunk) values() file.ColumnChunkReader {
	return file.NewColumnReader(c.from.MetaData().Schema.Column(c.index), c.pages, c.from.memory, c.from.BufferPool())
}

// eachChunk lets read decode each chunk of a file, and say how many rows it got.
func (f parquetFile) eachChunk(read func(chunk) (int, error)) error {
	first := 0
	for g := range f.NumRowGroups() {
		group := f.MetaData().RowGroup(g)
		for i := range f.columns {
			c := chunk{column: &f.columns[i], from: f, index: i, first: first, n: int(group.NumRows())}
			if err := c.readWith(group, read); err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
		}
		first += int(group.NumRows())
	}
	return nil
}

// readWith gives read the pages where they lie. Arrow would copy them twice.
func (c chunk) readWith(group *metadata.RowGroupMetaData, read func(chunk) (int, error)) error {
	about, err := group.ColumnChunk(c.index)
	if err != nil {
		return err
	}
	start := about.DataPageOffset()
	if offset := about.DictionaryPageOffset(); about.HasDictionaryPage() && offset > 0 && offset < start {
		start = offset
	}
	c.encodings = about.Encodings()
	stored := pageBytes{bytes.NewBuffer(c.from.data[start:][:about.TotalCompressedSize()])}
	c.pages, err = file.NewPageReader(stored, about.NumValues(), about.Compression(), c.from.memory, nil)
	if err != nil {
		return err
	}
	got, err := read(c)
	if err == nil && got != c.n {
		err = fmt.Errorf("holds %d rows, and the footer says %d", got, c.n)
	}
	return err
}

func isDataPage(page file.Page, in parquet.Encoding) bool {
	_, isData := page.(*file.DataPageV1)
	return isData && parquet.Encoding(page.Encoding()) == in
}

func wrongPage(page file.Page) error {
	return fmt.Errorf("has a page of type %s in the encoding %s", page.Type(), page.Encoding())
}

type pageBytes struct{ *bytes.Buffer }

func (p pageBytes) Discard(n int) (int, error) { return len(p.Next(n)), nil }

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
