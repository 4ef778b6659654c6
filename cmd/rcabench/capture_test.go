package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/schema"
)

func succeed(t testing.TB, args ...string) string {
	t.Helper()
	var out strings.Builder
	if execute(args, nil, &out, &out) != 0 {
		t.Fatal(args, &out)
	}
	return out.String()
}

// casesOf returns a dataset's bundles and truths in the order of their ids.
func casesOf(t testing.TB, dir string) (bundles []*schema.Bundle, truths []*schema.Truth) {
	t.Helper()
	d, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range d.Cases {
		b, err := d.Bundle(e.ID)
		if err != nil {
			t.Fatal(err)
		}
		truth, err := d.Truth(e.ID)
		if err != nil {
			t.Fatal(err)
		}
		bundles, truths = append(bundles, b), append(truths, truth)
	}
	return bundles, truths
}

func replayed(t testing.TB, b *schema.Bundle) *replay.Endpoint {
	t.Helper()
	e, err := replay.Listen(replay.Loopback)
	if err != nil {
		t.Fatal(err)
	}
	shut := e.Open(b, nil)
	t.Cleanup(func() { shut(); e.Close() })
	return e
}

// writeIncident writes the incident file of a case, to which more is added.
func writeIncident(t testing.TB, c schema.Case, more string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "incident.yaml")
	metric := scrape.Name(c.Page.Metric)
	if c.Page.Labels.Map()[schema.KeyRoute] != "" {
		metric = "route_" + metric // as the replay names a route's series
	}
	content := fmt.Sprintf("window: {start: %s, end: %s}\nreference: {start: %s, end: %s}\npage: {time: %s, node: %q, name: %q, metric: %q}\n",
		c.Incident.Start, c.Incident.End, c.Reference.Start, c.Reference.End,
		c.Page.Time, c.Page.Node, c.Page.Name, metric)
	if err := os.WriteFile(path, []byte(content+more), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// diagnoses maps an agent and a case's name to the node that it blamed.
func diagnoses(t *testing.T, dir string) map[string]string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "results")
	succeed(t, "run", "--config", os.DevNull, "--dataset", dir, "--output", output,
		"--adapter", "alert,baro,nsigma,traversal,pagerank,tracewalk")
	d, err1 := dataset.Open(dir)
	trials, err2 := os.ReadFile(filepath.Join(output, "trials.jsonl"))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	_, truths := casesOf(t, dir)
	blamed := map[string]string{}
	for line := range bytes.Lines(trials) {
		var trial schema.Trial
		if err := json.Unmarshal(line, &trial); err != nil {
			t.Fatal(err)
		}
		i := slices.IndexFunc(d.Cases, func(e dataset.Entry) bool { return e.Digest == trial.Digest })
		blamed[trial.Agent+" on "+truths[i].Scenario] = trial.Answer.RootCause
	}
	return blamed
}

// unlistedCalls returns the calls that a case's replayed traces show and its topology lacks.
func unlistedCalls(t *testing.T, b *schema.Bundle, address string) (unlisted []schema.Edge) {
	t.Helper()
	reply, err := http.Get(address + "/api/dependencies")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	var calls struct {
		Data []struct{ Parent, Child string }
	}
	if err := json.NewDecoder(reply.Body).Decode(&calls); err != nil || len(calls.Data) == 0 {
		t.Fatal(reply.Status, err)
	}
	for _, call := range calls.Data {
		if e := (schema.Edge{From: call.Parent, To: call.Child}); !slices.Contains(b.Topology.Edges, e) {
			unlisted = append(unlisted, e)
		}
	}
	return unlisted
}

// recapture captures the replay of each case of a suite, and compares the diagnoses.
//
// A production case's topology leaves out calls that its traces show. No server says
// which, so a capture has them, and its original is given them too.
func recapture(t *testing.T, suite, count string) {
	generated, original, captured := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "captured")
	succeed(t, "generate", "--output", generated, "--suite", suite, "--count", count)
	d, err := dataset.Open(generated)
	if err != nil {
		t.Fatal(err)
	}
	originals, err := dataset.Create(original, d.Info)
	if err != nil {
		t.Fatal(err)
	}
	defer originals.Abort()
	bundles, truths := casesOf(t, generated)
	listed := map[string][]schema.Edge{}
	for i, b := range bundles {
		name, address := d.Cases[i].ID, replayed(t, b).URL()
		// The replay also serves each series under the names of real exporters.
		names := map[string]bool{}
		for _, s := range b.Metrics {
			names[scrape.Name(s.Name)] = true
		}
		own := "((instance|route|zone|tenant|client_version|size|version)_)*(" + strings.Join(slices.Sorted(maps.Keys(names)), "|") + ")"
		tracing := []string{"jaeger: %[1]s", "tempo: %[1]s/tempo"}[i%2]
		sources := fmt.Sprintf(`sources:
  prometheus: {url: "%[1]s", match: ['{__name__=~"%[2]s"}', ALERTS, kube_pod_info]}
  loki: {url: "%[1]s", match: '{service=~".+", source!="events"}'}
  alertmanager: %[1]s
  grafana: %[1]s/grafana
  `+tracing+"\n", address, own)
		// Tempo does not say which calls there are besides those that traces show.
		calls := map[string][]string{}
		for _, e := range b.Topology.Edges {
			calls[e.From] = append(calls[e.From], e.To)
		}
		graph, _ := json.Marshal(calls)
		more := fmt.Sprintf("name: %s\nroot_cause: []\n%s", name, sources)
		if i%2 == 1 {
			more += fmt.Sprintf("calls: %s\n", graph)
		}
		t.Log(succeed(t, "capture", writeIncident(t, b.Case, more), "--output", captured, "--append"))

		whole := *b
		if suite == "production" {
			unlisted := unlistedCalls(t, b, address)
			t.Logf("only the traces of %s show %v", name, unlisted)
			whole.Topology.Edges = slices.Concat(b.Topology.Edges, unlisted)
		}
		listed[name], truths[i].Scenario = b.Topology.Edges, name
		if _, err := originals.Add(&whole, truths[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := originals.Commit(); err != nil {
		t.Fatal(err)
	}
	succeed(t, "verify", captured, "--check-all")
	bundles, truths = casesOf(t, captured)
	for i, b := range bundles {
		for _, e := range listed[truths[i].Scenario] {
			if !slices.Contains(b.Topology.Edges, e) {
				t.Errorf("the capture of %s lacks the call %v", truths[i].Scenario, e)
			}
		}
	}
	want, got := diagnoses(t, original), diagnoses(t, captured)
	for trial, node := range want {
		if blamed, ok := got[trial]; !ok || blamed != node {
			t.Errorf("%s blames %q, and on the original %q", trial, blamed, node)
		}
	}
}

func TestCapturingAReplayedCaseKeepsItsDiagnoses(t *testing.T) { recapture(t, "classic", "2") }
