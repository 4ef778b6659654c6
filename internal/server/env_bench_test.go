//go:build unix

package server

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/suite"
)

// BenchmarkTraining has 64 sessions each play a diagnosis over HTTP at the same time, in
// groups of 8 to a case of the default suite: ten queries, each for a signal and a node
// picked at random, and an answer. Resets, scoring and the clients' own work are timed
// too. Ready finds its cases made, as after a model has thought; fresh has them simulated.
func BenchmarkTraining(b *testing.B) {
	const sessions, group, rounds = 64, 8, 10
	signals := []string{"metrics", "logs", "traces", "events", "settings"}
	s, err := suite.New(suite.Recipe{Seed: suite.DefaultSeed})
	must(b, err)
	for _, name := range []string{"ready", "fresh"} {
		b.Run(name, func(b *testing.B) {
			c := start(b, Options{Cases: env.Options{Recipe: s.Recipe}})
			post := func(path, body string, into any) bool {
				r, err := c.try("POST "+path, body)
				if err != nil || r.status != http.StatusOK || json.Unmarshal([]byte(r.body), into) != nil {
					b.Errorf("%s %s: %v %d %.200s", path, body, err, r.status, r.body)
				}
				return !b.Failed()
			}
			var steps atomic.Int64
			rollout := func(seed int, nodes []string, dice *rand.Rand, rounds int) {
				var opened envResetReply
				var result env.Result
				ok := post("/env/reset", fmt.Sprintf(`{"split": "test", "seed": %d, "next_seeds": [%[1]d]}`, seed), &opened)
				for range rounds {
					query := signals[dice.IntN(len(signals))] + " " + nodes[dice.IntN(len(nodes))]
					ok = ok && post("/env/step", envStep(opened.SessionID, query), &result)
				}
				if ok && post("/env/step", envStep(opened.SessionID, `{"root_cause_node": "`+nodes[0]+`"}`), &result) && !result.Done {
					b.Errorf("the answer gave %+v", result)
				}
				steps.Add(int64(rounds) + 1)
			}
			first := 0
			var spent time.Duration
			for b.Loop() {
				b.StopTimer()
				nodes := nodesOf(b, s, first, sessions/group)
				if name == "ready" {
					for i := range nodes {
						rollout(first+i, nodes[i], nil, 0)
						steps.Add(-1)
					}
				}
				b.StartTimer()
				before := processorTime(b)
				var playing sync.WaitGroup
				for i := range sessions {
					dice := rand.New(rand.NewPCG(uint64(first), uint64(i)))
					playing.Go(func() { rollout(first+i/group, nodes[i/group], dice, rounds) })
				}
				playing.Wait()
				spent += processorTime(b) - before
				first += len(nodes)
			}
			b.ReportMetric(float64(steps.Load())/b.Elapsed().Seconds(), "steps/s")
			b.ReportMetric(float64(steps.Load())/spent.Seconds(), "steps/CPU-s")
			b.ReportMetric(liveBytes()/1e6, "MB")
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// nodesOf lists the nodes of n cases.
func nodesOf(b *testing.B, s *suite.Suite, first, n int) [][]string {
	nodes := make([][]string, n)
	for i := range nodes {
		in, err := s.Case(b.Context(), first+i)
		must(b, err)
		for _, node := range in.Bundle.Topology.Nodes {
			nodes[i] = append(nodes[i], node.Name)
		}
	}
	return nodes
}
