package scenario

import (
	"encoding/json"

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
	if len(k.Changes) == 0 {
		return ""
	}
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
