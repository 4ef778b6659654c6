package scenario

import (
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A Placement is a site in one healthy model.
type Placement struct {
	*System
	Site
	Model *sim.Model
}

func (s Placement) load() *nodeLoad { return &s.nodes[s.Node] }

// value returns a parameter of the node, as people write it.
func (s Placement) value(p sim.Param) float64 {
	return float64(s.Model.Nodes[s.Node].Params[p]) / float64(p.Scale(1))
}

// criticals give, for the parameters that have one, the value at which healthy
// traffic starts to suffer. They let one fault kind fit nodes of any size.
var criticals = map[sim.Param]func(Placement) float64{
	sim.CPULimit:       func(s Placement) float64 { return s.load().millicores + s.value(sim.Burn) },
	sim.MemoryLimit:    Placement.restingMB,
	sim.MaxWorkers:     Placement.places,
	sim.MaxConnections: Placement.places,
	sim.PoolSize:       Placement.places,
	sim.MaxInFlight:    func(s Placement) float64 { return s.value(sim.Held) },
	sim.Consumers:      func(s Placement) float64 { return s.load().consumed.busy() },
	sim.RateLimit:      func(s Placement) float64 { return s.load().served.rate },
	sim.IOPSLimit:      func(s Placement) float64 { return s.load().instanceRate },
	sim.Timeout:        Placement.callMS,
	sim.PublishTimeout: func(Placement) float64 { return publishWork / sim.Millisecond },
	sim.QueryTimeout:   func(s Placement) float64 { return s.load().served.ms },
	sim.Visibility:     func(s Placement) float64 { return s.load().consumed.ms },
	sim.IdleTimeout:    func(s Placement) float64 { return s.value(sim.Silence) },
	sim.MaxMemory:      func(s Placement) float64 { return s.value(sim.WorkingSet) },
	sim.DiskQuota:      func(s Placement) float64 { return s.value(sim.DiskUsed) },

	sim.MaxReplicas:  func(s Placement) float64 { return s.value(sim.Replicas) },
	sim.ProbeTimeout: func(s Placement) float64 { return s.load().served.ms },
	sim.ClientPool: func(s Placement) float64 {
		store := s.callee()
		part := max(store.value(sim.Held)/float64(len(s.Model.LinksTo(store.Node))), 1)
		return s.value(sim.ClientPool) * (store.freePlaces() + part) / part
	},

	sim.IdleConnections: func(s Placement) float64 { return s.callee().freePlaces() },
	sim.Scanning:        func(s Placement) float64 { return s.callee().value(sim.CPULimit) },
	sim.Locking:         func(s Placement) float64 { return s.callee().load().criticalLockMS() },
	sim.Stored:          func(s Placement) float64 { return s.callee().value(sim.DiskQuota) - s.callee().value(sim.DiskUsed) },
	sim.Keys:            func(s Placement) float64 { return s.callee().value(sim.MaxMemory) },
	sim.DNSQueries:      Placement.resolverCapacity,
	// These two are the factors at which a call's load alone doubles that of its callee.
	sim.Repeat:      Placement.doublingFactor,
	sim.RequestSize: Placement.doublingFactor,

	sim.WorkingSet: func(s Placement) float64 { return s.value(sim.MaxMemory) },
	sim.DiskUsed:   func(s Placement) float64 { return s.value(sim.DiskQuota) },
	sim.Held:       func(s Placement) float64 { return s.value(sim.PoolParam(s.Model.Nodes[s.Node].Kind)) },
	sim.BaseMemory: func(s Placement) float64 { return s.value(sim.MemoryLimit) - s.restingMB() + s.value(sim.BaseMemory) },
	sim.Leak:       func(s Placement) float64 { return (s.value(sim.MemoryLimit) - s.restingMB()) / 60 },
	sim.LockHold:   func(s Placement) float64 { return s.load().criticalLockMS() },
	sim.Churn:      func(s Placement) float64 { return s.load().criticalChurn() },
	sim.DiskBurn:   func(Placement) float64 { return sim.HostDisk / 1000 },
	sim.NetBurn:    func(Placement) float64 { return sim.HostNetwork / 1000 },
	sim.Burn: func(s Placement) float64 {
		if limit := s.value(sim.CPULimit); limit > 0 {
			return limit
		}
		return sim.HostMillicores
	},
	sim.Bandwidth: func(s Placement) float64 {
		return s.links[s.Link].rate * float64(usual[s.Model.Nodes[s.Model.Links[s.Link].To].Kind].bytes) / 1000
	},
}

// HasCritical reports whether a fault can be sized by p's critical value.
func HasCritical(p sim.Param) bool { return criticals[p] != nil }

// Critical is the value of a parameter at which healthy traffic starts to suffer.
func (s Placement) Critical(p sim.Param) float64 { return criticals[p](s) }

// callee is the far end of the site's link or, with none, the node itself.
func (s Placement) callee() Placement {
	if s.Link == sim.None {
		return s
	}
	return Placement{s.System, NodeSite(s.Model.Links[s.Link].To), s.Model}
}

func (s Placement) freePlaces() float64 { return max(s.value(sim.PoolSize)-s.value(sim.Held), 0) }

func (s Placement) doublingFactor() float64 {
	return 1 + s.callee().load().served.rate/max(s.links[s.Link].rate, 0.001)
}

func (s Placement) resolverCapacity() float64 {
	var millicores int64
	for _, node := range s.Model.Resolvers {
		n := &s.Model.Nodes[node]
		millicores += int64(n.Count-n.Spare) * n.Params[sim.CPULimit]
	}
	return float64(millicores * sim.QueriesPerMillicore)
}

func (s Placement) restingMB() float64 {
	n := &s.Model.Nodes[s.Node]
	resting := sim.RestingMemoryMB(n.Kind, n.Params)
	if n.Kind == schema.Cache {
		resting += n.Params[sim.WorkingSet]
	}
	return float64(resting)
}

func (s Placement) places() float64 {
	n := &s.Model.Nodes[s.Node]
	return s.value(sim.Held) + s.load().served.busy()/float64(n.Count-n.Spare)
}

// callMS is the time of a call on the site's link, or else of the node's slowest.
func (s Placement) callMS() float64 {
	var slowest float64
	for _, link := range s.Model.Nodes[s.Node].Links {
		if s.Link == sim.None || s.Link == link {
			slowest = max(slowest, s.links[link].ms)
		}
	}
	return slowest
}

// criticalLockMS is the time for each write at which the lock is never free.
func (l *nodeLoad) criticalLockMS() float64 { return 1000 / max(l.writes, 1) }

// criticalChurn adds dead rows of 3% of a table each second.
func (l *nodeLoad) criticalChurn() float64 { return 0.03 / max(l.writes, 1) }
