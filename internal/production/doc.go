// Package production makes the cases of the production suite.
//
// Several things look guilty in each, and the data shows which one is. A case is a
// system with two hours of history and dozens of changes, in which a cause and its
// rivals are drawn from the same fault kinds. It is kept only if forks prove that the
// cause alone fires the page, and if the fixed tests of package ruleout, which see only
// the bundle, clear every rival and no accepted answer.
//
// As in package scenario, a float64 conversion keeps the compiler from fusing a product
// with a sum, so that a seed gives the same case on every processor.
package production

import (
	"embed"

	"github.com/rcabench/rcabench/internal/sim"
)

// Version rises whenever a seed yields something else than it did.
const Version = 1

// Topologies are those that the suite mixes unless told otherwise.
var Topologies = []string{"market", "company"}

// Every case has this much history, in simulated time, in which the calendar runs at pace.
const (
	historyEnds = sim.Warmup + 14*sim.Minute
	pace        = 8
	// always is a calendar time before any case starts.
	always = -4 * sim.Hour
)

//go:embed data
var builtIn embed.FS
