package sim

import (
	"iter"
	"slices"
)

// A journal is a list that is only ever added to. It grows a page at a time, so it is
// never copied, and a fork shares the pages that there were.
type journal[T any] struct {
	full [][]T
	open []T
}

const pageSize = 256

func (j *journal[T]) add(record T) {
	if len(j.open) == cap(j.open) {
		j.full = append(j.full, j.open)
		j.open = make([]T, 0, pageSize)
	}
	j.open = append(j.open, record)
}

func (j *journal[T]) fork() journal[T] { return journal[T]{slices.Clip(j.full), slices.Clip(j.open)} }

// all yields the records, which are read-only, in the order that they were added.
func (j *journal[T]) all() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, page := range append(slices.Clip(j.full), j.open) {
			for i := range page {
				if !yield(&page[i]) {
					return
				}
			}
		}
	}
}
