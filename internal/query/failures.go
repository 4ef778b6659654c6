package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/schema"
)

// failures gathers what the failed spans of a fold said. Messages that differ only in
// numbers and ids are one reason.
type failures struct {
	templater *logline.Templater
	byPattern map[string]*reason
	reasons   []*reason
	total     float64
}

type reason struct {
	latest string
	weight float64
}

func (f *failures) add(message string, weight float64) {
	f.total += weight
	if message == "" {
		return
	}
	if f.templater == nil {
		f.templater, f.byPattern = logline.NewTemplater(1), map[string]*reason{}
	}
	pattern := f.templater.Template(&schema.Log{Message: message})
	r := f.byPattern[pattern]
	if r == nil {
		r = &reason{}
		f.byPattern[pattern], f.reasons = r, append(f.reasons, r)
	}
	r.latest = message
	r.weight += weight
}

// describe gives the commonest reason, of those that hold the wanted text if any does,
// and its share if it is not the only one.
func (f *failures) describe(wanted string) string {
	among := filter(f.reasons, func(r *reason) bool {
		return strings.Contains(strings.ToLower(r.latest), strings.ToLower(wanted))
	})
	if len(among) == 0 {
		among = f.reasons
	}
	if len(among) == 0 {
		return ""
	}
	commonest := slices.MaxFunc(among, func(a, b *reason) int { return cmp.Compare(a.weight, b.weight) })
	message := logline.Excerpt(commonest.latest, wanted)
	if commonest.weight == f.total {
		return message
	}
	return message + " (" + percent(commonest.weight/f.total) + " of the failures)"
}
