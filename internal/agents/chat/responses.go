package chat

import (
	"encoding/json"
	"maps"
	"net/http"
)

// responses is OpenAI's Responses API. The provider is asked to store nothing, so
// each request holds the whole conversation, with the reasoning encrypted.
type responses struct{}

func (responses) path() string { return "/responses" }

// responsesParams renames the parameters of chat completions.
func responsesParams(given map[string]any) map[string]any {
	params := map[string]any{"store": false, "include": []string{"reasoning.encrypted_content"}}
	maps.Copy(params, given)
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		if value, set := params[name]; set {
			delete(params, name)
			params["max_output_tokens"] = value
		}
	}
	nest := func(name, outer, inner string) {
		value, set := params[name]
		if !set {
			return
		}
		nested := map[string]any{inner: value}
		others, _ := params[outer].(map[string]any)
		maps.Copy(nested, others)
		delete(params, name)
		params[outer] = nested
	}
	nest("reasoning_effort", "reasoning", "effort")
	nest("verbosity", "text", "verbosity")
	return params
}

func (responses) fill(body map[string]any, r Request) {
	type object = map[string]any
	var input []any
	for _, m := range r.Messages {
		for _, item := range m.reasoningItems {
			input = append(input, item)
		}
		switch {
		case m.Role == "tool":
			input = append(input, object{"type": "function_call_output", "call_id": m.ToolCallID, "output": m.Content})
		case m.Role == "assistant" && m.Content != "":
			content := []object{{"type": "output_text", "text": m.Content}}
			input = append(input, object{"type": "message", "role": m.Role, "content": content})
		case m.Content != "":
			input = append(input, object{"role": m.Role, "content": m.Content})
		}
		for _, call := range m.ToolCalls {
			f := call.Function
			input = append(input, object{"type": "function_call", "call_id": call.ID, "name": f.Name, "arguments": f.Arguments})
		}
	}
	body["input"] = input
	var tools []any
	for _, t := range r.Tools {
		// Strict, which is the default here, would make every field required.
		tools = append(tools, object{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Parameters, "strict": false})
		body["tools"] = tools
	}
}

type outputItem struct {
	Type, Name         string
	CallID             string `json:"call_id"`
	Content, Arguments json.RawMessage
	EncryptedContent   *string `json:"encrypted_content"`
}

func (responses) reply(body []byte, turn int) (Reply, *failure) {
	var parsed struct {
		Status     string
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Output     []json.RawMessage
	}
	err := json.Unmarshal(body, &parsed)
	switch {
	case err != nil, present(parsed.Error) != nil, parsed.Output == nil, parsed.Status == "failed":
		return Reply{}, classify(http.StatusOK, body)
	case parsed.Incomplete.Reason == "content_filter":
		return Reply{}, filtered()
	}
	r := Reply{Message: Message{Role: "assistant"}, Cut: parsed.Status == "incomplete"}
	for _, raw := range parsed.Output {
		var item outputItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return Reply{}, &failure{retry, "HTTP 200: an item of the output is unreadable: " + err.Error()}
		}
		switch item.Type {
		case "message":
			r.Content += contentOf(item.Content)
		case "function_call":
			r.addCall(turn, item.CallID, item.Name, item.Arguments, nil)
		case "reasoning":
			// One that is only an id refers to what was not stored, and would be refused.
			if item.EncryptedContent != nil || contentOf(item.Content) != "" {
				r.reasoningItems = append(r.reasoningItems, raw)
			}
		}
	}
	r.Content = withoutThinking(r.Content)
	if len(r.ToolCalls) == 0 {
		r.reasoningItems = nil
	}
	return r, nil
}
