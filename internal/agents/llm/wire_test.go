package llm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

func TestWhoRanOutOfTime(t *testing.T) {
	const limit = time.Second
	for name, c := range map[string]struct {
		firstReply   time.Duration
		wantProvider bool
	}{
		"an endpoint that never answers":       {time.Hour, true},
		"one that hangs on the second request": {0, true},
		"a model that has used most of it":     {limit * 6 / 10, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wait := c.firstReply
			s := chattest.Serve(t, func(chattest.Request) chattest.Response {
				select {
				case <-time.After(wait):
				case <-t.Context().Done():
				}
				wait = time.Hour
				return twoRounds[0]
			})
			agent, err := llm.New(llm.Config{Endpoint: s.URL, Model: "scripted"})
			if err != nil {
				t.Fatal(err)
			}
			b, _ := testenv.Sample(0)
			obs := query.Observe(b, schema.Interactive, nil, 3)
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			_, err = agent.Diagnose(ctx, obs, transport.NewBudget(b, 3))
			if _, isProvider := errors.AsType[*adapter.ProviderError](err); err == nil || isProvider != c.wantProvider {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhatIsNoAnswerIsAskedAgain(t *testing.T) {
	cut := func(content string) chattest.Response {
		return chattest.Choice(fmt.Sprintf(`{"content": %q}`, content), "length")
	}
	for _, c := range []struct {
		first chattest.Response
		told  string
	}{
		{cut(`It may be {"root_cause_node": "cart"}, yet cart only`), "ran past max_tokens"},
		{cut(`{"root_cause_node": "cart"} or else {"root_cause_node": "gateway"}, but`), "ran past max_tokens"},
		{chattest.Say(`{"root_cause_node": {"name": "payment-db"}}`), "as a string"},
		{chattest.Say(`{"root_cause_node": "cart"}, no: {"root_cause_node": ["payment-db", "cart"]}`), "as a string"},
		{chattest.Say(`{"root_cause": true}`), "as a string"},
		{chattest.Say(`{"root_cause_node": "NODE"}`), "in place of NODE"},
		{chattest.Say(`{"root_cause_node": "cart", "change": {"id": "c1"}}`), "one string"},
		{chattest.Call("submit_diagnosis", `{"root_cause_node": 3}`), "as a string"},
		{chattest.Fail(400, "tool_use_failed", "Failed to call a function"), "could not parse"},
	} {
		for _, strategy := range []string{"react", "tools"} {
			holds(t, solve(t, options{"strategy": strategy}, c.first, chattest.Say(answer)).requests[1].Text(), c.told)
		}
	}
	solve(t, nil, cut("```json\n"+answer+"\n```\nThe reason is that"))
}

func TestAToolCallThatTheHostRefusesCountsAsWrong(t *testing.T) {
	broken := chattest.Fail(500, "", "error parsing tool call: raw='{', err=unexpected end")
	out := investigate(t, schema.Interactive, options{"strategy": "tools"}, chattest.Script(t, broken, broken, broken))
	if _, isProvider := errors.AsType[*adapter.ProviderError](out.err); out.err == nil || isProvider {
		t.Errorf("got %v", out.err)
	}
}

func TestAPromptThatTheServerCuts(t *testing.T) {
	counted := func(tokens int) chattest.Response {
		const body = `{"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": %q}}], "usage": {"prompt_tokens": %d}}`
		return chattest.Response{Body: fmt.Sprintf(body, answer, tokens)}
	}
	out := investigate(t, schema.Interactive, nil, chattest.Script(t, counted(130)))
	if p, _ := errors.AsType[*adapter.ProviderError](out.err); p == nil || !p.Fatal || !strings.Contains(p.Message, "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("got %v", out.err)
	}
	holds(t, solve(t, options{"cut_prompt": "shorten"}, counted(130), counted(1500)).Transcript, "was shortened")

	// A first prompt that is a little too long shows only in a count that cannot grow.
	out = investigate(t, schema.Interactive, nil, chattest.Script(t, counted(4096), counted(4096)))
	holds(t, fmt.Sprint(out.err), "it read 4096 tokens")
	if out = solve(t, nil, counted(4096), counted(5596)); len(out.requests) != 2 {
		t.Errorf("a prompt that has 4096 tokens by chance took %d requests", len(out.requests))
	}
}

func TestARequestAboveTheRateLimitIsShortened(t *testing.T) {
	tooLarge := chattest.Fail(429, "rate_limit_exceeded", "Request too large for m on tokens per min (TPM): Limit 900, Requested 1200.")
	out := solve(t, nil, tooLarge, chattest.Say(answer))
	if before, after := len(out.requests[0].Text()), len(out.requests[1].Text()); after >= before {
		t.Errorf("%d bytes, then %d", before, after)
	}
	// The limit is the account's, so the model is not to blame if nothing fits.
	out = investigate(t, schema.Interactive, nil, chattest.Serve(t, func(chattest.Request) chattest.Response { return tooLarge }))
	if _, isProvider := errors.AsType[*adapter.ProviderError](out.err); !isProvider {
		t.Errorf("got %v", out.err)
	}
}

func TestTheChangeIsAskedForAndReturned(t *testing.T) {
	const withChanges = `{"root_cause_node": "payment-db", "change": "chg-7", "other_causes": [{"node": "cart", "change": "chg-9"}]}`
	for strategy, reply := range map[string]chattest.Response{
		"react": chattest.Say(withChanges), "tools": chattest.Call("submit_diagnosis", withChanges),
	} {
		out := solve(t, options{"strategy": strategy}, reply)
		holds(t, fmt.Sprint(out.requests[0].Body), "id of the listed change")
		if got := fmt.Sprint(out.Change, out.OtherChanges); got != "chg-7[chg-9]" {
			t.Errorf("%s: got %s", strategy, got)
		}
	}
}

func TestEveryFormOfQueryGetsThrough(t *testing.T) {
	const asked = `{"signal": "metrics", "node": "payment", "view": "points", "group_by": ["instance"]}`
	for strategy, reply := range map[string]chattest.Response{
		"tools":     chattest.Call("query", asked),
		"react":     chattest.Say(`{"queries": [` + asked + `]}`),
		"prompting": chattest.Say(`{"queries": ["metrics payment view=points group_by=instance"]}`),
	} {
		out := solve(t, options{"strategy": strategy}, reply, chattest.Say(answer))
		holds(t, string(out.trial.Steps[0].Request), `"view":"points"`, `"group_by":["instance"]`)
	}
}

func TestTheConversationIsKeptWhole(t *testing.T) {
	for want, out := range map[string]outcome{
		"system user assistant user assistant user assistant": solve(t, options{"strategy": "prompting"}, twoRounds...),
		"system user assistant tool assistant": solve(t, options{"strategy": "tools"},
			chattest.Call("query", `{"signal": "logs", "node": "payment-db"}`), chattest.Call("submit_diagnosis", answer)),
	} {
		var roles []string
		for _, m := range out.Messages {
			roles = append(roles, m.Role)
		}
		if got := strings.Join(roles, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		holds(t, fmt.Sprint(out.Messages), "## Page", "no free worker", answer)
	}
}
