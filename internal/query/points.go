package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	maxPointsListed = 240 // of one series
	pointsInLine    = 20
)

// describePoints lists the values of each series. A line holds points that are evenly
// spaced, so each time can be worked out and a gap starts a new line.
func describePoints(trends []trend, withNode bool) []string {
	lines := []string{"Each line has the time of its first point, the step, and the values."}
	for _, t := range trends {
		s := t.rows
		if len(s.Times) == 0 {
			continue
		}
		title := t.name()
		if withNode {
			title = s.Node + " " + title
		}
		stride := (len(s.Times) + maxPointsListed - 1) / maxPointsListed
		if stride > 1 {
			title += fmt.Sprintf(", one point in %d", stride)
		}
		if slices.Min(s.Values) == slices.Max(s.Values) {
			lines = append(lines, fmt.Sprintf("%s: %s at all %d points from %s to %s",
				title, Quantity(s.Values[0], s.Unit), len(s.Times), clock(s.Times[0]), clock(s.Times[len(s.Times)-1])))
			continue
		}
		lines = append(lines, title+":")
		for i := 0; i < len(s.Times); {
			start, step := s.Times[i], s.Times[min(i+stride, len(s.Times)-1)]-s.Times[i]
			var values []string
			for ; i < len(s.Times) && len(values) < pointsInLine && s.Times[i] == start+step*schema.Time(len(values)); i += stride {
				values = append(values, Quantity(s.Values[i], s.Unit))
			}
			when := clock(start)
			if len(values) > 1 {
				when += " +" + duration(step.Sub(0))
			}
			lines = append(lines, "  "+when+": "+strings.Join(values, " "))
		}
	}
	return lines
}
