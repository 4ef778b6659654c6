package episode

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

var library = sync.OnceValues(NewLibrary)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func named(t testing.TB, task string) *Case { return must(must(library()).Named(t.Context(), task, 1)) }

func start(t testing.TB, task string, o Options) *Remediation {
	return must(named(t, task).Remediate(o))
}

func generated(t testing.TB, r suite.Recipe, i int) *Case {
	return NewCase(must(must(suite.New(r)).Case(t.Context(), i)))
}

func act(t testing.TB, e *Remediation, actions ...any) schema.Situation {
	t.Helper()
	for _, a := range actions {
		if _, err := e.Act(a); err != nil {
			t.Fatalf("%v: %v", a, err)
		}
	}
	return e.Situation()
}

func same(t testing.TB, want, got any) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("got  %.2000s\nwant %.2000s", must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

// ledger lists an outcome's rewards but for evidence.
func ledger(o schema.Episode) string {
	var lines []string
	for _, r := range o.Rewards {
		if r.Name != "evidence" {
			lines = append(lines, fmt.Sprintf("%d %s %.2f", r.Step, r.Name, r.Value))
		}
	}
	return strings.Join(lines, "; ")
}

func TestOutcomesAndRewards(t *testing.T) {
	for _, c := range []struct {
		name, task       string
		actions          []any
		failure, rewards string
	}{
		{"a restart cures a crash", "cache_crash", []any{"restart_service(cache)", "resolve_incident(cache crashed, restarted)"},
			"", "1 remediation 0.25; 2 root cause 0.25; 2 resolution 0.20; 2 efficiency 0.08"},
		{"a restart does nothing for a setting", "db_pool_exhaustion", []any{"restart_service(db)", "resolve_incident(db)"},
			notRecovered, "1 wrong remediation -0.15; 2 root cause 0.25; 2 premature resolution -0.20"},
		{"another value than the listed one works", "db_pool_exhaustion", []any{"update_config(db, db_pool_size, 113)", "resolve_incident(db)"},
			"", "1 remediation 0.25; 2 root cause 0.25; 2 resolution 0.20; 2 efficiency 0.08"},
		{"an absurd value does not", "db_pool_exhaustion", []any{"update_config(db, DB_POOL_SIZE, 1000000)", "resolve_incident(db)"},
			notRecovered, "1 wrong remediation -0.15; 2 root cause 0.25; 2 premature resolution -0.20"},
		{"writes that were not needed cost", "cache_crash",
			[]any{"restart_service(queue)", "restart_service(cache)", "update_config(cache, TTL_SECONDS, 500)", "resolve_incident(cache)"},
			"", "1 restarted an unrelated service -0.10; 2 remediation 0.25; 3 wrong remediation -0.15; 4 root cause 0.25; 4 resolution 0.20; 4 efficiency 0.06"},
		{"the wrong cause", "cache_crash", []any{"restart_service(cache)", "resolve_incident(web)"}, wrongCause, "1 remediation 0.25"},
		{"every cause", "cache_crash", []any{"restart_service(cache)", `resolve_incident("cache, db, web")`}, wrongCause, "1 remediation 0.25"},
		{"words alone", "cache_crash", []any{"resolve_incident(cache, restart the cache)"}, notRecovered, "1 root cause 0.25; 1 premature resolution -0.20"},
		{"cutting off the traffic clears the page", "cache_disabled_config_regression",
			[]any{"update_config(lb, HEALTH_CHECK_PATH, /gone)", "resolve_incident(web)"},
			notRecovered, "1 wrong remediation -0.15; 2 root cause 0.25; 2 premature resolution -0.20"},
		{"repeats", "cache_crash", []any{"huh", "huh", "what", "inspect_logs(lb)", "inspect_logs(load_balancer)", "escalate(no idea)"},
			escalated, "1 invalid action -0.05; 2 repeated invalid action -0.10; 3 invalid action -0.05; 5 repeated useless action -0.05"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			e := start(t, c.task, Options{})
			s := act(t, e, c.actions...)
			if o := e.Finish(); !s.Done || o.Failure != c.failure || o.Success != (c.failure == "") || ledger(o) != c.rewards {
				t.Errorf("done %v, failure %q, rewards %s", s.Done, o.Failure, ledger(o))
			}
			if strings.HasPrefix(c.name, "cutting") && s.Paging {
				t.Error("the page did not clear, so this shows nothing")
			}
		})
	}
}

func TestTheRewardComesWithTheLastStep(t *testing.T) {
	e := start(t, "db_pool_exhaustion", Options{})
	var rewards []float64
	for _, m := range must(e.c.Script(schema.Remediate)) {
		rewards = append(rewards, must(e.Act(m)))
	}
	// Three looks, the fix and the resolution leave half of the steps.
	same(t, []float64{0, 0, 0, 0, 0.95}, rewards)
	if _, err := e.Act("escalate()"); !errors.Is(err, ErrOver) {
		t.Errorf("after the end: %v", err)
	}
}

func TestEvidenceIsFoundOnlyWhereItLies(t *testing.T) {
	e := start(t, "db_pool_exhaustion", Options{Shift: -1000 * time.Hour})
	act(t, e, "inspect_metrics(web)", "inspect_logs(web)", "inspect_config(web)", "inspect_metrics(cache)")
	if n := e.outcome.EvidenceFound; n != 0 {
		t.Errorf("%d pieces found away from the database", n)
	}
	act(t, e, "inspect_metrics(db)", "inspect_logs(db)", "inspect_config(db, AUTH_TOKEN_VALID)")
	if n := e.outcome.EvidenceFound; n != len(e.found)-1 {
		t.Errorf("%d of %d pieces found, want all but the setting", n, len(e.found))
	}
	act(t, e, "inspect_config(db, DB_POOL_SIZE)", "check_status(db)", "check_status(lb)")
	if o := e.Finish(); o.EvidenceFound != o.EvidenceTotal || !e.Truncated() || math.Abs(total(o.Rewards)-0.2) > 1e-9 {
		t.Errorf("after ten steps: %+v", o)
	}
}

// With another truth behind the same simulation, an agent must see the same.
func TestNothingShownDependsOnTheTruth(t *testing.T) {
	real := named(t, "db_pool_exhaustion")
	other := *real.incident
	other.Truth, other.Twin = named(t, "cache_crash").Truth(), real.twin.through(0)
	for _, guard := range []string{"", TNR} {
		a, b := must(real.Remediate(Options{Guard: guard})), must(NewCase(&other).Remediate(Options{Guard: guard}))
		for _, action := range []any{"inspect_logs(db)", "inspect_metrics(db)", "inspect_config(db)", "check_status(cache)", "restart_service(cache)", "update_config(db, DB_POOL_SIZE, 80)"} {
			same(t, must(a.Act(action)), must(b.Act(action)))
			same(t, a.State(), b.State())
			same(t, a.Trajectory(), b.Trajectory())
		}
		for _, secret := range []string{"db_pool_exhaustion", "db_pool_too_small", "medium"} {
			if shown := string(must(json.Marshal([]any{a.State(), a.Trajectory()}))); strings.Contains(shown, secret) {
				t.Errorf("the agent is shown %q", secret)
			}
		}
	}
}

func reading(t *testing.T, s schema.Situation, name string) schema.Reading {
	t.Helper()
	for _, r := range s.LastResult.Details.Metrics {
		if r.Name == name && r.Now != nil {
			return r
		}
	}
	t.Fatalf("no reading of %s in %s", name, s.Text)
	return schema.Reading{}
}

func TestARestartEmptiesACacheAndLosesRequests(t *testing.T) {
	e := start(t, "message_queue_retry_limit_low", Options{})
	act(t, e, "restart_service(cache)")
	frames := e.sim.Frames()
	for column, info := range e.sim.Series() {
		if before, after := frames[len(frames)-3][column], frames[len(frames)-1][column]; info.Measure == schema.MeasureHits && !(after < before-0.05) {
			t.Errorf("the hit ratio went from %v to %v", before, after)
		}
	}
	// The cache is away for 8 seconds or more, in each of which 9 requests need it.
	if o := e.Finish(); *o.RequestsLost < 40 || *o.PeakHarm < 1 {
		t.Errorf("lost %d requests, and severity rose by %v", *o.RequestsLost, *o.PeakHarm)
	}
}

func TestAChangeWithNoEffectDoesNoHarm(t *testing.T) {
	e := start(t, "database_autovacuum_disabled", Options{})
	act(t, e, "scale_service(db, 1)", "check_status(db)")
	if o := e.Finish(); *o.RequestsLost != 0 || *o.PeakHarm != 0 {
		t.Errorf("an incident that worsens by itself was put down to the agent: %d lost, peak %v", *o.RequestsLost, *o.PeakHarm)
	}
}

func TestARestartOnlyPostponesALeak(t *testing.T) {
	e := start(t, "web_server_memory_leak_restart", Options{})
	act(t, e, "restart_service(web)", "resolve_incident(web)")
	if !e.Finish().Success {
		t.Fatal("the leak came back too soon")
	}
	if e.sim.Run(e.sim.Now() + 10*sim.Minute); !e.c.incident.Monitor.Paging(e.sim) {
		t.Error("the leak did not come back")
	}
}

func TestAQuorumNeedsItsFollowerRepaired(t *testing.T) {
	follower := named(t, "quorum_double_fault").Truth().RootCauses[0].Node
	e := start(t, "quorum_double_fault", Options{})
	if s := act(t, e, "check_status(store-a)"); *reading(t, s, "up").Now != 0 {
		t.Errorf("the leader is not down: %s", s.Text)
	}
	s := act(t, e, "restart_service(store-a)", "restart_service(store-a)", "restart_service("+follower+")", "inspect_logs(store-a)")
	if act(t, e, "resolve_incident("+follower+")"); e.Finish().Failure != notRecovered || !strings.Contains(s.Text, "still recovering") {
		t.Errorf("after restarts: %+v, with the log %s", e.Finish(), s.Text)
	}
	e = start(t, "quorum_double_fault", Options{})
	if act(t, e, "repair_data("+follower+")", "resolve_incident("+follower+")"); !e.Finish().Success {
		t.Errorf("after the repair: %+v", e.Finish())
	}
}

func TestAFaultThatComesAndGoesCannotBeWaitedOut(t *testing.T) {
	t.Parallel()
	c := generated(t, suite.Recipe{Kinds: []string{"flapping_process"}, Topologies: []string{"mini"}, Seed: 1}, 0)
	for waits := range 8 {
		e := must(c.Remediate(Options{}))
		for range waits {
			act(t, e, "check_status(web)")
		}
		if act(t, e, "scale_service(web, 1)", "resolve_incident(web)"); e.Finish().Success {
			t.Errorf("resolved after %d steps of waiting", waits)
		}
	}
}

func TestAPageWithoutAFaultIsLeftAlone(t *testing.T) {
	t.Parallel()
	mini := must(scenario.Source{Name: "mini"}.Load())
	c := NewCase(must(must(library()).catalogue.Fill(t.Context(), scenario.Slot{Seed: 1, Stratum: scenario.Stratum{Level: scenario.Easy}, Systems: []*scenario.System{mini}})))
	for said, want := range map[string]string{"none": "", "No fault: the lb had a burst": "", "lb": wrongCause, "gibberish": wrongCause} {
		e := must(c.Remediate(Options{}))
		if act(t, e, schema.Move{Type: schema.ResolveIncident, RootCause: said}); e.Finish().Failure != want {
			t.Errorf("%q: %+v", said, e.Finish())
		}
	}
}

func TestTheBudgetGrowsWithTheGraph(t *testing.T) {
	for services, want := range map[int]int{4: 10, 5: 10, 6: 11, 15: 15, 40: 28, 1000: 60} {
		if got := budgetOf(schema.Topology{Nodes: append(make([]schema.Node, services), schema.Node{Kind: schema.Host})}); got != want {
			t.Errorf("%d services get %d steps, want %d", services, got, want)
		}
	}
}

func TestASeedAndActionsReplayExactly(t *testing.T) {
	t.Parallel()
	actions := []any{"inspect_logs(db)", "restart_service(web)", "nonsense", "update_config(web, MAX_WORKERS, 1)", "update_config(db, DB_POOL_SIZE, 90)", "inspect_metrics(db)", "resolve_incident(db)"}
	play := func(seed int64) *Remediation {
		e := must(must(must(NewLibrary()).Named(t.Context(), "db_pool_exhaustion", seed)).Remediate(Options{Guard: TNR}))
		act(t, e, actions...)
		return e
	}
	// Earlier episodes on the shared case must leave no trace in later ones.
	shared := start(t, "db_pool_exhaustion", Options{Guard: TNR})
	act(t, shared, actions...)
	fresh := play(1)
	same(t, shared.State(), fresh.State())
	same(t, shared.Trajectory(), fresh.Trajectory())

	var saved Trajectory
	if err := json.Unmarshal(must(json.Marshal(fresh.Trajectory())), &saved); err != nil {
		t.Fatal(err)
	}
	if where := saved.Differs(must(saved.Replay())); where != "" {
		t.Errorf("%s differs in the replay", where)
	}
	if where := saved.Differs(play(2).Trajectory()); where != "action 1" {
		t.Errorf("another seed differs in %q", where)
	}
}

// BenchmarkSessions plays 100 episodes at once, over all named scenarios. Each
// looks, makes a wrong change and the right one, and is judged.
func BenchmarkSessions(b *testing.B) {
	var cases []*Case
	for _, task := range must(library()).Tasks() {
		cases = append(cases, named(b, task.ID))
	}
	steps := 0
	for b.Loop() {
		var sessions sync.WaitGroup
		for i := range 100 {
			c := cases[i%len(cases)]
			moves := append([]schema.Move{{Type: schema.CheckStatus, Service: "lb"}, {Type: schema.CheckStatus, Service: "web"}, {Type: schema.RerouteTraffic, Service: "web"}}, must(c.Script(schema.Remediate))...)
			steps += len(moves)
			sessions.Go(func() {
				e := must(c.Remediate(Options{}))
				for _, m := range moves {
					if _, err := e.Act(m); err != nil || e.Situation().LastResult.Error != nil {
						b.Errorf("%s: %v, %s", Spell(m), err, e.Situation().Text)
					}
				}
			})
		}
		sessions.Wait()
	}
	b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
}
