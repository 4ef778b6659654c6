//go:build linux

package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

var actionDir = filepath.Join(testenv.Repo(), ".github", "actions", "evaluate")

func mustNot(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readYAML[T any](t *testing.T, path ...string) (doc T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	mustNot(t, errors.Join(err, yaml.Unmarshal(data, &doc)))
	return doc
}

// actionlint does not read a composite action's steps, so they are also given to
// it as those of a workflow.
func TestActionlint(t *testing.T) {
	testenv.Need(t, "actionlint")
	action := readYAML[struct {
		Inputs map[string]map[string]string
		Runs   struct{ Steps []any }
	}](t, actionDir, "action.yml")
	for _, input := range action.Inputs {
		input["type"] = "string"
	}
	type object = map[string]any
	workflow, err := yaml.Marshal(object{"on": object{"workflow_call": object{"inputs": action.Inputs}},
		"jobs": object{"action": object{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}}})
	mustNot(t, err)
	// It finds a local action only inside a repository.
	dir := t.TempDir()
	mustNot(t, errors.Join(os.Mkdir(filepath.Join(dir, ".git"), 0o777), os.CopyFS(filepath.Join(dir, ".github"), os.DirFS(filepath.Join(testenv.Repo(), ".github"))),
		os.WriteFile(filepath.Join(dir, ".github", "workflows", "action.yml"), workflow, 0o666)))
	cmd := exec.Command("actionlint")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

// A job is one use of the action, on a stand-in for a runner.
type job struct {
	event, ref string
	with       map[string]string
	// stored is the baseline that the cache would restore, if any.
	stored string
	build  bool
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// run plays the action's shell steps in dir. It returns the values of the
// expressions afterwards, with the last step's output as "log", then the job
// summary and the exit code.
func (j job) run(t *testing.T, dir string) (values map[string]string, summary string, code int) {
	t.Helper()
	action := readYAML[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}](t, actionDir, "action.yml")
	values = map[string]string{"github.event.repository.default_branch": "main"}
	for name, input := range action.Inputs {
		values["inputs."+name] = input.Default
	}
	for name, value := range j.with {
		values["inputs."+name] = value
	}
	temp := t.TempDir()
	read := func(name string) string { data, _ := os.ReadFile(filepath.Join(temp, name)); return string(data) }
	for _, step := range action.Runs.Steps {
		if step.Run == "" || step.ID == "build" && !j.build || code != 0 {
			continue
		}
		if step.ID == "evaluate" && j.stored != "" {
			mustNot(t, os.CopyFS(values["steps.paths.outputs.baseline"], os.DirFS(j.stored)))
		}
		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "RUNNER_TEMP="+temp, "GITHUB_ACTION_PATH="+actionDir, "GITHUB_EVENT_NAME="+j.event, "GITHUB_REF="+j.ref,
			"GITHUB_OUTPUT="+filepath.Join(temp, step.ID), "GITHUB_PATH="+filepath.Join(temp, "path"), "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"),
			"PATH="+strings.ReplaceAll(read("path"), "\n", ":")+os.Getenv("PATH"))
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+expression.ReplaceAllStringFunc(value, func(e string) string { return values[e[4:len(e)-3]] }))
		}
		out, err := cmd.CombinedOutput()
		values["log"] = string(out)
		if err != nil {
			code = cmd.ProcessState.ExitCode()
			t.Logf("%s: %v: %s", step.ID, err, out[max(0, len(out)-400):])
		}
		for line := range strings.Lines(read(step.ID)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			values["steps."+step.ID+".outputs."+name] = value
		}
	}
	return values, read("summary"), code
}

func TestAction(t *testing.T) {
	testenv.Need(t, "bash", "xargs", "sha256sum", "go")
	t.Parallel()
	dir := t.TempDir()
	mustNot(t, errors.Join(writeSamples(filepath.Join(dir, "my cases"), 8, schema.Condition{}),
		os.WriteFile(filepath.Join(dir, "eval_config.yaml"), []byte("agent: {name: tracewalk, adapter: tracewalk}\n"), 0o666)))
	workflow := readYAML[struct {
		Jobs map[string]struct {
			Steps []struct{ With map[string]string }
		}
	}](t, testenv.Repo(), ".github", "workflows", "rca-eval.yml")
	with := func(runArgs string) map[string]string {
		inputs := maps.Clone(workflow.Jobs["evaluate"].Steps[1].With)
		inputs["run-args"] = "--dataset 'my cases' " + runArgs
		return inputs
	}
	expect := func(j job, wantCode int, wantStored bool, says ...string) map[string]string {
		t.Helper()
		values, summary, code := j.run(t, dir)
		if stored := values["steps.evaluate.outputs.store"] == "true"; code != wantCode || stored != wantStored {
			t.Fatalf("exit code %d and stored %v, want %d and %v:\n%s", code, stored, wantCode, wantStored, summary)
		}
		for _, part := range says {
			if !strings.Contains(summary, part) {
				t.Errorf("the summary lacks %q:\n%s", part, summary)
			}
		}
		return values
	}
	const main, pull = "refs/heads/main", "refs/pull/1/merge"
	values := expect(job{event: "push", ref: main, with: with(""), build: true}, 0, true, "# The gate passed", "PASS  tracewalk: accuracy", "# rcabench report")
	for _, path := range []string{values["steps.paths.outputs.bin"] + "/rcabench", values["steps.paths.outputs.results"] + "/report.html", values["steps.paths.outputs.results"] + "/junit.xml"} {
		_, err := os.Stat(path)
		mustNot(t, err)
	}
	stored := values["steps.paths.outputs.baseline"]
	expect(job{event: "pull_request", ref: pull, with: with("")}, 0, false, "nothing was compared")
	expect(job{event: "pull_request", ref: pull, with: with(""), stored: stored}, 0, false, "shows no regression")
	expect(job{event: "pull_request", ref: pull, with: with("--noise-level 0.2"), stored: stored}, 2, false, "no verdict", "other noise", "# rcabench report")
	expect(job{event: "pull_request_target", ref: main, with: with("")}, 0, false)
	expect(job{event: "push", ref: main, with: with("--adapter $(touch ran)")}, 2, false, "stopped early")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("an input was run as a command")
	}
	mustNot(t, os.WriteFile(filepath.Join(dir, "worse.yaml"), []byte("agent: {name: tracewalk, adapter: alert}\n"), 0o666))
	worse := with("")
	worse["config"] = "worse.yaml"
	expect(job{event: "pull_request", ref: pull, with: worse, stored: stored}, 1, false, "# The gate failed", "regressed from", "Cases broken (8)")
	worse["stop-early"] = "true"
	values = expect(job{event: "pull_request", ref: pull, with: worse, stored: stored}, 1, false, "# The gate failed", "is worse than the baseline")
	if !strings.Contains(values["log"], "What changed") {
		t.Errorf("the run was not given the baseline:\n%s", values["log"])
	}

	mustNot(t, os.WriteFile(filepath.Join(dir, "noisy.sh"), []byte("echo '::error::from the agent' >&2\n"), 0o666))
	values = expect(job{event: "push", ref: main, with: with("--adapter 'exec:bash noisy.sh'")}, 2, false)
	first, rest, _ := strings.Cut(values["log"], "\n")
	token, stopped := strings.CutPrefix(first, "::stop-commands::")
	if !stopped || len(token) != 32 || !strings.Contains(rest, "::error::from the agent") || !strings.HasSuffix(rest, "::"+token+"::\n") {
		t.Errorf("the agent's line is not fenced off:\n%s", values["log"])
	}
}
