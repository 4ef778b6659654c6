package llm

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/text"
)

const maxPromptFile = 256 << 10 // bytes

var (
	//go:embed prompts/short.txt
	shortPrompt string
	//go:embed prompts/full.txt
	fullPrompt string
	//go:embed prompts/episode-short.txt
	shortEpisodePrompt string
	//go:embed prompts/episode-full.txt
	fullEpisodePrompt string

	strategies = []string{"prompting", "react", "tools"}
	optionKeys = []string{"strategy", "profile", "prompt_file", "temperature", "top_p", "max_tokens", "seed", "extra_body", "retries", "request_timeout", "cut_prompt"}
)

// Config sets up an Agent.
type Config struct {
	Endpoint, Model, APIKey string
	// Options are the keys of agent.options, which docs/llm.md lists.
	Options map[string]any
}

// New checks the configuration, and sends nothing.
func New(c Config) (*Agent, error) {
	switch {
	case c.Endpoint == "":
		return nil, errors.New("llm has no endpoint: set agent.api_endpoint or OPENAI_BASE_URL to a URL such as https://HOST/v1")
	case c.Model == "":
		return nil, errors.New("llm has no model: set agent.model or OPENAI_MODEL")
	}
	o := options{values: c.Options}
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		if !slices.Contains(optionKeys, key) {
			return nil, fmt.Errorf("llm has no option %q (want %s)", key, text.Or(optionKeys))
		}
	}
	a := &Agent{strategy: "react", prompt: fullPrompt, episodePrompt: fullEpisodePrompt}
	if o.choice("profile", []string{"open_source", "frontier"}) == "open_source" {
		a.strategy, a.prompt, a.episodePrompt = "prompting", shortPrompt, shortEpisodePrompt
	}
	a.strategy = cmp.Or(o.choice("strategy", strategies), a.strategy)
	a.shortensCutPrompts = o.choice("cut_prompt", []string{"stop", "shorten"}) == "shorten"
	own := o.file("prompt_file")
	a.prompt, a.episodePrompt = strings.TrimSpace(cmp.Or(own, a.prompt)), strings.TrimSpace(cmp.Or(own, a.episodePrompt))

	config := chat.Config{Endpoint: c.Endpoint, Model: c.Model, APIKey: c.APIKey, Params: o.body("extra_body"), Retries: 5, Timeout: 4 * time.Minute}
	for _, p := range []struct {
		key       string
		low, high float64
		whole     bool
	}{{"temperature", 0, 2, false}, {"top_p", 0, 1, false}, {"max_tokens", 1, 1e7, true}, {"seed", 0, 1 << 53, true}} {
		if v, set := o.number(p.key, p.low, p.high, p.whole); set {
			config.Params[p.key] = v
		}
	}
	if v, set := o.number("retries", 0, 100, true); set {
		config.Retries = int(v)
	}
	if v, set := o.number("request_timeout", 0.001, 86400, false); set {
		config.Timeout = time.Duration(v * float64(time.Second))
	}
	if o.err != nil {
		return nil, o.err
	}
	var err error
	a.client, err = chat.New(config)
	return a, err
}

// options reads typed values, and keeps the first error.
type options struct {
	values map[string]any
	err    error
}

func (o *options) fail(key, format string, args ...any) {
	if o.err == nil {
		o.err = fmt.Errorf("llm option %s: %w", key, fmt.Errorf(format, args...))
	}
}

func (o *options) choice(key string, choices []string) string {
	if o.values[key] == nil {
		return ""
	}
	given := fmt.Sprint(o.values[key])
	word := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(given)), "-", "_")
	if !slices.Contains(choices, word) {
		o.fail(key, "unknown value %q (want %s)", given, text.Or(choices))
	}
	return word
}

func (o *options) number(key string, low, high float64, whole bool) (v float64, set bool) {
	if o.values[key] == nil {
		return 0, false
	}
	given, want := fmt.Sprint(o.values[key]), "number"
	if whole {
		want = "whole number"
	}
	v, err := strconv.ParseFloat(given, 64)
	if err != nil || !(low <= v && v <= high) || whole && v != math.Trunc(v) {
		o.fail(key, "bad value %q (want a %s from %v to %.0f)", given, want, low, high)
	}
	return v, true
}

func (o *options) file(key string) string {
	if o.values[key] == nil {
		return ""
	}
	path := fmt.Sprint(o.values[key])
	data, err := text.ReadFile(path, maxPromptFile)
	content := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if err != nil {
		o.fail(key, "%w", err)
	} else if content == "" {
		o.fail(key, "%s is empty", path)
	}
	return content
}

func (o *options) body(key string) map[string]any {
	given, isMap := o.values[key].(map[string]any)
	if !isMap && o.values[key] != nil {
		o.fail(key, "want keys with values")
	}
	for _, own := range []string{"model", "messages", "input", "tools", "stream"} {
		if _, set := given[own]; set {
			o.fail(key, "%q cannot be set here", own)
		}
	}
	body := map[string]any{}
	maps.Copy(body, given)
	return body
}
