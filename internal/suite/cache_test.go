package suite

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rcabench/rcabench/dataset"
)

func TestTheCacheFollowsTheTopologyFile(t *testing.T) {
	t.Setenv("RCABENCH_CACHE", t.TempDir())
	file, made := filepath.Join(t.TempDir(), "own.yaml"), 0
	cached := func(rate string) string {
		if err := os.WriteFile(file, []byte("nodes: [{name: a}]\ntraffic: [{node: a, rate: "+rate+"}]"), 0o666); err != nil {
			t.Fatal(err)
		}
		return must(Cached(t.Context(), Recipe{Count: 1, Topologies: []string{file}}, 1, func(int, int) { made++ }))
	}
	if first, again, changed := cached("9"), cached("9"), cached("8"); first != again || first == changed || made != 2 {
		t.Errorf("got %s, %s and %s, and made %d cases", first, again, changed, made)
	}
}

// A cacheUser asks for one suite of one case, and counts how often it is made.
type cacheUser struct {
	*testing.T
	root string
	made int
}

func (u *cacheUser) fetch(build string) string {
	s := must(New(Recipe{Count: 1, Topologies: []string{"mini"}}))
	return must(s.cached(u.Context(), u.root, build, 1, func(int, int) { u.made++ }))
}

func TestAnotherBuildMakesItsOwnSuiteAndDropsUnusedOnes(t *testing.T) {
	u := &cacheUser{T: t, root: t.TempDir()}
	used, unused := u.fetch("used"), u.fetch("unused")
	foreign := filepath.Join(u.root, "suite-of-mine")
	if err := os.Mkdir(foreign, 0o777); err != nil {
		t.Fatal(err)
	}
	longAgo := time.Now().Add(-2 * keepUnused)
	for _, dir := range []string{used, unused, foreign} {
		if err := os.Chtimes(dir, longAgo, longAgo); err != nil {
			t.Fatal(err)
		}
	}
	u.fetch("used")
	u.fetch("new")
	if u.made != 3 {
		t.Errorf("three builds made %d suites", u.made)
	}
	for dir, want := range map[string]bool{used: true, unused: false, foreign: true} {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s: got %v, want kept = %v", dir, err, want)
		}
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	u := &cacheUser{T: t, root: t.TempDir()}
	dir := u.fetch("build")
	entry := must(dataset.Open(dir)).Cases[0]
	table := filepath.Join("cases", entry.ID, "logs.parquet")
	empty := func(path string) error { return os.Truncate(path, 0) }
	for i, damage := range []struct {
		name string
		do   func(string) error
	}{{"truth", os.RemoveAll}, {"dataset.json", os.Remove}, {table, os.Remove}, {table, empty}} {
		if err := damage.do(filepath.Join(dir, damage.name)); err != nil {
			t.Fatal(err)
		}
		_, truth, err := must(dataset.Open(u.fetch("build"))).CheckCase(entry)
		if err != nil || truth == nil || u.made != i+2 {
			t.Errorf("without %s: truth %v, error %v, made %d times", damage.name, truth, err, u.made)
		}
	}
}
