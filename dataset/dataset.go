// Package dataset keeps bundles and their truth on disk, as a folder of Parquet
// and JSON files.
//
// A dataset is evidence for a score, so it is never read on trust: each file is
// checked against the manifest's SHA-256 before it is decoded, and a dataset
// appears whole or not at all.
package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// Info says how a dataset was made.
type Info struct {
	// Source is "simulator", or the format that the cases were imported from.
	Source string `json:"source"`
	// GeneratorVersion changes whenever a recipe yields other cases.
	GeneratorVersion int             `json:"generator_version,omitempty"`
	Recipe           json.RawMessage `json:"recipe,omitempty"`
	// Frozen is how far the bundles were degraded before they were written.
	Frozen schema.Condition `json:"frozen"`
	// FaultKinds are those that an agent may answer with.
	FaultKinds []string `json:"fault_kinds,omitempty"`
}

// An Entry names one case. The id is opaque.
type Entry struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

// A Dataset is an opened folder of cases. It holds no open files, and is safe
// for concurrent use.
type Dataset struct {
	Info Info
	// Cases is sorted by id.
	Cases []Entry

	dir      string
	sums     map[string]string
	hasTruth bool
}

// Open reads the manifest of the dataset in dir. Cases are read on demand.
func Open(dir string) (*Dataset, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(dir, truthDir))
	return &Dataset{Info: m.Info, Cases: m.Cases, dir: dir, sums: m.Files, hasTruth: !errors.Is(err, fs.ErrNotExist)}, nil
}

// Case reads all of a case but its tables.
func (d *Dataset) Case(id string) (schema.Case, error) {
	var c schema.Case
	if err := d.find(id); err != nil {
		return c, err
	}
	err := d.decode(casePath(id, caseFile), func(data []byte) error { return json.Unmarshal(data, &c) })
	return c, err
}

// Bundle reads a case. Its rows are in the order of [schema.Telemetry.Sorted],
// rows with equal labels or attributes may share a map, and every metric has a
// meaning. If signals are named, it opens only their tables, and leaves the others empty.
func (d *Dataset) Bundle(id string, only ...schema.Signal) (*schema.Bundle, error) {
	c, err := d.Case(id)
	if err != nil {
		return nil, err
	}
	b := &schema.Bundle{Case: c}
	for _, table := range schema.Tables(c.Format) {
		if len(only) > 0 && !slices.Contains(only, table.Signal) {
			continue
		}
		read := func(data []byte) error { return readTable(table, data, &b.Telemetry) }
		if err := d.decode(casePath(id, fileOf(table)), read); err != nil {
			return nil, err
		}
	}
	guessMeanings(b.Metrics)
	if err := b.Validate(); err != nil {
		return nil, d.fileError(casePath(id, ""), err)
	}
	return b, nil
}

// Truth reads the truth of a case. It returns nil and no error if the dataset
// has no truth folder, or the case was written without truth.
func (d *Dataset) Truth(id string) (*schema.Truth, error) {
	if err := d.find(id); err != nil || !d.hasTruth || d.sums[truthPath(id)] == "" {
		return nil, err
	}
	t := new(schema.Truth)
	err := d.decode(truthPath(id), func(data []byte) error {
		if err := json.Unmarshal(data, t); err != nil || len(t.RootCauses) > 0 {
			return err
		}
		// A missing key must not read as a case with no fault.
		var keys map[string]json.RawMessage
		if json.Unmarshal(data, &keys) == nil && keys["root_causes"] == nil {
			return errors.New("it has no root_causes")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (d *Dataset) find(id string) error {
	if _, ok := slices.BinarySearchFunc(d.Cases, id, func(e Entry, id string) int { return strings.Compare(e.ID, id) }); !ok {
		return fmt.Errorf("%s has no case %q", d.dir, id)
	}
	return nil
}

// decode hands a file to use if it is as the manifest says.
func (d *Dataset) decode(name string, use func([]byte) error) error {
	data, err := readInside(d.dir, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("missing")
	case err == nil && checksum(data) != d.sums[name]:
		err = errors.New("damaged: its SHA-256 is not the one in " + manifestFile)
	case err == nil:
		err = use(data)
	}
	return d.fileError(name, err)
}

func (d *Dataset) fileError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", filepath.Join(d.dir, filepath.FromSlash(name)), err)
}

// readInside reads a regular file, and follows no link that leaves dir.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxBytes:
		return nil, errTooLarge
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
