package scrape

import (
	"math"
	"time"

	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/rcabench/rcabench/schema"
)

// historyStep is how often a counter has a point in a case's history, where the
// bundle's own are too far apart for a rate over one minute.
const historyStep = 30 * time.Second

// A tick is a point of a counter.
type tick struct {
	ms int64
	// scrape is the index of the scrape whose events it includes a part of.
	scrape int
	part   float64
	stale  bool
}

// ticks returns those of a counter that is zero one scrape before the first.
func (s *Store) ticks(scrapes []schema.Time) []tick {
	if len(scrapes) == 0 {
		return nil
	}
	before, stepAt := scrapes[0].Add(-s.Interval), s.steps(scrapes)
	ticks := []tick{{ms: millis(before)}}
	for i, t := range scrapes {
		if len(ticks) > 1 && millis(t) <= ticks[len(ticks)-1].ms {
			continue
		}
		for at := before.Add(historyStep); at < t && before <= s.historyEnd && !ticks[len(ticks)-1].stale; at = at.Add(historyStep) {
			ticks = append(ticks, tick{ms: millis(at), scrape: i, part: float64(at-before) / float64(t-before)})
		}
		ticks = append(ticks, tick{ms: millis(t), scrape: i, part: 1})
		next := s.endMS
		if i+1 < len(scrapes) {
			next = millis(scrapes[i+1])
		}
		if step := stepAt(t); next-millis(t) > step*3/2 {
			ticks = append(ticks, tick{ms: millis(t) + step, scrape: i, part: 1, stale: true})
		}
		before = t
	}
	return ticks
}

// during returns the ticks of something that exists only for a while.
func during(ticks []tick, life schema.Window) []tick {
	for len(ticks) > 1 && ticks[1].ms <= millis(life.Start) {
		ticks = ticks[1:]
	}
	for i, t := range ticks {
		if t.ms > millis(life.End) {
			t.stale = true
			return append(ticks[:i:i], t)
		}
	}
	return ticks
}

// A counter adds up each scrape's events as it is read. A histogram has too many
// series to keep the points of all.
type counter struct {
	chunkenc.Iterator
	ticks  []tick
	events func(scrape int) float64

	read int
	// total is the events of the scrapes before this one, and last its own.
	scrape      int
	total, last float64
}

func newCounter(ticks []tick, events func(scrape int) float64) chunkenc.Iterator {
	return &counter{Iterator: chunkenc.NewNopIterator(), ticks: ticks, events: events, scrape: -1}
}

// exact rounds to a multiple of a power of two. Those add without rounding, which
// would leave neighbouring buckets out of order once their rates are taken.
func exact(v float64) float64 {
	const grain = 1 << 20
	return math.Round(v*grain) / grain
}

func (c *counter) Next() chunkenc.ValueType {
	if c.read >= len(c.ticks) {
		c.read = len(c.ticks) + 1
		return chunkenc.ValNone
	}
	if scrape := c.ticks[c.read].scrape; scrape != c.scrape {
		c.scrape, c.total, c.last = scrape, c.total+c.last, exact(c.events(scrape))
	}
	c.read++
	return chunkenc.ValFloat
}

// milliseconds keeps go vet from taking Seek for that of an io.Seeker.
type milliseconds = int64

func (c *counter) Seek(ms milliseconds) chunkenc.ValueType {
	for c.read == 0 || c.read > len(c.ticks) || c.AtT() < ms {
		if c.Next() == chunkenc.ValNone {
			return chunkenc.ValNone
		}
	}
	return chunkenc.ValFloat
}

func (c *counter) AtT() int64 { return c.ticks[c.read-1].ms }

func (c *counter) At() (int64, float64) {
	t := c.ticks[c.read-1]
	if t.stale {
		return t.ms, math.Float64frombits(value.StaleNaN)
	}
	return t.ms, c.total + exact(c.last*t.part)
}
