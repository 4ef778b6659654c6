package answers

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func read(t *testing.T, content string) ([]Answer, error) {
	path := filepath.Join(t.TempDir(), "answers")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestEveryFormReadsAlike(t *testing.T) {
	want := []Answer{
		{CaseID: "a1", Diagnosis: schema.Diagnosis{RootCause: "cart", Confidence: new(0.5), Candidates: []string{"db", "web"}}, Usage: &schema.Usage{InputTokens: 7, OutputTokens: 1}},
		{CaseID: "b2", Diagnosis: schema.Diagnosis{NoFault: true}},
	}
	const first = `{"case_id": "a1", "root_cause_node": "cart", "confidence": 0.5, "candidates": ["db", "web"], "input_tokens": 7, "output_tokens": 1}`
	for _, content := range []string{
		"case_id,root_cause_node,confidence,candidates,no_fault,input_tokens,output_tokens\na1,cart,0.5,db;web,,7,1\nb2,,,,true",
		"\ufeffMarch, final\r\n\r\nnotes;Case ID;Root Cause;Confidence;Candidates;No fault;Input tokens;Output tokens\r\nx;A1 ; cart;0,5;db, web;FALSE;7;1\r\n;;;;\r\n;b2;;;;Yes\r\n",
		"case\tanswer\tconfidence\tcandidates\tno_fault\tinput_tokens\toutput_tokens\na1\tcart\t50%\t['db', 'web']\t0\t7\t1\nb2\t\t\t\t1\n",
		"id,answer,confidence,candidates,no_fault,input_tokens,output_tokens\ra1,cart,0.5,db;web,,7.0,1.0\rb2,,,,true\r",
		strings.NewReplacer(": 7", ": 7.0", ": 1}", `: "1"}`).Replace(first) + `{"id": "b2", "no_fault": true}`,
		first + "\r\n\r\n" + `{"id": 7, "case_id": "b2", "root_cause_node": null, "no_fault": true}`,
		"```json\n// made on Monday\n" + first + "\n" + `{"id": "b2", "no_fault": true}` + "\n```\n",
		"```\nid,answer,confidence,candidates,no_fault,input_tokens,output_tokens\na1,cart,0.5,db;web,,7,1\nb2,,,,true\n```",
		"[\n" + first + ",\n" + `{"caseId": "b2", "noFault": true}` + "\n]\n",
	} {
		got, err := read(t, content)
		for i := range got {
			got[i].Line = 0
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	const header = "case_id,root_cause_node,confidence\n"
	const good = `{"case_id": "a", "root_cause_node": "x"}` + "\n"
	for content, want := range map[string]string{
		"":                                     ":1: no header",
		header:                                 "holds no answers",
		header + "a,x\n\nA,y":                  ":4: case a was answered on line 2 too",
		header + "a,x,80":                      `:2: bad confidence "80"`,
		header + "a,x,0,8":                     ":2: more cells than the header's 3",
		header + ",x":                          ":2: no case_id",
		header + "a,\"x\nb,y":                  ":2: extraneous or missing",
		"case,answer,root_cause\n":             ":1: two columns give the root_cause_node",
		good + `{"case_id": "b", "root`:        ":2: not a JSON object",
		good + `{"case_id": "b", "node": "x"}`: ":2: no root_cause_node",
		"id,answer,input_tokens,output_tokens\na,x,7.000,1": `:2: bad input_tokens "7.000"`,
		"```\n" + good + "{":                ":3: not a JSON object",
		"[" + good:                          "does not end where its JSON does",
		`{"case_id": "b", "answer": ["x"]}`: ":1: unreadable answer",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("title\ncase;answer;confidence;candidates\na1;cart;0,5;['db']\n")
	f.Add(`[{"case_id": "a", "root_cause_node": "x", "input_tokens": 7.0, "output_tokens": "1"}]`)
	f.Fuzz(func(t *testing.T, content string) {
		all, _ := read(t, content)
		seen := map[string]bool{"": true}
		for _, a := range all {
			if seen[a.CaseID] || a.Line < 1 {
				t.Errorf("accepted %+v", a)
			}
			seen[a.CaseID] = true
		}
	})
}
