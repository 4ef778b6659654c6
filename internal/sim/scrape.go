package sim

import (
	"math"

	"github.com/rcabench/rcabench/schema"
)

// A Gauge is something that can be measured.
type Gauge struct {
	// Name is the one that it has unless the model's wording gives another.
	Name, Unit string
	schema.Meaning
}

// newGauge describes something of which more is worse.
func newGauge(name, unit string, measure schema.Measure, statistic schema.Statistic) Gauge {
	return Gauge{name, unit, schema.Meaning{Measure: measure, Statistic: statistic, Worse: schema.Higher}}
}

// worseIf returns g with another direction, or with none.
func (g Gauge) worseIf(d schema.Direction) Gauge {
	g.Worse = d
	return g
}

// A SeriesInfo says what one column of the frames measures.
type SeriesInfo struct {
	Gauge
	Node int32
	// Instance is None for the whole node, and Link None but on the client side.
	Instance, Link int32
	// Key and Value are set if it covers a part of the node's requests.
	Key, Value string
}

// Whole reports whether the series is about its node as a whole.
func (info *SeriesInfo) Whole() bool {
	return info.Instance == None && info.Link == None && info.Key == ""
}

// Series describes the columns of the frames.
func (s *Sim) Series() []SeriesInfo { return s.series }

// Frames returns one row of values for each scrape so far, in which NaN is a
// point that was not measured. They are read-only.
func (s *Sim) Frames() [][]float64 { return s.frames }

// FrameTime returns when a frame was scraped.
func FrameTime(frame int) int64 { return Warmup + int64(frame+1)*ScrapeInterval }

// FramesUntil is how many frames have been scraped by a time.
func FramesUntil(at int64) int { return int((at - Warmup) / ScrapeInterval) }

// The gauges of the core. Those whose names start with a dot follow a protocol and a side.
var (
	requestRate = newGauge(".request.rate", "{request}/s", schema.MeasureRequests, schema.Rate).worseIf("")
	errorRatio  = newGauge(".request.error_ratio", "1", schema.MeasureErrors, schema.Share)
	durationP50 = newGauge(".request.duration.p50", "s", schema.MeasureLatency, schema.P50)
	durationP95 = newGauge(".request.duration.p95", "s", schema.MeasureLatency, schema.P95)
	durationP99 = newGauge(".request.duration.p99", "s", schema.MeasureLatency, schema.P99)
	retryRate   = newGauge(".retries", "{retry}/s", schema.MeasureRetries, schema.Rate)
	instanceUp  = newGauge("up", "{instance}", schema.MeasureUp, schema.Level).worseIf(schema.Lower)
	restarts    = newGauge("k8s.container.restarts", "{restart}", schema.MeasureRestarts, schema.Total)
)

// A scraper fills a frame. Every scrape visits the same series in the same
// order, so only the first needs to describe them.
type scraper struct {
	s     *Sim
	frame []float64
	first bool
	// at is what is being measured, and absent whether it is not running.
	at     SeriesInfo
	absent bool
	// protocol is that of the callee, for the series of requests.
	protocol string
}

func (r *scraper) put(g Gauge, value float64) {
	if r.first {
		r.describe(g)
	}
	if r.absent {
		value = math.NaN()
	}
	r.frame = append(r.frame, value)
}

// putPart labels what put puts as being about one part of the node.
func (r *scraper) putPart(key, value string, put func()) {
	r.at.Key, r.at.Value = key, value
	put()
	r.at.Key, r.at.Value = "", ""
}

func (r *scraper) describe(g Gauge) {
	switch {
	case g.Name[0] != '.':
	case r.at.Link == None:
		g.Name = r.protocol + ".server" + g.Name
	default:
		g.Name = r.protocol + ".client" + g.Name
	}
	r.at.Gauge = g
	r.s.series = append(r.s.series, r.at)
}

func (s *Sim) scrape() {
	r := &scraper{s: s, frame: make([]float64, 0, len(s.series))}
	r.first = len(s.frames) == 0 && s.now > Warmup
	for i := range int32(len(s.nodes)) {
		r.node(i)
	}
	for i := range s.instances {
		in := &s.instances[i]
		in.stats, in.logged = requestStats{}, in.logged[:0]
		in.diskOperations, in.netBytes, in.drops = 0, 0, 0
	}
	for i := range s.links {
		s.links[i].stats, s.links[i].retries = requestStats{}, 0
	}
	if s.now > Warmup {
		s.frames = append(s.frames, r.frame)
		s.tallies = append(s.tallies, s.totals)
	}
}

// requests puts the rate, the errors and the p95, and returns all the quantiles.
func (r *scraper) requests(stats *requestStats) (p50, p99 float64) {
	q := stats.quantiles()
	r.put(requestRate, perSecond(stats.count))
	r.put(errorRatio, ratio(stats.errors, stats.count))
	r.put(durationP95, q[1])
	return q[0], q[2]
}

func (r *scraper) node(index int32) {
	s := r.s
	n, hooks := &s.m.Nodes[index], &s.nodes[index]
	r.at = SeriesInfo{Node: index, Instance: None, Link: None}
	r.absent, r.protocol = false, hooks.protocol
	if n.Kind != schema.Host {
		r.served(n)
	}
	for _, scrape := range hooks.scrapeNode {
		scrape(r, index)
	}
	if n.Kind == schema.Host {
		return
	}
	for _, link := range n.Links {
		r.link(link)
	}
	r.at.Link, r.protocol = None, hooks.protocol
	for _, scrape := range hooks.scrapeCalls {
		scrape(r, index)
	}
	for i := n.First; i < n.First+n.Count; i++ {
		r.instance(i)
	}
}

// served puts the requests of all of a node's instances together.
func (r *scraper) served(n *Node) {
	var all requestStats
	r.absent = true
	for i := n.First; i < n.First+n.Count; i++ {
		in := &r.s.instances[i]
		all.merge(&in.stats)
		r.absent = r.absent && (in.down || in.absent)
	}
	p50, p99 := r.requests(&all)
	r.put(durationP50, p50)
	r.put(durationP99, p99)
}

func (r *scraper) link(index int32) {
	l := &r.s.links[index]
	r.at.Link, r.protocol = index, r.s.nodes[r.s.m.Links[index].To].protocol
	p50, _ := r.requests(&l.stats)
	r.put(durationP50, p50)
	r.put(retryRate, perSecond(l.retries))
	for _, scrape := range l.scrape {
		scrape(r, index)
	}
}

func (r *scraper) instance(i int32) {
	in := &r.s.instances[i]
	r.at.Instance, r.absent = i, in.absent
	r.put(instanceUp, float64(flag(!in.down)))
	r.put(restarts, float64(in.restarts))
	r.absent = in.absent || in.down
	if r.s.m.Nodes[in.node].Count > 1 {
		r.requests(&in.stats)
	}
	for _, scrape := range in.hooks.scrapeInstance {
		scrape(r, i)
	}
}
