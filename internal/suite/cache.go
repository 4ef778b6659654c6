package suite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/version"
)

// keepUnused is how long the cache keeps a suite that nothing asks for.
const keepUnused = 14 * 24 * time.Hour

var cachedName = regexp.MustCompile(`^suite-[0-9a-f]{20}$`)

// Fingerprint covers the recipe and the user's files, and is the same on every
// machine. The generator's own code and data are not in it.
func (s *Suite) Fingerprint() string {
	h := sha256.New()
	// A checked recipe holds nothing that JSON cannot.
	recipe, _ := json.Marshal(s.portable())
	fmt.Fprintf(h, "%s %d %s %q", version.Tool, scenario.Version, recipe, s.catalogue.Text)
	if s.rota != nil {
		fmt.Fprintf(h, " %d", production.Version)
	}
	for _, sys := range s.systems {
		fmt.Fprintf(h, " %q", sys.Source.Text)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:10])
}

// Cached returns the folder of a recipe's dataset in the user's cache, or under
// $RCABENCH_CACHE, and generates it unless it is there whole. The folder is "" for a
// shard that has no case.
//
// The key covers the running program, and so every rule, catalogue and mechanism
// that is built into it.
func Cached(ctx context.Context, r Recipe, workers int, progress Progress) (string, error) {
	s, err := New(r)
	if err != nil || len(s.Indexes()) == 0 {
		return "", err
	}
	root, err := cacheRoot()
	if err != nil {
		return "", fmt.Errorf("nowhere to keep the generated cases (set RCABENCH_CACHE to a folder): %w", err)
	}
	build, err := version.Build()
	if err != nil {
		return "", fmt.Errorf("cannot tell which cached cases are this program's: %w", err)
	}
	return s.cached(ctx, root, build, workers, progress)
}

func cacheRoot() (string, error) {
	root := os.Getenv("RCABENCH_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(user, "rcabench")
	}
	return root, os.MkdirAll(root, 0o777)
}

func (s *Suite) cached(ctx context.Context, root, build string, workers int, progress Progress) (string, error) {
	key := sha256.Sum256([]byte(build + s.Fingerprint()))
	dir := filepath.Join(root, fmt.Sprintf("suite-%x", key[:10]))
	if isWhole(dir) {
		// A cache that cannot be written still serves.
		_ = os.Chtimes(dir, time.Now(), time.Now())
		return dir, nil
	}

	lock := flock.New(dir+".lock", flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if isWhole(dir) { // Another process made it meanwhile.
		return dir, nil
	}
	dropUnused(root)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if _, err := s.Generate(ctx, dir, workers, progress); err != nil {
		return "", err
	}
	return dir, nil
}

// isWhole also wants the truth, which any other dataset may be without.
func isWhole(dir string) bool {
	d, err := dataset.Open(dir)
	if err != nil {
		return false
	}
	truth, _ := d.Truth(d.Cases[0].ID)
	return truth != nil && len(d.CheckFiles()) == 0
}

// dropUnused keeps the suites of earlier builds from filling the disk.
func dropUnused(root string) {
	entries, _ := os.ReadDir(root)
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && cachedName.MatchString(e.Name()) && time.Since(info.ModTime()) > keepUnused {
			dir := filepath.Join(root, e.Name())
			_ = os.RemoveAll(dir)
			_ = os.Remove(dir + ".lock")
		}
	}
}
