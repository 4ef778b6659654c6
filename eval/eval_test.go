package eval_test

import (
	"context"
	"testing"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/eval"
	"github.com/rcabench/rcabench/schema"
)

type blames string

func (node blames) Diagnose(context.Context, schema.Observation, adapter.Session) (schema.Diagnosis, error) {
	return schema.Diagnosis{RootCause: string(node)}, nil
}

func TestAnotherValueUnderTheSameNameIsAnotherAgent(t *testing.T) {
	t.Chdir(t.TempDir())
	o := eval.Options{Config: eval.NewConfig()}
	o.Config.Benchmark.Dataset = "cases"
	if err := eval.Generate(t.Context(), o, eval.Suite{Scenarios: []string{"cache_crash"}}, "cases"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		agent, want blames
		resume      bool
	}{{"cache", "cache", false}, {"database", "database", false}, {"web_server", "database", true}} {
		o.Agents, o.Resume = map[string]adapter.Agent{"mine": c.agent}, c.resume
		r, err := eval.Run(t.Context(), o)
		if err != nil || len(r.Trials) != 1 || r.Trials[0].Answer.RootCause != string(c.want) {
			t.Fatalf("%+v: got %+v, %v", c, r, err)
		}
	}
}
