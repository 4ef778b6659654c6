package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func says(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%v\ndoes not say %q", got, want)
		}
	}
}

func editManifest(t *testing.T, dir string, edit func(*manifest)) {
	t.Helper()
	m, err := readManifest(dir)
	must(t, err)
	edit(m)
	data, err := json.Marshal(m)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, manifestFile), data, 0o666))
}

// forge replaces a file and its checksum, as another writer of the format would.
func forge(t *testing.T, dir, name string, data []byte) *Dataset {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	editManifest(t, dir, func(m *manifest) { m.Files[name] = checksum(data) })
	d, err := Open(dir)
	must(t, err)
	return d
}

func TestDamagedOrMissingFileIsNamed(t *testing.T) {
	dir, entries := writeSamples(t, 1)
	d, err := Open(dir)
	must(t, err)
	for _, name := range append(casePaths(entries[0].ID, 1), truthPath(entries[0].ID)) {
		path := filepath.Join(dir, name)
		good, err := os.ReadFile(path)
		must(t, err)
		bad := slices.Clone(good)
		bad[len(bad)/2] ^= 1
		check := func(want string) {
			_, _, err := d.CheckCase(entries[0])
			says(t, err, path+want)
			says(t, d.CheckFiles(), path+want)
		}
		must(t, os.WriteFile(path, bad, 0o666))
		check(": damaged")
		must(t, os.Remove(path))
		check(": missing")
		must(t, os.WriteFile(path, good, 0o666))
	}
	must(t, os.WriteFile(filepath.Join(dir, casesDir, "answers.txt"), nil, 0o666))
	must(t, os.WriteFile(filepath.Join(dir, casesDir, ".DS_Store"), nil, 0o666))
	if problems := d.CheckFiles(); len(problems) != 1 {
		t.Errorf("want one stray file, got %v", problems)
	}
}

func TestValidFilesOfTheWrongContent(t *testing.T) {
	other, _ := testenv.Sample(1)
	logs, err := writeTable(schema.Tables(1)[2], 1, &other.Telemetry)
	must(t, err)
	for want, file := range map[string]struct {
		path func(id string) string
		data []byte
	}{
		"its rows do not give the digest":       {func(id string) string { return casePath(id, "logs.parquet") }, logs},
		"traces.parquet: has 6 columns":         {func(id string) string { return casePath(id, "traces.parquet") }, logs},
		`a root cause names "ghost"`:            {truthPath, []byte(`{"root_causes": [{"node": "ghost"}]}`)},
		"the chain leads from no root cause to": {truthPath, []byte(`{"root_causes": [{"node": "cart"}], "chain": [{"from": "payment", "to": "gateway"}]}`)},
		"has no root_causes":                    {truthPath, []byte(`{"root_cause": "cart"}`)},
	} {
		dir, entries := writeSamples(t, 1)
		_, _, err := forge(t, dir, file.path(entries[0].ID), file.data).CheckCase(entries[0])
		says(t, err, entries[0].ID, want)
	}
}

func TestManifestCannotLeaveItsDataset(t *testing.T) {
	for want, edit := range map[string]func(*manifest){
		"malformed id":          func(m *manifest) { m.Cases[0].ID = "../../outside" },
		"no file of a case":     func(m *manifest) { m.Files["../outside"] = checksum(nil) },
		"is repeated":           func(m *manifest) { m.Cases = append(m.Cases, m.Cases[0]) },
		"no checksum for":       func(m *manifest) { delete(m.Files, casePath(m.Cases[0].ID, caseFile)) },
		"noise level 2 is out":  func(m *manifest) { m.Frozen.NoiseLevel = 2 },
		"version 99 is newer t": func(m *manifest) { m.FormatVersion = 99 },
	} {
		dir, _ := writeSamples(t, 1)
		editManifest(t, dir, edit)
		_, err := Open(dir)
		says(t, err, manifestFile, want)
	}

	dir, entries := writeSamples(t, 1)
	inside, outside := filepath.Join(dir, casePath(entries[0].ID, caseFile)), filepath.Join(dir, "..", caseFile)
	must(t, os.Rename(inside, outside))
	if err := os.Symlink(outside, inside); err != nil {
		t.Skip(err)
	}
	d, err := Open(dir)
	must(t, err)
	_, err = d.Case(entries[0].ID)
	says(t, err, "escapes")
	_, err = d.Case("../..")
	says(t, err, "has no case")
}

func TestOnlyTheNamedTablesAreOpened(t *testing.T) {
	dir, entries := writeSamples(t, 1)
	must(t, os.Remove(filepath.Join(dir, casePath(entries[0].ID, "traces.parquet"))))
	d, err := Open(dir)
	must(t, err)
	b, err := d.Bundle(entries[0].ID, schema.Metrics)
	must(t, err)
	want, _ := testenv.Sample(0)
	guessMeanings(want.Metrics)
	if !reflect.DeepEqual(b.Telemetry, schema.Telemetry{Metrics: want.Metrics}) {
		t.Error("want the metrics, and nothing else")
	}
}

func TestWithheldTruth(t *testing.T) {
	dir, entries := writeSamples(t, 1)
	must(t, os.RemoveAll(filepath.Join(dir, truthDir)))
	d, err := Open(dir)
	must(t, err)
	if b, truth, err := d.CheckCase(entries[0]); b == nil || truth != nil || errors.Join(append(d.CheckFiles(), err)...) != nil {
		t.Errorf("got truth %v, and %v, %v", truth, err, d.CheckFiles())
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	dir, entries := writeSamples(t, 1)
	must(t, os.Truncate(filepath.Join(dir, casePath(entries[0].ID, "logs.parquet")), maxBytes+1))
	d, err := Open(dir)
	must(t, err)
	_, err = d.Bundle(entries[0].ID)
	says(t, err, "logs.parquet: larger than the limit")
}

// A checksum stops accidents. These reach the decoder, as a forged file would.
func TestDecoderSurvivesAnyDamagedByte(t *testing.T) {
	b, _ := sampleOfFormat2(0)
	rng, refused := rand.New(rand.NewPCG(1, 2)), 0
	for _, table := range schema.Tables(2) {
		good, err := writeTable(table, 2, &b.Telemetry)
		must(t, err)
		for range 300 {
			bad := slices.Clone(good)
			bad[rng.IntN(len(bad))] = byte(rng.Uint32())
			if readTable(table, bad, new(schema.Telemetry)) != nil {
				refused++
			}
		}
	}
	if refused < 300 {
		t.Errorf("only %d damaged files were refused", refused)
	}
}

func FuzzManifest(f *testing.F) {
	dir, _ := writeSamples(f, 1)
	seed, err := os.ReadFile(filepath.Join(dir, manifestFile))
	must(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := new(manifest); m.decode(data) == nil {
			for name := range m.Files {
				if !filepath.IsLocal(name) {
					t.Errorf("%q was accepted", name)
				}
			}
		}
	})
}

func FuzzParquet(f *testing.F) {
	b, _ := sampleOfFormat2(0)
	tables := schema.Tables(2)
	b.Metrics, b.Traces, b.Logs = b.Metrics[:2], b.Traces[:3], b.Logs[:3]
	for i, table := range tables {
		seed, err := writeTable(table, 2, &b.Telemetry)
		must(f, err)
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte) {
		var got schema.Telemetry
		if readTable(tables[int(i)%len(tables)], data, &got) == nil && len(got.Traces)+len(got.Logs) > maxRows {
			t.Error("read past the limit")
		}
	})
}
