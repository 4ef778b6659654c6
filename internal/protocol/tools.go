package protocol

// QuerySchema and DiagnosisSchema are the JSON Schemas of a query and an answer,
// for every tool that a model is offered. They keep to the keywords that all
// providers accept.
const (
	QuerySchema = `{"type": "object", "required": ["signal"], "properties": {
	"signal":   {"type": "string", "enum": ["metrics", "traces", "logs", "alerts", "events", "objects", "settings"]},
	"node":     {"type": "string", "description": "Leave out for a short summary of each node."},
	"trace_id": {"type": "string"},
	"start":    {"type": "string", "description": "An RFC 3339 time."},
	"end":      {"type": "string", "description": "An RFC 3339 time."},
	"metrics":  {"type": "array", "items": {"type": "string"}, "description": "Parts of metric names."},
	"level":    {"type": "string", "enum": ["debug", "info", "warn", "error"], "description": "Logs of this level or worse."},
	"text":     {"type": "string", "description": "Part of a message."},
	"status":   {"type": "string", "enum": ["ok", "error"], "description": "Traces in which the node, or else any, has a span of this status."},
	"where":    {"type": "string", "description": "Keeps rows with these values, as key=value,key=value. Keys include route, version, zone, tenant and instance."},
	"group_by": {"type": "array", "items": {"type": "string"}, "description": "Keys, as in where: describes metrics, traces or logs apart for each value."},
	"view":     {"type": "string", "enum": ["points", "templates", "full", "gaps"], "description": "points: the values of metrics. templates: which log lines are new, gone or changed in rate. full: whole log lines or events. gaps: in traces, the time between a client's span and its server's."},
	"changes":  {"type": "array", "items": {"type": "string"}, "description": "For events: ids of changes to show with their diffs."}}}`

	DiagnosisSchema = `{"type": "object", "properties": {
	"root_cause_node": {"type": "string", "description": "The node where the trouble began."},
	"no_fault":        {"type": "boolean", "description": "True, instead of a node, if no fault is behind the page."},
	"fault_kind":      {"type": "string", "description": "One of the fault kinds in the observation."},
	"change":          {"type": "string", "description": "The id of the listed change that set the cause off, or none."},
	"other_causes":    {"type": "array", "items": {"type": "string"}, "description": "Further nodes that are causes too."},
	"other_changes":   {"type": "array", "items": {"type": "string"}, "description": "For each of other_causes in turn, its change's id, or none."},
	"candidates":      {"type": "array", "items": {"type": "string"}, "description": "The next guesses, best first."},
	"reasoning_chain": {"type": "array", "description": "The path between the page and the root cause, a step for each node.",
		"items": {"type": "object", "properties": {"node": {"type": "string"}, "text": {"type": "string"},
			"cites": {"type": "array", "items": {"type": "string"}, "description": "The ids of the replies that show it, such as r2. The first observation is r0."}}}},
	"edges":           {"type": "array", "description": "How the trouble spread to the page: each edge from a cause to its effect.",
		"items": {"type": "object", "properties": {"from": {"type": "string"}, "to": {"type": "string"}}}},
	"fix":             {"type": "array", "items": {"type": "string"}, "description": "The fewest actions that mend it: ` + FixForms + `."},
	"confidence":      {"type": "number", "description": "From 0 to 1."},
	"timed_out":       {"type": "boolean", "description": "True to give up."}}}`
)

// FixForms lists for a model the actions that a fix can have.
const FixForms = "restart_service(node), update_config(node, key, value), rollback_deployment(node), " +
	"scale_service(node), fail_over(node), reroute_traffic(node), repair_data(node) or, for a listed change, undo_change(id)"

// ActionSchema is the JSON Schema of an action in an episode of either mode.
const ActionSchema = `{"type": "object", "required": ["action_type"], "properties": {
	"action_type": {"type": "string", "description": "The name of one of the actions that the observation lists."},
	"service":     {"type": "string"},
	"key":         {"type": "string", "description": "The name of a setting, or the id of a change."},
	"query":       {"type": "string"},
	"value":       {"type": "string", "description": "As it would be typed: 300, true or /path."},
	"root_cause":  {"type": "string", "description": "Begins with the node at fault."},
	"fix":         {"type": "string"},
	"reason":      {"type": "string"},
	"hold":        {"type": "boolean", "description": "Under a guard: judge this change together with the next."}}}`
