package suite

import (
	"slices"

	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/scenario"
)

// A rota gives each level, each family in it and each kind in that their turn in the
// production suite, so any prefix is a fair sample.
type rota struct {
	catalogue *production.Catalogue
	// families is by level, in the recipe's order.
	families [][]family
}

type family []production.Choice

func (s *Suite) drawRota() error {
	c, err := production.NewCatalogue(s.catalogue)
	if err != nil {
		return err
	}
	r := s.Recipe
	choices := slices.DeleteFunc(c.Choices(s.systems), func(choice production.Choice) bool {
		asked := len(r.Kinds) == 0 || slices.Contains(r.Kinds, choice.Kind.Name)
		return !asked || !slices.Contains(r.Types, choice.Kind.Type)
	})
	if len(choices) == 0 {
		return s.noPlace()
	}
	s.rota = &rota{catalogue: c}
	for _, level := range r.Difficulties {
		d := scenario.NewDice(s.seed(Production, level))
		var families []family
		for _, name := range scenario.Shuffled(d, turnsAt(level)) {
			members := slices.DeleteFunc(scenario.Shuffled(d, suiting(level, choices)), func(choice production.Choice) bool {
				return choice.Kind.Family != name
			})
			if len(members) > 0 {
				families = append(families, members)
			}
		}
		s.rota.families = append(s.rota.families, families)
	}
	return nil
}

// turnsAt lists the families, each once for each of its turns. Hard cases lean towards those
// whose cause is quiet, and leave each of the others one turn in 17.
func turnsAt(level string) []string {
	if level != scenario.Hard {
		return scenario.Families
	}
	const quiet, slice, two = scenario.QuietCulprit, scenario.OneSlice, scenario.TwoHarmless
	return slices.Concat(scenario.Families, []string{quiet, quiet, quiet, slice, slice, two})
}

// suiting leaves an easy case the kinds that are loud and recent, if there are any. For a hard
// one, a kind whose cause shows nothing wrong itself has three turns.
func suiting(level string, choices []production.Choice) []production.Choice {
	if level == scenario.Hard {
		sent := slices.DeleteFunc(slices.Clone(choices), func(choice production.Choice) bool { return choice.Kind.Sender == "" })
		return slices.Concat(choices, sent, sent)
	}
	plain := slices.DeleteFunc(slices.Clone(choices), func(choice production.Choice) bool {
		k := choice.Kind
		return k.Family != scenario.Direct || k.Slow || k.Indirect()
	})
	if level == scenario.Easy && len(plain) > 0 {
		return plain
	}
	return choices
}

func (s *Suite) productionSlot(i int) production.Slot {
	levels := s.Recipe.Difficulties
	level, turn := levels[i%len(levels)], i/len(levels)
	families := s.rota.families[i%len(levels)]
	members := families[turn%len(families)]
	first := turn / len(families) % len(members)
	return production.Slot{
		Seed: s.seed(Production, level, turn, s.Recipe.Kinds), Level: level,
		Choices: slices.Concat(members[first:], members[:first]), Others: slices.Concat(families...),
	}
}
