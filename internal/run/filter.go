package run

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/scenario"
)

// A filter selects among the cases of a dataset. Terms of one sort are
// alternatives, and terms of different sorts must all hold.
type filter struct {
	// terms each match a type, a difficulty, or else a name: a fault kind, a
	// scenario or a case id, perhaps with wildcards.
	terms []string
	// hint follows the error of a term that matches nothing.
	hint string
}

func (c *chooser) datasetFilter() filter {
	if len(c.Filter) > 0 {
		return filter{terms: c.Filter}
	}
	b := c.Config.Benchmark
	return filter{
		terms: slices.Concat(b.Types, b.Difficulties, b.Kinds, b.Scenarios),
		hint:  "; --scenario-filter all runs every case",
	}
}

func (f filter) String() string { return strings.Join(slices.Sorted(slices.Values(f.terms)), ",") }

// An id may be cut short, as a commit's is, down to this length.
const shortestID = 6

// match returns the sort of a term, and whether it holds for c.
func match(term string, c candidate) (sort string, ok bool) {
	term = strings.ToLower(term)
	switch {
	case term == "all":
		return term, true
	case slices.Contains(scenario.Types, term):
		return "type", c.kind == term
	case slices.Contains(scenario.Levels, term):
		return "difficulty", c.difficulty == term
	}
	return "name", len(term) >= shortestID && strings.HasPrefix(c.ID, term) ||
		slices.ContainsFunc(append([]string{c.ID, c.scenario}, c.faultKinds...), func(name string) bool {
			matched, _ := path.Match(term, strings.ToLower(name))
			return matched && name != ""
		})
}

// apply refuses a term that matches nothing, unless the cases are only a shard.
func (f filter) apply(all []candidate, origin string, isShard bool) ([]candidate, error) {
	used := map[string]bool{}
	chosen := slices.DeleteFunc(all, func(c candidate) bool {
		holds := map[string]bool{}
		for _, term := range f.terms {
			sort, ok := match(term, c)
			holds[sort], used[term] = holds[sort] || ok, used[term] || ok
		}
		for _, ok := range holds {
			if !ok {
				return true
			}
		}
		return false
	})
	if isShard {
		return chosen, nil
	}
	for _, term := range f.terms {
		if !used[term] {
			return nil, fmt.Errorf("%q matches no case of %s (want a type, a difficulty, a fault kind, a scenario pattern or a case id that it has)%s", term, origin, f.hint)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no case of %s matches all of %s%s", origin, f, f.hint)
	}
	return chosen, nil
}
