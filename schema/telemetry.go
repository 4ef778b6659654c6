package schema

import "slices"

// A Signal is a kind of data that an agent can ask for.
type Signal string

// The signals. All but Settings are tables of a bundle.
const (
	Metrics  Signal = "metrics"
	Traces   Signal = "traces"
	Logs     Signal = "logs"
	Alerts   Signal = "alerts"
	Events   Signal = "events"
	Objects  Signal = "objects"
	Settings Signal = "settings"
)

// Exported names the table [Telemetry.Exported]. It is no signal that an agent can ask for.
const Exported Signal = "exported"

// Telemetry is the tables of a case, or a part of them. Any may be empty.
type Telemetry struct {
	Metrics []Series `json:"metrics,omitempty"`
	Traces  []Span   `json:"traces,omitempty"`
	Logs    []Log    `json:"logs,omitempty"`
	Alerts  []Alert  `json:"alerts,omitempty"`
	Events  []Event  `json:"events,omitempty"`
	Objects []Object `json:"objects,omitempty"`
	// Exported holds an import's series under their source's names and labels, with
	// counters and buckets as they were. If there are any, the replay serves them in
	// place of Metrics, which was made from them. Their node may be empty, and a
	// counter's statistic is Total.
	Exported []Series `json:"-"`
}

// A Series is one metric of one node over time. Times rise strictly and Values
// are finite, one for each time: a point that was not measured is absent.
type Series struct {
	Node string `json:"node"`
	// Instance is empty when the series covers the whole node.
	Instance string `json:"instance,omitempty"`
	Name     string `json:"name"`
	// Labels tell apart series of one name. "peer" names the callee of a
	// client-side series.
	Labels map[string]string `json:"labels,omitempty"`
	// Unit follows UCUM as OpenTelemetry does ("s", "By", "{request}/s"). "1" is
	// a share from 0 to 1. Imported series may have none.
	Unit string `json:"unit,omitempty"`
	// Meaning is set on every series that a dataset gives.
	Meaning Meaning   `json:"meaning,omitzero"`
	Times   []Time    `json:"times"`
	Values  []float64 `json:"values"`
}

// Within returns s with only the points in w. They share memory with s.
func (s Series) Within(w Window) Series {
	from, _ := slices.BinarySearch(s.Times, w.Start)
	to, _ := slices.BinarySearch(s.Times, w.End+1)
	to = max(from, to)
	s.Times, s.Values = s.Times[from:to:to], s.Values[from:to:to]
	return s
}

// A Span is one operation of a trace.
type Span struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
	// ParentID is empty for a root. The parent may be missing from the data.
	ParentID string `json:"parent_id,omitempty"`
	Node     string `json:"node"`
	Instance string `json:"instance,omitempty"`
	Name     string `json:"name"`
	// Kind is "server", "client", "producer", "consumer", "internal" or empty.
	Kind string `json:"kind,omitempty"`
	// Peer is the node that a client or producer span calls.
	Peer       string `json:"peer,omitempty"`
	Start      Time   `json:"start"`
	DurationUS int64  `json:"duration_us"`
	// Status is "ok" or "error".
	Status     string            `json:"status"`
	Message    string            `json:"message,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// A Log is one line written by a node.
type Log struct {
	Time     Time   `json:"time"`
	Node     string `json:"node"`
	Instance string `json:"instance,omitempty"`
	// Level is "debug", "info", "warn", "error", or empty if unknown.
	Level string `json:"level,omitempty"`
	// Message may hold several lines, as a stack trace does.
	Message    string `json:"message"`
	TraceID    string `json:"trace_id,omitempty"`
	Attributes Pairs  `json:"attributes,omitzero"`
	// Stream holds the labels of an imported line's stream in Loki, for the replay.
	Stream Pairs `json:"-"`
}

// An Alert is one firing of a rule.
type Alert struct {
	Time Time `json:"time"`
	// End is zero while the alert still fires.
	End Time `json:"end,omitempty"`
	// Node is empty when the alert names none, as an imported page may.
	Node string `json:"node,omitempty"`
	Name string `json:"name"`
	// Severity is "critical" or "warning" in simulated cases.
	Severity string `json:"severity,omitempty"`
	Summary  string `json:"summary,omitempty"`
	// Metric is the name of the series that the rule watches, if known.
	Metric string `json:"metric,omitempty"`
	// Labels are those of the series that the rule watches, such as its route.
	Labels Pairs `json:"labels,omitzero"`
}
