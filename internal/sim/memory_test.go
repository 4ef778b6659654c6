package sim

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestALeakKillsAProcessAtItsLimit(t *testing.T) {
	m := pair(schema.Service)
	p := m.Nodes[1].Params
	p[MaxWorkers], p[BaseMemory], p[MemoryLimit] = 20, 80, 200
	// 102,400 kB are free, and it loses 1000 each second.
	s := play(m, onNode(1, Leak, 1))
	var killed []float64
	for _, line := range s.Logs(1) {
		if strings.Contains(line.Message, "out of memory") {
			killed = append(killed, float64(line.Time)/Second)
		}
	}
	if len(killed) != 1 || says(s, 1, "garbage collection") == 0 {
		t.Fatalf("killed at %v, want once, after long collections", killed)
	}
	near(t, "the second of the kill", killed[0], 102.4, 0.02)
}
