package importer

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/rcabench/rcabench/schema"
)

// A sampler keeps all of its rows while they fit a budget of bytes, and past
// that the ones of lowest rank. Which those are does not depend on their order.
type sampler[R any] struct {
	rows    []R
	dropped int
	// cut is the highest rank that is kept.
	cut          uint64
	size, budget int
	weigh        func(*R) (rank uint64, size int)
}

func newSampler[R any](budget int, weigh func(*R) (uint64, int)) sampler[R] {
	return sampler[R]{cut: math.MaxUint64, budget: budget, weigh: weigh}
}

func (s *sampler[R]) add(row R) {
	rank, size := s.weigh(&row)
	if rank > s.cut {
		s.dropped++
		return
	}
	s.rows, s.size = append(s.rows, row), s.size+size
	for s.size > s.budget && s.cut >= 8 {
		s.cut -= s.cut / 8
		s.rows = slices.DeleteFunc(s.rows, func(row R) bool {
			rank, size := s.weigh(&row)
			if rank > s.cut {
				s.size, s.dropped = s.size-size, s.dropped+1
			}
			return rank > s.cut
		})
	}
}

// forecast says what would become of scale times as many rows.
func (s *sampler[R]) forecast(scale float64, noun string) string {
	rows := float64(len(s.rows)+s.dropped) * scale
	room := float64(s.budget) / float64(max(s.size, 1)) * float64(len(s.rows))
	if rows <= room {
		return fmt.Sprintf("%.0f %s, which fit", rows, noun)
	}
	return fmt.Sprintf("%.0f %s, of which --memory leaves room for a sample of %.0f%%", rows, noun, 100*room/rows)
}

// weighSpan ranks by trace, so that a trace is kept whole or not at all.
func weighSpan(s *schema.Span) (uint64, int) {
	size := int(unsafe.Sizeof(*s)) + len(s.TraceID) + len(s.SpanID) + len(s.ParentID) + len(s.Name) + len(s.Message)
	if len(s.Attributes) > 0 {
		size += 256
	}
	for key, value := range s.Attributes {
		size += 48 + len(key) + len(value)
	}
	return xxhash.Sum64String(s.TraceID), size
}

// weighLog thins warnings and errors only when under a thousandth of the other
// lines is left, since one of them may be all the evidence there is.
func weighLog(l *schema.Log) (uint64, int) {
	rank := (xxhash.Sum64String(l.Message) ^ xxhash.Sum64String(l.Node) + uint64(l.Time)) * 0x9e3779b97f4a7c15
	if l.Level == "warn" || l.Level == "error" {
		rank >>= 10
	}
	return rank, int(unsafe.Sizeof(*l)) + len(l.Message) + len(l.TraceID) +
		len(l.Attributes.String()) + len(l.Stream.String())
}
