package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
	content := fmt.Sprintf("window: {start: %s, end: %s}\nreference: {start: %s, end: %s}\npage: {time: %s, node: %q, name: %q, metric: %q}\n",
		c.Incident.Start, c.Incident.End, c.Reference.Start, c.Reference.End,
		c.Page.Time, c.Page.Node, c.Page.Name, scrape.Name(c.Page.Metric))
	if err := os.WriteFile(path, []byte(content+more), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// diagnoses maps an agent and a case's name to the node that it blamed.
func diagnoses(t *testing.T, dir string, nameOf func(id string, truth *schema.Truth) string) map[string]string {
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
		blamed[trial.Agent+" on "+nameOf(d.Cases[i].ID, truths[i])] = trial.Answer.RootCause
	}
	return blamed
}

// recapture captures the replay of each case of a suite, and compares the diagnoses.
func recapture(t *testing.T, generate ...string) {
	original, captured := filepath.Join(t.TempDir(), "original"), filepath.Join(t.TempDir(), "captured")
	succeed(t, append([]string{"generate", "--output", original}, generate...)...)
	d, err := dataset.Open(original)
	if err != nil {
		t.Fatal(err)
	}
	bundles, _ := casesOf(t, original)
	for i, b := range bundles {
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
  `+tracing+"\n", replayed(t, b).URL(), own)
		// No server says which calls there are besides those that traces show.
		calls := map[string][]string{}
		for _, e := range b.Topology.Edges {
			calls[e.From] = append(calls[e.From], e.To)
		}
		graph, _ := json.Marshal(calls)
		more := fmt.Sprintf("name: %s\nroot_cause: []\n%s", d.Cases[i].ID, sources)
		if i%2 == 1 {
			more += fmt.Sprintf("calls: %s\n", graph)
		}
		t.Log(succeed(t, "capture", writeIncident(t, b.Case, more), "--output", captured, "--append"))
	}
	succeed(t, "verify", captured, "--check-all")
	want := diagnoses(t, original, func(id string, _ *schema.Truth) string { return id })
	got := diagnoses(t, captured, func(_ string, truth *schema.Truth) string { return truth.Scenario })
	for trial, node := range want {
		if blamed, ok := got[trial]; !ok || blamed != node {
			t.Errorf("%s blames %q, and on the original %q", trial, blamed, node)
		}
	}
}

func TestCapturingAReplayedCaseKeepsItsDiagnoses(t *testing.T) { recapture(t, "--count", "2") }
