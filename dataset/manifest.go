package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	// newestFormat is the last that this version reads. A dataset's format is the
	// newest among its cases, so one with only cases of format 1 opens in older versions.
	newestFormat = 2

	manifestFile = "dataset.json"
	casesDir     = "cases"
	truthDir     = "truth"
	caseFile     = "case.json"
)

type manifest struct {
	FormatVersion int    `json:"format_version"`
	ToolVersion   string `json:"tool_version"`
	Info
	Cases []Entry `json:"cases"`
	// Files maps a slash-separated path to its SHA-256.
	Files map[string]string `json:"files"`
}

func casePath(id, file string) string { return path.Join(casesDir, id, file) }
func truthPath(id string) string      { return path.Join(truthDir, id+".json") }

// casePaths lists the files that a case of a format has.
func casePaths(id string, format int) []string {
	paths := []string{casePath(id, caseFile)}
	for _, table := range schema.Tables(format) {
		paths = append(paths, casePath(id, fileOf(table)))
	}
	return paths
}

func readManifest(dir string) (*manifest, error) {
	data, err := readInside(dir, manifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a dataset: %s: %w", dir, manifestFile, fs.ErrNotExist)
	}
	m := new(manifest)
	if err == nil {
		err = m.decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, manifestFile), err)
	}
	return m, nil
}

var (
	idForm     = regexp.MustCompile(`^[a-z0-9]{1,64}$`)
	digestForm = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// ErrDamaged marks a manifest that was found, and is not well formed.
var ErrDamaged = errors.New("damaged")

func (m *manifest) decode(data []byte) error {
	// A newer format may give a field another type, so its version is looked at
	// before the error.
	err := json.Unmarshal(data, m)
	if m.FormatVersion > newestFormat {
		return fmt.Errorf("format version %d is newer than this rcabench reads (%d): upgrade rcabench",
			m.FormatVersion, newestFormat)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}

func (m *manifest) check() error {
	if m.FormatVersion < 1 || len(m.Cases) == 0 {
		return errors.New("it has no format_version or no cases")
	}
	m.sort()
	owned := make(map[string]bool, len(m.Files))
	for _, e := range m.Cases {
		if !idForm.MatchString(e.ID) || !digestForm.MatchString(e.Digest) || owned[truthPath(e.ID)] {
			return fmt.Errorf("case %q is repeated, or has a malformed id or digest", e.ID)
		}
		owned[truthPath(e.ID)] = true
		for _, name := range casePaths(e.ID, 1) {
			if m.Files[name] == "" {
				return fmt.Errorf("it has no checksum for %s", name)
			}
		}
		for _, name := range casePaths(e.ID, m.FormatVersion) {
			owned[name] = true
		}
	}
	for name := range m.Files {
		if !owned[name] {
			return fmt.Errorf("it lists %q, which is no file of a case", name)
		}
	}
	return m.Frozen.Validate()
}

func (m *manifest) sort() {
	slices.SortFunc(m.Cases, func(a, b Entry) int { return strings.Compare(a.ID, b.ID) })
}
