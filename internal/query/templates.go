package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	// A change of rate is told if it is this unlikely by chance, as the log of a ratio
	// of likelihoods, and if the rate changed by this factor.
	leastEvidence = 9
	leastFactor   = 1.5
)

// The fates of a template, in the order in which they are told.
const (
	fateNew = iota
	fateGone
	fateChanged
	fateRare
	fateSame
)

// A fate is what became of a template's rate.
type fate struct {
	group    logGroup
	kind     int
	evidence float64
	// at is when the rate changed. before and after are lines a minute.
	at            schema.Time
	before, after float64
}

// A timeline joins the windows that have logs end to end, the reference window first.
type timeline []schema.Window

// timelineOf takes of each window the part in which the case has lines, since an export
// may cover less than its window, and that is no sign of lines new or gone.
func timelineOf(b *schema.Bundle, asked schema.Window) timeline {
	windows := []schema.Window{b.Reference, b.Incident}
	if b.Reference.End < b.Incident.Start && slices.ContainsFunc(b.Logs, func(l schema.Log) bool {
		return b.Reference.End < l.Time && l.Time < b.Incident.Start
	}) {
		windows[0].End = b.Incident.Start - 1
	}
	tl := make(timeline, len(windows))
	for i, w := range windows {
		for _, l := range b.Logs {
			if w.Contains(l.Time) && asked.Contains(l.Time) {
				tl[i] = schema.Window{Start: min(cmp.Or(tl[i].Start, l.Time), l.Time), End: max(tl[i].End, l.Time)}
			}
		}
	}
	return tl
}

func (tl timeline) minutes() float64 { return (length(tl[0]) + length(tl[1])).Minutes() }

func (tl timeline) place(t schema.Time) (minute float64, ok bool) {
	for _, w := range tl {
		if w.Contains(t) {
			return minute + t.Sub(w.Start).Minutes(), true
		}
		minute += length(w).Minutes()
	}
	return 0, false
}

// fateOf finds the one moment at which a change of rate best explains a template's
// lines. It does not take the windows' border for that moment, as the reference
// window need not be healthy.
func fateOf(g logGroup, tl timeline) fate {
	type mark struct {
		minute float64
		at     schema.Time
	}
	var marks []mark
	for _, l := range g.lines {
		if minute, ok := tl.place(l.Time); ok {
			marks = append(marks, mark{minute, l.Time})
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.minute, b.minute) })
	const shortest = 0.25 // minutes, so that two lines at one instant are no infinite rate
	rate := func(lines int, minutes float64) float64 { return float64(lines) / max(minutes, shortest) }
	likelihood := func(lines int, minutes float64) float64 {
		if lines == 0 {
			return 0
		}
		return float64(lines) * math.Log(rate(lines, minutes))
	}
	f, n, total := fate{group: g, kind: fateSame}, len(marks), tl.minutes()
	for i, m := range marks {
		// The line at the moment falls on either side of it.
		for _, earlier := range []int{i, i + 1} {
			evidence := likelihood(earlier, m.minute) + likelihood(n-earlier, total-m.minute) - likelihood(n, total)
			if evidence > f.evidence {
				f.evidence, f.at = evidence, m.at
				f.before, f.after = rate(earlier, m.minute), rate(n-earlier, total-m.minute)
			}
		}
	}
	switch {
	case f.evidence < leastEvidence && g.usual == 0:
		f.kind = fateRare
	case f.evidence < leastEvidence:
	case f.before == 0:
		f.kind = fateNew
	case f.after == 0:
		f.kind = fateGone
	case max(f.before, f.after) >= leastFactor*min(f.before, f.after):
		f.kind = fateChanged
	}
	return f
}

func (f fate) String() string {
	lines := f.group.lines
	first, last := clock(lines[0].Time), clock(f.group.latest().Time)
	switch f.kind {
	case fateNew:
		return fmt.Sprintf("new from %s, x%d until %s", first, len(lines), last)
	case fateGone:
		return fmt.Sprintf("gone after %s, %s/min before", last, number(f.before))
	case fateChanged:
		return fmt.Sprintf("%s/min, from %s %s/min", number(f.before), clock(f.at), number(f.after))
	}
	return fmt.Sprintf("too rare to judge, x%d from %s", len(lines), first)
}

// describeTemplates tells which kinds of line are new, gone or changed in rate.
func describeTemplates(b *schema.Bundle, q schema.Query, groups []logGroup) []string {
	tl := timelineOf(b, rangeOf(b, q))
	fates := each(groups, func(g logGroup) fate { return fateOf(g, tl) })
	told := filter(fates, func(f fate) bool { return f.kind != fateSame })
	slices.SortStableFunc(told, func(a, b fate) int { return cmp.Or(a.kind-b.kind, cmp.Compare(b.evidence, a.evidence)) })
	lines := []string{fmt.Sprintf("%s, of which %d kept their rate. The logs compared begin at %s.",
		text.Count(len(fates), "template"), len(fates)-len(told), clock(cmp.Or(tl[0].Start, tl[1].Start)))}
	c, r := compare(b, q), newRegister(b.Topology)
	for _, f := range told {
		l := f.group.latest()
		lines = append(lines, fmt.Sprintf("%s: %s: %s", f, phraseOf(f.group.place(q.Node == ""), l.Level), logline.Excerpt(l.Message, q.Text)))
		if len(q.GroupBy) > 0 {
			lines = append(lines, "  "+countSlices(c, f.group.all, func(l *schema.Log) string { return r.ofLog(l).slice(q.GroupBy) }))
		}
	}
	return lines
}
