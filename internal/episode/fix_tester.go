package episode

import (
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A FixTester tries the fixes that answers propose for one case. It simulates the case
// when first asked, and each fix once. It is safe for concurrent use.
type FixTester struct {
	truth   *schema.Truth
	running func() (*Case, error)
	// tried maps the actions of a fix to a func() error that gives its verdict.
	tried sync.Map
}

// NewFixTester takes a truth that may be nil.
func NewFixTester(truth *schema.Truth) *FixTester {
	return &FixTester{truth: truth, running: sync.OnceValues(func() (*Case, error) { return Revive(truth) })}
}

// Test returns nil unless there is a fix, and a proven one to hold it against.
func (f *FixTester) Test(actions []string) *schema.FixTest {
	if len(actions) == 0 || f.truth == nil || len(f.truth.Fix) == 0 || len(f.truth.Recipe) == 0 {
		return nil
	}
	c, err := f.running()
	if err != nil {
		return &schema.FixTest{Unknown: true, Why: err.Error()}
	}
	// If the page names no node, this is invalid and does not work.
	restart := Spell(schema.Action{Type: schema.RestartService, Service: c.Frozen().Page.Node})
	result := &schema.FixTest{Works: true, Why: "the system recovered", RestartWorks: f.try(c, []string{restart}) == nil}
	if err := f.try(c, actions); err != nil {
		result.Works, result.Why = false, text.Clip(err.Error(), 500)
	}
	return result
}

func (f *FixTester) try(c *Case, actions []string) error {
	verdict, _ := f.tried.LoadOrStore(strings.Join(actions, "\x00"), sync.OnceValue(func() error { return c.TryFix(actions) }))
	return verdict.(func() error)()
}
