package results

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/rcabench/rcabench/schema"
)

// ErrNoResults is wrapped by the error for a folder in which no run has started.
var ErrNoResults = errors.New("holds no results")

// A Partial is as much of some runs as there is.
type Partial struct {
	*schema.Results
	// Dirs are the folders that were read, for LoadSteps.
	Dirs []string
	// Absent are the shards that are in none of them.
	Absent []Shard
}

// LoadPartial is Load without steps, for runs that may be under way: it passes over
// the folders and the shards that have not started. If none has, the error is ErrNoResults.
func LoadPartial(dirs []string) (Partial, error) {
	started := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		_, err := partsIn(dir)
		return errors.Is(err, ErrNoResults) || errors.Is(err, os.ErrNotExist)
	})
	if len(started) == 0 {
		return Partial{}, ErrNoResults
	}
	runs, err := findRuns(started)
	if err != nil {
		return Partial{}, err
	}
	partial := Partial{Dirs: started}
	for _, run := range runs {
		partial.Absent = append(partial.Absent, absentShards(run)...)
	}
	partial.Results, err = merge(runs, false)
	return partial, err
}

// Running reports whether some run is writing to one of dirs, or to a folder in one.
func Running(dirs []string) bool {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // No run writes to a folder that cannot be read.
		inFolder := func(e os.DirEntry) bool { return e.IsDir() && isLocked(filepath.Join(dir, e.Name())) }
		if isLocked(dir) || slices.ContainsFunc(entries, inFolder) {
			return true
		}
	}
	return false
}

func isLocked(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
