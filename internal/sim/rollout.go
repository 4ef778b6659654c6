package sim

import (
	"math/bits"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

const (
	// A new process does half as much work again until it is this old.
	warmsUpFor = 12 * Second
	// undoGap is the Gap of a rollout that is taken back.
	undoGap = 5 * Second
)

// rollouts replaces each pod whose releases are no longer those that it should run.
type rollouts struct {
	s *Sim
	// undone lists the changes that an operator has taken back.
	undone []undoing
}

type undoing struct {
	origin string
	at     int64
}

func newRollouts(*Model) mechanism { return &rollouts{} }

func (m *rollouts) fork() mechanism { return &rollouts{undone: slices.Clone(m.undone)} }

func (m *rollouts) attach(s *Sim) {
	m.s = s
	s.hooks.tick = append(s.hooks.tick, m.tick)
	s.hooks.undone = append(s.hooks.undone, m.undo)
	for n := range s.nodeHooksOf(schema.Service) {
		n.tickAwake = append(n.tickAwake, m.warmUp)
	}
}

func (m *rollouts) undo(id string) { m.undone = append(m.undone, undoing{id, m.s.calendar()}) }

func (m *rollouts) tick() {
	s := m.s
	changed := false
	for index := range s.m.Nodes {
		n := &s.m.Nodes[index]
		if len(n.Releases) < 2 {
			continue
		}
		for place := range n.Count {
			in := &s.instances[n.First+place]
			wanted := m.wanted(n, place)
			if in.releases == wanted {
				continue
			}
			in.releases, changed = wanted, true
			if !in.absent {
				s.remove(n.First + place)
				s.launch(n.First+place, in.host)
			}
		}
	}
	if changed {
		s.applyLayers()
	}
}

// wanted returns the releases that the pod in one of a node's places should hold now.
func (m *rollouts) wanted(n *Node, place int32) (releases uint64) {
	now := m.s.calendar()
	turn := int64(min(place, n.Count-n.Spare-1))
	for number := 1; number < len(n.Releases); number++ {
		r := &n.Releases[number]
		arrived := now >= r.At+turn*r.Gap && (place == 0 || !r.Canary)
		left := r.Until != 0 && now >= r.Until+turn*undoGap
		for _, u := range m.undone {
			left = left || u.origin == r.Origin && now >= u.at+turn*undoGap
		}
		if arrived && !left {
			releases |= 1 << number
		}
	}
	return releases
}

func (m *rollouts) warmUp(i int32) {
	in := &m.s.instances[i]
	born := m.s.lives[in.life].From
	if born > 0 && (m.s.now-born)*m.s.pace() < warmsUpFor {
		in.effort += in.effort / 2
	}
}

// launch starts a pod of the latest release that a place holds.
func (s *Sim) launch(i, host int32) {
	in := &s.instances[i]
	n := &s.m.Nodes[in.node]
	var release Release
	if len(n.Releases) > 0 {
		release = n.Releases[max(bits.Len64(in.releases)-1, 0)]
	}
	name := n.Name + "-" + release.Hash + "-" + Letters(Mix(in.key, uint64(s.now)), 5)
	s.create(Life{Name: name, Version: release.Version, Instance: i, Host: host})
}

// Letters spells some luck as Kubernetes does in the names that it makes up.
func Letters(luck uint64, length int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	word := make([]byte, length)
	for i := range word {
		word[i] = alphabet[below(Mix(luck, uint64(i)), int64(len(alphabet)))]
	}
	return string(word)
}

// report adds an event of the platform about a pod or, given None, about its node.
func (s *Sim) report(node, life int32, eventType, reason, message string) {
	if !s.recording() {
		return
	}
	e := schema.Event{Time: s.m.Clock(s.now), Node: s.m.Nodes[node].Name, Kind: schema.EventPlatform, Message: message}
	object := "Deployment/" + e.Node
	if life != None {
		e.Instance = s.lives[life].Name
		object = "Pod/" + e.Instance
	}
	e.Details = schema.PairsOf(map[string]string{
		schema.DetailType: eventType, schema.DetailReason: reason, schema.DetailObject: object,
	})
	s.Announce(e)
}
