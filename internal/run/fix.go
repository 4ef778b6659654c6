package run

import (
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A fixTester tries the fixes that answers propose for one case. It simulates the case
// when first asked, and each fix once. It is safe for concurrent use.
type fixTester struct {
	truth   *schema.Truth
	running func() (*episode.Case, error)
	// tried maps the actions of a fix to a func() error that gives its verdict.
	tried sync.Map
}

func newFixTester(truth *schema.Truth) *fixTester {
	return &fixTester{truth: truth, running: sync.OnceValues(func() (*episode.Case, error) { return episode.Revive(truth) })}
}

// test returns nil unless there is a fix, and a proven one to hold it against.
func (f *fixTester) test(actions []string) *schema.FixTest {
	if len(actions) == 0 || f.truth == nil || len(f.truth.Fix) == 0 || len(f.truth.Recipe) == 0 {
		return nil
	}
	c, err := f.running()
	if err != nil {
		return &schema.FixTest{Unknown: true, Why: err.Error()}
	}
	restart := episode.Spell(schema.Action{Type: schema.RestartService, Service: c.Frozen().Page.Node})
	result := &schema.FixTest{Works: true, Why: "the system recovered", RestartWorks: f.try(c, []string{restart}) == nil}
	if err := f.try(c, actions); err != nil {
		result.Works, result.Why = false, text.Clip(err.Error(), 500)
	}
	return result
}

func (f *fixTester) try(c *episode.Case, actions []string) error {
	verdict, _ := f.tried.LoadOrStore(strings.Join(actions, "\x00"), sync.OnceValue(func() error { return c.TryFix(actions) }))
	return verdict.(func() error)()
}
