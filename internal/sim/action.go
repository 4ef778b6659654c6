package sim

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The types of action. Those from Restart to Repair undo the changes that name them
// as their cure, on their node.
const (
	UpdateConfig = schema.UpdateConfig
	// Restart also ends the node's processes, and all that they held.
	Restart = schema.RestartService
	// Rollback returns to the previous release, which restarts the node.
	Rollback = schema.RollbackDeployment
	// FailOver moves to other hardware, which restarts a node that is not a host.
	FailOver = schema.FailOver
	// Reroute moves the node's traffic to another network path and resolver.
	Reroute = schema.RerouteTraffic
	// Repair rebuilds damaged data from a copy, which restarts the node.
	Repair = schema.RepairData
	// UndoChange takes back the listed change whose id is the action's Key.
	UndoChange = schema.UndoChange
)

// Apply does an action now. If it returns an error, nothing has changed.
func (s *Sim) Apply(a schema.Action) error {
	if a.Type == UndoChange {
		return s.undo(a.Key)
	}
	node := int32(slices.IndexFunc(s.m.Nodes, func(n Node) bool { return n.Name == a.Service }))
	if node == None {
		return fmt.Errorf("unknown service %q", a.Service)
	}
	switch a.Type {
	case UpdateConfig:
		return s.configure(node, a.Key, a.Value)
	case Restart, Rollback, FailOver, Reroute, Repair:
		return s.treat(node, a)
	}
	return fmt.Errorf("unknown action %q", a.Type)
}

// undo takes back a listed change. What processes have accumulated because of it stays.
func (s *Sim) undo(id string) error {
	listed := func(e schema.Event) bool { return e.ID == id && e.Time <= s.m.Clock(s.now) }
	at := slices.IndexFunc(s.events, listed)
	if id == "" || at < 0 {
		return fmt.Errorf("no listed change has the id %q", id)
	}
	for i := range s.layers {
		if s.layers[i].Origin == id {
			s.layers[i].over = true
		}
	}
	s.applyLayers()
	for _, undone := range s.hooks.undone {
		undone(id)
	}
	s.Announce(schema.Event{
		Time: s.m.Clock(s.now), Node: s.events[at].Node, Kind: schema.EventRollback, Message: "Undo " + id,
		Details: schema.PairsOf(map[string]string{schema.DetailUndoes: id}),
	})
	return nil
}

// treat undoes the changes that an action cures, and restarts what it restarts.
func (s *Sim) treat(node int32, a schema.Action) error {
	n := &s.m.Nodes[node]
	target := Target{OnNode, node}
	if a.Instance != "" {
		at := slices.IndexFunc(s.instances, func(in instance) bool {
			return in.node == node && !in.absent && s.lives[in.life].Name == a.Instance
		})
		if at < 0 {
			return fmt.Errorf("%s has no instance %q", n.Name, a.Instance)
		}
		target = Target{OnInstance, int32(at)}
	}
	wholeNode := target.Scope == OnNode || n.Count == 1
	for i := range s.layers {
		l := &s.layers[i]
		// A new process is rid of whatever a restart would have cured.
		cures := l.Cure == a.Type || l.Cure == Restart && a.Type != Reroute
		if cures && (wholeNode || l.Target == target) && slices.Contains(l.CureOn[:], node) {
			l.over = true
		}
	}
	s.applyLayers()
	if a.Type == Reroute || n.Kind == schema.Host {
		return nil
	}
	first, end := s.m.instancesOf(target)
	for i := first; i < end; i++ {
		if !s.instances[i].absent {
			s.restart(i, "Completed")
		}
	}
	return nil
}
