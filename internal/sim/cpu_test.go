package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestALimitThrottlesOnlyWhatAsksForMore(t *testing.T) {
	// 100 calls of 1 ms a second take 100 millicores.
	roomy := play(pair(schema.Service), onNode(1, CPULimit, 400))
	near(t, "the use of 400 millicores", meanOf(roomy, 1, "cpu.utilization"), 0.25, 0.05)
	near(t, "the share throttled", meanOf(roomy, 1, "throttled_ratio"), 0, 0)
	tight := play(pair(schema.Service), onNode(1, CPULimit, 50))
	near(t, "the share throttled at 50 millicores", meanOf(tight, 1, "throttled_ratio"), 1, 0.01)
}
