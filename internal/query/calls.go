package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A fold is the spans that share a label, in focus and in the reference window.
type fold struct {
	label      string
	now, usual tally
	message    string // of the latest failure
}

type tally struct {
	total, own []float64 // microseconds
	failed     int
}

// foldSpans folds the spans that concern the query's node by their label. Those
// that fail most come first, then those that slowed most.
func foldSpans(b *schema.Bundle, traces []*trace, q schema.Query, label func(tree, *schema.Span) string) []*fold {
	var folds []*fold
	byLabel := map[string]*fold{}
	window := focus(b, q)
	for _, t := range traces {
		tr := t.tree()
		for _, s := range t.spans {
			inFocus := window.Contains(s.Start)
			if !concerns(s, q.Node) || !inFocus && !b.Reference.Contains(s.Start) {
				continue
			}
			name := label(tr, s)
			if name == "" {
				continue
			}
			f := byLabel[name]
			if f == nil {
				f = &fold{label: name}
				byLabel[name], folds = f, append(folds, f)
			}
			into := &f.usual
			if inFocus {
				into = &f.now
			}
			into.total = append(into.total, float64(s.DurationUS))
			into.own = append(into.own, float64(tr.own(s)))
			if s.Status == "error" {
				into.failed++
				if inFocus {
					f.message = s.Message
				}
			}
		}
	}
	slowed := map[*fold]float64{}
	for _, f := range folds {
		slowed[f] = f.now.p95() - f.usual.p95()
	}
	slices.SortStableFunc(folds, func(a, b *fold) int {
		return cmp.Or(b.now.failed-a.now.failed, cmp.Compare(slowed[b], slowed[a]))
	})
	return folds
}

func (t tally) p95() float64 {
	if len(t.total) == 0 {
		return 0
	}
	return stats.NearestRank(t.total, 0.95)
}

func (t tally) String() string {
	if len(t.total) == 0 {
		return "none"
	}
	s := fmt.Sprintf("x%d", len(t.total))
	if t.failed > 0 {
		s += fmt.Sprintf(" %d failed", t.failed)
	}
	return s + " " + micros(stats.NearestRank(t.total, 0.5)) + "/" + micros(t.p95()) + " own " + micros(stats.NearestRank(t.own, 0.95))
}

func (f *fold) String() string {
	s := f.label + ": " + f.now.String()
	if len(f.usual.total) > 0 {
		s += " (reference " + f.usual.String() + ")"
	}
	if f.message != "" {
		s += ": " + text.Clip(f.message, maxExcerpt)
	}
	return s
}

const foldLegend = "spans, median/p95, and p95 of the time outside child spans"

// describeCalls folds the node's spans, and the calls to it, by the path that led there.
func describeCalls(b *schema.Bundle, traces []*trace, q schema.Query) []string {
	if len(traces) == 0 {
		return nil
	}
	folds := foldSpans(b, traces, q, func(tr tree, s *schema.Span) string {
		return strings.Join(strings.Fields(tr.path(s)+" "+s.Kind+" "+text.Clip(s.Name, maxName)), " ")
	})
	examples := each(byInterest(traces, focus(b, q))[:min(3, len(traces))], func(t *trace) string {
		if t.failed {
			return t.id + " (failed)"
		}
		return t.id + " (" + micros(float64(t.longest)) + ")"
	})
	head := fmt.Sprintf("%d traces, such as %s. By path: %s", len(traces), strings.Join(examples, ", "), foldLegend)
	return append([]string{head}, each(folds, (*fold).String)...)
}

// TraceSummary folds any spans by path, as the text of a result does.
func TraceSummary(spans []schema.Span) string {
	b := &schema.Bundle{}
	b.Traces, b.Incident = spans, schema.Window{Start: math.MinInt64, End: math.MaxInt64}
	var out sheet
	out.lines(describeCalls(b, matchTraces(b, schema.Query{}), schema.Query{}), maxReplyText)
	return out.String()
}
