package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func balanced() *Model {
	m := pair(schema.Service)
	m.Nodes[0].Kind = schema.Balancer
	replicate(m, 2, 0)
	return m
}

func TestTheFirstBackendGetsItsWeight(t *testing.T) {
	firstFails := Change{Target: Target{OnInstance, 1}, Param: Errors, Value: million}
	s := play(balanced(), onNode(0, PrimaryWeight, 80), firstFails)
	near(t, "the share that fails", meanOf(s, 0, failing), 0.8, 0.02)
}

func TestABackendThatIsDownGetsNoCalls(t *testing.T) {
	s := play(balanced(), Change{Target: Target{OnInstance, 1}, Param: Down, Value: 1})
	near(t, "the share that fails", meanOf(s, 0, failing), 0, 0)
	near(t, "the healthy backends", meanOf(s, 0, "backends.healthy"), 1, 0)
}
