package transport

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"testing"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// investigate is the script that testdata/investigate*.py follow too: good queries,
// a bad one, and one past the budget.
func investigate(ctx context.Context, s adapter.Session) (schema.Diagnosis, error) {
	for _, round := range [][]schema.Query{
		{{Signal: schema.Metrics, Node: "checkout"}, {Signal: schema.Traces, Node: "payment", Status: "error"}},
		{{Signal: schema.Logs, Node: "nowhere"}},
		{{Signal: schema.Logs, Node: "payment-db"}},
		{{Signal: schema.Events}},
	} {
		s.ReportUsage(schema.Usage{InputTokens: 100, OutputTokens: 10})
		if _, err := s.Supplement(ctx, round...); err != nil && !errors.Is(err, adapter.ErrNoRounds) {
			return schema.Diagnosis{}, err
		}
	}
	return schema.Diagnosis{
		RootCause: "Payment_DB", FaultKind: "worker_saturation", Candidates: []string{"cart"}, Confidence: new(0.75),
		Chain:      []schema.ChainStep{{Text: "gateway 等待 checkout"}, {Node: "payment", Text: "calls fail"}},
		Transcript: "as scripted",
		Evidence:   []schema.Citation{{Node: "payment", Reply: "r1"}}, Edges: []schema.ChainEdge{{From: "payment", To: "checkout"}},
		Fix:    []string{"restart_service(payment)"},
		Change: "chg-1", OtherCauses: []string{"cart", "checkout"}, OtherChanges: []string{"", "chg-2"},
	}, nil
}

func stored(t schema.Trial) string {
	data, _ := json.Marshal(t)
	return string(data)
}

func serveHTTP(t *testing.T, a adapter.Agent) string {
	server := httptest.NewServer(adapter.Handler(a))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryTransportRecordsTheSameTrial(t *testing.T) {
	t.Parallel()
	want := mustPlay(t, InProcess(Local{Agent: obedient{}}), "investigate")
	if want.Supplements != 3 || !want.OutOfRounds || *want.Usage != (schema.Usage{InputTokens: 400, OutputTokens: 40}) {
		t.Fatalf("in process: %+v", want)
	}
	for name, c := range map[string]struct{ adapter, need string }{
		"exec":   {self("exec", "served"), ""},
		"http":   {serveHTTP(t, obedient{}), ""},
		"python": {testdata("investigate.py"), "python3"},
		"mcp":    {"mcp:python3 " + testdata("investigate_mcp.py") + " {mcp_url}", "py:mcp"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.need != "" {
				testenv.Need(t, c.need)
			}
			got := mustPlay(t, open(t, Spec{Adapter: c.adapter}), "investigate")
			got.Stderr = ""
			if got, want := stored(got), stored(want); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestAGoAgentFailsAlikeOnEveryTransport(t *testing.T) {
	t.Parallel()
	for name, a := range map[string]Agent{
		"in process": InProcess(Local{Agent: obedient{}}),
		"exec":       open(t, Spec{Adapter: self("exec", "served")}),
		"http":       open(t, Spec{Adapter: serveHTTP(t, obedient{})}),
	} {
		t.Run(name, func(t *testing.T) {
			for order, want := range map[string][2]string{
				"panic": {"agent", "panic: oh no"}, "provider": {"provider", "overloaded"}, "fatal": {"fatal", "bad key"},
			} {
				trial, err := play(t.Context(), a, order)
				wantError(t, err, want[0], want[1])
				if trial.Usage == nil || trial.Usage.InputTokens != 7 {
					t.Errorf("%s: usage %v", order, trial.Usage)
				}
			}
			if got := mustPlay(t, a, "greedy"); !got.Answer.TimedOut || got.Supplements != 3 {
				t.Errorf("past the budget: %+v after %d supplements", got.Answer, got.Supplements)
			}
		})
	}
}
