// Package course tells the course of a series as a few stages, each level or sloping.
//
// It needs no window that is known to be healthy, so it finds a climb that lasts
// for hours as well as a step, wherever either begins. It says what a series did,
// and nothing of why.
package course

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A Course is what a series did.
type Course struct {
	// Stages follow each other in time. There is at least one.
	Stages []Stage
	// Spikes are lone points far from their neighbours. No stage counts them.
	Spikes []Point
	// Shift is how far the series got from where it began, on a scale on which 0.1
	// is about a tenth and 0.7 a doubling. It is 0 for a series that kept level.
	Shift float64
	// Main is the index of the stage that brought the largest part of Shift.
	Main int
	// Farthest is the value at which it was Shift from where it began.
	Farthest float64
	// Returned is set if it ended near to where it began.
	Returned bool
}

// A Point is one value of a series.
type Point struct {
	Time  schema.Time
	Value float64
}

// A Stage is a stretch in which a series kept level, or moved evenly one way.
type Stage struct {
	// Start and End are the times of its first and last point.
	Start, End schema.Time
	// From and To are its values at either end. They are equal if it is level.
	From, To float64
	// Low and High bound its values. Uneven is set for a level stage whose values lie
	// so far apart that one number describes them badly.
	Low, High float64
	Uneven    bool
}

// Sloping reports whether the series climbed or fell through the stage.
func (s Stage) Sloping() bool { return s.From != s.To }

// Moved reports whether the series did anything but keep level.
func (c Course) Moved() bool { return len(c.Stages) > 1 || c.Stages[0].Sloping() }

// Onset is when the main move began.
func (c Course) Onset() schema.Time { return c.Stages[c.Main].Start }

// Of finds the course of a series, which must have a point.
func Of(s schema.Series) Course {
	if low := slices.Min(s.Values); low == slices.Max(s.Values) {
		stage := Stage{Start: s.Times[0], End: s.Times[len(s.Times)-1], From: low, To: low, Low: low, High: low}
		return Course{Stages: []Stage{stage}, Farthest: low}
	}
	f, spikes := newFit(s)
	c := Course{Spikes: spikes}
	for _, part := range f.parts() {
		c.Stages = append(c.Stages, f.stage(part))
	}
	c.measure(f.scale)
	return c
}

func (c *Course) measure(scale func(float64) float64) {
	origin := scale(c.Stages[0].From)
	c.Farthest = c.Stages[0].From
	farthest := 0
	for i, stage := range c.Stages {
		for _, v := range []float64{stage.From, stage.To} {
			if distance := math.Abs(scale(v) - origin); distance > c.Shift {
				c.Shift, c.Farthest, farthest = distance, v, i
			}
		}
	}
	way := math.Copysign(1, scale(c.Farthest)-origin)
	before, largest := origin, 0.0
	for i, stage := range c.Stages[:farthest+1] {
		reached := max(way*scale(stage.From), way*scale(stage.To))
		if move := reached - way*before; move > largest {
			c.Main, largest = i, move
		}
		before = scale(stage.To)
	}
	last := scale(c.Stages[len(c.Stages)-1].To)
	c.Returned = way*(last-origin) < c.Shift/4
}

// unevenSpread is the deviation, on the scale, from which a level stage is uneven.
const unevenSpread = 0.5

func (f *fit) stage(p part) Stage {
	values := f.values[p.from:p.to]
	stage := Stage{Start: f.times[p.from], End: f.times[p.to-1], Low: slices.Min(values), High: slices.Max(values)}
	if p.sloping {
		few := min(1+len(values)/12*2, 5)
		stage.From = stats.NearestRank(values[:few], 0.5)
		stage.To = stats.NearestRank(values[len(values)-few:], 0.5)
		return stage
	}
	stage.From = stats.NearestRank(values, 0.5)
	stage.Uneven = f.line(p.from, p.to).levelVariance > unevenSpread*unevenSpread
	if stage.Uneven || stage.From == stage.Low {
		// The median of a series that is mostly zero hides the rest.
		stage.From = mean(values)
	}
	stage.To = stage.From
	return stage
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}
