package dataset

import (
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/rcabench/rcabench/schema"
)

// A rowReader fills a table that is not of series, one column at a time.
type rowReader struct {
	into *schema.Telemetry
	raw  []parquet.ByteArray
}

func (r *rowReader) read(c chunk) (int, error) {
	if c.kind == textKind && !c.Distinct && c.n > 0 {
		return r.readShared(c)
	}
	values := c.values()
	var got int64
	var err error
	switch values := values.(type) {
	case *file.Int64ColumnChunkReader:
		got, err = r.readIntegers(c, values)
	case *file.ByteArrayColumnChunkReader:
		got, err = r.readDistinct(c, values)
	}
	return int(got), errors.Join(err, values.Err())
}

// readShared gives the rows that have the same text one copy of it.
func (r *rowReader) readShared(c chunk) (int, error) {
	switch c.Field(r.into, c.first).(type) {
	case *schema.Pairs:
		return fillRuns(r.into, c, asPairs)
	case *map[string]string:
		return fillRuns(r.into, c, asMap)
	}
	return fillRuns(r.into, c, asText)
}

func fillRuns[T any](into *schema.Telemetry, c chunk, decode func(string) (T, error)) (int, error) {
	return eachRun(c, texts(decode), func(value T, start, rows int) {
		for i := range rows {
			*c.Field(into, start+i).(*T) = value
		}
	})
}

// readDistinct cuts a chunk's texts from one string, since a case has tens of thousands.
func (r *rowReader) readDistinct(c chunk, from *file.ByteArrayColumnChunkReader) (int64, error) {
	r.raw = slices.Grow(r.raw[:0], c.n)[:c.n]
	got, _, err := from.ReadBatch(int64(c.n), r.raw, nil, nil)
	if err != nil {
		return got, err
	}
	size := 0
	for _, raw := range r.raw[:got] {
		size += len(raw)
	}
	if size > maxBytes {
		return got, errTooLarge
	}
	var all strings.Builder
	all.Grow(size)
	for i, raw := range r.raw[:got] {
		start := all.Len()
		all.Write(raw)
		*c.Field(r.into, c.first+i).(*string) = all.String()[start:]
	}
	return got, nil
}

func (r *rowReader) readIntegers(c chunk, from *file.Int64ColumnChunkReader) (int64, error) {
	values := make([]int64, c.n)
	var present []int16
	if c.Optional {
		present = make([]int16, c.n)
	}
	got, _, err := from.ReadBatch(int64(c.n), values, present, nil)
	for i := range c.n {
		if !c.Optional || present[i] == 1 {
			*integerOf(c.Field(r.into, c.first+i)) = values[0]
			values = values[1:]
		}
	}
	return got, err
}
