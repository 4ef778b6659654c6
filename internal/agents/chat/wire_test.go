package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/schema"
)

func TestEveryBilledTokenIsCounted(t *testing.T) {
	for counts, want := range map[string]schema.Usage{
		`"completion_tokens": 20, "total_tokens": 3020`:                                                       {OutputTokens: 2020},
		`"completion_tokens": 20, "total_tokens": 1020, "completion_tokens_details": {"reasoning_tokens": 9}`: {OutputTokens: 20},
		`"completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 768}`:                            {OutputTokens: 20, CachedTokens: 768},
		`"completion_tokens": 20, "prompt_tokens_details": null, "prompt_cache_hit_tokens": 64`:               {OutputTokens: 20, CachedTokens: 64},
	} {
		s := chattest.Script(t, chattest.Response{Body: `{"choices": [{"message": {"content": "hi"}}], "usage": {"prompt_tokens": 1000, ` + counts + `}}`})
		var got schema.Usage
		r := hello
		r.OnUsage = got.Add
		want.InputTokens = 1000
		if _, err := client(t, s.URL, nil).Complete(t.Context(), r); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", counts, got, err)
		}
	}
}

func TestQuotasThatLastStopTheRunAtOnce(t *testing.T) {
	for want, response := range map[string]chattest.Response{
		"daily quota is spent: HTTP 429: used up": {Status: 429, Body: `[{"error": {"code": 429, "message": "used up",
			"details": [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]}}]`},
		"per day (TPD)":    chattest.Fail(429, "rate_limit_exceeded", "Rate limit reached on tokens per day (TPD): Limit 100000"),
		"API usage limits": chattest.Fail(400, "", "You have reached your specified API usage limits."),
		"no more":          chattest.Fail(429, "project_spend_limit_exceeded", "no more"),
	} {
		_, err := client(t, chattest.Script(t, response).URL, nil).Complete(t.Context(), hello)
		providerError(t, err, true, want)
	}
}

func TestTheModelsWordsDecideNothing(t *testing.T) {
	const words = "invalid api key, context length, per day"
	for _, garbled := range []chattest.Response{
		{Status: 400, Body: `{"error": {"code": "tool_use_failed", "failed_generation": "` + words + `"}}`},
		{Status: 500, Body: `{"error": "error parsing tool call: raw='` + words + `'"}`},
		chattest.Fail(500, "", "Failed to parse input at pos 3: "+words),
		chattest.Choice("null", "function_call_filter: MALFORMED_FUNCTION_CALL"),
	} {
		if reply, err := client(t, chattest.Script(t, garbled).URL, nil).Complete(t.Context(), hello); err != nil || reply.Garbled == "" {
			t.Errorf("%s: got %v", garbled.Body, err)
		}
	}
	for _, passing := range []chattest.Response{
		{Body: `{"choices": [{"message": {"content": "` + words},
		{Body: `{"choices": [{"message": "` + words + `"}]}`},
		{Status: 500, Body: `{"error": {"metadata": {"raw": "{\"failed_generation\": \"` + words + `\"}"}}}`},
		{Status: 500, Body: `{"message": "[{'type': 'bad', 'input': '` + words + `'}]"}`},
	} {
		if reply, err := client(t, chattest.Script(t, passing, chattest.Say("hi")).URL, nil).Complete(t.Context(), hello); reply.Content != "hi" {
			t.Errorf("%s: got %v", passing.Body, err)
		}
	}
}

func TestMaxTokensGivesWayBeforeThePrompt(t *testing.T) {
	room := 5000.0
	s := chattest.Serve(t, func(r chattest.Request) chattest.Response {
		if r.Body["max_tokens"].(float64) > room {
			return chattest.Fail(400, "", "input length and `max_tokens` exceed context limit")
		}
		return chattest.Say("hi")
	})
	c := client(t, s.URL, map[string]any{"max_tokens": 16000})
	if reply, err := c.Complete(t.Context(), hello); err != nil || reply.LoweredOutput != 4000 {
		t.Errorf("lowered to %d, error %v", reply.LoweredOutput, err)
	}
	room = 1000
	if _, err := c.Complete(t.Context(), hello); !errors.Is(err, chat.ErrOverflow) {
		t.Errorf("got %v", err)
	}
}

func TestReasoningGoesBackUnderItsOwnName(t *testing.T) {
	s := chattest.Script(t, chattest.Choice(`{"reasoning": "hm", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}`, "tool_calls"), chattest.Say("hi"))
	continueAfterCall(t, client(t, s.URL, nil), nil)
	if sent := s.Requests()[1].Messages[1]; string(sent.Reasoning) != `"hm"` || sent.ReasoningContent != nil {
		t.Errorf("sent %+v", sent)
	}
}

// continueAfterCall returns the reply to the result of the model's first call.
func continueAfterCall(t *testing.T, c *chat.Client, onUsage func(schema.Usage)) chat.Reply {
	t.Helper()
	r := chat.Request{Messages: hello.Messages, Tools: []chat.Tool{{Name: "f", Parameters: json.RawMessage(`{}`)}}, OnUsage: onUsage}
	reply, err := c.Complete(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	r.Messages = append(r.Messages, reply.Message, chat.Message{Role: "tool", ToolCallID: reply.ToolCalls[0].ID, Content: "done"})
	reply, err = c.Complete(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestTheResponsesAPI(t *testing.T) {
	const reasoning = `{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}`
	refusal := chattest.Fail(400, "", "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.")
	replies := []chattest.Response{
		{Body: `{"status": "completed", "error": null, "output": [` + reasoning + `, {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "f", "arguments": "{}"}],
			"usage": {"input_tokens": 70, "input_tokens_details": {"cached_tokens": 64}, "output_tokens": 30, "total_tokens": 100}}`},
		{Body: `{"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"},
			"output": [{"type": "message", "content": [{"type": "output_text", "text": "hi"}]}]}`},
	}
	var want map[string]any
	if err := json.Unmarshal([]byte(`{"model": "m", "store": false, "include": ["reasoning.encrypted_content"],
		"max_output_tokens": 50, "reasoning": {"effort": "low"},
		"tools": [{"type": "function", "name": "f", "description": "", "parameters": {}, "strict": false}],
		"input": [{"role": "user", "content": "hello"}, `+reasoning+`,
			{"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
			{"type": "function_call_output", "call_id": "c", "output": "done"}]}`), &want); err != nil {
		t.Fatal(err)
	}
	for path, script := range map[string][]chattest.Response{"/responses": replies, "": {refusal, replies[0], replies[1]}} {
		s := chattest.Script(t, script...)
		var usage schema.Usage
		reply := continueAfterCall(t, client(t, s.URL+path, map[string]any{"max_tokens": 50, "reasoning_effort": "low"}), usage.Add)
		if reply.Content != "hi" || !reply.Cut || usage != (schema.Usage{InputTokens: 70, OutputTokens: 30, CachedTokens: 64}) {
			t.Errorf("got %+v with %+v", reply, usage)
		}
		if last := s.Requests()[len(script)-1]; last.Path != "/v1/responses" || !reflect.DeepEqual(last.Body, want) {
			t.Errorf("sent to %s: %v", last.Path, last.Body)
		}
	}
}

func TestAResponseThatFillsItsLimitWasCut(t *testing.T) {
	s := chattest.Script(t, chattest.Response{Body: `{"status": "completed", "output": [], "usage": {"input_tokens": 72, "output_tokens": 16}}`})
	reply, err := client(t, s.URL+"/responses", map[string]any{"max_tokens": 16}).Complete(t.Context(), hello)
	if err != nil || !reply.Cut {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestASilentCutIsNoticed(t *testing.T) {
	size := func(bytes, tokens int, fingerprint string) chat.PromptSize {
		const body = `{"system_fingerprint": %q, "choices": [{"message": {"content": "hi"}}], "usage": {"prompt_tokens": %d}}`
		s := chattest.Script(t, chattest.Response{Body: fmt.Sprintf(body, fingerprint, tokens)})
		r := chat.Request{Messages: []chat.Message{{Role: "user", Content: strings.Repeat("word   ", bytes/5)}}}
		reply, err := client(t, s.URL, nil).Complete(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		return reply.Prompt
	}
	var none chat.PromptSize
	for name, c := range map[string]struct {
		now, earlier chat.PromptSize
		want         bool
	}{
		"whole":                         {size(12000, 4000, "fp_ollama"), none, false},
		"whole, at a power of two":      {size(12000, 4096, "fp_ollama"), size(9000, 3000, "fp_ollama"), false},
		"cut to half the context":       {size(14000, 2051, "fp_ollama"), none, true},
		"cut behind a gateway":          {size(30000, 4096, ""), none, true},
		"longer, with no more tokens":   {size(15000, 4096, ""), size(13000, 4096, ""), true},
		"the oldest messages dropped":   {size(15000, 3500, "fp_ollama"), size(11000, 3700, "fp_ollama"), true},
		"a gateway that counts wrongly": {size(30000, 100, ""), none, false},
	} {
		if got := c.now.WasCut(c.earlier); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
