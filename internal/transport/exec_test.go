package transport

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/testenv"
)

func TestMisbehaviourCostsOneTrial(t *testing.T) {
	t.Parallel()
	a := open(t, Spec{Adapter: self("exec", "raw")})
	pid := mustPlay(t, a, "well").Answer.RootCause
	if again := mustPlay(t, a, "better"); again.Answer.RootCause != pid || again.Stderr != "doing better\n" {
		t.Errorf("a second trial ran in process %s after %s, with stderr %q", again.Answer.RootCause, pid, again.Stderr)
	}
	for order, want := range map[string]string{
		"crash":                 "exit status 3",
		"quit":                  "exit status 0",
		"say hello there":       `sent "hello there", which is not a protocol message`,
		"say \x1b[2J":           `sent "\x1b[2J"`,
		`say {"root": 1}`:       `no "type"`,
		`say {"type": "dance"}`: `type "dance"`,
		`say {"type": "usage"}`: "lacks",
		`say {"type": "error"}`: "no message",
		"repeat [[[[":           "past the limit of 16 MB",
		"repeat NL":             "empty lines",
		"shout":                 "flooded",
		`repeat {"type": "supplement", "queries": "metrics cart"}NL`:                    "10000 messages",
		`say {"type": "diagnosis", "diagnosis": {}}`:                                    `does not repeat the "trial"`,
		`say {"type": "diagnosis", "trial": "ID", "root_cause_node": "cart"}`:           `lacks "diagnosis"`,
		`say {"type": "diagnosis", "trial": "ID", "diagnosis": {"root_cause_node": 4}}`: "root_cause_node cannot be a JSON number (want a string)",
	} {
		trial, err := play(t.Context(), a, order)
		wantError(t, err, "agent", want)
		if order == "shout" {
			if n := len(trial.Stderr); n > maxStderr || n < maxStderr/2 {
				t.Errorf("kept %d bytes of a flood", n)
			}
		} else if !strings.HasPrefix(trial.Stderr, "doing "+order) || trial.Usage == nil || trial.Usage.InputTokens != 7 {
			t.Errorf("%s: kept stderr %q and usage %v", order, trial.Stderr, trial.Usage)
		}
		if order == "crash" {
			wantGone(t, trial.Stderr)
		}
		next := mustPlay(t, a, "well").Answer.RootCause
		if next == pid {
			t.Errorf("%s: the next trial ran in the same process", order)
		}
		pid = next
	}
}

func TestWhatFollowsAnAnswerIsNotChargedToTheNextTrial(t *testing.T) {
	t.Parallel()
	a := open(t, Spec{Adapter: self("exec", "raw")})
	var pid string
	for _, c := range []struct {
		order  string
		tokens int64
	}{{"late", 107}, {"late", 107}, {"twice", 7}, {"well", 7}, {"again", 7}} {
		got := mustPlay(t, a, c.order)
		pid = cmp.Or(pid, got.Answer.RootCause)
		if got.Answer.RootCause != pid || got.Usage.InputTokens != c.tokens {
			t.Errorf("%s: answered %q with %+v, want %s with %d", c.order, got.Answer.RootCause, got.Usage, pid, c.tokens)
		}
	}
}

func TestAProgramMayExitAfterEachAnswer(t *testing.T) {
	t.Parallel()
	a := open(t, Spec{Adapter: self("exec", "raw")})
	if first, second := mustPlay(t, a, "once"), mustPlay(t, a, "once"); first.Answer.RootCause == second.Answer.RootCause {
		t.Errorf("both answers came from process %s", first.Answer.RootCause)
	}
}

func TestAHangEndsWithItsChildren(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a := open(t, Spec{Adapter: self("exec", "raw"), Debug: onWrite(func(s string) {
		if strings.Contains(s, "pids") {
			cancel()
		}
	})})
	trial, err := play(ctx, a, "hang")
	wantError(t, err, "canceled", "")
	wantGone(t, trial.Stderr)
	mustPlay(t, a, "well")
}

func TestNothingOutlivesAKilledHarness(t *testing.T) {
	t.Parallel()
	killHarness(t, self("exec", "raw"))
	testenv.Need(t, "timeout") // which leaves the process group
	killHarness(t, strings.Replace(self("exec", "raw"), "exec:", "exec:timeout 600 ", 1))
}

func killHarness(t *testing.T, adapter string) {
	harness := exec.Command(os.Args[0], "as", "harness", adapter, "hang")
	out, _ := harness.StdoutPipe()
	if err := harness.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "pids") {
	}
	_ = harness.Process.Kill()
	_ = harness.Wait()
	wantGone(t, lines.Text())
}

// wantGone waits for the processes that stderr lists to end.
func wantGone(t *testing.T, stderr string) {
	t.Helper()
	var pids [2]int
	_, listed, _ := strings.Cut(stderr, "pids")
	if _, err := fmt.Sscan(listed, &pids[0], &pids[1]); err != nil {
		t.Fatalf("no process ids in %q", stderr)
	}
	if runtime.GOOS != "linux" {
		return
	}
	deadline := time.Now().Add(time.Minute)
	for _, pid := range pids {
		// A container may have nothing that reaps orphans, so a zombie counts as ended.
		for {
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("process %d still runs", pid)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestCannotStart(t *testing.T) {
	t.Parallel()
	says := func(line string) string { return self("exec", "says '"+line+"'") }
	for adapter, want := range map[string]string{
		"exec:":                                  "empty",
		"exec:no-such-program x":                 `"no-such-program": executable file not found`,
		"mcp:no-such-program {task}":             `"no-such-program": executable file not found`,
		"exec:a 'b":                              "unmatched quote",
		"exec:a | b":                             "sh -c",
		"missing.py":                             "missing.py: ",
		"agent.rb":                               "unknown adapter",
		says(""):                                 "(exit status 0)\nThe agent wrote:\na clue",
		says("Loading..."):                       `sent "Loading..."`,
		says(`{"type": "ready", "protocol": 2}`): "speaks protocol 2",
		says(`{"type": "ready", "protocol": 1, "mode": "triage"}`):          `mode "triage"`,
		says(`{"type": "ready", "protocol": 1, "observation_mode": "all"}`): "want interactive or full",
		says(`{"type": "error", "message": "no model"}`):                    "cannot start the agent: no model",
	} {
		_, err := Open(t.Context(), Spec{Adapter: adapter})
		wantError(t, err, "cannot start", want)
	}
}

func TestAServedAgentGetsItsSettingsAndMayPrint(t *testing.T) {
	t.Parallel()
	a := open(t, Spec{Adapter: self("exec", "served"), Model: "m", Endpoint: "e", Options: map[string]any{"k": 2}})
	if got := mustPlay(t, a, "settings"); got.Answer.RootCause != "{m e 3 map[k:2]}" || got.Stderr != "printed\n" {
		t.Errorf("answered %q and printed %q", got.Answer.RootCause, got.Stderr)
	}
}

func TestOnlySourceFilesOfACommandAreItsFiles(t *testing.T) {
	c, err := parseCommand(Spec{Adapter: `exec:K=v bin/run "my agent.js" --log out.txt`})
	if want := []string{"bin/run", "my agent.js"}; err != nil || !slices.Equal(c.files(), want) || !slices.Equal(c.env, []string{"K=v"}) {
		t.Errorf("files %q, environment %q, %v", c.files(), c.env, err)
	}
}

func TestExamplesFindTheRoot(t *testing.T) {
	t.Parallel()
	examples := filepath.Join(testenv.Repo(), "examples")
	for need, adapter := range map[string]string{
		"go":      "exec:go run '" + filepath.Join(examples, "go") + "'",
		"python3": filepath.Join(examples, "python", "agent_adapter.py"),
	} {
		t.Run(need, func(t *testing.T) {
			testenv.Need(t, need)
			got := mustPlay(t, open(t, Spec{Adapter: adapter}), "")
			if got.Answer.RootCause != "payment-db" || len(got.Answer.Chain) != 4 || got.Supplements != 3 {
				t.Errorf("answered %+v in %d rounds", got.Answer, got.Supplements)
			}
		})
	}
}
