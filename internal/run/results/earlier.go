package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// earlierDir holds the runs that a folder had before its present one.
const earlierDir = "earlier"

const stampLayout = "20060102-150405"

// OpenLog opens the log file of a run that starts now.
func (f *Folder) OpenLog() (*os.File, error) {
	name := "run-" + time.Now().UTC().Format(stampLayout) + ".log"
	return os.OpenFile(f.path(name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
}

// Shelve moves the folder's run, which h describes, into a folder of its own
// under earlier/, and returns that.
func (f *Folder) Shelve(h *Header) (string, error) {
	stem := filepath.Join(f.Dir, earlierDir, h.Started.UTC().Format(stampLayout))
	if err := os.MkdirAll(filepath.Dir(stem), 0o777); err != nil {
		return "", err
	}
	for n, dir := 2, stem; ; n, dir = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if err := os.Mkdir(dir, 0o777); err == nil {
			return dir, moveRun(f.Dir, dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// Shelved returns the folder of the earlier run of dir that matches, or "".
func Shelved(dir string, matches func(*Header) bool) string {
	entries, _ := os.ReadDir(filepath.Join(dir, earlierDir))
	for _, e := range slices.Backward(entries) {
		shelf := filepath.Join(dir, earlierDir, e.Name())
		if h, err := ReadHeader(shelf); err == nil && matches(h) {
			return shelf
		}
	}
	return ""
}

// Unshelve brings back the earlier run that matches, if there is one, into a
// folder that holds no run.
func (f *Folder) Unshelve(matches func(*Header) bool) error {
	shelf := Shelved(f.Dir, matches)
	if shelf == "" {
		return nil
	}
	defer os.Remove(shelf) // It stays if the user put something there.
	return moveRun(shelf, f.Dir)
}

// moveRun never replaces a file of trials. It moves the header first: cut short,
// it leaves trials without a header, which Start refuses to write over.
func moveRun(from, to string) error {
	if info, err := os.Stat(filepath.Join(to, trialsFile)); err == nil && info.Size() > 0 {
		return fmt.Errorf("cannot move the run in %s to %s, which has a %s of its own", from, to, trialsFile)
	}
	names := []string{headerFile, casesFile, trialsFile, gradesFile, ReportFile}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), "run-") && strings.HasSuffix(e.Name(), ".log") {
			names = append(names, e.Name())
		}
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
