package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A stroke is one line of a drawn trace.
type stroke struct {
	text       string
	durationUS int64
	// failed is set if its span failed, and origin if none below it did.
	failed, origin bool
}

// drawTrace draws a trace as a tree under a title, with like leaves in a row folded.
// If the tree takes more than budget bytes, it keeps the spans at which failures
// began, then the others that failed, then the longest.
func drawTrace(t *trace, budget int, withInstances bool) []string {
	tr := t.tree()
	request := maps.Clone(tr.request)
	delete(request, keyEntry)
	title := fmt.Sprintf("trace %s at %s, %d spans", t.id, clock(t.spans[0].Start), len(t.spans))
	if withInstances {
		title = phraseOf(title, text.Clip(pairs(request, " "), maxList))
	}
	strokes := tr.strokes(tr.children[nil], 0, withInstances)
	order := make([]int, len(strokes))
	for i := range order {
		order[i] = i
	}
	rank := func(s stroke) int { return count(s.origin) + count(s.failed) }
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(rank(strokes[j])-rank(strokes[i]), cmp.Compare(strokes[j].durationUS, strokes[i].durationUS))
	})
	const note = "(%d shorter lines left out)"
	budget -= len(title) + len(note) + 8
	kept := 0
	for ; kept < len(order) && (kept == 0 || len(strokes[order[kept]].text) < budget); kept++ {
		budget -= len(text.Line(strokes[order[kept]].text)) + 1
	}
	slices.Sort(order[:kept])
	lines := append([]string{title}, each(order[:kept], func(i int) string { return strokes[i].text })...)
	if kept < len(order) {
		lines = append(lines, fmt.Sprintf(note, len(order)-kept))
	}
	return lines
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (tr tree) strokes(spans []*schema.Span, depth int, withInstances bool) []stroke {
	name := func(s *schema.Span) string {
		if withInstances && s.Instance != "" {
			return " on " + s.Instance
		}
		return ""
	}
	var strokes []stroke
	for i := 0; i < len(spans); i++ {
		s, repeats, total := spans[i], 1, spans[i].DurationUS
		for ; i+1 < len(spans) && len(tr.children[s])+len(tr.children[spans[i+1]]) == 0 && alike(s, spans[i+1]); i++ {
			repeats, total = repeats+1, total+spans[i+1].DurationUS
		}
		line := stroke{text: strings.Repeat(" ", depth) + s.Node, durationUS: total, failed: failed(s), origin: tr.failsFirst(s)}
		if s.Peer != "" {
			line.text += " > " + s.Peer
		} else {
			line.text += name(s)
		}
		line.text += " " + text.Clip(s.Name, maxName) + " " + outcome(s, total)
		if repeats > 1 {
			line.text += fmt.Sprintf(" (%d calls in all)", repeats)
		}
		// A call and the span that served it are one line.
		if below := tr.children[s]; len(below) == 1 && s.Peer != "" && below[0].Node == s.Peer && below[0].Peer == "" {
			s = below[0]
			line.text += ", served" + name(s) + " in " + outcome(s, s.DurationUS)
			line.failed, line.origin = line.failed || failed(s), line.origin || tr.failsFirst(s)
		}
		strokes = append(strokes, line)
		if depth < maxDepth {
			strokes = append(strokes, tr.strokes(tr.children[s], depth+1, withInstances)...)
		}
	}
	return strokes
}

func alike(a, b *schema.Span) bool {
	return a.Node == b.Node && a.Peer == b.Peer && a.Name == b.Name && a.Status == b.Status
}

func outcome(s *schema.Span, us int64) string {
	if !failed(s) {
		return micros(float64(us))
	}
	return strings.TrimSpace(micros(float64(us)) + " FAILED " + logline.Excerpt(s.Message, ""))
}
