package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A fold is the spans that share a label, on each side of a comparison.
type fold struct {
	label      string
	now, usual tally
	failures   failures
}

type tally struct {
	// total and part are microseconds. part is what the folder measures besides.
	total, part distribution
	// These add up weights. unmeasured is that of the spans without a part.
	failed, incomplete, unmeasured float64
}

// A folder folds the spans of a query.
type folder struct {
	comparison
	register
	q       schema.Query
	traces  []*trace
	weights map[*trace]float64
}

// newFolder takes the traces that q matches, and adds those outside its range, since the
// reference window's are wanted too.
func newFolder(b *schema.Bundle, q schema.Query, traces []*trace) folder {
	if hasRange(q) {
		traces = matchTraces(b, timeless(q))
	}
	f := folder{comparison: compare(b, q), register: newRegister(b.Topology), q: q, traces: traces}
	if b.Format >= 2 {
		f.weights = weigh(f.traces)
	}
	return f
}

// selects reports whether a span is one of those that the query is about.
func (f folder) selects(tr tree, s *schema.Span) bool {
	return concerns(s, f.q.Node) && (len(f.q.Where) == 0 || f.ofSpan(tr, s, f.q.Node).match(f.q.Where))
}

// fold groups spans by their label and the query's keys, and leaves out those without
// a label. Those that fail most come first, then those that slowed most.
func (f folder) fold(label func(tree, *schema.Span) string, part func(tree, *schema.Span) (int64, bool)) []*fold {
	var folds []*fold
	byLabel := map[string]*fold{}
	for _, t := range f.traces {
		tr, weight := t.tree(), cmp.Or(f.weights[t], 1)
		for _, s := range t.spans {
			inFocus := f.focus.Contains(s.Start)
			if !inFocus && !f.inReference(s.Start) {
				continue
			}
			name := label(tr, s)
			if name == "" {
				continue
			}
			if len(f.q.GroupBy) > 0 {
				name += " [" + f.ofSpan(tr, s, f.q.Node).slice(f.q.GroupBy) + "]"
			}
			into := byLabel[name]
			if into == nil {
				into = &fold{label: name}
				byLabel[name], folds = into, append(folds, into)
			}
			side := &into.usual
			if inFocus {
				side = &into.now
			}
			side.add(tr, s, weight, part)
			if inFocus && failed(s) {
				into.failures.add(s.Message, weight)
			}
		}
	}
	slowed := map[*fold]float64{}
	for _, one := range folds {
		slowed[one] = one.now.total.quantile(0.95) - one.usual.total.quantile(0.95)
	}
	slices.SortStableFunc(folds, func(a, b *fold) int {
		return cmp.Or(cmp.Compare(b.now.failed, a.now.failed), cmp.Compare(slowed[b], slowed[a]))
	})
	return folds
}

func (t *tally) add(tr tree, s *schema.Span, weight float64, part func(tree, *schema.Span) (int64, bool)) {
	t.total = append(t.total, stats.Weighted{Value: float64(s.DurationUS), Weight: weight})
	if us, ok := part(tr, s); ok {
		t.part = append(t.part, stats.Weighted{Value: float64(us), Weight: weight})
	} else {
		t.unmeasured += weight
	}
	if failed(s) {
		t.failed += weight
	}
	if tr.request[schema.KeyResult] == "incomplete" {
		t.incomplete += weight
	}
}

// volume spells how many spans there were and how many went wrong. With weights, it
// gives the rate and the shares of the requests that they stand for.
func (f folder) volume(t tally, over time.Duration) string {
	s, all := fmt.Sprintf("x%d", len(t.total)), t.total.weight()
	if f.weights != nil && over > 0 {
		s += " ~" + number(all/over.Seconds()) + "/s"
	}
	return phraseOf(s, f.portion(t.failed, all, "failed"), f.portion(t.incomplete, all, "incomplete"))
}

func (f folder) portion(weight, all float64, what string) string {
	switch {
	case weight == 0:
		return ""
	case f.weights == nil:
		return fmt.Sprintf("%.0f %s", weight, what)
	}
	return percent(weight/all) + " " + what
}

// describe gives each fold a line, in which times spells the times of one side.
func (f folder) describe(folds []*fold, times func(tally) string) []string {
	side := func(t tally, over time.Duration) string {
		if len(t.total) == 0 {
			return "none"
		}
		return f.volume(t, over) + " " + times(t)
	}
	return each(folds, func(one *fold) string {
		s := one.label + ": " + side(one.now, f.focusLength)
		if len(one.usual.total) > 0 {
			s += " (reference " + side(one.usual, f.referenceLength) + ")"
		}
		if why := one.failures.describe(f.q.Text); why != "" {
			s += ": " + why
		}
		return s
	})
}

// legend explains the lines. times says what their times are.
func (f folder) legend(times string) string {
	s := "spans, " + times + "."
	if f.weights != nil {
		s = "sampled spans, then the rate, shares and times of the requests that they stand for (by sample_rate): " + times + "."
	}
	if f.referenceLength > 0 {
		s += " " + f.String()
	}
	if f.q.Status != "" || f.q.Text != "" {
		s += " Only the traces that match are counted."
	}
	return s
}

const ownLegend = "median/p95, and p95 of the time outside child spans"

func ownTime(tr tree, s *schema.Span) (int64, bool) { return tr.own(s), true }

func ownTimes(t tally) string { return t.total.String() + " own " + micros(t.part.quantile(0.95)) }

// describeCalls folds the node's spans, and the calls to it, by the path that led
// there. Groups are not split by path, so that each keeps enough spans to judge by.
func describeCalls(b *schema.Bundle, q schema.Query, traces []*trace) []string {
	f := newFolder(b, q, traces)
	byPath := func(tr tree, s *schema.Span) string { return phraseOf(tr.path(s), s.Kind, text.Clip(s.Name, maxName)) }
	label, by := byPath, "path"
	if len(q.GroupBy) > 0 {
		label, by = func(_ tree, s *schema.Span) string { return phraseOf(hop(s), s.Kind) }, strings.Join(q.GroupBy, ", ")
	}
	folds := f.fold(func(tr tree, s *schema.Span) string {
		if !f.selects(tr, s) {
			return ""
		}
		return label(tr, s)
	}, ownTime)
	if len(q.GroupBy) > 0 {
		folds = slices.Concat(groupBy(folds, func(one *fold) string { return strings.SplitN(one.label, " [", 2)[0] })...)
	}
	examples := each(byInterest(traces, f.focus)[:min(3, len(traces))], func(t *trace) string {
		if t.failed {
			return t.id + " (failed)"
		}
		return t.id + " (" + micros(float64(t.longest)) + ")"
	})
	lines := []string{fmt.Sprintf("%d traces, such as %s. By %s: %s", len(traces), strings.Join(examples, ", "), by, f.legend(ownLegend))}
	if q.Status == "error" {
		lines = append(lines, f.failuresBelow()...)
	}
	return append(lines, f.describe(folds, ownTimes)...)
}

func hop(s *schema.Span) string {
	if s.Peer == "" {
		return s.Node
	}
	return s.Node + " > " + s.Peer
}

// failuresBelow folds the deepest failing spans under the node's own failures.
func (f folder) failuresBelow() []string {
	const most = 8
	folds := f.fold(func(tr tree, s *schema.Span) string {
		if !tr.failsFirst(s) || concerns(s, f.q.Node) || !tr.under(s, func(above *schema.Span) bool { return failed(above) && f.selects(tr, above) }) {
			return ""
		}
		return "deepest failure below it: " + phraseOf(hop(s), s.Kind, text.Clip(s.Name, maxName))
	}, ownTime)
	lines := f.describe(folds[:min(len(folds), most)], ownTimes)
	if len(folds) > most {
		lines = append(lines, fmt.Sprintf("(%d rarer failures below it are left out)", len(folds)-most))
	}
	return lines
}

// describeGaps gives, for each caller and callee, the time that a call took beyond what
// its server spent on it. Both are durations, so the nodes' clocks need not agree.
func describeGaps(b *schema.Bundle, q schema.Query, traces []*trace) []string {
	f := newFolder(b, q, traces)
	folds := f.fold(func(tr tree, s *schema.Span) string {
		callee := s.Peer
		if served := tr.served(s); served != nil {
			callee = served.Node
		}
		isCall := s.Kind == "client" || s.Kind == "" && s.Peer != ""
		if !isCall || callee == "" || !onNode(q, s.Node) && callee != q.Node || !f.ofSpan(tr, s, q.Node).match(q.Where) {
			return ""
		}
		return s.Node + " > " + callee
	}, tree.gap)
	if len(folds) == 0 {
		return nil
	}
	widened := map[*fold]float64{}
	for _, one := range folds {
		widened[one], one.failures = one.now.part.quantile(0.95)-one.usual.part.quantile(0.95), failures{}
	}
	slices.SortStableFunc(folds, func(a, b *fold) int { return cmp.Compare(widened[b], widened[a]) })
	head := "By call: " + f.legend("median/p95 of the client's span, and of its gap, the time by which it outlasts the server's")
	return append([]string{head}, f.describe(folds, func(t tally) string {
		if len(t.part) == 0 {
			return t.total.String() + ", no server span"
		}
		return phraseOf(t.total.String(), "gap", t.part.String(), f.portion(t.unmeasured, t.total.weight(), "without a server span"))
	})...)
}

// TraceSummary folds any spans by path, as the text of a result does.
func TraceSummary(spans []schema.Span) string {
	b := &schema.Bundle{}
	b.Traces, b.Incident = spans, schema.Window{Start: 0, End: math.MaxInt64}
	var out sheet
	out.lines(describeTraces(b, schema.Query{}, matchTraces(b, schema.Query{})), textBudget(b))
	return out.String()
}
