package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

// maxAsks is how many queries of one reply are looked at.
const maxAsks = 32

// A request is what a reply wants: to answer, or to ask.
type request struct {
	answer  *schema.Diagnosis
	asks    []ask // with tool calls, one for each
	thought string
}

// An ask is text for query.Parse, or the problem with a tool call.
type ask struct {
	text    string
	problem error
}

// An object is what a model wrote, with keys in any case and values of any type.
type object map[string]json.RawMessage

// read makes sense of a reply. Its error is written for the model.
func read(reply chat.Reply) (request, error) {
	if reply.Garbled != "" {
		return request{}, fmt.Errorf("the server could not parse it as a tool call (%s)", reply.Garbled)
	}
	if len(reply.ToolCalls) > 0 {
		return readCalls(reply.ToolCalls)
	}
	// The last object counts: those before it are drafts and quotations.
	for _, o := range slices.Backward(chat.Objects(reply.Settled())) {
		r := request{thought: object(o).text("thought")}
		for _, item := range object(o).list("queries") {
			r.asks = append(r.asks, ask{text: string(item)})
		}
		r.asks = r.asks[:min(len(r.asks), maxAsks)]
		var err error
		if len(r.asks) == 0 {
			r.answer, err = object(o).diagnosis()
		}
		if r.answer != nil || len(r.asks) > 0 || err != nil {
			return r, err
		}
	}
	if reply.Cut {
		return request{}, errors.New("it ran past max_tokens before a request or an answer, so think less and be brief")
	}
	return request{}, errors.New(`it holds no JSON object with "queries", "root_cause_node" or "no_fault": true`)
}

func readCalls(calls []chat.ToolCall) (request, error) {
	var r request
	var problem error
	usable := false
	for _, call := range calls {
		a := ask{text: call.Function.Arguments}
		switch name := call.Function.Name; {
		case name != QueryTool && name != AnswerTool:
			a.problem = fmt.Errorf("there is no tool %q (want %s or %s)", shorten(name, 100), QueryTool, AnswerTool)
		case call.Malformed:
			a.problem = fmt.Errorf("the arguments of %s were not a JSON object", name)
		case name == QueryTool:
			usable = true
		default:
			answer, err := object(chat.Objects(a.text)[0]).diagnosis()
			if answer != nil && err == nil {
				return request{answer: answer}, nil
			}
			a.problem = cmp.Or(err, errors.New(`an answer needs "root_cause_node", or "no_fault": true`))
		}
		r.asks, problem = append(r.asks, a), a.problem
	}
	if !usable {
		return r, problem
	}
	return r, nil
}

// diagnosis returns nil unless o names a cause, says that there is none or gives up.
// It mends the habits of models, and then reads the answer as any agent's is read.
func (o object) diagnosis() (*schema.Diagnosis, error) {
	if err := o.checkShape(); err != nil {
		return nil, err
	}
	cause, noFault := o.text("root_cause_node", "root_cause"), strings.EqualFold(o.text("no_fault"), "true")
	if slices.Contains([]string{"none", "null", "n/a"}, strings.ToLower(cause)) {
		cause = ""
	}
	if strings.EqualFold(o.text("timed_out"), "true") {
		return &schema.Diagnosis{TimedOut: true}, nil
	} else if cause == "" && !noFault {
		return nil, nil
	} else if cause != "" && noFault {
		return nil, errors.New(`an answer has "root_cause_node" or "no_fault": true, not both`)
	}
	answer := map[string]any{"root_cause_node": cause, "no_fault": noFault, "fault_kind": o.text("fault_kind"), "reasoning_chain": o.field("reasoning_chain")}
	for _, key := range []string{"other_causes", "candidates"} {
		var names []string
		for _, item := range o.list(key) {
			var named object
			_ = json.Unmarshal(item, &named) // it is more often a bare name
			names = append(names, cmp.Or(named.text("node"), asText(item)))
		}
		answer[key] = names
	}
	for _, key := range []string{"evidence", "edges", "fix"} {
		answer[key] = o.field(key)
	}
	answer["change"], answer["other_changes"] = o.text("change", "change_id"), o.otherChanges()
	if v, err := strconv.ParseFloat(strings.TrimSuffix(o.text("confidence"), "%"), 64); err == nil && 0 <= v && v <= 100 {
		if v > 1 { // a percentage
			v /= 100
		}
		answer["confidence"] = v
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	d, err := transport.ReadAnswer(data)
	return &d, err
}

// checkShape refuses what would otherwise be scored as the name of a node or a change.
func (o object) checkShape() error {
	for _, key := range []string{"root_cause_node", "root_cause"} {
		var name string
		raw := o.field(key)
		switch {
		case raw == nil:
			continue
		case json.Unmarshal(raw, &name) != nil:
			return fmt.Errorf("%q must be the name of one node, as a string", key)
		case name == placeholder:
			return fmt.Errorf("%q must be the name of a node, in place of %s", key, placeholder)
		}
		break
	}
	for _, key := range []string{"change", "fault_kind"} {
		if raw := o.field(key); raw != nil && (raw[0] == '{' || raw[0] == '[') {
			return fmt.Errorf("%q must be one string", key)
		}
	}
	return nil
}

// otherChanges returns the change of each further cause, whether it is given with
// the cause or in a list of its own.
func (o object) otherChanges() []string {
	listed := o.list("other_changes")
	var changes []string
	for i, item := range o.list("other_causes") {
		var named object
		_ = json.Unmarshal(item, &named) // it is more often a bare name
		change := named.text("change", "change_id")
		if change == "" && i < len(listed) {
			change = asText(listed[i])
		}
		changes = append(changes, change)
	}
	return changes
}

func (o object) field(key string) json.RawMessage {
	for _, own := range slices.Sorted(maps.Keys(o)) {
		if strings.EqualFold(own, key) && string(o[own]) != "null" {
			return o[own]
		}
	}
	return nil
}

// text returns the first of these fields that is set.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		if s := asText(o.field(key)); s != "" {
			return s
		}
	}
	return ""
}

// list takes a lone value for a list of one.
func (o object) list(key string) []json.RawMessage {
	raw := o.field(key)
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil && asText(raw) != "" {
		return []json.RawMessage{raw}
	}
	return items
}

func asText(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		s = string(raw)
	}
	return strings.TrimSpace(s)
}
