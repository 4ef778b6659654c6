package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAnOpenBreakerSparesTheCallee(t *testing.T) {
	// It opens on the 13th failure of a batch of 25, and rests for 5 seconds.
	s := play(pair(schema.Service), onNode(0, BreakerThreshold, 50), onNode(1, Errors, 1))
	near(t, "the calls that get through", meanOf(s, 1, served), 13/5.13, 0.1)
	if says(s, 0, "circuit breaker opened for s1") == 0 {
		t.Error("the caller does not say that it opened")
	}
}

func TestABreakerStaysClosedBelowItsThreshold(t *testing.T) {
	s := play(pair(schema.Service), onNode(0, BreakerThreshold, 80), onNode(1, Errors, 0.1))
	near(t, "the share that fails", meanOf(s, 0, failing), 0.1, 0.1)
}
