package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of an exporter that reports what did not happen.
const (
	MisreportedErrors Param = firstAudienceParam + iota
	MisreportedTime
	endOfAudienceParams
)

var audienceParams = map[Param]Def{
	MisreportedErrors: {Name: "misreported_errors", Form: Share, Scope: OnOp},
	MisreportedTime:   {Name: "misreported_time", Form: Milli, Scope: OnOp, Neutral: 1000},
}

// An Audience lists, for each trait, the values that requests from outside can have.
type Audience [traitCount][]Segment

// A Segment is one value of a trait.
type Segment struct {
	Name string
	// Share is in thousandths. One with none has only the streams that are its own.
	Share int64
}

var traitKeys = [traitCount]string{schema.KeyZone, schema.KeyTenant, schema.KeyClient, schema.KeySize}

func (a *Audience) describe(traits Traits) map[string]string {
	described := map[string]string{}
	for trait, value := range traits {
		if value != 0 {
			described[traitKeys[trait]] = a[trait][value-1].Name
		}
	}
	return described
}

var (
	completedRatio = newGauge("journey.completed.ratio", "1", schema.MeasureOutcomes, schema.Share).worseIf(schema.Lower)
	completedRate  = newGauge("journey.completed.rate", "{journey}/s", schema.MeasureOutcomes, schema.Rate).worseIf(schema.Lower)
)

// dailySwing is how far demand moves from its mean in a day, in thousandths.
const dailySwing = 220

// audience gives each request its traits, lets demand follow the time of day, and
// measures requests by route and, where they come in, by trait.
type audience struct {
	s *Sim
	// byRoute marks the nodes that are measured by route, and routes is by op.
	byRoute []bool
	routes  []route
	// segments is by node, nil but for entries, and then as segmentAt says.
	segments [][]requestStats
}

type route struct {
	stats                requestStats
	succeeded, completed int64
}

func newAudience(m *Model) mechanism {
	a := &audience{routes: make([]route, len(m.Ops)), segments: make([][]requestStats, len(m.Nodes))}
	for _, stream := range m.Streams {
		a.segments[m.Ops[m.Steps[stream.Step].Op].Node] = make([]requestStats, m.Audience.segmentAt(traitCount, 0))
	}
	for i, n := range m.Nodes {
		hasRoutes := len(n.Ops) > 1 && (n.Kind == schema.Service || n.Kind == schema.Database)
		a.byRoute = append(a.byRoute, hasRoutes || a.segments[i] != nil)
	}
	return a
}

// segmentAt numbers the segments of all traits in turn.
func (a *Audience) segmentAt(trait Trait, index int) int {
	for _, earlier := range a[:trait] {
		index += len(earlier)
	}
	return index
}

func (m *audience) fork() mechanism {
	f := &audience{byRoute: slices.Clone(m.byRoute), routes: slices.Clone(m.routes)}
	for _, stats := range m.segments {
		f.segments = append(f.segments, slices.Clone(stats))
	}
	return f
}

func (m *audience) attach(s *Sim) {
	m.s = s
	s.hooks.demand = append(s.hooks.demand, m.timeOfDay)
	s.hooks.request = append(s.hooks.request, m.identify)
	for n := range s.nodeHooksOf(processes...) {
		n.served = append(n.served, m.count)
		n.scrapeNode = append(n.scrapeNode, m.scrape)
		n.annotate = append(n.annotate, m.annotate)
	}
}

// timeOfDay is a wave of two parabolas, highest at 15:00.
func (m *audience) timeOfDay() int64 {
	const half = 12 * Hour
	sinceMorning := (int64(m.s.m.Clock(m.s.now)) + 15*Hour) % (2 * half)
	x := sinceMorning % half * 1000 / half
	swing := 4 * x * (1000 - x) * dailySwing / million
	if sinceMorning >= half {
		return 1000 - swing
	}
	return 1000 + swing
}

// identify keeps a user's traits from one request to the next, but for the size.
func (m *audience) identify(c *call, stream *Stream) {
	c.who = requester{traits: stream.Traits, user: c.session}
	for trait, segments := range m.s.m.Audience {
		luck := Mix(m.s.m.Seed+uint64(trait), uint64(c.session))
		if Trait(trait) == Size {
			luck = Mix(luck, c.key)
		}
		left := below(luck, 1000)
		for i := 0; i < len(segments) && c.who.traits[trait] == 0; i++ {
			left -= segments[i].Share
			if left < 0 {
				c.who.traits[trait] = uint8(i + 1)
			}
		}
	}
}

func (m *audience) count(c *call, o outcome) {
	node := m.s.instances[c.at].node
	if m.byRoute[node] {
		m.countRoute(c, o)
	}
	if m.segments[node] != nil {
		m.countSegments(c, o)
	}
}

func (m *audience) countRoute(c *call, o outcome) {
	s, r := m.s, &m.routes[c.op]
	if o == nil {
		r.succeeded++
		r.completed += flag(c.marks&markIncomplete == 0)
	}
	if o == nil && happens(c.key, MisreportedErrors.purpose(), s.ofOp(c, MisreportedErrors)) {
		o = internalError
		s.instances[c.at].stats.errors += flag(s.recording())
	}
	r.stats.add((s.now-c.arrived)*s.ofOp(c, MisreportedTime)/1000, o)
}

func (m *audience) countSegments(c *call, o outcome) {
	segments := m.segments[m.s.instances[c.at].node]
	for trait, value := range c.who.traits {
		if value != 0 && c.link == None {
			segments[m.s.m.Audience.segmentAt(Trait(trait), int(value-1))].add(m.s.now-c.arrived, o)
		}
	}
}

func (m *audience) scrape(r *scraper, node int32) {
	if m.byRoute[node] {
		m.scrapeRoutes(r, node)
	}
	if m.segments[node] != nil {
		m.scrapeSegments(r, node)
	}
}

func (m *audience) scrapeRoutes(r *scraper, node int32) {
	model := m.s.m
	for _, op := range model.Nodes[node].Ops {
		counted := &m.routes[op]
		isJourney := slices.ContainsFunc(model.Streams, func(s Stream) bool { return model.Steps[s.Step].Op == op })
		r.putPart(schema.KeyRoute, model.Ops[op].Name, func() {
			r.requests(&counted.stats)
			if isJourney {
				r.put(completedRatio, ratio(counted.completed, counted.succeeded))
				r.put(completedRate, perSecond(counted.completed))
			}
		})
		*counted = route{}
	}
}

func (m *audience) scrapeSegments(r *scraper, node int32) {
	all := &m.s.m.Audience
	for trait, segments := range all {
		for i, segment := range segments {
			stats := &m.segments[node][all.segmentAt(Trait(trait), i)]
			r.putPart(traitKeys[trait], segment.Name, func() { r.requests(stats) })
			*stats = requestStats{}
		}
	}
}

func (m *audience) annotate(r *spanRecord, set func(key, value string)) {
	model := m.s.m
	step := &model.Steps[r.step]
	if r.client {
		return
	}
	now := model.Calendar(r.start)
	for i, f := range model.Flags {
		if f.Name != "" && f.Node == model.Ops[step.Op].Node && f.At <= now {
			state := "off"
			if model.flagIsOn(int32(i+1), r.who, now) {
				state = "on"
			}
			set(schema.KeyFlag+f.Name, state)
		}
	}
	if step.Link != None || r.background {
		return
	}
	for key, value := range model.Audience.describe(r.who.traits) {
		set(key, value)
	}
	if r.outcome == nil && r.marks&markIncomplete == 0 {
		set(schema.KeyResult, "completed")
	} else {
		set(schema.KeyResult, "incomplete")
	}
}
