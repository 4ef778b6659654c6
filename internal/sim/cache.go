package sim

import (
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a cache. UseCache and CacheHost are its clients'.
const (
	WorkingSet Param = firstCacheParam + iota
	MaxMemory
	TTL
	Compression
	UseCache
	CacheHost
	endOfCacheParams
)

var cacheParams = map[Param]Def{
	WorkingSet:  {Name: "working_set_mb", Scope: OnNode},
	MaxMemory:   {Name: "MAX_MEMORY_MB", Scope: OnNode, Neutral: 1024},
	TTL:         {Name: "TTL_SECONDS", Scope: OnNode, Neutral: 300},
	Compression: {Name: "COMPRESSION_ENABLED", Form: Bool, Scope: OnNode, Neutral: 1},
	UseCache:    {Name: "USE_CACHE", Form: Bool, Scope: OnNode, Neutral: 1},
	CacheHost:   {Name: "CACHE_HOST", Form: Text, Scope: OnNode, Neutral: 1},
}

var (
	noSuchHost = &failure{name: "no_such_host", text: words{anyone: "lookup: no such host"}}

	saysEvicting = &phrase{name: "evicting", salt: 66, level: "warn", lines: lines{
		anyone: {"maxmemory reached, {n} keys evicted since the last report"},
	}}

	hitRatio     = newGauge("cache.hit_ratio", "1", schema.MeasureHits, schema.Share).worseIf(schema.Lower)
	evictionRate = newGauge("cache.evictions", "{key}/s", schema.MeasureEvictions, schema.Rate)
	cacheSize    = newGauge("cache.memory.usage", "By", schema.MeasureCacheSize, schema.Level).worseIf("")
	missRatio    = newGauge(".miss_ratio", "1", schema.MeasureMisses, schema.Share)
)

const (
	// KeyGroups is how many groups of keys a cache has.
	KeyGroups = 160
	// compressionRatio is how much larger a value is uncompressed.
	compressionRatio = 5
)

// caches holds groups of keys, some far more popular than others. A miss fills the
// group, may evict another, and makes the caller take its steps for a miss.
type caches struct {
	s *Sim
	// of is by node, and nil for other kinds.
	of []*cache
	// misses is by link, since the last scrape.
	misses []int64
}

// A cache is what the replicas of a node hold between them.
type cache struct {
	// expires is 0 for a group that is not held.
	expires [KeyGroups]int64
	held    int64
	// Since the last scrape.
	hits, misses, evictions int64
}

func newCaches(m *Model) mechanism {
	all := &caches{of: make([]*cache, len(m.Nodes)), misses: make([]int64, len(m.Links))}
	for i := range m.Nodes {
		if n := &m.Nodes[i]; n.Kind == schema.Cache {
			all.of[i] = warmCache(instanceKey(m, n.First+n.Count-1), n.Params[TTL])
		}
	}
	return all
}

func warmCache(key uint64, ttlSeconds int64) *cache {
	c := &cache{held: KeyGroups}
	for group := range c.expires {
		c.expires[group] = 1 + below(Mix(key, uint64(group)), 1000)*ttlSeconds*Millisecond
	}
	return c
}

func (m *caches) fork() mechanism {
	f := &caches{of: slices.Clone(m.of), misses: slices.Clone(m.misses)}
	for node, c := range m.of {
		if c != nil {
			f.of[node] = new(*c)
		}
	}
	return f
}

func (m *caches) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Cache) {
		n.protocol = "cache"
		n.prepare = append(n.prepare, m.lookUp)
		n.holds = append(n.holds, m.holds)
		n.tick = append(n.tick, m.tick)
		n.scrapeNode = append(n.scrapeNode, m.scrape)
		n.annotate = append(n.annotate, annotateLookUp)
	}
	for _, step := range s.m.Steps {
		if step.OnMiss && len(s.links[step.Link].skip) == 0 {
			l := s.links[step.Link].linkHooks
			l.skip = append(l.skip, m.skipOnHit)
		}
	}
	for l := range s.linkHooksTo(schema.Cache) {
		l.skip = append(l.skip, m.skipIfUnused)
		l.dial = append(l.dial, m.dial)
		l.returned = append(l.returned, m.countMiss)
		l.join = append(l.join, joinLookUp)
		l.scrape = append(l.scrape, m.scrapeLink)
	}
}

func (m *caches) skipOnHit(parent *call, step int32) bool {
	return m.s.m.Steps[step].OnMiss && parent.marks&markMissed == 0
}

func (m *caches) skipIfUnused(parent *call, _ int32) bool {
	if m.s.instances[parent.at].p.get(UseCache) != 0 {
		return false
	}
	parent.marks |= markMissed
	return true
}

func (m *caches) dial(c *call) (int64, outcome) {
	if m.s.instances[c.from].p.get(CacheHost) == 0 {
		return Millisecond, noSuchHost
	}
	return 0, nil
}

func (m *caches) countMiss(c *call, o outcome) {
	if o == nil && c.marks&markMissed != 0 && m.s.recording() && !m.s.instances[c.from].down {
		m.misses[c.link]++
	}
}

// joinLookUp counts a look-up that failed as a miss.
func joinLookUp(parent, c *call, o outcome) outcome {
	parent.marks &^= markMissed
	if c.marks&markMissed != 0 || o != nil {
		parent.marks |= markMissed
	}
	return o
}

func annotateLookUp(r *spanRecord, set func(key, value string)) {
	if r.outcome == nil {
		set("cache.hit", strconv.FormatBool(r.marks&markMissed == 0))
	}
}

func cacheBytesMB(in *instance) int64 {
	if in.p.get(Compression) == 0 {
		return in.p.get(WorkingSet) * compressionRatio
	}
	return in.p.get(WorkingSet)
}

func cacheCapacity(in *instance) int64 {
	return in.p.get(MaxMemory) * KeyGroups / max(cacheBytesMB(in), 1)
}

func (c *cache) usedMB(in *instance) int64 { return c.held * cacheBytesMB(in) / KeyGroups }

func (m *caches) holds(i int32) int64 {
	in := &m.s.instances[i]
	return m.of[in.node].usedMB(in) << 10
}

func (m *caches) lookUp(call *call, _ *job) {
	in := &m.s.instances[call.at]
	c := m.of[in.node]
	luck := draw(call.key, forKey)
	group := int64(luck&0xffff) * int64(luck>>16&0xffff) * KeyGroups >> 32
	if c.expires[group] > m.s.now {
		c.hits++
		return
	}
	call.marks |= markMissed
	c.misses++
	if c.expires[group] == 0 {
		c.held++
	}
	c.expires[group] = m.s.now + in.p.get(TTL)*Second + 1
	c.evict(luck, cacheCapacity(in))
}

// evict drops random groups until the rest fit.
func (c *cache) evict(luck uint64, capacity int64) {
	for c.held > capacity {
		luck = Mix(luck, 1)
		if group := below(luck, KeyGroups); c.expires[group] != 0 {
			c.expires[group] = 0
			c.held--
			c.evictions++
		}
	}
}

func (m *caches) tick(i int32) {
	s := m.s
	in := &s.instances[i]
	c := m.of[in.node]
	// A shorter TTL also cuts the life of what is held already.
	latest := s.now + in.p.get(TTL)*Second + 1
	n := &s.m.Nodes[in.node]
	for group, at := range c.expires {
		c.expires[group] = min(at, latest)
		// Each replica holds its part of the groups.
		lost := in.down && int32(group)%n.Count == i-n.First
		if at != 0 && (at <= s.now || lost) {
			c.expires[group] = 0
			c.held--
		}
	}
	c.evict(in.key+uint64(s.now), cacheCapacity(in))
	if c.evictions > 0 && s.now%ScrapeInterval == 7*Second {
		s.log(i, saysEvicting, c.evictions)
	}
}

func (m *caches) scrape(r *scraper, node int32) {
	c, first := m.of[node], &m.s.instances[m.s.m.Nodes[node].First]
	r.put(hitRatio, ratio(c.hits, c.hits+c.misses))
	r.put(evictionRate, perSecond(c.evictions))
	r.put(cacheSize, float64(c.usedMB(first)<<20))
	c.hits, c.misses, c.evictions = 0, 0, 0
}

func (m *caches) scrapeLink(r *scraper, link int32) {
	r.put(missRatio, ratio(m.misses[link], m.s.links[link].stats.count))
	m.misses[link] = 0
}
