package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	// blindShare is the share of an agent's queries that may find nothing for want of a
	// name before its score is in doubt.
	blindShare = 0.25
	namesShown = 3
)

// blindness names the agents whose queries to the replay often matched nothing.
func (r *run) blindness() (lines []string) {
	for _, a := range r.Agents {
		var use schema.ReplayUse
		for _, t := range r.Trials {
			if t.Agent == a.Name && t.Replay != nil {
				use.Queries += t.Replay.Queries
				use.Unmatched += t.Replay.Unmatched
				use.Missing = append(use.Missing, t.Replay.Missing...)
			}
		}
		if use.Unmatched > 0 && float64(use.Unmatched) >= blindShare*float64(use.Queries) {
			lines = append(lines, fmt.Sprintf("%s was partly blind, so its score may say little of its reasoning: %d of its %d queries "+
				"asked the replay for names that it lacks, most often %s. The option --stack serves other names.",
				a.Name, use.Unmatched, use.Queries, commonest(use.Missing)))
		}
	}
	return lines
}

func commonest(missing []schema.MissingName) string {
	counts, nearest := map[string]int{}, map[string][]string{}
	for _, m := range missing {
		counts[m.Name]++
		nearest[m.Name] = m.Nearest
	}
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	var parts []string
	for _, name := range names[:min(len(names), namesShown)] {
		parts = append(parts, name+wrap(" (nearest: ", strings.Join(nearest[name], ", "), ")"))
	}
	return strings.Join(parts, "; ")
}
