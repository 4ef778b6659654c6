package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	// placeholder stands for a node in textFormat.
	placeholder = "NODE"

	// maxSqueeze is how many times a prompt is shortened before the trial fails.
	maxSqueeze = 5
	// Results are cut to these sizes in bytes, which each squeeze halves.
	recentResult = 8000
	olderResult  = 700
)

const (
	textFormat = `Reply with one JSON object. To spend a round on up to 4 queries:
{"thought": "what you know and why you ask", "queries": ["metrics NODE", "logs NODE level=warn", "traces NODE status=error", "events"]}
To answer:
{"root_cause_node": "NODE", "fault_kind": "one of the listed kinds", "change": "the id of the listed change that set it off, or none", "other_causes": [], "candidates": ["NEXT_GUESS"], "reasoning_chain": [{"node": "NODE", "text": "what showed there", "cites": ["r1"]}], "edges": [{"from": "NODE", "to": "THE_NODE_IT_HURT"}], "confidence": 0.7}
The chain has a step for each node from the page to the cause, and cites the replies that show it (the first observation is r0). A further cause is {"node": "NODE", "change": "its id, or none"}. You may add "fix": the fewest of ` + protocol.FixForms + ` that mend it. If nothing is wrong, answer {"no_fault": true, "confidence": 0.7}.`

	toolsFormat = `Call query to investigate: the calls of one turn, up to 4, cost one round. Call submit_diagnosis to answer.`
)

var tools = []chat.Tool{
	{Name: QueryTool, Description: "Read one signal for a node or a trace. With neither, get a summary of each node.", Parameters: json.RawMessage(protocol.QuerySchema)},
	{Name: AnswerTool, Description: "Answer, and end the investigation.", Parameters: json.RawMessage(protocol.DiagnosisSchema)},
}

// conversation builds the next request. The strategies differ only here, in how
// much of the past they show and in what form.
func (t *trial) conversation() chat.Request {
	// The history gives way first, and the observation only after it.
	opening := shorten(t.observation, len(t.observation)>>max(0, t.squeeze-min(len(t.turns), 2)))
	if t.strategy == "tools" {
		return chat.Request{Messages: t.asTurns(opening, t.fit, recentResult>>t.squeeze), Tools: tools}
	}
	var b strings.Builder
	b.WriteString(opening)
	for i, past := range t.turns {
		if past.results == nil || t.strategy == "prompting" && t.age(i) > 0 {
			continue
		}
		if t.strategy == "react" {
			fmt.Fprintf(&b, "\n# Round %d\nYou thought: %s\n", t.age(-1)-t.age(i), shorten(cmp.Or(past.request.thought, "(nothing noted)"), 2000>>t.squeeze))
		} else {
			b.WriteString("\n# Your latest queries\n")
		}
		for _, result := range past.results {
			b.WriteString(t.fit(result, i))
		}
	}
	if n := len(t.turns); n > 0 && t.turns[n-1].results == nil {
		b.WriteString("\n" + t.turns[n-1].note)
	}
	b.WriteString("\n" + RoundsLeft(t.roundsLeft))
	return chat.Request{Messages: []chat.Message{
		{Role: "system", Content: t.system()},
		{Role: "user", Content: b.String()},
	}}
}

func (t *trial) system() string {
	return withFormat(t.prompt, schema.Diagnose, t.strategy == "tools")
}

// messages is the whole trial as one conversation, with nothing cut.
func (t *trial) messages() []schema.Message {
	whole := func(result string, _ int) string { return result }
	var messages []schema.Message
	for _, m := range t.asTurns(t.observation, whole, math.MaxInt) {
		messages = append(messages, m.Record())
	}
	return messages
}

// asTurns gives each reply and each result a message of its own. fit cuts the results,
// and maxSaid the replies.
func (t *trial) asTurns(opening string, fit func(result string, turn int) string, maxSaid int) []chat.Message {
	messages := []chat.Message{{Role: "system", Content: t.system()}, {Role: "user", Content: opening + "\n" + t.firstBudget}}
	for i, past := range t.turns {
		said := past.reply.Message
		said.Content = shorten(said.Content, maxSaid)
		if past.request.answer != nil {
			return append(messages, said)
		}
		results := slices.Clone(past.results)
		for j := range results {
			results[j] = fit(results[j], i)
		}
		if len(said.ToolCalls) == 0 {
			said.Content = cmp.Or(said.Content, "(no reply)") // servers refuse an empty turn
			messages = append(messages, said, chat.Message{Role: "user", Content: strings.Join(results, "") + past.note})
			continue
		}
		messages = append(messages, said)
		for j, call := range said.ToolCalls {
			content := past.note
			if results != nil {
				content = results[j] + content
			}
			messages = append(messages, chat.Message{Role: "tool", ToolCallID: call.ID, Content: content})
		}
	}
	return messages
}

// age counts the rounds that were spent after turn i.
func (t *trial) age(i int) int {
	age := 0
	for _, later := range t.turns[i+1:] {
		if later.results != nil {
			age++
		}
	}
	return age
}

// fit cuts a result of turn i. Results put what matters first. react keeps two
// rounds whole and tools all of them; after an overflow, each keeps one.
func (t *trial) fit(result string, i int) string {
	if age := t.age(i); age > 0 && t.squeeze > 0 || age > 1 && t.strategy == "react" {
		return shorten(result, olderResult>>t.squeeze)
	}
	if t.squeeze == 0 {
		return result
	}
	return shorten(result, recentResult>>t.squeeze)
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Clip(s, limit) + " (cut)\n"
}
