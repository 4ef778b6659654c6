package footprint

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func write(t *testing.T, content string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func none(string) bool { return false }

func want(t *testing.T, got []string, expected ...string) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, want %q", got, expected)
	}
}

func TestWhatAnAgentWritesIsNoChangeAndWhatItReadsIs(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "1", "agent/main.go", "agent/old.go", "prompt.txt", "cache.json", "agent.log", "out/trials.jsonl", "out/run.json")
	write(t, "", "stdout.txt")
	var f Footprint
	f.Add([]string{"."}, none)

	write(t, "2", "cache.json", "agent.log", "stdout.txt", "out/run.json", "report.md")
	want(t, f.Changes("", none)) // as after a kill
	want(t, f.Settle(), "cache.json")
	want(t, f.Changes("", none))

	write(t, "3", "cache.json", "prompt.txt", "agent/main.go", "agent/new.go")
	if err := os.Remove("agent/old.go"); err != nil {
		t.Fatal(err)
	}
	want(t, f.Changes("", none), "file agent/main.go: edited", "file agent/old.go: deleted", "file prompt.txt: edited", "file agent/new.go: added")
}

func TestAWorkTreeCountsWholeButForWhatItIgnores(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	t.Chdir(t.TempDir())
	files := []string{"eval/run.sh", "prompts/system", "build/made.go", "data/dataset.json", "data/cases/a/case.json"}
	write(t, "1", files...)
	write(t, "build/\n", ".gitignore")
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}} {
		if out, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	t.Chdir("eval")
	var f Footprint
	f.Add([]string{"."}, none)
	for _, name := range files[1:] {
		write(t, "2", "../"+name)
	}
	want(t, f.Settle())
	want(t, f.Changes("", none), "file ../prompts/system: edited")
}
