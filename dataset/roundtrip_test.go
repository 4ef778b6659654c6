package dataset

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeSamples writes the first n samples, and returns their entries in that order.
func writeSamples(t testing.TB, n int) (dir string, entries []Entry) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "data")
	w, err := Create(dir, Info{Source: "test"})
	must(t, err)
	for i := range n {
		e, err := w.Add(testenv.Sample(i))
		must(t, err)
		entries = append(entries, e)
	}
	must(t, w.Commit())
	return dir, entries
}

func TestSamplesComeBackAsWritten(t *testing.T) {
	dir, entries := writeSamples(t, 4)
	d, err := Open(dir)
	must(t, err)
	for i, e := range entries {
		wantBundle, wantTruth := testenv.Sample(i)
		guessMeanings(wantBundle.Metrics)
		bundle, err := d.Bundle(e.ID)
		must(t, err)
		truth, err := d.Truth(e.ID)
		must(t, err)
		if !reflect.DeepEqual(bundle, wantBundle) || !reflect.DeepEqual(truth, wantTruth) || Digest(bundle) != e.Digest {
			t.Errorf("sample %d changed", i)
		}
	}
	if problems := d.CheckFiles(); problems != nil {
		t.Error(problems)
	}
}
