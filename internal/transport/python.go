package transport

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/term"

	"github.com/rcabench/rcabench/python"
)

// bootstrap has to parse in any Python, to say that it is too old. It swaps the
// working directory on the module path for the embedded package.
const bootstrap = `import sys
if sys.version_info < (3, 10):
    sys.exit("rcabench needs Python 3.10 or later, and %s is %d.%d: set agent.python" % ((sys.executable,) + sys.version_info[:2]))
sys.path[:] = [sys.argv[1]] + [p for p in sys.path if p]
from rca_benchmark._host import main
main(sys.argv[2], sys.argv[3])`

// A pythonAgent is an execAgent whose program is the embedded host.
type pythonAgent struct {
	execAgent
	packages string
}

func openPython(ctx context.Context, spec Spec) (Agent, error) {
	if _, err := os.Stat(spec.Adapter); err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Adapter, errors.Unwrap(err))
	}
	interpreter, err := exec.LookPath(findPython(spec.Python))
	if err != nil {
		return nil, fmt.Errorf("%w (set agent.python to Python 3.10 or later)", err)
	}
	a := &pythonAgent{}
	if a.packages, err = os.MkdirTemp("", "rcabench-python-"); err != nil {
		return nil, err
	}
	a.spec, a.silent = spec, true
	stdin, foreground := os.DevNull, spec.Debug != nil && runtime.GOOS != "windows" && term.IsTerminal(int(os.Stdin.Fd()))
	if foreground {
		stdin = "/dev/tty"
	}
	a.command = command{argv: []string{interpreter, "-u", "-c", bootstrap, a.packages, spec.Adapter, stdin}, env: spec.Env, foreground: foreground}
	if err = os.CopyFS(a.packages, python.Source()); err == nil {
		err = a.Prepare(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *pythonAgent) Close() error {
	return errors.Join(a.execAgent.Close(), os.RemoveAll(a.packages))
}

func findPython(configured string) string {
	venv, windows := os.Getenv("VIRTUAL_ENV"), runtime.GOOS == "windows"
	switch {
	case configured != "":
		return configured
	case venv != "" && windows:
		return filepath.Join(venv, "Scripts", "python.exe")
	case venv != "":
		return filepath.Join(venv, "bin", "python")
	case windows:
		return "python"
	}
	return "python3"
}
