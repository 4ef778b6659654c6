package scenario

import (
	"fmt"
	"math"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A Timeline is some changes to a system, and the events that tell of them.
type Timeline struct {
	Changes []sim.Change
	Events  []schema.Event
}

// Schedule adds it to a simulation.
func (t *Timeline) Schedule(s *sim.Sim) {
	for _, c := range t.Changes {
		s.Schedule(c)
	}
	for _, e := range t.Events {
		s.Announce(e)
	}
}

// A Fault is a kind at one place, with its sizes drawn.
type Fault struct {
	Placement
	Kind     *Kind
	instance int32
	Timeline
	fix []schema.Action
	// keys are the settings that are wrong.
	keys []string
}

// Place puts a kind at a site, and alters the healthy model as the kind requires.
func Place(k *Kind, where Placement, d *Dice) *Fault {
	f := &Fault{Placement: where, Kind: k, instance: sim.None}
	if n := &f.Model.Nodes[f.Node]; k.Scope == onInstance {
		f.instance = n.First + int32(d.Below(int(n.Count-n.Spare)))
	}
	for _, c := range k.Given {
		f.params(f.target(c))[c.Param] = f.size(c, d)
	}
	return f
}

// announced is the share of changes by people that leave an event.
const announced = 0.65

// newFault draws a fault of the classic suite, and adds its trigger to the background,
// which the twin has too.
func newFault(k *Kind, where Placement, onset int64, background *Timeline, d *Dice) *Fault {
	f := Place(k, where, d)
	n := &f.Model.Nodes[f.Node]
	background.Changes = append(background.Changes, f.Triggers(onset, d)...)
	announce := d.Chance(announced) && !k.Silent
	announcedAt := f.Model.Clock(onset - d.Between(0, 5*sim.Second))
	for _, c := range k.Changes {
		change := f.Timed(c, onset, d)
		f.Changes = append(f.Changes, change)
		if !c.Param.IsSetting() {
			continue
		}
		key, before, after := f.Setting(change)
		f.keys = append(f.keys, key)
		if k.Fix == "" && len(k.Remedy) == 0 {
			f.fix = append(f.fix, schema.Action{Type: sim.UpdateConfig, Service: n.Name, Key: key, Value: before})
		}
		if announce {
			f.Events = append(f.Events, settingChange(announcedAt, n, key, before, after))
		}
	}
	if announce && k.Cure == "rollback" {
		f.Events = append(f.Events, deployment(announcedAt, n, d))
	}
	f.fix = append(f.fix, f.Remedies(d)...)
	f.Changes = append(f.Changes, f.Remarks(f.Changes[0])...)
	return f
}

// Triggers draws what happens at the onset whether or not the fault does.
func (f *Fault) Triggers(onset int64, d *Dice) []sim.Change {
	var changes []sim.Change
	for _, c := range f.Kind.Trigger {
		change := f.Timed(c, onset, d)
		change.Cure = ""
		if c.At == atLeader {
			change.Cure, change.CureOn = sim.Restart, [2]int32{change.Target.Index, change.Target.Index}
		}
		changes = append(changes, change)
	}
	return changes
}

// Remedies draws the actions that the kind names as its remedy, or else as its fix.
func (f *Fault) Remedies(d *Dice) []schema.Action {
	var actions []schema.Action
	for _, c := range f.Kind.Remedy {
		change := sim.Change{Target: f.target(c), Param: c.Param, Value: f.size(c, d)}
		if c.To != nil {
			change.Text = c.To.text
		}
		key, _, value := f.Setting(change)
		node := f.Model.Nodes[f.Model.Owner(change.Target)].Name
		actions = append(actions, schema.Action{Type: sim.UpdateConfig, Service: node, Key: key, Value: value})
	}
	if f.Kind.Fix != "" && len(actions) == 0 {
		root := f.Root()
		return []schema.Action{{Type: fixes[f.Kind.Fix], Service: root.Node, Instance: root.Instance}}
	}
	return actions
}

// remarkShare is the share of seconds, in millionths, in which an instance writes a
// kind's own line.
const remarkShare = 200_000

// Remarks returns the changes that write the kind's log lines while another change holds.
func (f *Fault) Remarks(during sim.Change) []sim.Change {
	var changes []sim.Change
	for _, line := range f.Kind.Logs {
		writers := []int32{f.Node}
		if line.By == "callers" || f.Model.Nodes[f.Node].Kind == schema.ThirdParty {
			writers = f.Model.Callers(f.Node)
		}
		for _, node := range writers {
			remark := during
			remark.Target = sim.Target{Scope: sim.OnNode, Index: node}
			remark.Param, remark.Value, remark.Text = sim.Remark, remarkShare, line.Level+": "+line.Text
			remark.Factor, remark.Only = false, sim.Slice{}
			changes = append(changes, remark)
		}
	}
	return changes
}

// Root describes the fault as a cause.
func (f *Fault) Root() schema.RootCause {
	root := schema.RootCause{Node: f.Model.Nodes[f.Node].Name, Kind: f.Kind.Label()}
	if other := f.OtherEnd(); other != f.Node {
		root.OtherEnd = f.Model.Nodes[other].Name
	}
	if f.instance != sim.None {
		root.Instance = f.Model.Instances[f.instance].Name
	}
	return root
}

// OtherEnd is the callee for a fault of a link, and else the node itself.
func (f *Fault) OtherEnd() int32 {
	if f.Kind.Scope == onLink {
		return f.Model.Links[f.Link].To
	}
	return f.Node
}

// target is the narrowest part of the site that can hold a change's parameter.
func (f *Fault) target(c Change) sim.Target {
	can := c.Param.Def().Scope
	switch {
	case c.At == atLeader:
		return sim.Target{Scope: sim.OnNode, Index: f.Model.Quorum[0]}
	case c.At == atCallee:
		return sim.Target{Scope: sim.OnNode, Index: f.Model.Links[f.Link].To}
	case f.Kind.OnLink() && can&sim.OnLink != 0:
		return sim.Target{Scope: sim.OnLink, Index: f.Link}
	case f.Kind.Scope == onEndpoint && can&sim.OnOp != 0:
		return sim.Target{Scope: sim.OnOp, Index: f.Op}
	case f.instance != sim.None && can&sim.OnInstance != 0:
		return sim.Target{Scope: sim.OnInstance, Index: f.instance}
	}
	return sim.Target{Scope: sim.OnNode, Index: f.Node}
}

// params returns the healthy parameters of a target, which replicas share.
func (f *Fault) params(t sim.Target) *sim.Params {
	switch t.Scope {
	case sim.OnLink:
		return f.Model.Links[t.Index].Params
	case sim.OnOp:
		return f.Model.Ops[t.Index].Params
	}
	return f.Model.Nodes[f.Model.Owner(t)].Params
}

// size draws the scaled value of a change.
func (f *Fault) size(c Change, d *Dice) int64 {
	p, target := c.Param, f.target(c)
	var value float64
	switch {
	case c.To != nil && c.To.text != "":
		if c.To.text == f.Model.Nodes[f.Model.Owner(target)].Texts[p] {
			return 1
		}
		return 0
	case c.To != nil:
		value = c.To.Draw(d)
	case c.Times != nil:
		value = c.Times.Draw(d) * float64(f.params(target)[p]) / float64(p.Scale(1))
	case c.At != "":
		value = c.Critical.Draw(d) * criticals[p](Placement{f.System, NodeSite(target.Index), f.Model})
	default:
		value = c.Critical.Draw(d) * criticals[p](f.Placement)
	}
	scaled := p.Scale(math.Min(value, sim.MaxValue))
	if c.To == nil {
		// For several limits, 0 would mean that there is none.
		scaled = max(scaled, 1)
	}
	if p.IsSetting() && (c.To == nil || c.To.low != c.To.high) {
		return TwoDigits(scaled)
	}
	return scaled
}

// Timed draws one of the kind's changes, to start at a time.
func (f *Fault) Timed(c Change, start int64, d *Dice) sim.Change {
	seconds := func(a Amount) int64 { return int64(a.Draw(d)) * sim.Second }
	change := sim.Change{Target: f.target(c), Param: c.Param, Value: f.size(c, d), At: start}
	change.Cure, change.CureOn = fixes[f.Kind.Cure], [2]int32{f.Node, f.OtherEnd()}
	if c.To != nil {
		change.Text = c.To.text
	}
	change.Ramp = seconds(c.Ramp)
	change.Period = seconds(c.Every)
	change.On = seconds(c.For)
	if change.Period == 0 && change.On != 0 {
		change.Until = start + change.On
	}
	return change
}

// Setting returns the key of the setting that a change moves, and its values as an
// operator sees them.
func (f *Fault) Setting(c sim.Change) (key string, before, after any) {
	key = c.Param.Def().Name
	if c.Target.Scope == sim.OnOp {
		key = f.Model.Ops[c.Target.Index].Setting.Key
	}
	written := f.Model.Nodes[f.Model.Owner(c.Target)].Texts[c.Param]
	return key, c.Param.Shown(f.params(c.Target)[c.Param], written), c.Param.Shown(c.Value, c.Text)
}

// Harmless changes and harmful ones are told of in the same words.

func settingChange(at schema.Time, n *sim.Node, key string, from, to any) schema.Event {
	return schema.Event{Time: at, Node: n.Name, Kind: schema.EventSetting, Message: sim.ChangeMessage(key, from, to)}
}

func deployment(at schema.Time, n *sim.Node, d *Dice) schema.Event {
	message := fmt.Sprintf("deployed version %d.%d.%d", d.Between(1, 4), d.Between(0, 40), d.Between(0, 9))
	return schema.Event{Time: at, Node: n.Name, Kind: schema.EventDeployment, Message: message}
}
