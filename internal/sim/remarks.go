package sim

import "maps"

// Remark is the share of seconds in which an instance writes the Text of a change to it.
// Any number of such changes can hold at once.
const (
	Remark Param = firstRemarkParam + iota
	endOfRemarkParams
)

var remarkParams = map[Param]Def{Remark: {Name: "remark", Form: Share, Scope: onProcess, internal: true}}

// remarks writes the lines that a fault kind or a release brings with it.
type remarks struct {
	s *Sim
	// phrases is by text.
	phrases map[string]*phrase
}

func newRemarks(*Model) mechanism { return &remarks{phrases: map[string]*phrase{}} }

func (m *remarks) fork() mechanism { return &remarks{phrases: maps.Clone(m.phrases)} }

func (m *remarks) attach(s *Sim) {
	m.s = s
	s.hooks.tick = append(s.hooks.tick, m.tick)
}

func (m *remarks) tick() {
	s := m.s
	for index := range s.layers {
		l := &s.layers[index]
		if l.Param != Remark || !l.applied || !s.detailed() {
			continue
		}
		p := m.phrase(l.Text, uint64(index))
		first, end := s.m.instancesOf(l.Target)
		for i := first; i < end; i++ {
			in := &s.instances[i]
			luck := Mix(in.key+uint64(s.now), uint64(index))
			if !in.absent && in.runs(l.Only.Release) && happens(luck, Remark.purpose(), l.Value) {
				s.log(i, p, 0)
			}
		}
	}
}

func (m *remarks) phrase(text string, salt uint64) *phrase {
	if m.phrases[text] == nil {
		m.phrases[text] = &phrase{name: "remark", salt: 1000 + salt, level: "info", lines: lines{anyone: {text}}}
	}
	return m.phrases[text]
}
