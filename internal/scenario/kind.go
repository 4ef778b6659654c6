package scenario

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A Kind is an entry of the fault catalogue: see docs/faults.md.
type Kind struct {
	Name, Type, About string
	// Suite is set for a kind that only one suite makes.
	Suite string
	// Hits are the nodes that it sits on, and Calls those that its link leads to. Each
	// entry is a kind of node, or the name of one.
	Hits, Calls []schema.NodeKind
	Scope, With string
	Travels     string
	// Given holds all along, and Trigger happens at the onset, both in the twin too.
	Given, Trigger, Changes []Change
	// Logs are lines that it adds while its changes hold.
	Logs         []Line
	Slow, Silent bool
	Fix, Cure    string
	Remedy       []Change

	Story `yaml:",inline"`
}

// A Story is what the production suite needs to know of a kind, beyond its changes.
type Story struct {
	Family string
	// CountsAs is the fault kind that an answer should give, where telemetry cannot tell this
	// one from others. Agents see only that name, which keeps its story from them.
	CountsAs string `yaml:"counts_as"`
	// Via lists the sorts of change that can bring it, and Felt is how users feel it.
	// Left out, both follow from its changes.
	Via  []string
	Felt string
	// Theme is what a change that could bring it would be about.
	Theme string
	// Slice is the trait by which it picks the requests that it hurts.
	Slice string
	// Sender is set if it holds only for the requests that have met another service's
	// partial change or, with none, one of its pods. It says where that service is.
	Sender string
	// Fuse is how long before the trouble its change is made, and Undone how long after
	// it that change is taken back.
	Fuse   Amount `yaml:"fuse_s"`
	Undone Amount `yaml:"undone_s"`
	// Peak multiplies the traffic that passes it from the onset on, in the twin too.
	Peak Amount
	// Second is a change of its own that is needed too.
	Second []Change
}

// A Change sets one parameter: to a value, to times its healthy value, or to a
// multiple of its critical one.
type Change struct {
	Set                 string
	To, Times, Critical *Amount
	At                  string
	Ramp                Amount `yaml:"ramp_s"`
	For                 Amount `yaml:"for_s"`
	Every               Amount `yaml:"every_s"`
	// OverFuse makes it get there just as the kind's fuse runs out.
	OverFuse bool `yaml:"over_fuse"`

	Param sim.Param `yaml:"-"`
}

// A Line is a log line of a kind. By is "node" or "callers".
type Line struct{ Level, Text, By string }

// The scopes of a kind. A fault in a call sits on a link too, but is the caller's.
const (
	onNode     = "node"
	onInstance = "instance"
	onEndpoint = "endpoint"
	onLink     = "link"
	onCall     = "call"
)

// The places of a change, other than the kind's own site.
const (
	atCallee = "callee"
	atLeader = "leader"
)

// The families of cause. Direct is that of a fault which is loud where it sits.
const (
	Direct       = "direct"
	QuietCulprit = "quiet_culprit"
	TwoHarmless  = "two_harmless"
	TriggerGone  = "trigger_gone"
	LongFuse     = "long_fuse"
	OneSlice     = "one_slice"
	SharedFate   = "shared_fate"
	Outside      = "outside"
	Platform     = "platform"
	Responder    = "responder"
	NoFault      = "no_fault"
)

// The ways in which users feel a fault. One that saturates is felt as both errors and latency.
const (
	FeltAsErrors     = "errors"
	FeltAsLatency    = "latency"
	FeltAsOutcomes   = "outcomes"
	FeltAsSaturation = "saturation"
)

// Where a sender is: among the callers further up, or among what a request has called earlier.
const (
	SentAbove  = "above"
	SentBefore = "before"
)

// The choices of a kind's keys.
var (
	Families = []string{
		Direct, QuietCulprit, TwoHarmless, TriggerGone, LongFuse, OneSlice, SharedFate, Outside, Platform, Responder, NoFault,
	}
	Themes = []string{
		"errors", "speed", "memory", "connections", "cache", "query", "payload", "calls", "flow", "network",
		"disk", "dns", "credentials", "capacity", "monitoring",
	}
	// SliceTraits are in the order of sim's traits.
	SliceTraits = []string{"zone", "tenant", "client", "size"}

	scopes = []string{onNode, onInstance, onEndpoint, onLink, onCall}
	withs  = []string{
		"writes", "index", "replicas", "consumers", "misses", "follower", "sharers", "resolver", "entry",
	}
	vias = []string{
		"none", schema.EventDeployment, schema.EventCanary, schema.EventFlag, "setting", schema.EventJob,
		schema.EventMigration, schema.EventDrain, schema.EventPolicy, "alert_rule",
	}
	// partialVias reach only some of the requests, at least for a while.
	partialVias = []string{"none", schema.EventDeployment, schema.EventCanary, schema.EventFlag}
	felts       = []string{FeltAsErrors, FeltAsLatency, FeltAsOutcomes, FeltAsSaturation}
	fixNames    = []string{"restart", "rollback", "fail_over", "reroute", "repair"}
)

// fixes maps the words of a catalogue to actions.
var fixes = map[string]string{
	"restart":   sim.Restart,
	"rollback":  sim.Rollback,
	"fail_over": sim.FailOver,
	"reroute":   sim.Reroute,
	"repair":    sim.Repair,
}

// Label is the fault kind as the truth and an answer have it.
func (k *Kind) Label() string { return cmp.Or(k.CountsAs, k.Name) }

// OnLink reports whether the kind sits on a link.
func (k *Kind) OnLink() bool { return k.Scope == onLink || k.Scope == onCall }

// Indirect reports whether the kind's trouble can travel by load or through a host.
func (k *Kind) Indirect() bool { return k.Travels != "" || slices.Contains(k.Hits, schema.Host) }

// AllChanges lists every change of the kind, whatever it is for.
func (k *Kind) AllChanges() []Change {
	return slices.Concat(k.Given, k.Trigger, k.Changes, k.Second, k.Remedy)
}

// among reports whether a list of kinds and names of nodes takes in a node.
func among(list []schema.NodeKind, n *sim.Node) bool {
	return slices.ContainsFunc(list, func(entry schema.NodeKind) bool {
		if slices.Contains(NodeKinds, entry) {
			return entry == n.Kind
		}
		return plain(string(entry)) == plain(n.Name)
	})
}

// NamedNodes lists the entries of Hits and Calls that are names of nodes.
func (k *Kind) NamedNodes() []string {
	var names []string
	for _, entry := range slices.Concat(k.Hits, k.Calls) {
		if !slices.Contains(NodeKinds, entry) {
			names = append(names, string(entry))
		}
	}
	return names
}
