package run

import (
	"crypto/rand"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/run/footprint"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/version"
)

// A tracker keeps the footprint of a run's agents in its header, as they show it. It is
// safe for concurrent use.
type tracker struct {
	notes
	ignored func(path string) bool
	folder  *results.Folder

	mu    sync.Mutex
	taken footprint.Footprint
}

// track starts the footprint. A run that is resumed keeps the files that it had.
func (p *plan) track(f *results.Folder) (*tracker, error) {
	t := &tracker{notes: p.notes, ignored: p.isAccountedFor, folder: f}
	var paths []string
	for _, pl := range p.players {
		paths = append(paths, pl.reads...)
		if pl.inProgram {
			t.taken.Program = p.program()
		}
	}
	if old, err := results.ReadHeader(f.Dir); err == nil {
		t.sayWritten(old.Footprint.Written())
		paths = append(paths, old.Footprint.Paths()...)
	}
	t.taken.Add(paths, t.ignored)
	return t, f.SetFootprint(t.taken)
}

// program marks this build. It is like no other if it cannot be read, or if the caller
// brought agents, whose state may differ from one call to the next.
func (p *plan) program() string {
	build, err := version.Build()
	if err != nil || len(p.Locals) > 0 {
		return rand.Text()
	}
	return build
}

// learn adds what an agent has read, before its trial is recorded.
func (t *tracker) learn(paths []string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.taken.Add(paths, t.ignored) {
		return nil
	}
	return t.folder.SetFootprint(t.taken)
}

func (t *tracker) close() error {
	if len(t.taken.Doubtful) == 0 {
		return nil
	}
	t.sayWritten(t.taken.Settle())
	return t.folder.SetFootprint(t.taken)
}

func (t *tracker) sayWritten(paths []string) {
	if len(paths) > 0 {
		t.say("These changed while the run was under way, and are taken for output. If one is a part of the agent, list it under agent.watch:%s", listChanges(paths))
	}
}

// isAccountedFor reports whether a file has no place in the footprint, since it is in
// the fingerprint, a grader's, or a byproduct.
func (p *plan) isAccountedFor(file string) bool {
	abs, _ := filepath.Abs(file)
	return p.isByproduct(file) ||
		slices.ContainsFunc(p.players, func(pl *player) bool { return slices.Contains(pl.files, abs) }) ||
		slices.ContainsFunc(p.graders, func(g grader) bool { return slices.Contains(g.Files, abs) })
}

// isByproduct reports whether a file is the run's own, or holds keys. What counts of
// the configuration is in the fingerprint.
func (p *plan) isByproduct(file string) bool {
	file = footprint.Relative(file)
	isPrivate := func(name string) bool { return name == "__pycache__" || name == ".git" || name == ".env" }
	return strings.HasPrefix(file, footprint.Relative(p.Config.Output())+"/") ||
		file == footprint.Relative(p.Config.File) || path.Base(file) == ".gitignore" ||
		slices.ContainsFunc(strings.Split(file, "/"), isPrivate)
}

// sayReused tells how old the trials are that a run keeps, and what it cannot vouch for.
func (p *plan) sayReused(started time.Time) {
	p.say("The kept trials date from %s (%s ago). Use --overwrite to run them again.", started.UTC().Format("2006-01-02 15:04 UTC"), age(time.Since(started)))
	var unseen []string
	for _, pl := range p.players {
		if pl.Paid() {
			unseen = append(unseen, pl.Name)
		}
	}
	if len(unseen) > 0 {
		p.say("rcabench cannot see a change to a service, model or installed program behind %s.", text.Or(unseen))
	}
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return text.Count(int(d/day), "day")
	case d >= 2*time.Hour:
		return text.Count(int(d/time.Hour), "hour")
	case d >= 2*time.Minute:
		return text.Count(int(d/time.Minute), "minute")
	}
	return text.Count(int(max(0, d)/time.Second), "second")
}
