package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/schema"
)

// A Spec says how to reach the user's agent and what to tell it. By design it has
// no place for a dataset, a seed or a case.
type Spec struct {
	// Adapter has one of the Forms.
	Adapter string
	// Python is the interpreter for FILE.py; empty means the usual one.
	Python string
	// Mode is that of every trial; empty means Diagnose.
	Mode schema.Mode

	Model     string
	Endpoint  string
	MaxRounds int
	Options   map[string]any

	// Env holds KEY=VALUE pairs to add to the environment of the agent's process.
	Env []string
	// Debug, if set, gets the agent's output as it is written, and lifts the time
	// limit on starting. A Python adapter can then read the terminal, for pdb.
	Debug io.Writer
}

func (s Spec) mode() schema.Mode { return cmp.Or(s.Mode, schema.Diagnose) }

func (s Spec) settings() *protocol.Settings {
	return &protocol.Settings{Model: s.Model, Endpoint: s.Endpoint, MaxRounds: s.MaxRounds, Options: s.Options}
}

// Forms lists the ways to name an agent of the user's own.
const Forms = "FILE.py, exec:COMMAND, mcp:COMMAND, cli:COMMAND or a URL"

// Handles reports whether Open knows this form of adapter.
func Handles(adapter string) bool { return opener(adapter) != nil }

func opener(adapter string) func(context.Context, Spec) (Agent, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(adapter), ":")
	switch {
	case !strings.Contains(adapter, ":"):
	case scheme == "exec":
		return openExec
	case scheme == "mcp":
		return openMCP
	case scheme == "cli":
		return openCLI
	case scheme == "http", scheme == "https":
		return openHTTP
	}
	if strings.EqualFold(filepath.Ext(adapter), ".py") {
		return openPython
	}
	return nil
}

// Open starts the agent and checks that it is ready. Unless ctx ended, its error
// is a *StartError.
func Open(ctx context.Context, spec Spec) (Agent, error) {
	open := opener(spec.Adapter)
	if open == nil {
		return nil, &StartError{Err: fmt.Errorf("unknown adapter %q (want %s)", spec.Adapter, Forms)}
	}
	a, err := open(ctx, spec)
	if err != nil {
		return nil, cannotStart(ctx, err, "")
	}
	return a, nil
}

func cannotStart(ctx context.Context, err error, stderr string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if start, ok := errors.AsType[*StartError](err); ok {
		start.Stderr += stderr
		return start
	}
	// %v, so that a provider's error at the start is not taken for a trial's.
	return &StartError{Err: fmt.Errorf("cannot start the agent: %v", err), Stderr: stderr} //nolint:errorlint
}

// A command is a program, its arguments and what to add to its environment.
type command struct {
	argv, env []string
	// foreground leaves it in the harness's process group, the only one that may
	// read the terminal.
	foreground bool
}

// parseCommand splits what follows a scheme such as "exec:" as a shell would, and runs no shell.
func parseCommand(spec Spec) (command, error) {
	_, line, _ := strings.Cut(spec.Adapter, ":")
	if runtime.GOOS == "windows" {
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	parser := shellwords.NewParser()
	env, argv, err := parser.ParseWithEnvs(line)
	switch {
	case err != nil:
		return command{}, errors.New("the command has an unmatched quote or an unquoted bracket")
	case parser.Position >= 0:
		return command{}, errors.New(`the command is not run by a shell: for a pipe, a redirection or &&, write sh -c "..."`)
	case len(argv) == 0:
		return command{}, errors.New("the command is empty")
	}
	return command{argv: argv, env: slices.Concat(spec.Env, env)}, nil
}

var sourceSuffixes = strings.Fields(".py .go .js .mjs .cjs .ts .sh .rb .pl .php .jar .ps1")

// files returns the program, if given by path, and the arguments that are source
// files. Any other file may be one that the agent writes.
func (c command) files() []string {
	var files []string
	for i, arg := range c.argv {
		if i == 0 && filepath.Base(arg) != arg || slices.Contains(sourceSuffixes, filepath.Ext(arg)) {
			files = append(files, arg)
		}
	}
	return files
}

// folders returns those in which the command may read anything: the working folder, and
// each that its arguments name, as in "go run ../agent".
func (c command) folders() []string {
	folders := []string{"."}
	for _, arg := range c.argv[1:] {
		if info, err := os.Stat(arg); err == nil && info.IsDir() && !filepath.IsAbs(arg) {
			folders = append(folders, arg)
		}
	}
	return folders
}

// existing returns those of paths that are regular files, absolute and sorted.
func existing(paths []string) []string {
	var files []string
	for _, path := range paths {
		abs, _ := filepath.Abs(path)
		if info, err := os.Stat(abs); err == nil && info.Mode().IsRegular() {
			files = append(files, abs)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
