//go:build unix

package server

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

const sessions, rolloutsOfACase = 64, 8

// BenchmarkTraining has 64 sessions each play a diagnosis over HTTP at the same time, in
// groups of 8 to a case: ten queries, each for a signal and a node picked at random, and
// an answer. Resets, scoring and the clients' own work are timed too. Ready finds its
// cases made, as after a model has thought, though not yet queried; fresh has them simulated.
func BenchmarkTraining(b *testing.B) {
	const cases = sessions / rolloutsOfACase
	for _, name := range suite.Names {
		b.Run("ready/"+name, func(b *testing.B) {
			s, err := suite.New(suite.Recipe{Suite: name, Seed: suite.DefaultSeed, Count: 2 * cases})
			must(b, err)
			dir := filepath.Join(b.TempDir(), name)
			_, err = s.Generate(b.Context(), dir, runtime.GOMAXPROCS(0), func(int, int) {})
			must(b, err)
			data, err := dataset.Open(dir)
			must(b, err)
			// Each pass over a dataset is in another disguise, so it shares no answers with the last.
			t := trainer{b: b, c: start(b, Options{Cases: env.Options{Dataset: dir}}), split: env.All}
			t.measure(func(seed int) schema.Topology {
				bundle, err := data.Bundle(data.Cases[seed%len(data.Cases)].ID)
				must(b, err)
				t.rollout(seed, bundle.Topology, nil, 0)
				return bundle.Topology
			})
		})
	}
	b.Run("fresh/"+suite.Classic, func(b *testing.B) {
		s, err := suite.New(suite.Recipe{Seed: suite.DefaultSeed})
		must(b, err)
		t := trainer{b: b, c: start(b, Options{Cases: env.Options{Recipe: s.Recipe}}), split: env.Test}
		t.measure(func(seed int) schema.Topology {
			in, err := s.Case(b.Context(), seed)
			must(b, err)
			return in.Bundle.Topology
		})
	})
}

type trainer struct {
	b     *testing.B
	c     *client
	split string
}

// measure calls prepare, which is not timed, before each case is played.
func (t trainer) measure(prepare func(seed int) schema.Topology) {
	const rounds = 10
	b := t.b
	var spent time.Duration
	for first := 0; b.Loop(); first += sessions / rolloutsOfACase {
		b.StopTimer()
		var topologies [sessions / rolloutsOfACase]schema.Topology
		for i := range topologies {
			topologies[i] = prepare(first + i)
		}
		b.StartTimer()
		before := processorTime(b)
		var playing sync.WaitGroup
		for i := range sessions {
			dice := rand.New(rand.NewPCG(uint64(first), uint64(i)))
			playing.Go(func() { t.rollout(first+i/rolloutsOfACase, topologies[i/rolloutsOfACase], dice, rounds) })
		}
		playing.Wait()
		spent += processorTime(b) - before
	}
	steps := float64(b.N * sessions * (rounds + 1))
	b.ReportMetric(steps/b.Elapsed().Seconds(), "steps/s")
	b.ReportMetric(steps/spent.Seconds(), "steps/CPU-s")
	b.ReportMetric(liveBytes()/1e6, "MB")
}

func (t trainer) rollout(seed int, topology schema.Topology, dice *rand.Rand, rounds int) {
	signals := []string{"metrics", "logs", "traces", "events", "settings"}
	nodes := topology.Nodes
	var opened envResetReply
	var result env.Result
	ok := t.post("/env/reset", fmt.Sprintf(`{"split": %q, "seed": %d, "next_seeds": [%[2]d]}`, t.split, seed), &opened)
	for range rounds {
		query := signals[dice.IntN(len(signals))] + " " + nodes[dice.IntN(len(nodes))].Name
		ok = ok && t.post("/env/step", envStep(opened.SessionID, query), &result)
	}
	if ok && t.post("/env/step", envStep(opened.SessionID, `{"root_cause_node": "`+nodes[0].Name+`"}`), &result) && !result.Done {
		t.b.Errorf("the answer gave %+v", result)
	}
}

func (t trainer) post(path, body string, into any) bool {
	r, err := t.c.try("POST "+path, body)
	if err != nil || r.status != http.StatusOK || json.Unmarshal([]byte(r.body), into) != nil {
		t.b.Errorf("%s %s: %v %d %.200s", path, body, err, r.status, r.body)
	}
	return !t.b.Failed()
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
