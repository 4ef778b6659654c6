package dataset

import (
	"encoding/json"
	"maps"
	"testing"
)

func FuzzAMapIsReadAsJSONReadsIt(f *testing.F) {
	for _, text := range []string{
		`{}`, `{"a":"b"}`, `{"a":"","é":",:{}","a":"c"}`, `{"a":"\"","b":"\u003c"}`, `{"a": "b"}`, `{"a":1}`,
		`{"a":"b""c":"d"}`, `{"a","b"}`, `{"a":"b"`, `{"a"}`, "{\"a\":\"\n\"}", "{\"a\":\"\xff\"}", `{`, ``,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]string
		wantErr := json.Unmarshal([]byte(text), &want)
		got, err := asMap(text)
		if (err == nil) != (wantErr == nil) || !maps.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
	})
}
