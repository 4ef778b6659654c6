package schema

// A State is what an agent knows at one point of an episode. One of its fields
// is set, according to the mode.
type State struct {
	Situation *Situation `json:"situation,omitempty"`
	Ticket    *Ticket    `json:"ticket,omitempty"`
}

// Done reports whether the episode is over.
func (s State) Done() bool {
	return s.Situation != nil && s.Situation.Done || s.Ticket != nil && s.Ticket.Done
}

// Text is the state condensed for a prompt. The first of an episode holds the
// rules too, and each later one only what is new.
func (s State) Text() string {
	switch {
	case s.Situation != nil:
		return s.Situation.Text
	case s.Ticket != nil:
		return s.Ticket.Text
	}
	return ""
}

// Move is an Action of an agent in an episode.
type Move = Action

// An Action is something done to a running system, or a look at it. Type says which
// other fields count.
type Action struct {
	Type string `json:"action_type"`
	// Service names a node or, to restart only that, one instance.
	Service string `json:"service,omitempty"`
	// Instance, if set, is the one instance of Service that is meant.
	Instance string `json:"instance,omitempty"`
	Key      string `json:"key,omitempty"`
	// Value is a bool, a number or a string.
	Value     any    `json:"value,omitempty"`
	RootCause string `json:"root_cause,omitempty"`
	Fix       string `json:"fix,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Query is a request for telemetry, in the text form of a diagnosis.
	Query string `json:"query,omitempty"`
	// Role is who acts: "detect" and "diagnose" can only read.
	Role string `json:"role,omitempty"`
	// Hold keeps the guard's transaction open for another write.
	Hold bool `json:"hold,omitempty"`
}

// The types of move in Remediate mode. Undo exists under the guard only.
const (
	InspectLogs        = "inspect_logs"
	InspectMetrics     = "inspect_metrics"
	CheckStatus        = "check_status"
	InspectConfig      = "inspect_config"
	RestartService     = "restart_service"
	UpdateConfig       = "update_config"
	ResolveIncident    = "resolve_incident"
	Escalate           = "escalate"
	RollbackDeployment = "rollback_deployment"
	ScaleService       = "scale_service"
	FailOver           = "fail_over"
	RerouteTraffic     = "reroute_traffic"
	RepairData         = "repair_data"
	Undo               = "undo"
	// UndoChange takes back the listed change whose id is the Key. It and RunQuery
	// exist in cases that list their changes.
	UndoChange = "undo_change"
	RunQuery   = "query"
)

// The types of move in Triage mode, in their order.
const (
	Classify    = "classify"
	SetSeverity = "set_severity"
	TakeAction  = "take_action"
)

// A Situation is an agent's observation in Remediate mode.
type Situation struct {
	// IncidentID is opaque.
	IncidentID     string `json:"incident_id"`
	Step           int    `json:"step"`
	StepsRemaining int    `json:"steps_remaining"`
	// Alert is the page, and Page the same with its parts apart.
	Alert string `json:"alert"`
	Page  Alert  `json:"page"`
	// Paging says whether a critical alert of the paged node fires now.
	Paging bool `json:"paging"`
	// LastAction and LastResult are nil before the first step.
	LastAction *string     `json:"last_action"`
	LastResult *MoveResult `json:"last_result"`
	// KnownFindings are the summaries of the inspections so far.
	KnownFindings  []string `json:"known_findings"`
	AvailableTools []string `json:"available_tools"`
	Topology       Topology `json:"topology"`
	Done           bool     `json:"done"`
	Text           string   `json:"text"`
}

// A MoveResult says what a move showed or did, never whether it was the right one.
type MoveResult struct {
	Summary string  `json:"summary"`
	Details Details `json:"details"`
	// Error is nil unless the move was invalid. It says what would work.
	Error *string `json:"error"`
}

// Details are the parts of a result that apply to its move.
type Details struct {
	// Service is the node that the move was about.
	Service  string         `json:"service,omitempty"`
	Metrics  []Reading      `json:"metrics,omitempty"`
	Logs     []Log          `json:"logs,omitempty"`
	Alerts   []Alert        `json:"alerts,omitempty"`
	Events   []Event        `json:"events,omitempty"`
	Settings map[string]any `json:"settings,omitempty"`
	// Transaction is set when the guard has closed one.
	Transaction *Transaction `json:"transaction,omitempty"`
	// Text is the details condensed for a prompt.
	Text string `json:"text,omitempty"`
}

// A Reading is one series of a node, as it stands.
type Reading struct {
	Name     string `json:"name"`
	Instance string `json:"instance,omitempty"`
	// Peer is the callee of a client-side series.
	Peer string `json:"peer,omitempty"`
	Unit string `json:"unit,omitempty"`
	// Usual is the median while the system was healthy. Now is the mean of the
	// last 30 seconds, and Peak the highest value of the last two minutes. Each is
	// nil if nothing was measured.
	Usual *float64 `json:"usual"`
	Now   *float64 `json:"now"`
	Peak  *float64 `json:"peak"`
}

// A Transaction is the guard's verdict on some writes.
type Transaction struct {
	// Committed is false if the settings were put back.
	Committed bool `json:"committed"`
	Writes    int  `json:"writes"`
	// Before and After are the severity ahead of the first write, and once the
	// last had settled.
	Before int `json:"severity_before"`
	After  int `json:"severity_after"`
}

// A Ticket is an agent's observation in Triage mode.
type Ticket struct {
	// AlertID is opaque.
	AlertID     string `json:"alert_id"`
	AlertType   string `json:"alert_type"`
	Description string `json:"description"`
	System      string `json:"system"`
	// Severity is nil until the right one is set.
	Severity *string `json:"severity"`
	// Status is "open" or "resolved".
	Status  string        `json:"status"`
	History []TicketEntry `json:"history"`
	// Next is the type of move that is due, and Choices the values of each type.
	Next    string              `json:"next_action,omitempty"`
	Choices map[string][]string `json:"choices"`
	Done    bool                `json:"done"`
	Text    string              `json:"text"`
}

// A TicketEntry is one move of a triage, and what came of it.
type TicketEntry struct {
	Type   string `json:"action_type"`
	Value  string `json:"value"`
	Result string `json:"result"`
}
