package env

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

var _ io.Closer = (*Env)(nil)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newPool(t *testing.T, o Options) *Pool {
	p := must(NewPool(o))
	t.Cleanup(p.Close)
	return p
}

// spec reads settings as a client writes them. It has nothing made ahead.
func spec(settings string, seed int64) (s Spec) {
	if err := json.Unmarshal([]byte("{"+settings+"}"), &s); err != nil {
		panic(err)
	}
	s.Seed, s.NextSeeds = &seed, []int64{seed}
	return s
}

func say(t *testing.T, e *Env, reply string) Result {
	t.Helper()
	r, err := e.Step(t.Context(), must(json.Marshal(reply)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// samples is a dataset of n made-up cases, all caused by payment-db.
func samples(t *testing.T, n int) string {
	dir := filepath.Join(t.TempDir(), "cases")
	w := must(dataset.Create(dir, dataset.Info{Source: "test"}))
	for i := range n {
		b, truth := testenv.Sample(i)
		truth.RootCauses[0].Kind = []string{"leak", "crash", "stall"}[i%3]
		must(w.Add(b, truth))
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestADiagnosisIsPaidAtItsEnd(t *testing.T) {
	p := newPool(t, Options{Dataset: samples(t, 1)})
	const ask = `<think>or {"root_cause_node": "cart"}</think>{"queries": ["logs payment-db"]}`
	for _, c := range []struct {
		settings  string
		replies   []string
		reward    float64
		truncated bool
	}{
		{``, []string{ask, `So: {"root_cause_node": "payment-db"}`}, 1, false},
		{``, []string{"logs payment-db", `{"root_cause_node": "cart"}`}, 0, false},
		{``, []string{`{"signal": "logs", "node": "payment-db"}`, `{"no_fault": true}`}, 0, false},
		{``, []string{ask, `{"root_cause_node": "payment-db", "timed_out": true}`}, 0, false},
		{`, "reward": "evidence_validity"`, []string{ask, `{"root_cause_node": "payment-db"}`}, 0, false},
		{`, "reward": "evidence_validity"`, []string{ask, `{"root_cause_node": "payment-db", "evidence": [{"node": "payment-db", "reply": "r1"}]}`}, 1, false},
		{`, "max_rounds": 1`, []string{ask, ask}, 0, true},
		{`, "reward": "fault_accuracy"`, []string{ask, `{"root_cause_node": "payment-db", "fault_kind": "crash"}`}, 0, false},
		{`, "reward": "fault_accuracy"`, []string{ask, `{"root_cause_node": "payment-db", "fault_kind": "leak"}`}, 1, false},
	} {
		e := must(p.Reset(spec(`"split": "all"`+c.settings, 0)))
		if r := say(t, e, c.replies[0]); r.Done || r.Reward != 0 || r.Scores != nil || !strings.Contains(r.Observation.Text, "no free worker") {
			t.Errorf("%s gave %+v", c.replies[0], r)
		}
		last := say(t, e, c.replies[1])
		if !last.Done || last.Reward != c.reward || last.Truncated != c.truncated || last.Scores["rows_read"] == 0 {
			t.Errorf("%s gave %+v", c.replies[1], last)
		}
		if shown := string(must(json.Marshal(last))); strings.Contains(shown, "payment-db") || strings.Contains(shown, "leak") {
			t.Errorf("the end shows the truth: %s", shown)
		}
		if _, err := e.Step(t.Context(), []byte(`"events"`)); !errors.Is(err, episode.ErrOver) {
			t.Errorf("after the end: %v", err)
		}
	}
	e := must(p.Reset(spec(`"split": "all"`, 0)))
	for i, useless := range []string{"", "I am not sure.", `{"root_cause_node": ["payment-db", "cart"]}`} {
		if r := say(t, e, useless); r.Done || r.Observation.StepsLeft != 9-i || !strings.Contains(r.Observation.Text, "no answer") {
			t.Errorf("%q gave %+v", useless, r)
		}
	}
}

func TestARemediationIsPaidItsReward(t *testing.T) {
	p := newPool(t, Options{Recipe: suite.Recipe{Seed: 1, Scenarios: []string{"cache_crash"}}})
	e := must(p.Reset(spec(`"mode": "remediate", "split": "test"`, 0)))
	say(t, e, "The cache is down.\nAction: restart_service(cache)")
	last := say(t, e, `{"action": "resolve_incident(cache crashed, so web_server overloaded the database)"}`)
	// The cause, the remedy and the resolution, and a tenth of the 8 steps in 10 that are left.
	if want := 0.25 + 0.25 + 0.20 + 0.08; fmt.Sprintf("%.6f", last.Reward) != fmt.Sprintf("%.6f", want) || last.Scores["success_rate"] != 1 {
		t.Errorf("got %+v, want a reward of %v", last, want)
	}
}

func TestAFixIsTriedIfItIsPaidFor(t *testing.T) {
	p := newPool(t, Options{Recipe: suite.Recipe{Seed: 1, Scenarios: []string{"cache_crash"}}})
	for fix, want := range map[string]float64{`"restart_service(cache)"`: 1, `"restart_service(database)"`: 0, ``: 0} {
		e := must(p.Reset(spec(`"reward": "fix_works", "split": "test"`, 0)))
		if got := say(t, e, `{"root_cause_node": "cache", "fix": [`+fix+`]}`); got.Reward != want {
			t.Errorf("%s gave %+v", fix, got)
		}
	}
}

func TestGeneratedSplitsAreKeptApart(t *testing.T) {
	p := newPool(t, Options{Recipe: suite.Recipe{Seed: 1}})
	const easy = `"topology": "mini", "difficulty": "easy", "scenario_type": "storage"`
	held := Names{"disk_*", "db_*"}
	digests := map[string]bool{}
	for _, split := range []string{Train, Test} {
		for seed := range int64(6) {
			c := must(p.Reset(spec(easy+`, "split": "`+split+`"`, seed))).c
			if digests[c.digest] {
				t.Errorf("%s %d was met before", split, seed)
			}
			digests[c.digest] = true

			c = must(p.Reset(spec(easy+`, "hold_out_fault_kind": "disk_*,db_*", "split": "`+split+`"`, seed))).c
			if held.hasCause(c.truth.RootCauses) != (split == Test) {
				t.Errorf("%s %d has %v", split, seed, c.truth.RootCauses)
			}
		}
		c := must(p.Reset(spec(`"topology": ["mini", "shop"], "hold_out_topology": "Shop", "difficulty": "easy", "split": "`+split+`"`, 1))).c
		isMini := slices.ContainsFunc(c.bundle.Topology.Nodes, func(n schema.Node) bool { return n.Name == "web_server" })
		if isMini != (split == Train) {
			t.Errorf("%s has the wrong topology", split)
		}
	}
}

func TestADatasetIsSplitAndGoesRound(t *testing.T) {
	p := newPool(t, Options{Dataset: samples(t, 30)})
	for settings, wantTest := range map[string][2]int{``: {2, 12}, `, "hold_out_fault_kind": "leak"`: {10, 10}} {
		splitOf, sizes := map[string]string{}, map[string]int{}
		for _, split := range []string{Train, Test} {
			asked := `"split": "` + split + `"` + settings
			first := must(p.Reset(spec(asked, 0)))
			sizes[split] = first.Cases
			for seed := range int64(first.Cases) {
				splitOf[must(p.Reset(spec(asked, seed))).c.digest] += split
			}
			again := must(p.Reset(spec(asked, int64(first.Cases))))
			if again.c.digest != first.c.digest || again.Latest.Observation.Text == first.Latest.Observation.Text {
				t.Error("the second time round is not the same case in another disguise")
			}
		}
		if len(splitOf) != 30 || sizes[Train]+sizes[Test] != 30 || sizes[Test] < wantTest[0] || sizes[Test] > wantTest[1] {
			t.Errorf("%s: %d cases in splits of %v", settings, len(splitOf), sizes)
		}
	}
}

func TestBadSettingsSayWhatWouldWork(t *testing.T) {
	p := newPool(t, Options{})
	for settings, want := range map[string]string{
		`"mode": "triage"`:                                "want diagnose or remediate",
		`"split": "all"`:                                  "want train or test",
		`"topology": "env_test.go"`:                       "given with --topology",
		`"hold_out_fault_kind": "dsk_full"`:               `unknown fault kind "dsk_full"`,
		`"hold_out_fault_kind": "all"`:                    "no fault kind",
		`"topology": "mini", "hold_out_topology": "mini"`: "no topology",
		`"reward": "brier"`:                               "cannot be the reward",
		`"noise_level": 3`:                                "out of range",
		`"guard": "tnr"`:                                  "needs the mode remediate",
	} {
		if _, err := p.Reset(spec(settings, 0)); !errors.Is(err, ErrBadSpec) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestTheShelfSharesCasesWithinItsMemory(t *testing.T) {
	var made atomic.Int64
	loading := make(chan struct{}, 100)
	load := func() (*loaded, error) {
		made.Add(1)
		loading <- struct{}{}
		return &loaded{bundle: &schema.Bundle{Telemetry: schema.Telemetry{Traces: make([]schema.Span, 10)}}}, nil
	}
	s := newShelf(2 * must(load()).bytes())
	<-loading
	made.Store(0)
	take := func(seed int64) (func(), error) {
		_, release, err := s.take(caseKey{seed: seed}, load)
		return release, err
	}
	s.prepare(t.Context(), caseKey{seed: 1}, load)
	<-loading
	var rollouts sync.WaitGroup
	for range 20 {
		rollouts.Go(func() { must(take(1))() })
	}
	rollouts.Wait()
	if made.Load() != 1 {
		t.Errorf("one case was made %d times", made.Load())
	}
	release := must(take(2))
	must(take(3))
	if s.has(caseKey{seed: 1}) {
		t.Error("an idle case was kept past the limit")
	}
	if _, err := take(4); !errors.Is(err, ErrNoRoom) {
		t.Errorf("with every case in play: %v", err)
	}
	must(take(3))
	release()
	release()
	must(take(4))
	if s.heldBytes != s.budget || s.idleBytes != 0 {
		t.Errorf("%d bytes are held and %d idle", s.heldBytes, s.idleBytes)
	}
}

func TestAMemoKeepsAnswersUntilItIsFull(t *testing.T) {
	b, _ := testenv.Sample(0)
	m := newMemo(b, 1)
	for _, node := range []string{"payment-db", "cart", "payment-db"} {
		if got := m.answer(schema.Query{Signal: schema.Logs, Node: node}).Text; !strings.HasPrefix(got, "## logs "+node) {
			t.Errorf("asked for %s, got %s", node, got)
		}
	}
	if len(m.answers) != 1 {
		t.Errorf("%d answers were kept", len(m.answers))
	}
}

func TestTheNextCasesAreMadeAhead(t *testing.T) {
	p := newPool(t, Options{Dataset: samples(t, 3)})
	asked := Spec{Selection: Selection{Split: All}}
	for want := range int64(2) {
		if e := must(p.Reset(asked)); e.Seed != want {
			t.Errorf("got seed %d, want %d", e.Seed, want)
		}
	}
	p.shelf.mu.Lock()
	defer p.shelf.mu.Unlock()
	if len(p.shelf.slots) != 2+lookAhead {
		t.Errorf("%d cases are made or on their way", len(p.shelf.slots))
	}
}
