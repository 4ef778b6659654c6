// Package noise degrades a bundle as production degrades telemetry.
//
// Each piece of damage is drawn from the case's digest and from what it hits,
// never from the level. The level only says how much of it applies, so what is
// damaged at 0.1 is damaged at 0.3 too, and a score that falls between the two
// fell because of the added damage. The result is the same on every processor:
// the arithmetic is on integers, or on floats with each product rounded.
package noise

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// What a noise level of 1 adds.
const (
	maxSpikes       = 20
	seriesPerGlitch = 100
	// In format 2, excursions take the place of glitches.
	seriesPerExcursion = 50
	maxFalseAlerts     = 10
	maxSkewMS          = 500
)

// Apply returns b degraded to c, which must be valid. The digest of b seeds the
// damage. The case, the page's alert, the listed changes and the objects stay as
// they are, and the rows are in the order of [schema.Telemetry.Sorted].
//
// Apply does not change b, and its result shares memory with b. Under the zero
// condition the result is b.
func Apply(b *schema.Bundle, digest string, c schema.Condition) *schema.Bundle {
	if c == (schema.Condition{}) {
		return b
	}
	seed := key(0).text(digest)
	clean := &schema.Bundle{Case: b.Case, Telemetry: b.Sorted()}
	out := &schema.Bundle{Case: b.Case, Telemetry: schema.Telemetry{
		Metrics:  disturb(clean.Case, clean.Metrics, seed, c.NoiseLevel),
		Traces:   slices.Clone(clean.Traces),
		Logs:     slices.Concat(clean.Logs, unrelatedLogs(clean, seed.text("logs"), scaled(len(clean.Logs), c.NoiseLevel))),
		Alerts:   slices.Concat(clean.Alerts, falseAlerts(clean, seed.text("alerts"), scaled(maxFalseAlerts, c.NoiseLevel))),
		Events:   slices.Clone(clean.Events),
		Objects:  clean.Objects,
		Exported: disturb(clean.Case, clean.Exported, seed.text("exported"), c.NoiseLevel),
	}}
	if c.MissingRatio > 0 {
		loss{seed.text("loss"), c.MissingRatio, clean}.apply(&out.Telemetry)
	}
	skew(&out.Telemetry, seed.text("clock"), c.NoiseLevel)
	out.Telemetry = out.Sorted()
	return out
}

func scaled(n int, level float64) int { return int(math.Round(float64(n) * level)) }

// skew moves the times that nodes write themselves. Metrics, alerts and events
// are stamped by whatever collects them.
func skew(t *schema.Telemetry, seed key, level float64) {
	offset := func(node string) schema.Time {
		ms := seed.text(node).below(2*maxSkewMS+1) - maxSkewMS
		return schema.Time(float64(ms)*level) * 1000
	}
	for i := range t.Traces {
		t.Traces[i].Start += offset(t.Traces[i].Node)
	}
	for i := range t.Logs {
		t.Logs[i].Time += offset(t.Logs[i].Node)
	}
}
