package sim

import "slices"

// RateLimit is how many calls a node takes each second, or 0 for any number.
const (
	RateLimit Param = firstRateLimitParam + iota
	endOfRateLimitParams
)

var rateLimitParams = map[Param]Def{RateLimit: {Name: "RATE_LIMIT_RPS", Scope: OnNode}}

var rateLimited = &failure{name: "rate_limited", status: "429", text: words{anyone: "too many requests"}}

// rateLimits refuses the calls above a node's limit. Each instance enforces its part.
type rateLimits struct {
	s  *Sim
	of []bucket
}

func newRateLimits(m *Model) mechanism { return &rateLimits{of: make([]bucket, len(m.Instances))} }

func (m *rateLimits) fork() mechanism { return &rateLimits{of: slices.Clone(m.of)} }

func (m *rateLimits) attach(s *Sim) {
	m.s = s
	if !s.used[RateLimit] {
		return
	}
	for n := range s.nodeHooksOf(processes...) {
		n.admit = append(n.admit, m.admit)
	}
}

func (m *rateLimits) admit(c *call) outcome {
	in := &m.s.instances[c.at]
	limit := in.p.get(RateLimit)
	if limit > 0 && !m.of[c.at].try(m.s.now, Second*m.s.nodes[in.node].present/limit, Second) {
		return rateLimited
	}
	return nil
}
