package query

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rcabench/rcabench/schema"
)

func inRange(q schema.Query, t schema.Time) bool {
	return (q.Start == 0 || t >= q.Start) && (q.End == 0 || t <= q.End)
}

func hasRange(q schema.Query) bool { return q.Start != 0 || q.End != 0 }

// timeless returns q without its range, to find what the range is compared with.
func timeless(q schema.Query) schema.Query {
	q.Start, q.End = 0, 0
	return q
}

// detailed is the time for which a case can have traces and logs.
func detailed(b *schema.Bundle) schema.Window {
	return schema.Window{Start: min(b.Reference.Start, b.Incident.Start), End: max(b.Reference.End, b.Incident.End)}
}

// extent is all the time of a case.
func extent(b *schema.Bundle) schema.Window {
	all := detailed(b)
	all.Start = min(all.Start, cmp.Or(b.History.Start, all.Start))
	return all
}

// rangeOf is the part of a case that q asks for.
func rangeOf(b *schema.Bundle, q schema.Query) schema.Window {
	all := extent(b)
	return schema.Window{Start: cmp.Or(q.Start, all.Start), End: cmp.Or(q.End, all.End)}
}

// focus is the time that a description sets against the reference window.
func focus(b *schema.Bundle, q schema.Query) schema.Window {
	if hasRange(q) {
		return rangeOf(b, q)
	}
	return b.Incident
}

func intersect(a, b schema.Window) schema.Window {
	return schema.Window{Start: max(a.Start, b.Start), End: min(a.End, b.End)}
}

func length(w schema.Window) time.Duration { return max(0, w.End.Sub(w.Start)) }

// A comparison sets the lines or spans in focus against those in the rest of the
// reference window. None counts on both sides.
type comparison struct {
	focus, reference             schema.Window
	focusLength, referenceLength time.Duration
	ranged                       bool
}

func compare(b *schema.Bundle, q schema.Query) comparison {
	c := comparison{focus: focus(b, q), reference: b.Reference, ranged: hasRange(q)}
	c.focusLength = length(intersect(c.focus, detailed(b)))
	c.referenceLength = length(b.Reference) - length(intersect(c.focus, b.Reference))
	return c
}

func (c comparison) inReference(t schema.Time) bool {
	return c.reference.Contains(t) && !c.focus.Contains(t)
}

// String says what the counts are of, since the two sides differ in length.
func (c comparison) String() string {
	name, other := "the incident window", "the reference window"
	if c.ranged {
		name, other = "the range asked for", "the reference window outside it"
	}
	s := fmt.Sprintf("Counts are of %s (%s)", name, duration(c.focusLength))
	if c.referenceLength > 0 {
		s += fmt.Sprintf("; in brackets, of %s (%s)", other, duration(c.referenceLength))
	}
	return s + "."
}

// counts spells a count on each side.
func (c comparison) counts(now, usual int) string {
	if c.referenceLength == 0 {
		return fmt.Sprintf("x%d", now)
	}
	return fmt.Sprintf("x%d (reference x%d)", now, usual)
}
