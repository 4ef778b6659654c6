package main

import (
	"bytes"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func writeSamples(dir string, n int, frozen schema.Condition) error {
	w, err := dataset.Create(dir, dataset.Info{Source: "sample", Frozen: frozen})
	if err != nil {
		return err
	}
	defer w.Abort()
	for i := range n {
		if _, err := w.Add(testenv.Sample(i)); err != nil {
			return err
		}
	}
	return w.Commit()
}

// TestRunScripts runs testdata/run/*.txtar, each beside a dataset of eight sample
// cases named "data", whose ids are $CASE0 to $CASE7.
func TestRunScripts(t *testing.T) {
	runScripts(t, "run", func(env *testscript.Env) error {
		if err := writeSamples(filepath.Join(env.WorkDir, "frozen"), 1, schema.Condition{NoiseLevel: 0.2}); err != nil {
			return err
		}
		if err := writeSamples(filepath.Join(env.WorkDir, "data"), 8, schema.Condition{}); err != nil {
			return err
		}
		d, err := dataset.Open(filepath.Join(env.WorkDir, "data"))
		if err != nil {
			return err
		}
		for _, e := range d.Cases {
			for i := range 8 {
				if b, _ := testenv.Sample(i); dataset.Digest(b) == e.Digest {
					env.Setenv(fmt.Sprint("CASE", i), e.ID)
				}
			}
		}
		return nil
	})
}

// A guesser's answer and tokens depend on every time and id that it is shown, so
// two runs agree only if they presented each trial alike.
type guesser struct{ onTrial atomic.Pointer[func()] }

func (g *guesser) Diagnose(ctx context.Context, obs schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	if f := g.onTrial.Load(); f != nil {
		(*f)()
	}
	reply, err := s.Supplement(ctx, schema.Query{Signal: schema.Traces, Node: "checkout"})
	h := fnv.New32a()
	fmt.Fprint(h, obs.Text, obs.Page.Time, reply)
	s.ReportUsage(schema.Usage{InputTokens: int64(h.Sum32() % 1000), OutputTokens: 1})
	return schema.Diagnosis{RootCause: obs.Topology.Nodes[h.Sum32()%6].Name}, err
}

// A longRun has 12 cases × 2 conditions × 3 repeats for each of three agents.
type longRun struct {
	*testing.T
	guesser
	dir, url string
}

func newLongRun(t *testing.T) *longRun {
	t.Parallel()
	r := &longRun{T: t, dir: t.TempDir()}
	server := httptest.NewServer(adapter.Handler(&r.guesser))
	t.Cleanup(server.Close)
	r.url = server.URL
	if err := writeSamples(filepath.Join(r.dir, "data"), 12, schema.Condition{}); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *longRun) command(args ...string) *exec.Cmd {
	cmd := exec.Command("rcabench", append([]string{"run", "--dataset", "data", "--adapter", r.url, "--adapter", "random,baro",
		"--noise-level", "0.3", "--missing-data-ratio", "0.2", "--repeats", "3"}, args...)...)
	cmd.Dir = r.dir
	return cmd
}

func (r *longRun) finish(args ...string) string {
	r.Helper()
	out, err := r.command(args...).CombinedOutput()
	if err != nil {
		r.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// wantPlain compares all that a folder records, but the times, with a plain run.
func (r *longRun) wantPlain(folder string) {
	r.Helper()
	r.finish("--output", "plain", "--concurrency", "1")
	var loaded [2]*schema.Results
	for i, name := range []string{"plain", folder} {
		got, err := results.Load([]string{filepath.Join(r.dir, name)}, true)
		if err != nil {
			r.Fatal(err)
		}
		for j, t := range got.Trials {
			if got.Trials[j].Seconds = 0; t.Status != schema.Answered {
				r.Fatalf("%s: %s: %s", name, t.Status, t.Error)
			}
		}
		got.Command, got.Runs, loaded[i] = "", nil, got
	}
	if len(loaded[0].Trials) != 216 || !reflect.DeepEqual(loaded[0], loaded[1]) {
		r.Errorf("%s differs from a plain run: %d trials and %d, want the same 216", folder, len(loaded[1].Trials), len(loaded[0].Trials))
	}
}

// signal starts the run, and signals it a delay after the agent is given its nth
// trial, or after the start if n is 0. The agent holds every later trial, so the
// run cannot end first.
func (r *longRun) signal(sig os.Signal, n int32, delay time.Duration, args ...string) (exit int, stderr string) {
	reached, ended := make(chan struct{}), make(chan struct{})
	var calls atomic.Int32
	r.onTrial.Store(new(func() {
		if call := calls.Add(1); call == n {
			close(reached)
		} else if call > n {
			<-ended
		}
	}))
	defer r.onTrial.Store(nil)
	var out bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &out
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	go func() { _ = cmd.Wait(); close(ended) }()
	if n > 0 {
		select {
		case <-reached:
		case <-ended:
		}
	}
	time.Sleep(delay)
	if err := cmd.Process.Signal(sig); err != nil {
		<-ended
		r.Fatalf("the run ended by itself: %v\n%s", err, &out)
	}
	<-ended
	return cmd.ProcessState.ExitCode(), out.String()
}

func TestARunKilledTwentyTimesEqualsAPlainOne(t *testing.T) {
	r := newLongRun(t)
	rng := rand.New(rand.NewPCG(20, 1))
	for kill := range 20 {
		n, delay := rng.Int32N(4), time.Duration(rng.IntN(8000))*time.Microsecond
		if kill < 4 {
			n = 0
		}
		if n == 0 {
			delay *= 8 // somewhere in starting up
		}
		r.signal(os.Kill, n, delay, "--output", "killed")
	}
	if out := r.finish("--output", "killed"); !strings.Contains(out, "Resuming") {
		t.Errorf("the last run did not resume:\n%s", out)
	}
	r.wantPlain("killed")
	if data, _ := os.ReadFile(filepath.Join(r.dir, "killed", "trials.jsonl")); bytes.Count(data, []byte("\n")) != 216 {
		t.Errorf("%d trials were recorded, want each of 216 once", bytes.Count(data, []byte("\n")))
	}
}

func TestFourShardsEqualAPlainRun(t *testing.T) {
	r := newLongRun(t)
	for i := 1; i <= 4; i++ {
		r.finish("--shard", fmt.Sprint(i, "/4"), "--output", fmt.Sprint("shards/", i))
	}
	r.wantPlain("shards")
}

func TestCtrlCStopsCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot send Ctrl-C to another")
	}
	r := newLongRun(t)
	exit, stderr := r.signal(os.Interrupt, 20, 0, "--output", "stopped")
	if exit != 2 || !strings.Contains(stderr, "interrupted") || !strings.Contains(stderr, "of 216 trials are finished") {
		t.Errorf("exit code %d and\n%s", exit, stderr)
	}
	r.finish("--output", "stopped")
	r.wantPlain("stopped")
}
