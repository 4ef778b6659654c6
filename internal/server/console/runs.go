package console

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// runs reads the results folders, and again whenever a file in them has changed.
type runs struct {
	dirs []string

	mu    sync.Mutex
	stamp string
	last  *loadedRun
}

// A loadedRun has no steps, and is read-only.
type loadedRun struct {
	results.Partial
	running bool
	// scores is nil if unscored says why there are none.
	scores   *metrics.Scores
	unscored error
}

// load returns results.ErrNoResults until a run has started.
func (rs *runs) load() (*loadedRun, error) {
	running := results.Running(rs.dirs)
	var stamp strings.Builder
	fmt.Fprintln(&stamp, running)
	for _, dir := range rs.dirs {
		// The last element follows a link. What cannot be read, LoadPartial reports.
		_ = filepath.WalkDir(dir+string(filepath.Separator)+".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				if info, err := d.Info(); err == nil {
					fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
				}
			}
			return nil
		})
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if stamp.String() == rs.stamp {
		return rs.last, nil
	}
	partial, err := results.LoadPartial(rs.dirs)
	if err != nil {
		return nil, err
	}
	run := &loadedRun{Partial: partial, running: running}
	run.scores, run.unscored = metrics.Score(run.Results)
	rs.stamp, rs.last = stamp.String(), run
	return run, nil
}

func (run *loadedRun) record(id string) (schema.CaseRecord, bool) {
	if i := slices.IndexFunc(run.Cases, func(c schema.CaseRecord) bool { return c.ID == id }); i >= 0 {
		return run.Cases[i], true
	}
	return schema.CaseRecord{}, false
}

func (run *loadedRun) agentNames() (names []string) {
	for _, a := range run.Agents {
		names = append(names, a.Name)
	}
	return names
}

// side returns a trial with its steps, or nil if it has not been played.
func (run *loadedRun) side(key schema.TrialKey) (*report.Side, error) {
	if !slices.ContainsFunc(run.Trials, func(t schema.Trial) bool { return t.TrialKey == key }) {
		return nil, nil
	}
	trials, err := results.LoadSteps(run.Dirs, []schema.TrialKey{key})
	if err != nil {
		return nil, err
	}
	return &report.Side{Results: run.Results, Trial: trials[0]}, nil
}
