package sim

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Setting is a parameter as an operator knows it.
type Setting struct {
	Target Target
	Param  Param
}

// Settings returns a node's settings by key.
func (m *Model) Settings(node int32) map[string]Setting {
	settings := map[string]Setting{}
	for _, p := range m.Nodes[node].Settings {
		settings[p.Def().Name] = Setting{Target{OnNode, node}, p}
	}
	for _, op := range m.Nodes[node].Ops {
		if shown := m.Ops[op].Setting; shown.Key != "" {
			settings[shown.Key] = Setting{Target{OnOp, op}, shown.Param}
		}
	}
	return settings
}

// Value returns a setting as it stands: a bool, a float64 or a string.
func (s *Sim) Value(at Setting) any { return s.ValueAt(at, s.calendar()) }

// ValueAt returns a setting as it was made by a calendar time, whether or not it had
// reached every instance.
func (s *Sim) ValueAt(at Setting, now int64) any {
	var value int64
	var written string
	if at.Target.Scope == OnOp {
		value = s.m.Ops[at.Target.Index].Params[at.Param]
	} else {
		n := &s.m.Nodes[at.Target.Index]
		value, written = n.Params[at.Param], n.Texts[at.Param]
	}
	for i := range s.layers {
		if l := &s.layers[i]; l.Target == at.Target && l.Param == at.Param && l.holds(now) {
			value, written = l.on(value, now), l.Text
		}
	}
	return at.Param.Shown(value, written)
}

// Shown is a value of p as an operator sees it: a bool, a float64 or, for a Text
// parameter, what is written.
func (p Param) Shown(scaled int64, written string) any {
	switch p.Def().Form {
	case Bool:
		return scaled != 0
	case Text:
		return written
	}
	return float64(scaled)
}

// Settings returns every visible setting as it stands.
func (s *Sim) Settings() schema.NodeSettings {
	all := schema.NodeSettings{}
	for i, n := range s.m.Nodes {
		for key, at := range s.m.Settings(int32(i)) {
			if all[n.Name] == nil {
				all[n.Name] = map[string]any{}
			}
			all[n.Name][key] = s.Value(at)
		}
	}
	return all
}

// configure replaces whatever has changed a setting, or is yet to.
func (s *Sim) configure(node int32, key string, value any) error {
	n, settings := &s.m.Nodes[node], s.m.Settings(node)
	at, ok := settings[key]
	if len(settings) == 0 {
		return fmt.Errorf("%s has no settings", n.Name)
	}
	if !ok {
		known := text.Or(slices.Sorted(maps.Keys(settings)))
		return fmt.Errorf("%s has no setting %q (want %s)", n.Name, key, known)
	}
	change, err := n.changeTo(at, value)
	if err != nil {
		return fmt.Errorf("%s wants %w", key, err)
	}
	before := s.Value(at)
	for i := range s.layers {
		if l := &s.layers[i]; l.Target == at.Target && l.Param == at.Param {
			l.over = true
		}
	}
	change.At = s.calendar()
	s.Schedule(change)
	s.applyLayers()
	s.note(node, "", schema.EventSetting, ChangeMessage(key, before, value))
	return nil
}

// changeTo reads an operator's value. Its error is what the setting wants.
func (n *Node) changeTo(at Setting, value any) (Change, error) {
	change := Change{Target: at.Target, Param: at.Param}
	switch at.Param.Def().Form {
	case Bool:
		on, ok := value.(bool)
		if !ok {
			return change, errors.New("true or false")
		}
		change.Value = flag(on)
	case Text:
		written, ok := value.(string)
		if !ok {
			return change, errors.New("text")
		}
		change.Text, change.Value = written, flag(written == n.Texts[at.Param])
	default:
		number, ok := value.(float64)
		if !ok || number < 0 || number > MaxValue || number != math.Trunc(number) {
			return change, fmt.Errorf("a whole number from 0 to %d", MaxValue)
		}
		change.Value = int64(number)
	}
	return change, nil
}

// ChangeMessage is the text of the event for a change of a setting.
func ChangeMessage(key string, from, to any) string {
	return fmt.Sprintf("%s changed from %s to %s", key, Spell(from), Spell(to))
}

// Spell writes the value of a setting.
func Spell(value any) string {
	if number, ok := value.(float64); ok {
		return fmt.Sprint(int64(number))
	}
	return fmt.Sprint(value)
}
