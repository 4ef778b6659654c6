// Package suite decides which cases make a dataset, and generates, caches and
// audits it.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Recipe says which cases to generate. Case i depends only on i and on the
// fields from Suite to Frozen. An empty list, or "all", selects everything.
type Recipe struct {
	// Count is DefaultCount if 0, or one case for each of Scenarios.
	Count int `json:"count"`
	// Of Shards parts, only part Shard, counted from 0, is made.
	Shard  int `json:"shard,omitempty"`
	Shards int `json:"shards,omitempty"`

	// Suite is one of Names. Once resolved, it is empty for Classic.
	Suite        string   `json:"suite,omitempty"`
	Seed         int64    `json:"seed"`
	Types        []string `json:"types,omitempty"`
	Difficulties []string `json:"difficulties,omitempty"`
	// Kinds and Scenarios are names or patterns. Named scenarios are made only if
	// asked for, and "core" stands for the first 25. Either leaves out the pages
	// with no fault and the double causes.
	Kinds     []string `json:"kinds,omitempty"`
	Scenarios []string `json:"scenarios,omitempty"`
	// Topologies are names or files, and Catalogue a file of more fault kinds.
	Topologies []string         `json:"topologies,omitempty"`
	Catalogue  string           `json:"catalogue,omitempty"`
	Frozen     schema.Condition `json:"frozen,omitzero"`
}

// The usual seed and size of a suite, and the largest size.
const (
	DefaultSeed  = 1
	DefaultCount = 96
	MaxCount     = 100_000
)

// The suites. Classic is the default.
const (
	Classic    = scenario.Classic
	Production = scenario.Production
)

// Names lists the suites.
var Names = []string{Classic, Production}

// DefaultTopologies are those that a suite mixes unless told otherwise.
var DefaultTopologies = []string{"mini", "shop", "booking", "random"}

// among returns the names, in their own order, that the patterns match.
func among(what string, names, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return names, nil
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, matcher(pattern)) {
			want := text.Or(names)
			if len(names) > 8 {
				want = "one that `rcabench list " + strings.TrimPrefix(what, "fault ") + "s` shows"
			}
			return nil, fmt.Errorf("unknown %s %q (want %s)", what, pattern, want)
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return matcher(pattern)(name) })
	}), nil
}

func matcher(pattern string) func(string) bool {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	return func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == "all"
	}
}

func kindNames(kinds []*scenario.Kind) []string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func scenarioNames(c *scenario.Catalogue, coreOnly bool) []string {
	var names []string
	for _, n := range c.Scenarios {
		if n.Core || !coreOnly {
			names = append(names, n.Name)
		}
	}
	return names
}

// Select replaces the recipe's selection with the terms of a filter that are types,
// difficulties, fault kinds or named scenarios, and returns the other terms. A
// pattern that matches both kinds and scenarios selects the scenarios.
func Select(r Recipe, terms []string) (Recipe, []string, error) {
	c, err := scenario.ReadCatalogue(r.Catalogue)
	if err != nil || len(terms) == 0 {
		return r, nil, err
	}
	kinds, err := Kinds(r.Suite, c)
	if err != nil {
		return r, nil, err
	}
	isFamily := func(term string) bool {
		return slices.ContainsFunc(kinds, func(k *scenario.Kind) bool { return k.Family != "" && strings.EqualFold(k.Family, term) })
	}
	hasScenarios := !strings.EqualFold(strings.TrimSpace(r.Suite), Production)
	r.Types, r.Difficulties, r.Kinds, r.Scenarios = nil, nil, nil, nil
	var rest []string
	for _, term := range terms {
		list := &rest
		switch matches := matcher(term); {
		case slices.ContainsFunc(scenario.Types, matches):
			list = &r.Types
		case slices.ContainsFunc(scenario.Levels, matches):
			list = &r.Difficulties
		case hasScenarios && slices.ContainsFunc(append(scenarioNames(c, false), core), matches):
			list = &r.Scenarios
		case slices.ContainsFunc(kindNames(kinds), matches), isFamily(term):
			list = &r.Kinds
		}
		*list = append(*list, term)
	}
	return r, rest, nil
}

const core = "core"

// resolved spells out the recipe's patterns and defaults.
func (r Recipe) resolved(c *scenario.Catalogue) (Recipe, error) {
	switch strings.ToLower(strings.TrimSpace(r.Suite)) {
	case "", Classic:
		r.Suite = ""
	case Production:
		r.Suite = Production
		if len(r.Scenarios) > 0 {
			return r, errors.New("named scenarios belong to the classic suite: leave out either them or the suite")
		}
	default:
		return r, fmt.Errorf("unknown suite %q (want %s)", r.Suite, text.Or(Names))
	}
	var errs [5]error
	r.Types, errs[0] = among("scenario type", scenario.Types, r.Types)
	r.Difficulties, errs[1] = among("difficulty", scenario.Levels, r.Difficulties)
	if len(r.Kinds) > 0 {
		r.Kinds, errs[2] = r.resolvedKinds(c)
	}
	if slices.Contains(r.Scenarios, core) {
		r.Scenarios = append(slices.DeleteFunc(slices.Clone(r.Scenarios), func(s string) bool { return s == core }), scenarioNames(c, true)...)
	}
	if asked := r.Scenarios; len(asked) > 0 {
		r.Scenarios, errs[3] = among("scenario", scenarioNames(c, false), asked)
		r.Scenarios = slices.DeleteFunc(r.Scenarios, func(name string) bool {
			return c.Scenario(name).Topology != scenario.NamedTopology &&
				!slices.ContainsFunc(asked, func(pattern string) bool { return matcher(pattern)(name) && !matcher(pattern)("") })
		})
	}
	errs[4] = r.Frozen.Validate()
	switch err := errors.Join(errs[:]...); {
	case err != nil:
		return r, err
	case r.Count < 0 || r.Count > MaxCount:
		return r, fmt.Errorf("a count of %d is out of range (want 1 to %d)", r.Count, MaxCount)
	case r.Shard < 0 || r.Shard >= max(r.Shards, 1):
		return r, fmt.Errorf("there is no shard %d of %d", r.Shard+1, r.Shards)
	case len(r.Scenarios) == 0:
		r.Count = cmp.Or(r.Count, DefaultCount)
		if len(r.Topologies) == 0 || slices.Equal(r.Topologies, []string{"all"}) {
			r.Topologies = r.usualTopologies(c)
		}
		return r, nil
	}
	r.Scenarios = slices.DeleteFunc(r.Scenarios, func(name string) bool {
		n := c.Scenario(name)
		return !slices.Contains(r.Types, n.Type()) || !slices.Contains(r.Difficulties, n.Level) || len(r.Kinds) > 0 && !slices.Contains(r.Kinds, n.Kind)
	})
	if len(r.Scenarios) == 0 {
		return r, errors.New("none of the named scenarios has the type, difficulty and fault kind asked for: see `rcabench list scenarios`")
	}
	var used []string
	for _, name := range r.Scenarios {
		topology := c.Scenario(name).Topology
		if len(r.Topologies) > 0 && !slices.Contains(r.Topologies, topology) {
			return r, fmt.Errorf("named scenarios run on the topology %s, not on %s", topology, text.Or(r.Topologies))
		}
		if !slices.Contains(used, topology) {
			used = append(used, topology)
		}
	}
	r.Count, r.Topologies = cmp.Or(r.Count, len(r.Scenarios)), used
	return r, nil
}

func (r Recipe) usualTopologies(c *scenario.Catalogue) []string {
	if r.Suite == Production {
		return slices.Clone(production.Topologies)
	}
	topologies := slices.Clone(DefaultTopologies)
	// A kind that is asked for brings the topology that was built for it.
	for _, n := range c.Scenarios {
		if slices.Contains(r.Kinds, n.Kind) && !slices.Contains(topologies, n.Topology) {
			topologies = append(topologies, n.Topology)
		}
	}
	return topologies
}

// resolvedKinds spells out the patterns of kinds. In the production suite, a family
// stands for its kinds.
func (r Recipe) resolvedKinds(c *scenario.Catalogue) ([]string, error) {
	kinds, err := Kinds(r.Suite, c)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, pattern := range r.Kinds {
		ofFamily := slices.DeleteFunc(slices.Clone(kinds), func(k *scenario.Kind) bool { return k.Family != strings.ToLower(pattern) })
		if len(ofFamily) == 0 {
			patterns = append(patterns, pattern)
		}
		patterns = append(patterns, kindNames(ofFamily)...)
	}
	names, err := among("fault kind", kindNames(kinds), patterns)
	if err != nil && r.Suite != Production {
		r.Suite = Production
		if _, elsewhere := r.resolvedKinds(c); elsewhere == nil {
			return nil, fmt.Errorf("%w: the production suite has it", err)
		}
	}
	return names, err
}

// Kinds returns the fault kinds that a suite can make.
func Kinds(suite string, c *scenario.Catalogue) ([]*scenario.Kind, error) {
	if !strings.EqualFold(strings.TrimSpace(suite), Production) {
		return c.Kinds, nil
	}
	own, err := production.NewCatalogue(c)
	if err != nil {
		return nil, err
	}
	return own.Kinds, nil
}
