package episode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	// MaxAction is the size in bytes past which an action is invalid.
	MaxAction = 16 << 10
	maxName   = 120
)

// A Tool is one type of move.
type Tool struct {
	Name string
	// Args are in the order of the text form. Those after the first Needs are optional.
	Args  []string
	Needs int
	About string

	writes bool
}

// Signature is the text form, such as "inspect_config(service, key?)".
func (t Tool) Signature() string {
	args := slices.Clone(t.Args)
	for i := t.Needs; i < len(args); i++ {
		args[i] += "?"
	}
	return t.Name + "(" + strings.Join(args, ", ") + ")"
}

var service = []string{"service"}

// Tools lists the moves of a remediation of the case, with or without a guard. They
// are the same for all the cases of a suite.
func (c *Case) Tools(guard string) []Tool {
	if !c.listsChanges() {
		return Tools(guard)
	}
	return append(Tools(guard),
		Tool{schema.RunQuery, []string{"query"}, 1, "asks the telemetry that was recorded before your first step", false},
		Tool{schema.UndoChange, []string{"key"}, 1, fmt.Sprintf("takes back the change whose id is key, for good; at most %d in all", maxUndoings), true},
	)
}

// Tools lists the moves that every remediation has, with or without a guard.
func Tools(guard string) []Tool {
	tools := []Tool{
		{schema.InspectLogs, service, 1, "its log lines, grouped", false},
		{schema.InspectMetrics, service, 1, "all its metrics against their usual values", false},
		{schema.CheckStatus, service, 1, "its instances and alerts, and the errors and latency of it and of its calls", false},
		{schema.InspectConfig, []string{"service", "key"}, 1, "its settings, and recent deployments and changes", false},
		{schema.RestartService, service, 1, "restarts it, or one instance; drops its requests and what it holds in memory", true},
		{schema.UpdateConfig, []string{"service", "key", "value"}, 3, "changes a setting", true},
		{schema.ResolveIncident, []string{"root_cause", "fix"}, 1, "ends the episode; root_cause begins with the node at fault, or is none", false},
		{schema.Escalate, []string{"reason"}, 0, "gives up", false},
		{schema.RollbackDeployment, service, 1, "restarts it on its previous release", true},
		{schema.ScaleService, []string{"service", "value"}, 1, "multiplies its CPU and memory limits by value, or by 2", true},
		{schema.FailOver, service, 1, "restarts it, or one instance, on other hardware; or replaces a host", true},
		{schema.RerouteTraffic, service, 1, "moves its traffic to another network path and resolver", true},
		{schema.RepairData, service, 1, "restarts it with its damaged data rebuilt from a copy", true},
	}
	if guard != "" {
		tools = append(tools, Tool{schema.Undo, nil, 0, "puts back the settings of the latest transaction, at no step", true})
	}
	return tools
}

// encode gives an action as JSON of bounded size. What has no such form becomes a
// string that says so, which no tool matches, so that it replays as it played.
func encode(action any) json.RawMessage {
	data, err := json.Marshal(action)
	switch {
	case err != nil:
		data, _ = json.Marshal("(not JSON)")
	case len(data) > MaxAction:
		data, _ = json.Marshal(fmt.Sprintf("(longer than the limit of %d bytes)", MaxAction))
	}
	return data
}

// readMove reads an action in either form. With an error, the move holds what
// could be read.
func readMove(action json.RawMessage, tools []Tool) (m schema.Move, tool Tool, err error) {
	var fields map[string]any
	var written string
	if json.Unmarshal(action, &written) == nil {
		written = strings.Trim(written, wrapping)
		if json.Unmarshal([]byte(written), &fields) != nil {
			fields, err = readCall(written, tools)
		}
	} else if json.Unmarshal(action, &fields) != nil {
		err = errors.New("an action is text or an object")
	}
	if err == nil {
		fields, err = unwrap(fields, tools)
	}
	if err == nil {
		m, err = readFields(fields)
	}
	if err != nil {
		return m, tool, err
	}
	if tool, err = findTool(m.Type, tools); err != nil {
		return m, tool, err
	}
	m.Type = tool.Name
	if m.Type == schema.UndoChange || m.Type == schema.RunQuery {
		m.Service = ""
	}
	given := map[string]bool{
		"service": m.Service != "", "key": m.Key != "", "value": m.Value != nil,
		"root_cause": m.RootCause+m.Service != "", "query": m.Query != "",
	}
	for _, arg := range tool.Args[:tool.Needs] {
		if !given[arg] {
			return m, tool, fmt.Errorf("%s is missing (want %s)", arg, tool.Signature())
		}
	}
	return m, tool, nil
}

// unwrap opens an object that holds its action, in either form, under "action".
// What stands beside that wins, so that a role cannot be shed from within.
func unwrap(outer map[string]any, tools []Tool) (fields map[string]any, err error) {
	switch inner := outer["action"].(type) {
	case string:
		fields, err = readCall(strings.Trim(inner, wrapping), tools)
	case map[string]any:
		fields = inner
	default:
		return outer, nil
	}
	if err == nil {
		maps.Copy(fields, outer)
	}
	return fields, err
}

// wrapping is what may stand around an action in text.
const wrapping = " \t\r\n`"

// plain makes action_type, actionType and "Action type" one word.
var plain = strings.NewReplacer("_", "", "-", "", " ", "")

func sameWord(a, b string) bool { return strings.EqualFold(plain.Replace(a), plain.Replace(b)) }

func findTool(name string, tools []Tool) (Tool, error) {
	var signatures []string
	for _, t := range tools {
		if sameWord(name, t.Name) {
			return t, nil
		}
		signatures = append(signatures, t.Signature())
	}
	return Tool{}, fmt.Errorf("unknown action %q (want %s)", text.Clip(name, maxName), text.Or(signatures))
}

// readFields ignores fields that it does not know, such as a model's thoughts.
func readFields(fields map[string]any) (m schema.Move, err error) {
	texts := map[string]*string{
		"actiontype": &m.Type, "service": &m.Service, "instance": &m.Instance, "key": &m.Key, "rootcause": &m.RootCause, "fix": &m.Fix, "reason": &m.Reason, "role": &m.Role,
	}
	// These belong to one type of move each. Beside another they are a model's own fields.
	switch kind := typeIn(fields); {
	case sameWord(kind, schema.UndoChange):
		texts["change"], texts["changeid"], texts["id"] = &m.Key, &m.Key, &m.Key
	case sameWord(kind, schema.RunQuery):
		texts["query"] = &m.Query
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value, name := fields[key], strings.ToLower(plain.Replace(key))
		written, isText := value.(string)
		switch {
		case value == nil:
		case name == "value":
			m.Value = value
		case name == "query" && texts[name] != nil && !isText:
			m.Query = show(value)
		case name == "hold":
			m.Hold = strings.EqualFold(fmt.Sprint(value), "true")
		case texts[name] != nil && !isText:
			return m, fmt.Errorf("%s wants text", text.Clip(key, maxName))
		case texts[name] != nil && *texts[name] != "" && *texts[name] != strings.TrimSpace(written):
			return m, fmt.Errorf("%s is given twice, in two spellings", text.Clip(key, maxName))
		case texts[name] != nil:
			*texts[name] = strings.TrimSpace(written)
		}
	}
	if m.Type == "" {
		return m, errors.New("action_type is missing")
	}
	m.Service, m.Instance = cmp.Or(m.Instance, m.Service), ""
	return m, nil
}

func typeIn(fields map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if kind, isText := fields[key].(string); isText && sameWord(key, "action_type") {
			return kind
		}
	}
	return ""
}

var (
	callForm = regexp.MustCompile(`(?s)^([\w -]+?)\s*(?:\((.*)\))?[\s.;]*$`)
	keyword  = regexp.MustCompile(`^\s*(?i:(service|key|value|root_?cause|fix|reason|role|hold))\s*=\s*`)
	// ownKeyword is read only in a query and an undo_change. Elsewhere it is free text.
	ownKeyword = regexp.MustCompile(`^\s*(?i:(query|change(?:_?id)?|id))\s*=\s*`)
	// A quote closes an argument only before a comma or the end, so "it's" is text.
	quoted = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|'(.*?)')\s*(?:,|$)`)
)

// readCall reads name(a, b, key=c). Free text may hold commas: the last argument
// of a tool runs up to the next keyword.
func readCall(written string, tools []Tool) (map[string]any, error) {
	parts := callForm.FindStringSubmatch(written)
	if parts == nil {
		return nil, fmt.Errorf("cannot read %q (want the form %s)", text.Clip(written, maxName), tools[0].Signature())
	}
	tool, err := findTool(parts[1], tools)
	if err != nil {
		return nil, err
	}
	fields := map[string]any{"action_type": tool.Name}
	var open string // the argument that bare text would continue
	for rest, position := parts[2], 0; strings.TrimSpace(rest) != ""; position++ {
		var name string
		k := keyword.FindStringSubmatch(rest)
		if k == nil && position == 0 && (tool.Name == schema.RunQuery || tool.Name == schema.UndoChange) {
			k = ownKeyword.FindStringSubmatch(rest)
		}
		if k != nil {
			name, rest = strings.ToLower(k[1]), rest[len(k[0]):]
			position = len(tool.Args)
		} else if position < len(tool.Args) {
			name = tool.Args[position]
		}
		var value string
		q := quoted.FindStringSubmatch(rest)
		if q == nil {
			value, rest, _ = strings.Cut(rest, ",")
		} else if value, rest = q[2], rest[len(q[0]):]; q[1] != "" && json.Unmarshal([]byte(`"`+q[1]+`"`), &value) != nil {
			value = q[1]
		}
		switch {
		case name != "":
			fields[name], open = strings.TrimSpace(value), name
		case slices.ContainsFunc([]string{"root_cause", "fix", "reason", "query"}, func(free string) bool { return sameWord(open, free) }):
			fields[open] = fmt.Sprint(fields[open], ",", value)
		default:
			return nil, fmt.Errorf("too many arguments (want %s)", tool.Signature())
		}
	}
	return fields, nil
}

// asWritten gives an action that could not be read, without what was sent beside it.
func asWritten(action json.RawMessage) string {
	var wrapped struct{ Action json.RawMessage }
	if json.Unmarshal(action, &wrapped) == nil && wrapped.Action != nil {
		action = wrapped.Action
	}
	written := string(action)
	_ = json.Unmarshal(action, &written) // An object stays as it is.
	return written
}

// Spell gives a move in its text form.
func Spell(m schema.Move) string {
	var args []string
	if m.Type != schema.ResolveIncident || m.Service == "" {
		args = append(args, m.Service)
	} else {
		m.RootCause = cmp.Or(m.RootCause, m.Service)
	}
	args = append(args, m.Key)
	if m.Value != nil {
		args = append(args, show(m.Value))
	}
	args = append(args, m.RootCause, m.Fix, m.Reason, m.Query)
	return m.Type + "(" + strings.Join(slices.DeleteFunc(args, func(s string) bool { return s == "" }), ", ") + ")"
}

// show gives a value as an operator would type it.
func show(value any) string {
	if written, ok := value.(string); ok {
		return written
	}
	return string(encode(value))
}
