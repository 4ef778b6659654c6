package schema

import "time"

// A Bundle is all that an agent may learn about one case. It holds neither the
// case's id nor its truth.
//
// A bundle is shared between trials: treat it as read-only, and copy what you
// change.
type Bundle struct {
	Case
	Telemetry
}

// A Case is the part of a bundle that is not a table.
type Case struct {
	// Format is 2 for a case that may use what dataset format 2 added, and else 0.
	Format int `json:"format,omitempty"`
	// Page is the alert that starts the investigation.
	Page Alert `json:"page"`
	// Reference is a stretch to compare with, and Incident holds the page. In imported
	// data they can be far apart, in either order. Only in format 1 is Reference
	// known to be healthy.
	Reference Window `json:"reference"`
	Incident  Window `json:"incident"`
	// History is a stretch before both, with coarser metrics and events but no traces
	// or logs. It is zero if the case has none.
	History  Window   `json:"history,omitzero"`
	Topology Topology `json:"topology"`
	// Settings are the visible settings at the end of the case.
	Settings NodeSettings `json:"settings,omitempty"`
	// TraceSampling is the share of requests that have a trace; 0 if unknown.
	TraceSampling float64 `json:"trace_sampling,omitempty"`
	// Lacks are the signals that an imported case's source did not provide. An empty
	// table of such a signal does not mean that nothing happened.
	Lacks []Signal `json:"lacks,omitempty"`
}

// IsPage reports whether a is the page. It ignores the end, which the page does not know yet.
// One rule can fire for several routes at once, so a page that has labels must match by them too.
func (c Case) IsPage(a Alert) bool {
	labelsMatch := c.Page.Labels == Pairs{} || a.Labels == c.Page.Labels
	return a.Time == c.Page.Time && a.Node == c.Page.Node && a.Name == c.Page.Name && labelsMatch
}

// ReferenceGap returns the time between the two windows. It is negative if the
// reference follows the incident.
func (c Case) ReferenceGap() time.Duration {
	if c.Reference.Start > c.Incident.Start {
		return min(0, c.Incident.End.Sub(c.Reference.Start))
	}
	return max(0, c.Incident.Start.Sub(c.Reference.End))
}

// ReferenceIsFar reports whether more than an hour lies between the windows, as it can
// in an import. Much besides the fault may then differ between them.
func (c Case) ReferenceIsFar() bool { return c.ReferenceGap().Abs() > time.Hour }

// NodeSettings maps a node and a key to a bool, a float64 or a string.
type NodeSettings map[string]map[string]any
