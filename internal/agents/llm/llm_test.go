package llm_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

type options = map[string]any

const answer = `{"root_cause_node": "payment-db"}`

type outcome struct {
	schema.Diagnosis
	trial    schema.Trial
	requests []chattest.Request
	err      error
}

// investigate runs one trial of three rounds against a scripted endpoint.
func investigate(t *testing.T, mode schema.ObservationMode, o options, s *chattest.Server) (out outcome) {
	t.Helper()
	agent, err := llm.New(llm.Config{Endpoint: s.URL, Model: "scripted", Options: o})
	if err != nil {
		t.Fatal(err)
	}
	b, _ := testenv.Sample(0)
	budget := transport.NewBudget(b, 3)
	out.Diagnosis, out.err = agent.Diagnose(t.Context(), query.Observe(b, mode, nil, 3), budget)
	budget.Finish(&out.trial)
	out.requests = s.Requests()
	return out
}

// solve also requires the script's answer, payment-db.
func solve(t *testing.T, o options, script ...chattest.Response) outcome {
	t.Helper()
	out := investigate(t, schema.Interactive, o, chattest.Script(t, script...))
	if out.err != nil || out.RootCause != "payment-db" || len(out.requests) != len(script) {
		t.Fatalf("answer %q after %d requests, error %v\n%s", out.RootCause, len(out.requests), out.err, out.Transcript)
	}
	return out
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		part, absent := strings.CutPrefix(part, "!")
		if strings.Contains(text, part) == absent {
			t.Errorf("%q should be absent: %v, in:\n%s", part, absent, text)
		}
	}
}

var twoRounds = []chattest.Response{
	chattest.Say(`{"thought": "check payment", "queries": ["metrics payment", {"signal": "events"}]}`),
	chattest.Say(`{"queries": "logs payment-db"}`),
	chattest.Say(answer),
}

func TestTextStrategies(t *testing.T) {
	for name, c := range map[string]struct {
		options options
		want    []string
	}{
		"default":     {nil, []string{"# Round 1\nYou thought: check payment", "## metrics payment", "# Round 2", "A recent change"}},
		"frontier":    {options{"profile": "frontier"}, []string{"## metrics payment"}},
		"prompting":   {options{"strategy": "prompting"}, []string{"!check payment", "!## metrics payment", "A recent change"}},
		"open_source": {options{"profile": "Open-Source"}, []string{"!## metrics payment", "!A recent change"}},
		"both":        {options{"profile": "open_source", "strategy": "react"}, []string{"## metrics payment", "!A recent change"}},
	} {
		t.Run(name, func(t *testing.T) {
			out := solve(t, c.options, twoRounds...)
			holds(t, out.requests[2].Text(), append(c.want, "## Page", "no free worker", "Rounds left: 1.")...)
			if u := out.trial.Usage; out.trial.Supplements != 2 || *u != (schema.Usage{InputTokens: 300, OutputTokens: 30}) {
				t.Errorf("%d supplements, usage %v", out.trial.Supplements, u)
			}
		})
	}
}

func TestToolCallsOfATurnShareARound(t *testing.T) {
	logs := `{"signal": "logs", "node": "payment-db"}`
	out := solve(t, options{"strategy": "tools"},
		chattest.Call("query", logs, "query", `{"signal": "events"}`, "query", `{"signal": "logs", "node": "nope"}`, "restart", "{}", "query", logs),
		chattest.Call("submit_diagnosis", answer))
	results := out.requests[1].Messages[3:]
	for i, want := range []string{"no free worker", "deployment", "unknown or ambiguous node", `no tool "restart"`, "not run: a round holds 4"} {
		holds(t, results[i].Content, want)
	}
	if out.trial.Supplements != 1 || len(out.requests[0].Body["tools"].([]any)) != 2 {
		t.Errorf("%d supplements, tools %v", out.trial.Supplements, out.requests[0].Body["tools"])
	}
	// A model may ignore its tools and write the same as text.
	holds(t, solve(t, options{"strategy": "tools"}, twoRounds...).requests[2].Text(), "## metrics payment", "no free worker")
}

func TestMalformedToolArgumentsAreNotSentBack(t *testing.T) {
	out := solve(t, options{"strategy": "tools"}, chattest.Call("query", `{"signal": "logs", "node": pay`), chattest.Call("submit_diagnosis", answer))
	history := out.requests[1].Messages
	if sent := history[2].ToolCalls[0].Function.Arguments; sent != "{}" {
		t.Errorf("sent back %s", sent)
	}
	holds(t, history[3].Content, "not a JSON object")
}

func TestTheAnswerIsFoundAmongOtherText(t *testing.T) {
	const draft = `{"root_cause_node": "cart"}`
	for _, content := range []string{
		"<think>maybe " + draft + "</think>\n" + answer,
		"maybe " + draft + "</think>" + answer,
		answer + "<think>or " + draft,
		"```json\n" + answer + "\n```",
		"Not " + draft + ", but:\n```\n" + answer + "\n```\nas in {braces} and {\"other\": 1}.",
		`{"Root_Cause": " payment-db", "queries": [], "no_fault": false}`,
	} {
		solve(t, nil, chattest.Say(content))
	}
}

func TestLooseAnswers(t *testing.T) {
	got := solve(t, nil, chattest.Say(`{"root_cause_node": "payment-db", "fault_kind": "leak", "confidence": "80%", "other_causes": null,
		"candidates": ["cart", {"node": "payment", "p": 0.1}], "reasoning_chain": ["gateway is slow", {"step": 2, "node": "payment", "evidence": "waits"}]}`)).Diagnosis
	confidence := 0.8
	want := schema.Diagnosis{
		RootCause: "payment-db", FaultKind: "leak", Confidence: &confidence, Candidates: []string{"cart", "payment"},
		Chain: []schema.ChainStep{{Text: "gateway is slow"}, {Node: "payment", Text: "waits"}}, Transcript: got.Transcript, Messages: got.Messages,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	both := chattest.Say(`{"root_cause_node": "cart", "no_fault": true}`)
	holds(t, solve(t, nil, both, chattest.Say(answer)).requests[1].Text(), "not both")
	out := investigate(t, schema.Interactive, nil, chattest.Script(t, chattest.Say(`{"root_cause_node": "none", "no_fault": true}`)))
	if !out.NoFault || out.RootCause != "" {
		t.Errorf("got %+v", out.Diagnosis)
	}
}

func TestUnusableRepliesAreTheModelsMistake(t *testing.T) {
	cut := chattest.Choice(`{"content": null}`, "length")
	for _, strategy := range []string{"prompting", "react", "tools"} {
		o := options{"strategy": strategy}
		out := solve(t, o, cut, chattest.Say(`<think>`+answer), chattest.Say(answer))
		holds(t, out.requests[1].Text(), "ran past max_tokens")
		holds(t, out.requests[2].Text(), "no JSON object")

		out = investigate(t, schema.Interactive, o, chattest.Script(t, cut, cut, cut))
		var provider *adapter.ProviderError
		if out.err == nil || errors.As(out.err, &provider) || out.trial.Supplements != 0 || out.trial.Usage.InputTokens != 300 {
			t.Errorf("%s: error %v, trial %+v", strategy, out.err, out.trial)
		}
	}
}

func TestAnUnreadableQueryCostsItsRound(t *testing.T) {
	out := solve(t, nil, chattest.Say(`{"queries": ["what is wrong?"]}`), chattest.Say(answer))
	holds(t, out.requests[1].Text(), `no signal in "what is wrong?"`, "Rounds left: 2.")
}

func TestTheBudgetEndsTheQuestions(t *testing.T) {
	more := chattest.Say(`{"queries": ["events"]}`)
	holds(t, solve(t, nil, more, more, more, chattest.Say(answer)).requests[3].Text(), "No rounds are left: answer now.")
	out := investigate(t, schema.Interactive, nil, chattest.Script(t, more, more, more, more, more, more))
	if out.err != nil || !out.TimedOut || out.NoFault || out.trial.Supplements != 3 || !out.trial.OutOfRounds {
		t.Errorf("got %+v", out)
	}
}

func TestOverflowShortensThePrompt(t *testing.T) {
	tooLong := chattest.Fail(400, "context_length_exceeded", "too long")
	for _, strategy := range []string{"prompting", "react", "tools"} {
		o := options{"strategy": strategy}
		out := solve(t, o, twoRounds[0], twoRounds[1], tooLong, tooLong, tooLong, chattest.Say(answer))
		if before, after := len(out.requests[2].Text()), len(out.requests[5].Text()); after > before*3/4 {
			t.Errorf("%s: %d bytes, then %d", strategy, before, after)
		}
		holds(t, out.requests[5].Text(), "## Page", "no free worker")
		holds(t, out.Transcript, "overflowed")

		out = investigate(t, schema.Interactive, o, chattest.Serve(t, func(chattest.Request) chattest.Response { return tooLong }))
		if out.err == nil || len(out.requests) != 6 {
			t.Errorf("%s: error %v after %d requests", strategy, out.err, len(out.requests))
		}
	}
}

func TestProviderErrorsPassThroughWithTheirUsage(t *testing.T) {
	out := investigate(t, schema.Interactive, options{"retries": 0}, chattest.Script(t, twoRounds[0], chattest.Fail(503, "", "busy")))
	var provider *adapter.ProviderError
	if !errors.As(out.err, &provider) || provider.Fatal || out.trial.Usage.InputTokens != 100 {
		t.Errorf("error %v, usage %v", out.err, out.trial.Usage)
	}
}

func TestFullObservation(t *testing.T) {
	out := investigate(t, schema.Full, nil, chattest.Script(t, chattest.Say(answer)))
	holds(t, out.requests[0].Text(), "no free worker", "MAX_WORKERS = 2", "No rounds are left")
}

func TestOptionsReachTheRequest(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prompt.txt")
	if err := os.WriteFile(file, []byte("\ufeffBe brief.\r\nBe right.\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	out := solve(t, options{"prompt_file": file, "temperature": 0, "max_tokens": 2000000, "extra_body": options{"reasoning_effort": "low"}},
		chattest.Fail(400, "", "temperature is not supported"), chattest.Say(answer))
	first := out.requests[0]
	if !strings.HasPrefix(first.Text(), "Be brief.\nBe right.\n\nReply with") || first.Body["temperature"] != 0.0 || first.Body["max_tokens"] != 2e6 ||
		first.Body["reasoning_effort"] != "low" || len(first.Body) != 5 || first.Header.Get("Authorization") != "" {
		t.Errorf("sent %v", first.Body)
	}
	holds(t, out.Transcript, "the model refuses it: temperature")
}

func TestBadSettings(t *testing.T) {
	url := chattest.Script(t).URL
	for want, c := range map[string]llm.Config{
		"set agent.api_endpoint":         {Model: "m"},
		"set agent.model":                {Endpoint: url},
		`no option "temprature"`:         {Endpoint: url, Model: "m", Options: options{"temprature": 1}},
		"want prompting, react or tools": {Endpoint: url, Model: "m", Options: options{"strategy": "guess"}},
		"want a number from 0 to 2":      {Endpoint: url, Model: "m", Options: options{"temperature": "hot"}},
		"want a whole number":            {Endpoint: url, Model: "m", Options: options{"max_tokens": 1.5}},
		"prompt_file: open no-such-file": {Endpoint: url, Model: "m", Options: options{"prompt_file": "no-such-file"}},
		`"stream" cannot be set here`:    {Endpoint: url, Model: "m", Options: options{"extra_body": options{"stream": true}}},
	} {
		if _, err := llm.New(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
