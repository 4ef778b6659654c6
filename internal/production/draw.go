package production

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// A Slot is a place in a suite, for one case to fill.
type Slot struct {
	Seed  uint64
	Level string
	// Choices are of one family, the first by preference. Others would do too, on a
	// system where no fault of that family is felt.
	Choices, Others []Choice
}

// A Choice is a kind, and the systems that have a place for it.
type Choice struct {
	Kind    *scenario.Kind
	Systems []*scenario.System
}

// Choices lists the kinds that have a place in any of some systems.
func (c *Catalogue) Choices(systems []*scenario.System) []Choice {
	var samples []*plan
	for _, sys := range systems {
		samples = append(samples, c.newPlan(sys, scenario.Easy, 0))
	}
	var choices []Choice
	for _, k := range c.Kinds {
		choice := Choice{Kind: k}
		for _, sample := range samples {
			if _, _, found := sample.placeCause(k); found {
				choice.Systems = append(choice.Systems, sample.sys)
			}
		}
		if len(choice.Systems) > 0 {
			choices = append(choices, choice)
		}
	}
	return choices
}

// A Recipe is enough to simulate a case again.
type Recipe struct {
	Suite     string          `json:"suite"`
	Version   int             `json:"production_version"`
	Seed      uint64          `json:"seed,string"`
	Topology  scenario.Source `json:"topology"`
	Catalogue string          `json:"catalogue,omitempty"`
	Kind      string          `json:"kind"`
	Level     string          `json:"difficulty"`
}

// A slot gets maxDraws tries. It insists on its first kind and on its family only for the
// first so many.
const (
	maxDraws       = 60
	insistOnKind   = 4
	insistOnFamily = 40
)

// A rejection is the check that a draw failed.
type rejection string

func (r rejection) Error() string { return string(r) }

// Fill draws incidents until one passes every check.
func (c *Catalogue) Fill(ctx context.Context, slot Slot) (*scenario.Incident, error) {
	var calls int64
	rejected := map[string]int{}
	for draw := range maxDraws {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d := scenario.NewDice(sim.Mix(slot.Seed, uint64(draw)))
		choice := slot.Choices[0]
		switch {
		case draw >= insistOnFamily && len(slot.Others) > 0:
			choice = scenario.Pick(d, slot.Others)
		case draw >= insistOnKind:
			choice = scenario.Pick(d, slot.Choices)
		}
		sys := scenario.Pick(d, choice.Systems)
		in, spent, err := c.simulate(sys, Recipe{
			Suite: scenario.Production, Version: Version, Seed: d.Next(), Topology: sys.Source, Catalogue: c.own,
			Kind: choice.Kind.Name, Level: slot.Level,
		})
		calls += spent
		var why rejection
		if !errors.As(err, &why) {
			if in != nil {
				in.Calls, in.Draws, in.Truth.Rejected = calls, draw+1, rejected
			}
			return in, err
		}
		rejected[string(why)]++
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(rejected)), func(a, b string) int { return rejected[a] - rejected[b] })
	return nil, fmt.Errorf("no %s case of %s in %d draws; in %d of them %s (see docs/production.md)",
		slot.Level, slot.Choices[0].Kind.Name, maxDraws, rejected[commonest], commonest)
}

// simulate makes the case of a recipe, and returns how many calls that took.
func (c *Catalogue) simulate(sys *scenario.System, r Recipe) (*scenario.Incident, int64, error) {
	a := &attempt{plan: c.newPlan(sys, r.Level, r.Seed)}
	if err := a.draw(c.Kind(r.Kind)); err != nil {
		return nil, 0, err
	}
	in, err := a.run()
	if err == nil {
		in.Truth.Recipe, err = json.Marshal(r)
	}
	return in, a.calls, err
}

// RecipeOf reads the recipe in a truth. It reports false for a case of another suite.
func RecipeOf(recipe json.RawMessage) (Recipe, bool) {
	var r Recipe
	err := json.Unmarshal(recipe, &r)
	return r, err == nil && r.Suite == scenario.Production
}

// Replay simulates again the case, of either suite, whose truth holds this recipe.
func Replay(recipe json.RawMessage) (*scenario.Incident, error) {
	r, isProduction := RecipeOf(recipe)
	if !isProduction {
		return scenario.Replay(recipe)
	}
	c, err := r.catalogue()
	if err != nil {
		return nil, err
	}
	sys, err := r.Topology.Load()
	if err != nil {
		return nil, err
	}
	in, _, err := c.simulate(sys, r)
	return in, err
}

// ResourceOf returns the Resource of the incident that Replay would give.
func ResourceOf(recipe json.RawMessage) (string, error) {
	r, isProduction := RecipeOf(recipe)
	if !isProduction {
		return scenario.ResourceOf(recipe)
	}
	c, err := r.catalogue()
	if err != nil {
		return "", err
	}
	return c.Kind(r.Kind).Resource(), nil
}

// catalogue returns the one that the recipe's kind is in.
func (r Recipe) catalogue() (*Catalogue, error) {
	if r.Version != Version {
		return nil, fmt.Errorf("the case is from version %d of the production suite, and this is %d: "+
			"generate it again to run it live", r.Version, Version)
	}
	base, err := scenario.CatalogueOf(r.Catalogue)
	if err != nil {
		return nil, err
	}
	c, err := NewCatalogue(base)
	if err == nil && c.Kind(r.Kind) == nil {
		return nil, errors.New("the case's recipe names an unknown fault kind")
	}
	return c, err
}
