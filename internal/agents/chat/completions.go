package chat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// completions is the chat completions API, in the dialects that servers speak.
type completions struct{}

func (completions) path() string { return "/chat/completions" }

func (completions) fill(body map[string]any, r Request) {
	body["messages"] = r.Messages
	var tools []any
	for _, tool := range r.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": tool})
		body["tools"] = tools
	}
}

type choice struct {
	FinishReason string          `json:"finish_reason"`
	Error        json.RawMessage `json:"error"`
	Message      *struct {
		Message
		Content   json.RawMessage `json:"content"`
		ToolCalls []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
			ExtraContent json.RawMessage `json:"extra_content"`
		} `json:"tool_calls"`
	} `json:"message"`
}

func (completions) reply(body []byte, turn int) (Reply, *failure) {
	var parsed struct{ Choices []choice }
	if json.Unmarshal(body, &parsed) != nil || len(parsed.Choices) == 0 {
		return Reply{}, classify(http.StatusOK, body)
	}
	c := parsed.Choices[0]
	switch {
	case present(c.Error) != nil:
		return Reply{}, classify(http.StatusOK, fmt.Appendf(nil, `{"error": %s}`, c.Error))
	case strings.Contains(strings.ToLower(c.FinishReason), "malformed_function_call"): // Gemini
		return Reply{}, &failure{correctModel, c.FinishReason}
	case c.Message == nil || c.FinishReason == "error":
		return Reply{}, &failure{retry, "HTTP 200: the choice has no finished message"}
	case c.FinishReason == "content_filter":
		return Reply{}, filtered()
	}
	m := c.Message
	r := Reply{Message: Message{Role: "assistant", Content: withoutThinking(contentOf(m.Content))}, Cut: c.FinishReason == "length"}
	for _, call := range m.ToolCalls {
		r.addCall(turn, call.ID, call.Function.Name, call.Function.Arguments, call.ExtraContent)
	}
	if len(r.ToolCalls) > 0 {
		r.Reasoning, r.ReasoningContent = present(m.Reasoning), present(m.ReasoningContent)
		r.ReasoningDetails = present(m.ReasoningDetails)
	}
	return r, nil
}
