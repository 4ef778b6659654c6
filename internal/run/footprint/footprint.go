// Package footprint notices that an agent may have changed since a run, though its
// settings have not.
//
// It errs toward seeing a change, since an old score must never pass for a new one.
// But an agent's own logs and caches are no change, or no run of it could resume.
package footprint

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Footprint is the files that the agents of a run may have read, as they were.
// The zero value has none.
type Footprint struct {
	// Program marks rcabench itself, if an agent is a part of it.
	Program string `json:"program,omitempty"`
	// Folders are those that an agent may read anything in.
	Folders []string `json:"folders,omitempty"`
	// Files maps a path to the mark of its content.
	Files map[string]string `json:"files,omitempty"`
	// Doubtful holds the Files that the agent may also write: they are neither source
	// code nor tracked by git. The end of a run settles them.
	Doubtful map[string]bool `json:"doubtful,omitempty"`
}

// Add takes in files and folders, but for those that it has and those that are
// ignored. It reports whether anything was new.
func (f *Footprint) Add(paths []string, ignored func(path string) bool) bool {
	before := len(f.Files) + len(f.Folders)
	for _, path := range paths {
		path = Relative(path)
		if f.Files[path] != "" || slices.Contains(f.Folders, path) {
			continue
		}
		found := []file{{path: path, firm: isSource(path)}}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			f.Folders, found = append(f.Folders, path), filesIn(path)
		}
		for _, one := range found {
			if !ignored(one.path) {
				f.add(one)
			}
		}
	}
	return len(f.Files)+len(f.Folders) > before
}

func (f *Footprint) add(one file) {
	if f.Files[one.path] != "" || len(f.Files) >= MaxFiles {
		return
	}
	mark := markOf(one.path)
	// A shell makes an empty file before it sends the run's output there.
	if mark == "" || mark == emptyMark && !one.firm {
		return
	}
	if f.Files == nil {
		f.Files = map[string]string{}
	}
	f.Files[one.path] = mark
	if !one.firm {
		if f.Doubtful == nil {
			f.Doubtful = map[string]bool{}
		}
		f.Doubtful[one.path] = true
	}
}

// Paths returns what Add needs to take the footprint anew.
func (f *Footprint) Paths() []string {
	return slices.Concat(f.Folders, slices.Sorted(maps.Keys(f.Files)))
}

// Written returns the doubtful files that have changed.
func (f *Footprint) Written() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Doubtful)), func(path string) bool { return markOf(path) == f.Files[path] })
}

// Settle ends a run. The doubtful files that changed during it are the agent's output,
// which it drops and returns. The others are its input.
func (f *Footprint) Settle() []string {
	written := f.Written()
	for _, path := range written {
		delete(f.Files, path)
	}
	f.Doubtful = nil
	return written
}

// Changes says how the files differ now, one a line. program marks today's rcabench.
func (f *Footprint) Changes(program string, ignored func(path string) bool) []string {
	var changes []string
	if f.Program != "" && f.Program != program {
		changes = append(changes, "the agents inside this program: rebuilt, or made anew")
	}
	for _, path := range slices.Sorted(maps.Keys(f.Files)) {
		if f.Doubtful[path] || ignored(path) {
			continue
		}
		switch markOf(path) {
		case f.Files[path]:
		case "":
			changes = append(changes, "file "+path+": deleted")
		default:
			changes = append(changes, "file "+path+": edited")
		}
	}
	if len(f.Files) >= MaxFiles {
		return changes
	}
	for _, folder := range f.Folders {
		for _, one := range filesIn(folder) {
			added := "file " + one.path + ": added"
			if one.firm && f.Files[one.path] == "" && !ignored(one.path) && markOf(one.path) != "" && !slices.Contains(changes, added) {
				changes = append(changes, added)
			}
		}
	}
	return changes
}

// maxHashed is the size from which a file, such as a model's weights, is marked by its
// size and time.
const maxHashed = 8 << 20

var emptyMark = fmt.Sprintf("sha256:%.8x", sha256.Sum256(nil))

// markOf returns "" unless path is a regular file that can be read.
func markOf(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return ""
	case info.Size() > maxHashed:
		return fmt.Sprintf("%d bytes at %d", info.Size(), info.ModTime().UnixNano())
	}
	sum, err := Hash(path)
	if err != nil {
		return ""
	}
	return sum
}

// Hash returns the mark of a file's content.
func Hash(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("sha256:%.8x", h.Sum(nil)), err
}

// Relative names a file alike in every checkout of the user's project.
func Relative(path string) string {
	if here, err := os.Getwd(); err == nil {
		// An agent may report its files with links resolved.
		resolved, _ := filepath.EvalSymlinks(here)
		for _, base := range []string{here, resolved} {
			if rel, err := filepath.Rel(base, path); err == nil && filepath.IsLocal(rel) {
				return filepath.ToSlash(rel)
			}
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}
