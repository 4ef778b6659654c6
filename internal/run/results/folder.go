package results

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/rcabench/rcabench/internal/run/footprint"
	"github.com/rcabench/rcabench/schema"
)

// A Folder is a results folder that this process alone may write.
type Folder struct {
	Dir    string
	lock   *flock.Flock
	header Header

	mu     sync.Mutex
	trials file
	size   int64
	// grades is open once one has been added.
	grades *os.File
}

// file is what appending needs of an os.File.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// Lock makes dir if need be, and holds it until Close or the end of the process.
func Lock(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	// Running holds the lock for an instant, which must not turn a run away.
	patience, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	held, err := lock.TryLockContext(patience, 10*time.Millisecond)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	if !held {
		return nil, fmt.Errorf("another run is writing to %s: wait for it, or choose another --output", dir)
	}
	return &Folder{Dir: dir, lock: lock}, nil
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

// Clear deletes the folder's run, and no other file.
func (f *Folder) Clear() error {
	for _, name := range []string{ReportFile, gradesFile, trialsFile, headerFile, casesFile} {
		if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Start writes the header, and the cases if the folder holds no run yet. If
// it holds one, the caller has made sure that it is the one that h describes.
func (f *Folder) Start(h Header, cases iter.Seq2[schema.CaseRecord, error]) error {
	old, err := ReadHeader(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = f.writeCases(cases)
	} else if err == nil {
		h.ID, h.Started, h.Commit = old.id(), old.Started, old.Commit
		h.Sequential = old.Sequential
		h.Label, h.Footprint = cmp.Or(h.Label, old.Label), old.Footprint
		_, err = os.Stat(f.path(casesFile))
	}
	if err != nil {
		return err
	}
	trials, err := os.OpenFile(f.path(trialsFile), os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	f.trials = trials
	if f.size, err = eachLine(trials.Name(), func([]byte) error { return nil }); err != nil {
		return err
	}
	if err := trials.Truncate(f.size); err != nil {
		return err
	}
	h.Format, h.ID = formatVersion, h.id()
	f.header = h
	return f.writeHeader()
}

// Started returns when the folder's run began, after Start.
func (f *Folder) Started() time.Time { return f.header.Started }

// SetFootprint replaces that of the header, after Start.
func (f *Folder) SetFootprint(taken footprint.Footprint) error {
	f.header.Footprint = taken
	return f.writeHeader()
}

// MarkSequential records that the run has asked whether it is settled, and whether it
// stops there. The next Start keeps only the first.
func (f *Folder) MarkSequential(stops bool) error {
	// The header must not tell of trials that a loss of power could take.
	if err := f.Sync(); err != nil {
		return err
	}
	f.header.Sequential, f.header.StoppedEarly = true, stops
	return f.writeHeader()
}

func (f *Folder) writeHeader() error {
	return WriteFile(f.path(headerFile), func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(f.header)
	})
}

func (f *Folder) writeCases(cases iter.Seq2[schema.CaseRecord, error]) error {
	for _, name := range []string{trialsFile, gradesFile, ReportFile} {
		if info, err := os.Stat(f.path(name)); err == nil && info.Size() > 0 {
			return fmt.Errorf("%s has a %s but no %s: choose another --output, or replace it with --overwrite", f.Dir, name, headerFile)
		}
	}
	return WriteFile(f.path(casesFile), func(w io.Writer) error {
		enc := json.NewEncoder(w)
		for c, err := range cases {
			if err == nil {
				err = enc.Encode(c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Append records a trial, which then outlasts the program. If it fails, the file is as it
// was. It is safe for concurrent use.
func (f *Folder) Append(t schema.Trial) error {
	line, err := encodeTrial(t)
	if err != nil {
		return err
	}
	if len(line) > maxLine {
		return fmt.Errorf("a trial of %s is larger than the limit of %d bytes", t.Agent, maxLine)
	}
	f.mu.Lock()
	if _, err = f.trials.WriteAt(line, f.size); err == nil {
		f.size += int64(len(line))
	} else {
		err = errors.Join(err, f.trials.Truncate(f.size))
	}
	f.mu.Unlock()
	return recordingError(err)
}

// Sync returns once the trials so far would outlast a loss of power too.
func (f *Folder) Sync() error { return recordingError(f.trials.Sync()) }

func recordingError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot record a trial: %w", err)
	}
	return nil
}

// Close releases the folder.
func (f *Folder) Close() error {
	var err error
	if f.trials != nil {
		err = errors.Join(f.Sync(), f.trials.Close())
	}
	if f.grades != nil {
		err = errors.Join(err, f.grades.Close())
	}
	return errors.Join(err, f.lock.Unlock())
}
