package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// readUsage reads the counts of either API. It returns nil if there are none.
func readUsage(body []byte) (usage *schema.Usage, isOllama bool) {
	type details struct {
		Cached int64 `json:"cached_tokens"`
	}
	var parsed struct {
		Fingerprint string `json:"system_fingerprint"`
		Usage       struct {
			Prompt        *int64  `json:"prompt_tokens"`
			Input         *int64  `json:"input_tokens"`
			Completion    int64   `json:"completion_tokens"`
			Output        int64   `json:"output_tokens"`
			Total         int64   `json:"total_tokens"`
			PromptDetails details `json:"prompt_tokens_details"`
			InputDetails  details `json:"input_tokens_details"`
			CacheHits     int64   `json:"prompt_cache_hit_tokens"` // DeepSeek
		}
	}
	_ = json.Unmarshal(body, &parsed) // what can be read counts
	u := parsed.Usage
	input := cmp.Or(u.Prompt, u.Input)
	if input == nil {
		return nil, false
	}
	return &schema.Usage{
		InputTokens: *input,
		// Gemini and xAI count thinking in the total alone, and bill it as output.
		OutputTokens: max(u.Completion, u.Output, u.Total-*input),
		CachedTokens: cmp.Or(u.PromptDetails.Cached, u.InputDetails.Cached, u.CacheHits),
	}, parsed.Fingerprint == "fp_ollama"
}

// A PromptSize is what was sent beside what the server says that it read.
type PromptSize struct {
	// Bytes counts the messages' text, with one byte for each run of spaces.
	Bytes, Tokens int64
	isOllama      bool
}

func measure(messages []Message, tokens int64, isOllama bool) PromptSize {
	size := PromptSize{Tokens: tokens, isOllama: isOllama}
	for _, m := range messages {
		for word := range strings.FieldsSeq(m.Content) {
			size.Bytes += int64(len(word)) + 1
		}
	}
	return size
}

const (
	// English takes four to five bytes a token, and telemetry about three.
	maxBytesPerToken = 5
	// No text of this many bytes is added without adding a token.
	noticeableBytes = 1500
)

// WasCut reports that the server dropped a part of the prompt without saying so, as
// Ollama does. earlier is the size of the conversation's last prompt, or zero.
//
// Gateways that count wrongly are common. So the count is held against a server only
// if it is Ollama, or stops where Ollama's does: at about a power of two.
func (p PromptSize) WasCut(earlier PromptSize) bool {
	if p.Tokens == 0 || !p.isOllama && !nearContextSize(p.Tokens) {
		return false
	}
	stalled := p.Bytes > earlier.Bytes+noticeableBytes && p.Tokens <= earlier.Tokens
	return stalled || p.Bytes > maxBytesPerToken*p.Tokens
}

// MayBeCut reports that Ollama read about as much as a context holds, which may be chance.
func (p PromptSize) MayBeCut() bool { return p.isOllama && nearContextSize(p.Tokens) }

// Padded returns the request with a noticeably longer prompt, and no OnUsage.
func (r Request) Padded() Request {
	r.Messages, r.OnUsage = slices.Clone(r.Messages), nil
	r.Messages[len(r.Messages)-1].Content += strings.Repeat(" .", noticeableBytes)
	return r
}

func nearContextSize(tokens int64) bool {
	for size := int64(2048); size <= 1<<20; size *= 2 {
		if size-4 <= tokens && tokens <= size+4 {
			return true
		}
	}
	return false
}
