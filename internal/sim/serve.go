package sim

const (
	forWork   purpose = 1
	forTail   purpose = 2
	forError  purpose = 3
	forChance purpose = 10

	// One call in tailOdds is slow for no reason that matters, as in any real system.
	tailOdds = 256
)

// arrive starts the server's side of a call.
func (s *Sim) arrive(id int32) {
	c := &s.calls[id]
	in := &s.instances[c.at]
	c.arrived = s.now
	n := in.hooks
	// One that was on its way when its replica was removed is served all the same.
	gone := in.absent && (in.life == None || s.lives[in.life].Until < c.sent)
	if in.down || in.withheld || gone {
		s.reply(id, refused)
		return
	}
	for _, admit := range n.admit {
		if o := admit(c); o != nil {
			s.finish(id, o)
			return
		}
	}
	n.enter(id)
}

// begin starts the work of a call that has its place.
func (s *Sim) begin(id int32) {
	c := &s.calls[id]
	in, op := &s.instances[c.at], &s.m.Ops[c.op]
	n := in.hooks
	c.stage = working

	j := &s.job
	*j = job{wait: in.p.get(Pause)}
	luck := draw(c.key, forWork)
	if op.Spread == Exponential {
		j.work = exponential(luck, op.Work)
	} else {
		j.work = logNormal(luck, op.Work, op.Spread)
	}
	j.work = j.work * s.ofOp(c, Slowdown) / 1000 * in.effort / 1000
	if luck%tailOdds == 0 && !s.m.Steady {
		j.wait += exponential(draw(c.key, forTail), 4*op.Work)
	}
	if happens(c.key, forError, in.p.get(Errors)+s.ofOp(c, Errors)) {
		c.outcome = internalError
	}
	for _, prepare := range n.prepare {
		prepare(c, j)
	}
	took := j.wait + n.compute(c.at, j.work, j.work*op.CPUShare/100)
	if n.limit != nil {
		took = n.limit(c, took)
	}
	if op.Count > 0 {
		c.after = j.work / 4
	}
	s.schedule(onWorked, id, s.now+took-c.after)
}

func (s *Sim) worked(id int32) {
	if c := &s.calls[id]; c.stage == working {
		c.stage = calling
		s.advance(id)
	}
}

// advance makes a call's next group of steps, or finishes it.
func (s *Sim) advance(id int32) {
	c := &s.calls[id]
	op := &s.m.Ops[c.op]
	for c.cursor < op.Count && c.outcome == nil {
		step := op.First + c.cursor
		if c.pending > 0 && !s.m.Steps[step].Parallel {
			break
		}
		c.cursor++
		if s.makes(c, step) {
			c.pending++
			s.send(s.child(id, step, 0, 0))
			c = &s.calls[id]
		}
	}
	switch {
	case c.pending > 0:
	case c.after > 0:
		s.schedule(onWorked, id, s.now+c.after)
		c.stage, c.after = working, 0
	default:
		s.finish(id, s.conclude(c))
	}
}

// makes reports whether c makes one of its steps.
func (s *Sim) makes(c *call, index int32) bool {
	step := &s.m.Steps[index]
	if step.Chance < million && !happens(c.key+uint64(index), forChance, step.Chance) {
		return false
	}
	for _, skip := range s.links[step.Link].skip {
		if skip(c, index) {
			return false
		}
	}
	return true
}

func (s *Sim) conclude(c *call) outcome {
	for _, conclude := range s.instances[c.at].hooks.conclude {
		if o := conclude(c); o != nil {
			return o
		}
	}
	return c.outcome
}

// finish ends the server's side of a call, and gives up its place.
func (s *Sim) finish(id int32, o outcome) {
	c := &s.calls[id]
	n := s.instances[c.at].hooks
	e := exit{at: c.at, op: c.op, outcome: o, placed: c.stage >= working, background: c.background}
	s.recordServer(c, o)
	for _, served := range n.served {
		served(c, o)
	}
	s.reply(id, o)
	for _, left := range n.left {
		left(e)
	}
}

// reply sends a call's outcome back.
func (s *Sim) reply(id int32, o outcome) {
	c := &s.calls[id]
	c.stage, c.outcome = done, o
	switch {
	case c.clientDone:
		s.freeIfDone(id)
	case c.link == None:
		s.returned(id, o)
	default:
		delay, arrives := s.links[c.link].carry(c, forReplyLeg, int64(c.replyBytes))
		if arrives {
			s.schedule(onReply, id, s.now+delay)
		}
	}
}
