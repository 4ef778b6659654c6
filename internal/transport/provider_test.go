package transport

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func TestErrorsOfTheOfficialClients(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "py:openai", "py:anthropic")
	// The first part of the path is the status to answer with, and may name an error.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, name, _ := strings.Cut(strings.Split(r.URL.Path, "/")[1], "-")
		status, err := strconv.Atoi(code)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		if name == "cut" {
			w.Header().Set("Content-Length", "1000")
		}
		w.WriteHeader(status)
		fmt.Fprint(w, map[string]string{
			"":       `{"error": {"message": "scripted"}}`,
			"quota":  `{"error": {"message": "scripted", "type": "insufficient_quota", "code": "insufficient_quota"}}`,
			"cut":    ": the start of a stream\n\n",
			"event":  "event: error\ndata: {\"error\": {\"message\": \"overloaded\"}}\n\n",
			"cap":    `{"error": {"type": "invalid_request_error", "message": "You have reached your specified API usage limits."}}`,
			"day":    `{"error": {"message": "Rate limit reached on tokens per day (TPD)"}}`,
			"flag":   `{"error": {"message": "m requires moderation. Your input was flagged"}}`,
			"filter": `{"error": {"message": "scripted", "code": "content_filter"}}`,
			"call":   `{"error": {"message": "error parsing tool call: raw='insufficient_quota'"}}`,
			"quote":  `{"error": {"message": "scripted", "failed_generation": "invalid api key"}}`,
			"credit": `{"type": "error", "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"}}`,
		}[name])
	}))
	defer server.Close()
	a := open(t, Spec{Adapter: testdata("clients.py"), Endpoint: server.URL})
	for _, c := range [][3]string{
		{"openai 429", "provider", "RateLimitError"},
		{"openai 503", "provider", "InternalServerError"},
		{"openai drop", "provider", "APIConnectionError"},
		{"openai 401", "fatal", "AuthenticationError"},
		{"openai 429-quota", "fatal", "insufficient_quota"},
		{"anthropic 429", "provider", "RateLimitError"},
		{"anthropic 529", "provider", "529"},
		{"anthropic drop", "provider", "APIConnectionError"},
		{"anthropic 401", "fatal", "AuthenticationError"},
		{"anthropic 400-credit", "fatal", "credit balance"},
		{"openai 200-event", "provider", "overloaded"},
		{"openai 200-cut", "provider", "RemoteProtocolError"},
		{"anthropic 200-event", "provider", "overloaded"},
		{"anthropic 200-cut", "provider", "RemoteProtocolError"},
		{"openai 404", "fatal", "NotFoundError"},
		{"anthropic 404", "fatal", "NotFoundError"},
		{"anthropic 400-cap", "fatal", "usage limits"},
		{"openai 429-day", "fatal", "per day"},
		{"openai 403-flag", "provider", "moderation"},
		{"openai 400-filter", "provider", "content_filter"},
		{"openai 500-call", "agent", "error parsing tool call"},
		{"openai 400-quote", "agent", "BadRequestError"},
		{"own drop", "agent", "RemoteProtocolError"},
		{"openai 400", "agent", "BadRequestError"},
	} {
		_, err := play(t.Context(), a, c[0])
		wantError(t, err, c[1], c[2])
	}
}

func TestTheToolCallingExample(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "py:openai")
	// This model asks for as long as it may, with one call in three malformed.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		type call struct {
			ID       string            `json:"id"`
			Type     string            `json:"type"`
			Function map[string]string `json:"function"`
		}
		var request struct {
			Tools    []any
			Messages []struct {
				Content    string
				ToolCalls  []call `json:"tool_calls"`
				ToolCallID string `json:"tool_call_id"`
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		for _, m := range request.Messages {
			want := map[string]string{"a": "## logs payment-db", "b": "error: ", "c": "## metrics cart"}[m.ToolCallID]
			if !strings.HasPrefix(m.Content, want) {
				t.Errorf("call %s got %.40q; want %q", m.ToolCallID, m.Content, want)
			}
			for _, c := range m.ToolCalls {
				if !json.Valid([]byte(c.Function["arguments"])) {
					t.Errorf("sent back %q", c.Function["arguments"])
				}
			}
		}
		to := func(id, name, arguments string) call {
			return call{id, "function", map[string]string{"name": name, "arguments": arguments}}
		}
		calls := []call{
			to("a", "query", `{"signal": "logs", "node": "payment-db"}`),
			to("b", "query", `{"signal": "lo`),
			to("c", "query", `{"signal": "metrics", "node": "cart"}`),
		}
		if len(request.Tools) == 1 {
			calls = []call{to("d", "answer", `{"root_cause_node": "payment-db", "reasoning": ["payment waits"],
				"change": "chg-1", "other_causes": ["cart"], "other_changes": ["chg-2"]}`)}
		}
		data, _ := json.Marshal(calls)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": null, "tool_calls": %s}}],
			"usage": {"prompt_tokens": 100, "completion_tokens": 10}}`, data)
	}))
	defer server.Close()

	got := mustPlay(t, open(t, Spec{
		Adapter: filepath.Join(testenv.Repo(), "examples", "python", "tool_calling.py"),
		Model:   "scripted", Endpoint: server.URL + "/v1/chat/completions", Env: []string{"OPENAI_API_KEY=none"},
	}), "")
	if got.Answer.RootCause != "payment-db" || got.Supplements != 3 || got.OutOfRounds || *got.Usage != (schema.Usage{InputTokens: 400, OutputTokens: 40}) {
		t.Errorf("answered %s after %d rounds, using %v", got.Answer.RootCause, got.Supplements, got.Usage)
	}
	if got.Answer.Change != "chg-1" || !slices.Equal(got.Answer.OtherChanges, []string{"chg-2"}) {
		t.Errorf("named the changes %q and %q", got.Answer.Change, got.Answer.OtherChanges)
	}
	if !strings.Contains(got.Answer.Transcript, "[tool]\n## logs payment-db") {
		t.Errorf("transcript: %s", got.Answer.Transcript)
	}
}
