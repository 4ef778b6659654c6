package transport

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

const imports = "from rca_benchmark import *\n"

// runsOrders executes its order as Python, and answers with its process id.
const runsOrders = imports + `import os, sys
class A(BaseAgentAdapter):
    def diagnose(self, o):
        o.report_usage(7, 1)
        names = {**globals(), "o": o, "result": DiagnosisResult(str(os.getpid()))}
        exec(o.fault_kinds[0], names)
        return names["result"]
`

func writeAdapter(t testing.TB, name, source string) string {
	t.Helper()
	testenv.Need(t, "python3")
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATypicalPythonAdapter(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	a := open(t, Spec{
		Adapter: testdata("typical/agent_adapter.py"), Endpoint: "http://model.test/v1", Model: "undeclared",
		Options: map[string]any{"depth": []any{1, 2.5}, "also_undeclared": true},
		Env:     []string{"PYTHONIOENCODING=ascii", "PYTHONDONTWRITEBYTECODE=1"},
	})
	var files []string
	for _, name := range []string{"agent_adapter.py", "lib/late.py", "lib/words.py", "schema.py"} {
		path, _ := filepath.Abs(testdata("typical/" + name))
		path, _ = filepath.EvalSymlinks(path)
		files = append(files, path)
	}
	if got := a.Info().Files; !slices.Equal(got, files) {
		t.Errorf("its files are %q; want %q", got, files)
	}

	// Its confidence counts its instances in quarters.
	for i, stderr := range []string{"imported 适配器\nfrom C\n", "from C\n"} {
		got := mustPlay(t, a, "")
		want := &schema.Diagnosis{
			RootCause: "payment-db", Confidence: new(float64(i+1) / 4), OtherCauses: []string{}, Candidates: []string{},
			Chain: []schema.ChainStep{
				{Text: "gateway is slow"}, {Text: "checkout waits"}, {Text: "logs payment"},
				{Node: "payment-db", Text: "no workers"}, {Node: "cart", Text: "fine"}, {Text: "only as text"},
			},
		}
		if !reflect.DeepEqual(got.Answer, want) || got.Supplements != 3 || !got.OutOfRounds || got.Usage != nil || strings.ReplaceAll(got.Stderr, "\r", "") != stderr {
			t.Errorf("trial %d: %s", i, stored(schema.Trial{Answer: got.Answer, Supplements: got.Supplements, Stderr: got.Stderr}))
		}
	}
}

func TestPythonFailures(t *testing.T) {
	t.Parallel()
	a := open(t, Spec{Adapter: writeAdapter(t, "json.py", runsOrders)})
	pid := mustPlay(t, a, "").Answer.RootCause
	for order, want := range map[string][2]string{
		"1/0":                            {"agent", "ZeroDivisionError: division by zero"},
		"sys.exit(0)":                    {"agent", "SystemExit"},
		"os._exit(0)":                    {"agent", "exit status 0"},
		"result = 'cart'":                {"agent", "returned 'cart' (want a DiagnosisResult)"},
		"result.root_cause_node = ['a']": {"agent", "root_cause_node cannot be a JSON array"},
		"while True: print('x ' * 9999)": {"agent", "flooded"},
		"raise ProviderError('busy')":    {"provider", "busy"},
		"raise KeyError() from ProviderError('no quota', fatal=True)": {"fatal", "no quota"},
		"try: raise ProviderError('busy')\nexcept Exception: 1/0":     {"agent", "ZeroDivisionError"},
	} {
		trial, err := play(t.Context(), a, order)
		wantError(t, err, want[0], want[1])
		if trial.Usage == nil || order == "1/0" && (!strings.Contains(trial.Stderr, `json.py", line 7`) || strings.Contains(trial.Stderr, "_host")) {
			t.Errorf("%s: usage %v, stderr %s", order, trial.Usage, trial.Stderr)
		}
		next := mustPlay(t, a, "").Answer.RootCause
		if (next != pid) != (want[0] == "agent") {
			t.Errorf("%s: process %s was followed by %s", order, pid, next)
		}
		pid = next
	}

	if got := mustPlay(t, a, "while True: o.get_supplement('alerts')"); !got.Answer.TimedOut || !got.OutOfRounds {
		t.Errorf("past the budget: %+v", got.Answer)
	}
	if got := mustPlay(t, a, "result = DiagnosisResult(None, [], 0.0, 3, timed_out=True)"); got.Answer.RootCause != "" || !got.Answer.TimedOut {
		t.Errorf("giving up: %+v", got.Answer)
	}
	mustPlay(t, a, "sys.kept = o")
	if got := mustPlay(t, a, "sys.kept.report_usage(9, 9); sys.kept.get_supplement('alerts')"); got.Supplements != 0 || got.Usage.InputTokens != 7 {
		t.Errorf("an earlier trial's observation spent %d rounds and %v", got.Supplements, got.Usage)
	}
}

func TestPythonCannotStart(t *testing.T) {
	t.Parallel()
	const class = "class %s(BaseAgentAdapter):\n    def diagnose(self, o): pass\n"
	one := imports + fmt.Sprintf(class, "A")
	for source, want := range map[string]string{
		"def f(:":                     "SyntaxError",
		"import no_such_module":       "No module named 'no_such_module'",
		imports:                       "agent.py defines no subclass",
		one + fmt.Sprintf(class, "B"): "several adapters: A, B",
		imports + "class A(BaseAgentAdapter): pass":  "A does not define diagnose",
		one + "    def __init__(self, depth): pass":  "set agent.options.depth",
		one + "    def __init__(self): {}['NO_KEY']": "KeyError: 'NO_KEY'",
	} {
		a, err := Open(t.Context(), Spec{Adapter: writeAdapter(t, "agent.py", source)})
		if err == nil {
			_, err = play(t.Context(), a, "")
			a.Close()
		}
		wantError(t, err, "cannot start", want)
	}
	_, err := Open(t.Context(), Spec{Adapter: writeAdapter(t, "agent.py", one), Python: "no-such-python"})
	wantError(t, err, "cannot start", "set agent.python")
}

func TestPythonComesFromTheConfigurationThenTheEnvironment(t *testing.T) {
	t.Setenv("VIRTUAL_ENV", "venv")
	if own, active := findPython("own"), findPython(""); own != "own" || !strings.HasPrefix(active, "venv") {
		t.Errorf("chose %s and %s", own, active)
	}
}

func TestAFullObservationAsDataFrames(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "py:pandas")
	a := open(t, Spec{Adapter: writeAdapter(t, "my agent.py", "\ufeff"+runsOrders+"class B(A):\r\n    observation_mode = 'full'\r\n")})
	// The sample has 34 series of 40 points, and 40 traces of 11 spans.
	got := mustPlay(t, a, `
m, s, e = o.metrics.to_dataframe(), o.traces.to_dataframe(), o.get_supplement("events cart").events.to_dataframe()
result.transcript = f"{m.shape} {m.time.min()} {m.value.dtype} {len(s)} {s.start.dt.tz} {e.shape} {o.alerts.to_dataframe().end.isna().all()}"`)
	if want := "(1360, 7) 2026-01-05 09:00:00+00:00 float64 440 UTC (0, 8) True"; got.Answer.Transcript != want {
		t.Errorf("got %s; want %s", got.Answer.Transcript, want)
	}
}

func TestABreakpointReadsTheTerminalWhenDebugging(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "py:termios")
	terminal := exec.Command("python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
		os.Args[0], "as", "harness", writeAdapter(t, "agent.py", runsOrders), "breakpoint(); pass")
	terminal.Stdin = strings.NewReader("p 6 * 7000\ncontinue\n")
	if out, err := terminal.CombinedOutput(); err != nil || !strings.Contains(string(out), "42000") {
		t.Errorf("%s, %v", out, err)
	}
}
