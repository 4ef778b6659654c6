package transport

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestTheLastAnswerThatACommandPrintsCounts(t *testing.T) {
	const cart, draft = `{"root_cause_node": "cart"}`, `{"root_cause_node": "gateway"}`
	for printed, want := range map[string]string{
		"thinking {a} {\"broken\n" + draft + "\n```json\n" + cart + "\n```\nBye":  "cart",
		cart + `{"type": "turn.completed", "usage": {"input_tokens": 3}}`:         "cart",
		`{"result": "I found it:\n{\"root_cause_node\": \"cart\"}", "cost": 0.1}`: "cart",
		`{"content": [{"text": "none"}, {"input": ` + cart + `}]}`:                "cart",
		"{\x1b[32m\"root_cause_node\"\x1b[0m:\n  \"cart\"}":                       "cart",
		draft + "\n{\"root_cause_node\": \"ca\nrt\"}":                             "not valid JSON",
		`{"root_cause_node": ["cart"]}`:                                           "cannot be a JSON array",
		"It is cart. " + `{"status": "ok"}`:                                       "printed no JSON object",
		fmt.Sprintf(cliTask, ""):                                                  "printed no JSON object",
		strings.Repeat(`{"a":`, 50_000):                                           "printed no JSON object",
	} {
		answer, err := lastAnswer(printed)
		if answer.RootCause != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.100q: got %q and %v, want %s", printed, answer.RootCause, err, want)
		}
	}
}

func TestTheTaskIsNeverSplicedIntoAScript(t *testing.T) {
	_, err := Open(t.Context(), Spec{Adapter: self("cli", `says "ask '{task}'"`)})
	wantError(t, err, "cannot start", "an argument of its own")

	_, err = play(t.Context(), open(t, Spec{Adapter: self("cli", "says --prompt={task}")}), "some_kind")
	wantError(t, err, "agent", "printed no JSON object")
}

func TestACommandIsNotOfferedSupplements(t *testing.T) {
	const seen = "## Page\nslow\n\n## Queries\nYou have 2 rounds.\nAlso: group_by=instance.\n\n## APIs\nLoki\n"
	got := printing{}.instructions(schema.Diagnose, Investigation{Observation: schema.Observation{Text: seen}})
	if !strings.Contains(got, "slow\n\n## Queries\nYou have 2 rounds.\n\n## APIs\nLoki\n") {
		t.Errorf("got %s", got)
	}
}

// A case with two causes is solved only with both of their changes.
func TestACommandIsToldHowToNameTheChangeOfEachCause(t *testing.T) {
	task := printing{}.instructions(schema.Diagnose, Investigation{})
	if !strings.Contains(task, "other_causes (a list of objects with node and change)") {
		t.Errorf("the task is %s", task)
	}
	got, err := lastAnswer(`{"root_cause_node": "cart", "change": "chg-1", "other_causes": [{"node": "tax", "change": "chg-2"}]}`)
	if err != nil || got.Change != "chg-1" || !slices.Equal(got.OtherChanges, []string{"chg-2"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
