package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/schema"

	"github.com/rcabench/rcabench/internal/text"
)

// A Message is one turn of a conversation.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Some providers refuse a tool's result unless their reasoning comes back too.
	Reasoning        json.RawMessage `json:"reasoning,omitempty"`
	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	// reasoningItems are the same for the Responses API.
	reasoningItems []json.RawMessage
}

// Record returns the message as it is kept with a trial.
func (m Message) Record() schema.Message {
	record := schema.Message{Role: m.Role, Content: m.Content, ToolCallID: m.ToolCallID}
	for _, reasoning := range []json.RawMessage{m.Reasoning, m.ReasoningContent} {
		_ = json.Unmarshal(reasoning, &record.Reasoning) // only text is kept
	}
	for _, call := range m.ToolCalls {
		record.ToolCalls = append(record.ToolCalls, call.ToolCall)
	}
	return record
}

// A ToolCall is a model's call of a function. Its arguments are always a JSON object,
// and so can be sent back.
type ToolCall struct {
	schema.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
	// Malformed is set if what the model wrote was not a JSON object. Arguments is
	// then empty: a server refuses a history that holds the original.
	Malformed bool `json:"-"`
}

// A Tool is a function that a model may call. Parameters is a JSON Schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Reply is a model's turn, fit to be appended to the conversation. Its content
// is without any <think> text, and may be empty.
type Reply struct {
	Message
	// Cut is set if the model ran out of output tokens.
	Cut bool
	// Refused names the parameters that were set but not sent, since the model
	// refuses them.
	Refused []string
	// LoweredOutput is the max_tokens that was sent, if the one set left the prompt no room.
	LoweredOutput int
	// Garbled is what the host said of a reply that it could not parse, and so withheld.
	Garbled string
	// Prompt is zero if the endpoint counts no tokens.
	Prompt PromptSize

	outputTokens int64
}

// Said returns the reply that has this text.
func Said(text string) Reply {
	return Reply{Message: Message{Role: "assistant", Content: withoutThinking(text)}}
}

// addCall takes arguments that are an object, or text that holds one.
func (r *Reply) addCall(turn int, id, name string, arguments, extra json.RawMessage) {
	call := ToolCall{ExtraContent: extra}
	call.ID, call.Type = cmp.Or(id, fmt.Sprintf("call%03d%02d", turn, len(r.ToolCalls))), "function"
	call.Function.Name = name
	if json.Unmarshal(arguments, &call.Function.Arguments) != nil {
		call.Function.Arguments = string(arguments)
	}
	var object map[string]any
	if json.Unmarshal([]byte(call.Function.Arguments), &object) != nil || object == nil {
		call.Function.Arguments, call.Malformed = "{}", true
	}
	r.ToolCalls = append(r.ToolCalls, call)
}

// Settled returns the content, less what may be a draft. A reply that was cut may be
// reasoning with no tag, so it counts only if it opens with its one object.
func (r Reply) Settled() string {
	if !r.Cut {
		return r.Content
	}
	opening := strings.TrimPrefix(strings.TrimLeft(r.Content, "`"), "json")
	var first json.RawMessage
	err := json.NewDecoder(strings.NewReader(opening)).Decode(&first)
	if err != nil || first[0] != '{' || len(Objects(r.Content)) > 1 {
		return ""
	}
	return string(first)
}

// contentOf reads text, null or a list of parts.
func contentOf(raw json.RawMessage) string {
	var content string
	var parts []struct{ Text string }
	if json.Unmarshal(raw, &content) != nil && json.Unmarshal(raw, &parts) == nil {
		for _, p := range parts {
			content += p.Text
		}
	}
	return content
}

func present(raw json.RawMessage) json.RawMessage {
	if string(raw) == "null" {
		return nil
	}
	return raw
}

// withoutThinking also copes with one tag alone: a chat template may supply the
// first, and the output may end before the second.
func withoutThinking(content string) string {
	for _, tag := range []string{"think>", "thinking>"} {
		if end := strings.LastIndex(content, "</"+tag); end >= 0 {
			content = content[end+len("</"+tag):]
		}
		content, _, _ = strings.Cut(content, "<"+tag)
	}
	return strings.TrimSpace(content)
}

// Objects returns the outermost JSON objects in content, whether they are fenced,
// bare or among prose.
func Objects(content string) []map[string]json.RawMessage {
	var objects []map[string]json.RawMessage
	for _, found := range text.Objects(content) {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(found.JSON, &object) // It was found by decoding it.
		objects = append(objects, object)
	}
	return objects
}
