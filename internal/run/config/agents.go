package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/agents"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

const (
	llmBased             = "llm_based"
	defaultRounds Rounds = 10
	// LLM is the adapter of the built-in agent that calls a model.
	LLM = "llm"
	// stratus takes options though it calls no model, and stratusLLM calls one.
	stratus, stratusLLM = "stratus", "stratus-llm"
)

// defaultAdapters run when the configuration names no agent.
var defaultAdapters = map[schema.Mode][]string{
	schema.Diagnose:  {"random", "alert", "baro", "tracewalk", "oracle"},
	schema.Remediate: {"random", "restart-all", stratus, "scripted"},
	schema.Triage:    {"random", "scripted"},
}

// An Agent is the settings of one agent.
type Agent struct {
	Name        string         `yaml:"name" doc:"Its name in reports"`
	Type        string         `yaml:"type" doc:"llm_based: without an adapter, the built-in llm agent"`
	Adapter     string         `yaml:"adapter" doc:"A built-in name, FILE.py, exec:COMMAND, mcp:COMMAND, cli:COMMAND or a URL"`
	Model       string         `yaml:"model" doc:"The model's name"`
	Endpoint    string         `yaml:"api_endpoint" doc:"An OpenAI-compatible URL"`
	MaxRounds   *Rounds        `yaml:"max_interaction_rounds" doc:"The supplements that it may ask for, or unlimited"`
	Observation string         `yaml:"observation" doc:"interactive or full"`
	Replay      *bool          `yaml:"replay" doc:"Serve each case through the APIs of monitoring tools and Kubernetes"`
	Stack       string         `yaml:"stack" doc:"A file of the names and labels that replay serves"`
	Guard       string         `yaml:"guard" doc:"tnr or none, in the mode remediate"`
	Options     map[string]any `yaml:"options" doc:"Handed to the agent"`
	Python      string         `yaml:"python" doc:"The interpreter of a Python adapter"`
	Watch       List           `yaml:"watch" doc:"Globs of further files whose change makes it another agent"`

	// Key is where its adapter was set, for Config.Errorf.
	Key string `yaml:"-"`
}

// An Entry is an item of the list of agents: an adapter, or an agent's keys.
type Entry Agent

// UnmarshalYAML implements yaml.Unmarshaler.
func (e *Entry) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&e.Adapter)
	}
	return n.Decode((*Agent)(e))
}

var builtInName = regexp.MustCompile(`^[\w-]+$`)

// Paid reports whether the agent may call a model: it is a built-in one that does, or
// the user's own.
func (a Agent) Paid() bool { return a.hasStrategy() || !builtInName.MatchString(a.Adapter) }

// Rounds returns the budget of an agent of a lineup.
func (a Agent) Rounds() int { return int(*a.MaxRounds) }

func (a Agent) hasStrategy() bool { return a.Adapter == LLM || a.Adapter == stratusLLM }

// over returns a, with what it leaves unset taken from base.
func (a Agent) over(base Agent) Agent {
	if a.Adapter == "" && a.Type == llmBased {
		a.Adapter = LLM
	}
	a.Adapter = strings.TrimSpace(cmp.Or(a.Adapter, base.Adapter))
	if builtInName.MatchString(a.Adapter) {
		a.Adapter = fold(a.Adapter)
	}
	a.MaxRounds, a.Guard = cmp.Or(a.MaxRounds, base.MaxRounds), cmp.Or(a.Guard, base.Guard)
	if !a.Paid() {
		return a
	}
	a.Observation = cmp.Or(a.Observation, base.Observation)
	a.Replay = cmp.Or(a.Replay, base.Replay)
	a.Stack = cmp.Or(a.Stack, base.Stack)
	a.Model = cmp.Or(a.Model, base.Model)
	a.Endpoint = cmp.Or(a.Endpoint, base.Endpoint)
	a.Python = cmp.Or(a.Python, base.Python)
	a.Watch = slices.Concat(base.Watch, a.Watch)
	options := map[string]any{}
	maps.Copy(options, base.Options)
	maps.Copy(options, a.Options)
	a.Options = options
	return a
}

// Lineup returns the agents of the run, each with a name of its own and with
// flags, sweeps, the OPENAI_ variables and defaults applied.
func (c *Config) Lineup() ([]Agent, error) {
	var lineup []Agent
	for _, a := range c.chosen() {
		if a.Adapter == "" {
			return nil, c.Errorf(a.Key, "this agent has no adapter (want a built-in name, %s)", transport.Forms)
		}
		flags := c.override
		flags.Adapter, flags.Key, flags.Name = a.Adapter, a.Key, cmp.Or(flags.Name, a.Name, defaultName(a.Adapter))
		if !a.Paid() {
			flags.Endpoint, flags.Python, flags.Options, flags.Observation = "", "", a.Options, a.Observation
		}
		for _, key := range []string{"retry", "undo"} {
			if value, set := c.override.Options[key]; set && a.Adapter == stratus {
				own := map[string]any{}
				maps.Copy(own, flags.Options)
				own[key], flags.Options = value, own
			}
		}
		a = flags.over(a).over(Agent{Model: os.Getenv("OPENAI_MODEL"), Endpoint: os.Getenv("OPENAI_BASE_URL"), MaxRounds: new(defaultRounds)})
		if a.Guard == noGuard || c.Mode() != schema.Remediate {
			a.Guard = ""
		}
		if a.Replay == nil && strings.HasPrefix(fold(a.Adapter), "cli:") {
			a.Replay = new(true) // It has no other way to the telemetry.
		}
		if a.Replay == nil && a.Stack != "" && a.Paid() {
			a.Replay = new(true)
		}
		if c.Mode() != schema.Diagnose {
			a.Replay = nil
		}
		lineup = append(lineup, c.variants(a)...)
		if len(lineup) > maxAgents {
			return nil, c.Errorf("agents", "more than the limit of %d agents", maxAgents)
		}
	}
	if key := "sweep.strategies"; c.flags[key] != "" && !slices.ContainsFunc(lineup, Agent.hasStrategy) {
		return nil, c.Errorf(key, "applies to the agent llm, which is not in this run (add --adapter llm)")
	}
	return lineup, c.nameApart(lineup)
}

// Guest returns the one agent of a run whose agent rcabench does not start. It
// takes its name and model from the flags alone, since the file's describe
// another agent.
func (c *Config) Guest(adapter, name string) Agent {
	a := Agent{Adapter: adapter, Name: cmp.Or(c.override.Name, name), MaxRounds: cmp.Or(c.override.MaxRounds, c.Agent.MaxRounds, new(defaultRounds))}
	if guard := cmp.Or(c.override.Guard, c.Agent.Guard); guard != noGuard && c.Mode() == schema.Remediate {
		a.Guard = guard
	}
	if c.flags["sweep.models"] != "" {
		a.Model = strings.Join(c.Sweep.Models, ",")
	}
	return a
}

// chosen returns the agents that the file and --adapter name.
func (c *Config) chosen() []Agent {
	base := c.Agent.over(Agent{Adapter: c.Agent.Adapter})
	base.Key = "agent.adapter"
	var listed []Agent
	inherited := false
	for i, e := range c.Agents {
		a := Agent(e).over(base)
		a.Key = "agents." + strconv.Itoa(i)
		listed = append(listed, a)
		inherited = inherited || a.Adapter == base.Adapter
	}
	if base.Adapter != "" && !inherited {
		listed = slices.Insert(listed, 0, base)
	}
	adapters := c.adapters
	if len(adapters) == 0 {
		if len(listed) > 0 {
			return c.inMode(listed, base)
		}
		adapters = defaultAdapters[c.Mode()]
		if base.Model != "" || len(c.Sweep.Models) > 0 {
			adapters = []string{LLM}
		}
	}
	var chosen []Agent
	for _, adapter := range adapters {
		before := len(chosen)
		for _, a := range listed {
			if a.Name == adapter || a.Adapter == adapter {
				chosen = append(chosen, a)
			}
		}
		if len(chosen) == before {
			chosen = append(chosen, Agent{Adapter: adapter}.over(base))
		}
	}
	return chosen
}

// inMode lets one file serve every mode: if it lists built-in agents of another,
// this mode's usual ones take their place.
func (c *Config) inMode(listed []Agent, base Agent) []Agent {
	kept := slices.DeleteFunc(slices.Clone(listed), func(a Agent) bool {
		info, builtIn := agents.Lookup(a.Adapter)
		return builtIn && !slices.Contains(info.Modes(), c.Mode())
	})
	if len(kept) == len(listed) {
		return listed
	}
	for _, adapter := range defaultAdapters[c.Mode()] {
		if !slices.ContainsFunc(kept, func(a Agent) bool { return a.Adapter == adapter }) {
			kept = append(kept, Agent{Adapter: adapter}.over(base))
		}
	}
	return kept
}

// variants returns an agent once for each model and strategy of the sweep.
func (c *Config) variants(a Agent) []Agent {
	if !a.Paid() {
		return []Agent{a}
	}
	models, strategies := c.Sweep.Models, c.Sweep.Strategies
	if len(models) == 0 {
		models = List{a.Model}
	}
	if len(strategies) == 0 || !a.hasStrategy() {
		strategies = List{""}
	}
	var all []Agent
	for _, model := range models {
		for _, strategy := range strategies {
			v := a
			v.Model, v.Options = model, maps.Clone(a.Options)
			if len(models) > 1 {
				v.Name += "/" + model
			}
			if strategy != "" {
				v.Options["strategy"] = fold(strategy)
			}
			if len(strategies) > 1 {
				v.Name += "/" + fold(strategy)
			}
			if all = append(all, v); len(all) > maxAgents {
				return all
			}
		}
	}
	return all
}

// defaultName leaves out arguments and queries, which may hold a secret.
func defaultName(adapter string) string {
	stem := func(path string) string {
		return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	kind, command, _ := strings.Cut(adapter, ":")
	switch kind {
	case "http", "https":
		if u, err := url.Parse(adapter); err == nil {
			return u.Hostname()
		}
		return kind
	case "exec", "mcp", "cli":
		// In "python agent.py", the file says more than the program.
		name := kind
		for i, word := range strings.Fields(command) {
			word = strings.Trim(word, `"'`)
			if _, err := os.Stat(word); i == 0 || err == nil && stem(word) != "" {
				if name = cmp.Or(stem(word), kind); err == nil && !filepath.IsAbs(word) {
					break
				}
			}
		}
		return name
	}
	return stem(adapter)
}

// nameApart tells agents of one name apart by their models, else by their
// files, else by a number.
func (c *Config) nameApart(lineup []Agent) error {
	if c.override.Name != "" && len(c.chosen()) > 1 {
		return c.Errorf("override.name", "there are %d agents to name (want one --adapter)", len(c.chosen()))
	}
	for _, rename := range []func(a Agent, nth int) string{
		func(a Agent, _ int) string { return strings.TrimSuffix(a.Name+"/"+a.Model, "/") },
		func(a Agent, _ int) string {
			if strings.HasSuffix(a.Adapter, ".py") && !strings.Contains(a.Adapter, ":") {
				return filepath.ToSlash(filepath.Clean(a.Adapter))
			}
			return a.Name
		},
		func(a Agent, nth int) string { return fmt.Sprintf("%s#%d", a.Name, nth) },
	} {
		groups := map[string][]int{}
		for i, a := range lineup {
			groups[a.Name] = append(groups[a.Name], i)
		}
		for _, group := range groups {
			names := make([]string, len(group))
			for n, i := range group {
				names[n] = rename(lineup[i], n+1)
			}
			if len(slices.Compact(slices.Clone(names))) > 1 {
				for n, i := range group {
					lineup[i].Name = names[n]
				}
			}
		}
	}
	for i, a := range lineup {
		if slices.ContainsFunc(lineup[:i], func(b Agent) bool { return b.Name == a.Name }) {
			return c.Errorf(a.Key, "two agents are named %q (want a name of its own for each)", a.Name)
		}
	}
	return nil
}

// PriceOf returns the price set for an agent's name, else for its model.
func (c *Config) PriceOf(a Agent) (Price, bool) {
	for _, name := range []string{a.Name, a.Model} {
		if p, set := c.Prices[name]; set {
			return p, true
		}
	}
	return Price{}, false
}
