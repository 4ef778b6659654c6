package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rcabench/rcabench/internal/text"
)

var (
	jsonExtensions  = []string{".json", ".jsonl", ".ndjson"}
	tableExtensions = []string{".csv", ".tsv"}
	textExtensions  = []string{".log", ".txt"}
	allExtensions   = slices.Concat(jsonExtensions, tableExtensions, textExtensions)
)

// readFiles reads lines of JSON, tables and text last, when the names of the nodes are known.
func (f *incidentFile) readFiles(c *collector, entries []fileEntry) error {
	files, err := f.expand(entries, c.report)
	if err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b fileEntry) int { return turnOf(a) - turnOf(b) })
	for _, file := range files {
		read, admitted := c.rows, c.admitted
		err := f.readFile(c, file)
		switch {
		case errors.Is(err, errNoLogs):
			c.report.passOver(file.Path, errNoLogs.Error())
		case err != nil:
			return err
		case c.rows == read:
			c.report.warn("%s has no usable rows", file.Path)
		case c.admitted == admitted:
			c.report.warn("%s has no row with a node and a time in the windows", file.Path)
		}
	}
	c.fileNode, c.fileStem = "", ""
	return nil
}

func turnOf(file fileEntry) int {
	switch {
	case isText(file.Path):
		return 3
	case isTable(file.Path):
		return 2
	case extensionOf(file.Path) != ".json":
		return 1
	}
	return 0
}

func (f *incidentFile) readFile(c *collector, file fileEntry) (err error) {
	c.fileNode, c.fileStem, c.times = file.Node, stemOf(file.Path), f.clock
	if file.Timezone != "" {
		c.times.zone, err = parseZone(file.Timezone)
		if err != nil {
			return f.doc.Errorf([]any{"files"}, "%w", err)
		}
	}
	metric := cmp.Or(file.Metric, stemOf(file.Path))
	switch {
	case isText(file.Path):
		err = c.readTextLog(file.Path)
		if !errors.Is(err, errNoLogs) || file.inFolder {
			return err
		}
		// A file that the user named may hold JSON under any name.
		if notJSON := c.readJSON(file.Path, metric); notJSON != nil {
			return fmt.Errorf("%w; and as text, %s", notJSON, errNoLogs.Error())
		}
		return nil
	case !isTable(file.Path):
		return c.readJSON(file.Path, metric)
	}
	return c.withTable(file.Path, timeColumns, func(t *table) error {
		if t.holdsLogs() {
			return c.readLogTable(t)
		}
		t.mark = f.Decimal
		return c.readMetricTable(t, file)
	})
}

// expand returns an entry for each file. One that several match belongs to the first.
func (f *incidentFile) expand(entries []fileEntry, report *Report) ([]fileEntry, error) {
	var files []fileEntry
	seen := map[string]bool{}
	for i, entry := range entries {
		dir := filepath.Dir(f.path)
		if filepath.IsAbs(entry.Path) {
			dir = ""
		}
		paths, err := expand(dir, entry.Path, report)
		if err != nil {
			return nil, f.doc.Errorf([]any{"files", i}, "%w", err)
		}
		info, err := os.Stat(filepath.Join(dir, entry.Path))
		entry.inFolder = err == nil && info.IsDir()
		for _, entry.Path = range paths {
			if !seen[entry.Path] {
				files, seen[entry.Path] = append(files, entry), true
			}
		}
	}
	return files, nil
}

// expand returns the files that a file, a folder or a pattern stands for.
func expand(dir, pattern string, report *Report) (paths []string, err error) {
	path := filepath.Join(dir, pattern)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		base, glob := doublestar.SplitPattern(filepath.ToSlash(pattern))
		base = filepath.Join(dir, base)
		paths, err = doublestar.Glob(os.DirFS(base), glob, doublestar.WithFilesOnly())
		for i := range paths {
			paths[i] = filepath.Join(base, paths[i])
		}
		slices.Sort(paths)
	case !info.IsDir():
		paths = []string{path}
	default:
		paths, err = telemetryIn(path, report)
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("no telemetry in %s (want files ending in %s, gzipped or not)", path, text.Or(allExtensions))
	}
	return paths, err
}

func telemetryIn(dir string, report *Report) ([]string, error) {
	all, err := findFiles(dir, func(name string) bool { return !isIncidentFile(name) })
	var paths []string
	for _, path := range withoutDatasets(all) {
		if slices.Contains(allExtensions, extensionOf(path)) {
			paths = append(paths, path)
		} else {
			report.passOver(path, "not named as telemetry is ("+text.Or(allExtensions)+")")
		}
	}
	return paths, err
}

func isText(path string) bool { return slices.Contains(textExtensions, extensionOf(path)) }

// withoutDatasets leaves out what an earlier import wrote beside the
// telemetry, as that holds the answer.
func withoutDatasets(paths []string) []string {
	for _, path := range slices.Clone(paths) {
		if dir, name := filepath.Split(path); name == "dataset.json" {
			paths = slices.DeleteFunc(paths, func(p string) bool { return strings.HasPrefix(p, dir) })
		}
	}
	return paths
}

func extensionOf(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func isTable(path string) bool { return slices.Contains(tableExtensions, extensionOf(path)) }

func stemOf(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}
