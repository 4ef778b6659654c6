// Package testenv tells tests what the machine offers beyond Go.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// T is the part of a test that Need uses.
type T interface {
	Skip(...any)
	Fatal(...any)
}

// repo is found before any test leaves the folder of its package.
var repo = findRepo()

func findRepo() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Repo returns the root of the checkout.
func Repo() string { return repo }

// Shared returns the folder beside the checkout that holds other people's data.
func Shared() string { return filepath.Join(Repo(), "..", "shared") }

// Need skips the test unless the machine has everything named, or fails it when
// CI is set. A name is "shared", "py:MODULE" for a module that python3 can
// import, or a program on the PATH.
func Need(t T, names ...string) {
	for _, name := range names {
		var err error
		if module, ok := strings.CutPrefix(name, "py:"); ok {
			err = exec.Command("python3", "-c", "import "+module).Run()
		} else if name == "shared" {
			_, err = os.Stat(filepath.Join(Shared(), "data"))
		} else {
			_, err = exec.LookPath(name)
		}
		if err == nil {
			continue
		}
		reason := fmt.Sprintf("needs %s: %v", name, err)
		// The shared data is not in the repository, so GitHub's runners lack it.
		if os.Getenv("CI") != "" && (name != "shared" || os.Getenv("GITHUB_ACTIONS") == "") {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
}
