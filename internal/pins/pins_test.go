// Package pins holds the generator to what the first release yielded, so that
// stored baselines still pair and stored datasets still play live. The pins were
// taken at commit de25438. A difference is a bug in the code: never edit them.
package pins

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// pins maps the name of a case and one of its parts to the start of a SHA-256.
type pins map[[2]string]string

func readPins(t *testing.T) pins {
	t.Helper()
	data, err := os.ReadFile("testdata/classic.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := pins{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		for _, field := range fields[1:] {
			part, digest, _ := strings.Cut(field, "=")
			all[[2]string{fields[0], part}] = digest
		}
	}
	return all
}

func (p pins) check(t *testing.T, name, part, digest string) {
	t.Helper()
	if want := p[[2]string{name, part}]; digest[:12] != want {
		t.Errorf("%s: %s is %s, and was released as %q", name, part, digest[:12], want)
	}
}

func hash(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

func (p pins) checkIncident(t *testing.T, name string, in *scenario.Incident) {
	t.Helper()
	digest := dataset.Digest(in.Bundle)
	p.check(t, name, "bundle", digest)
	p.check(t, name, "truth", hash(t, in.Truth))
	for part, c := range map[string]schema.Condition{
		"usual": {NoiseLevel: 0.1, MissingRatio: 0.05},
		"harsh": {NoiseLevel: 1, MissingRatio: 0.5},
	} {
		p.check(t, name, part, dataset.Digest(noise.Apply(in.Bundle, digest, c)))
	}
}

// eachCase runs a parallel subtest for each case of a recipe.
func eachCase(t *testing.T, r suite.Recipe, test func(t *testing.T, i int, in *scenario.Incident)) {
	t.Helper()
	s, err := suite.New(r)
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range s.Indexes() {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			in, err := s.Case(t.Context(), i)
			if err != nil {
				t.Fatal(err)
			}
			test(t, i, in)
		})
	}
}

func TestTheDefaultSuite(t *testing.T) {
	p := readPins(t)
	eachCase(t, suite.Recipe{Seed: suite.DefaultSeed}, func(t *testing.T, i int, in *scenario.Incident) {
		name := fmt.Sprintf("default/%02d", i)
		p.checkIncident(t, name, in)
		if i%8 == 0 {
			p.checkEpisodes(t, name, in.Truth)
		}
	})
}

func TestTheNamedScenarios(t *testing.T) {
	p := readPins(t)
	r := suite.Recipe{Seed: suite.DefaultSeed, Scenarios: []string{"all", "quorum_*"}}
	eachCase(t, r, func(t *testing.T, _ int, in *scenario.Incident) {
		name := "named/" + in.Truth.Scenario
		p.checkIncident(t, name, in)
		p.checkEpisodes(t, name, in.Truth)
	})
}

func TestEveryFaultKind(t *testing.T) {
	p := readPins(t)
	all, err := suite.New(suite.Recipe{})
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range all.FaultKinds() {
		r := suite.Recipe{Seed: 2, Count: 1, Kinds: []string{kind}}
		eachCase(t, r, func(t *testing.T, _ int, in *scenario.Incident) {
			p.checkIncident(t, "kind/"+kind, in)
		})
	}
}

// checkEpisodes revives a case from its truth, as from a stored dataset, and plays it.
func (p pins) checkEpisodes(t *testing.T, name string, truth *schema.Truth) {
	t.Helper()
	c, err := episode.Revive(truth)
	if err != nil {
		t.Fatal(err)
	}
	script, err := c.Script(schema.Remediate)
	if err != nil {
		t.Fatal(err)
	}
	p.check(t, name, "script", play(t, c, schema.Remediate, "", script))
	p.check(t, name, "meddling", play(t, c, schema.Remediate, "", meddling(c)))
	p.check(t, name, "guarded", play(t, c, schema.Remediate, episode.TNR, meddling(c)))
	if script, err := c.Script(schema.Triage); err == nil {
		p.check(t, name, "triage", play(t, c, schema.Triage, "", script))
	}
}

// meddling tries each sort of action, whatever the fault.
func meddling(c *episode.Case) []schema.Move {
	paged := c.Frozen().Page.Node
	root := paged
	if causes := c.Truth().RootCauses; len(causes) > 0 {
		root = causes[0].Node
	}
	return []schema.Move{
		{Type: schema.ScaleService, Service: root},
		{Type: schema.UpdateConfig, Service: paged, Key: "MEMORY_LIMIT_MB", Value: 64},
		{Type: schema.Undo},
		{Type: schema.RestartService, Service: root},
		{Type: schema.RerouteTraffic, Service: root},
		{Type: schema.RollbackDeployment, Service: root},
		{Type: schema.FailOver, Service: root},
		{Type: schema.InspectMetrics, Service: root},
		{Type: schema.InspectLogs, Service: paged},
		{Type: schema.ResolveIncident, RootCause: root},
	}
}

// play hashes what the system did and how the episode was scored, but not the
// wording of its text.
func play(t *testing.T, c *episode.Case, mode schema.Mode, guard string, moves []schema.Move) string {
	t.Helper()
	e, err := c.Start(mode, episode.Options{Guard: guard})
	if err != nil {
		t.Fatal(err)
	}
	var seen []any
	for _, m := range moves {
		reward, err := e.Act(m)
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, reward)
		if s := e.State().Situation; s != nil {
			details := s.LastResult.Details
			details.Text = ""
			seen = append(seen, s.Paging, details)
		}
	}
	return hash(t, append(seen, e.Finish()))
}
