package sim

// A call is one attempt at a step. Its client and its server finish apart, since
// a timeout does not stop the work, and its slot is free once both have.
type call struct {
	// key decides its luck. origin is the key of the server call that made it,
	// and trace is 0 unless it is sampled.
	key, origin, trace uint64
	sent, arrived      int64
	// after is the work left for when its steps are done.
	after   int64
	outcome outcome

	id              int32
	gen             uint32
	parent          callRef
	step, op, link  int32
	from, at        int32
	next            int32
	cursor, pending int32
	attempt, round  int32
	// The sizes of the request, where a mechanism knows it, and of the reply.
	requestBytes, replyBytes int32

	who     requester
	session uint16
	stage   stage
	marks   marks
	// background is set if a mechanism started it, and no client did.
	background bool
	clientDone bool
}

// marks is a set of things that mechanisms have noted about a call.
type marks uint8

type callRef struct {
	id  int32
	gen uint32
}

type stage uint8

const (
	done stage = iota
	travelling
	waiting
	working
	calling
)

const (
	forPick       purpose = 4
	forRequestLeg purpose = 7
	forReplyLeg   purpose = 8
	forBackoff    purpose = 11
)

// newCall may move every call, so pointers to them do not survive it.
func (s *Sim) newCall(step int32, key uint64) *call {
	if len(s.freeCalls) == 0 {
		s.freeCalls = append(s.freeCalls, int32(len(s.calls)))
		s.calls = append(s.calls, call{})
	}
	id := s.freeCalls[len(s.freeCalls)-1]
	s.freeCalls = s.freeCalls[:len(s.freeCalls)-1]
	c := &s.calls[id]
	*c = call{gen: c.gen}
	c.id, c.key, c.sent, c.stage = id, key, s.now, travelling
	c.step, c.op, c.link = step, s.m.Steps[step].Op, s.m.Steps[step].Link
	c.from, c.at = None, None
	c.replyBytes = int32(s.m.Ops[c.op].Bytes)
	return c
}

func (s *Sim) freeIfDone(id int32) {
	if c := &s.calls[id]; c.clientDone && c.stage == done {
		c.gen = (c.gen + 1) & (1<<(32-kindBits) - 1)
		s.freeCalls = append(s.freeCalls, id)
	}
}

func (s *Sim) schedule(kind eventKind, id int32, at int64) {
	s.agenda.push(event{at: at, id: id, tag: s.calls[id].gen<<kindBits | uint32(kind)})
}

// child prepares an attempt at one round of a step of the call parent.
func (s *Sim) child(parent, step, round, attempt int32) int32 {
	salt := uint64(step+1)<<32 | uint64(round)<<16 | uint64(attempt)
	c := s.newCall(step, Mix(s.calls[parent].key, salt))
	p := &s.calls[parent]
	c.parent, c.from, c.origin = callRef{parent, p.gen}, p.at, p.key
	c.trace, c.session, c.who = p.trace, p.session, p.who
	c.round, c.attempt = round, attempt
	return c.id
}

// send starts a call on its way from the client.
func (s *Sim) send(id int32) {
	c := &s.calls[id]
	c.sent = s.now
	l := &s.links[c.link]
	wait, failed := s.connect(c, l)
	if failed != nil {
		c.stage, c.outcome = done, failed
		s.schedule(onReply, id, s.now+wait+50)
		return
	}
	s.limit(id)
	if delay, arrives := l.carry(c, forRequestLeg, 0); arrives {
		s.schedule(onArrive, id, s.now+wait+delay)
	} else {
		c.stage = done
	}
}

// connect finds the instance that serves c, and returns how long that took.
func (s *Sim) connect(c *call, l *link) (wait int64, failed outcome) {
	for _, dial := range l.dial {
		took, failed := dial(c)
		wait += took
		if failed != nil {
			return wait, failed
		}
	}
	if l.pick != nil {
		c.at, failed = l.pick(c)
	} else {
		c.at = s.nodes[s.m.Ops[c.op].Node].pick(c)
	}
	return wait, failed
}

// spread chooses as a plain client does: evenly among the ready instances.
func (s *Sim) spread(c *call) int32 {
	n := &s.m.Nodes[s.m.Ops[c.op].Node]
	if n.Count == 1 {
		return n.First
	}
	return s.anyOf(n.First, n.Count, draw(c.key, forPick))
}

// anyOf chooses among some instances. A call that draws a place with nothing to
// serve it draws again, so adding a replica moves only the calls that go to it.
func (s *Sim) anyOf(first, count int32, luck uint64) int32 {
	choice := int32(below(luck, int64(count)))
	for tries := 4 * count; tries > 0 && !s.instances[first+choice].takesCalls(); tries-- {
		luck = Mix(luck, 1)
		choice = int32(below(luck, int64(count)))
	}
	return s.firstReady(first, count, choice)
}

func (in *instance) takesCalls() bool { return !in.absent && !in.withheld }

// firstReady returns the chosen instance or, if that is not ready, the next that is.
func (s *Sim) firstReady(first, count, choice int32) int32 {
	for range count {
		if in := &s.instances[first+choice]; in.ready && in.takesCalls() {
			break
		}
		choice = (choice + 1) % count
	}
	return first + choice
}
