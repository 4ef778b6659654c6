package transport

import (
	"cmp"
	"encoding/json"

	"github.com/rcabench/rcabench/schema"
)

// maxConversation bounds the bytes of a conversation. A longer one is not kept, since a
// part of it would teach a model to act on what it has not seen.
const maxConversation = 2 << 20

// A block is a message, a part of one or an item of the Responses API, as the
// clients of OpenAI and Anthropic hold them.
type block struct {
	Type, Role, Text, Thinking, ID, Name string
	Content, Input, Arguments, Output    json.RawMessage
	Reasoning                            json.RawMessage
	ReasoningContent                     json.RawMessage `json:"reasoning_content"`
	CallID                               string          `json:"call_id"`
	ToolCallID                           string          `json:"tool_call_id"`
	ToolUseID                            string          `json:"tool_use_id"`
	ToolCalls                            []struct {
		ID       string
		Function block
	} `json:"tool_calls"`
}

// readMessages returns nil unless data is a list of chat messages.
func readMessages(data json.RawMessage) []schema.Message {
	var blocks []block
	if json.Unmarshal(data, &blocks) != nil {
		return nil
	}
	var messages []schema.Message
	for _, b := range blocks {
		switch {
		case b.Role != "":
			messages = append(messages, b.messages()...)
		case b.Type == "function_call":
			if len(messages) == 0 || messages[len(messages)-1].Role != "assistant" {
				messages = append(messages, schema.Message{Role: "assistant"})
			}
			last := &messages[len(messages)-1]
			last.ToolCalls = append(last.ToolCalls, toolCall(b.CallID, b.Name, b.Arguments))
		case b.Type == "function_call_output":
			messages = append(messages, schema.Message{Role: "tool", ToolCallID: b.CallID, Content: textOf(b.Output)})
		case b.Type != "reasoning":
			return nil
		}
	}
	return messages
}

// messages returns several where the results of tools are parts of a user's turn.
func (b block) messages() []schema.Message {
	m := schema.Message{
		Role: b.Role, Content: textOf(b.Content), ToolCallID: b.ToolCallID,
		Reasoning: cmp.Or(textOf(b.ReasoningContent), textOf(b.Reasoning)),
	}
	for _, call := range b.ToolCalls {
		m.ToolCalls = append(m.ToolCalls, toolCall(call.ID, call.Function.Name, call.Function.Arguments))
	}
	var results []schema.Message
	for _, part := range partsOf(b.Content) {
		switch part.Type {
		case "thinking":
			m.Reasoning += part.Thinking
		case "tool_use":
			m.ToolCalls = append(m.ToolCalls, toolCall(part.ID, part.Name, part.Input))
		case "tool_result":
			results = append(results, schema.Message{Role: "tool", ToolCallID: part.ToolUseID, Content: textOf(part.Content)})
		}
	}
	if len(results) > 0 && m.Content == "" {
		return results
	}
	return append(results, m)
}

func toolCall(id, name string, arguments json.RawMessage) schema.ToolCall {
	function := schema.FunctionCall{Name: name, Arguments: textOf(arguments)}
	return schema.ToolCall{ID: id, Type: "function", Function: function}
}

func partsOf(content json.RawMessage) []block {
	var parts []block
	if json.Unmarshal(content, &parts) != nil {
		return nil
	}
	return parts
}

// textOf reads a string, or joins a list of parts. Any other value stays JSON.
func textOf(content json.RawMessage) string {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	parts := partsOf(content)
	if parts == nil {
		return string(content)
	}
	for _, part := range parts {
		text += part.Text
	}
	return text
}

// boundMessages returns nil for a conversation past the limit.
func boundMessages(messages []schema.Message) []schema.Message {
	if data, _ := json.Marshal(messages); len(data) > maxConversation {
		return nil
	}
	return messages
}
