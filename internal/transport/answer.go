package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	// maxAnswer bounds all that is scored. Cutting it would change the score, so
	// a larger answer is refused.
	maxAnswer = 1 << 20
	// maxTranscript is how much of a transcript is kept.
	maxTranscript = 256 << 10
)

// checkAnswer bounds an answer, whichever way it came. A confidence outside 0 to
// 1 counts as not given: it says nothing against the answer itself.
func checkAnswer(d schema.Diagnosis) (schema.Diagnosis, error) {
	if c := d.Confidence; c != nil && (*c < 0 || *c > 1 || *c != *c) {
		d.Confidence = nil
	}
	d, err := checkChanges(d)
	if err != nil {
		return schema.Diagnosis{}, err
	}
	d = clearBlanks(d)
	transcript, messages := clip(d.Transcript, maxTranscript), boundMessages(d.Messages)
	d.Transcript, d.Messages = "", nil
	if data, _ := json.Marshal(d); len(data) > maxAnswer {
		return schema.Diagnosis{}, fmt.Errorf("the answer has %d bytes, past the limit of %d (put long text in the transcript)", len(data), maxAnswer)
	}
	d.Transcript, d.Messages = transcript, messages
	return d, nil
}

// ReadAnswer decodes a diagnosis as agents write it, which is looser than the
// form that is stored.
func ReadAnswer(data []byte) (schema.Diagnosis, error) {
	var loose struct {
		schema.Diagnosis
		Chain      json.RawMessage `json:"reasoning_chain"`
		Others     json.RawMessage `json:"other_causes"`
		Evidence   json.RawMessage `json:"evidence"`
		Edges      json.RawMessage `json:"edges"`
		Fix        json.RawMessage `json:"fix"`
		Confidence json.RawMessage `json:"confidence"`
		Transcript json.RawMessage `json:"transcript"`
		Messages   json.RawMessage `json:"messages"`
	}
	if len(data) == 0 || string(data) == "null" {
		return schema.Diagnosis{}, errors.New(`unreadable answer: the message lacks "diagnosis": {"root_cause_node": ...}`)
	}
	if err := json.Unmarshal(withoutBlanks(data), &loose); err != nil {
		return schema.Diagnosis{}, fmt.Errorf("unreadable answer: %w", explain(err))
	}
	if len(loose.Chain) > 4*maxAnswer {
		return schema.Diagnosis{}, fmt.Errorf("reasoning_chain is past the limit of %d bytes (put long text in the transcript)", maxAnswer)
	}
	d := loose.Diagnosis
	if err := readOtherCauses(loose.Others, &d); err != nil {
		return schema.Diagnosis{}, fmt.Errorf("unreadable answer: %w", err)
	}
	for _, step := range items(loose.Chain) {
		d.Chain = append(d.Chain, readStep(step))
	}
	d.Evidence = append(readCitations(loose.Evidence), readCitations(loose.Chain)...)
	d.Edges, d.Fix = readEdges(loose.Edges), readFix(loose.Fix)
	if c, err := strconv.ParseFloat(strings.Trim(string(loose.Confidence), `"`), 64); err == nil {
		d.Confidence = &c
	}
	if json.Unmarshal(loose.Transcript, &d.Transcript) != nil {
		d.Transcript = string(loose.Transcript)
	}
	d.Messages = readMessages(loose.Messages)
	if d.Messages == nil {
		d.Messages = readMessages(loose.Transcript)
	}
	return checkAnswer(d)
}

// readStep reads an object through its strings and lists of strings, in the order
// written. Keys and inner objects are left out: a key such as "cache", or a row
// that the agent kept, does not name a node.
func readStep(data json.RawMessage) schema.ChainStep {
	var step schema.ChainStep
	var texts []string
	add := func(value json.RawMessage) {
		for _, item := range items(value) {
			var s string
			if json.Unmarshal(item, &s) == nil && s != "" {
				texts = append(texts, s)
			}
		}
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if first, _ := dec.Token(); first != json.Delim('{') {
		add(data)
	} else {
		for dec.More() {
			key, _ := dec.Token()
			var value json.RawMessage
			if dec.Decode(&value) != nil {
				break
			}
			if key == "cites" && replyID.Match(value) {
				continue
			}
			if key != "node" || json.Unmarshal(value, &step.Node) != nil {
				add(value)
			}
		}
	}
	// With a space alone, "payment" and "db" would read as the node payment-db.
	step.Text = strings.Join(texts, "; ")
	return step
}

// items returns the elements of a JSON list; any other value is a list of one.
func items(data json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	if len(data) > 0 && json.Unmarshal(data, &list) != nil {
		return []json.RawMessage{data}
	}
	return list
}

// explain rewords a decoding error for someone who does not know our Go types.
func explain(err error) error {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	want := map[string]string{
		"string": "a string", "bool": "true or false", "slice": "a list of strings", "struct": "an object", "map": "an object",
	}[wrong.Type.Kind().String()]
	if want == "" {
		want = "a whole number"
	}
	field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s cannot be a JSON %s (want %s)", field, wrong.Value, want)))
}
