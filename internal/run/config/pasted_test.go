package config

import (
	"strings"
	"testing"
)

func TestAMistakeIsNamedByItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"check:\n  min: {accuracy: }":                      ":2: check.min.accuracy has no value",
		"check:\n  max:\n    cost: ~":                      ":3: check.max.cost has no value",
		"check:\n  max_drop:":                              ":2: check.max_drop has no value",
		"benchmark:\n  count: \"48\"":                      ":2: `48` is in quotes",
		"check:\n  min: {accuracy: '0.7'}":                 ":2: `0.7` is in quotes",
		"check:\n  bound: 'true'":                          ":2: `true` is in quotes",
		"benchmark:\n\u00a0\u00a0count: 48":                ":2: a no-break",
		"benchmark:\n  seed: 1\n  count:\u00a048":          ":3: a no-break",
		"benchmark:\n  count:\u00a048":                     ":2: a no-break",
		"benchmark:\n  count: 48\u00a0":                    ":2: a no-break",
		"agent:\n  model: m\u00a0# the small one":          ":2: a no-break",
		"# from the wiki\n```yaml\nagent: {model: m}\n```": ":2: a Markdown fence",
		"agent:\n  model: m\n```":                          ":3: a Markdown fence",
	} {
		if _, err := load(t, file, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
	c := mustLoad(t, "# a\u00a0note\nagent:\n  name: my\u00a0agent\n  options:\n    prompt: |\n      ```\n      a:\u00a0b\ncheck:\n  min:", "")
	equal(t, c.Agent.Options["prompt"], "```\na:\u00a0b\n")
}
