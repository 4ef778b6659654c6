package eval_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// blamesTheCache is an agent with one idea.
type blamesTheCache struct{}

func (blamesTheCache) Diagnose(ctx context.Context, _ schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	_, err := s.Supplement(ctx, schema.Query{Signal: schema.Logs, Node: "cache"})
	return schema.Diagnosis{RootCause: "cache"}, err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This runs an agent of your own on a generated suite, adds a metric and writes a report.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	config := eval.NewConfig()
	config.Benchmark.Dataset, config.Run.Output = filepath.Join(dir, "cases"), filepath.Join(dir, "results")
	o := eval.Options{Config: config, Agents: map[string]adapter.Agent{"mine": blamesTheCache{}}}
	check(eval.Generate(ctx, o, eval.Suite{Seed: 1, Scenarios: []string{"cache_crash", "web_worker_crash"}}, config.Benchmark.Dataset))
	results, err := eval.Run(ctx, o)
	check(err)

	asked := metrics.Metric{Name: "asked", Unit: "supplements", LowerIsBetter: true,
		Score: func(t metrics.Trial) (float64, bool) { return float64(t.Record.Supplements), true }}
	scores, err := metrics.ScoreWith(results, asked)
	check(err)
	mine := metrics.Selection{Agent: "mine"}
	fmt.Println("accuracy:", scores.Figure(mine, scores.Headline()).Value)
	fmt.Println("asked:", scores.Figure(mine, asked).Value)

	var page strings.Builder
	check(report.Write(&page, results, report.Options{Format: "markdown", Metrics: []metrics.Metric{asked}}))
	fmt.Println("in the report:", strings.Contains(page.String(), "| asked"))
	// Output:
	// accuracy: 0.5
	// asked: 1
	// in the report: true
}

func ExampleScore() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	config := eval.NewConfig()
	config.Benchmark.Dataset, config.Run.Output = filepath.Join(dir, "cases"), filepath.Join(dir, "results")
	o := eval.Options{Config: config}
	check(eval.Generate(ctx, o, eval.Suite{Seed: 1, Scenarios: []string{"cache_crash"}}, config.Benchmark.Dataset))
	cases, err := os.ReadDir(filepath.Join(config.Benchmark.Dataset, "cases"))
	check(err)
	answers := filepath.Join(dir, "on-call.csv")
	check(os.WriteFile(answers, []byte("case_id,root_cause_node,fix\n"+cases[0].Name()+",cache,restart_service(cache)"), 0o666))
	_, err = eval.Score(ctx, o, answers)
	check(err)

	results, err := eval.Load(config.Run.Output)
	check(err)
	passed, err := report.Check(new(strings.Builder), results, report.Gate{Min: map[string]float64{"accuracy": 1, "fix_works": 1}})
	fmt.Println(passed, err)
	// Output: true <nil>
}
