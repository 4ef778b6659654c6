package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

var (
	observations = []string{string(schema.Interactive), string(schema.Full)}
	modes        = []string{string(schema.Diagnose), string(schema.Remediate), string(schema.Triage)}
	guards       = []string{episode.TNR, noGuard}
)

// noGuard lets one agent, or a flag, turn off the guard that it would inherit.
const noGuard = "none"

const (
	maxCases       = suite.MaxCount
	maxRepeats     = 1000
	maxRounds      = 1000
	maxHops        = 1000
	maxConcurrency = 1024
	maxConditions  = 200
	maxAgents      = 200
	maxAmount      = 1e9
)

// Errorf returns an error that starts with the flag or the line that set a key,
// such as "benchmark.count" or "agents.2.name".
func (c *Config) Errorf(key, format string, args ...any) error {
	if flag, set := c.flags[key]; set {
		return fmt.Errorf("--%s: %w", flag, fmt.Errorf(format, args...))
	}
	if c.doc == nil || key == "" {
		return fmt.Errorf(format, args...)
	}
	var path []any
	for step := range strings.SplitSeq(key, ".") {
		if i, err := strconv.Atoi(step); err == nil {
			path = append(path, i)
		} else {
			path = append(path, step)
		}
	}
	return c.doc.Errorf(path, format, args...)
}

func lastStep(key string) string { return key[strings.LastIndex(key, ".")+1:] }

func within[N int | float64](c *Config, key string, low, high N, values ...N) error {
	for _, v := range values {
		if v < low || v > high || math.IsNaN(float64(v)) {
			return c.Errorf(key, "%s is %v (want %v to %s)", lastStep(key), v, low, strconv.FormatFloat(float64(high), 'f', -1, 64))
		}
	}
	return nil
}

// oneOf also puts the value in lower case. It may be empty.
func (c *Config) oneOf(key string, value *string, choices []string) error {
	if folded := fold(*value); folded == "" || slices.Contains(choices, folded) {
		*value = folded
		return nil
	}
	return c.Errorf(key, "unknown %s %q (want %s)", lastStep(key), *value, text.Or(choices))
}

// someOf also puts the list in the order of choices, and empties it for "all".
func (c *Config) someOf(key string, list *List, choices []string) error {
	for i := range *list {
		if err := c.oneOf(key, &(*list)[i], append(slices.Clone(choices), "all")); err != nil {
			return err
		}
	}
	if slices.Contains(*list, "all") {
		*list = nil
	}
	*list = slices.DeleteFunc(slices.Clone(choices), func(s string) bool { return !slices.Contains(*list, s) })
	return nil
}

var graderName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Validate checks each value, and gives names their usual spelling.
func (c *Config) Validate() error {
	b, e, r := &c.Benchmark, &c.Evaluation, &c.Run
	errs := []error{
		c.oneOf("benchmark.suite", &b.Suite, suite.Names),
		c.someOf("benchmark.scenario_type", &b.Types, scenario.Types),
		c.someOf("benchmark.difficulty", &b.Difficulties, scenario.Levels),
		within(c, "benchmark.count", 0, maxCases, b.Count),
		within(c, "benchmark.limit", 0, maxCases, b.Limit),
		within(c, "benchmark.noise_level", 0.0, 1, b.NoiseLevels...),
		within(c, "benchmark.missing_data_ratio", 0.0, 1, b.MissingData...),
		within(c, "evaluation.acceptable_answer_range", 0, maxHops, e.HopRange),
		within(c, "evaluation.repeats", 1, maxRepeats, e.Repeats),
		c.oneOf("evaluation.mode", &e.Mode, modes),
		c.oneOf("evaluation.observation", &e.Observation, observations),
		c.oneOf("sweep.preset", &c.Sweep.Preset, slices.Sorted(maps.Keys(presets))),
		within(c, "run.concurrency", 0, maxConcurrency, r.Concurrency),
		within(c, "run.rate_limit", 0, maxAmount, r.RateLimit),
		within(c, "run.max_cost", 0, maxAmount, r.MaxCost),
		within(c, "run.max_errors_in_a_row", 0, maxCases, r.MaxErrorsInRow),
		c.validateAgent("agent", &c.Agent),
		c.validateAgent("override", &c.override),
	}
	if n := max(1, len(b.NoiseLevels)) * max(1, len(b.MissingData)); n > maxConditions {
		errs = append(errs, c.Errorf("benchmark.noise_level", "%d pairs of noise level and missing ratio (want at most %d)", n, maxConditions))
	}
	// The file may serve several modes, but a flag is meant for this run.
	for _, only := range []struct {
		key  string
		mode schema.Mode
	}{
		{"override.guard", schema.Remediate}, {"override.replay", schema.Diagnose},
		{"override.observation", schema.Diagnose}, {"override.max_interaction_rounds", schema.Diagnose},
	} {
		if c.flags[only.key] != "" && c.Mode() != only.mode {
			errs = append(errs, c.Errorf(only.key, "applies to --mode %s, not to %s", only.mode, c.Mode()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Graders)) {
		if !graderName.MatchString(name) {
			errs = append(errs, c.Errorf("evaluation.graders", "%q cannot name a grader (want small letters, digits and _)", name))
		}
	}
	for i := range c.Agents {
		errs = append(errs, c.validateAgent("agents."+strconv.Itoa(i), (*Agent)(&c.Agents[i])))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Prices)) {
		if p := c.Prices[name]; p.Input == nil || p.Output == nil || !(*p.Input >= 0 && *p.Output >= 0 && *p.Input+*p.Output <= maxAmount) {
			errs = append(errs, c.Errorf("prices."+name, "bad price of %q (want input and output, in US dollars per million tokens)", name))
		}
		if cached := c.Prices[name].Cached; cached != nil && !(0 <= *cached && *cached <= maxAmount) {
			errs = append(errs, c.Errorf("prices."+name+".cached", "bad price of the cached tokens of %q (want US dollars per million tokens)", name))
		}
	}
	return cmp.Or(errs...)
}

func (c *Config) validateAgent(key string, a *Agent) error {
	if a.MaxRounds != nil {
		if err := within(c, key+".max_interaction_rounds", 1, maxRounds, a.Rounds()); err != nil {
			return err
		}
	}
	// The value is left out of the message, since a URL may hold a secret.
	if u, err := url.Parse(a.Endpoint); a.Endpoint != "" && (err != nil || u.Scheme == "" || u.Host == "") {
		return c.Errorf(key+".api_endpoint", "api_endpoint is not a URL (want a form such as http://localhost:8000/v1)")
	}
	return cmp.Or(
		c.oneOf(key+".guard", &a.Guard, guards),
		c.oneOf(key+".type", &a.Type, []string{llmBased}),
		c.oneOf(key+".observation", &a.Observation, observations),
	)
}

// Conditions returns the clean condition, then each other pair of a noise level
// and a missing ratio.
func (c *Config) Conditions() []schema.Condition {
	sorted := func(ns Numbers) []float64 {
		if len(ns) == 0 {
			return []float64{0}
		}
		return slices.Sorted(slices.Values(ns))
	}
	all := []schema.Condition{{}}
	for _, noise := range sorted(c.Benchmark.NoiseLevels) {
		for _, missing := range sorted(c.Benchmark.MissingData) {
			if next := (schema.Condition{NoiseLevel: noise, MissingRatio: missing}); !slices.Contains(all, next) {
				all = append(all, next)
			}
		}
	}
	return all
}
