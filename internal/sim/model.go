package sim

import "github.com/rcabench/rcabench/schema"

// A Model is the fixed structure of a system and its healthy parameters. Its
// parts refer to each other by index. A Sim and its forks share it, so it must
// not change once one has started.
type Model struct {
	Nodes     []Node
	Instances []Instance
	Ops       []Op
	Steps     []Step
	Links     []Link
	Streams   []Stream
	// Quorum lists the nodes of a replicated store, its first leader first.
	Quorum []int32
	// Resolvers are the nodes that answer the whole system's DNS queries.
	Resolvers []int32
	Flags     []Flag
	Senders   []Sender
	Audience  Audience

	Seed uint64
	// Epoch is the wall-clock time of calendar time 0.
	Epoch   schema.Time
	History History
	// Sampling is the share of requests that are traced, in millionths.
	Sampling int64
	// Steady turns off drift, bursts, slow tails and log chatter, which leaves
	// the textbook queueing network.
	Steady bool
	// Optional turns on the optional mechanisms.
	Optional bool
	// Wording, if set, replaces names of series and the words of log lines.
	Wording *Wording
}

// A History is a first stretch in which the calendar runs faster than the
// simulation. Calls, queues and caches go on unbroken, so each point is a true
// sample, and nothing has to warm up again at its end. Changes and all that
// accumulates follow the calendar. It has no traces or logs.
type History struct {
	// Until is the simulated time at which it ends, or 0 if there is none.
	Until int64
	// Pace is how many seconds of the calendar pass in each of its seconds.
	Pace int64
}

// Calendar converts a simulated time to calendar time. They are the same once the
// history has ended, so a calendar time may be negative.
func (m *Model) Calendar(at int64) int64 {
	if at >= m.History.Until {
		return at
	}
	return m.History.Until - (m.History.Until-at)*m.History.Pace
}

// Clock converts a simulated time to the wall-clock time that telemetry shows.
func (m *Model) Clock(at int64) schema.Time { return m.Epoch + schema.Time(m.Calendar(at)) }

// pace is how many seconds of the calendar the latest tick stood for.
func (s *Sim) pace() int64 {
	if s.now <= s.m.History.Until && s.m.History.Until > 0 {
		return s.m.History.Pace
	}
	return 1
}

// used marks the parameters that are other than neutral somewhere.
func (m *Model) used() (used [paramCount]bool) {
	mark := func(all *Params) {
		for p, value := range all {
			used[p] = used[p] || value != neutral[p]
		}
	}
	for i := range m.Nodes {
		mark(m.Nodes[i].Params)
	}
	for i := range m.Ops {
		mark(m.Ops[i].Params)
	}
	for i := range m.Links {
		mark(m.Links[i].Params)
	}
	return used
}

// Owner returns the node that a target belongs to: for a link, the caller.
func (m *Model) Owner(t Target) int32 {
	switch t.Scope {
	case OnInstance:
		return m.Instances[t.Index].Node
	case OnOp:
		return m.Ops[t.Index].Node
	case OnLink:
		return m.Links[t.Index].From
	}
	return t.Index
}

// LinksTo lists the links that lead to a node.
func (m *Model) LinksTo(node int32) []int32 {
	var links []int32
	for i := range m.Links {
		if m.Links[i].To == node {
			links = append(links, int32(i))
		}
	}
	return links
}

// Callers lists the nodes that call a node.
func (m *Model) Callers(node int32) []int32 {
	var callers []int32
	for _, link := range m.LinksTo(node) {
		callers = append(callers, m.Links[link].From)
	}
	return callers
}

// None is the index of a part that is not there.
const None = -1

// A Node is a set of like instances. A host is a node with one instance.
type Node struct {
	Name string
	Kind schema.NodeKind
	// Its instances are those from First to First+Count-1. The last Spare of them
	// do not exist at first.
	First, Count, Spare int32
	// Ops are the endpoints that can be called, and Links its outgoing links.
	Ops, Links []int32
	// Software picks the manner of its logs.
	Software string
	// Team, Namespace and, for a host, Zone only describe it.
	Team, Namespace, Zone string
	// Releases are what it is to run: first the one that it starts with, if it has any.
	Releases []Release
	// Silent lists the signals that it does not send.
	Silent []schema.Signal
	// Settings are the parameters that it shows, and Texts the working values of
	// those that are text.
	Settings []Param
	Texts    map[Param]string
	Params   *Params
}

// A Release is a version of a node, and when it is rolled out. Each holds those before
// it. Changes can be limited to the instances that run it: see Slice.
type Release struct {
	// Hash names its replica set, and Origin is the id of the change that brings it.
	Version, Hash, Origin string
	// From At, one instance after another gets it, each Gap later. From Until, unless
	// that is 0, they lose it in the same way. These are calendar times.
	At, Gap, Until int64
	// Canary limits it to the first instance.
	Canary bool
}

// MaxReleases is how many releases a node can have.
const MaxReleases = 64

// An Instance is the place of one replica, and what first runs there.
type Instance struct {
	Name, Version string
	Node          int32
	// Host is the instance of the host that it runs on, or None.
	Host int32
}

// An Op is an endpoint: its own work, then its steps.
type Op struct {
	Name string
	Node int32
	// Work is the median of a log-normal time whose sigma is Spread thousandths
	// or, if Spread is Exponential, the mean of an exponential one.
	Work, Spread int64
	// CPUShare is the part of the work that needs a processor, in percent.
	CPUShare int64
	// Bytes is the size of a reply.
	Bytes int64
	// Its steps are those from First to First+Count-1.
	First, Count int32
	// Write is set for a query that changes data.
	Write bool
	// Deliver is, for a queue's topic, the step that consumes a message; else None.
	Deliver int32
	// Setting, if it has a key, is the one parameter that the op shows.
	Setting OpSetting
	Params  *Params
}

// An OpSetting shows a parameter of an op among the settings of its node.
type OpSetting struct {
	Key   string
	Param Param
}

// Exponential is the Spread of an exponentially distributed work time.
const Exponential = -1

// A Step is a call that an op makes.
type Step struct {
	Op int32
	// Link is None for a request from outside and for a queue's delivery.
	Link int32
	// Chance is in millionths. Times is how often it is made, in sequence.
	Chance, Times int64
	// Parallel starts it together with the step before it.
	Parallel bool
	// Optional lets the op succeed when the call fails.
	Optional bool
	// OnMiss makes it only if the op's last cache look-up did not hit.
	OnMiss bool
}

// A Link carries all calls from one node to another.
type Link struct {
	From, To int32
	Params   *Params
}

// A Stream is a Poisson flow of requests from outside.
type Stream struct {
	Step int32
	// Rate is in requests per thousand seconds.
	Rate int64
	// Traits are those that all of its requests have.
	Traits Traits
}
