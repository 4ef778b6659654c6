package scenario

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/sim"
)

// The resources that a fault can use up or break.
const (
	CPU     = "cpu"
	Memory  = "memory"
	Disk    = "disk"
	Network = "network"
)

// Resource returns the resource that the kind strikes, or "" if it is none of
// them. It follows from the parameter that the kind changes first.
func (k *Kind) Resource() string {
	switch k.Changes[0].Param {
	case sim.Burn, sim.CPULimit:
		return CPU
	case sim.Leak, sim.BaseMemory, sim.MemoryLimit:
		return Memory
	case sim.DiskUsed, sim.DiskLatency, sim.DiskErrors, sim.DiskBurn:
		return Disk
	case sim.Loss, sim.Delay, sim.Bandwidth, sim.NetBurn, sim.DNSDelay, sim.DNSFailures:
		return Network
	}
	return ""
}

// ResourceOf returns the Resource of the incident that Replay would give.
func ResourceOf(recipe json.RawMessage) (string, error) {
	r, c, err := readRecipe(recipe)
	if err != nil {
		return "", err
	}
	return c.newAttempt(nil, r).resource(), nil
}

func (p *plan) resource() string {
	if len(p.kinds) != 1 {
		return ""
	}
	return p.kinds[0].Resource()
}

// Firing counts the alerts that fire at the last of the frames.
func (mon *Monitor) Firing(frames [][]float64) int {
	var n int
	for _, r := range slices.Concat(mon.paging, mon.warning) {
		if r.firing(frames) {
			n++
		}
	}
	return n
}

// Breaches counts, for each objective of every node, the frames that breach it.
func (mon *Monitor) Breaches(frames [][]float64) []int {
	counts := make([]int, len(mon.objectives))
	for i := range mon.objectives {
		for _, frame := range frames {
			if mon.objectives[i].breached(frame) {
				counts[i]++
			}
		}
	}
	return counts
}

// Violations counts the objectives of every node that none of the frames shows to
// be met. One without data is not met, or cutting off a node's traffic would mend it.
func (mon *Monitor) Violations(frames [][]float64) int {
	var n int
	for _, r := range mon.objectives {
		if !slices.ContainsFunc(frames, func(frame []float64) bool { return !r.breached(frame) && !math.IsNaN(frame[r.columns[0]]) }) {
			n++
		}
	}
	return n
}
