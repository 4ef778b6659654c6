package sim

import (
	"math"
	"slices"
	"strings"
)

// A Param is one quantity that a mechanism reads: a setting that an operator
// sees and can change, or hidden state. docs/faults.md says what each does.
type Param uint8

// Params holds every parameter of an instance, an op or a link, each scaled to
// an integer.
type Params [paramCount]int64

// The parameters of the core.
const (
	Errors Param = iota
	Slowdown
	Pause
	Repeat
	Timeout
	MaxRetries
	Traffic
	Down
	endOfCoreParams
)

var coreParams = map[Param]Def{
	Errors:     {Name: "errors", Form: Share, Scope: onProcess | OnOp},
	Slowdown:   {Name: "slowdown", Form: Milli, Scope: onProcess | OnOp, Neutral: 1000},
	Pause:      {Name: "pause_ms", Form: Milli, Scope: onProcess},
	Repeat:     {Name: "repeat", Scope: OnLink, Neutral: 1},
	Timeout:    {Name: "TIMEOUT_MS", Scope: OnNode, Neutral: 30_000},
	MaxRetries: {Name: "MAX_RETRIES", Scope: OnNode},
	Traffic:    {Name: "traffic", Form: Milli, Scope: OnOp, Neutral: 1000},
	Down:       {Name: "down", Form: Bool, Scope: onProcess},
}

// A Form says how a parameter's value is written and scaled.
type Form uint8

// The forms. A Text parameter holds 1 while its text is the one that works.
const (
	Whole Form = iota
	Milli
	Share
	Bool
	Text
)

// A Scope is a set of the things that can hold a parameter.
type Scope uint8

// The scopes.
const (
	OnNode Scope = 1 << iota
	OnInstance
	OnOp
	OnLink

	onProcess = OnNode | OnInstance
)

// A Def describes a parameter. A setting's name is in upper case.
type Def struct {
	Name  string
	Form  Form
	Scope Scope
	// Neutral is the scaled value at which it has no effect.
	Neutral int64
	// Accumulates is set if it is the rate at which a process gathers something.
	Accumulates bool
	// Optional is set if its mechanism is.
	Optional bool
	// internal is set if a catalogue cannot name it.
	internal bool
}

var defs = collectDefs()

func collectDefs() (all [paramCount]Def) {
	for _, b := range append([]blueprint{{params: coreParams}}, blueprints...) {
		for p, def := range b.params {
			def.Optional = b.optional
			all[p] = def
		}
	}
	return all
}

// MaxValue bounds every unscaled value, so that no product of them overflows.
const MaxValue = 1_000_000

// Def describes p.
func (p Param) Def() Def { return defs[p] }

// IsSetting reports whether an operator can see and change p.
func (p Param) IsSetting() bool { return defs[p].Name[0] <= 'Z' }

// purpose is one that no other draw has, for the draws that p decides.
func (p Param) purpose() purpose { return 1000 + purpose(p) }

// AllParams lists the parameters by name, the settings first.
func AllParams() []Param {
	var all []Param
	for p := range paramCount {
		if !defs[p].internal {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b Param) int { return strings.Compare(defs[a].Name, defs[b].Name) })
	return all
}

// ParamNamed finds a parameter by its name.
func ParamNamed(name string) (Param, bool) {
	i := slices.IndexFunc(defs[:], func(d Def) bool { return d.Name == name && !d.internal })
	return Param(i), i >= 0
}

// Scale converts a value as people write it to the integer that p holds.
func (p Param) Scale(v float64) int64 {
	switch defs[p].Form {
	case Milli:
		v *= 1000
	case Share:
		v *= million
	}
	return int64(math.Round(v))
}

// Neutral returns parameters with which nothing goes wrong.
func Neutral() *Params {
	p := new(Params)
	for i, d := range defs {
		p[i] = d.Neutral
	}
	return p
}
