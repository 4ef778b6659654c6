package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	// Training cases come in suites of this many, each with random topologies of its own.
	trainingSuite = suite.DefaultCount
	// maxDraws bounds the search for a case with a cause that its split allows.
	maxDraws = 64
)

// generated simulates its cases. Test case n is case n of the recipe's suite, which
// is what a run scores. Training cases come from other seeds.
type generated struct {
	Selection
	suite *suite.Suite
}

func newGenerated(base suite.Recipe, s Selection) (*generated, error) {
	if s.Split == All {
		return nil, errors.New("generated cases have no split all (want train or test)")
	}
	for _, name := range slices.Concat(s.Topologies, s.HeldTopologies) {
		if !isBuiltIn(name) && !slices.Contains(base.Topologies, name) {
			return nil, fmt.Errorf("unknown topology %q (want %s, random-N, or a file that the server was given with --topology)",
				text.Clip(name, 100), strings.Join(scenario.Topologies, ", "))
		}
	}
	r := base
	r.Suite = cmp.Or(s.Suite, r.Suite)
	override(&r.Topologies, s.Topologies)
	override(&r.Difficulties, s.Difficulties)
	override(&r.Types, s.Types)
	override(&r.Kinds, s.Kinds)
	whole, err := suite.New(r)
	if err != nil {
		return nil, err
	}
	g := &generated{Selection: s, suite: whole}
	if len(s.HeldKinds)+len(s.HeldTopologies) == 0 {
		return g, nil
	}
	r = whole.Recipe
	if err := errors.Join(g.holdOutKinds(&r), g.holdOutTopologies(&r)); err != nil {
		return nil, err
	}
	g.suite, err = suite.New(r)
	return g, err
}

var randomTopology = regexp.MustCompile(`(?i)^(all|random(-[0-9]+)?)$`)

// isBuiltIn keeps a client from naming a file of the server's.
func isBuiltIn(topology string) bool {
	return slices.Contains(scenario.Topologies, strings.ToLower(topology)) || randomTopology.MatchString(topology)
}

func override(list *[]string, given Names) {
	if len(given) > 0 {
		*list = given
	}
}

// holdOutKinds names no kinds for training unless the client did, since a recipe that
// names kinds has no page without a fault. Those held out are drawn again instead.
func (g *generated) holdOutKinds(r *suite.Recipe) error {
	if len(g.HeldKinds) == 0 {
		return nil
	}
	kinds := g.suite.FaultKinds()
	if err := g.HeldKinds.check("fault kind", kinds); err != nil {
		return err
	}
	named := len(r.Kinds) > 0
	if named {
		kinds = r.Kinds
	}
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return g.HeldKinds.match(kind) == (g.Split == Train) })
	if len(kinds) == 0 {
		return fmt.Errorf("hold_out_fault_kind leaves the split %s no fault kind", g.Split)
	}
	if named || g.Split == Test {
		r.Kinds = kinds
	}
	return nil
}

func (g *generated) holdOutTopologies(r *suite.Recipe) error {
	if len(g.HeldTopologies) == 0 {
		return nil
	}
	var held []scenario.Source
	for _, name := range g.HeldTopologies {
		source, err := scenario.FindTopology(name, 0)
		if err != nil {
			return err
		}
		held = append(held, source)
	}
	if g.Split == Test {
		r.Topologies = g.HeldTopologies
		return nil
	}
	r.Topologies = slices.DeleteFunc(slices.Clone(r.Topologies), func(name string) bool {
		source, _ := scenario.FindTopology(name, 0) // the suite has read it
		return slices.Contains(held, source)
	})
	if len(r.Topologies) == 0 {
		return errors.New("hold_out_topology leaves the split train no topology")
	}
	return nil
}

func (*generated) size() int { return 0 }

func (g *generated) load(ctx context.Context, seed int64, mode schema.Mode) (*loaded, error) {
	for draw := range maxDraws {
		in, err := g.draw(ctx, seed, draw)
		if err != nil {
			return nil, err
		}
		if g.keepsKindsApart(in.Truth.RootCauses) {
			return fromIncident(in, mode, g.suite.FaultKinds()), nil
		}
	}
	return nil, fmt.Errorf("%w: hold_out_fault_kind refused %d cases in a row (name the kinds to train on in fault_kind)", ErrBadSpec, maxDraws)
}

func (g *generated) draw(ctx context.Context, seed int64, draw int) (*scenario.Incident, error) {
	if g.Split == Test && draw == 0 {
		return g.suite.Case(ctx, int(seed))
	}
	r := g.suite.Recipe
	// A hash of 64 bits is no seed that anyone would evaluate on.
	r.Seed = int64(xxh3.HashString(fmt.Sprintln(g.Split, r.Seed, seed/trainingSuite, draw)))
	s, err := suite.New(r)
	if err != nil {
		return nil, err
	}
	// The index moves too, since it decides the type of fault.
	return s.Case(ctx, int(seed%trainingSuite)+draw)
}

func fromIncident(in *scenario.Incident, mode schema.Mode, faultKinds []string) *loaded {
	// The order in which a bundle was made could hint at the answer.
	bundle := dataset.Canonical(in.Bundle)
	c := &loaded{truth: in.Truth, digest: dataset.Digest(bundle), faultKinds: faultKinds}
	if mode == schema.Diagnose {
		c.bundle = bundle
	} else {
		c.live = episode.NewCase(in)
	}
	return c
}
