package sim

// Nearly every call returns long before its timeout. To keep those timeouts off
// the agenda, new calls are listed, and watchDelay later the few that are still
// open get theirs.
const watchDelay = 200 * Millisecond

// limit sees to it that a call times out.
func (s *Sim) limit(id int32) {
	c := &s.calls[id]
	if timeout := s.timeout(c); timeout <= watchDelay {
		s.schedule(onTimeout, id, s.now+timeout)
		return
	}
	if len(s.unwatched) == 0 {
		s.agenda.push(event{at: s.now + watchDelay, tag: uint32(onWatch)})
	}
	s.unwatched = append(s.unwatched, callRef{id, c.gen})
}

func (s *Sim) watch() {
	for _, ref := range s.unwatched {
		if c := &s.calls[ref.id]; c.gen == ref.gen && !c.clientDone {
			s.schedule(onTimeout, ref.id, max(s.now, c.sent+s.timeout(c)))
		}
	}
	s.unwatched = s.unwatched[:0]
}

func (s *Sim) timeout(c *call) int64 {
	if c.background {
		return s.instances[c.at].hooks.timeout(c)
	}
	return s.instances[c.from].p.get(s.links[c.link].timeout) * Millisecond
}

const (
	backoff    = 25 * Millisecond
	maxRetries = 20
)

// returned ends the client's side of a call: it tries again, makes the step's
// next round, or lets the caller go on.
func (s *Sim) returned(id int32, o outcome) {
	c := &s.calls[id]
	if c.clientDone {
		return
	}
	c.clientDone = true
	if c.from == None {
		s.settle(c, o)
		return
	}
	l := &s.links[c.link]
	s.recordClient(c, l, o)
	for _, returned := range l.returned {
		returned(c, o)
	}
	s.freeIfDone(id)

	// The slot of c may be free, but stays as it is until the next call is made.
	parent, step := &s.calls[c.parent.id], &s.m.Steps[c.step]
	switch {
	case parent.gen != c.parent.gen || parent.stage != calling:
	case o != nil && o.retryable && int64(c.attempt) < min(s.instances[c.from].p.get(MaxRetries), maxRetries):
		wait := backoff/2 + below(draw(c.key, forBackoff), backoff)
		s.schedule(onSend, s.child(parent.id, c.step, c.round, c.attempt+1), s.now+wait)
	case o == nil && int64(c.round+1) < step.Times*s.ofLink(c, Repeat):
		s.send(s.child(parent.id, c.step, c.round+1, 0))
	default:
		for _, join := range l.join {
			o = join(parent, c, o)
		}
		if o != nil && !step.Optional {
			parent.outcome = dependencyFailed
		}
		parent.pending--
		if parent.pending == 0 {
			s.advance(parent.id)
		}
	}
}

// settle ends a call that has no caller: a request from outside, or one in the background.
func (s *Sim) settle(c *call, o outcome) {
	switch {
	case c.background:
		s.instances[c.at].hooks.settle(c, o)
	case o == nil:
		s.totals.Succeeded++
	default:
		s.totals.Failed++
	}
	s.freeIfDone(c.id)
}
