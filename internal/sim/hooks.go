package sim

import (
	"iter"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// A mechanism is one way in which a system behaves. It owns its parameters, its
// state, its outcomes, its log lines and its series.
type mechanism interface {
	// attach adds its hooks to s. It is called for a new Sim, for each fork, and afresh
	// whenever Sim.used grows.
	attach(s *Sim)
	// fork returns a copy that shares nothing mutable.
	fork() mechanism
}

// A blueprint describes a mechanism.
type blueprint struct {
	params map[Param]Def
	build  func(*Model) mechanism
	// An optional mechanism runs only in a model that asks for it.
	optional bool
}

// Hooks of one sort run in the order of the blueprints. One that is handed a *call
// must not make a call, which could move it.

// hooks concern the whole system.
type hooks struct {
	// raise may add to parameters, with Sim.raise, whenever the layers are applied.
	raise []func()
	// tick runs each second, before any instance's.
	tick []func()
	// tickEach runs each second for every instance, hosts too, before its node's hooks.
	tickEach []func(i int32)
	// demand scales the traffic from outside, in thousandths.
	demand []func() int64
	// request sees a request from outside before it is routed.
	request []func(c *call, stream *Stream)
	// undone sees an operator take back a listed change.
	undone []func(id string)

	// Like nodes and links share their hooks, which so stay in the processor's cache. A
	// hook that is for some of them only looks at which it was called for.
	ofNodes map[schema.NodeKind]*nodeHooks
	ofLinks map[ends]*linkHooks
}

// ends are the kinds of node that a link joins.
type ends struct{ from, to schema.NodeKind }

// nodeHooks concern the instances of one kind of node, and the calls that they serve.
// They are listed in the order in which a call meets them.
type nodeHooks struct {
	// protocol starts the names of its request series.
	protocol string
	// pick chooses the instance for a client that has no way of its own.
	pick func(c *call) int32
	// admit may refuse a call before it takes a place.
	admit []func(c *call) outcome
	// enter leads to Sim.begin, now or later, or to Sim.finish.
	enter func(id int32)
	// prepare adds to a call's job, and may decide its outcome.
	prepare []func(c *call, j *job)
	// compute returns how long some work takes, of which cpu needs a processor.
	compute func(i int32, work, cpu int64) int64
	// limit may cut short a job that would take so long.
	limit func(c *call, took int64) int64
	// conclude may fail a call that has made all of its steps.
	conclude []func(c *call) outcome
	// served sees a call before its reply leaves, and left after.
	served []func(c *call, o outcome)
	left   []func(e exit)
	// timeout and settle belong to the mechanism that starts background calls here.
	timeout func(c *call) int64
	settle  func(c *call, o outcome)

	// tickAwake runs each second for an instance that runs, and then tick for all.
	tickAwake, tick []func(i int32)
	// stop sees a process end, and renew drops what it had accumulated.
	stop, renew []func(i int32)
	// holds is the memory in kB that a mechanism keeps in an instance.
	holds []func(i int32) int64

	// The series of the node, of its calls as a whole, and of each instance.
	scrapeNode, scrapeCalls []func(r *scraper, node int32)
	scrapeInstance          []func(r *scraper, i int32)
	// annotate adds attributes to a span of a call to this node.
	annotate []func(r *spanRecord, set func(key, value string))
}

// linkHooks concern the calls from one kind of node to another.
type linkHooks struct {
	ends
	// skip may leave out a step of the call parent.
	skip []func(parent *call, step int32) bool
	// dial may delay or fail a call before it leaves.
	dial []func(c *call) (wait int64, o outcome)
	// pick, if set, chooses the instance instead of the callee's own pick.
	pick func(c *call) (int32, outcome)
	// timeout is the caller's setting that limits a call, in milliseconds.
	timeout Param
	// carry returns how long one leg takes, and whether it arrives at all.
	carry func(c *call, leg purpose, bytes int64) (delay int64, arrives bool)
	// returned sees each attempt end at the client.
	returned []func(c *call, o outcome)
	// join sees the last attempt of a step, and returns the outcome that counts.
	join []func(parent, c *call, o outcome) outcome

	scrape []func(r *scraper, link int32)
}

// A job is what a call asks of its instance, in microseconds.
type job struct {
	work, wait     int64
	diskOperations int64
}

// An exit tells of a call whose server is done with it.
type exit struct {
	at, op             int32
	outcome            outcome
	placed, background bool
}

// attach gives every part its plain behaviour, and lets each mechanism add to it.
func (s *Sim) attach() {
	s.hooks = hooks{ofNodes: map[schema.NodeKind]*nodeHooks{}, ofLinks: map[ends]*linkHooks{}}
	for i := range s.nodes {
		kind := s.m.Nodes[i].Kind
		if s.hooks.ofNodes[kind] == nil {
			s.hooks.ofNodes[kind] = &nodeHooks{protocol: "http", pick: s.spread, enter: s.begin}
		}
		s.nodes[i].nodeHooks = s.hooks.ofNodes[kind]
	}
	for i := range s.instances {
		s.instances[i].hooks = s.nodes[s.instances[i].node].nodeHooks
	}
	for i, l := range s.m.Links {
		kinds := ends{s.m.Nodes[l.From].Kind, s.m.Nodes[l.To].Kind}
		if s.hooks.ofLinks[kinds] == nil {
			s.hooks.ofLinks[kinds] = &linkHooks{ends: kinds, timeout: Timeout}
		}
		s.links[i].linkHooks = s.hooks.ofLinks[kinds]
	}
	for _, m := range s.mechanisms {
		m.attach(s)
	}
}

// processes are the kinds of node whose instances serve calls.
var processes = []schema.NodeKind{
	schema.Service, schema.Balancer, schema.Cache, schema.Database, schema.Queue, schema.ThirdParty,
}

// nodeHooksOf yields the hooks of some kinds of node, in no fixed order, for a mechanism
// to add to.
func (s *Sim) nodeHooksOf(kinds ...schema.NodeKind) iter.Seq[*nodeHooks] {
	return func(yield func(*nodeHooks) bool) {
		for kind, hooks := range s.hooks.ofNodes {
			if slices.Contains(kinds, kind) && !yield(hooks) {
				return
			}
		}
	}
}

// linkHooksTo yields the hooks of the links that lead to some kinds of node, likewise.
func (s *Sim) linkHooksTo(kinds ...schema.NodeKind) iter.Seq[*linkHooks] {
	return func(yield func(*linkHooks) bool) {
		for _, hooks := range s.hooks.ofLinks {
			if slices.Contains(kinds, hooks.to) && !yield(hooks) {
				return
			}
		}
	}
}

// nodesOf yields the nodes of a kind.
func (s *Sim) nodesOf(kind schema.NodeKind) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := range s.m.Nodes {
			if s.m.Nodes[i].Kind == kind && !yield(int32(i)) {
				return
			}
		}
	}
}

// perCall holds a mechanism's own state for each call under way.
type perCall[T any] []callSlot[T]

type callSlot[T any] struct {
	gen   uint32
	state T
}

// of returns the state of c, which starts as zero.
func (p *perCall[T]) of(c *call) *T {
	for int(c.id) >= len(*p) {
		*p = append(*p, callSlot[T]{})
	}
	slot := &(*p)[c.id]
	if slot.gen != c.gen {
		*slot = callSlot[T]{gen: c.gen}
	}
	return &slot.state
}
