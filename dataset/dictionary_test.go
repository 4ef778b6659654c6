package dataset

import (
	"fmt"
	"testing"
)

// The packed group is the example in Parquet's Encodings.md: 0 to 7, three bits wide.
func TestRunsAndPackedGroups(t *testing.T) {
	decode := func(n int, page ...byte) (got string, err error) {
		err = eachIndex(page, n, func(indices []uint32, repeats int) {
			for _, index := range indices {
				got += fmt.Sprintf("%dx%d ", repeats, index)
			}
		})
		return got, err
	}
	got, err := decode(307, 3, 0xd8, 0x04, 5, 3, 0b10001000, 0b11000110, 0b11111010)
	must(t, err)
	if want := "300x5 1x0 1x1 1x2 1x3 1x4 1x5 1x6 "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, page := range [][]byte{{3}, {3, 0, 1}, {33, 2, 1, 1, 1, 1, 1}} {
		if got, err := decode(1, page...); err == nil {
			t.Errorf("%v gives %s", page, got)
		}
	}
}
