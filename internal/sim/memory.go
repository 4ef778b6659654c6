package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a container's memory.
const (
	BaseMemory Param = firstMemoryParam + iota
	Leak
	HeapCapped
	MemoryLimit
	endOfMemoryParams
)

var memoryParams = map[Param]Def{
	BaseMemory:  {Name: "memory_mb", Scope: onProcess},
	Leak:        {Name: "leak_mb", Form: Milli, Scope: onProcess, Accumulates: true},
	HeapCapped:  {Name: "heap_capped", Form: Bool, Scope: onProcess},
	MemoryLimit: {Name: "MEMORY_LIMIT_MB", Scope: OnNode},
}

var (
	memoryUsed = newGauge("container.memory.usage", "By", schema.MeasureMemory, schema.Level)
	memoryUse  = newGauge("container.memory.utilization", "1", schema.MeasureMemory, schema.Share)

	saysOOMKilled = &phrase{name: "oom_killed", salt: 71, level: "error", lines: lines{
		anyone: {"Memory cgroup out of memory: Killed process {pid}, anon-rss:{n}kB"},
	}}
	saysLongGC = &phrase{name: "long_gc", salt: 73, level: "warn", lines: lines{
		anyone: {"full garbage collection took {ms} ms and freed {small} kB"},
	}}
)

const (
	// Garbage collection takes over as memory fills from here, in thousandths.
	gcFrom = 850
	// callKB is what a call takes while it is served or waits.
	callKB = 128
)

// memory slows a process as it nears its limit, and kills it there.
type memory struct {
	s  *Sim
	of []heap
}

type heap struct{ usedKB, leakedKB int64 }

func newMemory(m *Model) mechanism { return &memory{of: make([]heap, len(m.Instances))} }

func (m *memory) fork() mechanism { return &memory{of: slices.Clone(m.of)} }

func (m *memory) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(processes...) {
		n.tickAwake = append(n.tickAwake, m.tick)
		n.renew = append(n.renew, m.renew)
		n.scrapeInstance = append(n.scrapeInstance, m.scrape)
	}
}

// placeKB is the memory that each place in a node's pool reserves, which is what
// makes an enormous pool harmful.
func placeKB(kind schema.NodeKind) (Param, int64) {
	switch kind {
	case schema.Balancer:
		return MaxConnections, 16
	case schema.Queue:
		return Consumers, 2048
	case schema.Cache:
		return MaxMemory, 64
	}
	return PoolParam(kind), 1024
}

// RestingMemoryMB is what an idle instance with these parameters uses.
func RestingMemoryMB(kind schema.NodeKind, p *Params) int64 {
	all := valuesOf(p)
	return restingMB(kind, &all)
}

func restingMB(kind schema.NodeKind, p *values) int64 {
	places, each := placeKB(kind)
	return p.get(BaseMemory) + p.get(places)*each/1024
}

func (m *memory) tick(i int32) {
	s := m.s
	in, h := &s.instances[i], &m.of[i]
	used := restingMB(in.kind, &in.p) << 10
	used += used*s.wanderOf(in, forUsage+forField, 40*Second)/30_000 + in.places*callKB
	for _, holds := range in.hooks.holds {
		used += holds(i)
	}
	h.leakedKB += in.p.get(Leak) * s.pace()
	limit := in.p.get(MemoryLimit) << 10
	if in.p.get(HeapCapped) != 0 && limit > 0 {
		h.leakedKB = min(h.leakedKB, max(limit*98/100-used, 0))
	}
	h.usedKB = used + h.leakedKB
	if limit == 0 {
		return
	}
	full := h.usedKB * 1000 / limit
	switch {
	case full >= 1000:
		s.log(i, saysOOMKilled, h.usedKB)
		s.restart(i, "OOMKilled")
	case full > gcFrom && in.kind == schema.Service:
		in.effort += in.effort * (full - gcFrom) / 20
		s.log(i, saysLongGC, (full-gcFrom)*6*Millisecond)
	}
}

func (m *memory) renew(i int32) { m.of[i] = heap{} }

func (m *memory) scrape(r *scraper, i int32) {
	used := m.of[i].usedKB
	r.put(memoryUsed, float64(used>>8<<18))
	r.put(memoryUse, ratio(used, m.s.instances[i].p.get(MemoryLimit)<<10))
}
