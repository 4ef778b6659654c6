package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a balancer.
const (
	HotSession Param = firstBalancerParam + iota
	Silence
	IdleTimeout
	HealthCheckPath
	Sticky
	PrimaryWeight
	endOfBalancerParams
)

var balancerParams = map[Param]Def{
	HotSession:      {Name: "hot_session", Form: Share, Scope: OnNode},
	Silence:         {Name: "silence_ms", Scope: OnNode},
	IdleTimeout:     {Name: "IDLE_TIMEOUT_MS", Scope: OnNode, Neutral: 60_000},
	HealthCheckPath: {Name: "HEALTH_CHECK_PATH", Form: Text, Scope: OnNode, Neutral: 1},
	Sticky:          {Name: "STICKY_SESSIONS", Form: Bool, Scope: OnNode},
	PrimaryWeight:   {Name: "WEB_WEIGHT_PRIMARY", Scope: OnNode, Neutral: 50},
}

var (
	noBackend  = &failure{name: "no_backend", text: words{anyone: "no live upstreams"}}
	clientGone = &failure{name: "client_gone", status: "499", retryable: true, text: words{
		anyone: "write timed out: connection closed by peer",
	}}

	saysProbeRefused = &phrase{name: "probe_refused", salt: 64, level: "warn", lines: lines{
		anyone: {"backend {target} marked down: health probe could not connect"},
	}}
	saysProbeNotFound = &phrase{name: "probe_not_found", salt: 65, level: "warn", lines: lines{
		anyone: {"backend {target} marked down: health probe returned status 404"},
	}}

	healthyBackends = newGauge("proxy.backends.healthy", "{backend}", schema.MeasureBackends, schema.Level).
			worseIf(schema.Lower)
)

const (
	forSilence purpose = 6

	probeInterval = 5 * Second
)

// balancers spreads calls over the backends that pass their probes, by weight or by session.
type balancers struct {
	s *Sim
	// backends is how many each instance found healthy.
	backends []int64
}

func newBalancers(m *Model) mechanism { return &balancers{backends: make([]int64, len(m.Instances))} }

func (m *balancers) fork() mechanism { return &balancers{backends: slices.Clone(m.backends)} }

func (m *balancers) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Balancer) {
		n.tick = append(n.tick, m.checkHealth)
		n.scrapeNode = append(n.scrapeNode, m.scrape)
	}
	for l := range s.linkHooksTo(processes...) {
		if l.from == schema.Balancer {
			l.pick, l.timeout = m.pick, IdleTimeout
			backend := s.hooks.ofNodes[l.to]
			backend.conclude = append(backend.conclude, findCut)
		}
	}
}

func (m *balancers) pick(c *call) (int32, outcome) {
	s := m.s
	from, n := &s.instances[c.from], &s.m.Nodes[s.m.Ops[c.op].Node]
	luck := draw(c.key, forPick)
	if from.p.get(Sticky) != 0 {
		luck = Mix(from.key, uint64(c.session))
		// A hot session is one client behind which many users hide.
		if happens(c.key, forSession, from.p.get(HotSession)) {
			luck = s.m.Seed
		}
	}
	choice := weighted(luck, min(from.p.get(PrimaryWeight), 100), n.Count)
	for tries := 4 * n.Count; tries > 0 && !s.instances[n.First+choice].takesCalls(); tries-- {
		luck = Mix(luck, 1)
		choice = weighted(luck, min(from.p.get(PrimaryWeight), 100), n.Count)
	}
	at := s.firstReady(n.First, n.Count, choice)
	if from.p.get(HealthCheckPath) == 0 || !s.instances[at].ready || !s.instances[at].takesCalls() {
		return None, noBackend
	}
	// A kept-alive connection that fell silent for longer than the idle timeout
	// has been half closed, which the backend finds when it answers.
	longest, allowed := from.p.get(Silence), from.p.get(IdleTimeout)
	if longest > allowed && below(draw(c.key, forSilence), longest) > allowed {
		c.marks |= markCut
	}
	return at, nil
}

// weighted gives the first backend the primary's weight, and each other one the rest of 100.
func weighted(luck uint64, primary int64, backends int32) int32 {
	x := below(luck, primary+(100-primary)*int64(backends-1))
	if x < primary || backends == 1 {
		return 0
	}
	return 1 + int32((x-primary)/(100-primary))
}

func findCut(c *call) outcome {
	if c.marks&markCut != 0 {
		return clientGone
	}
	return nil
}

func (m *balancers) checkHealth(i int32) {
	s := m.s
	in := &s.instances[i]
	if s.now%probeInterval != 0 || in.down {
		return
	}
	m.backends[i] = 0
	for _, link := range s.m.Nodes[in.node].Links {
		n := &s.m.Nodes[s.m.Links[link].To]
		for at := n.First; at < n.First+n.Count; at++ {
			backend := &s.instances[at]
			switch {
			case !backend.takesCalls():
			case !backend.ready:
				s.log(i, saysProbeRefused, int64(backend.life))
			case in.p.get(HealthCheckPath) == 0:
				s.log(i, saysProbeNotFound, int64(backend.life))
			default:
				m.backends[i]++
			}
		}
	}
}

func (m *balancers) scrape(r *scraper, node int32) {
	r.put(healthyBackends, float64(m.backends[m.s.m.Nodes[node].First]))
}
