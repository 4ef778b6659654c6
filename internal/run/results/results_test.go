package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// start opens dir as a run of the agent "a" on the named cases.
func start(t testing.TB, dir string, shard Shard, model string, digests ...string) *Folder {
	t.Helper()
	f, err := Lock(dir)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	h := Header{
		Agents: []schema.AgentRecord{{Name: "a"}}, Conditions: []schema.Condition{{}}, Repeats: 1,
		Cases: len(digests), Shard: shard, Fingerprint: Fingerprint{"model": model},
	}
	must(t, f.Start(h, func(yield func(schema.CaseRecord, error) bool) {
		for _, d := range digests {
			yield(schema.CaseRecord{ID: d, Digest: d}, nil)
		}
	}))
	return f
}

func trial(digest, answer string) schema.Trial {
	return schema.Trial{
		TrialKey: schema.TrialKey{Mode: schema.Diagnose, Agent: "a", Digest: digest},
		Status:   schema.Answered,
		Answer:   &schema.Diagnosis{RootCause: answer, Transcript: "thinking"},
		Steps:    []schema.Step{{Request: json.RawMessage(`{"signal":"logs"}`), Reply: "none\n"}},
		Stderr:   "warning",
	}
}

func finished(t *testing.T, dir string, shard Shard, model string, digests ...string) string {
	f := start(t, dir, shard, model, digests...)
	for _, d := range digests {
		must(t, f.Append(trial(d, "db")))
	}
	must(t, f.Close())
	return dir
}

func TestLastLineWinsWithAndWithoutSteps(t *testing.T) {
	f := start(t, t.TempDir(), Shard{}, "m", "x")
	want := trial("x", `tricky,"steps":[`)
	must(t, f.Append(trial("x", "first")))
	must(t, f.Append(want))
	for _, withSteps := range []bool{true, false} {
		if !withSteps {
			want.Steps, want.Stderr, want.Answer.Transcript = nil, "", ""
		}
		got, err := Load([]string{f.Dir}, withSteps)
		must(t, err)
		if !reflect.DeepEqual(got.Trials, []schema.Trial{want}) {
			t.Errorf("withSteps=%v: got %+v, want %+v", withSteps, got.Trials, want)
		}
	}
}

func TestAFileCutAnywhereResumes(t *testing.T) {
	dir := finished(t, t.TempDir(), Shard{}, "m", "x", "y")
	path := filepath.Join(dir, trialsFile)
	whole, err := os.ReadFile(path)
	must(t, err)
	for _, lost := range []int{1, 2, 50, len(whole)/2 - 1} {
		must(t, os.WriteFile(path, whole[:len(whole)-lost], 0o666))
		got, err := Load([]string{dir}, true)
		must(t, err)
		if len(got.Trials) != 1 || got.Agents[0].Planned != 2 {
			t.Fatalf("%d bytes lost: %d trials of %d, want 1 of 2", lost, len(got.Trials), got.Agents[0].Planned)
		}
		f := start(t, dir, Shard{}, "m", "x", "y")
		must(t, f.Append(trial("y", "db")))
		must(t, f.Close())
		if again, _ := os.ReadFile(path); string(again) != string(whole) {
			t.Errorf("%d bytes lost: resumed to\n%s", lost, again)
		}
	}
}

// fullDisk takes half of a write.
type fullDisk struct{ file }

func (d fullDisk) WriteAt(p []byte, at int64) (int, error) {
	n, _ := d.file.WriteAt(p[:len(p)/2], at)
	return n, syscall.ENOSPC
}

func TestAFullDiskLosesNoFinishedTrial(t *testing.T) {
	f := start(t, t.TempDir(), Shard{}, "m", "x", "y", "z")
	must(t, f.Append(trial("x", "db")))
	disk := f.trials
	f.trials = fullDisk{disk}
	if err := f.Append(trial("y", strings.Repeat("long", 999))); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v, want ENOSPC", err)
	}
	f.trials = disk
	must(t, f.Append(trial("z", "db")))
	got, err := Load([]string{f.Dir}, true)
	must(t, err)
	if len(got.Trials) != 2 || got.Trials[0].Digest != "x" || got.Trials[1].Digest != "z" {
		t.Errorf("got %+v, want x and z", got.Trials)
	}
}

// brokenDisk takes writes, and fails when it is waited for.
type brokenDisk struct{ file }

func (brokenDisk) Sync() error { return syscall.EIO }

func TestAVerdictAndTheEndOfARunWaitForTheDisk(t *testing.T) {
	f := start(t, t.TempDir(), Shard{}, "m", "x")
	f.trials = brokenDisk{f.trials}
	must(t, f.Append(trial("x", "db")))
	if err := f.MarkSequential(true); !errors.Is(err, syscall.EIO) {
		t.Errorf("stopping early: got %v, want EIO", err)
	}
	if err := f.Close(); !errors.Is(err, syscall.EIO) {
		t.Errorf("closing: got %v, want EIO", err)
	}
}

func TestTwoRunsCannotShareAFolder(t *testing.T) {
	_, err := Lock(start(t, t.TempDir(), Shard{}, "m", "x").Dir)
	wantError(t, err, "another run is writing")
}

func TestShards(t *testing.T) {
	parent := t.TempDir()
	zero := finished(t, filepath.Join(parent, "0"), Shard{0, 2}, "m", "z", "x")
	one := finished(t, filepath.Join(parent, "1"), Shard{1, 2}, "m", "y")
	want, err := Load([]string{finished(t, t.TempDir(), Shard{}, "m", "x", "y", "z")}, true)
	must(t, err)
	for _, dirs := range [][]string{{one, zero}, {parent}} {
		got, err := Load(dirs, true)
		must(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v, want %+v", dirs, got, want)
		}
	}
	for want, dirs := range map[string][]string{
		"shard 1/2 of the run in " + zero + " is missing": {zero},
		"shard 1/2 is doubled":                            {zero, one, finished(t, t.TempDir(), Shard{1, 2}, "m", "y")},
		"is given twice":                                  {parent, one},
		"model: was m, now other":                         {zero, finished(t, t.TempDir(), Shard{1, 2}, "other", "y")},
		"case x is doubled":                               {zero, finished(t, t.TempDir(), Shard{1, 2}, "m", "x")},
		"holds no results":                                {t.TempDir()},
	} {
		_, err := Load(dirs, false)
		wantError(t, err, want)
	}
}

func TestRunsOfOneAgentStayApart(t *testing.T) {
	t.Chdir(t.TempDir())
	got, err := Load([]string{finished(t, "old", Shard{}, "m", "x"), finished(t, "new", Shard{}, "m", "x", "y")}, false)
	must(t, err)
	want := []schema.AgentRecord{{Name: "a (old)", Planned: 1}, {Name: "a (new)", Planned: 2}}
	if !reflect.DeepEqual(got.Agents, want) || len(got.Cases) != 2 || len(got.Trials) != 3 {
		t.Errorf("got %+v", got)
	}
	one := trial("y", "db")
	one.Agent = "a (new)"
	whole, err := LoadSteps([]string{"old", "new"}, []schema.TrialKey{one.TrialKey})
	if err != nil || !reflect.DeepEqual(whole, []schema.Trial{one}) {
		t.Errorf("got %+v, %v, want %+v", whole, err, one)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{headerFile, `"format": 1`, `"format": 2`, "format 2 is newer"},
		{headerFile, `"repeats": 1`, `"repeats": 0`, "does not describe a run"},
		{headerFile, `"cases": 2`, `"cases": 3`, "has 2 cases of 3"},
		{trialsFile, `"digest":"y"`, `"digest":y`, "trials.jsonl:2: damaged line"},
		{trialsFile, `"digest":"y"`, `"digest":"q"`, "does not plan"},
		{trialsFile, `answered`, `great`, `unknown status "great"`},
	} {
		dir := finished(t, t.TempDir(), Shard{}, "m", "x", "y")
		data, err := os.ReadFile(filepath.Join(dir, c.file))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, c.file), []byte(strings.Replace(string(data), c.old, c.new, 1)), 0o666))
		_, err = Load([]string{dir}, false)
		wantError(t, err, c.want)
	}
}

func TestParseShard(t *testing.T) {
	for text, want := range map[string]Shard{"": {}, "1/4": {1, 4}, "0/4": {0, 4}, "4/4": {0, 4}} {
		if got, err := ParseShard(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"5/4", "1", "-1/4", "0/0", "a/b"} {
		_, err := ParseShard(text)
		wantError(t, err, "want I/N")
	}
}

// BenchmarkLoad reads 100,000 trials with 4 KB of steps each.
func BenchmarkLoad(b *testing.B) {
	var digests []string
	var lines []byte
	for i := range 100_000 {
		digests = append(digests, fmt.Sprintf("%064x", i*7919%100_003))
		t := trial(digests[i], "payment-db")
		t.Answer.Chain = []schema.ChainStep{{Node: "gateway", Text: "errors rose"}, {Node: "payment", Text: "its calls are slow"}}
		t.Steps[0].Reply = strings.Repeat("log line\n", 400)
		line, err := encodeTrial(t)
		must(b, err)
		lines = append(lines, line...)
	}
	dir := start(b, b.TempDir(), Shard{}, "m", digests...).Dir
	must(b, os.WriteFile(filepath.Join(dir, trialsFile), lines, 0o666))
	for b.Loop() {
		_, err := Load([]string{dir}, false)
		must(b, err)
	}
}
