package answers

import (
	"reflect"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestChangesReadAlikeInEveryForm(t *testing.T) {
	want := []schema.RootCause{{Node: "cart", Change: "chg-1"}, {Node: "db"}, {Node: "web", Change: "chg-2"}}
	const header = "case_id,root_cause_node,Change ID,other_causes,other_changes\n"
	for _, content := range []string{
		header + "a1,cart,chg-1,db;web,;chg-2",
		header + "a1,cart,chg-1,db;web,N/A; chg-2",
		header + `a1,cart,chg-1,"['db', 'web']","[None, 'chg-2']"`,
		`{"case_id": "a1", "root_cause_node": "cart", "change": "chg-1",
		  "other_causes": ["db", {"node": "web", "change": "chg-2"}]}`,
	} {
		got, err := read(t, content)
		if err != nil || !reflect.DeepEqual(got[0].Causes(), want) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}
