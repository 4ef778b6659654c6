package suite

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/text"
)

// A Suite is a checked recipe, ready to make any of its cases. It is safe for
// concurrent use.
type Suite struct {
	// Recipe has its patterns and defaults spelled out.
	Recipe    Recipe
	catalogue *scenario.Catalogue
	systems   []*scenario.System
	// Cases take their turn through the strata, so any prefix is a fair sample.
	strata []scenario.Stratum
	// rota is set for the production suite, which has no strata.
	rota *rota
}

// New checks a recipe, and reads the files that it names.
func New(r Recipe) (*Suite, error) {
	c, err := scenario.ReadCatalogue(r.Catalogue)
	if err != nil {
		return nil, err
	}
	if r, err = r.resolved(c); err != nil {
		return nil, err
	}
	s := &Suite{Recipe: r, catalogue: c}
	for _, name := range r.Topologies {
		source, err := scenario.FindTopology(name, uint64(r.Seed))
		if err != nil {
			return nil, err
		}
		sys, err := source.Load()
		if err != nil {
			return nil, err
		}
		s.systems = append(s.systems, sys)
	}
	if err := s.checkNamedNodes(); err != nil {
		return nil, err
	}
	if r.Suite == Production {
		return s, s.drawRota()
	}
	if len(r.Scenarios) > 0 {
		return s, nil
	}
	// Going through the grid diagonally changes both type and level at every step.
	for shift := range r.Difficulties {
		for i, typ := range r.Types {
			s.addStratum(typ, r.Difficulties[(i+shift)%len(r.Difficulties)])
		}
	}
	if len(s.strata) == 0 {
		return nil, s.noPlace()
	}
	return s, nil
}

func (s *Suite) noPlace() error {
	r := s.Recipe
	what := text.Or(r.Types)
	if len(r.Kinds) > 0 {
		what = text.Or(r.Kinds)
	}
	return fmt.Errorf("%s has no place for a case of %s that is %s: choose another topology, type or difficulty",
		text.Or(r.Topologies), what, text.Or(r.Difficulties))
}

// checkNamedNodes refuses a user's kind that aims at a node which no topology has.
func (s *Suite) checkNamedNodes() error {
	for _, k := range slices.Concat(s.catalogue.Kinds, s.catalogue.Others) {
		for _, name := range k.NamedNodes() {
			if !slices.ContainsFunc(s.systems, func(sys *scenario.System) bool { return sys.Has(name) }) {
				return fmt.Errorf("%s: %s aims at %q, which is no node of %s (want the name of a node, or %s)",
					s.Recipe.Catalogue, k.Name, name, text.Or(s.Recipe.Topologies), text.Or(scenario.NodeKinds))
			}
		}
	}
	return nil
}

func (s *Suite) addStratum(typ, level string) {
	kinds := slices.DeleteFunc(slices.Clone(s.catalogue.Kinds), func(k *scenario.Kind) bool {
		return k.Type != typ || len(s.Recipe.Kinds) > 0 && !slices.Contains(s.Recipe.Kinds, k.Name) ||
			!slices.ContainsFunc(s.systems, func(sys *scenario.System) bool { return sys.Fits(k, level) })
	})
	if len(kinds) > 0 {
		s.strata = append(s.strata, scenario.Stratum{Type: typ, Level: level, Kinds: scenario.Shuffled(scenario.NewDice(s.seed(typ, level)), kinds)})
	}
}

// kindsFor puts first the kind whose turn it is. A hard case is either far from the
// page or reaches it indirectly, and the two sorts take turns.
func kindsFor(st scenario.Stratum, round int) []*scenario.Kind {
	turns := st.Kinds
	if st.Level == scenario.Hard {
		sort := slices.DeleteFunc(slices.Clone(turns), func(k *scenario.Kind) bool { return k.Indirect() == (round%2 == 0) })
		if len(sort) > 0 && len(sort) < len(turns) {
			turns, round = sort, round/2
		}
	}
	first := slices.Index(st.Kinds, turns[round%len(turns)])
	return slices.Concat(st.Kinds[first:], st.Kinds[:first])
}

// seed derives one for a purpose from the recipe's.
func (s *Suite) seed(purpose ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, s.Recipe.Seed, purpose)
	return h.Sum64()
}

// Of the cases at each level, one in noFaultEvery has no fault; of the hard ones,
// one in doubleEvery has two.
const (
	noFaultEvery = 12
	doubleEvery  = 5
)

func (s *Suite) slot(i int) scenario.Slot {
	if names := s.Recipe.Scenarios; len(names) > 0 {
		n := s.catalogue.Scenario(names[i%len(names)])
		on := slices.Index(s.Recipe.Topologies, n.Topology)
		return scenario.Slot{Seed: s.seed(n.Name, i/len(names)), Stratum: scenario.Stratum{Level: n.Level}, Systems: s.systems[on : on+1], Scenario: n}
	}
	round, st := i/len(s.strata), s.strata[i%len(s.strata)]
	st.Kinds = kindsFor(st, round)
	slot := scenario.Slot{Seed: s.seed(st.Type, st.Level, round, s.Recipe.Kinds), Systems: s.systems, Stratum: st, Others: s.strata, Causes: 1}
	var nth int
	for j, other := range s.strata {
		if other.Level == st.Level {
			nth += (i + len(s.strata) - 1 - j) / len(s.strata)
		}
	}
	// isTurn holds for one case, at a random place, in each block of so many.
	isTurn := func(every int) bool {
		return scenario.NewDice(s.seed(st.Level, every, nth/every)).Below(every) == nth%every
	}
	switch {
	case len(s.Recipe.Kinds) > 0:
	case isTurn(noFaultEvery):
		slot.Causes = 0
	case st.Level == scenario.Hard && isTurn(doubleEvery):
		slot.Causes = 2
	}
	return slot
}

// Case simulates case i, which may lie beyond the recipe's count.
func (s *Suite) Case(ctx context.Context, i int) (*scenario.Incident, error) {
	in, err := s.fill(ctx, i)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("case %d of %s: %w", i+1, text.Or(s.Recipe.Topologies), err)
	}
	return in, err
}

func (s *Suite) fill(ctx context.Context, i int) (*scenario.Incident, error) {
	if s.rota != nil {
		return s.rota.catalogue.Fill(ctx, s.productionSlot(i))
	}
	return s.catalogue.Fill(ctx, s.slot(i))
}

// Indexes lists the cases of the recipe's shard.
func (s *Suite) Indexes() []int {
	var indexes []int
	for i := s.Recipe.Shard; i < s.Recipe.Count; i += max(s.Recipe.Shards, 1) {
		indexes = append(indexes, i)
	}
	return indexes
}

// FaultKinds lists every kind that an answer can give, whichever the recipe selects.
func (s *Suite) FaultKinds() []string {
	if s.rota == nil {
		return kindNames(s.catalogue.Kinds)
	}
	var labels []string
	for _, k := range s.rota.catalogue.Kinds {
		labels = append(labels, k.Label())
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
