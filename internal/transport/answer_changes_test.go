package transport

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestChangesAsAgentsWriteThem(t *testing.T) {
	for written, want := range map[string][]schema.RootCause{
		`"change": " chg-1 "`: {{Node: "a", Change: "chg-1"}},
		`"change": "None"`:    {{Node: "a"}},
		`"change": "N/A"`:     {{Node: "a"}},
		`"change": null`:      {{Node: "a"}},
		`"other_causes": ["b", {"node": "c", "change": "chg-2"}, {"node": "d", "change": "none"}]`: {
			{Node: "a"}, {Node: "b"}, {Node: "c", Change: "chg-2"}, {Node: "d"},
		},
		`"other_causes": ["b", "c"], "other_changes": [null, "chg-2", "none"]`: {
			{Node: "a"}, {Node: "b"}, {Node: "c", Change: "chg-2"},
		},
	} {
		d, err := ReadAnswer([]byte(`{"root_cause_node": "a", ` + written + `}`))
		if err != nil || !reflect.DeepEqual(d.Causes(), want) {
			t.Errorf("%s gave %v, %v; want %v", written, d.Causes(), err, want)
		}
	}
	for written, want := range map[string]string{
		`"other_changes": ["chg-2"]`:            "want each change's node",
		`"other_causes": [{"change": "chg-2"}]`: "entry 1 of other_causes names no node",
		`"other_causes": "b"`:                   "must be a list",
	} {
		_, err := ReadAnswer([]byte(`{"root_cause_node": "a", ` + written + `}`))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", written, err, want)
		}
	}
}

func TestAnAgentsOwnFieldsOfTheSameNamesDoNoHarm(t *testing.T) {
	d, err := ReadAnswer([]byte(`{"root_cause_node": "cart", "evidence": {"cpu": [1, 2]}, "edges": 7,
		"reasoning_chain": [{"node": "cart", "cites": "the logs of db"}]}`))
	if err != nil || d.Evidence != nil || d.Edges != nil || d.Chain[0].Text != "the logs of db" {
		t.Errorf("got %+v, %v", d, err)
	}
}
