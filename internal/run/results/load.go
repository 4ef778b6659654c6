package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A part is one folder: a whole run, or a shard of one.
type part struct {
	dir string
	*Header
}

// Load reads the runs in dirs as one. A dir is a results folder, or holds some.
// The shards of a run are joined, and must all be there, once each. Runs stand
// side by side, and an agent's name that several use gets its folder added. The
// hop range and the metrics are those of the first run.
//
// Without steps, trials have no Steps, Stderr or Transcript.
func Load(dirs []string, withSteps bool) (*schema.Results, error) {
	runs, err := findRuns(dirs)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if absent := absentShards(run); len(absent) > 0 {
			return nil, missingShard(absent[0], run, slices.Concat(runs...))
		}
	}
	return merge(runs, withSteps)
}

// LoadSteps returns the trials with these keys, whole and in that order, without
// decoding those of any other case. Agents have the names that Load gives them.
func LoadSteps(dirs []string, keys []schema.TrialKey) ([]schema.Trial, error) {
	wanted, digests := map[schema.TrialKey]*schema.Trial{}, map[string]bool{}
	for _, key := range keys {
		wanted[key], digests[key.Digest] = nil, true
	}
	runs, err := findRuns(dirs)
	if err != nil {
		return nil, err
	}
	for i, names := range agentNames(runs) {
		for _, p := range runs[i] {
			grades, err := Grades(p.dir)
			if err != nil {
				return nil, err
			}
			_, err = eachLine(filepath.Join(p.dir, trialsFile), func(line []byte) error {
				if digest := digestOf(line); digest != nil && !digests[string(digest)] {
					return nil
				}
				t, err := decodeTrial(line, true)
				t.CostUSD, t.Grades = p.Cost(t), p.gradesOf(t.TrialKey, grades)
				t.Agent = names[t.Agent]
				if _, is := wanted[t.TrialKey]; is {
					wanted[t.TrialKey] = &t
				}
				return err
			})
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	trials := make([]schema.Trial, len(keys))
	for i, key := range keys {
		if wanted[key] == nil {
			return nil, fmt.Errorf("no trial of %s on the case with digest %s", key.Agent, key.Digest)
		}
		trials[i] = *wanted[key]
	}
	return trials, nil
}

// digestOf returns the digest of a trial as encodeTrial writes it, or nil.
func digestOf(line []byte) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`,"digest":"`))
	digest, _, _ := bytes.Cut(rest, []byte(`"`))
	return digest
}

func findRuns(dirs []string) ([][]part, error) {
	parts, err := findParts(dirs)
	if err != nil {
		return nil, err
	}
	return joinShards(parts)
}

func findParts(dirs []string) ([]part, error) {
	if len(dirs) == 0 {
		return nil, errors.New("no results folder given")
	}
	var parts []part
	var seen []fs.FileInfo
	for _, dir := range dirs {
		found, err := partsIn(dir)
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			info, err := os.Stat(p.dir)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
				return nil, fmt.Errorf("%s is given twice", p.dir)
			}
			parts, seen = append(parts, p), append(seen, info)
		}
	}
	return parts, nil
}

func partsIn(dir string) ([]part, error) {
	const want = "want a folder that rcabench run wrote"
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, want)
	}
	if h, err := ReadHeader(dir); !errors.Is(err, fs.ErrNotExist) {
		return []part{{dir, h}}, err
	}
	var parts []part
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		sub := filepath.Join(dir, e.Name())
		if h, err := ReadHeader(sub); err == nil {
			parts = append(parts, part{sub, h})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("%s %w: it has no %s (%s)", dir, ErrNoResults, headerFile, want)
	}
	return parts, nil
}

// joinShards groups parts into runs.
func joinShards(parts []part) ([][]part, error) {
	var runs [][]part
	for _, p := range parts {
		i := slices.IndexFunc(runs, func(run []part) bool {
			return p.Shard.Count > 1 && run[0].Shard.Count == p.Shard.Count && run[0].Fingerprint.Changes(p.Fingerprint) == nil
		})
		if i < 0 {
			runs = append(runs, []part{p})
		} else {
			runs[i] = append(runs[i], p)
		}
	}
	for _, run := range runs {
		dirs := make([]string, max(1, run[0].Shard.Count))
		for _, p := range run {
			if other := dirs[p.Shard.Index]; other != "" {
				return nil, fmt.Errorf("shard %s is doubled: it is in both %s and %s", p.Shard, other, p.dir)
			}
			dirs[p.Shard.Index] = p.dir
		}
	}
	return runs, nil
}

func absentShards(run []part) (absent []Shard) {
	count := run[0].Shard.Count
	for i := range count {
		if !slices.ContainsFunc(run, func(p part) bool { return p.Shard.Index == i }) {
			absent = append(absent, Shard{i, count})
		}
	}
	return absent
}

func missingShard(s Shard, run, all []part) error {
	msg := fmt.Sprintf("shard %s of the run in %s is missing (%d of %d given)", s, run[0].dir, len(run), s.Count)
	for _, p := range all {
		if p.Shard == s {
			changes := strings.Join(run[0].Fingerprint.Changes(p.Fingerprint), "\n  ")
			return fmt.Errorf("%s; %s is that shard of another run:\n  %s", msg, p.dir, changes)
		}
	}
	return errors.New(msg)
}

func eachTrial(dir string, withSteps bool, visit func(schema.Trial) error) error {
	_, err := eachLine(filepath.Join(dir, trialsFile), func(line []byte) error {
		t, err := decodeTrial(line, withSteps)
		if err != nil {
			return err
		}
		return visit(t)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Trials calls visit with each trial in dir, oldest first and without its steps.
func Trials(dir string, visit func(schema.Trial)) error {
	return eachTrial(dir, false, func(t schema.Trial) error { visit(t); return nil })
}

// Cases calls visit with each case in dir.
func Cases(dir string, visit func(schema.CaseRecord)) error {
	_, err := eachLine(filepath.Join(dir, casesFile), func(line []byte) error {
		var c schema.CaseRecord
		if err := json.Unmarshal(line, &c); err != nil {
			return err
		}
		visit(c)
		return nil
	})
	return err
}
