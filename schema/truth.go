package schema

import (
	"encoding/json"
	"slices"
)

// Truth is what really happened in a case. An imported case may have nothing
// but RootCauses.
type Truth struct {
	// RootCauses is empty when the page has no fault behind it.
	RootCauses []RootCause `json:"root_causes"`
	// Chain holds the edges that lie on a path from a root to the paged node. It
	// is empty when the root is the paged node, or when the path is unknown.
	Chain    []ChainEdge `json:"chain,omitempty"`
	Evidence []Evidence  `json:"evidence,omitempty"`
	Onset    Time        `json:"onset,omitempty"`
	Fix      []Action    `json:"fix,omitempty"`
	// Distractions are the harmless things that also happened.
	Distractions []Distraction `json:"distractions,omitempty"`
	// Recipe is enough for the generator to simulate the case again.
	Recipe json.RawMessage `json:"recipe,omitempty"`
	// Type is "microservice", "container", "network" or "storage", and
	// Difficulty "easy", "medium" or "hard". An import may have neither.
	Type       string `json:"type,omitempty"`
	Difficulty string `json:"difficulty,omitempty"`
	Scenario   string `json:"scenario,omitempty"`

	// Family is the sort of cause, in a suite that sorts them.
	Family string `json:"family,omitempty"`
	// AlsoAccepted are answers that are as right as RootCauses: either one of two
	// changes that are harmless alone, or the change behind a page with no fault.
	AlsoAccepted [][]RootCause `json:"also_accepted,omitempty"`
	// Rivals look as guilty as the causes, and are proven not to have caused the page.
	Rivals []Rival `json:"rivals,omitempty"`
	// Hops holds evidence for the edges of Chain.
	Hops []HopEvidence `json:"hops,omitempty"`
	// Rejected counts, by reason, the draws of the same family that the generator made
	// and threw away before this one.
	Rejected map[string]int `json:"rejected,omitempty"`
}

// A RootCause is one fault.
type RootCause struct {
	Node string `json:"node"`
	Kind string `json:"kind,omitempty"`
	// OtherEnd is set for a fault on a link, which either end matches.
	OtherEnd string `json:"other_end,omitempty"`
	// Instance is set for a fault on one replica.
	Instance string `json:"instance,omitempty"`
	// Change is the id of the listed change that set it off, if one did.
	Change string `json:"change,omitempty"`
}

// A Rival is a trouble or a change that did not cause the page. One on the node of a
// cause is an innocent change there.
type Rival struct {
	Node string `json:"node"`
	// OtherEnd is set for a trouble on a link.
	OtherEnd string `json:"other_end,omitempty"`
	// Kind is its fault kind, or empty for a change that did no harm at all.
	Kind   string `json:"kind,omitempty"`
	Change string `json:"change,omitempty"`
	// Sort says how it stands to the page: "close", "chronic", "elsewhere", "later",
	// "overlapping", "slight", "cleared", "victim" or "innocent_change".
	Sort string `json:"sort"`
	// RuledOutBy names the test that clears it, and Because says what that test found.
	RuledOutBy string `json:"ruled_out_by"`
	Because    string `json:"because"`
}

// HopEvidence shows that trouble crossed an edge of the chain. It may lie on either
// end, or on a neighbour.
type HopEvidence struct {
	From string `json:"from"`
	To   string `json:"to"`
	Evidence
}

// Travel is the way that trouble crossed an edge.
type Travel string

// Errors and delay travel from callee to caller, load from caller to callee,
// contention between a host and what runs on it, and bad data from its maker to its
// reader.
const (
	ByErrors     Travel = "errors"
	ByDelay      Travel = "delay"
	ByLoad       Travel = "load"
	ByContention Travel = "contention"
	ByData       Travel = "data"
)

// A ChainEdge leads from a cause to its effect.
type ChainEdge struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Travel Travel `json:"travel,omitempty"`
}

// ChainEnd returns the node to which a chain leads: the paged one or, for a page that
// names none, its last effect that causes nothing.
func ChainEnd(chain []ChainEdge, paged string) string {
	if paged != "" {
		return paged
	}
	isCause := map[string]bool{}
	for _, e := range chain {
		isCause[e.From] = true
	}
	for _, e := range slices.Backward(chain) {
		if !isCause[e.To] {
			return e.To
		}
	}
	return ""
}

// Evidence is a mark that a fault left in the bundle: the rows of a signal, on
// a node and in a window, that match a selector.
type Evidence struct {
	Signal   Signal   `json:"signal"`
	Node     string   `json:"node"`
	Selector Selector `json:"selector"`
	Window   Window   `json:"window"`
	// Root is the index in RootCauses of the fault that left it.
	Root int `json:"root"`
}

// A Selector picks rows. Every field that is set must match.
type Selector struct {
	// Metric, Instance and Labels name one series exactly; Above or Below bounds
	// its values, exclusively. For other rows, Labels are matched as a query's Where
	// is, and a span has the further keys "status" and "kind". The bounds are of a
	// span's seconds or, if Metric is "gaps", of those by which it outlasts its server's.
	Metric   string            `json:"metric,omitempty"`
	Instance string            `json:"instance,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Above    *float64          `json:"above,omitempty"`
	Below    *float64          `json:"below,omitempty"`
	// Text is part of the message of a log line, span or event.
	Text string `json:"text,omitempty"`
	// Key names a setting, or is the id of a change.
	Key string `json:"key,omitempty"`
}

// A Distraction is something harmless that an agent could blame.
type Distraction struct {
	Node string `json:"node"`
	Kind string `json:"kind"`
}
