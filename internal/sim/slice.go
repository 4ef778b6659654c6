package sim

// A Trait is a way in which requests differ.
type Trait uint8

// The traits.
const (
	Zone Trait = iota
	Tenant
	Client
	Size
	traitCount
)

// Traits holds a value for each trait. Values count from 1, and 0 is none or any.
type Traits [traitCount]uint8

// A requester is whom a call is made for.
type requester struct {
	traits Traits
	user   uint16
	// carries has a bit for each of the model's senders that the request has met.
	carries uint8
}

// A Slice picks some calls. Each field that is set must match.
type Slice struct {
	Traits Traits
	// Flag counts from 1 among the model's flags, and picks the users who have it.
	Flag int32
	// Release is an index into a node's releases, and picks the instances that run it
	// or a later one that still holds it.
	Release uint8
	// Senders has a bit for each of the model's senders that a request must have met.
	Senders uint8
}

// MaxSenders is how many senders a model may have.
const MaxSenders = 8

// A Flag is a feature that a share of the users have.
type Flag struct {
	// Name is empty for one that spans do not show.
	Name string
	// Node reads it.
	Node int32
	// Percent is reached over Ramp from At, and drops to 0 at Until unless that is 0.
	Percent         int64
	At, Ramp, Until int64
	// Flags with one Salt deal the users into the same 100 buckets. It fills them from First on.
	Salt  uint64
	First int64
	// Traits limits it to some requests.
	Traits Traits
}

// matches reports whether a request has each of the traits that is set.
func (want Traits) matches(has Traits) bool {
	for trait, value := range want {
		if value != 0 && has[trait] != value {
			return false
		}
	}
	return true
}

// flagIsOn reports whether a user has a flag at a calendar time. Whoever has it keeps
// it while the share rises.
func (m *Model) flagIsOn(flag int32, who requester, now int64) bool {
	f := &m.Flags[flag-1]
	if now < f.At || f.Until != 0 && now >= f.Until || !f.Traits.matches(who.traits) {
		return false
	}
	percent := f.Percent
	if since := now - f.At; since < f.Ramp {
		percent = percent * since / f.Ramp
	}
	bucket := below(Mix(Mix(m.Seed, 1<<32+f.Salt), uint64(who.user)), 100)
	return (bucket+100-f.First)%100 < percent
}

// ofOp returns a parameter of the op that c calls, as it holds for c.
func (s *Sim) ofOp(c *call, p Param) int64 { return s.valueFor(&s.ops[c.op], p, c, c.at) }

// ofLink returns a parameter of the link that c travels on, as it holds for c.
func (s *Sim) ofLink(c *call, p Param) int64 {
	return s.valueFor(&s.links[c.link].holder, p, c, c.from)
}

// valueFor returns a parameter as it holds for the requester of c, on an instance.
func (s *Sim) valueFor(h *holder, p Param, c *call, instance int32) int64 {
	if len(h.sliced) == 0 {
		return h.p.get(p)
	}
	return s.slicedValue(h, p, c.who, instance)
}

func (s *Sim) slicedValue(h *holder, p Param, who requester, instance int32) int64 {
	value := h.p.get(p)
	for _, index := range h.sliced {
		if l := &s.layers[index]; l.Param == p && s.inSlice(&l.Only, who, instance) {
			value = l.on(value, s.calendar())
		}
	}
	return value
}

func (s *Sim) inSlice(only *Slice, who requester, instance int32) bool {
	if !only.Traits.matches(who.traits) || who.carries&only.Senders != only.Senders {
		return false
	}
	if only.Flag != 0 && !s.m.flagIsOn(only.Flag, who, s.m.Calendar(s.now)) {
		return false
	}
	return only.Release == 0 || s.instances[instance].runs(only.Release)
}

// A Sender puts something into the requests that it serves, which stays with them: it goes
// down with their calls and comes back with their replies. A Slice can pick those requests
// wherever they get to, so one node can break another that it never calls.
type Sender struct {
	Node int32
	// It does so on one Instance, unless that is None, and Only for some requests.
	Instance int32
	Only     Slice
}
