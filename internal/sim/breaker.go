package sim

import "slices"

// BreakerThreshold is the percentage of failures at which a caller's breakers open,
// or 0 if it has none.
const (
	BreakerThreshold Param = firstBreakerParam + iota
	endOfBreakerParams
)

var breakerParams = map[Param]Def{BreakerThreshold: {Name: "BREAKER_THRESHOLD_PERCENT", Scope: OnNode}}

var (
	breakerOpen = &failure{name: "breaker_open", text: words{anyone: "call not permitted, circuit is open"}}

	saysBreakerOpened = &phrase{name: "breaker_opened", level: "warn", lines: lines{
		anyone: {"circuit breaker opened for {peer}, next probe in 5s"},
	}}
)

const (
	breakerBatch = 25
	breakerRest  = 5 * Second
)

// breakers stops the calls on a link for a while once too many of the last batch
// have failed.
type breakers struct {
	s  *Sim
	of []breaker
}

type breaker struct{ calls, failures, openUntil int64 }

func newBreakers(m *Model) mechanism { return &breakers{of: make([]breaker, len(m.Links))} }

func (m *breakers) fork() mechanism { return &breakers{of: slices.Clone(m.of)} }

func (m *breakers) attach(s *Sim) {
	m.s = s
	if !s.used[BreakerThreshold] {
		return
	}
	for l := range s.linkHooksTo(processes...) {
		l.dial = append(l.dial, m.dial)
		l.returned = append(l.returned, m.count)
	}
}

func (m *breakers) dial(c *call) (int64, outcome) {
	if m.s.now < m.of[c.link].openUntil {
		return 0, breakerOpen
	}
	return 0, nil
}

func (m *breakers) count(c *call, o outcome) {
	s, b := m.s, &m.of[c.link]
	threshold := s.instances[c.from].p.get(BreakerThreshold)
	if threshold == 0 || s.now < b.openUntil {
		return
	}
	b.calls++
	if o != nil {
		b.failures++
	}
	switch {
	case b.failures*100 >= threshold*breakerBatch:
		*b = breaker{openUntil: s.now + breakerRest}
		s.logCall(c.from, saysBreakerOpened, c, nil, 0)
	case b.calls == breakerBatch:
		*b = breaker{}
	}
}
