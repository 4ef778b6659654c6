package text

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// Condition spells how far a case was degraded: "clean", or "noise 0.1, missing 0.05".
func Condition(c schema.Condition) string {
	var parts []string
	if c.NoiseLevel != 0 {
		parts = append(parts, fmt.Sprint("noise ", c.NoiseLevel))
	}
	if c.MissingRatio != 0 {
		parts = append(parts, fmt.Sprint("missing ", c.MissingRatio))
	}
	return cmp.Or(strings.Join(parts, ", "), "clean")
}
