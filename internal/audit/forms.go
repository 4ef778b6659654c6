package audit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// forms finds whether guilty changes are written down otherwise than innocent ones of
// their kind: with other details, or in other doors.
type forms struct {
	// changes counts those of each kind, and marked those that also have each mark.
	changes map[changeGroup]float64
	marked  map[string]map[changeGroup]float64
}

type changeGroup struct {
	kind   string
	guilty bool
}

func marksOf(e schema.Event, t *tour) []string {
	var marks []string
	for key := range e.Details.Map() {
		marks = append(marks, fmt.Sprintf("have the detail %q", key))
	}
	for _, door := range Doors() {
		if strings.Contains(t.text[door], e.ID) {
			marks = append(marks, "show in "+door)
		}
	}
	if e.End != 0 {
		marks = append(marks, "have an end")
	}
	return marks
}

func (f *forms) add(truth *schema.Truth, b *schema.Bundle, t *tour) {
	causes := slices.Concat(truth.RootCauses, slices.Concat(truth.AlsoAccepted...))
	for _, e := range b.Events {
		if e.ID == "" {
			continue
		}
		group := changeGroup{e.Kind, slices.ContainsFunc(causes, func(r schema.RootCause) bool { return r.Change == e.ID })}
		f.changes[group]++
		for _, mark := range marksOf(e, t) {
			if f.marked[mark] == nil {
				f.marked[mark] = map[changeGroup]float64{}
			}
			f.marked[mark][group]++
		}
	}
}

// leaks makes the Cochran-Mantel-Haenszel test of each mark, over the kinds of change.
func (f *forms) leaks() []string {
	const deviations = 4
	var leaks []string
	for _, mark := range slices.Sorted(maps.Keys(f.marked)) {
		var total, seen, expected, variance float64
		for group, guilty := range f.changes {
			others := changeGroup{kind: group.kind}
			innocent := f.changes[others]
			if !group.guilty || innocent == 0 {
				continue
			}
			all := guilty + innocent
			share := (f.marked[mark][group] + f.marked[mark][others]) / all
			total += guilty
			seen += f.marked[mark][group]
			expected += guilty * share
			variance += guilty * share * (1 - share) * innocent / (all - 1)
		}
		// With fewer, the count is too far from normal.
		if math.Abs(seen-expected) > max(deviations*math.Sqrt(variance), fewest/2) {
			leaks = append(leaks, fmt.Sprintf("%.0f of %.0f guilty changes %s, where chance would give %.0f", seen, total, mark, expected))
		}
	}
	return leaks
}
