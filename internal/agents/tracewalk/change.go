package tracewalk

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// These are rules of thumb, not fitted values. Keep them so: this agent is the
// evidence that cases can be solved from general principles.
const (
	sigmas    = 3       // a change is more than this many usual deviations,
	material  = 0.25    // and this share of the usual value,
	onePoint  = 0.01    // and, for a share, this much
	explains  = 1.0 / 3 // a callee matters if it accounts for this much of the trouble
	surge     = 1.5     // times the usual traffic
	saturated = 0.8     // of a resource
	brief     = 5 * time.Minute
	calm      = 4               // healthy points in a row
	recurring = 5               // lines of one kind; a rarer one can miss the reference window by chance
	shortly   = 2 * time.Minute // before the trouble, for a change to be suspect
)

// A change sets a series during the trouble against the reference window.
type change struct {
	name, unit string
	meaning    schema.Meaning
	usual, now float64
	// moved is set if the difference is real, and gone if the data has stopped.
	moved, gone bool
}

func (c change) rise() float64 {
	if !c.moved {
		return 0
	}
	return max(0, c.now-c.usual)
}

func (c change) String() string {
	if c.gone {
		return c.name + " stopped"
	}
	return fmt.Sprintf("%s went from %.3g to %.3g", c.name, c.usual, c.now)
}

// band returns the usual value of s, and how far from it a value is still usual.
func band(s schema.Series, reference schema.Window) (usual, margin float64, ok bool) {
	healthy := slices.Sorted(slices.Values(s.Within(reference).Values))
	if len(healthy) == 0 {
		return 0, 0, false
	}
	usual = stats.Quantile(healthy, 0.5)
	// The quartiles of a normal variable are 1.349 deviations apart.
	margin = sigmas * (stats.Quantile(healthy, 0.75) - stats.Quantile(healthy, 0.25)) / 1.349
	switch {
	case s.Role() == schema.RoleAvailability:
		return usual, max(margin, onePoint*usual), true
	case s.Unit == "1":
		margin = max(margin, onePoint)
	}
	return usual, max(margin, material*math.Abs(usual)), true
}

// compare takes medians, so that a stray point decides nothing.
func compare(s schema.Series, reference schema.Window, trouble []schema.Window) (change, bool) {
	usual, margin, ok := band(s, reference)
	var values []float64
	for _, w := range trouble {
		values = append(values, s.Within(w).Values...)
	}
	c := change{name: s.Name, unit: s.Unit, meaning: s.Means(), usual: usual, now: usual, gone: len(values) == 0}
	if !c.gone {
		c.now = stats.Quantile(values, 0.5)
		c.moved = math.Abs(c.now-usual) > margin
	}
	return c, ok
}

// episodes returns the stretches of the incident in which s was unusual, and how
// many usual points follow the last. In a long series, one point alone neither
// makes nor breaks a stretch.
func episodes(s schema.Series, c schema.Case) (found []schema.Window, since int) {
	usual, margin, ok := band(s, c.Reference)
	var times []schema.Time
	var off []bool
	for i, at := range s.Times {
		if c.Incident.Contains(at) {
			distance := math.Abs(s.Values[i] - usual)
			if role := s.Role(); role == schema.RoleErrors || role == schema.RoleLatency {
				distance = s.Values[i] - usual
			}
			times, off = append(times, at), append(off, distance > margin)
		}
	}
	if !ok || len(times) < 2 {
		return nil, 0
	}
	halfStep := (times[len(times)-1] - times[0]) / schema.Time(2*(len(times)-1))
	for i, at := range times {
		bad := off[i]
		if len(times) > 2*calm && i > 0 && i+1 < len(times) && off[i-1] == off[i+1] {
			bad = off[i-1]
		}
		switch {
		case !bad:
			since++
		case since == 0 && len(found) > 0:
			found[len(found)-1].End = at + halfStep
		default:
			found, since = append(found, schema.Window{Start: at - halfStep + 1, End: at + halfStep}), 0
		}
	}
	return found, since
}
