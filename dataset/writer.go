package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rcabench/rcabench/internal/version"
	"github.com/rcabench/rcabench/schema"
)

// stageDir holds what is being added to a folder that exists. Making it is also
// the lock that keeps two writers apart.
const stageDir = ".partial"

// A Writer adds cases to a dataset. Nothing shows until Commit, and the files do
// not depend on the order of the calls to Add.
type Writer struct {
	dir, stage string
	inPlace    bool // dir exists, and stage is inside it

	mu       sync.Mutex
	manifest manifest
	ids      map[string]bool
	added    []string
}

// Create starts a dataset in dir, which must be absent or empty. If it is not,
// here or at Commit, the error matches [fs.ErrExist].
func Create(dir string, info Info) (*Writer, error) {
	if dir == "" {
		return nil, errors.New("no folder was given for the dataset")
	}
	if err := info.Frozen.Validate(); err != nil {
		return nil, err
	}
	w := &Writer{dir: filepath.Clean(dir), manifest: manifest{Info: info, Files: map[string]string{}}, ids: map[string]bool{}}
	entries, err := os.ReadDir(w.dir)
	switch {
	case err == nil && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != stageDir }):
		err = takenError(w.dir)
	case err == nil:
		err = w.lock()
	case errors.Is(err, fs.ErrNotExist):
		if err = os.MkdirAll(filepath.Dir(w.dir), 0o777); err == nil {
			w.stage, err = os.MkdirTemp(filepath.Dir(w.dir), "."+filepath.Base(w.dir)+stageDir+"-")
		}
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Append starts adding to the dataset in dir. The fault kinds of info join the
// dataset's, and its source and frozen condition must be the dataset's.
func Append(dir string, info Info) (*Writer, error) {
	w := &Writer{dir: filepath.Clean(dir), ids: map[string]bool{}}
	if err := w.lock(); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a dataset: %w", dir, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	m, err := readManifest(dir)
	if err == nil && (m.Source != info.Source || m.Frozen != info.Frozen) {
		err = fmt.Errorf("%s holds cases of another source (%s) or noise, and one score over both would mean nothing: choose another folder", dir, m.Source)
	}
	if err != nil {
		w.Abort()
		return nil, err
	}
	m.FaultKinds = slices.Compact(slices.Sorted(slices.Values(append(m.FaultKinds, info.FaultKinds...))))
	w.manifest = *m
	for _, e := range m.Cases {
		w.ids[e.ID] = true
	}
	return w, nil
}

type takenError string

func (dir takenError) Error() string {
	return string(dir) + " is not empty, and is never overwritten: choose another folder, or delete it"
}

func (takenError) Unwrap() error { return fs.ErrExist }

func (w *Writer) lock() error {
	w.stage, w.inPlace = filepath.Join(w.dir, stageDir), true
	err := os.Mkdir(w.stage, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("another command is writing to %s; if none is, delete %s", w.dir, w.stage)
	}
	return err
}

// staged is where a file of the dataset waits for Commit.
func (w *Writer) staged(name string) string {
	return filepath.Join(w.stage, "dataset", filepath.FromSlash(name))
}

// Add validates and writes a case in the format that it names, with its truth
// unless t is nil. The id comes from the digest, so the same bundle cannot be added
// twice. Add is safe for concurrent use, but not at the same time as Commit or Abort.
func (w *Writer) Add(b *schema.Bundle, t *schema.Truth) (Entry, error) {
	b = Canonical(b)
	if err := b.Validate(); err != nil {
		return Entry{}, err
	}
	e := Entry{Digest: digest(b)}
	// The letter keeps spreadsheets and YAML from reading an id as a number.
	e.ID = "c" + e.Digest[:12]
	files, err := encodeCase(e.ID, b, t)
	if err != nil {
		return Entry{}, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stage == "" {
		return Entry{}, fs.ErrClosed
	}
	if w.ids[e.ID] {
		return Entry{}, fmt.Errorf("%s already has this case, as %s", w.dir, e.ID)
	}
	sums := map[string]string{}
	for name, data := range files {
		if err := w.write(name, data); err != nil {
			return Entry{}, errors.Join(err, os.RemoveAll(w.staged(casePath(e.ID, ""))), os.RemoveAll(w.staged(truthPath(e.ID))))
		}
		sums[name] = checksum(data)
	}
	maps.Copy(w.manifest.Files, sums)
	w.manifest.FormatVersion = max(w.manifest.FormatVersion, b.Format, 1)
	w.manifest.Cases = append(w.manifest.Cases, e)
	w.ids[e.ID] = true
	w.added = append(w.added, e.ID)
	return e, nil
}

func encodeCase(id string, b *schema.Bundle, t *schema.Truth) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	if t != nil {
		if err := b.ValidateTruth(t); err != nil {
			return nil, err
		}
		if files[truthPath(id)], err = encodeJSON(t); err != nil {
			return nil, err
		}
	}
	if files[casePath(id, caseFile)], err = encodeJSON(b.Case); err != nil {
		return nil, err
	}
	for _, table := range schema.Tables(b.Format) {
		data, err := writeTable(table, b.Format, &b.Telemetry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fileOf(table), err)
		}
		files[casePath(id, fileOf(table))] = data
	}
	return files, nil
}

func encodeJSON(v any) ([]byte, error) {
	data, err := json.MarshalIndent(v, "", " ")
	return append(data, '\n'), err
}

func (w *Writer) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(w.staged(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(w.staged(name), data, 0o666)
}

// Commit makes the added cases appear. If it fails, the folder is as it was.
func (w *Writer) Commit() error {
	if w.stage == "" {
		return fs.ErrClosed
	}
	defer w.Abort()
	if len(w.added) == 0 {
		return fmt.Errorf("%s: there are no cases to write", w.dir)
	}
	w.manifest.ToolVersion = version.Tool
	w.manifest.sort()
	data, err := encodeJSON(w.manifest)
	if err == nil {
		err = w.write(manifestFile, data)
	}
	if err != nil {
		return err
	}
	if w.inPlace {
		return w.moveIn()
	}
	err = os.Rename(w.staged(""), w.dir)
	if _, statErr := os.Lstat(w.dir); err != nil && statErr == nil {
		return takenError(w.dir)
	}
	return err
}

// moveIn moves the manifest last, since no case exists until that lists it.
func (w *Writer) moveIn() error {
	var names []string
	for _, id := range w.added {
		names = append(names, casePath(id, ""))
		if w.manifest.Files[truthPath(id)] != "" {
			names = append(names, truthPath(id))
		}
	}
	var moved []string
	for _, name := range append(names, manifestFile) {
		to := filepath.Join(w.dir, filepath.FromSlash(name))
		if os.Mkdir(filepath.Dir(to), 0o777) == nil {
			moved = append(moved, filepath.Dir(to))
		}
		if err := os.Rename(w.staged(name), to); err != nil {
			for _, path := range moved {
				err = errors.Join(err, os.RemoveAll(path))
			}
			return err
		}
		moved = append(moved, to)
	}
	return nil
}

// Abort discards what was added. After Commit it does nothing, so it can be
// deferred.
func (w *Writer) Abort() {
	if w.stage != "" {
		os.RemoveAll(w.stage)
		w.stage = ""
	}
}
