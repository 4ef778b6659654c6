package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// mcpClient is a command for mcp: that does as its order says.
func mcpClient(configFile, order string) {
	ctx := context.Background()
	var config struct {
		MCPServers map[string]struct{ URL string }
	}
	data, _ := os.ReadFile(configFile)
	_ = json.Unmarshal(data, &config)
	if order == "absent" {
		fmt.Fprintln(os.Stderr, "no such flag")
		os.Exit(2)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: config.MCPServers["rcabench"].URL}, nil)
	if err != nil {
		panic(err)
	}
	submit := func(node string) {
		result, _ := session.CallTool(ctx, &mcp.CallToolParams{Name: "submit_diagnosis", Arguments: map[string]string{"root_cause_node": node}})
		fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	}
	report := func(url, message string) {
		resp, _ := http.Post(url, "application/json", strings.NewReader(message))
		resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			fmt.Println(resp.Status)
		}
	}
	url := os.Getenv("RCABENCH_REPORT_URL")
	switch order {
	case "answer":
		report(url[:strings.LastIndex(url, "/")]+"x/report", `{"type": "error"}`)
		submit("")
		submit("cart")
		submit("payment")
	case "fatal":
		report(url, `{"type": "error", "kind": "provider_fatal", "message": "bad key"}`)
	case "hang":
		fmt.Println("hanging")
		time.Sleep(time.Hour)
	}
	report(url, `{"type": "usage", "usage": {"input_tokens": 7}}`)
}

func TestMCPCommand(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	agent := func(order string) Agent {
		return open(t, Spec{Adapter: self("mcp", "mcp-client {mcp_config} {model}"), Model: order, Debug: onWrite(func(s string) {
			if strings.Contains(s, "hanging") {
				cancel()
			}
		})})
	}
	got := mustPlay(t, agent("answer"), "")
	const transcript = "404 Not Found\ngive root_cause_node, or set no_fault, or set timed_out to give up\nRecorded. The task is done.\nthe trial is over\n"
	if got.Answer.RootCause != "cart" || got.Answer.Transcript != transcript || got.Usage == nil {
		t.Errorf("answered %+v with usage %v", got.Answer, got.Usage)
	}
	for _, c := range [][3]string{
		{"absent", "cannot start", "no such flag"},
		{"silent", "agent", "without calling submit_diagnosis"},
		{"fatal", "fatal", "bad key"},
		{"hang", "canceled", ""},
	} {
		_, err := play(ctx, agent(c[0]), "")
		wantError(t, err, c[1], c[2])
	}
}

// serveTwoCases is a run for an interactive client, which it reports on standard error.
func serveTwoCases() {
	a := ServeMCP(context.Background(), schema.Diagnose, os.Stdin, os.Stdout)
	defer a.Close()
	for _, order := range []string{"first_kind", "second_kind"} {
		trial, err := play(context.Background(), a, order)
		fmt.Fprintf(os.Stderr, "%s %q %d\n", outcome(err), trial.Answer.RootCause, trial.Supplements)
	}
}

func TestServeMCP(t *testing.T) {
	t.Parallel()
	out, err := exec.Command(os.Args[0], "as", "mcp-server").CombinedOutput()
	if want := `cannot start "" 0`; err != nil || !strings.HasPrefix(string(out), want) {
		t.Errorf("with a client that left: %s, %v; want %s", out, err, want)
	}

	testenv.Need(t, "py:mcp")
	out, err = exec.Command("python3", testdata("interactive_mcp.py"), os.Args[0], "as", "mcp-server").CombinedOutput()
	if want := "answered \"cart\" 1\nanswered \"payment\" 0\n"; err != nil || string(out) != want {
		t.Errorf("got %s, %v; want %s", out, err, want)
	}
}

// A client that runs unattended, as codex exec does, cancels a call to a tool that
// may destroy or reach outside, which is what no annotation means.
func TestEveryToolSaysThatItIsHarmless(t *testing.T) {
	readOnly := map[string]bool{}
	for _, mode := range []schema.Mode{schema.Diagnose, schema.Remediate} {
		ours, theirs := mcp.NewInMemoryTransports()
		if _, err := newMCPServer(nil, mode, "").Connect(t.Context(), ours, nil); err != nil {
			t.Fatal(err)
		}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), theirs, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		for tool, err := range session.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			hints := tool.Annotations
			if *hints.DestructiveHint || *hints.OpenWorldHint {
				t.Errorf("%s has %+v", tool.Name, hints)
			}
			readOnly[tool.Name] = hints.ReadOnlyHint
		}
	}
	want := map[string]bool{"get_observation": true, "get_supplement": true, "submit_diagnosis": false, "act": false}
	if !maps.Equal(readOnly, want) {
		t.Errorf("read-only: got %v, want %v", readOnly, want)
	}
}
