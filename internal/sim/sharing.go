package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters for what a caller takes of a store, beyond its calls. ClientPool is a
// setting of the caller: the connections that each of its pods keeps open.
const (
	ClientPool Param = firstSharingParam + iota
	IdleConnections
	Scanning
	Locking
	Stored
	Keys
	endOfSharingParams
)

var sharingParams = map[Param]Def{
	ClientPool:      {Name: "DB_CLIENT_POOL_SIZE", Scope: OnNode},
	IdleConnections: {Name: "idle_connections", Scope: OnLink},
	Scanning:        {Name: "scan_millicores", Scope: OnLink},
	Locking:         {Name: "locking_ms", Form: Milli, Scope: OnLink},
	Stored:          {Name: "stored_gb", Form: Milli, Scope: OnLink},
	Keys:            {Name: "keys_mb", Scope: OnLink},
}

var (
	connectionsOf = newGauge("db.connections.open", "{connection}", schema.MeasureConnections, schema.Level)
	queryTimeOf   = newGauge("db.statement.cpu", "{cpu}", schema.MeasureCPU, schema.Level)
	lockTimeOf    = newGauge("db.lock.hold_time", "s", schema.MeasureLockWait, schema.Mean)
	storedOf      = newGauge("db.schema.size", "By", schema.MeasureDiskSpace, schema.Level)
	keysOf        = newGauge("cache.keyspace.size", "By", schema.MeasureCacheSize, schema.Level)
)

// sharing lets one caller use up a store that others need. The store reports each
// caller's part. To begin with they have equal parts of what the store holds anyway.
type sharing struct {
	s *Sim
	// links lists those to each store. It never changes.
	links map[int32][]int32
	// worked is by link, since the last scrape.
	worked []int64
}

func newSharing(m *Model) mechanism {
	shared := &sharing{links: map[int32][]int32{}, worked: make([]int64, len(m.Links))}
	for node, n := range m.Nodes {
		if n.Kind == schema.Database || n.Kind == schema.Cache {
			shared.links[int32(node)] = m.LinksTo(int32(node))
		}
	}
	return shared
}

func (m *sharing) fork() mechanism {
	f := newSharing(m.s.m).(*sharing)
	f.worked = slices.Clone(m.worked)
	return f
}

func (m *sharing) attach(s *Sim) {
	m.s = s
	s.hooks.raise = append(s.hooks.raise, m.raise)
	for n := range s.nodeHooksOf(schema.Database) {
		n.prepare = append(n.prepare, m.count)
		n.scrapeNode = append(n.scrapeNode, m.scrapeDatabase)
	}
	for n := range s.nodeHooksOf(schema.Cache) {
		n.scrapeNode = append(n.scrapeNode, m.scrapeCache)
	}
}

func (m *sharing) raise() {
	s := m.s
	for link := range int32(len(s.links)) {
		store, p := Target{OnNode, s.m.Links[link].To}, &s.links[link].p
		switch s.links[link].to {
		case schema.Database:
			s.raise(store, Held, m.connections(link)-m.part(link, Held))
			s.raise(store, Burn, p.get(Scanning))
			s.raise(store, LockHold, p.get(Locking))
			s.raise(store, DiskUsed, p.get(Stored))
		case schema.Cache:
			s.raise(store, WorkingSet, p.get(Keys))
		}
	}
}

// part is a caller's equal part of a healthy store's parameter.
func (m *sharing) part(link int32, p Param) int64 {
	store := m.s.m.Links[link].To
	return m.s.m.Nodes[store].Params[p] / int64(len(m.links[store]))
}

// connections grow with the caller's pool and with its pods.
func (m *sharing) connections(link int32) int64 {
	s := m.s
	from := s.m.Links[link].From
	caller := &s.m.Nodes[from]
	held := m.part(link, Held)
	if usual := caller.Params[ClientPool] * int64(caller.Count-caller.Spare); usual > 0 {
		held = held * s.instances[caller.First].p.get(ClientPool) * s.nodes[from].present / usual
	}
	return held + s.links[link].p.get(IdleConnections)
}

func (m *sharing) count(c *call, j *job) {
	if c.link != None {
		m.worked[c.link] += j.work * m.s.m.Ops[c.op].CPUShare / 100
	}
}

// eachCaller puts a series for each caller of a store. vary moves a value by up to a tenth.
func (m *sharing) eachCaller(r *scraper, store int32, put func(link int32, vary func(int64) int64)) {
	s := m.s
	for _, link := range m.links[store] {
		level := 1000 + wander(Mix(s.m.Seed, uint64(link)<<20), s.now, Minute)/10
		vary := func(value int64) int64 { return value * level / 1000 }
		r.putPart(schema.KeyApplication, s.m.Nodes[s.m.Links[link].From].Name, func() { put(link, vary) })
	}
}

func (m *sharing) scrapeDatabase(r *scraper, store int32) {
	m.eachCaller(r, store, func(link int32, vary func(int64) int64) {
		p := &m.s.links[link].p
		millicores := m.worked[link]/Millisecond/ticksPerScrape + vary(p.get(Scanning))
		r.put(connectionsOf, float64(vary(m.connections(link))))
		r.put(queryTimeOf, float64(millicores)/1000)
		r.put(lockTimeOf, seconds(vary(m.part(link, LockHold)+p.get(Locking))))
		r.put(storedOf, float64((m.part(link, DiskUsed)+p.get(Stored))<<20))
		m.worked[link] = 0
	})
}

func (m *sharing) scrapeCache(r *scraper, store int32) {
	m.eachCaller(r, store, func(link int32, vary func(int64) int64) {
		r.put(keysOf, float64(vary(m.part(link, WorkingSet)+m.s.links[link].p.get(Keys))<<20))
	})
}
