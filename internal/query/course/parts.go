package course

import (
	"math"
	"slices"
)

const (
	maxStages = 7
	// The fewest points of a level stage, and of a sloping one.
	shortestLevel, shortestSlope = 2, 6
	// What a cut and a slope must gain to be believed, in twice the log of a likelihood.
	cutPenalty, slopePenalty = 20, 10
	// The least moves that are worth telling, on the scale.
	leastStep, leastClimb = 0.1, 0.15
)

// A part is the points from one index up to another.
type part struct {
	from, to int
	sloping  bool
}

// parts cuts the series where that gains most, as long as a cut pays. Each part has a
// variance of its own, since trouble is noisier than health. Then it joins the parts
// that differ too little to tell.
func (f *fit) parts() []part {
	cuts := []int{0, len(f.values)}
	for len(cuts) <= maxStages {
		best, bestGain := 0, float64(cutPenalty)
		for i := 1; i < len(cuts); i++ {
			if at, gain := f.bestCut(cuts[i-1], cuts[i]); gain > bestGain {
				best, bestGain = at, gain
			}
		}
		if best == 0 {
			break
		}
		cuts = append(cuts, best)
		slices.Sort(cuts)
		f.settle(cuts)
	}
	var parts []part
	for i := 1; i < len(cuts); i++ {
		parts = append(parts, f.part(cuts[i-1], cuts[i]))
	}
	return f.placeBends(f.join(parts))
}

// settle moves each cut to the best place between its neighbours.
func (f *fit) settle(cuts []int) {
	for i := 1; i+1 < len(cuts); i++ {
		if at, gain := f.bestCut(cuts[i-1], cuts[i+1]); gain > 0 {
			cuts[i] = at
		}
	}
}

func (f *fit) bestCut(from, to int) (at int, gain float64) {
	whole, _ := f.cost(from, to)
	for cut := from + shortestLevel; cut <= to-shortestLevel; cut++ {
		left, _ := f.cost(from, cut)
		right, _ := f.cost(cut, to)
		if whole-left-right > gain {
			at, gain = cut, whole-left-right
		}
	}
	return at, gain
}

// cost says how badly the better of a level and a slope fits some points.
func (f *fit) cost(from, to int) (cost float64, sloping bool) {
	l := f.line(from, to)
	level := l.points * math.Log(l.levelVariance+f.leastVariance)
	if l.points < shortestSlope {
		return level, false
	}
	slope := l.points*math.Log(l.slopeVariance+f.leastVariance) + slopePenalty
	return min(level, slope), slope < level
}

func (f *fit) part(from, to int) part {
	_, sloping := f.cost(from, to)
	l := f.line(from, to)
	rise := math.Abs(l.last - l.first)
	return part{from, to, sloping && rise > max(leastClimb, 2*math.Sqrt(l.slopeVariance))}
}

// join makes one of the neighbours that are alike, until none are.
func (f *fit) join(parts []part) []part {
	for i := 1; i < len(parts); i++ {
		a, b := parts[i-1], parts[i]
		if f.alike(a, b) {
			parts = slices.Replace(parts, i-1, i+1, f.part(a.from, b.to))
			i = 0
		}
	}
	return parts
}

func (f *fit) alike(a, b part) bool {
	first, second := f.line(a.from, a.to), f.line(b.from, b.to)
	switch {
	case a.sloping || b.sloping:
		ratio := first.slope / second.slope
		return 1.0/3 < ratio && ratio < 3 && !f.steps(a, b)
	case f.part(a.from, b.to).sloping:
		return !f.steps(a, b) // They are pieces of one gentle slope.
	}
	doubt := math.Sqrt(first.levelVariance/first.points + second.levelVariance/second.points)
	return math.Abs(second.mean-first.mean) < max(leastStep, 3*doubt)
}

// steps reports whether the series jumps between two parts.
func (f *fit) steps(a, b part) bool {
	first, second := f.line(a.from, a.to), f.line(b.from, b.to)
	scatter := math.Sqrt(min(first.slopeVariance, second.slopeVariance))
	return math.Abs(second.first-first.last) > max(leastStep, 2*scatter)
}

// placeBends moves the start of each slope that grows out of a level to where the
// two fit best, since the foot of a slope passes for level. A level of which nothing
// is left was part of the slope.
func (f *fit) placeBends(parts []part) []part {
	parts = slices.Insert(parts, 0, part{})
	for i := 1; i < len(parts); i++ {
		level, slope := &parts[i-1], &parts[i]
		if !level.sloping && slope.sloping && (i == 1 || !f.steps(*level, *slope)) {
			level.to = f.bend(level.from, slope.to)
			if level.to-level.from <= shortestLevel {
				level.to = level.from
			}
			slope.from = level.to
		}
	}
	return slices.DeleteFunc(parts, func(p part) bool { return p.from == p.to })
}

// bend returns the last point that is level, if the values keep level and then
// follow a straight line. It works on the values themselves, as that is how leaks grow.
func (f *fit) bend(from, to int) int {
	sums := momentsOf(f.times[from:to], f.values[from:to])
	all, n := sums[to-from], float64(to-from)
	best, bestFit := from, 0.0
	for i := 0; i <= to-from-shortestSlope; i++ {
		// x is the time since the bend, and 0 before it.
		at, after := f.minutes(from+i)-f.minutes(from), n-float64(i)
		t, y := all.t-sums[i].t, all.y-sums[i].y
		x := t - at*after
		xx := all.tt - sums[i].tt - 2*at*t + at*at*after
		xy := all.ty - sums[i].ty - at*y
		covariance := xy - x*all.y/n
		if explained := covariance * covariance / (xx - x*x/n); explained > bestFit {
			best, bestFit = from+i, explained
		}
	}
	return best
}
