package dataset

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
)

// Most columns are in Parquet's RLE_DICTIONARY: each value once, and then runs of indices.
// Arrow would spell out a value for each row, one at a time, which takes longer than all the
// rest of reading a case. A page that is cut short panics here, as it does in Arrow.

// A dictionaryReader decodes the n values of a dictionary's page.
type dictionaryReader[T any] func(page []byte, n int) ([]T, error)

// from decodes a page, unless it is too short for its count. No value takes under four bytes.
func (read dictionaryReader[T]) from(page file.Page) ([]T, error) {
	n := int(page.NumValues())
	if n > len(page.Data())/4 {
		return nil, errors.New("has a dictionary that is cut short")
	}
	return read(page.Data(), n)
}

func isDictionary(page file.Page) bool {
	_, is := page.(*file.DictionaryPage)
	return is
}

// eachRun hands on the runs of rows that have one value, and returns how many rows they cover.
func eachRun[T any](c chunk, read dictionaryReader[T], use func(value T, start, rows int)) (got int, err error) {
	var dictionary []T
	lookUp := func(indices []uint32, repeats int) {
		for _, index := range indices {
			use(dictionary[index], c.first+got, repeats)
			got += repeats
		}
	}
	for c.pages.Next() {
		page := c.pages.Page()
		rows := int(page.NumValues())
		switch {
		case isDictionary(page):
			dictionary, err = read.from(page)
		case !isDataPage(page, parquet.Encodings.RLEDict):
			err = wrongPage(page)
		case rows > c.n-got:
			return got + rows, nil
		default:
			err = eachIndex(page.Data(), rows, lookUp)
		}
		if err != nil {
			return got, err
		}
	}
	return got, c.pages.Err()
}

// texts reads a dictionary whose texts each follow their length, and decodes them.
func texts[T any](decode func(string) (T, error)) dictionaryReader[T] {
	return func(data []byte, n int) ([]T, error) {
		page, values := string(data), make([]T, 0, n)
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
}

func asText(text string) (string, error) { return text, nil }

var errBadRun = errors.New("has a malformed run")

// eachIndex decodes n indices into a dictionary. A page starts with their width in bits,
// and then each header announces either one index that repeats, or groups of eight.
func eachIndex(page []byte, n int, use func(indices []uint32, repeats int)) error {
	width, page := int(page[0]), page[1:]
	var batch [512]uint32
	for n > 0 {
		header, size := binary.Uvarint(page)
		count := int(min(header>>1, maxRows))
		if size <= 0 || count == 0 || width > 32 {
			return errBadRun
		}
		page = page[size:]
		if header&1 == 0 {
			unpack(batch[:1], page, width)
			use(batch[:1], min(count, n))
			n, page = n-count, page[(width+7)/8:]
			continue
		}
		for left := min(8*count, n); left > 0; left -= len(batch) {
			indices := batch[:min(left, len(batch))]
			unpack(indices, page, width)
			use(indices, 1)
			n, page = n-len(indices), page[len(indices)*width/8:]
		}
	}
	return nil
}

// unpack fills indices with numbers of some width, whose lowest bit comes first.
func unpack(indices []uint32, data []byte, width int) {
	if len(indices)*width > 8*len(data) {
		panic(errBadRun)
	}
	mask := uint64(1)<<width - 1
	for i := range indices {
		offset := i * width
		rest := data[offset>>3:]
		if len(rest) < 8 {
			var padded [8]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		indices[i] = uint32(binary.LittleEndian.Uint64(rest) >> (offset & 7) & mask)
	}
}
