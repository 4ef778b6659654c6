// Package scenario turns a topology and a fault kind into an incident whose truth
// is proven.
//
// It never writes a symptom. It changes parameters of a running system, runs the
// same traffic in a twin without them, and reads the truth off the difference.
//
// A seed must give the same case on every processor. So wherever a product of
// floats is added to something, a float64 conversion keeps the compiler from
// fusing the two.
package scenario

import "embed"

// Version rises whenever a seed yields something else than it did.
const Version = 1

// The values of a truth's type and difficulty.
var (
	Types  = []string{"microservice", "container", "network", "storage"}
	Levels = []string{Easy, Medium, Hard}
)

// The suites.
const (
	Classic    = "classic"
	Production = "production"
)

// The levels.
const (
	Easy   = "easy"
	Medium = "medium"
	Hard   = "hard"
)

//go:embed data
var builtIn embed.FS

// maxFileBytes limits a topology or a catalogue.
const maxFileBytes = 4 << 20
