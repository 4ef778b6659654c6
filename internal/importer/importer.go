// Package importer turns other people's incidents into cases, and their traces
// into a topology.
//
// Every format streams its rows into one collector, which alone decides what a
// case keeps, and counts what it does not. Nothing is dropped in silence.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/importer/capture"
	"github.com/rcabench/rcabench/internal/importer/redact"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// DefaultMemoryMB is what an import may use unless told otherwise.
const DefaultMemoryMB = 500

// Options are the same for every format.
type Options struct {
	// Append adds to the dataset in the output folder, if there is one.
	Append bool
	// SkipUnreadable turns a case that cannot be read into a warning.
	SkipUnreadable bool
	// MemoryMB sets how many spans and log lines a case keeps.
	MemoryMB int
	// Redact replaces addresses and tokens with stand-ins.
	Redact bool
	// Progress, if set, is called after each case.
	Progress func(total int)
	// ShowSource, if set, shows how far the capture of one source is.
	ShowSource func(source string, total int) capture.Display
}

// A source is one case that a format found, and has yet to read.
type source struct {
	name string
	// kinds are the fault kinds that an agent may choose from.
	kinds []string
	// redaction is what its user wants replaced, if anything.
	redaction *redact.Rules
	read      func(*collector) (*schema.Bundle, *schema.Truth, error)
}

// unreadable is a case that fails when its turn comes.
func unreadable(name string, err error) source {
	read := func(*collector) (*schema.Bundle, *schema.Truth, error) { return nil, nil, err }
	return source{name: name, read: read}
}

var formats = map[string]func(path string, report *Report) ([]source, error){
	"petshop":  findPetShop,
	"rcaeval":  findRCAEval,
	"nezha":    findNezha,
	"incident": findIncidents,
}

// Import writes the cases found at path as a dataset in output. On an error it
// writes nothing, and the report covers what it had read.
func Import(ctx context.Context, format, path, output string, o Options) (*Report, error) {
	report := newReport()
	find, ok := formats[format]
	if !ok {
		return report, fmt.Errorf("unknown format %q (want %s)", format, text.Or(append(sortedKeys(formats), "topology")))
	}
	sources, err := find(path, report)
	if err != nil {
		return report, err
	}
	return report, write(ctx, sources, format, output, o, report)
}

func write(ctx context.Context, sources []source, format, output string, o Options, report *Report) error {
	w, err := openWriter(output, format, sources, o.Append)
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, s := range sources {
		c := newCollector(ctx, cmp.Or(o.MemoryMB, DefaultMemoryMB))
		b, truth, err := s.read(c)
		if err == nil && (o.Redact || s.redaction != nil) {
			c.report.redacted, err = cmp.Or(s.redaction, &redact.Rules{}).Apply(b, truth)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if o.Progress != nil {
			o.Progress(len(sources))
		}
		if err != nil && o.SkipUnreadable {
			report.Warnings = append(report.Warnings, fmt.Sprintf("skipped %s: %v", s.name, err))
			continue
		}
		report.add(s.name, c.report)
		if err != nil && len(sources) > 1 {
			return fmt.Errorf("case %s: %w\nNothing was written; --skip-unreadable imports the other cases", s.name, err)
		} else if err != nil {
			return err
		}
		entry, err := w.Add(b, truth)
		if err != nil {
			return fmt.Errorf("case %s: %w", s.name, err)
		}
		report.Cases = append(report.Cases, entry.ID)
	}
	return w.Commit()
}

func openWriter(output, format string, sources []source, appending bool) (*dataset.Writer, error) {
	info := dataset.Info{Source: format}
	for _, s := range sources {
		info.FaultKinds = append(info.FaultKinds, s.kinds...)
	}
	slices.Sort(info.FaultKinds)
	info.FaultKinds = slices.Compact(info.FaultKinds)
	w, err := dataset.Create(output, info)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return w, err
	case appending:
		return dataset.Append(output, info)
	case exists(filepath.Join(output, "dataset.json")):
		return nil, fmt.Errorf("%s is a dataset already: add to it with --append, or choose another folder", output)
	}
	return nil, err
}

// findFiles returns the files at or under root whose name matches, in order.
func findFiles(root string, match func(name string) bool) ([]string, error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file (want a folder)", root)
	}
	var found []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && (strings.HasPrefix(e.Name(), ".") || e.Name() == "__MACOSX")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden && e.IsDir():
			return fs.SkipDir
		case !hidden && !e.IsDir() && match(e.Name()):
			found = append(found, filepath.Join(root, filepath.FromSlash(name)))
		}
		return nil
	})
	return found, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// folderName is the last element of dir, even if dir is ".".
func folderName(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return filepath.Base(dir)
}

// blindPage starts a case whose set has no alerts. It names no culprit.
func blindPage(at schema.Time) schema.Alert {
	return schema.Alert{Time: at, Name: "Incident", Severity: "critical", Summary: "An incident was reported, and no alert says where"}
}

// subfolders lists the visible folders in each of the named folders of dir.
func subfolders(dir string, names ...string) []string {
	var found []string
	for _, name := range names {
		entries, _ := os.ReadDir(filepath.Join(dir, name)) // A set need not have them all.
		for _, e := range entries {
			path := filepath.Join(dir, name, e.Name())
			if info, err := os.Stat(path); err == nil && info.IsDir() && !strings.HasPrefix(e.Name(), ".") {
				found = append(found, path)
			}
		}
	}
	return found
}
