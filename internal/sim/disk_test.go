package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestADiskDelaysAndLimitsOperations(t *testing.T) {
	slow := play(pair(schema.Database), onNode(1, DiskLatency, 30))
	near(t, "a query", meanOf(slow, 1, typical), 0.031, 0.07)
	limited := play(pair(schema.Database), onNode(1, IOPSLimit, 50), onNode(1, PoolSize, 10))
	near(t, "queries that succeed", meanOf(limited, 1, served)*(1-meanOf(limited, 1, failing)), 50, 0.05)
}
