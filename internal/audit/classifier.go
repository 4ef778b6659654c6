package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/rcabench/rcabench/internal/audit/boost"
	"github.com/rcabench/rcabench/schema"
)

const (
	// Classifier names the classifier among the shortcuts.
	Classifier = "classifier"
	// FewestToFit is how many cases it takes for the classifier to be tried.
	FewestToFit = 40
	folds       = 5
	// A feature must be seen in this many cases to be learnt from.
	fewestSightings = 3
	shownTells      = 20
	noFault         = "no fault"
)

// A Classification says what the classifier learnt.
type Classification struct {
	// FittedOn is how many cases each fit had. None of them is among those that it answered.
	FittedOn int `json:"fitted_on"`
	// BySource is its accuracy with the features of one source alone.
	BySource map[string]float64 `json:"by_source"`
	// Tells are the features that it gained most from.
	Tells []Tell `json:"tells"`
}

// A Tell is a feature that gives causes away.
type Tell struct {
	Feature string `json:"feature"`
	// Share is its part of all that the classifier gained.
	Share float64 `json:"share"`
	// OnCauses and OnOthers are the shares of the causes, and of the other nodes, that have it at all.
	OnCauses float64 `json:"on_causes"`
	OnOthers float64 `json:"on_others"`
}

// An example is a case as a choice among its nodes, and then "no fault".
type example struct {
	choice  boost.Choice
	answers []schema.Diagnosis
}

// A classifier picks the cause by gradient-boosted trees on each node's own profile.
type classifier struct {
	index map[string]int
	names []string
	// sightings counts, for each feature, the cases that have it.
	sightings []int
	// examples are the audited cases, and others those that it only learns from.
	examples, others []example
}

func (c *classifier) add(v *survey, all profiles, t *schema.Truth, audited bool) {
	if e := c.example(v, all, t); audited {
		c.examples = append(c.examples, e)
	} else {
		c.others = append(c.others, e)
	}
}

func (c *classifier) example(v *survey, all profiles, t *schema.Truth) example {
	var e example
	seen := map[int]bool{}
	add := func(p *profile, right bool, answer schema.Diagnosis) {
		candidate := boost.Candidate{Right: right}
		for _, name := range p.names {
			if _, known := c.index[name]; !known {
				c.index[name], c.names, c.sightings = len(c.names), append(c.names, name), append(c.sightings, 0)
			}
			f := c.index[name]
			c.sightings[f] += one(!seen[f])
			seen[f] = true
			candidate.Values = append(candidate.Values, boost.Value{Feature: f, Value: p.values[name]})
		}
		e.choice, e.answers = append(e.choice, candidate), append(e.answers, answer)
	}
	for _, n := range v.Topology.Nodes {
		add(all[n.Name], accepts(t, n.Name), v.blame(n.Name))
	}
	add(&profile{map[string]float64{noFault: 1}, []string{noFault}}, len(t.RootCauses) == 0, v.blame(""))
	return e
}

// narrowed returns the choices with only the features of a source, or of all if it is
// "", numbered anew. It also returns their names.
func (c *classifier) narrowed(examples []example, source string) (choices []boost.Choice, names []string) {
	renumbered := map[int]int{}
	for f, name := range c.names {
		common := name == noFault || strings.HasPrefix(name, "kind ")
		if c.sightings[f] >= fewestSightings && (common || strings.HasPrefix(name, source)) {
			renumbered[f], names = len(names), append(names, name)
		}
	}
	for _, e := range examples {
		choice := make(boost.Choice, len(e.choice))
		for i, candidate := range e.choice {
			choice[i].Right = candidate.Right
			for _, v := range candidate.Values {
				if f, kept := renumbered[v.Feature]; kept {
					choice[i].Values = append(choice[i].Values, boost.Value{Feature: f, Value: v.Value})
				}
			}
		}
		choices = append(choices, choice)
	}
	return choices, names
}

// answer answers each example by a model that was fitted without it: on the examples
// of the other folds, and on the others.
func (c *classifier) answer(ctx context.Context, source string) ([]schema.Diagnosis, Classification, error) {
	examples := c.examples
	choices, names := c.narrowed(slices.Concat(examples, c.others), source)
	answers, gains := make([]schema.Diagnosis, len(examples)), make([]float64, len(names))
	// Suites take their types and levels in turn, so a fold is a run of cases.
	foldOf := func(i int) int { return i * folds / len(examples) }
	learnt := Classification{FittedOn: len(choices)}
	for fold := range folds {
		if err := ctx.Err(); err != nil {
			return nil, learnt, err
		}
		var fitting []boost.Choice
		for i, choice := range choices {
			if i >= len(examples) || foldOf(i) != fold {
				fitting = append(fitting, choice)
			}
		}
		model := boost.Fit(fitting, len(names))
		floats.Add(gains, model.Gain)
		learnt.FittedOn = min(learnt.FittedOn, len(fitting))
		for i, e := range examples {
			if foldOf(i) == fold {
				answers[i] = e.answers[model.Pick(choices[i])]
			}
		}
	}
	learnt.Tells = tellsOf(choices, names, gains)
	return answers, learnt, nil
}

func tellsOf(choices []boost.Choice, names []string, gains []float64) []Tell {
	having := map[bool][]float64{true: make([]float64, len(names)), false: make([]float64, len(names))}
	nodes := map[bool]float64{}
	for _, choice := range choices {
		for _, candidate := range choice[:len(choice)-1] {
			nodes[candidate.Right]++
			for _, v := range candidate.Values {
				having[candidate.Right][v.Feature]++
			}
		}
	}
	var tells []Tell
	total := floats.Sum(gains)
	for f, name := range names {
		if gains[f] > 0 && name != noFault {
			tells = append(tells, Tell{name, gains[f] / total, factor(having[true][f], nodes[true]), factor(having[false][f], nodes[false])})
		}
	}
	slices.SortStableFunc(tells, func(a, b Tell) int { return cmp.Compare(b.Share, a.Share) })
	return tells[:min(len(tells), shownTells)]
}
