package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	command  = regexp.MustCompile(`(?m)^\s*(?:rcabench|go run \./cmd/rcabench) (.*?)(?:\s+#.*)?$`)
	fileName = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	topKey   = regexp.MustCompile(`^(benchmark|agent|prices|check):`)
	link     = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	noAnchor = regexp.MustCompile(`[^\w -]`)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pages() []string {
	return append(must(filepath.Glob(filepath.Join(testenv.Repo(), "docs", "*.md"))), filepath.Join(testenv.Repo(), "README.md"))
}

func commandsIn(text string) (all [][]string) {
	for _, line := range command.FindAllStringSubmatch(text, -1) {
		all = append(all, must(shellwords.Parse(line[1])))
	}
	return all
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	for _, c := range rootCommand().Commands() {
		examples := commandsIn(c.Example)
		if len(examples) == 0 {
			t.Errorf("%s has no example", c.Name())
		}
		for _, args := range examples {
			sub, rest, err := rootCommand().Find(args)
			if err = errors.Join(err, sub.ParseFlags(rest), sub.ValidateArgs(sub.Flags().Args())); err != nil {
				t.Errorf("%q: %v", args, err)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, l := range link.FindAllStringSubmatch(fenced.ReplaceAllString(string(must(os.ReadFile(page))), ""), -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
			} else if l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(must(os.ReadFile(target))), -1), func(h []string) bool {
				return strings.ReplaceAll(noAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", filepath.Base(page), filepath.Base(target), l[2])
			}
		}
	}
}

// Each page's commands run in order in a folder of their own, on few cases. A
// YAML block that starts with a file's name is saved under it.
func TestCommandsInTheDocsRun(t *testing.T) {
	cache := t.TempDir()
	for _, page := range pages() {
		if filepath.Base(page) == tutorialPage {
			continue // It has a stricter test.
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := reader{T: t, dir: t.TempDir(), cache: cache}
			if err := errors.Join(txtar.Write(must(txtar.ParseFile("testdata/docs.txtar")), r.dir),
				os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS(filepath.Join(testenv.Repo(), "examples")))); err != nil {
				t.Fatal(err)
			}
			var commands [][]string
			for _, block := range fenced.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
				switch language, text := block[1], block[2]; {
				case language == "sh":
					commands = append(commands, commandsIn(text)...)
				case language == "yaml" && fileName.MatchString(text):
					r.save(fileName.FindStringSubmatch(text)[1], text)
				case language == "yaml" && topKey.MatchString(text):
					if _, err := config.Load(r.save("block.yaml", text)); err != nil {
						t.Error(err)
					}
				}
			}
			for _, args := range commands {
				r.follow(args)
			}
		})
	}
}

// A reader follows one page of the docs.
type reader struct {
	*testing.T
	dir, cache string
}

func (r reader) save(name, text string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		r.Fatal(err)
	}
	return path
}

func (r reader) follow(args []string) {
	for i, arg := range args {
		if i == 0 || args[i-1] != "--output" {
			args[i] = r.provide(arg)
		}
	}
	switch has := func(flag string) bool { return slices.Contains(args, flag) }; {
	case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "mcp:") || strings.HasPrefix(arg, "cli:my-agent") }):
		return // It starts a program of the reader's.
	case args[0] == "capture":
		return // It calls the reader's servers and cluster, which a test must not.
	case args[0] == "serve":
		args = append(args, "--listen", "127.0.0.1:0", "--until-eof")
		if has("--model") {
			args = append(args, "--api-endpoint", chattest.Script(r).URL)
		}
	case args[0] == "generate" && !has("--scenario"), has("--count"):
		args = append(args, "--count", "4")
	case args[0] == "init":
		testenv.Need(r, "python3")
	}
	r.run(args...)
}

// provide makes what an argument takes for granted, unless the page has made it.
func (r reader) provide(arg string) string {
	if strings.HasSuffix(arg, ".py") {
		testenv.Need(r, "python3")
	}
	path := filepath.Join(r.dir, arg)
	if _, err := os.Stat(path); err == nil && arg != "shards" {
		return arg
	}
	switch arg {
	case "suite", "incidents", "data":
		if err := writeSamples(path, 8, schema.Condition{}); err != nil {
			r.Fatal(err)
		}
	case "results", "main-results":
		r.run("run", "--dataset", r.provide("data"), "--adapter", "tracewalk", "--output", arg)
	case "shards":
		for _, shard := range []string{"1", "3", "4"} {
			r.run("run", "--count", "4", "--shard", shard+"/4", "--output", "shards/"+shard)
		}
	case "agent_adapter.py":
		r.run("init")
	case "ID":
		return must(dataset.Open(filepath.Join(r.dir, "data"))).Cases[0].ID
	case "answers.csv":
		r.provide("incidents")
		r.save(arg, fmt.Sprintf("case_id,root_cause_node\n%s,cart\n", must(dataset.Open(filepath.Join(r.dir, "incidents"))).Cases[0].ID))
	case "petshop/low_traffic":
		testenv.Need(r, "shared")
		return filepath.Join(testenv.Shared(), "data", arg)
	}
	return arg
}

func (r reader) run(args ...string) {
	cmd := exec.Command("rcabench", args...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "RCABENCH_CACHE="+r.cache, "OPENAI_MODEL=", "OPENAI_BASE_URL=")
	out, err := cmd.CombinedOutput()
	// On so few cases a gate may fail, or be too weak to pass.
	verdict := args[0] == "check" && (cmd.ProcessState.ExitCode() == 1 || strings.Contains(string(out), "inconclusive"))
	if err != nil && !verdict {
		r.Fatalf("rcabench %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}
