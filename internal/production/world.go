package production

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/ruleout"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// tracedShare is the share of requests, in millionths, that the collector gets to choose from.
const tracedShare = 120_000

// newWorld draws a healthy system as a company would run it.
func (c *Catalogue) newWorld(sys *scenario.System, d *scenario.Dice) *sim.Model {
	m := sys.Healthy(d)
	m.Optional, m.Wording = true, &c.wording
	m.History = sim.History{Until: historyEnds, Pace: pace}
	// A busy system has as many traces to choose from as one of a few dozen requests a second.
	var rate int64
	for _, s := range m.Streams {
		rate += s.Rate
	}
	m.Sampling = min(tracedShare*7000*int64(len(m.Streams))/max(rate, 1), 1_000_000)
	// Sizes are drawn for the mean of the day, which demand passes at about these hours.
	day := m.Epoch - m.Epoch%schema.Time(24*sim.Hour)
	m.Epoch = day.Add(time.Duration(scenario.Pick(d, []int{9, 21}))*time.Hour + time.Duration(d.Between(-5400, 5400))*time.Second)

	addAudience(m, sys, d)
	addSpares(m)
	zones := m.Audience[sim.Zone]
	for i := range m.Nodes {
		n := &m.Nodes[i]
		describe(n)
		switch n.Kind {
		case schema.Host:
			n.Zone = zones[i%len(zones)].Name
		case schema.ThirdParty:
		default:
			provision(sys, m, int32(i), d)
		}
	}
	addImperfections(m, d)
	return m
}

var tenants = []string{"alder", "birch", "cedar", "elm", "hazel", "larch", "maple", "rowan"}

// addAudience says who the requests come from. Each journey also has a few from tests.
func addAudience(m *sim.Model, sys *scenario.System, d *scenario.Dice) {
	zones := sys.Zones
	if len(zones) == 0 {
		zones = []string{"zone-a", "zone-b", "zone-c"}
	}
	for _, zone := range zones {
		m.Audience[sim.Zone] = append(m.Audience[sim.Zone], sim.Segment{Name: zone, Share: 1000/int64(len(zones)) + 1})
	}
	segments := func(names []string, shares ...int64) []sim.Segment {
		var all []sim.Segment
		for i, share := range shares {
			all = append(all, sim.Segment{Name: names[i], Share: share})
		}
		return all
	}
	major, minor := d.Between(4, 9), d.Between(2, 20)
	version := func(back int64) string { return fmt.Sprintf("%d.%d", major, minor-back) }
	m.Audience[sim.Tenant] = segments(scenario.Shuffled(d, tenants), 320, 260, 220, 200)
	m.Audience[sim.Client] = segments([]string{version(0), version(1), version(2)}, 480, 280, 240)
	m.Audience[sim.Size] = segments([]string{"small", "medium", "large"}, 500, 280, 220)

	m.Audience[sim.Tenant] = append(m.Audience[sim.Tenant], sim.Segment{Name: ruleout.SyntheticTenant})
	m.Streams = slices.Clone(m.Streams)
	for _, s := range m.Streams {
		s.Rate = s.Rate/50 + 1
		s.Traits[sim.Tenant] = syntheticTenant(m)
		m.Streams = append(m.Streams, s)
	}
}

func syntheticTenant(m *sim.Model) uint8 { return uint8(len(m.Audience[sim.Tenant])) }

// addSpares gives each service the places to run twice its pods.
func addSpares(m *sim.Model) {
	var instances []sim.Instance
	moved := map[int32]int32{sim.None: sim.None}
	for i := range m.Nodes {
		n := &m.Nodes[i]
		own := m.Instances[n.First : n.First+n.Count]
		moved[n.First], n.First = int32(len(instances)), int32(len(instances))
		instances = append(instances, own...)
		if n.Kind == schema.Service {
			instances = append(instances, own...)
			n.Spare, n.Count = n.Count, 2*n.Count
		}
	}
	for i := range instances {
		instances[i].Host = moved[instances[i].Host]
	}
	m.Instances = instances
}

var software = map[schema.NodeKind]string{
	schema.Balancer: "nginx", schema.Cache: "redis", schema.Database: "postgres", schema.Queue: "kafka",
}

func describe(n *sim.Node) {
	n.Software = cmp.Or(n.Software, software[n.Kind])
	if n.Kind != schema.Host && n.Kind != schema.ThirdParty {
		n.Team = cmp.Or(n.Team, "core")
		n.Namespace = cmp.Or(n.Namespace, n.Team)
	}
}

// The shares of services with an autoscaler, and with a readiness probe that can fail.
const (
	autoscaled = 0.3
	probed     = 0.35
)

// provision leaves a node the room that a peak and a neighbour's trouble need, and hides
// the settings that would be the truth itself.
func provision(sys *scenario.System, m *sim.Model, node int32, d *scenario.Dice) {
	n := &m.Nodes[node]
	p := n.Params
	n.Settings = slices.DeleteFunc(slices.Clone(n.Settings), func(p sim.Param) bool {
		return p == sim.TLSValid || p == sim.AuthValid
	})
	// A resolver's limit is what it can answer, so it needs one.
	if slices.Contains(m.Resolvers, node) {
		p[sim.CPULimit] = max(p[sim.CPULimit], 200)
	}
	p[sim.CPULimit] = (p[sim.CPULimit]*3/2 + 49) / 50 * 50
	if n.Kind == schema.Service || n.Kind == schema.Balancer {
		firstRelease(m, n, d)
	}
	if n.Kind != schema.Service {
		return
	}
	pods := int64(n.Count - n.Spare)
	// Calls that wait for a slow dependency must not take the workers of all the others.
	var rate float64
	for _, op := range n.Ops {
		rate += sys.CallRate(op)
	}
	if workers := scenario.TwoDigits(int64(rate*9) / pods); workers > p[sim.MaxWorkers] {
		p[sim.MemoryLimit] += (workers - p[sim.MaxWorkers]) * 3 / 2 / 64 * 64
		p[sim.Held] = p[sim.Held] * workers / p[sim.MaxWorkers]
		p[sim.MaxWorkers] = workers
	}
	show := func(param sim.Param, value int64) {
		p[param] = value
		n.Settings = append(n.Settings, param)
	}
	show(sim.Replicas, pods)
	if p[sim.CPULimit] > 0 && !slices.Contains(m.Resolvers, node) && d.Chance(autoscaled) {
		show(sim.MaxReplicas, 2*pods)
		usual := (int64(sys.Millicores(node)) + p[sim.Burn]) * 100 / p[sim.CPULimit]
		show(sim.CPUTarget, max(usual*d.Between(110, 200)/100/5*5, 20))
	}
	if d.Chance(probed) {
		show(sim.ProbeTimeout, 1000*d.Between(2, 6))
	}
	for _, link := range n.Links {
		if store := m.Links[link].To; m.Nodes[store].Kind == schema.Database && p[sim.ClientPool] == 0 {
			show(sim.ClientPool, max(m.Nodes[store].Params[sim.Held]/int64(len(m.LinksTo(store)))/pods, 2))
		}
	}
}

func firstRelease(m *sim.Model, n *sim.Node, d *scenario.Dice) {
	first := sim.Release{Version: fmt.Sprintf("%d.%d.0", d.Between(1, 6), d.Between(3, 90)), Hash: sim.Letters(d.Next(), 9)}
	n.Releases = []sim.Release{first}
	for i := n.First; i < n.First+n.Count; i++ {
		m.Instances[i].Name = n.Name + "-" + first.Hash + "-" + sim.Letters(d.Next(), 5)
		m.Instances[i].Version = first.Version
	}
}

// addImperfections lets every sort of wrong call happen now and then, so that none is news.
func addImperfections(m *sim.Model, d *scenario.Dice) {
	for i := range m.Links {
		if to := m.Nodes[m.Links[i].To].Kind; to == schema.Service && d.Chance(0.2) {
			m.Links[i].Params[sim.BadRequests] = d.Between(100, 900)
		}
	}
	for i := range m.Nodes {
		n := &m.Nodes[i]
		if n.Kind == schema.ThirdParty {
			n.Params[sim.Errors] = d.Between(200, 900)
		}
		if n.Kind == schema.Service && d.Chance(0.2) {
			n.Params[sim.EmptyReplies] = d.Between(300, 2000)
		}
	}
}
