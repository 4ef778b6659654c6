package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/klauspost/compress/zstd"

	"github.com/rcabench/rcabench/schema"
)

const (
	// The limits of one file: its rows, and its bytes before and after compression.
	maxRows  = 20_000_000
	maxBytes = 1 << 30

	// Each row group has a dictionary of its own, so in format 2 one group holds
	// all the points of a usual case.
	groupRows   = 1 << 16
	groupPoints = 1 << 19
)

var (
	errTooLarge = fmt.Errorf("larger than the limit of %d bytes", maxBytes)
	errTooLong  = fmt.Errorf("longer than the limit of %d rows", maxRows)
)

// thoroughLevel is for text that few rows share, which is half of a case.
const thoroughLevel = 7

var thoroughZstd = sync.OnceValue(func() *zstd.Encoder {
	// Its options are fixed, and valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20),
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(thoroughLevel)))
	return encoder
})

// sharedZstd compresses with shared encoders, where Arrow itself would
// build a new one of several megabytes for each page.
type sharedZstd struct{ compress.Codec }

func (z sharedZstd) EncodeLevel(dst, src []byte, level int) []byte {
	switch level {
	case compress.DefaultCompressionLevel:
		return z.Encode(dst, src)
	case thoroughLevel:
		return thoroughZstd().EncodeAll(src, dst[:0])
	}
	return z.Codec.EncodeLevel(dst, src, level)
}

// shareZstd must precede every use of Arrow's unguarded table of codecs.
var shareZstd = sync.OnceFunc(func() {
	if codec, err := compress.GetCodec(compress.Codecs.Zstd); err == nil {
		compress.RegisterCodec(compress.Codecs.Zstd, sharedZstd{codec})
	}
})

// writeTable returns a table's file. Each column of a row group is one page:
// Arrow's reader overwrites the text of one page with the next.
func writeTable(table schema.Table, format int, t *schema.Telemetry) ([]byte, error) {
	shareZstd()
	total, cell := cellsOf(table, t)
	if total > maxRows {
		return nil, errTooLong
	}
	perGroup := groupRows
	if table.Series != nil && format >= 2 {
		perGroup = groupPoints
	}
	var (
		out     bytes.Buffer
		columns = columnsOf(table)
		values  = columnWriter{cell: cell, objects: objectTexts{}}
	)
	w := file.NewParquetWriter(&out, parquetSchema(columns), encodings(columns, format))
	for first := 0; first < total; first += perGroup {
		group := w.AppendRowGroup()
		for i := range columns {
			chunk, err := group.NextColumn()
			if err == nil {
				err = values.write(chunk, &columns[i], first, min(perGroup, total-first))
				err = errors.Join(err, chunk.Close())
			}
			if err != nil {
				return nil, fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
		if err := group.Close(); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func encodings(columns []column, format int) file.WriteOption {
	options := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Zstd),
		parquet.WithStats(false),
		parquet.WithDictionaryDefault(false),
		parquet.WithDataPageSize(2 * maxBytes),
		parquet.WithDictionaryPageSizeLimit(2 * maxBytes),
		parquet.WithBatchSize(groupRows),
	}
	for _, c := range columns {
		ofPoint := c.Field == nil
		switch {
		case c.kind == timeKind && !ofPoint && !c.Optional:
			// Rows are in the order of their times.
			options = append(options, parquet.WithEncodingFor(c.Name, parquet.Encodings.DeltaBinaryPacked))
		case c.kind == textKind && !c.Distinct:
			options = append(options, parquet.WithDictionaryFor(c.Name, true))
		case c.kind == textKind && format >= 2:
			options = append(options, parquet.WithCompressionLevelFor(c.Name, thoroughLevel))
			if strings.HasSuffix(c.Name, "_id") {
				// With their lengths apart, random ids pack into little more than their own bits.
				options = append(options, parquet.WithEncodingFor(c.Name, parquet.Encodings.DeltaLengthByteArray))
			}
		case ofPoint && format >= 2:
			// Series share their times, and values of a few digits recur.
			options = append(options, parquet.WithDictionaryFor(c.Name, true))
		}
	}
	return file.WithWriterProps(parquet.NewWriterProperties(options...))
}

// cellsOf returns how many rows a table's file has, and the field in each of its cells.
func cellsOf(table schema.Table, t *schema.Telemetry) (rows int, cell func(c *column, row int) any) {
	if table.Series == nil {
		return table.Len(t), func(c *column, row int) any { return c.Field(t, row) }
	}
	series := *table.Series(t)
	// The points of series i are the rows from starts[i] up to starts[i+1].
	starts := []int{0}
	for _, s := range series {
		rows += len(s.Times)
		starts = append(starts, rows)
	}
	i := 0
	return rows, func(c *column, row int) any {
		if row < starts[i] || row >= starts[i+1] {
			next, _ := slices.BinarySearch(starts, row+1)
			i = next - 1
		}
		switch {
		case c.Field != nil:
			return c.Field(t, i)
		case c.kind == timeKind:
			return &series[i].Times[row-starts[i]]
		}
		return &series[i].Values[row-starts[i]]
	}
}

// A columnWriter holds the buffers that the columns of a file share.
type columnWriter struct {
	cell    func(c *column, row int) any
	texts   []parquet.ByteArray
	arena   []byte
	size    int
	objects objectTexts
}

// write encodes n rows of a column, from row first on.
func (w *columnWriter) write(chunk file.ColumnChunkWriter, c *column, first, n int) (err error) {
	switch chunk := chunk.(type) {
	case *file.Int64ColumnChunkWriter:
		values, present := w.gatherIntegers(c, first, n)
		w.size += 8 * n
		_, err = chunk.WriteBatch(values, present, nil)
	case *file.Float64ColumnChunkWriter:
		values := make([]float64, n)
		for i := range values {
			values[i] = *w.cell(c, first+i).(*float64)
		}
		w.size += 8 * n
		_, err = chunk.WriteBatch(values, nil, nil)
	case *file.ByteArrayColumnChunkWriter:
		if c.Distinct {
			return w.writeDistinct(chunk, c, first, n)
		}
		return w.writeShared(chunk, c, first, n)
	}
	return err
}

// gatherIntegers leaves out the zeros of an optional column, which are stored as nulls.
func (w *columnWriter) gatherIntegers(c *column, first, n int) (values []int64, present []int16) {
	values = make([]int64, 0, n)
	if c.Optional {
		present = make([]int16, n)
	}
	for i := range n {
		value := *integerOf(w.cell(c, first+i))
		if c.Optional {
			if value == 0 {
				continue
			}
			present[i] = 1
		}
		values = append(values, value)
	}
	return values, present
}

func (w *columnWriter) writeDistinct(to *file.ByteArrayColumnChunkWriter, c *column, first, n int) error {
	w.texts, w.arena = slices.Grow(w.texts[:0], n)[:n], w.arena[:0]
	for i := range n {
		text := textOf(w.cell(c, first+i))
		if err := w.admit(text); err != nil {
			return err
		}
		w.arena = append(w.arena, text...)
		w.texts[i] = w.arena[len(w.arena)-len(text):]
	}
	_, err := to.WriteBatch(w.texts, nil, nil)
	return err
}

// writeShared gives Arrow each text once, and an index for each row. It would otherwise
// look up the text of every point of a series.
func (w *columnWriter) writeShared(to *file.ByteArrayColumnChunkWriter, c *column, first, n int) error {
	dictionary := array.NewStringBuilder(memory.DefaultAllocator)
	indices, indexOf := make([]int32, n), map[string]int32{}
	var lastField any
	for i := range n {
		// All the points of a series have the very same field.
		field := w.cell(c, first+i)
		if field == lastField {
			indices[i] = indices[i-1]
			continue
		}
		text := w.objects.textOf(field)
		index, known := indexOf[text]
		if !known {
			if err := w.admit(text); err != nil {
				return err
			}
			index = int32(len(indexOf))
			indexOf[text] = index
			dictionary.Append(text)
		}
		lastField, indices[i] = field, index
	}
	encoder := to.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error })
	if err := encoder.PutDictionary(dictionary.NewArray()); err != nil {
		return err
	}
	rows := array.NewInt32Builder(memory.DefaultAllocator)
	rows.AppendValues(indices, nil)
	return to.WriteDictIndices(rows.NewArray(), nil, nil)
}

// admit keeps the file within what the reader accepts.
func (w *columnWriter) admit(text string) error {
	w.size += len(text) + 8
	if w.size > maxBytes-maxBytes/16 {
		return errTooLarge
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("%.80q is not UTF-8", text)
	}
	return nil
}
