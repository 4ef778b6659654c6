package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a container's processor.
const (
	Burn Param = firstCPUParam + iota
	CPULimit
	endOfCPUParams
)

var cpuParams = map[Param]Def{
	Burn:     {Name: "burn_millicores", Scope: onProcess},
	CPULimit: {Name: "CPU_LIMIT_MILLICORES", Scope: OnNode},
}

var (
	cpuUse    = newGauge("container.cpu.utilization", "1", schema.MeasureCPU, schema.Share)
	throttled = newGauge("container.cpu.throttled_ratio", "1", schema.MeasureThrottling, schema.Share)
)

const (
	quotaBurst = 250 * Millisecond
	// However much else runs in a container, its calls get this part of the quota.
	leastQuotaPart = 12
	// ticksPerScrape is how many seconds a point covers.
	ticksPerScrape = ScrapeInterval / Second
)

// cpu throttles the work of a container that asks for more than its limit.
type cpu struct {
	s  *Sim
	of []processor
}

type processor struct {
	quota bucket
	// spare is the millicores left for calls; 0 is no limit.
	spare int64
	// asked is the processor time asked for since the last tick.
	asked int64
	// Since the last scrape.
	used, throttled, computed int64
}

func newCPU(m *Model) mechanism { return &cpu{of: make([]processor, len(m.Instances))} }

func (m *cpu) fork() mechanism { return &cpu{of: slices.Clone(m.of)} }

func (m *cpu) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(processes...) {
		n.compute = m.compute
		n.tick = append(n.tick, m.tick)
		n.stop = append(n.stop, m.stop)
		n.scrapeInstance = append(n.scrapeInstance, m.scrape)
	}
}

func (m *cpu) compute(i int32, work, onProcessor int64) int64 {
	p := &m.of[i]
	took := work + onProcessor*(m.s.instances[i].cpuStretch-1000)/1000
	p.asked += onProcessor
	p.computed++
	if p.spare == 0 {
		return took
	}
	wait := p.quota.take(m.s.now, onProcessor*1000/p.spare, quotaBurst)
	if wait > took {
		p.throttled++
		return wait
	}
	return took
}

func (m *cpu) tick(i int32) {
	in, p := &m.s.instances[i], &m.of[i]
	asked := p.asked
	p.asked = 0
	if !in.awake {
		in.millicores = 0
		return
	}
	burn := in.p.get(Burn) * (1000 + m.s.wanderOf(in, forUsage, 20*Second)/10) / 1000
	in.millicores, p.spare = burn+asked/Millisecond, 0
	if limit := in.p.get(CPULimit); limit > 0 {
		p.spare = max(limit-burn, limit/leastQuotaPart, 1)
		if in.millicores > limit || p.quota.backlog(m.s.now) > quotaBurst {
			in.millicores = limit
		}
	} else {
		in.millicores = in.millicores * 1000 / in.cpuStretch
	}
	p.used += in.millicores
}

func (m *cpu) stop(i int32) { m.of[i].quota = 0 }

func (m *cpu) scrape(r *scraper, i int32) {
	p := &m.of[i]
	limit := m.s.instances[i].p.get(CPULimit)
	if limit == 0 {
		limit = HostMillicores
	}
	r.put(cpuUse, min(ratio(p.used, limit*ticksPerScrape), 1))
	r.put(throttled, ratio(p.throttled, max(p.computed, 1)))
	p.used, p.throttled, p.computed = 0, 0, 0
}
