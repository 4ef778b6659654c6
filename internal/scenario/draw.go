package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
)

// A Stratum is a type at a level, and the kinds that can make such a case.
type Stratum struct {
	Type, Level string
	Kinds       []*Kind
}

// A Slot is a place in a suite, for one case to fill.
type Slot struct {
	Seed    uint64
	Systems []*System
	// Stratum is what it should hold, the first kind by preference. Each kind must
	// fit one of the systems at the level.
	Stratum
	// Others would do too, on a system where no fault of the stratum is felt.
	Others []Stratum
	// Causes is 0, 1 or 2.
	Causes int
	// Scenario, if set, decides all but the seed and the system.
	Scenario *Named
}

// A Recipe is enough to simulate a case again.
type Recipe struct {
	Version   int      `json:"generator_version"`
	Seed      uint64   `json:"seed,string"`
	Topology  Source   `json:"topology"`
	Catalogue string   `json:"catalogue,omitempty"`
	Scenario  string   `json:"scenario,omitempty"`
	Kinds     []string `json:"kinds,omitempty"`
	Type      string   `json:"type"`
	Level     string   `json:"difficulty"`
}

// A slot gets maxDraws tries. It insists on its first kind, on having two causes
// and on its stratum only for the first so many.
const (
	maxDraws        = 50
	insistOnKind    = 12
	insistOnTwo     = 20
	insistOnStratum = 30
)

// A rejection is the check that a draw failed.
type rejection string

func (r rejection) Error() string { return string(r) }

// Fill draws incidents until one passes every check.
func (c *Catalogue) Fill(ctx context.Context, slot Slot) (*Incident, error) {
	var calls int64
	failed := map[rejection]int{}
	var commonest rejection
	for n := range maxDraws {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sys, r := c.recipe(slot, n)
		t := c.newAttempt(sys, r)
		in, err := t.run()
		calls += t.calls
		var why rejection
		if !errors.As(err, &why) {
			if in != nil {
				in.Calls, in.Draws = calls, n+1
			}
			return in, err
		}
		if failed[why]++; failed[why] > failed[commonest] {
			commonest = why
		}
	}
	var what string
	switch {
	case slot.Scenario != nil:
		what = slot.Scenario.Name
	case slot.Causes > 0:
		what = slot.Kinds[0].Name
	case len(slot.Kinds) > 0:
		// A fast system takes any burst of traffic without a page.
		slot.Causes = 1
		return c.Fill(ctx, slot)
	default:
		what = "a page without a fault"
	}
	return nil, fmt.Errorf("no %s case of %s in %d draws; in %d of them %w (leave out this type or difficulty, or see docs/faults.md)", slot.Level, what, maxDraws, failed[commonest], commonest)
}

func (c *Catalogue) recipe(slot Slot, draw int) (*System, Recipe) {
	d := NewDice(sim.Mix(slot.Seed, uint64(draw)))
	if draw >= insistOnStratum && len(slot.Others) > 0 {
		slot.Stratum = Pick(d, slot.Others)
	}
	r := Recipe{Version: Version, Seed: d.Next(), Catalogue: c.Text, Type: slot.Type, Level: slot.Level}
	sys := Pick(d, slot.Systems)
	switch {
	case slot.Scenario != nil:
		r.Scenario, r.Type, r.Level = slot.Scenario.Name, slot.Scenario.Type(), slot.Scenario.Level
	case slot.Causes > 0:
		kind := slot.Kinds[0]
		if draw >= insistOnKind {
			kind = Pick(d, slot.Kinds)
		}
		sys = Pick(d, slices.DeleteFunc(slices.Clone(slot.Systems), func(s *System) bool { return !s.Fits(kind, slot.Level) }))
		if r.Kinds = []string{kind.Name}; slot.Causes == 2 && draw < insistOnTwo {
			if others := slices.DeleteFunc(slices.Clone(slot.Kinds), func(k *Kind) bool { return k == kind || !sys.Fits(k, slot.Level) }); len(others) > 0 {
				r.Kinds = append(r.Kinds, Pick(d, others).Name)
			}
		}
	}
	r.Topology = sys.Source
	return sys, r
}

// Replay simulates again the case whose truth holds this recipe.
func Replay(recipe json.RawMessage) (*Incident, error) {
	r, c, err := readRecipe(recipe)
	if err != nil {
		return nil, err
	}
	sys, err := r.Topology.Load()
	if err != nil {
		return nil, err
	}
	return c.newAttempt(sys, r).run()
}

func readRecipe(recipe json.RawMessage) (r Recipe, _ *Catalogue, _ error) {
	if len(recipe) == 0 {
		return r, nil, errors.New("the case was not simulated, so it cannot be run again")
	}
	if err := json.Unmarshal(recipe, &r); err != nil {
		return r, nil, fmt.Errorf("the case's recipe: %w", err)
	}
	if r.Version != Version {
		return r, nil, fmt.Errorf("the case is from generator version %d, and this is %d: generate it again to run it live", r.Version, Version)
	}
	c, err := CatalogueOf(r.Catalogue)
	if err != nil {
		return r, nil, err
	}
	if r.Scenario != "" && c.Scenario(r.Scenario) == nil || slices.ContainsFunc(r.Kinds, func(k string) bool { return c.Kind(k) == nil }) {
		return r, nil, errors.New("the case's recipe names an unknown scenario or fault kind")
	}
	return r, c, nil
}
