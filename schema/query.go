package schema

// MaxQueries is how many queries one supplement may hold.
const MaxQueries = 4

// An ObservationMode says how much of a bundle an agent gets at first.
type ObservationMode string

// The observation modes.
const (
	// Interactive gives a first look, and the rest through supplements.
	Interactive ObservationMode = "interactive"
	// Full gives the whole bundle at once.
	Full ObservationMode = "full"
)

// An Observation is what an agent has on being paged.
type Observation struct {
	Mode ObservationMode `json:"mode"`
	// Format is that of the case if it is 2 or more, and 0 otherwise.
	Format        int      `json:"format,omitempty"`
	Page          Alert    `json:"page"`
	Reference     Window   `json:"reference"`
	Incident      Window   `json:"incident"`
	History       Window   `json:"history,omitzero"`
	Topology      Topology `json:"topology"`
	TraceSampling float64  `json:"trace_sampling,omitempty"`
	// Telemetry is a coarse sample from around the paged node or, in Full mode,
	// everything.
	Telemetry
	// Settings is set in Full mode only.
	Settings NodeSettings `json:"settings,omitempty"`
	// Signals are those that a query can ask for in this case.
	Signals []Signal `json:"signals"`
	// FaultKinds are all those of the dataset's catalogue.
	FaultKinds []string `json:"fault_kinds,omitempty"`
	MaxRounds  int      `json:"max_rounds"`
	// Replay is set for an agent that has replay: true.
	Replay *Replay `json:"replay,omitempty"`
	// Text is the observation condensed for a prompt.
	Text string `json:"text"`
}

// A Query asks for one signal. With neither Node nor TraceID it gets a short
// summary of each node instead of rows. Unset fields do not filter.
type Query struct {
	Signal  Signal `json:"signal"`
	Node    string `json:"node,omitempty"`
	TraceID string `json:"trace_id,omitempty"`
	Start   Time   `json:"start,omitempty"`
	End     Time   `json:"end,omitempty"`
	// Metrics keeps the series whose name contains any of these.
	Metrics []string `json:"metrics,omitempty"`
	// Level keeps log lines of this level or a worse one.
	Level string `json:"level,omitempty"`
	// Text keeps rows whose message contains it, ignoring case.
	Text string `json:"text,omitempty"`
	// Status keeps the traces in which the node has a span of this status.
	Status string `json:"status,omitempty"`
	// Where keeps the rows that have these values. Its keys are those of labels,
	// attributes and an event's details, and "instance", "host" and the others that
	// docs/queries.md lists.
	Where map[string]string `json:"where,omitempty"`
	// GroupBy describes metrics, traces or logs apart for each value of these keys.
	GroupBy []string `json:"group_by,omitempty"`
	// View chooses another description than the usual one.
	View View `json:"view,omitempty"`
	// Changes keeps the events with these ids, and shows them in full.
	Changes []string `json:"changes,omitempty"`
}

// A View is one way to describe what a query matched.
type View string

// The views.
const (
	// ViewPoints lists the values of series.
	ViewPoints View = "points"
	// ViewFull gives log lines or events whole.
	ViewFull View = "full"
	// ViewTemplates says which kinds of log line are new, gone or changed in rate.
	ViewTemplates View = "templates"
	// ViewGaps gives the time by which a client's span is longer than its server's.
	ViewGaps View = "gaps"
)

// A Reply answers one supplement.
type Reply struct {
	// ID is what an answer cites it by. That of the first observation is ReplyID(0).
	ID string `json:"id,omitempty"`
	// Results has one entry for each query, in order.
	Results    []Result `json:"results"`
	RoundsLeft int      `json:"rounds_left"`
}

// A Result answers one query.
type Result struct {
	Query Query `json:"query"`
	// Error says why the query was bad and what would work.
	Error string `json:"error,omitempty"`
	Telemetry
	Settings NodeSettings `json:"settings,omitempty"`
	// Truncated is set when more matched than is returned.
	Truncated bool `json:"truncated,omitempty"`
	// Text is the result, or its error, condensed for a prompt.
	Text string `json:"text"`
}
