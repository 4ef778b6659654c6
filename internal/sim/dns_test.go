package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestLookUpsDelayAndFailCallsBeforeTheyLeave(t *testing.T) {
	slow := play(pair(schema.Service), onNode(0, DNSDelay, 50))
	near(t, "a look-up", meanOf(slow, 0, "dns.lookup.time"), 0.05, 0.05)
	broken := play(pair(schema.Service), onNode(0, DNSFailures, 0.3))
	near(t, "the share that fails", meanOf(broken, 0, failing), 0.3, 0.05)
	near(t, "the share that fails at the callee", meanOf(broken, 1, failing), 0, 0)
}
