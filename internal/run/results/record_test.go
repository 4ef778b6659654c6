package results

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestOnlyTheAgentsOwnFailuresCountAsRetries(t *testing.T) {
	f := start(t, t.TempDir(), Shard{}, "m", "x")
	for _, status := range []schema.Status{schema.AgentError, schema.ProviderError, schema.TimedOut, schema.Answered} {
		attempt := trial("x", "db")
		attempt.Status = status
		must(t, f.Append(attempt))
	}
	r, err := Load([]string{f.Dir}, false)
	must(t, err)
	if got := r.Trials[0].Retries; got != 2 {
		t.Errorf("%d retries, want 2", got)
	}
}

func TestARunKeepsItsIDWhenItResumes(t *testing.T) {
	id := func(dir string) string {
		r, err := Load([]string{dir}, false)
		must(t, err)
		return r.Runs[0].ID
	}
	dir := finished(t, t.TempDir(), Shard{}, "m", "x")
	first := id(dir)
	resumed := id(finished(t, dir, Shard{}, "m", "x"))
	other := id(finished(t, t.TempDir(), Shard{}, "n", "x"))
	if first == "" || resumed != first || other == first {
		t.Errorf("the id is %q, then %q, and another run's is %q", first, resumed, other)
	}
}
