// Package answers reads diagnoses that were made elsewhere, as JSON lines or CSV.
package answers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

const maxFileBytes = 256 << 20

// An Answer is the diagnosis of one case, and the line on which it stood.
type Answer struct {
	Line   int
	CaseID string
	schema.Diagnosis
	// Usage is nil unless both counts of tokens were given.
	Usage *schema.Usage
}

// fields maps each way to name a column or key to its name in the protocol.
var fields = map[string]string{
	"caseid": "case_id", "case": "case_id", "id": "case_id",
	"rootcausenode": "root_cause_node", "rootcause": "root_cause_node", "answer": "root_cause_node",
	"nofault": "no_fault", "faultkind": "fault_kind", "othercauses": "other_causes", "candidates": "candidates",
	"reasoningchain": "reasoning_chain", "confidence": "confidence", "timedout": "timed_out", "transcript": "transcript",
	"change": "change", "changeid": "change", "otherchanges": "other_changes",
	"edges": "edges", "fix": "fix",
	"inputtokens": "input_tokens", "outputtokens": "output_tokens",
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "")

func fieldOf(name string) string {
	return fields[separators.Replace(strings.ToLower(strings.TrimSpace(name)))]
}

func isOptional(field string) bool { return field != "case_id" && field != "root_cause_node" }

// A row is one answer as written, by the protocol's names.
type row struct {
	line   int
	values map[string]any
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A file that a model wrote may stand in a Markdown fence, or open with comments.
var (
	opening = regexp.MustCompile("\\A(?:[ \\t]*(?:```.*|//.*)?\\n)+")
	closing = []byte("\n```")
)

// unwrap takes those away, and leaves every other line at its number.
func unwrap(data []byte) []byte {
	data = bytes.TrimSuffix(bytes.TrimRight(data, " \n"), closing)
	before := opening.Find(data)
	return append(bytes.Repeat([]byte("\n"), bytes.Count(before, []byte("\n"))), data[len(before):]...)
}

// Read returns the answers in a file, in order. A case may have only one.
func Read(path string) ([]Answer, error) {
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	data = unwrap([]byte(lineEnds.Replace(string(data))))
	read := readCSV
	if start := bytes.TrimSpace(data); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		read, data = readJSON, text.NullForNaN(data)
	}
	var all []Answer
	lineOf := map[string]int{}
	line, err := read(data, func(r row) error {
		a, err := r.answer()
		if first := lineOf[a.CaseID]; err == nil && first > 0 {
			err = fmt.Errorf("case %s was answered on line %d too (want one answer for each case)", a.CaseID, first)
		}
		all, lineOf[a.CaseID] = append(all, a), r.line
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no answers", path)
	}
	return all, nil
}

func (r row) answer() (a Answer, err error) {
	id, _ := r.values["case_id"].(string)
	a.Line, a.CaseID = r.line, strings.ToLower(strings.TrimSpace(id))
	if a.CaseID == "" {
		return a, errors.New("no case_id (want the id of a case of the dataset, as text)")
	}
	if r.values["input_tokens"] != nil && r.values["output_tokens"] != nil {
		in, errIn := r.tokens("input_tokens")
		out, errOut := r.tokens("output_tokens")
		if err := cmp.Or(errIn, errOut); err != nil {
			return a, err
		}
		a.Usage = &schema.Usage{InputTokens: in, OutputTokens: out}
	}
	data, err := json.Marshal(r.values)
	if err != nil {
		return a, err
	}
	a.Diagnosis, err = transport.ReadAnswer(data)
	if given := r.values["confidence"]; err == nil && given != nil && a.Confidence == nil {
		spelled, _ := json.Marshal(given)
		err = fmt.Errorf("bad confidence %s (want 0 to 1)", spelled)
	}
	return a, err
}

// tokens takes "7.0", as pandas writes a column that has gaps, but not "7.000",
// which may be seven thousand.
func (r row) tokens(field string) (int64, error) {
	spelled := strings.Trim(fmt.Sprintf("%s", r.values[field]), `"`)
	n, err := strconv.ParseUint(strings.TrimSuffix(spelled, ".0"), 10, 40)
	if err != nil {
		return 0, fmt.Errorf("bad %s %q (want a whole number with no separators)", field, spelled)
	}
	return int64(n), nil
}

// readJSON takes objects one after another, or one list of them. With an error it
// returns the line.
func readJSON(data []byte, visit func(row) error) (line int, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	inList := bytes.TrimSpace(data)[0] == '['
	if inList {
		_, _ = dec.Token()
	}
	line, counted := 1, 0
	for dec.More() {
		start := len(data) - len(bytes.TrimLeft(data[dec.InputOffset():], ", \t\r\n"))
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		var object map[string]json.RawMessage
		if err := dec.Decode(&object); err != nil {
			return line, fmt.Errorf("not a JSON object: %w", err)
		}
		r, err := jsonRow(line, object)
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return line, err
		}
	}
	if inList {
		_, err = dec.Token()
	}
	if _, end := dec.Token(); err != nil || !errors.Is(end, io.EOF) {
		return line, errors.New("the file does not end where its JSON does")
	}
	return line, nil
}

func jsonRow(line int, object map[string]json.RawMessage) (row, error) {
	r := row{line, map[string]any{}}
	var id, exactID string
	answered := false
	for key, value := range object {
		field := fieldOf(key)
		answered = answered || field == "root_cause_node" || field == "no_fault" || field == "timed_out"
		switch {
		case field == "" || string(value) == "null" || isOptional(field) && transport.IsBlank(string(value)):
		case key == "case_id":
			_ = json.Unmarshal(value, &exactID)
		case field == "case_id":
			_ = json.Unmarshal(value, &id)
		case r.values[field] != nil:
			return r, fmt.Errorf("two keys give the %s (want one)", field)
		default:
			r.values[field] = value
		}
	}
	if !answered {
		return r, errors.New("no root_cause_node (want a node's name, null to give up, or no_fault: true)")
	}
	r.values["case_id"] = cmp.Or(exactID, id)
	return r, nil
}
