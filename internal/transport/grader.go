package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// maxWhy is how much of a grader's reason is kept.
const maxWhy = 2 << 10

// gradeInPython calls the function grade of a file with the arguments that it declares.
const gradeInPython = `import inspect, json, os, runpy, sys
given = json.load(sys.stdin.buffer)
sys.argv = sys.argv[1:]
sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
grade = runpy.run_path(sys.argv[0]).get("grade") or sys.exit("it defines no function grade(trial, truth)")
result = grade(**{name: given[name] for name in inspect.signature(grade).parameters if name in given})
if inspect.iscoroutine(result):
    import asyncio
    result = asyncio.run(result)
print("\n" + json.dumps(result, default=float))`

// A Grader is a program of the user's that scores one trial each time that it runs. It
// is safe for concurrent use.
type Grader struct {
	command command
	// Files are the local files that make it up, as far as its command shows them.
	Files []string
}

// OpenGrader takes FILE.py, to run in the interpreter python, or exec:COMMAND.
func OpenGrader(form, python string) (*Grader, error) {
	var c command
	var files []string
	var err error
	switch {
	case strings.HasPrefix(strings.ToLower(form), "exec:"):
		c, err = parseCommand(Spec{Adapter: form})
		files = c.files()
	case strings.EqualFold(filepath.Ext(form), ".py"):
		c.argv = []string{findPython(python), "-B", "-c", gradeInPython, form}
		files = []string{form}
		_, err = os.Stat(form)
	default:
		err = errors.New("want FILE.py or exec:COMMAND")
	}
	if err == nil {
		_, err = exec.LookPath(c.argv[0])
	}
	if err != nil {
		return nil, err
	}
	return &Grader{command: c, Files: existing(files)}, nil
}

// Grade gives the program a trial and its case as JSON on standard input, and reads
// the last line that it prints.
func (g *Grader) Grade(ctx context.Context, t schema.Trial, c schema.CaseRecord) (schema.Grade, error) {
	truth := c.Truth
	c.Truth = nil
	input, err := json.Marshal(map[string]any{"trial": t, "truth": truth, "case": c})
	if err != nil {
		return schema.Grade{}, err
	}
	printed, err := g.run(ctx, append(input, '\n'))
	if err != nil {
		return schema.Grade{}, err
	}
	printed = strings.TrimSpace(printed)
	return readGrade(printed[strings.LastIndexByte(printed, '\n')+1:])
}

func (g *Grader) run(ctx context.Context, input []byte) (printed string, err error) {
	stdin, feed, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer stdin.Close()
	go func() {
		_, _ = feed.Write(input) // It need not read all of it.
		feed.Close()
	}()
	stdout, err := newOutput(maxTranscript, nil)
	if err != nil {
		return "", err
	}
	defer stdout.close()
	p, err := start(g.command, stdin, stdout.w, nil)
	if err != nil {
		return "", err
	}
	select {
	case <-p.exited:
	case <-ctx.Done():
	}
	stderr := p.kill()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case !p.cmd.ProcessState.Success():
		return "", fmt.Errorf("it ended with %v:\n%s", p.cmd.ProcessState, strings.TrimSpace(tail(stderr, maxWhy)))
	}
	return stdout.take(), nil
}

// readGrade takes a score, or an object with a score and why. A score is a number, true,
// false, or null where the grader does not apply.
func readGrade(line string) (schema.Grade, error) {
	unreadable := fmt.Errorf(`it gave %q (want a number from 0 to 1, null, or {"score": ..., "why": ...})`, head(line, 200))
	var given struct {
		Score json.RawMessage
		Why   string
	}
	if json.Unmarshal([]byte(line), &given) != nil || line == "null" {
		given.Score = json.RawMessage(line)
	}
	grade := schema.Grade{Why: clip(given.Why, maxWhy)}
	var score any
	if json.Unmarshal(given.Score, &score) != nil {
		return grade, unreadable
	}
	switch v := score.(type) {
	case nil:
		return grade, nil
	case bool:
		grade.Score = new(0.0)
		if v {
			*grade.Score = 1
		}
	case float64:
		grade.Score = &v
	}
	if grade.Score == nil || *grade.Score < 0 || *grade.Score > 1 {
		return schema.Grade{}, unreadable
	}
	return grade, nil
}
