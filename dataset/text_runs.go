package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
)

// A run is a column's text from a row on, until the next run starts.
type run struct {
	start int
	text  string
}

// appendRuns adds the runs of a chunk of text, and returns how many rows they cover.
func appendRuns(runs []run, c chunk) (_ []run, got int, err error) {
	got, err = eachRun(c, asText, func(text string, start, _ int) {
		if len(runs) == 0 || runs[len(runs)-1].text != text {
			runs = append(runs, run{start, text})
		}
	})
	return runs, got, err
}

func asText(text string) (string, error) { return text, nil }

// eachRun decodes each text of a chunk once, and hands on the runs of rows that have it.
//
// The file holds them as runs already: Parquet's RLE_DICTIONARY. Arrow would spell out a
// value for each row, which takes longer than all the rest of reading a case's metrics.
// A page that is cut short panics, as it does in Arrow.
func eachRun[T any](c chunk, decode func(string) (T, error), use func(value T, start, rows int)) (got int, err error) {
	pages, err := c.group.GetColumnPageReader(c.index)
	if err != nil {
		return 0, err
	}
	var dictionary []T
	add := func(index, rows int) {
		use(dictionary[index], c.first+got, rows)
		got += rows
	}
	for pages.Next() {
		page := pages.Page()
		_, isData := page.(*file.DataPageV1)
		_, isDictionary := page.(*file.DictionaryPage)
		rows := int(page.NumValues())
		switch {
		case isDictionary:
			dictionary, err = plainTexts(string(page.Data()), rows, decode)
		case !isData || parquet.Encoding(page.Encoding()) != parquet.Encodings.RLEDict:
			err = fmt.Errorf("has a page of type %s in the encoding %s", page.Type(), page.Encoding())
		case rows > c.n-got:
			return got + rows, nil
		default:
			err = eachIndex(page.Data(), rows, add)
		}
		if err != nil {
			return got, err
		}
	}
	return got, pages.Err()
}

// plainTexts cuts a page into n texts, each of which follows its length, and decodes them.
func plainTexts[T any](page string, n int, decode func(string) (T, error)) (values []T, _ error) {
	for range n {
		end := 4 + int(binary.LittleEndian.Uint32([]byte(page[:4])))
		value, err := decode(page[4:end])
		if err != nil {
			return nil, err
		}
		values, page = append(values, value), page[end:]
	}
	return values, nil
}

var errBadRun = errors.New("has a malformed run")

// eachIndex decodes n indices into a dictionary. A page starts with their width in bits,
// and then each header announces either one index that repeats, or groups of eight.
func eachIndex(page []byte, n int, use func(index, repeats int)) error {
	width, page := int(page[0]), page[1:]
	for n > 0 {
		header, size := binary.Uvarint(page)
		count := int(min(header>>1, maxRows))
		if size <= 0 || count == 0 || width > 32 {
			return errBadRun
		}
		page = page[size:]
		if header&1 == 0 {
			use(bitsAt(page, 0, width), min(count, n))
			n, page = n-count, page[(width+7)/8:]
			continue
		}
		for i := range min(8*count, n) {
			use(bitsAt(page, i*width, width), 1)
		}
		n, page = n-8*count, page[min(count*width, len(page)):]
	}
	return nil
}

// bitsAt reads a number of some width, whose lowest bit comes first.
func bitsAt(data []byte, offset, width int) int {
	var word uint64
	for i := (offset+width+7)/8 - 1; i >= offset/8; i-- {
		word = word<<8 | uint64(data[i])
	}
	return int(word >> (offset % 8) & (1<<width - 1))
}
