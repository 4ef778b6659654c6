package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestALimitIsTheWholeNodes(t *testing.T) {
	m := pair(schema.Service)
	replicate(m, 2, 0)
	near(t, "the share of 100 a second above 40", meanOf(play(m, onNode(1, RateLimit, 40)), 1, failing), 0.6, 0.03)
}
