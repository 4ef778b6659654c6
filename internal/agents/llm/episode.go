package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	moveFormat = `Reply with one JSON object that holds one action:
{"thought": "what you know and why you act", "action": "ACTION(ARGUMENT, ...)"}`
	moveToolFormat = `Call act once in each turn.`

	maxThought = 2000 // bytes
)

var moveTools = []chat.Tool{{Name: ActTool, Description: "Take one action.", Parameters: json.RawMessage(protocol.ActionSchema)}}

// Play implements adapter.Player. A reply that holds no action is sent all the
// same, and costs a step as it would coming from any agent.
func (a *Agent) Play(ctx context.Context, s schema.State, c adapter.Controls) error {
	d := a.Begin(s, c)
	for !s.Done() {
		action, err := d.Ask(ctx, "")
		if err == nil {
			s, err = c.Act(ctx, action)
		}
		if err != nil {
			return err
		}
		d.Tell(s)
	}
	return nil
}

// A Dialogue is a model's side of one episode.
type Dialogue struct {
	line     *line
	opening  string
	past     []exchange
	findings []string
}

// An exchange is a reply of the model, if it was asked, and what followed.
type exchange struct {
	reply   chat.Reply
	thought string
	told    string
}

// Begin starts a dialogue, which uses the controls only to report usage.
func (a *Agent) Begin(first schema.State, c adapter.Controls) *Dialogue {
	return &Dialogue{line: a.newLine(c.ReportUsage), opening: first.Text()}
}

// Tell adds the state that followed an action, whoever chose it.
func (d *Dialogue) Tell(s schema.State) {
	if len(d.past) == 0 {
		d.past = append(d.past, exchange{})
	}
	last := &d.past[len(d.past)-1]
	if s.Situation != nil {
		last.told += "> " + *s.Situation.LastAction + "\n"
		d.findings = s.Situation.KnownFindings
	} else {
		d.findings = append(d.findings, strings.SplitN(s.Text(), "\n", 2)[0])
	}
	last.told += s.Text()
}

// Ask returns the model's next action as an object. The instruction is for this
// turn alone.
func (d *Dialogue) Ask(ctx context.Context, instruction string) (map[string]any, error) {
	reply, err := d.line.complete(ctx, func() chat.Request { return d.request(instruction) })
	if err != nil {
		return nil, err
	}
	action := readAction(reply)
	thought, _ := action["thought"].(string)
	thought = text.Clip(thought, maxThought)
	if thought != "" {
		action["thought"] = thought
	}
	d.past = append(d.past, exchange{reply: reply, thought: thought})
	return action, nil
}

var actionLine = regexp.MustCompile(`(?im)^[\s>*` + "`" + `]*(?:action[\s*]*:[\s*` + "`" + `]*)?(\w+\(.*\))[\s.*` + "`" + `]*$`)

// readAction takes a tool's call, else the last object that holds an action, else
// the last line that is one.
func readAction(reply chat.Reply) map[string]any {
	action := map[string]any{}
	if len(reply.ToolCalls) > 0 {
		_ = json.Unmarshal([]byte(reply.ToolCalls[0].Function.Arguments), &action) // always an object
		action["thought"] = reply.Content
		return action
	}
	switch {
	case reply.Garbled != "":
		return map[string]any{"action": "(a tool call that could not be parsed)"}
	case reply.Cut && reply.Settled() == "":
		return map[string]any{"action": "(a reply that ran past max_tokens)"}
	}
	for _, object := range slices.Backward(chat.Objects(reply.Settled())) {
		if object["action"] != nil || object["action_type"] != nil || object["actionType"] != nil {
			for key, value := range object {
				var decoded any
				_ = json.Unmarshal(value, &decoded) // part of an object that was decoded
				action[key] = decoded
			}
			return action
		}
	}
	lines := actionLine.FindAllStringSubmatchIndex(reply.Content, -1)
	if lines == nil {
		return map[string]any{"action": text.Clip(reply.Content, maxThought)}
	}
	at := lines[len(lines)-1]
	return map[string]any{"action": reply.Content[at[2]:at[3]], "thought": strings.TrimSpace(reply.Content[:at[0]])}
}

// request shows prompting the findings and the latest result, react its thoughts
// and results too, and tools the whole conversation.
func (d *Dialogue) request(instruction string) chat.Request {
	told := func(i int) string {
		limit := recentResult
		if age := len(d.past) - 1 - i; age > 0 && d.line.squeeze > 0 || age > 1 && d.line.strategy == "react" {
			limit = olderResult
		}
		return cmp.Or(shorten(d.past[i].told, limit>>d.line.squeeze), "Noted.\n")
	}
	if d.line.strategy == "tools" {
		messages := []chat.Message{{Role: "system", Content: withFormat(d.line.episodePrompt, schema.Remediate, true)}, {Role: "user", Content: d.opening}}
		for i, past := range d.past {
			if past.reply.Role == "" {
				messages[len(messages)-1].Content += told(i)
				continue
			}
			said, answer := past.reply.Message, chat.Message{Role: "user", Content: told(i)}
			if said.Content = shorten(said.Content, recentResult>>d.line.squeeze); len(said.ToolCalls) > 0 {
				said.ToolCalls = said.ToolCalls[:1] // Only the first was made.
				answer.Role, answer.ToolCallID = "tool", said.ToolCalls[0].ID
			} else {
				said.Content = cmp.Or(said.Content, "(no reply)")
			}
			messages = append(messages, said, answer)
		}
		messages[len(messages)-1].Content += instruction
		return chat.Request{Messages: messages, Tools: moveTools}
	}
	var b strings.Builder
	b.WriteString(d.opening)
	if d.line.strategy == "prompting" && len(d.findings) > 0 {
		b.WriteString("\n# Known so far\n" + shorten(strings.Join(d.findings, "\n")+"\n", recentResult>>d.line.squeeze))
	}
	for i, past := range d.past {
		if d.line.strategy == "react" {
			fmt.Fprintf(&b, "\n# Turn %d\nYou thought: %s\n%s", i+1, shorten(cmp.Or(past.thought, "(nothing noted)"), maxThought>>d.line.squeeze), told(i))
		} else if i == len(d.past)-1 {
			b.WriteString("\n# Your latest action\n" + told(i))
		}
	}
	return chat.Request{Messages: []chat.Message{
		{Role: "system", Content: withFormat(d.line.episodePrompt, schema.Remediate, false)},
		{Role: "user", Content: b.String() + instruction},
	}}
}
