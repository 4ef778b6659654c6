package dataset

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// CheckFiles returns one error for each file that is missing or damaged, and
// for each under cases or truth that the manifest does not list. Hidden files,
// which file managers leave behind, are passed over. So is a truth folder that
// was withheld whole.
func (d *Dataset) CheckFiles() []error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(d.sums)) {
		if !d.hasTruth && strings.HasPrefix(name, truthDir) {
			continue
		}
		if err := d.decode(name, func([]byte) error { return nil }); err != nil {
			problems = append(problems, err)
		}
	}
	for _, top := range []string{casesDir, truthDir} {
		_ = fs.WalkDir(os.DirFS(d.dir), top, func(name string, e fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				problems = append(problems, d.fileError(name, err))
			case !e.IsDir() && d.sums[name] == "" && !strings.HasPrefix(e.Name(), "."):
				problems = append(problems, d.fileError(name, errors.New("stray: it is not in "+manifestFile)))
			}
			return nil
		})
	}
	return problems
}

// CheckCase reads a case, and reports the first way in which it is not what its
// digest says, or its truth does not fit it. The truth is nil if there is none.
func (d *Dataset) CheckCase(e Entry) (*schema.Bundle, *schema.Truth, error) {
	b, err := d.Bundle(e.ID)
	if err != nil {
		return nil, nil, err
	}
	if digest(b) != e.Digest {
		return nil, nil, d.fileError(casePath(e.ID, ""), errors.New("its rows do not give the digest in "+manifestFile))
	}
	t, err := d.Truth(e.ID)
	if t == nil {
		return b, nil, err
	}
	return b, t, d.fileError(truthPath(e.ID), b.ValidateTruth(t))
}
