package sim

type stream struct{ count uint64 }

const (
	forSession  purpose = 5
	forSampling purpose = 12
	forGap      purpose = 13
	forBurst    purpose = 21

	// sessions is how many users the requests come from.
	sessions = 5000
)

func (s *Sim) requestKey(i int32) uint64 { return Mix(Mix(s.m.Seed, uint64(i)), s.streams[i].count) }

func (s *Sim) scheduleRequest(i int32) {
	st := &s.m.Streams[i]
	op := &s.ops[s.m.Steps[st.Step].Op]
	rate := st.Rate * s.slicedValue(op, Traffic, requester{traits: st.Traits}, None) / 1000
	rate = rate * s.demand(i) / 1000
	gap := exponential(draw(s.requestKey(i), forGap), 1000*Second/max(rate, 1))
	s.agenda.push(event{at: s.now + gap, id: i, tag: uint32(onRequest)})
}

// demand is the rate of a stream against its usual one, in thousandths. All
// streams drift together, and each has short bursts of its own.
func (s *Sim) demand(i int32) int64 {
	if s.m.Steady {
		return 1000
	}
	level := 1000 + wander(draw(s.m.Seed, forDrift), s.now, 4*Minute)/8
	if happens(Mix(s.m.Seed+uint64(i), uint64(s.now/(10*Second))), forBurst, million/20) {
		level += level / 2
	}
	for _, demand := range s.hooks.demand {
		level = level * demand() / 1000
	}
	return level
}

func (s *Sim) request(i int32) {
	stream := &s.m.Streams[i]
	c := s.newCall(stream.Step, s.requestKey(i))
	s.streams[i].count++
	s.scheduleRequest(i)
	s.totals.Requests++
	if s.detailed() && happens(c.key, forSampling, s.m.Sampling) {
		c.trace = c.key
	}
	c.session = uint16(below(draw(c.key, forSession), sessions))
	for _, request := range s.hooks.request {
		request(c, stream)
	}
	c.at = s.nodes[s.m.Ops[c.op].Node].pick(c)
	s.arrive(c.id)
}
