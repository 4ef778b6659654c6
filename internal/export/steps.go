package export

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// A conversation is built from what the harness saw of an agent that kept no messages.
type conversation struct {
	messages []schema.Message
	calls    int
}

// fromSteps writes a trial as if a model had played it with the llm agent's tools.
func fromSteps(opening string, t schema.Trial) []schema.Message {
	c := conversation{messages: []schema.Message{
		{Role: "system", Content: llm.Instructions(t.Mode, true)},
		{Role: "user", Content: opening},
	}}
	for i, step := range t.Steps {
		if t.Mode == schema.Diagnose {
			c.round(schema.ReplyID(i+1), step)
		} else {
			c.action(step)
		}
	}
	if t.Mode == schema.Diagnose && t.Answer != nil {
		answer := *t.Answer
		answer.Transcript = ""
		c.say("", c.call(llm.AnswerTool, answer))
	}
	if c.calls == 0 {
		c.messages[0].Content = llm.Instructions(t.Mode, false)
	}
	return c.messages
}

func (c *conversation) call(name string, arguments any) schema.ToolCall {
	c.calls++
	data, _ := json.Marshal(arguments) // it was read from JSON
	function := schema.FunctionCall{Name: name, Arguments: string(data)}
	return schema.ToolCall{ID: fmt.Sprintf("call%05d", c.calls), Type: "function", Function: function}
}

func (c *conversation) say(thought string, calls ...schema.ToolCall) {
	c.messages = append(c.messages, schema.Message{Role: "assistant", Content: thought, ToolCalls: calls})
}

func (c *conversation) tell(call schema.ToolCall, result string) {
	c.messages = append(c.messages, schema.Message{Role: "tool", ToolCallID: call.ID, Content: result})
}

// round makes a call for each query.
func (c *conversation) round(id string, step schema.Step) {
	var queries []json.RawMessage
	if json.Unmarshal(step.Request, &queries) != nil || len(queries) == 0 {
		queries = []json.RawMessage{step.Request}
	}
	var calls []schema.ToolCall
	for _, q := range queries {
		calls = append(calls, c.call(llm.QueryTool, queryArguments(q)))
	}
	c.say("", calls...)
	for i, result := range splitResults(step.Reply, len(calls)) {
		c.tell(calls[i], llm.Citable(id, result))
	}
}

// queryArguments makes an object of a query that was kept as it was written.
func queryArguments(q json.RawMessage) any {
	var written string
	if json.Unmarshal(q, &written) != nil {
		return q
	}
	if parsed, err := query.Parse(written); err == nil && len(parsed) == 1 {
		return parsed[0]
	}
	return map[string]string{"signal": written}
}

var resultStart = regexp.MustCompile(`\n\n(## |error: )`)

// splitResults cuts a step's reply into its n results. If a long one has lost its middle,
// the first call gets it all.
func splitResults(reply string, n int) []string {
	starts := resultStart.FindAllStringIndex(reply, -1)
	results := make([]string, n)
	if len(starts) != n-1 {
		for i := range results {
			results[i] = "See the first result."
		}
		results[0] = reply
		return results
	}
	from := 0
	for i, start := range starts {
		results[i], from = reply[from:start[0]], start[0]+len("\n\n")
	}
	results[n-1] = reply[from:]
	return results
}

// action keeps one that was written as text as text, which is how it was read.
func (c *conversation) action(step schema.Step) {
	var fields map[string]any
	var said string
	if json.Unmarshal(step.Request, &fields) == nil && fields != nil && fields["action"] == nil {
		thought, _ := fields["thought"].(string)
		delete(fields, "thought")
		call := c.call(llm.ActTool, fields)
		c.say(thought, call)
		c.tell(call, step.Reply)
		return
	}
	if json.Unmarshal(step.Request, &said) != nil {
		said = string(step.Request)
	}
	c.say(said)
	c.messages = append(c.messages, schema.Message{Role: "user", Content: step.Reply})
}
