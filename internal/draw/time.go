package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// An Axis is the time of a case: its two windows side by side, however far apart
// they lie, after its History if it has one. Page and Onset are marked if they are set.
type Axis struct {
	History, Reference, Incident schema.Window
	Page, Onset                  schema.Time
}

// A stretch is a window, and the part of an axis that it takes.
type stretch struct {
	schema.Window
	from, width float64
	// gap marks the time between two windows, of which a case holds nothing.
	gap bool
}

// historyWidth is the part of an axis that a history takes, however long it is.
const historyWidth = 0.36

func (a Axis) stretches() []stretch {
	windows := a.windows()
	if a.History.Start == 0 {
		return windows
	}
	all := []stretch{{Window: schema.Window{Start: a.History.Start, End: windows[0].Start}, width: historyWidth}}
	for _, s := range windows {
		s.from, s.width = historyWidth+(1-historyWidth)*s.from, (1-historyWidth)*s.width
		all = append(all, s)
	}
	return all
}

// windows has one stretch for windows that adjoin. Of two that lie apart, neither
// is squeezed out of sight by the other's length.
func (a Axis) windows() []stretch {
	first, second := a.Reference, a.Incident
	if second.Start < first.Start {
		first, second = second, first
	}
	const gap, least = 0.04, 0.3
	lengths := float64(first.End - first.Start + second.End - second.Start)
	if float64(second.Start-first.End) <= gap*lengths {
		return []stretch{{Window: schema.Window{Start: first.Start, End: max(first.End, second.End)}, width: 1}}
	}
	width := (1 - gap) * min(1-least, max(least, float64(first.End-first.Start)/cmp.Or(lengths, 1)))
	return []stretch{
		{Window: first, width: width},
		{Window: schema.Window{Start: first.End, End: second.Start}, from: width, width: gap, gap: true},
		{Window: second, from: width + gap, width: 1 - width - gap},
	}
}

// At places t from 0 to 1. A time outside the case is put at its edge.
func (a Axis) At(t schema.Time) float64 {
	for _, s := range a.stretches() {
		if t <= s.End {
			return s.from + s.width*max(0, float64(t-s.Start)/float64(max(s.End-s.Start, 1)))
		}
	}
	return 1
}

// A Tick labels a place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Ticks returns about so many round times, clear of each other and of the edges.
func (a Axis) Ticks(about int) (ticks []Tick) {
	free := 0.04
	for _, s := range a.stretches() {
		if s.gap {
			continue
		}
		least := time.Duration(float64(s.End.Sub(s.Start)) / (s.width * float64(about)))
		step, layout := least.Truncate(24*time.Hour)+24*time.Hour, "Jan 2"
		for _, minutes := range []time.Duration{1, 2, 3, 5, 10, 15, 30, 60, 120, 360, 720} {
			if minutes*time.Minute >= least {
				step, layout = minutes*time.Minute, "15:04"
				break
			}
		}
		for t := s.Start.UTC().Truncate(step); !t.After(s.End.UTC()); t = t.Add(step) {
			if at := a.At(schema.TimeOf(t)); s.Contains(schema.TimeOf(t)) && free <= at && at <= 0.96 {
				ticks, free = append(ticks, Tick{at, t.Format(layout)}), at+0.8/float64(about)
			}
		}
	}
	return ticks
}

// A Chart shows series of one unit over the time of a case.
type Chart struct {
	Axis
	Title string
	Lines []Line
	// Changes are marked under the lines.
	Changes []schema.Time
	// Spell writes a value for the scale.
	Spell func(float64) string
}

// A Line is one series, which must have a point. Its name may be empty if it is alone.
type Line struct {
	Name   string
	Times  []schema.Time
	Values []float64
	// Evidence makes the points in these windows stand out.
	Evidence []schema.Window
}

// SVG draws the chart. A line is broken where points are missing.
func (ch Chart) SVG() string {
	var c canvas
	const left, top, width, height = 58.0, 10.0, 330.0, 92.0
	low, high := 0.0, 0.0
	for _, l := range ch.Lines {
		low, high = min(low, slices.Min(l.Values)), max(high, slices.Max(l.Values))
	}
	if high == low {
		high = 1
	}
	low, high = 0-roundUp(-low), roundUp(high) // Plain negation would give -0.
	x := func(t schema.Time) float64 { return left + width*ch.At(t) }
	// Halving first keeps the widest range of floats from overflowing.
	y := func(v float64) float64 { return top + height*((high/2-v/2)/cmp.Or(high/2-low/2, 1)) }
	c.printf(`<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" fill-opacity=".05"/>`, x(ch.Incident.Start), top, x(ch.Incident.End)-x(ch.Incident.Start), height)
	for _, v := range []float64{low, low/2 + high/2, high} {
		c.rule(left, y(v), left+width, y(v), gridStroke)
		c.text(left-6, y(v)+4, faint+`text-anchor="end" font-size="10"`, shorten(ch.Spell(v), 9))
	}
	for _, tick := range ch.Ticks(6) {
		c.text(left+width*tick.At, top+height+15, faint+`text-anchor="middle" font-size="10"`, tick.Label)
	}
	if ch.History.Start != 0 {
		seam := left + width*historyWidth
		c.rule(seam, top, seam, top+height, `stroke="`+grey+`"`)
		c.text(seam-4, top-2, faint+`text-anchor="end" font-size="9"`, "compressed, from "+ch.History.Start.UTC().Format("15:04"))
	}
	for _, t := range ch.Changes {
		c.printf(`<path class="change" fill="%s" d="M%.1f %.0fl-3 5h6z"/>`, grey, x(t), top+height)
	}
	if ch.Page != 0 {
		c.rule(x(ch.Page), top, x(ch.Page), top+height, floorStroke)
	}
	if ch.Onset != 0 {
		c.rule(x(ch.Onset), top, x(ch.Onset), top+height, `stroke="`+vermilion+`"`)
	}
	for i, l := range slices.Backward(ch.Lines) {
		for _, w := range l.Evidence {
			c.printf(`<path fill="none" stroke-linejoin="round" stroke-linecap="round" %s d="%s"/>`, trueStroke, l.path(w, ch.History, x, y))
		}
		c.printf(`<path fill="none" stroke-linejoin="round" stroke-linecap="round" stroke-width="1.6" stroke="%s" d="%s"/>`,
			linePalette[i%len(linePalette)], l.path(l.span(), ch.History, x, y))
	}
	keyX, keyY := left, top+height+30
	for i, l := range ch.Lines {
		if l.Name == "" {
			continue
		}
		name := shorten(l.Name, labelColumns)
		room := 24 + 0.85*textWidth(name)
		if keyX > left && keyX+room > left+width+12 {
			keyX, keyY = left, keyY+14
		}
		c.rule(keyX, keyY-3, keyX+10, keyY-3, fmt.Sprintf(`stroke="%s" stroke-width="3"`, linePalette[i%len(linePalette)]))
		c.text(keyX+14, keyY, faint+`font-size="10"`, name)
		keyX += room
	}
	return c.svg(ch.Title, left+width+8, keyY+6)
}

// roundUp returns a number a little over v, which is not negative, whose half is round too.
func roundUp(v float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, m := range []float64{1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10} {
		if round := m * power; round >= v && !math.IsInf(round, 0) {
			return round
		}
	}
	return v
}

// linePalette shows on light and dark, and leaves out the colours of the truth.
var linePalette = []string{azure, "#009e73", "#cc79a7", "#8e6bbf", "#a89a2c", grey}

func (l Line) span() schema.Window {
	return schema.Window{Start: l.Times[0], End: l.Times[len(l.Times)-1]}
}

// medianStep returns the usual distance between times.
func medianStep(times []schema.Time) schema.Time {
	steps := []schema.Time{0}
	for i := 1; i < len(times); i++ {
		steps = append(steps, times[i]-times[i-1])
	}
	slices.Sort(steps)
	return stats.NearestRank(steps, 0.5)
}

// path joins the points within a window. Those of a history lie farther apart, with
// none missing.
func (l Line) path(within, history schema.Window, x func(schema.Time) float64, y func(float64) float64) string {
	seam, _ := slices.BinarySearch(l.Times, history.End+1)
	coarse, fine := medianStep(l.Times[:seam]), medianStep(l.Times[seam:])
	usualStep := func(from schema.Time) schema.Time {
		if from <= history.End {
			return max(coarse, fine)
		}
		return fine
	}
	var d canvas
	// Of the points in one column of pixels, only new extremes are drawn.
	column, least, most := -1.0, 0.0, 0.0
	for i, t := range l.Times {
		if !within.Contains(t) {
			continue
		}
		px, py := x(t), math.Round(y(l.Values[i])*10)/10
		if math.Floor(px) != column {
			column, least, most = math.Floor(px), py, py
		} else if least <= py && py <= most {
			continue
		}
		least, most = min(least, py), max(most, py)
		if d.Len() == 0 || t-l.Times[i-1] > usualStep(l.Times[i-1])*3/2 {
			d.printf("M%.1f %gh0", px, py)
		} else {
			d.printf("L%.1f %g", px, py)
		}
	}
	return d.String()
}
