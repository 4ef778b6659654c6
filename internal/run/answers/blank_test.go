package answers

import (
	"encoding/json"
	"testing"
)

func TestBlanksCountAsNotGiven(t *testing.T) {
	const (
		header  = "case_id,root_cause_node,no_fault,fault_kind,other_causes,candidates,confidence,timed_out,input_tokens,output_tokens\n"
		noFault = `{"no_fault":true}`
		cart    = `{"root_cause_node":"cart"}`
	)
	for content, want := range map[string]string{
		header + "a,none,TRUE":                            noFault,
		header + "a,N/A,TRUE":                             noFault,
		header + "a,-,TRUE":                               noFault,
		header + "a,No fault":                             noFault,
		header + "a,cart,TRUE":                            `{"root_cause_node":"cart","no_fault":true}`,
		header + "a,cart,n/a,n/a,none,-,NaN,#N/A,NaN,nan": cart,
		`{"id": "a", "answer": NaN, "no_fault": true}`:    noFault,
		`{"id": "a", "answer": "cart", "confidence": NaN, "no_fault": "n/a"}`:                                               cart,
		`{"id": "a", "answer": "cart", "other_causes": ["none", "db"], "other_changes": ["", "c2"], "transcript": "a NaN"}`: `{"root_cause_node":"cart","other_causes":["db"],"other_changes":["c2"],"transcript":"a NaN"}`,
	} {
		got, err := read(t, content)
		if err != nil {
			t.Errorf("%q: %v", content, err)
			continue
		}
		if spelled, _ := json.Marshal(got[0].Diagnosis); string(spelled) != want || got[0].Usage != nil {
			t.Errorf("%q: got %s with usage %v, want %s", content, spelled, got[0].Usage, want)
		}
	}
}
