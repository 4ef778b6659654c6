package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// settingsOf lists what an operator can see and change on a node.
func settingsOf(m *sim.Model, n *sim.Node) []sim.Param {
	if n.Kind == schema.ThirdParty {
		return nil
	}
	settings := []sim.Param{sim.CPULimit, sim.MemoryLimit}
	add := func(when bool, more ...sim.Param) {
		if when {
			settings = append(settings, more...)
		}
	}
	calls := func(kind schema.NodeKind) bool {
		return slices.ContainsFunc(n.Links, func(l int32) bool { return m.Nodes[m.Links[l].To].Kind == kind })
	}
	switch n.Kind {
	case schema.Service:
		add(true, sim.MaxWorkers, sim.RateLimit, sim.TLSValid)
		add(len(n.Links) > 0, sim.Timeout, sim.MaxRetries, sim.BreakerThreshold)
		add(calls(schema.Cache), sim.UseCache, sim.CacheHost)
		add(calls(schema.Queue), sim.PublishTimeout)
	case schema.Balancer:
		add(true, sim.MaxConnections, sim.IdleTimeout, sim.MaxRetries, sim.HealthCheckPath, sim.Sticky, sim.PrimaryWeight, sim.TLSValid)
	case schema.Cache:
		add(true, sim.MaxMemory, sim.TTL, sim.Compression, sim.AuthValid)
	case schema.Database:
		add(true, sim.PoolSize, sim.QueryTimeout, sim.DiskQuota, sim.IOPSLimit, sim.Autovacuum, sim.Maintenance, sim.AuthValid)
		add(n.Count > 1, sim.ReadReplica)
	case schema.Queue:
		add(true, sim.Consumers, sim.MaxInFlight, sim.RetryLimit, sim.Visibility)
	}
	return settings
}

// Healthy draws a working model of the system. Its settings leave room for the
// load, and vary so that none can be compared with a default.
func (sys *System) Healthy(d *Dice) *sim.Model {
	m := sys.frame
	m.Nodes, m.Instances, m.Ops, m.Links = slices.Clone(m.Nodes), slices.Clone(m.Instances), slices.Clone(m.Ops), slices.Clone(m.Links)
	m.Seed = d.Next()
	m.Epoch = schema.TimeOf(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)) + schema.Time(d.Seconds(0, 365*24*3600))
	// A case keeps about this many spans: two for a call, over a quarter of an hour.
	spans := float64(max(7000, 100*len(m.Nodes)))
	m.Sampling = min(TwoDigits(int64(spans*always/(sys.calls*2*900))+1), always)

	for i := range m.Nodes {
		n := &m.Nodes[i]
		n.Params = sim.Neutral()
		if n.Kind == schema.ThirdParty {
			continue
		}
		if n.Kind == schema.Host {
			set := setter{n.Params, d}
			set.draw(sim.Burn, 800, 2800)
			set.draw(sim.DiskBurn, 10, 70)
			set.draw(sim.NetBurn, 5, 35)
			set.draw(sim.ErrorLogs, 0, 0.004)
			continue
		}
		language := sim.Languages[d.Below(1<<8)%len(sim.Languages)]
		if n.Kind == schema.Service {
			n.Software = cmp.Or(n.Software, language)
		}
		sys.configure(&m, int32(i), d)
		nameInstances(n, m.Instances[n.First:n.First+n.Count], d)
	}
	for i := range m.Ops {
		m.Ops[i].Params = sim.Neutral()
	}
	for i := range m.Links {
		m.Links[i].Params = sim.Neutral()
		set := setter{m.Links[i].Params, d}
		set.draw(sim.Delay, 0.15, 0.6)
		set.draw(sim.Loss, 0, 0.0001)
	}
	sys.schedule(&m, d)
	return &m
}

type setter struct {
	p *sim.Params
	d *Dice
}

func (s setter) draw(p sim.Param, low, high float64) { s.p[p] = p.Scale(s.d.Uniform(low, high)) }

// size sets p to a multiple of step from low to high or, if that is less than the
// load needs, to up to half as much again as that.
func (s setter) size(p sim.Param, low, high, step int64, need float64) {
	s.p[p] = min(max(s.d.Between(low/step, high/step)*step, roundUp(need*s.d.Uniform(1, 1.5), step)), sim.MaxValue)
}

// sometimes turns a limit off in a share of the nodes.
func (s setter) sometimes(p sim.Param, off float64) {
	if s.d.Chance(off) {
		s.p[p] = 0
	}
}

func (sys *System) configure(m *sim.Model, node int32, d *Dice) {
	n, l := &m.Nodes[node], &sys.nodes[node]
	p, set := n.Params, setter{n.Params, d}
	// What a queue feeds must also get through a backlog.
	room := 2.4
	if l.queued && l.detached || n.Kind == schema.Queue {
		room = 8
	}
	set.draw(sim.Burn, 5, 25)
	set.draw(sim.DiskBurn, 0.05, 1.5)
	set.draw(sim.NetBurn, 0.05, 1)
	set.draw(sim.BaseMemory, 150, 600)
	set.draw(sim.ErrorLogs, 0.001, 0.008)
	cpu := max(float64(l.millicores*room), l.millicores+l.burst)
	if n.Kind == schema.Service {
		cpu = float64(l.millicores*room) + l.burst
	}
	set.size(sim.CPULimit, 100, 200, 50, cpu+float64(p[sim.Burn]))
	set.size(sim.Timeout, 3000+500*l.height, 5000+500*l.height, 500, 20*l.served.ms)
	busy := 8 * l.served.busy() / float64(n.Count)
	pool := sim.PoolParam(n.Kind)
	n.Texts = map[sim.Param]string{}

	switch n.Kind {
	case schema.Service:
		set.draw(sim.Errors, 0, 0.0008)
		set.size(sim.MaxWorkers, 32, 64, 4, busy)
		set.size(sim.RateLimit, 500, 2000, 100, 12*l.served.rate)
		set.sometimes(sim.RateLimit, 0.4)
		set.size(sim.MaxRetries, 0, 1, 1, 0)
		set.size(sim.BreakerThreshold, 50, 90, 10, 0)
		set.sometimes(sim.BreakerThreshold, 0.6)
		set.size(sim.PublishTimeout, 3000, 6000, 500, 0)
		if l.sheltered {
			set.sometimes(sim.CPULimit, 0.4)
		}
		for _, link := range n.Links {
			if to := &m.Nodes[m.Links[link].To]; to.Kind == schema.Cache {
				n.Texts[sim.CacheHost] = to.Name + ".internal"
			}
		}
	case schema.Balancer:
		set.size(sim.MaxConnections, 2000, 4000, 500, busy)
		set.size(sim.IdleTimeout, 60_000, 120_000, 15_000, 20*l.served.ms)
		set.size(sim.MaxRetries, 0, 1, 1, 0)
		set.draw(sim.Silence, 25_000, 55_000)
		n.Texts[sim.HealthCheckPath] = "/healthz"
	case schema.Cache:
		set.size(sim.MaxMemory, 1024, 2048, 256, 0)
		set.size(sim.TTL, shortestTTL, 600, 60, 0)
		set.size(sim.MaxWorkers, 1024, 1024, 1, busy)
		set.draw(sim.WorkingSet, 600, 950)
	case schema.Database:
		set.size(sim.PoolSize, 80, 160, 10, busy)
		set.size(sim.QueryTimeout, 5000, 30_000, 5000, 20*l.served.ms)
		set.size(sim.DiskQuota, 200, 500, 50, 0)
		set.size(sim.IOPSLimit, 1500, 6000, 500, 40*l.instanceRate)
		set.draw(sim.DiskUsed, 60, 130)
		set.draw(sim.DiskLatency, 0.3, 1)
		set.draw(sim.ReplicaLag, 5, 40)
		set.draw(sim.LockHold, 0.02*min(l.criticalLockMS(), 10), 0.05*min(l.criticalLockMS(), 10))
		set.draw(sim.Churn, 0.1*l.criticalChurn(), 0.6*l.criticalChurn())
	case schema.Queue:
		pool = sim.MaxInFlight
		set.size(sim.Consumers, 16, 32, 4, 4*l.consumed.busy())
		set.size(sim.MaxInFlight, 1000, 2000, 250, float64(4*p[sim.Consumers]))
		set.size(sim.RetryLimit, 5, 8, 1, 0)
		set.size(sim.Visibility, 30_000, 90_000, 15_000, 20*l.consumed.ms)
		set.draw(sim.DiskLatency, 0.3, 1)
		set.draw(sim.ConsumeFailures, 0, 0.01)
	}
	fixed := sys.fixed[node]
	for _, setting := range slices.Sorted(maps.Keys(fixed)) {
		if value := fixed[setting]; value.text != "" {
			n.Texts[setting] = value.text
		} else {
			p[setting] = setting.Scale(value.Draw(d))
		}
	}
	if n.Kind != schema.Cache {
		set.draw(sim.Held, 0.25*float64(p[pool]), 0.35*float64(p[pool]))
	}
	if _, given := fixed[sim.MemoryLimit]; !given {
		need := 1.5 * float64(sim.RestingMemoryMB(n.Kind, p))
		if n.Kind == schema.Cache {
			need = float64(need) + float64(p[sim.MaxMemory])
		}
		set.size(sim.MemoryLimit, 512, 512, 128, need)
	}
}

// nameInstances names replicas as Kubernetes does: by number if they hold state.
func nameInstances(n *sim.Node, instances []sim.Instance, d *Dice) {
	const letters = "bcdfghjklmnpqrstvwxz2456789"
	word := func(length int) string {
		var b strings.Builder
		for range length {
			b.WriteByte(letters[d.Below(len(letters))])
		}
		return b.String()
	}
	release := word(4)
	for i := range instances {
		instances[i].Name = fmt.Sprintf("%s-%d", n.Name, i)
		if n.Kind == schema.Service || n.Kind == schema.Balancer {
			instances[i].Name = fmt.Sprintf("%s-%s-%s%c", n.Name, release, word(3), letters[i%len(letters)])
		}
	}
}

// schedule deals the instances out to the hosts, so that replicas are apart.
func (sys *System) schedule(m *sim.Model, d *Dice) {
	if len(sys.hosts) == 0 {
		return
	}
	next := 0
	for _, n := range Shuffled(d, m.Nodes[:sys.hosts[0]]) {
		for i := n.First; i < n.First+n.Count && n.Kind != schema.ThirdParty; i++ {
			m.Instances[i].Host = m.Nodes[sys.hosts[next%len(sys.hosts)]].First
			next++
		}
	}
}
