package transport

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// blanks are what people, models and spreadsheets write where they have no value.
var blanks = []string{"", "none", "n/a", "#n/a", "na", "<na>", "nan", "null", "nil", "-", "--", "–", "—"}

// IsBlank reports whether a field of an answer counts as not given.
func IsBlank(written string) bool { return slices.Contains(blanks, strings.ToLower(bare(written))) }

func bare(written string) string { return strings.Trim(written, " \t\r\n\u00a0`'\"") }

// withoutBlanks drops the blank optional fields of an answer, whatever type each should
// have had. It leaves anything but an object as it is.
func withoutBlanks(answer []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(answer, &fields) != nil || fields == nil {
		return answer
	}
	for key, value := range fields {
		var written string
		if key != "root_cause_node" && json.Unmarshal(value, &written) == nil && IsBlank(written) {
			delete(fields, key)
		}
	}
	kept, _ := json.Marshal(fields) // All of it was just decoded.
	return kept
}

// clearBlanks keeps the ways of naming nothing from being scored as names. OtherChanges
// must be no longer than OtherCauses.
func clearBlanks(d schema.Diagnosis) schema.Diagnosis {
	saysNoFault := slices.Contains([]string{"no fault", "no_fault", "no-fault"}, strings.ToLower(bare(d.RootCause)))
	if saysNoFault || d.NoFault && IsBlank(d.RootCause) {
		d.RootCause, d.NoFault = "", true
	}
	if IsBlank(d.FaultKind) {
		d.FaultKind = ""
	}
	d.Candidates = slices.DeleteFunc(slices.Clone(d.Candidates), IsBlank)
	d.OtherCauses, d.OtherChanges = slices.Clone(d.OtherCauses), slices.Clone(d.OtherChanges)
	for i := len(d.OtherCauses) - 1; i >= 0; i-- {
		if !IsBlank(d.OtherCauses[i]) {
			continue
		}
		d.OtherCauses = slices.Delete(d.OtherCauses, i, i+1)
		if i < len(d.OtherChanges) {
			d.OtherChanges = slices.Delete(d.OtherChanges, i, i+1)
		}
	}
	return d
}
