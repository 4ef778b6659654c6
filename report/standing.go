package report

import (
	"cmp"
	"maps"
	"slices"
)

// rankedShare is how much of the scored cases an agent needs to be ranked. With
// fewer, it could lead by which cases it left out.
const rankedShare = 0.9

// A standing ranks the contestants under one condition, on the cases that they share.
type standing struct {
	// places has the best first, and may be empty.
	places []place
	// unranked are those with a score on too few of the cases.
	unranked []selection
	// shared counts the cases behind the places, and cases all that have any score.
	shared, cases int
}

type place struct {
	selection
	score float64
}

func (s *summary) standingOf(rows []selection) (st standing) {
	scores, anywhere := map[selection]map[string]float64{}, map[string]float64{}
	for _, sel := range rows {
		scores[sel] = s.caseScores(sel)
		maps.Copy(anywhere, scores[sel])
	}
	st.cases = len(anywhere)
	shared := slices.Sorted(maps.Keys(anywhere))
	for _, sel := range rows {
		if float64(len(scores[sel])) < rankedShare*float64(st.cases) {
			st.unranked = append(st.unranked, sel)
			continue
		}
		st.places = append(st.places, place{selection: sel})
		shared = keep(shared, func(digest string) bool {
			_, has := scores[sel][digest]
			return has
		})
	}
	if len(shared) == 0 {
		return standing{unranked: rows, cases: st.cases}
	}
	st.shared = len(shared)
	for i, p := range st.places {
		for _, digest := range shared {
			st.places[i].score += scores[p.selection][digest]
		}
		st.places[i].score /= float64(st.shared)
	}
	slices.SortStableFunc(st.places, func(a, b place) int { return cmp.Compare(b.score, a.score) })
	return st
}

func (s *summary) rank() {
	contestants := s.contestants()
	for _, c := range conditionsOf(s.rows) {
		var rows []selection
		for _, a := range contestants {
			sel := selection{Agent: a.Name, Condition: c}
			if slices.Contains(s.rows, sel) && s.figure(sel, s.headline).N > 0 {
				rows = append(rows, sel)
			}
		}
		if len(rows) > 0 {
			s.standings = append(s.standings, s.standingOf(rows))
		}
	}
}

// leaders returns the best contestant under each condition that has one.
func (s *summary) leaders() (rows []selection) {
	for _, st := range s.standings {
		if len(st.places) > 0 {
			rows = append(rows, st.places[0].selection)
		}
	}
	return rows
}

// compareWithLeaders corrects for every pair of agents, because it was the data
// that picked the leader.
func (s *summary) compareWithLeaders() {
	family := 0
	for _, st := range s.standings {
		if len(st.places) == 0 {
			continue
		}
		others := append(each(st.places[1:], func(p place) selection { return p.selection }), st.unranked...)
		family += len(others) * (len(others) + 1) / 2
		for _, sel := range others {
			if c := s.compare(sel, s.run, st.places[0].Agent, s.headline); c.Reason == "" {
				s.comparisons = append(s.comparisons, c)
			}
		}
	}
	correct(s.comparisons, family)
}
