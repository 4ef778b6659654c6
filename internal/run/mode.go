package run

import (
	"context"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

// modes has the implementation of each mode. The rest of a run knows none by name.
var modes = map[schema.Mode]mode{
	schema.Diagnose:  diagnosing{},
	schema.Remediate: episodes{schema.Remediate},
	schema.Triage:    triaging{episodes{schema.Triage}},
}

// A mode is one sort of task that a trial can set.
type mode interface {
	// narrow keeps a suite that is to be generated to the cases that the mode can use.
	narrow(suite.Recipe) (suite.Recipe, error)
	// admit returns why a case cannot be played. A leftOut error drops only that case.
	admit(*schema.Truth) error
	// describe adds to an agent's record the settings that apply in the mode, and
	// returns them as the fingerprint has them.
	describe(config.Agent, *schema.AgentRecord) string
	// stage does no work until a scene is asked for.
	stage(stagedCase) stage
}

// leftOut says why a case has no place in a mode, though others of its dataset may.
type leftOut struct{ error }

// A stagedCase is one case of a run, and what its trials need of it.
type stagedCase struct {
	dataset.Entry
	data       *dataset.Dataset
	truth      *schema.Truth
	conditions []schema.Condition
	repeats    int
	// metricsOnly is set if no agent reads another table.
	metricsOnly bool
}

// A stage makes the scenes of one case, which share what they can. It is safe for
// concurrent use.
type stage interface {
	scene(c schema.Condition, repeat int) (scene, error)
}

// A scene is a case as one condition and repeat present it to every agent. It is safe
// for concurrent use.
type scene interface {
	topology() schema.Topology
	// play sets the task through the sitting, and fills in the sitting's trial but for
	// its status. It returns nil if the agent saw the task through.
	play(context.Context, *sitting) error
}
