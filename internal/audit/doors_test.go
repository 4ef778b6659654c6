package audit

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/schema"
)

// auditCluster audits cases of four services that are all alike, each with one change.
// The cause is drawn at random, and mark may give it away.
func auditCluster(t *testing.T, mark func(b *schema.Bundle, cause *schema.Event)) *Audit {
	dir, rng := filepath.Join(t.TempDir(), "cluster"), rand.New(rand.NewPCG(3, 4))
	w := must(dataset.Create(dir, dataset.Info{Source: "test"}))
	for i := range FewestToFit {
		at := func(second int) schema.Time { return schema.Time(1000*(i+1)+second) * 1e6 }
		b := &schema.Bundle{Case: schema.Case{
			Format: 2, Page: schema.Alert{Time: at(150), Name: "Reports"},
			Reference: schema.Window{Start: at(0), End: at(99)}, Incident: schema.Window{Start: at(100), End: at(199)},
			Topology: schema.Topology{Nodes: []schema.Node{{Name: "host", Kind: schema.Host}}},
		}}
		for _, node := range []string{"a", "b", "c", "d"} {
			b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: node, Kind: schema.Service, Instances: []schema.Instance{{Name: node + "-0"}}})
			b.Metrics = append(b.Metrics, schema.Series{Node: node, Name: "load", Times: []schema.Time{at(10)}, Values: []float64{1}})
			b.Events = append(b.Events, schema.Event{Time: at(50), Node: node, Kind: schema.EventDeployment, ID: "chg-" + node, Message: "Tidy"})
		}
		cause := &b.Events[rng.IntN(len(b.Events))]
		mark(b, cause)
		must(w.Add(b, &schema.Truth{RootCauses: []schema.RootCause{{Node: cause.Node, Change: cause.ID}}}))
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return must(New(t.Context(), must(dataset.Open(dir)), Options{}))
}

func TestATellIsFoundBehindEachDoor(t *testing.T) {
	object := func(kind, key, value string) func(*schema.Bundle, *schema.Event) {
		return func(b *schema.Bundle, e *schema.Event) {
			b.Objects = []schema.Object{{Time: e.Time, Node: e.Node, Kind: kind, Name: e.Node + "-x", Fields: schema.PairsOf(map[string]string{key: value})}}
		}
	}
	for name, r := range map[string]struct {
		mark func(*schema.Bundle, *schema.Event)
		// door gives the cause away, and quiet does not.
		door, quiet, leak string
	}{
		"nothing": {func(*schema.Bundle, *schema.Event) {}, "", doorListings, ""},
		"a series that only causes have": {func(b *schema.Bundle, e *schema.Event) {
			b.Metrics = append(b.Metrics, schema.Series{Node: e.Node, Name: "trouble", Times: []schema.Time{e.Time}, Values: []float64{0}})
		}, doorListings, doorDescribe, "free listings give the cause in 100%"},
		"a setting":  {object("ConfigMap", "LIMIT", "3"), doorDescribe, doorListings, ""},
		"a revision": {object("ReplicaSet", "revision", "9"), doorHistory, doorAnnotations, "0 of 40 guilty changes show in rollout history"},
		"a detail": {func(_ *schema.Bundle, e *schema.Event) {
			e.Details = schema.PairsOf(map[string]string{"ticket": "urgent"})
		}, doorAnnotations, doorHistory, `40 of 40 guilty changes have the detail "ticket", where chance would give 10`},
	} {
		a := auditCluster(t, r.mark)
		if r.door != "" && a.Doors[r.door].Accuracy != 1 || a.Doors[r.quiet].Accuracy > 0.5 {
			t.Errorf("%s: got %+v from %s, and %+v from %s", name, a.Doors[r.door], r.door, a.Doors[r.quiet], r.quiet)
		}
		found := slices.ContainsFunc(a.Leaks, func(leak string) bool { return strings.Contains(leak, r.leak) })
		if found != (r.leak != "") {
			t.Errorf("%s: got the leaks %q, want %q", name, a.Leaks, r.leak)
		}
	}
}
