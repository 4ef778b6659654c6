package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// changeID returns the id that an agent wrote, or "" if it named no change.
func changeID(written string) string {
	id := bare(written)
	if IsBlank(id) || strings.EqualFold(strings.ReplaceAll(id, "_", " "), "no change") {
		return ""
	}
	return id
}

// checkChanges gives the changes of an answer their stored form, in which
// OtherChanges ends with the last that names one.
func checkChanges(d schema.Diagnosis) (schema.Diagnosis, error) {
	d.Change = changeID(d.Change)
	var others []string
	for i, written := range d.OtherChanges {
		if id := changeID(written); id != "" {
			others = append(others, make([]string, i-len(others))...)
			others = append(others, id)
		}
	}
	if len(others) > len(d.OtherCauses) {
		return d, fmt.Errorf("other_changes has %d entries and other_causes %d (want each change's node)",
			len(others), len(d.OtherCauses))
	}
	d.OtherChanges = others
	return d, nil
}

// readOtherCauses takes a list whose entries are nodes, or objects with a node and
// its change.
func readOtherCauses(data json.RawMessage, d *schema.Diagnosis) error {
	const want = `a list of nodes, or of {"node": ..., "change": ...}`
	var entries []json.RawMessage
	if len(data) > 0 && json.Unmarshal(data, &entries) != nil {
		return errors.New("other_causes must be " + want)
	}
	if entries != nil {
		d.OtherCauses = make([]string, len(entries))
	}
	for i, entry := range entries {
		if json.Unmarshal(entry, &d.OtherCauses[i]) == nil {
			continue
		}
		var cause struct {
			Node   string `json:"node"`
			Root   string `json:"root_cause_node"`
			Change string `json:"change"`
		}
		if json.Unmarshal(entry, &cause) != nil || cause.Node+cause.Root == "" {
			return fmt.Errorf("entry %d of other_causes names no node (want %s)", i+1, want)
		}
		d.OtherCauses[i] = cmp.Or(cause.Node, cause.Root)
		for len(d.OtherChanges) <= i {
			d.OtherChanges = append(d.OtherChanges, "")
		}
		d.OtherChanges[i] = cmp.Or(cause.Change, d.OtherChanges[i])
	}
	return nil
}
