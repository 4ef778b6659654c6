package episode

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

func productionCase(kind string) *Case {
	r := suite.Recipe{Suite: suite.Production, Kinds: []string{kind}, Topologies: []string{"shop"}, Difficulties: []string{"easy"}}
	return NewCase(must(must(suite.New(r)).Case(context.Background(), 0)))
}

// badCanary is always set off by a release.
var badCanary = sync.OnceValue(func() *Case { return productionCase("canary_throws_errors") })

// innocent lists the changes that can be undone, and that are not the cause's.
func innocent(c *Case) (ids []string) {
	events := c.Recorded().Events
	for _, e := range events {
		if standing(e, events) && !c.isRoot(e.Node) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func TestOnlyUndoingTheGuiltyChangeMendsIt(t *testing.T) {
	c := badCanary()
	root := c.Truth().RootCauses[0]
	for action, failure := range map[string]string{
		"undo_change(" + root.Change + ")":       "",
		"rollback_deployment(" + root.Node + ")": "",
		"restart_service(" + root.Node + ")":     notRecovered,
	} {
		e := must(c.Remediate(Options{}))
		act(t, e, action, "resolve_incident("+root.Node+")")
		if got := e.Finish().Failure; got != failure {
			t.Errorf("%s ended with %q, want %q", action, got, failure)
		}
	}
	same(t, nil, c.TryFix([]string{Spell(MoveOf(c.Truth().Fix[0]))}))
}

func TestAnUndoingSaysNothingOfGuilt(t *testing.T) {
	c := badCanary()
	for _, id := range []string{c.Truth().RootCauses[0].Change, innocent(c)[0]} {
		e := must(c.Remediate(Options{}))
		r := act(t, e, map[string]any{"action_type": "undo_change", "change": strings.ToUpper(id)}).LastResult
		same(t, schema.MoveResult{Summary: r.Details.Service + ": " + id + " undone", Details: schema.Details{Service: r.Details.Service}}, *r)
		same(t, id+" has been undone already", *act(t, e, "undo_change(id="+id+")").LastResult.Error)
	}
}

func TestFewChangesMayBeUndone(t *testing.T) {
	c := badCanary()
	e := must(c.Remediate(Options{}))
	e.sim.Mute()
	same(t, `no change has the id "chg-0" (query(events) lists them)`, *act(t, e, "undo_change(chg-0)").LastResult.Error)
	for _, id := range innocent(c)[:3] {
		same(t, (*string)(nil), act(t, e, "undo_change("+id+")").LastResult.Error)
	}
	s := act(t, e, "rollback_deployment("+c.Truth().RootCauses[0].Node+")")
	same(t, "3 changes have been undone, and no more may be", *s.LastResult.Error)
}

func TestAQueryShowsTheFrozenCaseAtTheTrialsTimes(t *testing.T) {
	const shift = -1000 * time.Hour
	c := badCanary()
	root := c.Truth().RootCauses[0]
	e := must(c.Remediate(Options{Shift: shift}))
	if text := e.Situation().Text; strings.Contains(text, "chg-") {
		t.Errorf("the briefing names a change:\n%s", text)
	}
	s := act(t, e, fmt.Sprintf("query(events %s, traces %[1]s group_by=version)", root.Node))
	isGuilty := func(v schema.Event) bool { return v.ID == root.Change }
	shown, recorded := s.LastResult.Details.Events, c.Recorded().Events
	same(t, recorded[slices.IndexFunc(recorded, isGuilty)].Time.Add(shift), shown[slices.IndexFunc(shown, isGuilty)].Time)
	if !strings.Contains(s.Text, "## traces") || e.outcome.EvidenceFound == 0 {
		t.Errorf("%d pieces of evidence were found in:\n%s", e.outcome.EvidenceFound, s.Text)
	}
	for _, n := range s.Topology.Nodes {
		for _, in := range n.Instances {
			if max(in.Start, in.End) > e.clock() {
				t.Fatalf("the times of %s are not shifted", in.Name)
			}
		}
	}
	same(t, "5 queries (want at most 4)", *act(t, e, "query(logs; logs; logs; logs; logs)").LastResult.Error)
}

func TestAClassicCaseHasNoMovesOnChanges(t *testing.T) {
	e := start(t, "cache_crash", Options{})
	for _, action := range []string{"undo_change(chg-1)", "query(events)"} {
		if why := *act(t, e, action).LastResult.Error; !strings.HasPrefix(why, "unknown action") {
			t.Errorf("%s: %s", action, why)
		}
	}
}

func TestUndoingABadAlertRuleClearsItsPage(t *testing.T) {
	c := productionCase("alert_rule_tightened")
	behind := c.Truth().AlsoAccepted[0][0]
	e := must(c.Remediate(Options{Guard: TNR}))
	if s := act(t, e, "undo_change("+behind.Change+")"); s.Paging {
		t.Error("the page still fires")
	}
	act(t, e, "resolve_incident("+behind.Node+")")
	if o := e.Finish(); !o.Success || strings.Contains(ledger(o), "wrong remediation") {
		t.Errorf("it ended with %q and %s", o.Failure, ledger(o))
	}

	e = must(c.Remediate(Options{}))
	act(t, e, "resolve_incident("+behind.Node+")")
	same(t, wrongCause, e.Finish().Failure)
}
