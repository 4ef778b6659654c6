package transport

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAListOfMessagesStaysMessages(t *testing.T) {
	call := schema.ToolCall{ID: "c1", Type: "function", Function: schema.FunctionCall{Name: "query", Arguments: `{"signal":"logs"}`}}
	want := []schema.Message{
		{Role: "user", Content: "paged"},
		{Role: "assistant", Content: "looking", ToolCalls: []schema.ToolCall{call}},
		{Role: "tool", ToolCallID: "c1", Content: "no lines"},
	}
	for form, list := range map[string]string{
		"chat completions": `[{"role": "user", "content": "paged"},
			{"role": "assistant", "content": "looking", "reasoning": null, "tool_calls": [{"id": "c1", "function": {"name": "query", "arguments": "{\"signal\":\"logs\"}"}}]},
			{"role": "tool", "tool_call_id": "c1", "content": "no lines"}]`,
		"Anthropic": `[{"role": "user", "content": [{"type": "text", "text": "paged"}]},
			{"role": "assistant", "content": [{"type": "text", "text": "looking"}, {"type": "tool_use", "id": "c1", "name": "query", "input": {"signal":"logs"}}]},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "no lines"}]}]}]`,
		"Responses": `[{"role": "user", "content": "paged"}, {"type": "reasoning", "summary": []},
			{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "looking"}]},
			{"type": "function_call", "call_id": "c1", "name": "query", "arguments": "{\"signal\":\"logs\"}"},
			{"type": "function_call_output", "call_id": "c1", "output": "no lines"}]`,
	} {
		for _, key := range []string{"transcript", "messages"} {
			d, err := ReadAnswer([]byte(`{"root_cause_node": "cart", "` + key + `": ` + list + `}`))
			if err != nil || !reflect.DeepEqual(d.Messages, want) {
				t.Errorf("%s as %s: got %+v, %v", form, key, d.Messages, err)
			}
		}
	}
	tooLong := `[{"role": "user", "content": "` + strings.Repeat("x", maxConversation) + `"}]`
	for _, other := range []string{`"text"`, `["a", "b"]`, `[{"step": 1}]`, `7`, tooLong} {
		d, err := ReadAnswer([]byte(`{"root_cause_node": "cart", "messages": ` + other + `}`))
		if err != nil || d.RootCause != "cart" || d.Messages != nil {
			t.Errorf("%.40s: got %d messages, %v", other, len(d.Messages), err)
		}
	}
}
