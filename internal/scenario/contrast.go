package scenario

import (
	"math"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A contrast is how a run differs from its twin since the onset.
type contrast struct {
	series     []sim.SeriesInfo
	faulty     [][]float64
	twin       [][]float64
	departures []departure
	// By node: whether any series departs, and whether its use of processors does.
	affected, busy []bool
	// By link: what is wrong with the calls on it.
	erring, slow, heavy []bool
}

// A departure is a series that was beyond its margin for three scrapes running.
type departure struct {
	column int
	// fell is set for a series in which less is worse.
	fell bool
	// scrapes counts all that were beyond the margin.
	scrapes int
}

const departsAfter = 3

// margin says how far a series must be above its twin's value: by a factor, and
// then by an amount.
func margin(g sim.Gauge) (factor, amount float64) {
	switch {
	case g.Measure == schema.MeasureErrors, g.Measure == schema.MeasureDeadLetters:
		return 1, 0.03
	case g.Measure == schema.MeasureRequests:
		return 1.3, 0.5
	case g.Statistic == schema.Share:
		return 1, 0.15
	case g.Unit == "s":
		return 1.5, 0.005
	case g.Worse == schema.Lower:
		return 1, 0.5
	}
	return 1.5, 0.5
}

func newContrast(faulty, twin *sim.Sim, onset int64) *contrast {
	m, first := faulty.Model(), sim.FramesUntil(onset)
	c := &contrast{
		series: faulty.Series(), faulty: faulty.Frames()[first:], twin: twin.Frames()[first:],
		affected: make([]bool, len(m.Nodes)), busy: make([]bool, len(m.Nodes)),
		erring: make([]bool, len(m.Links)), slow: make([]bool, len(m.Links)), heavy: make([]bool, len(m.Links)),
	}
	for column, info := range c.series {
		d, departs := c.departure(column)
		if !departs {
			continue
		}
		c.departures = append(c.departures, d)
		c.affected[info.Node] = true
		switch {
		case info.Measure == schema.MeasureCPU:
			c.busy[info.Node] = true
		case info.Link == sim.None:
		case info.Measure == schema.MeasureErrors:
			c.erring[info.Link] = true
		case info.Measure == schema.MeasureLatency, info.Measure == schema.MeasureMisses:
			c.slow[info.Link] = true
		case info.Measure == schema.MeasureRequests:
			c.heavy[info.Link] = true
		}
	}
	return c
}

func (c *contrast) departure(column int) (departure, bool) {
	gauge := c.series[column].Gauge
	factor, amount := margin(gauge)
	d := departure{column: column, fell: gauge.Worse == schema.Lower}
	run, longest := 0, 0
	for i, frame := range c.faulty {
		worse, better := frame[column], c.twin[i][column]
		if d.fell {
			worse, better = better, worse
		}
		switch {
		case worse > float64(better*factor)+amount:
			d.scrapes++
			run++
			longest = max(longest, run)
		case !math.IsNaN(worse + better):
			run = 0
		}
	}
	return d, longest >= departsAfter
}
