package dataset

import (
	"errors"
	"slices"

	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/rcabench/rcabench/schema"
)

// A seriesReader builds series without a row for each point: most of a case's
// rows are points, and their text changes only where a series starts.
type seriesReader struct {
	times  []schema.Time
	values []float64
	// runs holds those of each text column, by its place in the file.
	runs   [][]run
	stamps [1024]int64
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
	switch {
	case c.kind == textKind:
		return eachRun(c, texts(asText), func(text string, start, _ int) { r.addRun(c.index, run{start, text}) })
	case !c.hasDictionary:
		return r.readPlain(c)
	case c.kind == timeKind:
		return fillValues(c, integers[schema.Time], r.times)
	}
	return fillValues(c, reals, r.values)
}

func (r *seriesReader) addRun(column int, next run) {
	if runs := r.runs[column]; len(runs) == 0 || runs[len(runs)-1].text != next.text {
		r.runs[column] = append(runs, next)
	}
}

// readPlain reads the times or values of format 1.
func (r *seriesReader) readPlain(c chunk) (got int, _ error) {
	values := c.values()
	for got < c.n {
		read, err := r.readBatch(values, c.first+got, int64(min(c.n-got, len(r.stamps))))
		if read == 0 || err != nil {
			return got, errors.Join(err, values.Err())
		}
		got += int(read)
	}
	return got, values.Err()
}

// readBatch decodes up to n numbers of a column, from row on.
func (r *seriesReader) readBatch(from file.ColumnChunkReader, row int, n int64) (got int64, err error) {
	switch from := from.(type) {
	case *file.Int64ColumnChunkReader:
		got, _, err = from.ReadBatch(n, r.stamps[:n], nil, nil)
		for i, stamp := range r.stamps[:got] {
			r.times[row+i] = schema.Time(stamp)
		}
	case *file.Float64ColumnChunkReader:
		got, _, err = from.ReadBatch(n, r.values[row:][:n], nil, nil)
	}
	return got, err
}
