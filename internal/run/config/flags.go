package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"
)

// Flags are the command-line flags that override the file.
type Flags struct {
	file  string
	flags []*flag
}

// A flag keeps what it was given until the file has been read.
type flag struct {
	name, key, kind, usage string
	apply                  func(c *Config, given []string) error
	given                  []string
}

func (f *flag) String() string { return "" }
func (f *flag) Type() string   { return f.kind }

func (f *flag) Set(value string) error {
	if strings.TrimSpace(value) == "" {
		return errors.New("it is empty")
	}
	f.given = append(f.given, value)
	return nil
}

func one[T any](parse func(string) (T, error), field func(*Config) *T) func(*Config, []string) error {
	return func(c *Config, given []string) (err error) {
		*field(c), err = parse(given[len(given)-1])
		return err
	}
}

func many[S ~[]T, T any](parse func(string) (T, error), field func(*Config) *S) func(*Config, []string) error {
	return func(c *Config, given []string) error {
		*field(c) = nil
		for _, item := range Split(strings.Join(given, ",")) {
			v, err := parse(item)
			if err != nil {
				return err
			}
			*field(c) = append(*field(c), v)
		}
		return nil
	}
}

func asIs(s string) (string, error) { return s, nil }

func yesOrNo(s string) (bool, error) {
	v, err := strconv.ParseBool(s)
	if err != nil {
		return false, fmt.Errorf("bad value %q (want true or false)", s)
	}
	return v, nil
}

func whole[N int | int64](s string) (N, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("bad number %q (want a whole number)", s)
	}
	return N(n), nil
}

// AddFlags declares the flags on set, but for those named in except.
func AddFlags(set *pflag.FlagSet, except ...string) *Flags {
	f := &Flags{}
	set.StringVar(&f.file, "config", "", "configuration `FILE` (default ./"+DefaultFile+", if there is one)")
	add := func(name, key, kind, usage string, apply func(*Config, []string) error) {
		if !slices.Contains(except, name) {
			f.flags = append(f.flags, &flag{name: name, key: key, kind: kind, usage: usage, apply: apply})
			set.Var(f.flags[len(f.flags)-1], name, usage)
		}
	}
	// Flags apply in this order, so the two that set several keys come first.
	add("dataset", "benchmark.dataset", "DIR", "run this dataset's cases instead of a generated suite", setDataset)
	add("preset", "sweep.preset", "NAME", "quick or paper: sets strategies, cases and repeats", setPreset)
	add("output", "run.output", "DIR", "results folder (default "+DefaultOutput+", which keeps earlier runs under earlier/)", one(asIs, func(c *Config) *string { return &c.Run.Output }))

	add("mode", "evaluation.mode", "MODE", "diagnose a frozen case (the default), or remediate or triage a running one", one(asIs, func(c *Config) *string { return &c.Evaluation.Mode }))
	add("guard", "override.guard", "NAME", "with --mode remediate: tnr undoes the changes that make things worse; or none", one(asIs, func(c *Config) *string { return &c.override.Guard }))
	add("adapter", "", "AGENT", "a built-in name, FILE.py, exec:COMMAND, mcp:COMMAND, cli:COMMAND or a URL; repeat it to compare", setAdapters)
	add("name", "override.name", "NAME", "the agent's name in reports", one(asIs, func(c *Config) *string { return &c.override.Name }))
	add("model", "sweep.models", "NAMES", "the model, or several to sweep", many(asIs, func(c *Config) *List { return &c.Sweep.Models }))
	add("strategy", "sweep.strategies", "NAMES", "the strategy of llm, or several to sweep", many(asIs, func(c *Config) *List { return &c.Sweep.Strategies }))
	add("api-endpoint", "override.api_endpoint", "URL", "the model's OpenAI-compatible endpoint", one(asIs, func(c *Config) *string { return &c.override.Endpoint }))
	add("option", "", "KEY=VALUE", "an option to hand to the agent; repeatable", setOptions)
	add("python", "override.python", "PROGRAM", "the interpreter of a Python adapter", one(asIs, func(c *Config) *string { return &c.override.Python }))
	add("max-rounds", "override.max_interaction_rounds", "N", "supplements that an agent may ask for, or unlimited (default 10)", one(parseRounds, func(c *Config) *Rounds { c.override.MaxRounds = new(Rounds); return c.override.MaxRounds }))
	add("observation", "override.observation", "MODE", "interactive or full, for agents that declare neither", setObservation)
	add("replay", "override.replay", "bool", "serve your own agent each case through the APIs of monitoring tools and Kubernetes", one(yesOrNo, func(c *Config) *bool { c.override.Replay = new(bool); return c.override.Replay }))
	if replay := set.Lookup("replay"); replay != nil {
		replay.NoOptDefVal = "true"
	}
	add("stack", "override.stack", "FILE", "replay under the names and labels that this file gives", one(asIs, func(c *Config) *string { return &c.override.Stack }))

	add("suite", "benchmark.suite", "NAME", "the suite to generate: classic (the default) or production", one(asIs, func(c *Config) *string { return &c.Benchmark.Suite }))
	add("scenario-type", "benchmark.scenario_type", "TYPES", "microservice, container, network, storage or all", many(asIs, func(c *Config) *List { return &c.Benchmark.Types }))
	add("difficulty", "benchmark.difficulty", "LEVELS", "easy, medium, hard or all", many(asIs, func(c *Config) *List { return &c.Benchmark.Difficulties }))
	add("fault-kind", "benchmark.fault_kind", "KINDS", "only these fault kinds", many(asIs, func(c *Config) *List { return &c.Benchmark.Kinds }))
	add("scenario", "benchmark.scenario", "NAMES", "only these named scenarios", many(asIs, func(c *Config) *List { return &c.Benchmark.Scenarios }))
	add("count", "benchmark.count", "N", "cases to generate", one(whole[int], func(c *Config) *int { return &c.Benchmark.Count }))
	add("seed", "benchmark.seed", "N", "seed of the generated suite", one(whole[int64], func(c *Config) *int64 { return &c.Benchmark.Seed }))
	add("topology", "benchmark.topology", "NAMES", "built-in topologies or YAML files to generate on", many(asIs, func(c *Config) *List { return &c.Benchmark.Topologies }))
	add("catalogue", "benchmark.catalogue", "FILE", "your own fault kinds", one(asIs, func(c *Config) *string { return &c.Benchmark.Catalogue }))
	add("limit", "benchmark.limit", "N", "run only N cases, spread over types and difficulties", one(whole[int], func(c *Config) *int { return &c.Benchmark.Limit }))
	add("noise-level", "benchmark.noise_level", "X", "0 to 1, or several to sweep", many(parseNumber, func(c *Config) *Numbers { return &c.Benchmark.NoiseLevels }))
	add("missing-data-ratio", "benchmark.missing_data_ratio", "X", "0 to 1, or several to sweep", many(parseNumber, func(c *Config) *Numbers { return &c.Benchmark.MissingData }))

	add("metrics", "evaluation.metrics", "NAMES", "the metrics that reports show", many(asIs, func(c *Config) *List { return &c.Evaluation.Metrics }))
	add("grader", "evaluation.graders", "[NAME=]GRADER", "a further metric of your own: FILE.py or exec:COMMAND; repeatable", setGraders)
	add("hop-range", "evaluation.acceptable_answer_range", "N", "hops within which hop_accuracy accepts an answer (default 2)", one(whole[int], func(c *Config) *int { return &c.Evaluation.HopRange }))
	add("repeats", "evaluation.repeats", "N", "trials of each agent on each case (default 1)", one(whole[int], func(c *Config) *int { return &c.Evaluation.Repeats }))

	add("concurrency", "run.concurrency", "N", "trials at once (default: one for each core, or 2 if an agent may call a model)", one(whole[int], func(c *Config) *int { return &c.Run.Concurrency }))
	add("rate-limit", "run.rate_limit", "N", "trials started per minute, of agents that may call a model", one(parseNumber, func(c *Config) *float64 { return &c.Run.RateLimit }))
	add("timeout", "run.timeout", "DURATION", "time limit of a trial; 0 for none (default 10m)", one(parseDuration, func(c *Config) *Duration { return &c.Run.Timeout }))
	add("max-cost", "run.max_cost", "USD", "start no trial once the run has cost this much", one(parseNumber, func(c *Config) *float64 { return &c.Run.MaxCost }))
	add("max-errors-in-a-row", "run.max_errors_in_a_row", "N", "errors in a row of one agent that stop the run; 0 never stops (default 5)", one(whole[int], func(c *Config) *int { return &c.Run.MaxErrorsInRow }))
	return f
}

// Load reads the file and applies the flags that were given.
func (f *Flags) Load() (*Config, error) {
	c, err := read(f.file)
	if err != nil {
		return nil, err
	}
	for _, fl := range f.flags {
		if len(fl.given) == 0 {
			continue
		}
		if err := fl.apply(c, fl.given); err != nil {
			return nil, fmt.Errorf("--%s: %w", fl.name, err)
		}
		if fl.key != "" {
			c.flags[fl.key] = fl.name
		}
	}
	for _, key := range []string{"benchmark.suite", "benchmark.count", "benchmark.seed", "benchmark.topology", "benchmark.catalogue"} {
		if c.flags[key] != "" && c.Benchmark.Dataset != "" {
			return nil, c.Errorf(key, "applies to a generated suite, not to the dataset %s (use --limit or --scenario-filter to run part of it)", c.Benchmark.Dataset)
		}
	}
	return c, c.Validate()
}

// Args returns the flags that were given, but for --output, as arguments.
func (f *Flags) Args() []string {
	var args []string
	if f.file != "" {
		args = append(args, "--config", f.file)
	}
	for _, fl := range f.flags {
		for _, value := range fl.given {
			if fl.kind == "bool" {
				args = append(args, "--"+fl.name+"="+value)
			} else if fl.name != "output" {
				args = append(args, "--"+fl.name, value)
			}
		}
	}
	return args
}

// setDataset drops the file's selection, which was made for other cases.
func setDataset(c *Config, given []string) error {
	c.Benchmark = Benchmark{Dataset: given[len(given)-1], NoiseLevels: c.Benchmark.NoiseLevels, MissingData: c.Benchmark.MissingData}
	return nil
}

func setPreset(c *Config, given []string) error {
	c.Sweep.Preset = given[len(given)-1]
	c.applyPreset()
	return nil
}

// setAdapters takes commas between built-in names and Python files only: a command may hold one.
func setAdapters(c *Config, given []string) error {
	for _, adapter := range given {
		names := Split(adapter)
		other := func(s string) bool { return !builtInName.MatchString(s) && !strings.HasSuffix(s, ".py") }
		if len(names) == 0 || strings.Contains(adapter, ":") || slices.ContainsFunc(names, other) {
			names = List{adapter}
		}
		c.adapters = append(c.adapters, names...)
	}
	return nil
}

// setGraders names a grader after its file, unless it is given a name.
func setGraders(c *Config, given []string) error {
	if c.Evaluation.Graders == nil {
		c.Evaluation.Graders = map[string]string{}
	}
	for _, grader := range given {
		name, form, named := strings.Cut(grader, "=")
		if !named || strings.Contains(name, ":") {
			name, form = strings.ReplaceAll(fold(defaultName(grader)), "-", "_"), grader
		}
		c.Evaluation.Graders[name] = form
	}
	return nil
}

func setObservation(c *Config, given []string) error {
	c.override.Observation = given[len(given)-1]
	if mode := fold(c.override.Observation); slices.Contains(observations, mode) {
		c.Evaluation.Observation = mode
	}
	return nil
}

// setOptions reads a value as YAML if it is a number, a boolean or in brackets.
func setOptions(c *Config, given []string) error {
	c.override.Options = map[string]any{}
	for _, option := range given {
		key, spelled, found := strings.Cut(option, "=")
		if !found || key == "" {
			return errors.New("want KEY=VALUE")
		}
		var value any
		err := yaml.Unmarshal([]byte(spelled), &value)
		switch value.(type) {
		case int, float64, bool:
		default:
			if err != nil || !strings.ContainsAny(cmp.Or(spelled, " ")[:1], "[{") {
				value = spelled
			}
		}
		c.override.Options[key] = value
	}
	if _, set := c.override.Options["strategy"]; set && c.flags["sweep.strategies"] == "" {
		c.Sweep.Strategies = nil
	}
	return nil
}
