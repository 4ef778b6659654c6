// Package sim is a discrete-event simulation of a system of services.
//
// It knows mechanisms and nothing of faults: a change alters one parameter, and
// whatever follows comes from pools, queues, timeouts and retries. Its state is
// plain data, so a copy is a fork, and its arithmetic is on integers, so a seed
// gives the same run on every processor.
//
// The core moves calls between instances, and knows no mechanism by name. Each
// mechanism has a file, and joins in through the hooks in hooks.go.
package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Times are microseconds of simulated time.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute

	// ScrapeInterval is the time that one point of a series covers.
	ScrapeInterval = 15 * Second
	// Warmup is how long the system runs before anything is recorded.
	Warmup = 30 * Second
)

// A Sim is a running system. It is not safe for concurrent use, but its forks
// are independent of it.
type Sim struct {
	m      *Model
	now    int64
	agenda agenda

	calls     []call
	freeCalls []int32
	unwatched []callRef
	// job is the work of the call that is beginning.
	job job

	instances []instance
	nodes     []node
	ops       []holder
	links     []link
	streams   []stream
	layers    []layer
	// raised lists the parameters that mechanisms have added to, until the next tick.
	raised []Setting
	// used marks the parameters that are, were or may yet be other than neutral somewhere.
	// A mechanism need not see the calls until one of its own is.
	used [paramCount]bool

	mechanisms []mechanism
	hooks      hooks

	records
	totals Totals
}

// Totals counts what has happened since time 0.
type Totals struct {
	// Requests came from outside. Each ends as Succeeded or Failed.
	Requests, Succeeded, Failed int64
	// Calls were served by an instance while telemetry was being recorded.
	Calls int64
}

// A node holds what its instances share.
type node struct {
	*nodeHooks
	// present counts the instances that exist.
	present int64
}

// A link carries the calls from one node to another.
type link struct {
	*linkHooks
	holder
	// Since the last scrape.
	retries int64
	stats   requestStats
}

// New starts a healthy system at time 0.
func New(m *Model) *Sim {
	s := &Sim{
		m:       m,
		nodes:   make([]node, len(m.Nodes)),
		streams: make([]stream, len(m.Streams)),
	}
	for i := range int32(len(m.Instances)) {
		s.instances = append(s.instances, newInstance(m, i))
	}
	for _, op := range m.Ops {
		s.ops = append(s.ops, holder{p: valuesOf(op.Params)})
	}
	for _, l := range m.Links {
		s.links = append(s.links, link{holder: holder{p: valuesOf(l.Params)}})
	}
	for _, b := range blueprints {
		if !b.optional || m.Optional {
			s.mechanisms = append(s.mechanisms, b.build(m))
		}
	}
	s.used = m.used()
	s.attach()
	s.createFirst()
	s.tick()
	for i := range m.Streams {
		s.scheduleRequest(int32(i))
	}
	return s
}

// Fork returns a copy that goes its own way from here.
func (s *Sim) Fork() *Sim {
	f := *s
	f.agenda = slices.Clone(s.agenda)
	f.calls = slices.Clone(s.calls)
	f.freeCalls = slices.Clone(s.freeCalls)
	f.unwatched = slices.Clone(s.unwatched)
	f.nodes = slices.Clone(s.nodes)
	f.streams = slices.Clone(s.streams)
	f.layers = slices.Clone(s.layers)
	f.raised = slices.Clone(s.raised)
	f.records = s.records.fork() //nolint:staticcheck // s.fork() would read as a fork of all of s.

	f.instances = slices.Clone(s.instances)
	for i := range f.instances {
		f.instances[i].p = s.instances[i].p.clone()
		f.instances[i].logged = slices.Clone(s.instances[i].logged)
	}
	f.ops = slices.Clone(s.ops)
	for i := range f.ops {
		f.ops[i] = s.ops[i].clone()
	}
	f.links = slices.Clone(s.links)
	for i := range f.links {
		f.links[i].holder = s.links[i].clone()
	}
	f.mechanisms = make([]mechanism, len(s.mechanisms))
	for i, original := range s.mechanisms {
		f.mechanisms[i] = original.fork()
	}
	f.attach()
	return &f
}

// Model returns the system's structure.
func (s *Sim) Model() *Model { return s.m }

// Now returns the simulated time.
func (s *Sim) Now() int64 { return s.now }

// Totals returns the counts so far.
func (s *Sim) Totals() Totals { return s.totals }

// Run advances to the given time, and includes what happens at it.
func (s *Sim) Run(until int64) {
	for s.agenda[0].at <= until {
		e := s.agenda.pop()
		s.now = e.at
		kind := eventKind(e.tag & (1<<kindBits - 1))
		if kind >= onSend && s.calls[e.id].gen != e.tag>>kindBits {
			continue
		}
		switch kind {
		case onTick:
			s.tick()
		case onRequest:
			s.request(e.id)
		case onWatch:
			s.watch()
		case onSend:
			s.send(e.id)
		case onArrive:
			s.arrive(e.id)
		case onWorked:
			s.worked(e.id)
		case onReply:
			s.returned(e.id, s.calls[e.id].outcome)
		case onTimeout:
			s.returned(e.id, timedOut)
		}
	}
	s.now = max(s.now, until)
}

// tick does, once a second, all that does not follow from a single call.
func (s *Sim) tick() {
	s.agenda.push(event{at: s.now + Second, tag: uint32(onTick)})
	if s.now%ScrapeInterval == 0 && s.now > 0 {
		s.scrape()
	}
	s.applyLayers()
	for _, tick := range s.hooks.tick {
		tick()
	}
	for i := range int32(len(s.instances)) {
		for _, tick := range s.hooks.tickEach {
			tick(i)
		}
		in := &s.instances[i]
		if in.kind == schema.Host || in.absent {
			continue
		}
		s.tickProcess(i)
		for _, tick := range in.hooks.tick {
			tick(i)
		}
	}
}

// wanderOf is an instance's own smooth random curve for a purpose.
func (s *Sim) wanderOf(in *instance, p purpose, period int64) int64 {
	if s.m.Steady {
		return 0
	}
	return wander(draw(in.key, p), s.now, period)
}
