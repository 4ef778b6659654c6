package llm

import (
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/schema"
)

// A model is trained under the rules of this file, so that it can then be scored by
// this agent with no change of format.

// The names of the tools.
const (
	QueryTool  = "query"
	AnswerTool = "submit_diagnosis"
	ActTool    = "act"
)

// Instructions returns the default system prompt, for replies as tool calls or as text.
func Instructions(mode schema.Mode, withTools bool) string {
	prompt := fullEpisodePrompt
	if mode == schema.Diagnose {
		prompt = fullPrompt
	}
	return withFormat(strings.TrimSpace(prompt), mode, withTools)
}

// withFormat lets a user's own prompt do without the format.
func withFormat(prompt string, mode schema.Mode, withTools bool) string {
	format := textFormat
	switch {
	case mode == schema.Diagnose && withTools:
		format = toolsFormat
	case withTools:
		format = moveToolFormat
	case mode != schema.Diagnose:
		format = moveFormat
	}
	return prompt + "\n\n" + format
}

// Tools returns those that a model is offered in a mode.
func Tools(mode schema.Mode) []chat.Tool {
	if mode == schema.Diagnose {
		return tools
	}
	return moveTools
}

// RoundsLeft tells a model its budget.
func RoundsLeft(n int) string {
	if n == 0 {
		return "No rounds are left: answer now."
	}
	return fmt.Sprintf("Rounds left: %d.", n)
}

// Citable marks a result with the id of its reply.
func Citable(id, result string) string { return "[" + id + "] " + result }

// ReadReply returns the answer in a model's text, or else its queries. If it has
// neither, the error says so, and the text itself is the one query.
func ReadReply(said string) (answer *schema.Diagnosis, queries []string, err error) {
	reply := chat.Said(said)
	r, err := read(reply)
	if err != nil {
		return nil, []string{reply.Content}, err
	}
	for _, a := range r.asks {
		queries = append(queries, a.text)
	}
	return r.answer, queries, nil
}

// ReadAction returns the action in a model's text, as an episode takes it.
func ReadAction(said string) map[string]any { return readAction(chat.Said(said)) }
