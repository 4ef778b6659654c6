package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
)

// A Message is one turn of a conversation.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Some providers refuse a tool's result unless their reasoning comes back too.
	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
}

// A ToolCall is a model's call of a function.
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name string `json:"name"`
		// Arguments is always a JSON object, and so can be sent back.
		Arguments string `json:"arguments"`
	} `json:"function"`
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
}

// choice is one of a response's choices, in the dialects that servers speak.
type choice struct {
	FinishReason string          `json:"finish_reason"`
	Error        json.RawMessage `json:"error"`
	Message      *struct {
		Message
		Content   json.RawMessage `json:"content"` // text, null or a list of parts
		ToolCalls []struct {
			ToolCall
			Function struct {
				Name      string          `json:"name"`
				Arguments json.RawMessage `json:"arguments"` // an object, or text that holds one
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"message"`
}

// reply tidies c. turn makes up the ids that a server leaves out.
func (c choice) reply(turn int) Reply {
	r := Reply{Message: Message{Role: "assistant"}, Cut: c.FinishReason == "length"}
	var parts []struct{ Text string }
	if json.Unmarshal(c.Message.Content, &r.Content) != nil && json.Unmarshal(c.Message.Content, &parts) == nil {
		for _, p := range parts {
			r.Content += p.Text
		}
	}
	r.Content = withoutThinking(r.Content)
	for i, raw := range c.Message.ToolCalls {
		call := raw.ToolCall
		call.ID, call.Type = cmp.Or(call.ID, fmt.Sprintf("call%03d%02d", turn, i)), "function"
		call.Function.Name = raw.Function.Name
		if json.Unmarshal(raw.Function.Arguments, &call.Function.Arguments) != nil {
			call.Function.Arguments = string(raw.Function.Arguments)
		}
		var object map[string]any
		if json.Unmarshal([]byte(call.Function.Arguments), &object) != nil || object == nil {
			call.Function.Arguments, call.Malformed = "{}", true
		}
		r.ToolCalls = append(r.ToolCalls, call)
		r.ReasoningContent, r.ReasoningDetails = present(c.Message.ReasoningContent), present(c.Message.ReasoningDetails)
	}
	return r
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
