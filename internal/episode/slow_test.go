//go:build slow

package episode

import (
	"maps"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

func TestSlowRandomWritesUnderTheGuard(t *testing.T) {
	var tasks []string
	for _, task := range must(library()).Tasks() {
		tasks = append(tasks, task.ID)
	}
	randomWritesUnderTheGuard(t, tasks, 400)
}

// Knowing only the alert's type, the best fixed answers must fall well short.
func TestSlowTriageNeedsTheDescription(t *testing.T) {
	const seeds = 100
	wins := map[string]map[string]int{}
	for seed := range int64(seeds) {
		e := must(must(must(library()).ForTriage(t.Context(), seed)).Triage(Options{}))
		if wins[e.ticket.AlertType] == nil {
			wins[e.ticket.AlertType] = map[string]int{}
		}
		for _, remedy := range Remedies {
			if e.c.cures(remedy, e.system) {
				wins[e.ticket.AlertType][e.severity+" "+remedy]++
			}
		}
	}
	best := 0
	for _, byAnswer := range wins {
		best += slices.Max(slices.Collect(maps.Values(byAnswer)))
	}
	if t.Logf("the best fixed answers for each type succeed in %d of %d", best, seeds); best > seeds/2 {
		t.Fail()
	}
}

func TestSlowTriage(t *testing.T) {
	if reward := triageOverSeeds(t, 100); reward > 0.1 {
		t.Errorf("trying every value earns %.2f", reward)
	}
}

// On generated cases the proven fix must work, and a change with no effect never.
// At the last step it may come too late for a fault that keeps growing.
func TestSlowOnlyAFixResolvesAGeneratedCase(t *testing.T) {
	tooLate := 0
	for i := range suite.DefaultCount {
		c := generated(t, suite.Recipe{Seed: 11}, i)
		script := must(c.Script(schema.Remediate))
		succeeds := func(guard string, waits int, moves ...schema.Move) bool {
			e := must(c.Remediate(Options{Guard: guard}))
			for range min(waits, e.budget-len(moves)) {
				act(t, e, schema.Move{Type: schema.CheckStatus, Service: c.Frozen().Page.Node})
			}
			for _, m := range moves {
				act(t, e, m)
			}
			return e.Finish().Success
		}
		if plain, guarded := succeeds("", 0, script...), succeeds(TNR, 0, script...); !plain || !guarded {
			t.Errorf("case %d (%s): the fix works: %v, and under the guard: %v", i, c.Truth().Scenario, plain, guarded)
		}
		if !succeeds("", 60, script...) {
			tooLate++
		}
		noEffect := schema.Move{Type: schema.ScaleService, Service: c.Frozen().Page.Node, Value: 1}
		if len(c.Truth().RootCauses) > 0 && succeeds("", i%9, noEffect, script[len(script)-1]) {
			t.Errorf("case %d (%s) was resolved with no fix", i, c.Truth().Scenario)
		}
	}
	if t.Logf("at the last steps the fix came too late in %d cases", tooLate); tooLate > 4 {
		t.Fail()
	}
}

// Among rivals too the proven fix must work, and a change with no effect never, even
// after a long wait.
func TestSlowOnlyAFixResolvesAProductionCase(t *testing.T) {
	const cases, waits = 40, 10
	for i := range cases {
		c := generated(t, suite.Recipe{Suite: suite.Production, Seed: 11}, i)
		truth, script := c.Truth(), must(c.Script(schema.Remediate))
		play := func(guard string, waits int, moves ...schema.Move) schema.Episode {
			e := must(c.Remediate(Options{Guard: guard}))
			for range waits {
				act(t, e, "query(alerts)")
			}
			for _, m := range moves {
				act(t, e, m)
			}
			return e.Finish()
		}
		for _, guard := range []string{"", TNR} {
			if o := play(guard, 0, script...); !o.Success {
				t.Errorf("case %d (%s), guard %q: with the proven fix, %s", i, truth.Scenario, guard, o.Failure)
			}
		}
		service := slices.IndexFunc(c.Frozen().Topology.Nodes, func(n schema.Node) bool { return n.Kind == schema.Service })
		noEffect := schema.Move{Type: schema.ScaleService, Service: c.Frozen().Topology.Nodes[service].Name, Value: 1}
		if len(truth.RootCauses) > 0 && play("", waits, noEffect, script[len(script)-1]).Success {
			t.Errorf("case %d (%s) was resolved with no fix", i, truth.Scenario)
		}
	}
}
