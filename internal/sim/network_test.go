package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestDelayIsPaidOnEachLeg(t *testing.T) {
	// Jitter adds an eighth on average.
	s := play(pair(schema.Service), onLink(0, Delay, 40))
	near(t, "a call", meanOf(s, 0, "client.request.duration.p50"), 2*0.045+0.001, 0.05)
	near(t, "its server's part", meanOf(s, 1, typical), 0.001, 0.07)
}

func TestLostSegmentsAreSentAgain(t *testing.T) {
	// Each of 200 legs a second is lost 0.1/(1-0.1) times.
	s := play(pair(schema.Service), onLink(0, Loss, 0.1))
	near(t, "retransmits a second", meanOf(s, 0, "retransmits"), 200.0/9, 0.07)
}
