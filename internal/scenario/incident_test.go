package scenario

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

func TestTheChainFollowsTheTrouble(t *testing.T) {
	c := must(ReadCatalogue(""))
	line := must(Source{Name: "line", Text: `
nodes:
  - {name: a, endpoints: [{name: x, calls: [{to: b}, {to: aside}]}]}
  - {name: b, endpoints: [{name: x, calls: [{to: db, endpoint: INSERT}]}]}
  - {name: db, kind: database}
  - {name: aside}
traffic: [{node: a, rate: 20}]`}.Load())
	for kind, travel := range map[string]schema.Travel{"maintenance_left_on": schema.ByErrors, "disk_slow": schema.ByDelay} {
		in := fill(t, c, line, Medium, kind, 1)
		want := []schema.ChainEdge{{From: "db", To: "b", Travel: travel}, {From: "b", To: "a", Travel: travel}}
		if in.Bundle.Page.Node != "a" || !slices.Equal(in.Truth.Chain, want) {
			t.Errorf("%s pages %s by %v, want a by %v", kind, in.Bundle.Page.Node, in.Truth.Chain, want)
		}
	}
}

func TestContentionCrossesTheHost(t *testing.T) {
	in := fill(t, must(ReadCatalogue("")), builtInSystem("shop"), Hard, "noisy_tenant_cpu", 1)
	root, _ := in.Bundle.Topology.Node(in.Truth.RootCauses[0].Node)
	if !slices.Contains(in.Truth.Chain, schema.ChainEdge{From: root.Name, To: root.Instances[0].Host, Travel: schema.ByContention}) {
		t.Errorf("the chain %v does not lead from %s to its host", in.Truth.Chain, root.Name)
	}
}

func TestARetryStormOutlivesItsTrigger(t *testing.T) {
	in := fill(t, must(ReadCatalogue("")), builtInSystem("shop"), Hard, "retry_storm", 1)
	s := in.Sim.Fork()
	if s.Run(s.Now() + 10*sim.Minute); !in.Monitor.Paging(s) || in.Monitor.Paging(in.Twin) {
		t.Error("want the page still firing long after the trigger, and not in the twin, which had the trigger too")
	}
}

func TestARestartOnlyPutsOffALeak(t *testing.T) {
	in := fill(t, must(ReadCatalogue("")), builtInSystem("mini"), Easy, "memory_leak", 1)
	for action, returns := range map[string]bool{sim.Restart: true, sim.Rollback: false} {
		s := in.Sim.Fork()
		if err := s.Apply(schema.Action{Type: action, Service: "web_server"}); err != nil || !in.Monitor.Recovers(s) {
			t.Fatalf("%s did not help: %v", action, err)
		}
		if s.Run(s.Now() + 8*sim.Minute); in.Monitor.Paging(s) != returns {
			t.Errorf("after %s, the page is back: %v", action, !returns)
		}
	}
}

// checkProof repeats, from outside, the checks that keep a case.
func checkProof(t *testing.T, in *Incident) {
	t.Helper()
	b, truth := in.Bundle, in.Truth
	if err := b.Validate(); err != nil {
		t.Fatal(err)
	}
	if err := truth.Validate(b.Case); err != nil {
		t.Fatal(err)
	}
	isPage := func(a schema.Alert) bool { return a.Node == b.Page.Node && a.Name == b.Page.Name }
	if !slices.ContainsFunc(b.Alerts, isPage) || slices.ContainsFunc(in.Monitor.Alerts(in.Twin), isPage) {
		t.Error("the page must fire with the fault, and not in the twin")
	}
	if truth.Onset <= b.Incident.Start || truth.Onset >= b.Page.Time {
		t.Errorf("the onset %s is not between the window's start %s and the page %s", truth.Onset, b.Incident.Start, b.Page.Time)
	}
	twin := &schema.Bundle{Telemetry: in.Twin.Telemetry()}
	for _, e := range truth.Evidence {
		if !query.HasEvidence(b, e) || query.HasEvidence(twin, e) {
			t.Errorf("the evidence %+v must be in the bundle, and not in the twin", e)
		}
	}
	for _, mended := range []func(schema.Action) bool{
		func(schema.Action) bool { return true },
		func(a schema.Action) bool { return a.Service != truth.RootCauses[0].Node },
		func(a schema.Action) bool { return a.Service != truth.RootCauses[len(truth.RootCauses)-1].Node },
	} {
		s, all := in.Sim.Fork(), true
		for _, a := range truth.Fix {
			if all = all && mended(a); mended(a) && s.Apply(a) != nil {
				t.Fatalf("the fix %+v is refused", a)
			}
		}
		if in.Monitor.Recovers(s) != all {
			t.Errorf("with the whole fix %v, recovered %v", all, !all)
		}
	}
}

func TestEveryNamedScenarioIsProven(t *testing.T) {
	c := must(ReadCatalogue(""))
	for _, n := range c.Scenarios {
		t.Run(n.Name, func(t *testing.T) {
			t.Parallel()
			in := must(c.Fill(t.Context(), Slot{Systems: []*System{builtInSystem(n.Topology)}, Scenario: n}))
			checkProof(t, in)
			if n.Node != "" && in.Truth.RootCauses[0].Node != n.Node || in.Bundle.Page.Node != n.Page || in.Truth.Difficulty != n.Level {
				t.Errorf("got %+v paging %s", in.Truth.RootCauses, in.Bundle.Page.Node)
			}
		})
	}
}

func TestTwoCausesNeedBothFixes(t *testing.T) {
	c := must(ReadCatalogue(""))
	kinds := []*Kind{c.Kind("release_throws_errors"), c.Kind("disk_failing")}
	in := must(c.Fill(t.Context(), Slot{Systems: []*System{builtInSystem("shop")}, Causes: 2, Stratum: Stratum{Level: Hard, Kinds: kinds}}))
	if len(in.Truth.RootCauses) != 2 {
		t.Fatalf("got %v", in.Truth.RootCauses)
	}
	checkProof(t, in)
}

func TestAPageWithNoFaultClearsUnaided(t *testing.T) {
	in := must(must(ReadCatalogue("")).Fill(t.Context(), Slot{Systems: []*System{builtInSystem("mini")}, Stratum: Stratum{Level: Easy}}))
	at := slices.IndexFunc(in.Bundle.Alerts, func(a schema.Alert) bool { return a.Node == in.Bundle.Page.Node && a.Name == in.Bundle.Page.Name })
	if len(in.Truth.RootCauses)+len(in.Truth.Fix)+len(in.Truth.Chain) != 0 || in.Bundle.Alerts[at].End == 0 {
		t.Errorf("got the truth %+v and the page %+v", in.Truth, in.Bundle.Alerts[at])
	}
}

func TestARecipeGivesTheSameCaseAgain(t *testing.T) {
	c := must(newCatalogue("own.yaml", `faults: [{name: own, type: network, hits: [service], changes: [{set: errors, to: 0.5}], fix: restart}]`))
	sys := must(Source{Name: "own.yaml", Text: "nodes: [{name: only}]\ntraffic: [{node: only, rate: 9}]"}.Load())
	in := fill(t, c, sys, Easy, "own", 1)
	again := must(Replay(in.Truth.Recipe))
	if !reflect.DeepEqual(in.Bundle, again.Bundle) || !reflect.DeepEqual(in.Truth, again.Truth) {
		t.Error("the case differs")
	}
	if other := fill(t, c, sys, Easy, "own", 2); reflect.DeepEqual(in.Bundle.Settings, other.Bundle.Settings) || in.Truth.Onset == other.Truth.Onset {
		t.Error("another seed gives the same settings or onset")
	}
}

func TestAHarmlessFaultIsRefusedWithTheCheckThatFailed(t *testing.T) {
	c := must(newCatalogue("own.yaml", `faults: [{name: mild, type: network, hits: [service], changes: [{set: pause_ms, to: 1}], fix: restart}]`))
	sys := must(Source{Name: "own.yaml", Text: "nodes: [{name: only}]\ntraffic: [{node: only, rate: 5}]"}.Load())
	_, err := c.Fill(t.Context(), Slot{Systems: []*System{sys}, Causes: 1, Stratum: Stratum{Level: Easy, Kinds: []*Kind{c.Kind("mild")}}})
	if err == nil || !strings.Contains(err.Error(), "mild in 50 draws; in 50 of them the page did not fire") {
		t.Errorf("got %v", err)
	}
}

func TestASystemTooFastToFeelABurstGetsAFault(t *testing.T) {
	c := must(ReadCatalogue(""))
	sys := must(Source{Name: "fast.yaml", Text: `
nodes: [{name: only, endpoints: [{name: x, work_ms: 0.05}]}]
traffic: [{node: only, rate: 5}]`}.Load())
	in, err := c.Fill(t.Context(), Slot{Systems: []*System{sys}, Stratum: Stratum{Level: Easy, Kinds: []*Kind{c.Kind("process_crash")}}})
	if err != nil {
		t.Fatal(err)
	}
	if in.Truth.Scenario != "process_crash" {
		t.Errorf("got a case of %s", in.Truth.Scenario)
	}
}

func TestTheTwinIsUntouchedAwayFromTheFault(t *testing.T) {
	c := must(ReadCatalogue(""))
	apart := must(Source{Name: "apart", Text: `
nodes: [{name: a, endpoints: [{name: x, calls: [{to: db}]}]}, {name: db, kind: database}, {name: elsewhere}]
traffic: [{node: a, rate: 20}, {node: elsewhere, rate: 20}]`}.Load())
	in := fill(t, c, apart, Easy, "disk_slow", 1)
	of := func(s *sim.Sim) []schema.Series {
		return slices.DeleteFunc(s.Telemetry().Metrics, func(s schema.Series) bool { return s.Node != "elsewhere" })
	}
	if got := of(in.Sim); len(got) == 0 || !reflect.DeepEqual(got, of(in.Twin)) {
		t.Error("a node that the fault cannot reach differs from its twin")
	}
}

func TestPagesAndChainsDoNotDependOnNamesOrWording(t *testing.T) {
	c := must(ReadCatalogue(""))
	for kind, level := range map[string]string{"consumers_too_few": Easy, "disk_slow": Medium, "noisy_tenant_cpu": Hard} {
		usual := fill(t, c, builtInSystem("shop"), level, kind, 1)
		other := sim.Wording{Names: map[string]string{}, Formats: map[string]string{"": "something happened"}, Repeats: 4}
		for i, info := range usual.Sim.Series() {
			other.Names[info.Name] = "m" + strconv.Itoa(i)
		}
		sys := must(Source{Name: "shop"}.Load())
		sys.frame.Wording = &other
		renamed := fill(t, c, sys, level, kind, 1)

		page := usual.Bundle.Page
		page.Metric = other.Names[page.Metric]
		if renamed.Bundle.Page != page || !slices.Equal(renamed.Truth.Chain, usual.Truth.Chain) {
			t.Errorf("%s pages %+v by %v, want %+v by %v", kind, renamed.Bundle.Page, renamed.Truth.Chain, page, usual.Truth.Chain)
		}
		if slices.ContainsFunc(renamed.Bundle.Logs, func(l schema.Log) bool { return l.Message != "something happened" }) {
			t.Errorf("%s has a line that was not reworded", kind)
		}
	}
}
