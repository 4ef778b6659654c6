package run

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/schema"
)

// A keeper decides what becomes of the run that a results folder holds.
type keeper struct {
	notes
	dir string
	// named is set if the user chose the folder.
	named     bool
	overwrite bool
	// header and timeout are those of the new run.
	header  *results.Header
	timeout time.Duration
	// retriesLate is set if the trials that timed out are to be played again.
	retriesLate bool
}

func (p *plan) keeper() keeper {
	return keeper{
		notes: p.notes, dir: p.Config.Output(), named: p.Config.Run.Output != "", overwrite: p.Overwrite,
		header: &p.header, timeout: p.referee.timeout, retriesLate: slices.Contains(p.Retry, schema.TimedOut),
	}
}

// keepsEarlier reports whether a run that was set aside may be taken up again.
func (k keeper) keepsEarlier() bool { return !k.named && !k.overwrite }

// A course is what to do about the run that a folder holds.
type course int

const (
	begin course = iota
	resume
	replace
	shelve
	refuse
)

// chooseCourse returns what to do with the results folder, the run in it, and how
// this one differs from that.
//
// A folder that the user named holds one experiment. The default folder always
// holds the latest, so that a gate never reads a stale run, and keeps the others.
func (k keeper) chooseCourse() (_ course, old *results.Header, changes []string, err error) {
	dir, named := k.dir, k.named
	old, err = results.ReadHeader(dir)
	switch {
	case k.overwrite && (named || err != nil):
		return replace, old, nil, nil
	case errors.Is(err, fs.ErrNotExist):
		return begin, nil, nil, nil
	case err != nil:
		return refuse, nil, nil, err
	}
	if changes = k.changesFrom(old); len(changes) == 0 {
		if k.overwrite {
			return replace, old, nil, nil
		}
		return resume, old, nil, nil
	}
	worthKeeping := false
	err = results.Trials(dir, func(t schema.Trial) {
		worthKeeping = worthKeeping || t.Status != schema.ProviderError || t.Usage != nil
	})
	switch {
	case err == nil && !worthKeeping:
		return replace, old, changes, nil
	case named:
		return refuse, old, changes, nil
	}
	return shelve, old, changes, nil
}

func (k keeper) changesFrom(old *results.Header) []string {
	was := results.Fingerprint{}
	maps.Copy(was, old.Fingerprint)
	// More time changes only the trials that ran out of it.
	limit, err := time.ParseDuration(was[timeLimitKey])
	if err == nil && k.retriesLate && (k.timeout == 0 || k.timeout > limit) {
		was[timeLimitKey] = k.header.Fingerprint[timeLimitKey]
	}
	changes := was.Changes(k.header.Fingerprint)
	if old.Shard != k.header.Shard {
		changes = append(changes, fmt.Sprintf("shard: was %s, now %s", old.Shard, k.header.Shard))
	} else if changes == nil && old.CasesHash != k.header.CasesHash {
		changes = append(changes, "the cases or their truth")
	}
	return changes
}

func listChanges(changes []string) string {
	const most = 8
	if len(changes) > most {
		changes = append(changes[:most:most], fmt.Sprintf("and %d more", len(changes)-most))
	}
	return "\n  " + strings.Join(changes, "\n  ")
}

func refusal(dir string, changes []string) error {
	return fmt.Errorf("%s holds another run. What changed:%s\nChoose another --output to keep it, or replace it with --overwrite", dir, listChanges(changes))
}

func (k keeper) makeWay(f *results.Folder) error {
	next, old, changes, err := k.chooseCourse()
	switch {
	case err != nil || next == resume:
		return err
	case next == refuse:
		return refusal(f.Dir, changes)
	case next == replace:
		err = f.Clear()
	case next == shelve:
		var shelf string
		if shelf, err = f.Shelve(old); err == nil {
			k.say("%s held another run, which is now in %s. What changed:%s", f.Dir, shelf, listChanges(changes))
		}
	}
	if err != nil || !k.keepsEarlier() {
		return err
	}
	return f.Unshelve(k.sameRun)
}

func (k keeper) sameRun(h *results.Header) bool { return len(k.changesFrom(h)) == 0 }
