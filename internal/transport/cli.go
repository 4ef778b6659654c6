package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// cliTask holds no JSON object, so a command that echoes it has not answered.
const cliTask = `You are on call and have been paged. Find the root cause of the incident below with your own tools.
The root cause is the node where the trouble began, which is often not the one that alerted. A page can also have no fault behind it.

%s

## Your answer
End with one JSON object. Give root_cause_node (a node's name) or, if no fault is behind the page, no_fault (true).
Give change (the id of the listed change that set it off) if one did, and other_causes (a list of objects with node and change) if there are more.
You may add fault_kind, confidence (0 to 1), reasoning_chain (the path from the cause to the page: a list of objects with node and text) and edges (how the trouble spread: a list of objects with from, the cause, and to, its effect).
`

// A printing command gets the whole task as text, and prints its answer.
type printing struct{}

func openCLI(_ context.Context, spec Spec) (Agent, error) {
	if spec.mode() != schema.Diagnose {
		return nil, fmt.Errorf("a cli: command cannot act on a running system (for the mode %s, want mcp:COMMAND)", spec.Mode)
	}
	a, err := openCommand(spec, printing{})
	if err == nil && slices.ContainsFunc(a.command.argv, splicesTask) {
		err = errors.New(`{task} holds text from the incident, so it must be an argument of its own: in a shell script, write "$RCABENCH_TASK"`)
	}
	return a, err
}

var taskArgument = regexp.MustCompile(`^(-[\w-]+=)?\{task\}$`)

// splicesTask reports whether a word has the task inside it, where a shell might run it.
func splicesTask(word string) bool {
	return strings.Contains(word, "{task}") && !taskArgument.MatchString(word)
}

// supplementHelp is the section on queries, after the budget on its first line. A
// command has only the replay, and cannot ask for supplements.
var supplementHelp = regexp.MustCompile(`(?m)^(## Queries\n.*\n)(?:.+\n)+`)

func (printing) instructions(_ schema.Mode, task Task) string {
	return fmt.Sprintf(cliTask, strings.TrimSpace(supplementHelp.ReplaceAllString(task.Text(), "$1")))
}

func (printing) exited(e exit) (schema.Diagnosis, error) {
	answer, err := lastAnswer(e.printed)
	if errors.Is(err, errNotPrinted) {
		err = fmt.Errorf("%w (%v)", err, e.state)
	}
	return answer, err
}

var (
	errNotPrinted = errors.New("the agent printed no JSON object with root_cause_node or no_fault")
	answerKeys    = []string{"root_cause_node", "no_fault"}
	answerKey     = regexp.MustCompile(`"(root_cause_node|no_fault)"\s*:`)
	colours       = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// maxWrapping is how deep an answer may lie in a program's own JSON.
const maxWrapping = 6

// lastAnswer reads the last JSON object in printed that is an answer. A program may
// wrap its model's words in JSON of its own, and print more of that afterwards.
func lastAnswer(printed string) (schema.Diagnosis, error) {
	printed = string(text.NullForNaN(colours.ReplaceAll([]byte(printed), nil)))
	for _, object := range slices.Backward(text.Objects(printed)) {
		found := answerIn(object.JSON, maxWrapping)
		if found == nil {
			continue
		}
		// A draft must not stand in for a final answer that cannot be read.
		if answerKey.MatchString(printed[object.End:]) {
			break
		}
		return ReadAnswer(found)
	}
	if answerKey.MatchString(printed) {
		return schema.Diagnosis{}, errors.New("the last answer that the agent printed is not valid JSON (are its lines wrapped?)")
	}
	return schema.Diagnosis{}, errNotPrinted
}

// answerIn returns value if it is an answer, else the last one inside it, or nil.
func answerIn(value json.RawMessage, depth int) json.RawMessage {
	var (
		fields map[string]json.RawMessage
		words  string
		parts  []json.RawMessage
	)
	switch {
	case depth == 0:
	case json.Unmarshal(value, &fields) == nil:
		if slices.ContainsFunc(answerKeys, func(key string) bool { return fields[key] != nil }) {
			return value
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, fields[key])
		}
	case json.Unmarshal(value, &words) == nil:
		for _, object := range text.Objects(words) {
			parts = append(parts, object.JSON)
		}
	default:
		_ = json.Unmarshal(value, &parts) // A number or a boolean has none.
	}
	for _, part := range slices.Backward(parts) {
		if found := answerIn(part, depth-1); found != nil {
			return found
		}
	}
	return nil
}
