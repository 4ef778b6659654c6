package sim

// senders marks the requests that meet a Sender, and passes the mark up with their replies.
type senders struct{ s *Sim }

func newSenders(*Model) mechanism { return &senders{} }

func (m *senders) fork() mechanism { return &senders{} }

func (m *senders) attach(s *Sim) {
	m.s = s
	if len(s.m.Senders) == 0 {
		return
	}
	for n := range s.nodeHooksOf(processes...) {
		n.prepare = append(n.prepare, m.mark)
	}
	for l := range s.linkHooksTo(processes...) {
		l.join = append(l.join, handBack)
	}
}

func (m *senders) mark(c *call, _ *job) {
	s := m.s
	for i := range s.m.Senders {
		from := &s.m.Senders[i]
		isHere := from.Node == s.instances[c.at].node && (from.Instance == None || from.Instance == c.at)
		if isHere && s.inSlice(&from.Only, c.who, c.at) {
			c.who.carries |= 1 << i
		}
	}
}

func handBack(parent, c *call, o outcome) outcome {
	parent.who.carries |= c.who.carries
	return o
}
