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

// A columnDecoder says what to do with the pages of a column whose values are of type T.
type columnDecoder[T any] struct {
	dictionary dictionaryReader[T]
	// indices takes those of the rows from start on, each of which repeats.
	indices func(dictionary []T, indices []uint32, start, repeats int)
	// plain takes a page that spells its values out. Without it, such a page is refused.
	plain func(page []byte, start, rows int)
}

// read goes through a chunk's pages, and returns how many rows they cover.
func (d columnDecoder[T]) read(c chunk) (got int, err error) {
	var dictionary []T
	add := func(indices []uint32, repeats int) {
		d.indices(dictionary, indices, c.first+got, repeats)
		got += len(indices) * repeats
	}
	for c.pages.Next() {
		page := c.pages.Page()
		_, isDictionary := page.(*file.DictionaryPage)
		isPlain := d.plain != nil && isDataPage(page, parquet.Encodings.Plain)
		n := int(page.NumValues())
		switch {
		case isDictionary && n > len(page.Data())/leastValueBytes:
			err = errors.New("has a dictionary that is cut short")
		case isDictionary:
			dictionary, err = d.dictionary(page.Data(), n)
		case !isPlain && !isDataPage(page, parquet.Encodings.RLEDict):
			err = wrongPage(page)
		case n > c.n-got:
			return got + n, nil
		case isPlain:
			d.plain(page.Data(), c.first+got, n)
			got += n
		default:
			err = eachIndex(page.Data(), n, add)
		}
		if err != nil {
			return got, err
		}
	}
	return got, c.pages.Err()
}

// leastValueBytes is what an empty text takes in a dictionary.
const leastValueBytes = 4

// eachRun hands on the runs of rows that have one value, and returns how many rows they cover.
func eachRun[T any](c chunk, read dictionaryReader[T], use func(value T, start, rows int)) (int, error) {
	lookUp := func(dictionary []T, indices []uint32, start, repeats int) {
		for i, index := range indices {
			use(dictionary[index], start+i*repeats, repeats)
		}
	}
	return columnDecoder[T]{dictionary: read, indices: lookUp}.read(c)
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
