package sim

import "slices"

// A parameter is its value in the model, under the changes that hold just now, in
// the order in which they were scheduled. So changes that overlap undo correctly,
// and a fork can leave any of them out.

// A Target is what holds a parameter: the node, instance, op or link with this
// index. A node stands for all of its instances.
type Target struct {
	Scope Scope
	Index int32
}

// A Change moves one parameter to a value. It takes effect on whole seconds.
type Change struct {
	Target Target
	Param  Param
	Value  int64
	// Factor makes Value a factor, in thousandths, on what lies under the change.
	Factor bool
	// Text is the new text of a Text parameter.
	Text string
	// Only limits it to a release or, on an op or a link, to some requests.
	Only Slice
	// It starts at At, gets there over Ramp, and is undone at Until unless that
	// is 0. With a Period it holds for the first On of each. These are calendar times.
	At, Ramp, Until, Period, On int64
	// Origin names what it is a part of, for Omit and for the action that undoes it.
	Origin string
	// Cure is the type of the action that undoes it, if any does, when it is done
	// to either of the nodes CureOn.
	Cure   string
	CureOn [2]int32
}

// A layer is a change as one simulation has it.
type layer struct {
	Change
	// applied is set while the parameter has it, and over once it never will again.
	applied, over bool
}

// A holder is the parameters of an op or a link.
type holder struct {
	// sliced lists the layers that hold for some of its calls only.
	sliced []int32
	p      values
}

func (h *holder) clone() holder { return holder{slices.Clone(h.sliced), h.p.clone()} }

// Schedule adds a change that has yet to start.
func (s *Sim) Schedule(c Change) {
	s.use(c.Param)
	s.layers = append(s.layers, layer{Change: c})
}

// use lets the mechanisms attach what they need for p to be other than neutral.
func (s *Sim) use(p Param) {
	if !s.used[p] {
		s.used[p] = true
		s.attach()
	}
}

// Omit goes on as if the changes of an origin had never been made: it drops them,
// and what processes have accumulated because of them.
func (s *Sim) Omit(origin string) {
	for i := range s.layers {
		l := &s.layers[i]
		if l.Origin != origin {
			continue
		}
		if l.applied && l.Param.Def().Accumulates {
			first, end := s.m.instancesOf(l.Target)
			for at := first; at < end; at++ {
				s.renew(at)
			}
		}
		l.over = true
	}
	s.applyLayers()
}

// applyLayers works out every parameter that a change has touched, as of the last tick.
func (s *Sim) applyLayers() {
	for _, at := range s.raised {
		s.restore(at.Target, at.Param)
	}
	s.raised = s.raised[:0]
	for i := range s.layers {
		if l := &s.layers[i]; l.applied {
			s.lift(l)
		}
	}
	now := s.calendar()
	for i := range s.layers {
		if l := &s.layers[i]; l.holds(now) {
			s.lay(int32(i), now)
		}
	}
	for _, raise := range s.hooks.raise {
		raise()
	}
}

// calendar is the calendar time of the last tick.
func (s *Sim) calendar() int64 { return s.m.Calendar(s.now - s.now%Second) }

func (l *layer) holds(now int64) bool {
	switch {
	case l.over, now < l.At, l.Until != 0 && now >= l.Until:
		return false
	case l.Period != 0:
		return (now-l.At)%l.Period < l.On
	}
	return true
}

// on returns what the layer makes of the value under it.
func (l *layer) on(under, now int64) int64 {
	value := l.Value
	if l.Factor {
		value = under * l.Value / 1000
	}
	if since := now - l.At; since < l.Ramp {
		return under + (value-under)*(since/Second)/(l.Ramp/Second)
	}
	return value
}

func (s *Sim) lay(index int32, now int64) {
	l := &s.layers[index]
	l.applied = true
	h := s.holderOf(l.Target)
	switch {
	case h == nil:
		first, end := s.m.instancesOf(l.Target)
		for i := first; i < end; i++ {
			if in := &s.instances[i]; in.runs(l.Only.Release) {
				in.p.set(l.Param, l.on(in.p.get(l.Param), now))
			}
		}
	case l.Only == Slice{}:
		h.p.set(l.Param, l.on(h.p.get(l.Param), now))
	default:
		h.sliced = append(h.sliced, index)
	}
}

func (s *Sim) lift(l *layer) {
	l.applied = false
	s.restore(l.Target, l.Param)
	if h := s.holderOf(l.Target); h != nil {
		h.sliced = h.sliced[:0]
	}
}

// restore gives a parameter the value that it has in the model.
func (s *Sim) restore(t Target, p Param) {
	switch t.Scope {
	case OnOp:
		s.ops[t.Index].p.set(p, s.m.Ops[t.Index].Params[p])
	case OnLink:
		s.links[t.Index].p.set(p, s.m.Links[t.Index].Params[p])
	default:
		first, end := s.m.instancesOf(t)
		for i := first; i < end; i++ {
			in := &s.instances[i]
			in.p.set(p, s.m.Nodes[in.node].Params[p])
		}
	}
}

// raise adds to a parameter, above all its layers. It is for the hook of that name.
func (s *Sim) raise(t Target, p Param, amount int64) {
	if amount == 0 {
		return
	}
	s.use(p)
	s.raised = append(s.raised, Setting{t, p})
	if h := s.holderOf(t); h != nil {
		h.p.set(p, h.p.get(p)+amount)
		return
	}
	first, end := s.m.instancesOf(t)
	for i := first; i < end; i++ {
		in := &s.instances[i]
		in.p.set(p, in.p.get(p)+amount)
	}
}

// holderOf returns nil for a node or an instance.
func (s *Sim) holderOf(t Target) *holder {
	switch t.Scope {
	case OnOp:
		return &s.ops[t.Index]
	case OnLink:
		return &s.links[t.Index].holder
	}
	return nil
}

// instancesOf returns the range of the instances of a node, or just one instance.
func (m *Model) instancesOf(t Target) (first, end int32) {
	if t.Scope == OnInstance {
		return t.Index, t.Index + 1
	}
	n := &m.Nodes[t.Index]
	return n.First, n.First + n.Count
}
