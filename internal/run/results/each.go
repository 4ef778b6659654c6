package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rcabench/rcabench/schema"
)

// searchDepth is how many folders deep Each looks for runs.
const searchDepth = 4

// Each calls visit with every run in or below dir, such as those under earlier/, one at
// a time and without steps. Shards that stand beside each other are one run. For a run
// that cannot be read, visit gets the error.
func Each(dir string, visit func(dir string, r *schema.Results, err error)) error {
	if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("%w (want a folder that holds runs)", err)
	}
	eachAmong([]string{dir}, 0, visit)
	return nil
}

// eachAmong visits the runs in some folders of one parent, and then those below them.
func eachAmong(dirs []string, depth int, visit func(string, *schema.Results, error)) {
	var shards []part
	for _, dir := range dirs {
		h, err := ReadHeader(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			visit(dir, nil, err)
		case h.Shard.Count > 1:
			shards = append(shards, part{dir, h})
		default:
			r, err := merge([][]part{{{dir, h}}}, false)
			visit(dir, r, err)
		}
	}
	runs, err := joinShards(shards)
	if err != nil {
		visit(filepath.Dir(dirs[0]), nil, err)
	}
	for _, run := range runs {
		r, err := merge([][]part{run}, false)
		visit(filepath.Dir(dirs[0]), r, err)
	}
	if depth == searchDepth {
		return
	}
	for _, dir := range dirs {
		eachAmong(foldersIn(dir), depth+1, visit)
	}
}

func foldersIn(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() {
			folders = append(folders, filepath.Join(dir, e.Name()))
		}
	}
	return folders
}
