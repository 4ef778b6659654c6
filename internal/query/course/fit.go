package course

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A fit holds a series on a scale on which like changes are alike in size, without
// its lone spikes, and with the sums that fit a line to any stretch of it at once.
type fit struct {
	times  []schema.Time
	values []float64
	scale  func(float64) float64
	// leastVariance is added to that of each stretch, so that one that happens to be
	// calm is not taken for a stage.
	leastVariance float64
	scaled        moments
}

// leastNoise keeps a series that hardly varies from being cut at every ripple.
const leastNoise = 0.01

func newFit(s schema.Series) (*fit, []Point) {
	f := &fit{scale: scaleOf(s)}
	scaled := make([]float64, len(s.Values))
	for i, v := range s.Values {
		scaled[i] = f.scale(v)
	}
	noise := noiseOf(scaled, len(scaled)/10+1)
	f.leastVariance = max(noise*noise/4, leastNoise*leastNoise)
	if noise < leastNoise {
		// What is mostly constant may still flicker, as rare failures do.
		flicker := noiseOf(scaled, 2)
		f.leastVariance += flicker * flicker / 2
	}
	var spikes []Point
	kept := make([]float64, 0, len(scaled))
	for i, lone := range loneSpikes(scaled, noise) {
		if lone {
			spikes = append(spikes, Point{s.Times[i], s.Values[i]})
			continue
		}
		f.times, f.values = append(f.times, s.Times[i]), append(f.values, s.Values[i])
		kept = append(kept, scaled[i])
	}
	f.scaled = momentsOf(f.times, kept)
	return f, spikes
}

// scaleOf returns a scale that is logarithmic but for values too small to matter. For
// a share it is so at both ends: from 99% to 95% is as far as from 1% to 5%.
func scaleOf(s schema.Series) func(float64) float64 {
	const (
		slightShare   = 0.01
		slightSeconds = 0.001
		slightOfPeak  = 0.02
	)
	low, high := slices.Min(s.Values), slices.Max(s.Values)
	if whole := map[string]float64{"1": 1, "%": 100}[s.Unit]; low >= 0 && high <= whole {
		slightRest := slightShare
		if s.Means().Worse != schema.Lower {
			slightRest = 0.25 // Little is told by how near to full a resource flickers.
		}
		return func(v float64) float64 {
			return math.Log((v/whole + slightShare) / (1 - v/whole + slightRest))
		}
	}
	slight := slightSeconds
	if s.Unit != "s" {
		slight = max(slightOfPeak*max(high, -low), math.SmallestNonzeroFloat64)
	}
	return func(v float64) float64 { return math.Asinh(min(max(v/slight, -1e100), 1e100)) }
}

// noiseOf estimates the deviation from the steps between neighbours, leaving out a
// number of the largest, which may be the series' real moves.
func noiseOf(values []float64, moves int) float64 {
	var squares []float64
	for i := 1; i < len(values); i++ {
		step := values[i] - values[i-1]
		squares = append(squares, step*step/2)
	}
	slices.Sort(squares)
	squares = squares[:max(0, len(squares)-moves)]
	if len(squares) == 0 {
		return 0
	}
	// That is the part of a normal variable's variance that its lower nine tenths hold.
	return math.Sqrt(mean(squares) / 0.62)
}

// loneSpikes marks the points that lie far from those around them, none of which does.
// Where such spikes are a habit of the series, two that chance to meet are spikes too.
func loneSpikes(values []float64, noise float64) []bool {
	const (
		reach      = 3
		leastSpike = 0.4
		habit      = 3
	)
	lone := make([]bool, len(values))
	if len(values) <= 2*reach {
		return lone
	}
	// heights are 0 for the points that are not far.
	heights := make([]float64, len(values))
	around := make([]float64, 0, 2*reach+1)
	for i, v := range values {
		around = append(around[:0], values[max(0, i-reach):min(len(values), i+reach+1)]...)
		slices.Sort(around)
		if height := math.Abs(v - stats.NearestRank(around, 0.5)); height > max(5*noise, leastSpike) {
			heights[i] = height
		}
	}
	var loneHeights []float64
	for i, height := range heights {
		var total float64
		for _, near := range heights[max(0, i-reach):min(len(heights), i+reach+1)] {
			total += near
		}
		if height > 0 && total == height {
			lone[i], loneHeights = true, append(loneHeights, height)
		}
	}
	if len(loneHeights) >= habit {
		usual := stats.NearestRank(loneHeights, 0.5)
		for i, height := range heights {
			lone[i] = lone[i] || height > 0 && height < 1.25*usual
		}
	}
	return lone
}

// moments[i] holds the sums over the first i points. Time is in minutes from the first.
type moments []struct{ t, tt, y, ty, yy float64 }

func momentsOf(times []schema.Time, values []float64) moments {
	sums := make(moments, len(values)+1)
	for i, v := range values {
		t, y := times[i].Sub(times[0]).Minutes(), v-values[0]
		sum := sums[i]
		sum.t, sum.tt = sum.t+t, sum.tt+t*t
		sum.y, sum.ty, sum.yy = sum.y+y, sum.ty+t*y, sum.yy+y*y
		sums[i+1] = sum
	}
	return sums
}

// A line is the least-squares fit to a stretch of points.
type line struct {
	points      float64
	mean, slope float64
	// first and last are its values at the ends of the stretch.
	first, last float64
	// levelVariance is what is left about the mean, and slopeVariance about the line.
	levelVariance, slopeVariance float64
}

func (f *fit) line(from, to int) line {
	a, b, n := f.scaled[from], f.scaled[to], float64(to-from)
	t, y := (b.t-a.t)/n, (b.y-a.y)/n
	l := line{points: n, mean: y, levelVariance: max(0, (b.yy-a.yy)/n-y*y)}
	covariance := (b.ty-a.ty)/n - t*y
	if spread := (b.tt-a.tt)/n - t*t; spread > 1e-9 {
		l.slope = covariance / spread
	}
	l.slopeVariance = max(0, l.levelVariance-l.slope*covariance)
	l.first = y + l.slope*(f.minutes(from)-t)
	l.last = y + l.slope*(f.minutes(to-1)-t)
	return l
}

func (f *fit) minutes(i int) float64 { return f.times[i].Sub(f.times[0]).Minutes() }
