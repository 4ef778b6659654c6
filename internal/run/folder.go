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
	named             bool
	overwrite, resume bool
	program           string
	// ignored picks the files that are no part of any agent.
	ignored func(path string) bool
	// header and timeout are those of the new run.
	header  *results.Header
	timeout time.Duration
	// retriesLate is set if the trials that timed out are to be played again.
	retriesLate bool
}

func (p *plan) keeper() keeper {
	return keeper{
		notes: p.notes, dir: p.Config.Output(), named: p.Config.Run.Output != "", overwrite: p.Overwrite,
		resume: p.Resume, program: p.program(), ignored: p.isAccountedFor,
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

// A decision is what to do with the results folder, and why.
type decision struct {
	course course
	// old is the run in the folder, and changes say how this one differs from it.
	old     *results.Header
	changes []string
	// onlyFiles is set if all the changes are to files that an agent may or may not read.
	onlyFiles bool
}

// decide keeps two experiments apart.
//
// A folder that the user named holds one experiment. The default folder always
// holds the latest, so that a gate never reads a stale run, and keeps the others.
func (k keeper) decide() (decision, error) {
	old, err := results.ReadHeader(k.dir)
	switch {
	case k.overwrite && (k.named || err != nil):
		return decision{course: replace}, nil
	case errors.Is(err, fs.ErrNotExist):
		return decision{course: begin}, nil
	case err != nil:
		return decision{}, err
	}
	d := decision{old: old, changes: k.changesFrom(old)}
	if len(d.changes) == 0 {
		d.changes, d.onlyFiles = k.editsSince(old), true
	}
	held := holdingsOf(k.dir, old)
	switch {
	case len(d.changes) == 0 && k.overwrite:
		d.course = replace
	case len(d.changes) == 0:
		d.course = resume
	case held.worthless:
		d.course = replace
	case k.named:
		d.course = refuse
	case d.onlyFiles && held.interrupted && !k.overwrite:
		// Starting afresh on a suspicion would pay for its trials twice.
		d.course = refuse
	default:
		d.course = shelve
	}
	return d, nil
}

// holdings sum up the trials in a folder.
type holdings struct {
	// worthless is set if it has nothing but provider errors that used no tokens.
	worthless bool
	// interrupted is set if it has answers, and trials still to play.
	interrupted bool
}

func holdingsOf(dir string, h *results.Header) holdings {
	var answered, paid bool
	finished := map[schema.TrialKey]bool{}
	err := results.Trials(dir, func(t schema.Trial) {
		answered, paid = answered || t.Status == schema.Answered, paid || t.Usage != nil
		if t.Status != schema.ProviderError {
			finished[t.TrialKey] = true
		}
	})
	planned := len(h.Agents) * h.Cases * len(h.Conditions) * h.Repeats
	return holdings{worthless: err == nil && len(finished) == 0 && !paid, interrupted: answered && len(finished) < planned}
}

func (k keeper) editsSince(old *results.Header) []string {
	if k.resume {
		return nil
	}
	return old.Footprint.Changes(k.program, k.ignored)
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

func (d decision) refusal(dir string) error {
	advice := "Choose another --output to keep it, or replace it with --overwrite"
	if d.onlyFiles {
		advice += ". If none of this changes an agent, go on with --resume"
	}
	return fmt.Errorf("%s holds another run. What changed:%s\n%s", dir, listChanges(d.changes), advice)
}

func (k keeper) makeWay(f *results.Folder) error {
	d, err := k.decide()
	switch {
	case err != nil || d.course == resume:
		return err
	case d.course == refuse:
		return d.refusal(f.Dir)
	case d.course == replace:
		err = f.Clear()
	case d.course == shelve:
		err = k.shelve(f, d)
	}
	if err != nil || !k.keepsEarlier() {
		return err
	}
	return f.Unshelve(k.sameRun)
}

func (k keeper) shelve(f *results.Folder, d decision) error {
	shelf, err := f.Shelve(d.old)
	if err == nil {
		k.say("%s held another run, which is now in %s. What changed:%s", f.Dir, shelf, listChanges(d.changes))
	}
	return err
}

func (k keeper) sameRun(h *results.Header) bool {
	return len(k.changesFrom(h)) == 0 && len(k.editsSince(h)) == 0
}
