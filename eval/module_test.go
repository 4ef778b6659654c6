package eval_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
)

// A user's module can name nothing under internal/, which one of our own can.
func TestTheExamplesRunInAnotherModule(t *testing.T) {
	testenv.Need(t, "go")
	read := func(path string) string {
		data, err := os.ReadFile(filepath.Join(testenv.Repo(), path))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const ours = "github.com/rcabench/rcabench"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": strings.Replace(read("go.mod"), ours, "example.com/user", 1) +
			"\nrequire " + ours + " v0.0.0\nreplace " + ours + " => " + testenv.Repo() + "\n",
		"go.sum":          read("go.sum"),
		"example_test.go": read("eval/example_test.go"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "test", "-vet=off", "-v", ".")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(out), "--- PASS: Example") != 2 {
		t.Errorf("%v\n%s", err, out)
	}
}
