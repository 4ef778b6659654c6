package transport

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// TestMain doubles as the agent when its first argument is "as".
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "as" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "served":
		_ = adapter.Serve(obedient{})
	case "raw":
		rawAgent()
	case "says":
		fmt.Fprintln(os.Stderr, "a clue")
		fmt.Println(os.Args[3])
	case "sleeper":
		time.Sleep(time.Hour)
	case "harness":
		a, _ := Open(context.Background(), Spec{Adapter: os.Args[3], Debug: os.Stdout})
		_, _ = play(context.Background(), a, os.Args[4])
		a.Close()
	case "mcp-server":
		serveTwoCases()
	case "mcp-client":
		mcpClient(os.Args[3], os.Args[4])
	}
}

func self(scheme, role string) string { return fmt.Sprintf("%s:'%s' as %s", scheme, os.Args[0], role) }

func open(t testing.TB, spec Spec) Agent {
	t.Helper()
	spec.MaxRounds = 3
	a, err := Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

// play runs a trial of three rounds. The order tells a test's agent what to do, and
// travels as the first fault kind.
func play(ctx context.Context, a Agent, order string) (schema.Trial, error) {
	bundle, _ := testenv.Sample(0)
	b := NewBudget(bundle, 3)
	answer, err := a.Play(ctx, Investigation{b, query.Observe(bundle, a.Info().Observation, []string{order}, 3)})
	t := schema.Trial{Answer: &answer, Stderr: a.Stderr()}
	b.Finish(&t)
	return t, err
}

func mustPlay(t testing.TB, a Agent, order string) schema.Trial {
	t.Helper()
	trial, err := play(t.Context(), a, order)
	if err != nil {
		t.Fatalf("%s: %v\n%s", order, err, trial.Stderr)
	}
	return trial
}

// outcome names what the run loop would make of err.
func outcome(err error) string {
	var start *StartError
	var provider *adapter.ProviderError
	switch {
	case err == nil:
		return "answered"
	case errors.As(err, &start):
		return "cannot start"
	case errors.As(err, &provider) && provider.Fatal:
		return "fatal"
	case provider != nil:
		return "provider"
	case errors.Is(err, context.Canceled):
		return "canceled"
	}
	return "agent"
}

func wantError(t testing.TB, err error, kind, part string) {
	t.Helper()
	if outcome(err) != kind || !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("got %s: %.600v\nwant %s with %q", outcome(err), err, kind, part)
	}
}

func testdata(name string) string { return filepath.Join("testdata", name) }

// onWrite calls itself with whatever is written.
type onWrite func(string)

func (f onWrite) Write(p []byte) (int, error) { f(string(p)); return len(p), nil }

// obedient is a Go agent that does as its order says.
type obedient struct{}

func (obedient) Diagnose(ctx context.Context, obs schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	if obs.FaultKinds[0] == "investigate" {
		return investigate(ctx, s)
	}
	s.ReportUsage(schema.Usage{InputTokens: 7, OutputTokens: 1})
	switch obs.FaultKinds[0] {
	case "panic":
		panic("oh no")
	case "provider":
		return schema.Diagnosis{}, fmt.Errorf("asking: %w", &adapter.ProviderError{Message: "overloaded"})
	case "fatal":
		return schema.Diagnosis{}, &adapter.ProviderError{Message: "bad key", Fatal: true}
	case "hang":
		<-ctx.Done()
	case "greedy":
		for {
			if _, err := s.Supplement(ctx, schema.Query{Signal: schema.Alerts}); err != nil {
				return schema.Diagnosis{RootCause: "cart"}, err
			}
		}
	case "settings":
		fmt.Println("printed")
		return schema.Diagnosis{RootCause: fmt.Sprint(adapter.SettingsOf(ctx))}, nil
	}
	return schema.Diagnosis{RootCause: "cart"}, nil
}

// rawAgent writes the protocol by hand, badly on request. It answers with its process id.
func rawAgent() {
	in := bufio.NewReader(os.Stdin)
	_, _ = in.ReadString('\n')
	fmt.Println(`{"type": "ready", "protocol": 1, "unknown": true}`)
	for previous := ""; ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var m struct {
			Trial       string
			Observation schema.Observation
		}
		_ = json.Unmarshal(line, &m)
		order := m.Observation.FaultKinds[0]
		fmt.Fprintln(os.Stderr, "doing", order)
		answer := fmt.Sprintf(`{"type": "diagnosis", "trial": %q, "diagnosis": {"root_cause_node": "%d"}}`+"\r\n", m.Trial, os.Getpid())
		fmt.Println(`{"type": "usage", "usage": {"input_tokens": 7, "output_tokens": 1}}`)
		forever := func(f *os.File, s string) {
			for s = strings.Repeat(s, 1000); ; {
				_, _ = f.WriteString(s)
			}
		}
		switch verb, rest, _ := strings.Cut(order, " "); verb {
		case "say":
			fmt.Println(strings.ReplaceAll(rest, "ID", m.Trial))
			continue
		case "repeat":
			forever(os.Stdout, strings.ReplaceAll(rest, "NL", "\n"))
		case "shout":
			forever(os.Stderr, "noise noise noise noise\n")
		case "crash", "hang":
			child := exec.Command(os.Args[0], "as", "sleeper")
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			_ = child.Start()
			fmt.Fprintf(os.Stderr, "pids %d %d\n", os.Getpid(), child.Process.Pid)
			if verb == "crash" {
				os.Exit(3)
			}
			time.Sleep(time.Hour)
		case "quit":
			return
		case "once":
			fmt.Print(answer)
			return
		case "twice":
			fmt.Print(answer)
		case "again":
			fmt.Print(previous)
		}
		fmt.Print(answer)
		previous = strings.Replace(answer, `node": "`, `node": "stale `, 1)
		if order == "late" {
			time.Sleep(patientWait / 10)
			fmt.Println(`{"type": "usage", "usage": {"input_tokens": 100, "output_tokens": 10}}`)
		}
	}
}
