// Package stack reads the file that says under which names and labels a simulated
// case is served. The default, stack.yaml, explains the format.
package stack

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// DefaultFile is the text of the default stack.
//
//go:embed stack.yaml
var DefaultFile string

const maxFile = 1 << 20

// A Stack is read-only once it is loaded.
type Stack struct {
	// Labels go on the bundle's own series and on alerts.
	Labels Labels `yaml:"labels"`
	// Streams go on logs, and Resources on spans.
	Streams   Labels `yaml:"streams"`
	Resources Labels `yaml:"resources"`
	// Alerts holds the expression of a rule, by the name of the series that it watches.
	Alerts  map[string]string `yaml:"alerts"`
	Metrics []Group           `yaml:"metrics"`
}

// The subjects whose series count requests: those that a node serves, and those
// that it makes of one peer.
const (
	Requests = "requests"
	Calls    = "calls"
)

// A Group is series that each subject of a sort has.
type Group struct {
	For    string            `yaml:"for"`
	Kinds  []schema.NodeKind `yaml:"kinds"`
	Labels Labels            `yaml:"labels"`
	Series []Rule            `yaml:"series"`
}

// A Rule makes series of one name. It has one of Value, Rate, Count and Histogram.
type Rule struct {
	Name   string `yaml:"name"`
	Labels Labels `yaml:"labels"`
	// Each repeats the series for every value of each of these labels.
	Each map[string][]string `yaml:"each"`

	Value string `yaml:"value"`
	Rate  string `yaml:"rate"`
	// Count is "all" or "failed".
	Count string `yaml:"count"`
	// Histogram is the unit, "s" or "ms", which Buckets are in too.
	Histogram string    `yaml:"histogram"`
	Buckets   []float64 `yaml:"buckets"`
	// AtCallee takes the durations of calls from all that the callee serves.
	AtCallee bool `yaml:"at_callee"`

	// Formula is Value or Rate, parsed.
	Formula Formula `yaml:"-"`
}

// Labels maps names to text with fields in braces.
type Labels map[string]string

var placeholder = regexp.MustCompile(`\{([a-z_]+)\}`)

// Expand fills in the fields of a text. It is empty if any of them is.
func Expand(template string, fields map[string]string) string {
	if !strings.Contains(template, "{") {
		return template
	}
	complete := true
	filled := placeholder.ReplaceAllStringFunc(template, func(field string) string {
		value := fields[strings.Trim(field, "{}")]
		complete = complete && value != ""
		return value
	})
	if !complete {
		return ""
	}
	return filled
}

// Expand returns the labels that have a value.
func (l Labels) Expand(fields map[string]string) map[string]string {
	set := make(map[string]string, len(l))
	for name, template := range l {
		if value := Expand(template, fields); value != "" {
			set[name] = value
		}
	}
	return set
}

// LabelsOf returns the labels of each series that a rule of the group makes for one subject.
func (g Group) LabelsOf(r Rule) []Labels {
	all := []Labels{{}}
	maps.Copy(all[0], g.Labels)
	maps.Copy(all[0], r.Labels)
	for _, name := range slices.Sorted(maps.Keys(r.Each)) {
		var more []Labels
		for _, set := range all {
			for _, value := range r.Each[name] {
				one := maps.Clone(set)
				one[name] = value
				more = append(more, one)
			}
		}
		all = more
	}
	return all
}

// Default returns the stack of kube-prometheus-stack, the OpenTelemetry Collector,
// Loki and Tempo.
var Default = sync.OnceValue(func() *Stack {
	s, err := Parse("stack.yaml", []byte(DefaultFile))
	if err != nil {
		panic(err)
	}
	return s
})

// Load reads a user's stack, or with no path returns the default.
func Load(path string) (*Stack, error) {
	if path == "" {
		return Default(), nil
	}
	data, err := text.ReadFile(path, maxFile)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the stack in a file of this name.
func Parse(name string, data []byte) (*Stack, error) {
	s := &Stack{}
	file, err := text.DecodeYAML(name, data, s)
	if err != nil {
		return nil, err
	}
	if err := (checker{file}).stack(s); err != nil {
		return nil, err
	}
	return s, nil
}
