package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters for what a host, or a tenant of one, asks of its disk and network.
const (
	DiskBurn Param = firstHostParam + iota
	NetBurn
	endOfHostParams
)

var hostParams = map[Param]Def{
	DiskBurn: {Name: "disk_burn_mb", Form: Milli, Scope: onProcess},
	NetBurn:  {Name: "network_burn_mb", Form: Milli, Scope: onProcess},
}

var (
	hostCPU     = newGauge("system.cpu.utilization", "1", schema.MeasureCPU, schema.Share)
	hostLoad    = newGauge("system.cpu.load_average.1m", "{thread}", schema.MeasureLoadAverage, schema.Level)
	hostDiskUse = newGauge("system.disk.utilization", "1", schema.MeasureDiskIO, schema.Share)
	hostNetUse  = newGauge("system.network.utilization", "1", schema.MeasureNetworkIO, schema.Share)
	hostDrops   = newGauge("system.network.dropped", "{packet}/s", schema.MeasureDrops, schema.Rate)
	tenantDisk  = newGauge("container.disk.io", "By/s", schema.MeasureDiskIO, schema.Rate)
	tenantNet   = newGauge("container.network.io", "By/s", schema.MeasureNetworkIO, schema.Rate)
)

// What a host can do: its disk and network in kB a second.
const (
	HostMillicores = 8000
	HostDisk       = 200_000
	HostNetwork    = 125_000
)

// netQueueing is the delay that a network card adds when twice its capacity is
// asked of it.
const netQueueing = 30 * Millisecond

// hosts lets the tenants of a machine slow each other down.
type hosts struct {
	s  *Sim
	of []machine
}

// A machine is what is asked of a host, each against its capacity in thousandths.
type machine struct {
	cpuLoad, diskLoad, netLoad int64
}

func newHosts(m *Model) mechanism { return &hosts{of: make([]machine, len(m.Instances))} }

func (m *hosts) fork() mechanism { return &hosts{of: slices.Clone(m.of)} }

func (m *hosts) attach(s *Sim) {
	m.s = s
	s.hooks.tick = append(s.hooks.tick, m.addUp, m.tellTenants)
	for n := range s.nodeHooksOf(schema.Host) {
		n.scrapeNode = append(n.scrapeNode, m.scrapeHost)
	}
	for n := range s.nodeHooksOf(processes...) {
		n.scrapeInstance = append(n.scrapeInstance, m.scrapeTenant)
	}
}

func (m *hosts) addUp() {
	s := m.s
	for i := range s.instances {
		if in := &s.instances[i]; in.kind == schema.Host {
			vary := 1000 + s.wanderOf(in, forUsage, 45*Second)/6
			m.of[i] = machine{in.p.get(Burn) * vary / 1000, in.p.get(DiskBurn) * vary / 1000, in.p.get(NetBurn) * vary / 1000}
		}
	}
	for i := range s.instances {
		in := &s.instances[i]
		if in.host == None || in.down || in.absent {
			continue
		}
		asked := &m.of[in.host]
		if in.p.get(CPULimit) == 0 {
			asked.cpuLoad += max(in.millicores, in.p.get(Burn))
		} else {
			asked.cpuLoad += in.millicores
		}
		asked.diskLoad += in.p.get(DiskBurn)
		asked.netLoad += in.p.get(NetBurn)
	}
	for i, asked := range m.of {
		m.of[i] = machine{
			cpuLoad:  asked.cpuLoad * 1000 / HostMillicores,
			diskLoad: asked.diskLoad * 1000 / HostDisk,
			netLoad:  asked.netLoad * 1000 / HostNetwork,
		}
	}
}

func (m *hosts) tellTenants() {
	for i := range m.s.instances {
		in := &m.s.instances[i]
		in.cpuStretch, in.diskStretch, in.netDelay, in.netLoss = 1000, 1000, 0, in.p.get(Loss)
		if in.host == None {
			continue
		}
		host := m.of[in.host]
		in.cpuStretch = max(host.cpuLoad, 1000)
		// Mixed streams make a disk seek, so it loses more than its share.
		in.diskStretch = max(host.diskLoad*host.diskLoad/1000, 1000)
		in.netDelay = max(host.netLoad-1000, 0) * netQueueing / 1000
		in.netLoss += m.s.instances[in.host].p.get(Loss)
	}
}

func (m *hosts) scrapeHost(r *scraper, node int32) {
	s := m.s
	host := s.m.Nodes[node].First
	var drops int64
	if s.instances[host].p.get(Loss) > 0 {
		for i := range s.instances {
			if s.instances[i].host == host {
				drops += s.instances[i].drops
			}
		}
	}
	asked := m.of[host]
	r.put(hostCPU, ratio(min(asked.cpuLoad, 1000), 1000))
	r.put(hostLoad, float64(asked.cpuLoad*HostMillicores/10_000)/100)
	r.put(hostDiskUse, ratio(min(asked.diskLoad, 1000), 1000))
	r.put(hostNetUse, ratio(min(asked.netLoad, 1000), 1000))
	r.put(hostDrops, perSecond(drops))
}

func (m *hosts) scrapeTenant(r *scraper, i int32) {
	in := &m.s.instances[i]
	vary := 1000 + m.s.wanderOf(in, forDisk, 25*Second)/8
	disk := min(in.p.get(DiskBurn), HostDisk*7/8)*vary + in.diskOperations*diskBlock/ticksPerScrape
	network := min(in.p.get(NetBurn), HostNetwork*7/8)*vary + in.netBytes/ticksPerScrape
	r.put(tenantDisk, float64(disk>>10<<10))
	r.put(tenantNet, float64(network>>10<<10))
}
