package sim

import (
	"slices"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestHarmlessErrorsAreOnlyLogged(t *testing.T) {
	m := pair(schema.Service)
	m.Steady = false
	s := play(m, onNode(1, ErrorLogs, 1))
	errors := slices.DeleteFunc(s.Logs(1), func(l schema.Log) bool { return l.Level != "error" })
	// One kind of line is written four times at most between two scrapes.
	near(t, "the errors logged in eight scrapes", float64(len(errors)), 32, 0.04)
	near(t, "the share that fails", meanOf(s, 1, failing), 0, 0)
}
