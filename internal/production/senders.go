package production

import (
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A sender is the endpoint at which a trouble is put into requests, to be felt at another
// node. Nothing goes wrong at the sender: only who has met its change, or its pod, shows it.
type sender struct {
	scenario.Site
	// joint is the op that leads both to the sender and, from there on, to the trouble's site.
	joint int32
	// number counts from 1 among the model's senders, once the trouble is added.
	number int
}

// callsBelow counts, for each op, the calls that it cannot do without.
func callsBelow(sys *scenario.System, m *sim.Model) []calls {
	below := make([]calls, len(m.Ops))
	for op := range m.Ops {
		below[op] = count(sys, m, int32(op), false)
	}
	return below
}

func (p *plan) reaches(op int32, site scenario.Site) bool {
	return p.below[op].through(p.m, site) > 0.9
}

func (p *plan) opSite(op int32) scenario.Site {
	return scenario.Site{Node: p.m.Ops[op].Node, Op: op, Link: sim.None}
}

// sendersTo lists where a kind at a site can have its sender.
func (p *plan) sendersTo(k *scenario.Kind, site scenario.Site) []sender {
	var all []sender
	for joint := range int32(len(p.m.Ops)) {
		if !p.reaches(joint, site) {
			continue
		}
		ops := []int32{joint}
		if k.Sender == scenario.SentBefore {
			ops = p.doneBefore(joint, site)
		}
		for _, op := range ops {
			if p.maySend(k, p.m.Ops[op].Node, site) {
				all = append(all, sender{Site: p.opSite(op), joint: joint})
			}
		}
	}
	return all
}

// doneBefore lists the ops that have answered by the time that another first calls for a site.
func (p *plan) doneBefore(joint int32, site scenario.Site) []int32 {
	op := &p.m.Ops[joint]
	steps := p.m.Steps[op.First : op.First+op.Count]
	first := slices.IndexFunc(steps, func(s sim.Step) bool { return s.Link == site.Link || p.reaches(s.Op, site) })
	for first > 0 && steps[first].Parallel {
		first--
	}
	var done []int32
	for other := range int32(len(p.m.Ops)) {
		if slices.ContainsFunc(steps[:max(first, 0)], func(s sim.Step) bool { return !s.Optional && p.reaches(s.Op, p.opSite(other)) }) {
			done = append(done, other)
		}
	}
	return done
}

// maySend wants a service that does not itself call the site, and that has two sides.
func (p *plan) maySend(k *scenario.Kind, node int32, site scenario.Site) bool {
	n := &p.m.Nodes[node]
	isNear := node == site.Node || site.Link == sim.None && slices.Contains(p.m.Callers(site.Node), node)
	hasSides := slices.Contains(k.Via, schema.EventFlag) || n.Count-n.Spare > 1 && len(n.Releases) == 1
	return n.Kind == schema.Service && !isNear && hasSides && len(p.m.Senders) < sim.MaxSenders
}

// send lets the requests that meet a change, or else one pod, carry a trouble. It returns
// the slice that picks them.
func (p *plan) send(t *trouble, with *change) uint8 {
	from := sim.Sender{Node: t.sender.Node, Instance: sim.None}
	if n := &p.m.Nodes[from.Node]; with == nil {
		from.Instance = n.First + int32(p.d.Below(int(n.Count-n.Spare)))
	} else {
		from.Only = with.only
	}
	p.m.Senders = append(p.m.Senders, from)
	t.sender.number = len(p.m.Senders)
	return 1 << (len(p.m.Senders) - 1)
}

// leadsTo reports whether a link is on the way from a sender's joint to a site.
func (p *plan) leadsTo(from *sender, link int32, site scenario.Site) bool {
	onTheWay := func(s sim.Step) bool {
		return s.Link == link && (s.Link == site.Link || p.below[s.Op].through(p.m, site) > 0)
	}
	return p.below[from.joint].links[link] > 0 && slices.ContainsFunc(p.m.Steps, onTheWay)
}

// sent returns the spans of a sender that have what it adds, in requests that came to harm.
func (a *attempt) sent(t *trouble, since schema.Window) schema.Evidence {
	from := a.m.Senders[t.sender.number-1]
	labels := map[string]string{}
	switch {
	case from.Only.Flag != 0:
		labels[schema.KeyFlag+a.m.Flags[from.Only.Flag-1].Name] = "on"
	case from.Only.Release != 0:
		labels[schema.KeyVersion] = a.m.Nodes[from.Node].Releases[from.Only.Release].Version
	}
	if a.page.symptom != scenario.FeltAsLatency {
		labels[schema.KeyResult] = "incomplete"
	}
	selector := schema.Selector{Instance: a.lastPod(from.Instance), Labels: labels}
	return schema.Evidence{Signal: schema.Traces, Node: a.m.Nodes[from.Node].Name, Selector: selector, Window: since}
}

// handedBack lists the hops by which a sender's replies take a trouble up to its joint.
func (a *attempt) handedBack(t *trouble, since schema.Window) []hop {
	var hops []hop
	for link, l := range a.m.Links {
		if t.sender.joint != t.sender.Op && a.leadsTo(t.sender, int32(link), t.sender.Site) {
			hops = append(hops, hop{scenario.Arc{From: l.To, To: l.From, Travel: schema.ByData}, a.sent(t, since)})
		}
	}
	return hops
}
