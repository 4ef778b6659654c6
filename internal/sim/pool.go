package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of pools.
const (
	Held Param = firstPoolParam + iota
	MaxWorkers
	MaxConnections
	PoolSize
	endOfPoolParams
)

var poolParams = map[Param]Def{
	Held:           {Name: "held", Scope: onProcess},
	MaxWorkers:     {Name: "MAX_WORKERS", Scope: OnNode, Neutral: 1024},
	MaxConnections: {Name: "MAX_CONNECTIONS", Scope: OnNode, Neutral: 4096},
	PoolSize:       {Name: "DB_POOL_SIZE", Scope: OnNode, Neutral: 100},
}

// PoolParam returns the setting that sizes the pool of a kind of node.
func PoolParam(kind schema.NodeKind) Param {
	switch kind {
	case schema.Balancer:
		return MaxConnections
	case schema.Database:
		return PoolSize
	}
	return MaxWorkers
}

var (
	overloaded = &failure{name: "overloaded", status: "503", retryable: true, text: words{
		"database": "sorry, too many clients already",
		anyone:     "request queue is full",
	}}
	poolTimedOut = &failure{name: "pool_timed_out", status: "503", retryable: true, text: words{
		"database": "timed out waiting for a free connection",
		anyone:     "timed out waiting for a worker",
	}}
	connectionLimit = &failure{name: "connection_limit", status: "503", text: words{
		anyone: "no free connections, request dropped",
	}}

	saysPoolBusy = &phrase{name: "pool_busy", salt: 62, level: "warn", lines: lines{
		"database": {"all connections in use, {n} clients waiting"},
		anyone:     {"all workers are busy, {n} requests queued"},
	}}

	workerUse      = newGauge("process.workers.utilization", "1", schema.MeasureWorkers, schema.Share)
	workerWait     = newGauge("process.workers.wait_time", "s", schema.MeasureWorkerWait, schema.Mean)
	proxyUse       = newGauge("proxy.connections.utilization", "1", schema.MeasureConnections, schema.Share)
	connectionUse  = newGauge("db.connections.utilization", "1", schema.MeasureConnections, schema.Share)
	connectionWait = newGauge("db.connections.wait_time", "s", schema.MeasureConnectionWait, schema.Mean)
)

const (
	forHeld purpose = 20

	maxWaiting = 256
	maxWait    = 5 * Second
)

// pools makes a call wait for one of its instance's workers or connections.
type pools struct {
	s  *Sim
	of []pool
}

// A pool has some places that are always held by long-lived work that is not simulated
// call by call: idle keep-alives, open sessions, background jobs.
type pool struct {
	size, held, busy int64
	// The calls that wait, oldest first, linked through call.next.
	head, tail int32
	waiting    int64
	// Since the last scrape.
	waited, admitted int64
}

func (p *pool) hasRoom() bool { return p.busy+p.held < p.size }

func newPools(m *Model) mechanism {
	return &pools{of: slices.Repeat([]pool{{head: None}}, len(m.Instances))}
}

func (m *pools) fork() mechanism { return &pools{of: slices.Clone(m.of)} }

func (m *pools) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(processes...) {
		n.enter = m.acquire
		n.left = append(n.left, m.release)
		n.tick = append(n.tick, m.tick)
		n.stop = append(n.stop, m.stop)
		n.scrapeInstance = append(n.scrapeInstance, m.scrape)
	}
}

func (m *pools) acquire(id int32) {
	s := m.s
	c := &s.calls[id]
	p := &m.of[c.at]
	switch {
	case p.hasRoom():
		p.busy++
		p.admitted++
		m.count(c.at)
		s.begin(id)
	case s.instances[c.at].kind == schema.Balancer:
		s.finish(id, connectionLimit)
	case p.waiting >= maxWaiting:
		s.finish(id, overloaded)
	default:
		c.stage, c.next = waiting, None
		if p.head == None {
			p.head = id
		} else {
			s.calls[p.tail].next = id
		}
		p.tail = id
		p.waiting++
		m.count(c.at)
	}
}

// count tells the other mechanisms what is taken.
func (m *pools) count(i int32) {
	in, p := &m.s.instances[i], &m.of[i]
	in.places, in.connections = p.busy+p.waiting, p.busy+p.held
}

func (m *pools) release(e exit) {
	if e.placed && !e.background {
		m.of[e.at].busy--
		m.serveWaiting(e.at)
	}
}

func (m *pools) serveWaiting(i int32) {
	p := &m.of[i]
	for p.head != None && p.hasRoom() {
		p.busy++
		m.s.begin(m.nextWaiting(p))
	}
	m.count(i)
}

func (m *pools) nextWaiting(p *pool) int32 {
	c := &m.s.calls[p.head]
	p.head = c.next
	p.waiting--
	p.admitted++
	p.waited += m.s.now - c.arrived
	return c.id
}

// heldNow varies by a sixth around the parameter.
func (s *Sim) heldNow(in *instance) int64 {
	return (in.p.get(Held)*(6000+s.wanderOf(in, forHeld, 4*Second)) + 3000) / 6000
}

func (m *pools) tick(i int32) {
	s := m.s
	in, p := &s.instances[i], &m.of[i]
	p.size = in.p.get(PoolParam(in.kind))
	if in.kind != schema.Queue {
		p.held = min(s.heldNow(in), p.size)
	}
	for p.head != None && s.now-s.calls[p.head].arrived >= maxWait {
		s.finish(m.nextWaiting(p), poolTimedOut)
	}
	m.serveWaiting(i)
	if p.waiting > 1 {
		s.log(i, saysPoolBusy, p.waiting)
	}
}

func (m *pools) stop(i int32) {
	m.of[i].head, m.of[i].waiting = None, 0
	m.count(i)
}

func (m *pools) scrape(r *scraper, i int32) {
	p := &m.of[i]
	use, wait := ratio(min(p.busy+p.held, p.size), p.size), mean(p.waited, p.admitted)
	switch m.s.instances[i].kind {
	case schema.Service:
		r.put(workerUse, use)
		r.put(workerWait, wait)
	case schema.Balancer:
		r.put(proxyUse, use)
	case schema.Database:
		r.put(connectionUse, use)
		r.put(connectionWait, wait)
	}
	p.waited, p.admitted = 0, 0
}
