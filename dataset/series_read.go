package dataset

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/rcabench/rcabench/schema"
)

// A seriesReader builds series without a row for each point: most of a case's
// rows are points, and their text changes only where a series starts.
type seriesReader struct {
	times  []schema.Time
	values []float64
	// runs holds those of each text column, by its place in the file.
	runs [][]run
}

// A run is a column's text from a row on, until the next run starts.
type run struct {
	start int
	text  string
}

func readSeries(from parquetFile, table schema.Table, t *schema.Telemetry) error {
	r := &seriesReader{
		times:  make([]schema.Time, from.NumRows()),
		values: make([]float64, from.NumRows()),
		runs:   make([][]run, len(from.columns)),
	}
	if err := from.eachChunk(r.read); err != nil {
		return err
	}
	bounds := r.bounds()
	table.Make(t, len(bounds)-1)
	series, setter := *table.Series(t), newTextSetter()
	for i := range series {
		start, end := bounds[i], bounds[i+1]
		series[i].Times, series[i].Values = r.times[start:end:end], r.values[start:end:end]
		for c, runs := range r.runs {
			if len(runs) == 0 {
				continue
			}
			if err := setter.set(from.columns[c].Field(t, i), runs[0].text); err != nil {
				return err
			}
			if len(runs) > 1 && runs[1].start == end {
				r.runs[c] = runs[1:]
			}
		}
	}
	return nil
}

// bounds returns the first row of each series, and then the number of rows.
func (r *seriesReader) bounds() []int {
	bounds := []int{len(r.times)}
	for _, runs := range r.runs {
		for _, run := range runs {
			bounds = append(bounds, run.start)
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds)
}

func (r *seriesReader) read(c chunk) (int, error) {
	switch c.kind {
	case textKind:
		return eachRun(c, texts(asText), func(text string, start, _ int) { r.addRun(c.index, run{start, text}) })
	case timeKind:
		if slices.Contains(c.encodings, parquet.Encodings.DeltaBinaryPacked) {
			return r.readDeltas(c)
		}
		return fillNumbers(c, plainTimes, r.times)
	}
	return fillNumbers(c, plainReals, r.values)
}

func (r *seriesReader) addRun(column int, next run) {
	if runs := r.runs[column]; len(runs) == 0 || runs[len(runs)-1].text != next.text {
		r.runs[column] = append(runs, next)
	}
}

// fillNumbers puts those of a chunk in their places among the file's. Format 1 has no
// dictionary for them, and other writers give theirs up once it is large.
func fillNumbers[T any](c chunk, decode func(into []T, page []byte), all []T) (int, error) {
	return columnDecoder[T]{
		dictionary: func(page []byte, n int) ([]T, error) {
			values := make([]T, n)
			decode(values, page)
			return values, nil
		},
		indices: func(dictionary []T, indices []uint32, start, repeats int) {
			for _, index := range indices {
				for range repeats {
					all[start] = dictionary[index]
					start++
				}
			}
		},
		plain: func(page []byte, start, rows int) { decode(all[start:][:rows], page) },
	}.read(c)
}

// readDeltas leaves to Arrow an encoding that only other writers use.
func (r *seriesReader) readDeltas(c chunk) (int, error) {
	values := c.values().(*file.Int64ColumnChunkReader)
	stamps := make([]int64, c.n)
	got, _, err := values.ReadBatch(int64(c.n), stamps, nil, nil)
	for i, stamp := range stamps[:got] {
		r.times[c.first+i] = schema.Time(stamp)
	}
	return int(got), errors.Join(err, values.Err())
}

func plainTimes(into []schema.Time, page []byte) {
	for i := range into {
		into[i] = schema.Time(binary.LittleEndian.Uint64(page[8*i:]))
	}
}

func plainReals(into []float64, page []byte) {
	for i := range into {
		into[i] = math.Float64frombits(binary.LittleEndian.Uint64(page[8*i:]))
	}
}
