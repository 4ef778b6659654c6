package dataset

import "sync"

// scratch is the memory into which Arrow unpacks the pages of one file. Nothing that
// was read points into it, so the next file gets it as it is: clearing fresh memory
// took as long as unpacking.
type scratch struct {
	block [4 << 20]byte
	used  int
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) Allocate(size int) []byte {
	const alignment = 64
	if size > len(s.block)-s.used {
		return make([]byte, size)
	}
	start := s.used
	s.used += (size + alignment - 1) / alignment * alignment
	return s.block[start : start+size : start+size]
}

func (s *scratch) Reallocate(size int, old []byte) []byte {
	fresh := s.Allocate(size)
	copy(fresh, old)
	return fresh
}

func (*scratch) Free([]byte) {}

func (s *scratch) release() {
	s.used = 0
	scratches.Put(s)
}
