package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A remedy is what can be done about a failed request.
type remedy int

const (
	retry           remedy = iota // send it again
	shorten                       // it overflows the model's context
	shortenForLimit               // it alone is above the account's tokens a minute
	rephrase                      // it was refused, perhaps for a parameter
	correctModel                  // the host could not parse what the model wrote
	giveUpRun                     // every other request would fail too
	giveUpCall                    // this one will not succeed
)

type failure struct {
	remedy  remedy
	message string
}

func (f *failure) Error() string { return f.message }

func filtered() *failure {
	return &failure{giveUpCall, "HTTP 200: the provider's content filter withheld the reply"}
}

// Providers agree on neither statuses nor codes for these, so their words decide.
var (
	noAccess = regexp.MustCompile(`(?i)insufficient.(quota|balance|credits|funds)|credit.balance|billing.(hard.limit|not.active)|` +
		`spend(ing)?.(limit|cap)|API usage limits|usage_limit_|` +
		`(invalid|incorrect).(x-)?api.key|api.key.(not.valid|invalid)|model.not.found|invalid model|not a valid model`)
	daily     = regexp.MustCompile(`(?i)per.?day|daily`)
	aboveRate = regexp.MustCompile(`(?i)request too large.* per min`)
	overflow  = regexp.MustCompile(`(?i)context.(length|window|size|limit)|(prompt|input) is too long|maximum model length|` +
		`exceeds? the (maximum number of tokens|configured limit)|input token count`)
	moderation = regexp.MustCompile(`(?i)moderation|flagged|content.(filter|policy)`)
	// These are the words of Groq, Ollama and llama.cpp, in that order.
	badToolCall = regexp.MustCompile(`(?i)tool_use_failed|output_parse_failed|json_validate_failed|error parsing tool call|` +
		`failed to parse input at pos|output that does not match the expected`)
	wantsResponses = regexp.MustCompile(`v1/responses`)

	// From here on, a message repeats the model's words or the prompt's.
	quotation = regexp.MustCompile(`raw=|['"]input['"]:`)
)

// quotingKeys are those under which a body repeats the model's words or the prompt's.
var quotingKeys = []string{"failed_generation", "flagged_input", "input", "instructions", "choices", "output", "tools"}

// hostWords returns the text of an error's body that is the host's own.
func hostWords(value any) string {
	var words []string
	switch value := value.(type) {
	case string:
		// A gateway passes the provider's whole body on as a string.
		var inner any
		if json.Unmarshal([]byte(value), &inner) == nil {
			return hostWords(inner)
		}
		return quotation.Split(value, 2)[0]
	case []any:
		for _, item := range value {
			words = append(words, hostWords(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(quotingKeys, key) {
				words = append(words, hostWords(value[key]))
			}
		}
	}
	return strings.Join(words, "\n")
}

// classify reads an error from its status and body. Inside a 200, the error's own
// numeric code stands for the status.
func classify(status int, body []byte) *failure {
	body = bytes.TrimSpace(body)
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) == 1 { // as Gemini sends it
		body = list[0]
	}
	var parsed struct {
		Error struct {
			Message string
			Code    any
		}
	}
	_ = json.Unmarshal(body, &parsed) // any other shape is shown as it is
	f := &failure{message: fmt.Sprintf("HTTP %d: %s", status, cmp.Or(parsed.Error.Message, string(body), http.StatusText(status)))}
	words := hostWords(string(body))
	if status == http.StatusOK && !json.Valid(body) {
		words = "" // It may be a part of the model's reply.
	}
	if code, ok := parsed.Error.Code.(float64); ok && status == http.StatusOK && 400 <= code && code < 600 {
		status = int(code)
	}
	f.remedy = remedyFor(status, words)
	if f.remedy == giveUpRun && status == http.StatusTooManyRequests && daily.MatchString(words) {
		f.message = "the daily quota is spent: " + f.message
	}
	return f
}

func remedyFor(status int, words string) remedy {
	switch {
	case badToolCall.MatchString(words):
		return correctModel
	case noAccess.MatchString(words), status == http.StatusTooManyRequests && daily.MatchString(words):
		return giveUpRun
	case aboveRate.MatchString(words):
		return shortenForLimit
	case status == http.StatusTooManyRequests:
		return retry
	case status == http.StatusRequestEntityTooLarge, overflow.MatchString(words):
		return shorten
	case status == http.StatusOK, status == http.StatusRequestTimeout, status == http.StatusConflict:
		return retry
	case status >= 500 && status != http.StatusNotImplemented:
		return retry
	case moderation.MatchString(words):
		return giveUpCall
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return rephrase
	case strings.Contains(words, "only supported in v1/responses"): // a 404
		return rephrase
	}
	return giveUpRun // a bad key, a wrong address or a redirect
}
