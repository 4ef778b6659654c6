package footprint

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFiles is how many files a footprint holds. Those nearest the working folder come first.
const MaxFiles = 10_000

// maxEntries bounds the search of a folder that git does not list, such as a home folder.
const maxEntries = 50_000

var (
	sourceSuffixes = strings.Fields(".py .go .mod .js .mjs .cjs .jsx .ts .tsx .sh .rb .pl .php .ps1 .rs .java .kt .scala .cs .c .cc .cpp .h .lua .ex .exs .swift")
	// Prompts and settings have these. Logs and tables, which agents write, have others.
	textSuffixes = strings.Fields(".txt .md .yaml .yml .toml .json .ini .cfg .xml .j2 .jinja .jinja2 .tmpl .tpl .prompt .hbs .mustache")
	// A folder with one of these in it holds results, a dataset or a Python environment.
	foreignMarkers = []string{"trials.jsonl", "dataset.json", "pyvenv.cfg", "conda-meta"}
	foreignFolders = []string{".git", ".github", "__pycache__", "node_modules"}
)

func isSource(path string) bool { return slices.Contains(sourceSuffixes, filepath.Ext(path)) }

type file struct {
	path string
	// firm is set for a file that is surely not the agent's output.
	firm bool
}

// filesIn returns the files that an agent in dir may be made of. In a git work tree,
// they are those of the whole tree.
func filesIn(dir string) []file {
	tracked, inTree := gitFiles(dir, "--cached")
	others, _ := gitFiles(dir, "--others", "--exclude-standard")
	if !inTree || exec.Command("git", "-C", dir, "check-ignore", "--quiet", ".").Run() == nil {
		others = append(others, walk(dir)...)
	}
	foreign := foreignness{}
	var files []file
	for i, path := range slices.Concat(tracked, others) {
		firm := i < len(tracked) || isSource(path)
		if (firm || slices.Contains(textSuffixes, filepath.Ext(path))) && !foreign.holds(filepath.Dir(path)) {
			files = append(files, file{path: filepath.ToSlash(path), firm: firm})
		}
	}
	above := func(f file) int { return strings.Count(f.path, "../") }
	slices.SortStableFunc(files, func(a, b file) int { return above(a) - above(b) })
	return files
}

// gitFiles reports false if dir is in no work tree, or there is no git.
func gitFiles(dir string, which ...string) (paths []string, ok bool) {
	out, err := exec.Command("git", slices.Concat([]string{"-C", dir, "ls-files", "-z"}, which, []string{":/"})...).Output()
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err == nil
}

func walk(dir string) (paths []string) {
	entries := 0
	// What cannot be listed, the agent cannot read either.
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxEntries:
			return fs.SkipAll
		case err != nil || path == dir:
		case !e.IsDir():
			paths = append(paths, path)
		case strings.HasPrefix(e.Name(), ".") || isForeign(path):
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

func isForeign(dir string) bool {
	return slices.Contains(foreignFolders, filepath.Base(dir)) || slices.ContainsFunc(foreignMarkers, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// foreignness remembers which folders are foreign, or lie in one that is.
type foreignness map[string]bool

func (known foreignness) holds(dir string) bool {
	parent := filepath.Dir(dir)
	if parent == dir || filepath.Base(dir) == ".." {
		return false
	}
	if _, seen := known[dir]; !seen {
		known[dir] = known.holds(parent) || isForeign(dir)
	}
	return known[dir]
}
