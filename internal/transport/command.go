package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/schema"
)

// lastWords is how long a command may run on after its answer. A model usually
// takes one more turn, and its usage is reported after that.
const lastWords = 30 * time.Second

// A commandAgent runs a command once for each trial, beside a server of its own.
type commandAgent struct {
	spec    Spec
	command command
	manner  manner
	stderr  string
	// connected is set once any of its commands has called a server.
	connected atomic.Bool
}

// A manner is how a command is told its task and gives its answer.
type manner interface {
	instructions(schema.Mode, Task) string
	// exited gives the outcome of a command that did not end its trial through the server.
	exited(exit) (schema.Diagnosis, error)
}

// An exit is what is known of a command that has ended.
type exit struct {
	state     *os.ProcessState
	printed   string
	mode      schema.Mode
	connected bool
}

func openCommand(spec Spec, m manner) (*commandAgent, error) {
	c, err := parseCommand(spec)
	if err == nil {
		_, err = exec.LookPath(c.argv[0])
	}
	return &commandAgent{spec: spec, command: c, manner: m}, err
}

// A calling command works through the tools of its server.
type calling struct{}

func openMCP(_ context.Context, spec Spec) (Agent, error) { return openCommand(spec, calling{}) }

func (calling) instructions(mode schema.Mode, _ Task) string { return toolsFor(mode).instructions }

func (calling) exited(e exit) (schema.Diagnosis, error) {
	err := fmt.Errorf("the agent ended without calling submit_diagnosis (%v)", e.state)
	switch {
	case !e.connected:
		err = &StartError{Err: fmt.Errorf(
			"cannot start the agent: it ended (%v) without calling the MCP server at {mcp_url} or $RCABENCH_MCP_URL", e.state)}
	case e.mode != schema.Diagnose:
		err = fmt.Errorf("the agent ended before the episode was over (%v)", e.state)
	}
	return schema.Diagnosis{}, err
}

func (a *commandAgent) Info() Info {
	// It is given text, so there is no way to hand over a whole bundle.
	return Info{Observation: schema.Interactive, Files: existing(a.command.files()), Reads: a.command.folders()}
}

func (a *commandAgent) Prepare(context.Context) error { return nil }
func (a *commandAgent) Stderr() string                { return a.stderr }
func (a *commandAgent) Close() error                  { return nil }

func (a *commandAgent) Play(ctx context.Context, task Task) (schema.Diagnosis, error) {
	a.stderr = ""
	t := newMCPTrial(task)
	printed, err := a.run(ctx, t)
	if err != nil {
		return schema.Diagnosis{}, cannotStart(ctx, err, a.stderr)
	}
	if t.err == nil {
		t.answer.Transcript = cmp.Or(t.answer.Transcript, printed)
	} else {
		a.stderr = clip(printed+a.stderr, maxStderr)
	}
	if _, ok := errors.AsType[*StartError](t.err); ok {
		t.err = cannotStart(ctx, t.err, a.stderr)
	}
	return t.answer, t.err
}

// run settles t and returns the command's standard output, unless it cannot start.
func (a *commandAgent) run(ctx context.Context, t *mcpTrial) (printed string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	secret := "/" + rand.Text()
	server := &http.Server{Handler: a.routes(secret, t), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	dir, err := os.MkdirTemp("", "rcabench-trial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	c, err := a.fill("http://"+listener.Addr().String()+secret, dir, t.task)
	if err != nil {
		return "", err
	}
	stdout, err := newOutput(maxTranscript, a.spec.Debug)
	if err != nil {
		return "", err
	}
	defer stdout.close()
	p, err := start(c, nil, stdout.w, a.spec.Debug)
	if err != nil {
		return "", err
	}
	if err := watch(ctx, t, p, stdout); err != nil {
		t.end(schema.Diagnosis{}, err)
	}
	a.stderr = p.kill()
	printed = stdout.take()
	t.end(a.manner.exited(exit{state: p.cmd.ProcessState, printed: printed, mode: a.spec.mode(), connected: a.connected.Load()}))
	return printed, nil
}

// watch waits for the command to be done. Its error stands only if t is not settled.
func watch(ctx context.Context, t *mcpTrial, p *process, stdout *output) error {
	over := t.over
	var enough <-chan time.Time
	for {
		select {
		case <-over:
			over, enough = nil, time.After(lastWords)
		case <-enough:
			return nil
		case <-p.exited:
			return nil
		case <-stdout.flooded:
			return errFlood
		case <-p.stderr.flooded:
			return errFlood
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (a *commandAgent) routes(secret string, t *mcpTrial) http.Handler {
	server := newMCPServer(oneTrial{t}, a.spec.mode(), "The task is done.")
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxMessage})
	var calls atomic.Int64
	mux := http.NewServeMux()
	handle := func(path string, h http.HandlerFunc) {
		mux.HandleFunc(secret+path, func(w http.ResponseWriter, r *http.Request) {
			a.connected.Store(true)
			if calls.Add(1) > maxMessages {
				t.end(schema.Diagnosis{}, fmt.Errorf("the agent flooded the server: the limit is %d requests in a trial", maxMessages))
			}
			h(w, r)
		})
	}
	handle("/mcp", tools.ServeHTTP)
	// Usage and provider errors are for the program to report, not its model, so
	// they are not tools.
	handle("/report", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
		m, err := decode(body)
		if err == nil {
			err = notice(m, t.task)
		}
		if m.Type == protocol.Error {
			t.end(schema.Diagnosis{}, err)
		} else if err != nil {
			http.Error(w, `want {"type": "usage", "usage": {...}} or {"type": "error", "kind": ..., "message": ...}`, http.StatusBadRequest)
		}
	})
	return mux
}

// oneTrial is the desk of a private server.
type oneTrial struct{ t *mcpTrial }

func (o oneTrial) trial(context.Context, bool) (*mcpTrial, error) {
	if o.t.isOver() {
		return nil, errTrialOver
	}
	return o.t, nil
}
