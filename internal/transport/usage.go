package transport

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// readUsage takes the protocol's names of the two counts, and OpenAI's, in either
// snake or camel case. One may be left out, unless a key that is not known stands
// beside the other and may be meant for it.
func readUsage(data json.RawMessage) (schema.Usage, error) {
	var usage schema.Usage
	unreadable := fmt.Errorf(`it reported %s (want {"input_tokens": N, "output_tokens": N})`, head(string(data), 200))
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil {
		return usage, unreadable
	}
	counts := map[string]*int64{
		"inputtokens": &usage.InputTokens, "prompttokens": &usage.InputTokens,
		"outputtokens": &usage.OutputTokens, "completiontokens": &usage.OutputTokens,
	}
	given := map[*int64]bool{}
	for key, value := range fields {
		count, known := counts[strings.ToLower(strings.ReplaceAll(key, "_", ""))]
		if !known || string(value) == "null" {
			continue
		}
		if json.Unmarshal(value, count) != nil {
			return usage, unreadable
		}
		given[count] = true
	}
	if len(given) == 0 || len(given) == 1 && len(fields) > 1 {
		return usage, unreadable
	}
	return usage, nil
}
