package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
)

const tutorialPage = "tutorial.md"

// The tutorial is followed to the letter: its commands run as they stand, a Python
// block is saved under the name in its first line, a diff is applied, and each line
// of a text block must be in the output of the commands before it.
func TestTheTutorial(t *testing.T) {
	testenv.Need(t, "python3", "git", "sh")
	t.Parallel()
	// The tutorial keeps its baselines beside its folder.
	r := reader{T: t, dir: filepath.Join(t.TempDir(), "agent"), cache: t.TempDir()}
	if err := os.Mkdir(r.dir, 0o777); err != nil {
		t.Fatal(err)
	}
	page := string(must(os.ReadFile(filepath.Join(testenv.Repo(), "docs", tutorialPage))))
	var output string
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		first, rest, _ := strings.Cut(block[2], "\n")
		switch language := block[1]; language {
		case "sh":
			output = ""
			for line := range strings.Lines(block[2]) {
				output += r.shell(strings.TrimSpace(line))
			}
		case "python":
			r.save(strings.TrimPrefix(first, "# "), rest)
		case "diff":
			r.patch(strings.TrimPrefix(first, "--- "), rest)
		case "text":
			r.findQuotes(block[2], output)
		default:
			t.Fatalf("a block of %q cannot be followed", language)
		}
	}
}

func (r reader) shell(line string) string {
	if line == "rcabench serve" {
		line += " --listen 127.0.0.1:0 --until-eof"
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "RCABENCH_CACHE="+r.cache, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com")
	out, _ := cmd.CombinedOutput()
	want := 0
	if strings.HasSuffix(line, "# exits with 1") {
		want = 1
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		r.Fatalf("%s: exit code %d, want %d\n%s", line, got, want, out)
	}
	return string(out)
}

// patch replaces the lines of a diff that start with - by those that start with +.
func (r reader) patch(name, diff string) {
	sides := map[byte]string{}
	for line := range strings.Lines(diff) {
		sides[line[0]] += line[1:]
	}
	old := string(must(os.ReadFile(filepath.Join(r.dir, name))))
	if strings.Count(old, sides['-']) != 1 {
		r.Fatalf("%s does not hold this once:\n%s", name, sides['-'])
	}
	r.save(name, strings.Replace(old, sides['-'], sides['+'], 1))
}

// findQuotes takes any spacing between words, and anything for an ellipsis.
func (r reader) findQuotes(quotes, output string) {
	for line := range strings.Lines(quotes) {
		pattern := strings.Join(strings.Fields(regexp.QuoteMeta(line)), " +")
		if !regexp.MustCompile(strings.ReplaceAll(pattern, "…", ".*")).MatchString(output) {
			r.Errorf("the output lacks %q:\n%s", line, output)
		}
	}
}
