// Package config reads eval_config.yaml and the flags that override it.
//
// Every key is optional. A key or value that is not understood is an error that
// says where it stands and what would work, never a silent default.
package config

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// DefaultFile is read when no file is named, and DefaultOutput is the results
// folder when none is.
const (
	DefaultFile   = "eval_config.yaml"
	DefaultOutput = "results"
)

const maxFileBytes = 1 << 20

// A Config is a whole configuration. The doc tags describe the keys to editors.
type Config struct {
	Benchmark  Benchmark        `yaml:"benchmark" doc:"Which cases to run, and how far to degrade them"`
	Evaluation Evaluation       `yaml:"evaluation" doc:"How to score"`
	Agent      Agent            `yaml:"agent" doc:"The agent, and the defaults of those under agents"`
	Agents     []Entry          `yaml:"agents" doc:"Several agents to compare: each an adapter, or the keys of agent"`
	Sweep      Sweep            `yaml:"sweep" doc:"Variants of the agents that call a model"`
	Prices     map[string]Price `yaml:"prices" doc:"US dollars per million tokens, by the name of an agent or a model"`
	Run        Run              `yaml:"run" doc:"Where results go, and the bounds of a run"`
	Check      Check            `yaml:"check" doc:"The gate that rcabench check applies"`

	// File is the file that was read, if any.
	File string `yaml:"-"`

	doc *text.YAML
	// flags maps a key to the flag that set it.
	flags map[string]string
	// adapters and override are the flags that apply to every agent.
	adapters []string
	override Agent
}

// Benchmark selects the cases.
type Benchmark struct {
	Suite        string  `yaml:"suite" doc:"The suite to generate: classic or production"`
	Types        List    `yaml:"scenario_type" doc:"microservice, container, network, storage or all"`
	Difficulties List    `yaml:"difficulty" doc:"easy, medium, hard or all"`
	Kinds        List    `yaml:"fault_kind" doc:"Fault kinds"`
	Scenarios    List    `yaml:"scenario" doc:"Named scenarios"`
	Dataset      string  `yaml:"dataset" doc:"A dataset's folder; without it, a suite is generated and cached"`
	Count        int     `yaml:"count" doc:"How many cases to generate"`
	Seed         int64   `yaml:"seed" doc:"The seed of the generated suite"`
	Topologies   List    `yaml:"topology" doc:"Built-in topologies or YAML files to generate on"`
	Catalogue    string  `yaml:"catalogue" doc:"A YAML file of your own fault kinds"`
	Limit        int     `yaml:"limit" doc:"Run only this many cases, spread over types and difficulties"`
	NoiseLevels  Numbers `yaml:"noise_level" doc:"0 to 1, or a list to sweep"`
	MissingData  Numbers `yaml:"missing_data_ratio" doc:"0 to 1, or a list to sweep"`
}

// Evaluation says how trials are played and scored.
type Evaluation struct {
	Mode        string            `yaml:"mode" doc:"diagnose, remediate or triage"`
	Metrics     List              `yaml:"metrics" doc:"The metrics that reports show"`
	HopRange    int               `yaml:"acceptable_answer_range" doc:"The hops within which hop_accuracy accepts an answer"`
	Repeats     int               `yaml:"repeats" doc:"Trials of each agent on each case"`
	Observation string            `yaml:"observation" doc:"interactive or full, for agents that declare neither"`
	Graders     map[string]string `yaml:"graders" doc:"Metrics of your own, by name: each FILE.py or exec:COMMAND"`
}

// Sweep multiplies the agents that call a model.
type Sweep struct {
	Preset     string `yaml:"preset" doc:"quick or paper: sets strategies, cases and repeats"`
	Strategies List   `yaml:"strategies" doc:"Strategies of the llm agent"`
	Models     List   `yaml:"models" doc:"Models, each in place of agent.model"`
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input  *float64 `yaml:"input" doc:"Per million input tokens"`
	Output *float64 `yaml:"output" doc:"Per million output tokens"`
	Cached *float64 `yaml:"cached" doc:"Per million input tokens that are read from the provider's cache; input if left out"`
}

// Run bounds a run.
type Run struct {
	Output         string   `yaml:"output" doc:"The results folder"`
	Concurrency    int      `yaml:"concurrency" doc:"Trials at once"`
	RateLimit      float64  `yaml:"rate_limit" doc:"Trials started per minute"`
	Timeout        Duration `yaml:"timeout" doc:"Time limit of a trial, such as 90s or 10m; 0 for none"`
	MaxCost        float64  `yaml:"max_cost" doc:"US dollars after which no trial starts"`
	MaxErrorsInRow int      `yaml:"max_errors_in_a_row" doc:"Errors in a row of one agent that stop the run; 0 never stops"`
}

// Check is the gate. The check command validates its names.
type Check struct {
	Min             map[string]float64 `yaml:"min" doc:"Least values, by metric or metric/slice"`
	Max             map[string]float64 `yaml:"max" doc:"Greatest values, by metric or metric/slice"`
	Bound           bool               `yaml:"bound" doc:"Gate on the interval's bound, not the estimate"`
	Agents          List               `yaml:"agents" doc:"The agents to gate"`
	Baseline        string             `yaml:"baseline" doc:"A results folder to compare with"`
	Compare         List               `yaml:"compare" doc:"Further metrics, slices or dimensions to compare with the baseline"`
	MaxDrop         *float64           `yaml:"max_drop" doc:"The drop from the baseline that must be ruled out"`
	AllowUnscored   float64            `yaml:"allow_unscored" doc:"The share of each figure's trials that may be unscored"`
	AllowFewerCases bool               `yaml:"allow_fewer_cases" doc:"Give a verdict although cases of the baseline are left out"`
}

// Output returns the results folder.
func (c *Config) Output() string {
	if c.Run.Output == "" {
		return DefaultOutput
	}
	return c.Run.Output
}

// Python returns the interpreter that was chosen for all the agents, if any.
func (c *Config) Python() string { return cmp.Or(c.override.Python, c.Agent.Python) }

// Clone returns a copy that a run may change.
func (c *Config) Clone() *Config {
	own := *c
	own.Agents, own.Evaluation.Metrics = slices.Clone(c.Agents), slices.Clone(c.Evaluation.Metrics)
	own.Benchmark.Types, own.Benchmark.Difficulties = slices.Clone(c.Benchmark.Types), slices.Clone(c.Benchmark.Difficulties)
	return &own
}

// Mode returns the task that the trials set.
func (c *Config) Mode() schema.Mode { return cmp.Or(schema.Mode(c.Evaluation.Mode), schema.Diagnose) }

// Default is the configuration without a file or a flag.
func Default() *Config {
	return &Config{
		Benchmark:  Benchmark{Seed: suite.DefaultSeed},
		Evaluation: Evaluation{HopRange: 2, Repeats: 1},
		Run:        Run{Timeout: Duration(10 * time.Minute), MaxErrorsInRow: 5},
		flags:      map[string]string{},
	}
}

// Load reads a configuration. An empty path means DefaultFile, if there is one.
func Load(path string) (*Config, error) {
	c, err := read(path)
	if err != nil {
		return nil, err
	}
	return c, c.Validate()
}

func read(path string) (*Config, error) {
	name := path
	if name == "" {
		name = DefaultFile
	}
	data, err := text.ReadFile(name, maxFileBytes)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err == nil {
		err = cmp.Or(text.CheckPasted(name, data), checkShape(name, data))
	}
	if err != nil {
		return nil, err
	}
	c := Default()
	if c.doc, err = text.DecodeYAML(name, data, c); err != nil {
		return nil, err
	}
	c.File = name
	if c.applyPreset() {
		// The file's own keys win over its preset.
		_, err = text.DecodeYAML(name, data, c)
	}
	return c, err
}

type preset struct {
	strategies     List
	cases, repeats int
}

var presets = map[string]preset{
	"quick": {List{"prompting"}, 12, 1},
	"paper": {List{"prompting", "react", "tools"}, 240, 3},
}

func (c *Config) applyPreset() bool {
	p, known := presets[fold(c.Sweep.Preset)]
	if known {
		c.Sweep.Strategies, c.Evaluation.Repeats = p.strategies, p.repeats
		if c.Benchmark.Dataset == "" {
			c.Benchmark.Count = p.cases
		} else {
			c.Benchmark.Limit = p.cases
		}
	}
	return known
}
