package scenario

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// An Incident is a case that passed every check.
type Incident struct {
	Bundle *schema.Bundle
	Truth  *schema.Truth
	// Sim stands at the end of the case, where the fix is proven to work. Twin is the
	// same system at the same time, without the faults. Fork them to go on.
	Sim, Twin *sim.Sim
	Monitor   *Monitor
	// Resource is that of its fault, if it has just one.
	Resource string
	// Calls is how many calls it took to find and prove it, over Draws tries.
	Calls int64
	Draws int
}

// An attempt simulates one plan, and puts it to the checks.
type attempt struct {
	plan
	faulty, twin *sim.Sim
	calls        int64
}

func (c *Catalogue) newAttempt(sys *System, r Recipe) *attempt {
	t := &attempt{plan: plan{System: sys, recipe: r, named: c.Scenario(r.Scenario), d: NewDice(r.Seed)}}
	if t.named != nil {
		t.kinds = []*Kind{&t.named.kind}
	}
	for _, name := range r.Kinds {
		t.kinds = append(t.kinds, c.Kind(name))
	}
	return t
}

func (t *attempt) advance(s *sim.Sim, until int64) {
	before := s.Totals().Calls
	s.Run(until)
	t.calls += s.Totals().Calls - before
}

func (t *attempt) run() (*Incident, error) {
	if err := t.draw(); err != nil {
		return nil, err
	}
	t.faulty = sim.New(t.m)
	t.background.Schedule(t.faulty)
	t.advance(t.faulty, t.onset-1)
	t.twin = t.faulty.Fork()
	for _, f := range t.faults {
		f.Schedule(t.faulty)
	}
	if len(t.faults) == 0 {
		(&Timeline{Changes: burst(t.m, t.onset, t.d)}).Schedule(t.faulty)
	}

	rules := NodeRules(t.faulty, t.faulty.Frames()[:sim.FramesUntil(t.calm)])
	pages := t.awaitPage(rules)
	if len(pages) == 0 {
		return nil, rejection("the page did not fire")
	}
	end := sim.FrameTime(sim.FramesUntil(t.faulty.Now() + t.d.Seconds(105, 195)))
	t.advance(t.faulty, end)
	t.advance(t.twin, end)
	c := newContrast(t.faulty, t.twin, t.onset)
	page, trails, err := t.choosePage(pages, c)
	if err != nil {
		return nil, err
	}
	mon := NewMonitor(rules, func(r Rule) bool { return r.Objective && r.Node == page.Node }, t.m.Seed)
	if len(t.faults) > 0 {
		if err := t.proveFix(mon); err != nil {
			return nil, err
		}
	}
	in := &Incident{Bundle: t.freeze(page, mon), Sim: t.faulty, Twin: t.twin, Monitor: mon}
	in.Resource = t.resource()
	in.Truth, err = t.truth(in.Bundle, c, trails)
	if err != nil {
		return nil, err
	}
	return in, nil
}

// awaitPage runs until a scrape after the first rule that could be the page has
// fired, and not in the twin. It returns all such rules, in a random order.
func (t *attempt) awaitPage(rules []Rule) []Rule {
	var candidates []Rule
	for _, r := range rules {
		asked := t.named == nil || t.named.Rule == "" || t.named.Rule == r.Name
		if r.Objective && t.mayPage[r.Node] && asked && !r.hasFired(t.faulty) {
			candidates = append(candidates, r)
		}
	}
	firesOnlyWithFault := func(r Rule) bool { return r.hasFired(t.faulty) && !r.hasFired(t.twin) }
	fired := false
	for !fired && t.faulty.Now() < t.onset+t.patience {
		fired = slices.ContainsFunc(candidates, firesOnlyWithFault)
		t.advance(t.faulty, sim.FrameTime(len(t.faulty.Frames())))
		t.advance(t.twin, t.faulty.Now())
	}
	var pages []Rule
	for _, r := range candidates {
		if firesOnlyWithFault(r) {
			pages = append(pages, r)
		}
	}
	return Shuffled(t.d, pages)
}

// choosePage takes the first of the rules that the faults alone fired, by a path
// that suits the level.
func (t *attempt) choosePage(pages []Rule, c *contrast) (page Rule, trails []trail, err error) {
	var arcs [][]Arc
	for _, f := range t.faults {
		arcs = append(arcs, c.arcs(f))
	}
	// Few real pages name the culprit, so prefer one that does not.
	if len(t.faults) > 0 && t.d.Chance(0.8) {
		pages = append(slices.DeleteFunc(slices.Clone(pages), func(r Rule) bool { return r.Node == t.faults[0].Node }), pages...)
	}
	for _, page = range pages {
		if trails, err = t.explain(page, arcs); err == nil {
			break
		}
	}
	return page, trails, err
}

func (t *attempt) explain(page Rule, arcs [][]Arc) ([]trail, error) {
	switch {
	case page.hasFired(t.twin):
		return nil, rejection("the page fired in the twin too")
	case len(t.faults) == 0 && page.firing(t.faulty.Frames()):
		return nil, rejection("the page did not clear unaided")
	}
	var trails []trail
	for i, f := range t.faults {
		found, ok := follow(arcs[i], f.Node, page.Node)
		switch {
		case !ok:
			return nil, rejection("no path of affected nodes led from the root to the page")
		case t.named == nil && !found.suits(t.recipe.Level) && (i == 0 || !found.suits(Medium)):
			return nil, rejection("the path to the page was too short or too long for the level")
		}
		trails = append(trails, found)
	}
	return trails, nil
}

// proveFix checks that the page clears with every fault fixed, and not with any
// one left.
func (t *attempt) proveFix(mon *Monitor) error {
	recovers := func(left int) bool {
		s := t.faulty.Fork()
		s.Mute()
		for i, f := range t.faults {
			for _, action := range f.fix {
				if i != left && s.Apply(action) != nil {
					return false
				}
			}
		}
		defer func() { t.calls += s.Totals().Calls - t.faulty.Totals().Calls }()
		return mon.Recovers(s)
	}
	for i := range t.faults {
		if recovers(i) {
			return rejection("the page cleared although a fault was left unfixed")
		}
	}
	if !recovers(none) {
		return rejection("the fix did not clear the page")
	}
	return nil
}

func (t *attempt) freeze(page Rule, mon *Monitor) *schema.Bundle {
	b := &schema.Bundle{Telemetry: t.faulty.Telemetry(), Case: schema.Case{
		Page:      page.Alert(t.m, Firing{page.Firings(t.faulty.Frames())[0].From, none}, "critical"),
		Reference: schema.Window{Start: t.m.Clock(sim.Warmup), End: t.m.Clock(t.calm)},
		Incident:  schema.Window{Start: t.m.Clock(t.calm + sim.Second), End: t.m.Clock(t.faulty.Now())},
		Topology:  t.m.Topology(), Settings: t.faulty.Settings(), TraceSampling: float64(t.m.Sampling) / always,
	}}
	b.Alerts = mon.Alerts(t.faulty)
	return b
}

func (t *attempt) truth(b *schema.Bundle, c *contrast, trails []trail) (*schema.Truth, error) {
	recipe, err := json.Marshal(t.recipe)
	truth := &schema.Truth{
		RootCauses: []schema.RootCause{}, Chain: chainOf(t.m, trails), Distractions: t.distractions, Recipe: recipe,
		Type: t.recipe.Type, Difficulty: t.recipe.Level,
		Scenario: cmp.Or(t.recipe.Scenario, strings.Join(t.recipe.Kinds, "+"), "no_fault"),
	}
	said := t.faulty.Complaints(t.onset)
	for i, f := range t.faults {
		truth.RootCauses, truth.Fix = append(truth.RootCauses, f.Root()), append(truth.Fix, f.fix...)
		truth.Onset = t.m.Clock(t.onset)
		present := func(found []schema.Evidence) []schema.Evidence {
			for j := range found {
				found[j].Node, found[j].Root = cmp.Or(found[j].Node, f.Root().Node), i
				found[j].Window = cmp.Or(found[j].Window, schema.Window{Start: truth.Onset, End: b.Incident.End})
			}
			return slices.DeleteFunc(found, func(e schema.Evidence) bool { return !query.HasEvidence(b, e) })
		}
		symptoms := present(append(c.seriesEvidence(f), logEvidence(f.Node, said, t.twin.Logs(f.Node))...))
		if len(symptoms) == 0 {
			return nil, rejection("the root left no evidence in the bundle")
		}
		truth.Evidence = slices.Concat(truth.Evidence, symptoms, present(f.changeEvidence()))
	}
	return truth, err
}
