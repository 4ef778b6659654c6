package transport

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/internal/version"
	"github.com/rcabench/rcabench/schema"
)

// A toolbox is how one sort of Task is offered to a model.
type toolbox struct {
	// instructions are the same for every case, and hold nothing that a shell would
	// act on, so they are safe wherever a command puts them.
	instructions string
	tools        []tool
}

type tool struct {
	name, description, input string
	// readOnly is set if it only looks. No tool destroys anything, or reaches beyond
	// the trial: a client that is not told so asks a person before each call.
	readOnly bool
	// call reports whether it ended the trial.
	call func(context.Context, *mcpTrial, json.RawMessage) (text string, ended bool, err error)
}

const (
	observeTool = "get_observation"
	noArguments = `{"type": "object", "properties": {}}`
)

var investigationTools = toolbox{
	instructions: "You are on call and have been paged. Find the root cause of the incident with the rcabench tools. " +
		"Call get_observation first, then get_supplement for more telemetry while rounds are left, and end with submit_diagnosis. " +
		"The root cause is the node where the trouble began, which is often not the one that alerted. A page can also have no fault behind it.",
	tools: []tool{{
		name: observeTool, input: noArguments, readOnly: true, call: callObserve,
		description: "Get the page, the topology and a first look at the telemetry. It costs no round.",
	}, {
		name: "get_supplement", input: supplementSchema, readOnly: true, call: callRequest,
		description: "Get more telemetry. Each call costs one round, so put several queries in it.",
	}, {
		name: "submit_diagnosis", input: protocol.DiagnosisSchema, call: callSubmit,
		description: "Give the final answer for this incident. It is accepted even when no round is left.",
	}},
}

var episodeTools = toolbox{
	instructions: "You are on call and have been paged, and the system is still running. Deal with the incident with the rcabench tools. " +
		"Call get_observation first, which lists the actions, then call act with one action at a time until it says that the episode is over.",
	tools: []tool{{
		name: observeTool, input: noArguments, readOnly: true, call: callObserve,
		description: "Get the alert, the actions and the latest result. It costs no step.",
	}, {
		name: "act", input: protocol.ActionSchema, call: callRequest,
		description: "Take one action on the simulated system, which costs a step.",
	}},
}

// toolsFor takes every mode but Diagnose for an episode, as the protocol does.
func toolsFor(mode schema.Mode) toolbox {
	if mode == schema.Diagnose {
		return investigationTools
	}
	return episodeTools
}

const supplementSchema = `{"type": "object", "required": ["queries"], "properties": {"queries": {
	"type": "array", "description": "Up to four queries, which together cost one round.",
	"items": ` + protocol.QuerySchema + `}}}`

// An mcpTrial is a trial that an MCP client works on through the tools.
type mcpTrial struct {
	task Task

	once sync.Once
	// over is closed once answer or err is set.
	over   chan struct{}
	answer schema.Diagnosis
	err    error
}

func newMCPTrial(task Task) *mcpTrial {
	return &mcpTrial{task: task, over: make(chan struct{})}
}

// end settles the trial, and reports false if it was settled already.
func (t *mcpTrial) end(answer schema.Diagnosis, err error) (first bool) {
	t.once.Do(func() {
		t.answer, t.err, first = answer, err, true
		close(t.over)
	})
	return first
}

func (t *mcpTrial) isOver() bool {
	select {
	case <-t.over:
		return true
	default:
		return false
	}
}

// A desk says which trial a call to a tool belongs to.
type desk interface {
	// trial may move on to the next one if opening is set.
	trial(ctx context.Context, opening bool) (*mcpTrial, error)
}

// newMCPServer offers the tools of a mode. afterAnswer tells the client what to do next.
func newMCPServer(d desk, mode schema.Mode, afterAnswer string) *mcp.Server {
	box := toolsFor(mode)
	server := mcp.NewServer(&mcp.Implementation{Name: "rcabench", Version: version.Tool},
		&mcp.ServerOptions{Instructions: box.instructions})
	for _, t := range box.tools {
		server.AddTool(&mcp.Tool{
			Name: t.name, Description: t.description, InputSchema: json.RawMessage(t.input),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
		}, t.handler(d, afterAnswer))
	}
	return server
}

func (t tool) handler(d desk, afterAnswer string) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var text string
		var ended bool
		trial, err := d.trial(ctx, t.name == observeTool)
		if err == nil {
			text, ended, err = t.call(ctx, trial, req.Params.Arguments)
		}
		if err != nil {
			text = err.Error()
		} else if ended {
			text += afterAnswer
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
	}
}

func callObserve(_ context.Context, t *mcpTrial, _ json.RawMessage) (string, bool, error) {
	return t.task.Text(), false, nil
}

func callRequest(ctx context.Context, t *mcpTrial, arguments json.RawMessage) (string, bool, error) {
	text, over, err := t.task.replyInText(ctx, arguments)
	return text, over && t.end(schema.Diagnosis{}, nil), err
}

// callSubmit lets a model mend a malformed call, as it can with any tool. That
// tells it nothing of the truth.
func callSubmit(_ context.Context, t *mcpTrial, arguments json.RawMessage) (string, bool, error) {
	answer, err := ReadAnswer(arguments)
	switch {
	case err != nil:
		return "", false, err
	case answer.RootCause == "" && !answer.NoFault && !answer.TimedOut:
		return "", false, errors.New("give root_cause_node, or set no_fault, or set timed_out to give up")
	case !t.end(answer, nil):
		return "", false, errTrialOver
	}
	return "Recorded. ", true, nil
}
