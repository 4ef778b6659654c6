package production

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var builtInCatalogue = sync.OnceValue(func() *Catalogue { return must(NewCatalogue(must(scenario.CatalogueOf("")))) })

func system(name string) *scenario.System { return must(scenario.Source{Name: name}.Load()) }

func fill(t *testing.T, c *Catalogue, sys *scenario.System, kind, level string) *scenario.Incident {
	t.Helper()
	choice := Choice{Kind: c.Kind(kind), Systems: []*scenario.System{sys}}
	in, err := c.Fill(t.Context(), Slot{Seed: 1, Level: level, Choices: []Choice{choice}})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// checkCase wants of any case what docs/production.md promises.
func checkCase(t *testing.T, in *scenario.Incident) {
	t.Helper()
	b, truth := in.Bundle, in.Truth
	if err := CheckRivals(b, truth); err != nil {
		t.Error(err)
	}
	isListed := func(id string) bool {
		return id == "" || slices.ContainsFunc(b.Events, func(e schema.Event) bool { return e.ID == id })
	}
	for _, cause := range truth.RootCauses {
		if !isListed(cause.Change) {
			t.Errorf("the guilty change %s is not listed", cause.Change)
		}
	}
	for _, r := range truth.Rivals {
		if r.RuledOutBy == "" || !isListed(r.Change) {
			t.Errorf("the rival %+v is not listed, or not ruled out", r)
		}
	}
	evidence := slices.Clone(truth.Evidence)
	for _, hop := range truth.Hops {
		evidence = append(evidence, hop.Evidence)
	}
	for _, e := range evidence {
		if !query.HasEvidence(b, e) {
			t.Errorf("the bundle lacks %+v", e)
		}
	}
	if len(truth.Hops) != len(truth.Chain) {
		t.Errorf("%d of %d hops have evidence", len(truth.Hops), len(truth.Chain))
	}
}

func TestAHardCaseKeepsItsPromisesAndComesBackFromItsRecipe(t *testing.T) {
	t.Parallel()
	in := fill(t, builtInCatalogue(), system("market"), "caller_changes_format", scenario.Hard)
	checkCase(t, in)
	b, truth := in.Bundle, in.Truth
	if len(truth.Rivals) < 4 || len(truth.Chain) == 0 || truth.Family != scenario.QuietCulprit {
		t.Errorf("%d rivals and %d hops, in the family %s", len(truth.Rivals), len(truth.Chain), truth.Family)
	}
	if kind := truth.RootCauses[0].Kind; kind != "bad_data" || !strings.HasPrefix(truth.Scenario, "caller_changes_format") {
		t.Errorf("a case of %s counts as %s", truth.Scenario, kind)
	}
	if history := b.Page.Time - b.History.Start; history < 2*3600*1e6 {
		t.Errorf("the history starts %d µs before the page", history)
	}
	again := must(Replay(truth.Recipe))
	again.Truth.Rejected = truth.Rejected
	if !reflect.DeepEqual(again.Truth, truth) || !reflect.DeepEqual(again.Bundle.Traces, b.Traces) {
		t.Error("its recipe gives another case")
	}

	swapped := *truth
	rival := truth.Rivals[0]
	swapped.RootCauses = []schema.RootCause{{Node: rival.Node, OtherEnd: rival.OtherEnd, Change: rival.Change}}
	if CheckRivals(b, &swapped) == nil {
		t.Error("a truth that blames a rival passes")
	}
	swapped = *truth
	swapped.Rivals = []schema.Rival{{Node: truth.RootCauses[0].Node, Change: truth.RootCauses[0].Change, RuledOutBy: "off_path"}}
	if CheckRivals(b, &swapped) == nil {
		t.Error("a truth that calls the cause a rival passes")
	}
}

func TestAPageWithNoFaultAcceptsTheChangeBehindIt(t *testing.T) {
	t.Parallel()
	in := fill(t, builtInCatalogue(), system("shop"), "exporter_counts_errors", scenario.Medium)
	checkCase(t, in)
	if truth := in.Truth; len(truth.RootCauses) != 0 || len(truth.AlsoAccepted) != 1 || truth.AlsoAccepted[0][0].Change == "" {
		t.Errorf("the causes are %v, and %v is accepted too", truth.RootCauses, truth.AlsoAccepted)
	}
}

func TestEitherOfTwoHarmlessChangesIsAccepted(t *testing.T) {
	t.Parallel()
	in := fill(t, builtInCatalogue(), system("shop"), "pool_and_scale_out", scenario.Medium)
	checkCase(t, in)
	both := in.Truth.RootCauses
	if len(both) != 2 || !reflect.DeepEqual(in.Truth.AlsoAccepted, [][]schema.RootCause{both[:1], both[1:]}) {
		t.Errorf("the causes are %v, and %v is accepted too", both, in.Truth.AlsoAccepted)
	}
}

func TestAJobThatIsTakenBackLeavesTheCluster(t *testing.T) {
	t.Parallel()
	c := must(NewCatalogue(must(scenario.CatalogueOf(""))))
	c.Kind("descriptors_stay_leaked").Via = []string{schema.EventJob}
	in := fill(t, c, system("shop"), "descriptors_stay_leaked", scenario.Easy)
	job := in.Truth.RootCauses[0].Change
	undoing := slices.IndexFunc(in.Bundle.Events, func(e schema.Event) bool { return e.Details.Get(schema.DetailUndoes) == job })
	object := slices.IndexFunc(in.Bundle.Objects, func(o schema.Object) bool { return strings.HasSuffix(o.Name, job) })
	if undoing < 0 || object < 0 {
		t.Fatalf("the job %s has no undoing, or no object", job)
	}
	if got, want := in.Bundle.Objects[object].End, in.Bundle.Events[undoing].Time; got != want {
		t.Errorf("the job ends at %v, and is undone at %v", got, want)
	}
}

// hardPlans draws a kind on market, and simulates nothing. A plan's index is its seed.
func hardPlans(t *testing.T, kind string, count uint64) []*plan {
	t.Helper()
	c, sys := builtInCatalogue(), system("market")
	var plans []*plan
	for seed := range count {
		p := c.newPlan(sys, scenario.Hard, seed)
		if err := p.draw(c.Kind(kind)); err != nil {
			t.Fatal(err)
		}
		plans = append(plans, p)
	}
	return plans
}

func TestAMitigationAtTheOnsetMayBeInnocent(t *testing.T) {
	innocent := 0
	for _, p := range hardPlans(t, "kill_switch_drops_step", 10) {
		for _, lure := range p.lures {
			if lure.details[schema.DetailTeam] == "on-call" && lure.kind == schema.EventFlag {
				innocent++
			}
		}
		// A mitigation's title does not say who has the flag.
		if guilty := p.cause().parts[0].change; !strings.Contains(guilty.Diff, "% of ") {
			t.Errorf("the diff of %q is %q", guilty.Title, guilty.Diff)
		}
	}
	if innocent == 0 {
		t.Error("each flag that a responder turned on is guilty")
	}
}

func TestNoRivalOnThePagedJourneyRepliesEmptyAsTheCauseDoes(t *testing.T) {
	for seed, p := range hardPlans(t, "empty_reply_crashes_caller", 100) {
		for _, rival := range p.troubles[len(p.causes()):] {
			sharesThePage := rival.sort == sortSlight || rival.sort == sortOverlapping
			if !sharesThePage && rival.repliesEmpty() && p.page.passes(p.m, rival.Node) {
				t.Errorf("seed %d has the rival %s", seed, rival.kind.Name)
			}
		}
	}
}

func TestLookupsFailAtOneNodeAtATime(t *testing.T) {
	for seed, p := range hardPlans(t, "dns_failing", 100) {
		for _, other := range p.troubles[1:] {
			if other.sort != sortCleared && other.harmsLookups() {
				t.Errorf("seed %d has %s too", seed, other.kind.Name)
			}
		}
	}
}

// The task tells agents to blame such a change.
func TestNoInnocentChangeComesJustAsALeakBegins(t *testing.T) {
	for _, kind := range []string{"file_descriptor_leak", "memory_leak", "descriptors_stay_leaked", "heap_stays_full"} {
		for seed, p := range hardPlans(t, kind, 25) {
			leak := p.cause()
			for _, other := range p.listed {
				isNear := leak.lit-30*sim.Second < other.at && other.at < leak.lit+15*sim.Second
				if other.node == leak.Node && isNear && !leak.brought(other) {
					t.Errorf("%s, seed %d: %q comes %d µs after the leak begins", kind, seed, other.Title, other.at-leak.lit)
				}
			}
		}
	}
}

const ownTopology = `
name: till
nodes:
  - {name: gateway, kind: balancer, backend: api}
  - name: api
    replicas: 2
    endpoints:
      - {name: POST /pay, calls: [{to: billing}]}
      - {name: GET /stock, calls: [{to: stock-db}]}
  - {name: billing, replicas: 2, endpoints: [{name: Charge, calls: [{to: stripe}]}]}
  - {name: stock-db, kind: database}
  - {name: stripe, kind: third_party}
traffic:
  - {node: gateway, endpoint: POST /pay, rate: 8, journey: pay}
  - {node: gateway, endpoint: GET /stock, rate: 8}
`

const ownKind = `
faults:
  - name: payments_throttled
    type: network
    about: The payment provider answers 429.
    family: outside
    hits: [stripe]
    changes: [{set: RATE_LIMIT_RPS, critical: [0.4, 0.6]}]
    logs: [{level: warn, text: "stripe answered 429 Too Many Requests"}]
    fix: reroute
`

func TestAUsersKindHitsANamedThirdPartyAndItsCallersLogIt(t *testing.T) {
	t.Parallel()
	c := must(NewCatalogue(must(scenario.CatalogueOf(ownKind))))
	sys := must(scenario.Source{Name: "till.yaml", Text: ownTopology}.Load())
	in := fill(t, c, sys, "payments_throttled", scenario.Medium)
	checkCase(t, in)
	if cause := in.Truth.RootCauses[0]; cause.Node != "stripe" || cause.Change != "" || in.Truth.Family != scenario.Outside {
		t.Errorf("the cause is %+v, of the family %s", cause, in.Truth.Family)
	}
	var writers []string
	for _, line := range in.Bundle.Logs {
		if strings.Contains(line.Message, "stripe answered 429") {
			writers = append(writers, line.Node)
		}
	}
	if writers = slices.Compact(writers); !slices.Equal(writers, []string{"billing"}) {
		t.Errorf("the line was written by %v", writers)
	}
	if slices.ContainsFunc(in.Bundle.Metrics, func(s schema.Series) bool { return s.Node == "stripe" }) {
		t.Error("the third party has metrics")
	}
}

func TestThereAreAHundredKindsAndNoneRenamesAnother(t *testing.T) {
	choices := builtInCatalogue().Choices([]*scenario.System{system("market"), system("company")})
	if len(choices) < 100 {
		t.Errorf("%d kinds have a place", len(choices))
	}
	story := func(k scenario.Kind) scenario.Kind {
		k.Name, k.About, k.Type, k.Family, k.CountsAs = "", "", "", "", ""
		return k
	}
	for i, one := range choices {
		for _, other := range choices[:i] {
			if reflect.DeepEqual(story(*one.Kind), story(*other.Kind)) {
				t.Errorf("%s is %s", one.Kind.Name, other.Kind.Name)
			}
		}
	}
}

func TestARecipeOfAnotherVersionSaysWhatToDo(t *testing.T) {
	_, err := Replay([]byte(`{"suite": "production", "production_version": 0, "seed": "1", "kind": "slow_leak"}`))
	if err == nil || !strings.Contains(err.Error(), "generate it again") {
		t.Errorf("got %v", err)
	}
}

func TestACaseDoesNotDependOnNamesOrWording(t *testing.T) {
	t.Parallel()
	sys := system("shop")
	usual := fill(t, builtInCatalogue(), sys, "call_fan_out", scenario.Medium)
	c := *builtInCatalogue()
	c.wording = sim.Wording{Names: map[string]string{}, Formats: map[string]string{"": "something happened"}, Repeats: c.wording.Repeats}
	for i, info := range usual.Sim.Series() {
		c.wording.Names[info.Name] = "m" + strconv.Itoa(i)
	}
	renamed := fill(t, &c, sys, "call_fan_out", scenario.Medium)

	page := usual.Bundle.Page
	page.Metric = c.wording.Names[page.Metric]
	if renamed.Bundle.Page != page || !slices.Equal(renamed.Truth.Chain, usual.Truth.Chain) {
		t.Errorf("it pages %+v by %v, want %+v by %v", renamed.Bundle.Page, renamed.Truth.Chain, page, usual.Truth.Chain)
	}
	if !slices.Equal(renamed.Truth.Rivals, usual.Truth.Rivals) {
		t.Errorf("its rivals are %v, want %v", renamed.Truth.Rivals, usual.Truth.Rivals)
	}
}
