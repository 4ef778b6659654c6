package run

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// commit returns the git commit of the first agent that has files of its own, or else
// of the working directory. It is empty outside a work tree, and without git.
func (c cast) commit() string {
	dir := "."
	for _, pl := range c {
		if len(pl.files) > 0 {
			dir = filepath.Dir(pl.files[0])
			break
		}
	}
	// With every tag excluded, this gives the hash alone.
	out, err := exec.Command("git", "-C", dir, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*").Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
