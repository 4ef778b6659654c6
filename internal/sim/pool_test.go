package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAFullPoolQueuesCallsAndThenRefusesThem(t *testing.T) {
	half := play(pair(schema.Service), onNode(1, MaxWorkers, 40), onNode(1, Held, 20))
	near(t, "the share of workers in use", meanOf(half, 1, "workers.utilization"), 0.5, 0.03)
	near(t, "the share that fails", meanOf(half, 1, failing), 0, 0)

	full := play(pair(schema.Service), onNode(1, MaxWorkers, 20), onNode(1, Held, 20))
	near(t, "the share that fails with none free", meanOf(full, 1, failing), 1, 0)
	if says(full, 1, "request queue is full") == 0 || says(full, 1, "timed out waiting for a worker") == 0 {
		t.Error("want calls that were refused, and calls that waited in vain")
	}
}
