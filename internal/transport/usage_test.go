package transport

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/schema"
)

func TestUsageThatCannotBeReadIsUnknownAndNotZero(t *testing.T) {
	for written, want := range map[string]*schema.Usage{
		`{"prompt_tokens": 30, "completion_tokens": 4, "total_tokens": 34}`: {InputTokens: 37, OutputTokens: 5},
		`{"inputTokens": 30, "outputTokens": 4}`:                            {InputTokens: 37, OutputTokens: 5},
		`{"input_tokens": 30}`:                                              {InputTokens: 37, OutputTokens: 1},
		`{"input_tokens": 30, "generated": 4}`:                              nil,
		`{"input_tokens": null, "output_tokens": null}`:                     nil,
		`{"total_tokens": 34}`:                                              nil,
		`{}`:                                                                nil,
		`34`:                                                                nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var m protocol.Message
			_ = json.NewDecoder(r.Body).Decode(&m)
			if m.Type == protocol.Hello {
				fmt.Fprint(w, `{"type": "ready", "protocol": 1}`)
				return
			}
			fmt.Fprintf(w, `{"type": "usage", "usage": {"input_tokens": 7, "output_tokens": 1}}
				{"type": "diagnosis", "trial": %q, "diagnosis": {"no_fault": true}}
				{"type": "usage", "usage": %s}`, m.Trial, written)
		}))
		got := mustPlay(t, open(t, Spec{Adapter: server.URL}), "")
		server.Close()
		if !reflect.DeepEqual(got.Usage, want) || strings.Contains(got.Stderr, "unknown") != (want == nil) {
			t.Errorf("%s: got %+v and %q, want %+v", written, got.Usage, got.Stderr, want)
		}
	}
}
