package run

import (
	"cmp"
	"slices"
	"strings"
)

// spread orders cases so that any prefix is a stratified sample: each next case
// comes from the type, then the difficulty, that is furthest below its share.
// Both --limit and a run that stops early take such a prefix.
func spread(cases []candidate) []candidate {
	type stratum struct {
		kind, difficulty string
		cases            []candidate
		taken            int
	}
	var strata []*stratum
	size, taken := map[string]int{}, map[string]int{}
	for _, c := range cases {
		// Imported cases have at most a fault kind to go by.
		kind, difficulty := "type "+cmp.Or(c.kind, strings.Join(c.faultKinds, ",")), "difficulty "+c.difficulty
		i := slices.IndexFunc(strata, func(s *stratum) bool { return s.kind == kind && s.difficulty == difficulty })
		if i < 0 {
			i, strata = len(strata), append(strata, &stratum{kind: kind, difficulty: difficulty})
		}
		strata[i].cases = append(strata[i].cases, c)
		size[kind]++
		size[difficulty]++
	}
	// due is how far into the order the next case of a group belongs.
	due := func(taken, size int) float64 { return (float64(taken) + 0.5) / float64(size) }
	order := make([]candidate, 0, len(cases))
	for len(strata) > 0 {
		s := slices.MinFunc(strata, func(a, b *stratum) int {
			return cmp.Or(
				cmp.Compare(due(taken[a.kind], size[a.kind]), due(taken[b.kind], size[b.kind])),
				cmp.Compare(due(a.taken, len(a.cases)), due(b.taken, len(b.cases))),
				cmp.Compare(due(taken[a.difficulty], size[a.difficulty]), due(taken[b.difficulty], size[b.difficulty])))
		})
		order = append(order, s.cases[s.taken])
		s.taken++
		taken[s.kind]++
		taken[s.difficulty]++
		strata = slices.DeleteFunc(strata, func(s *stratum) bool { return s.taken == len(s.cases) })
	}
	return order
}
