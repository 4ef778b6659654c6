package report

import (
	"fmt"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// warnings lists what a reader must know before trusting the figures.
func (s *summary) warnings() (lines []string) {
	for _, c := range s.contrasts {
		for _, err := range c.refused {
			lines = append(lines, fmt.Sprintf("An agent is not compared: %v.", err))
		}
		for _, d := range c.falls {
			lines = append(lines, s.label(d.sel)+": "+c.fallText(d))
		}
	}
	lines = append(lines, s.gapWarnings("run", s.options.Running)...)
	if s.base != s.run {
		lines = append(lines, s.base.gapWarnings("baseline", false)...)
	}
	for _, st := range s.standings {
		for _, sel := range st.unranked {
			lines = append(lines, fmt.Sprintf("%s is not ranked, since it has a score on only %d of %d cases.",
				s.label(sel), s.figure(sel, s.headline).N, st.cases))
		}
	}
	lines = append(lines, s.graphWarnings()...)
	for _, sel := range s.rows {
		unknown := keep(s.trials[sel], func(i int) bool { return s.scores.Trial(i).Mistake == unknownNode && s.Trials[i].Answer != nil })
		if len(unknown) > 0 {
			lines = append(lines, fmt.Sprintf("%s named an unknown or ambiguous node in %s, such as %q. That counts as wrong.",
				s.label(sel), text.Count(len(unknown), "trial"), clip(s.Trials[unknown[0]].Answer.RootCause, cellRunes)))
		}
	}
	return lines
}

const unknownNode = "named an unknown node"

// gapWarnings tells of the trials that are missing, unscored or played twice. The role
// is "run" or "baseline".
func (r *run) gapWarnings(role string, running bool) []string {
	state, advice := "unfinished", " Run its command again to resume."
	if running {
		state, advice = "still running", ""
	}
	lines := []string{wrap("The "+role+" ", r.stopText(), ".")}
	for _, a := range r.Agents {
		missing, failed := r.unscored(a)
		if missing > 0 {
			lines = append(lines, fmt.Sprintf("The %s is %s: %s has %d of %d trials.%s",
				role, state, a.Name, r.planned(a)-missing, r.planned(a), advice))
		}
		if failed > 0 {
			lines = append(lines, fmt.Sprintf("In the %s, %s has %s, not scored. Run its command again to retry.",
				role, a.Name, text.Count(failed, "provider error")))
		}
		lines = append(lines, wrap("In the "+role+", ", r.retryText(a.Name), "."))
	}
	return filled(lines...)
}

// graphWarnings names the built-in agents that walk a call graph, where cases have none.
func (r *run) graphWarnings() (lines []string) {
	bare := len(keep(r.Cases, func(c schema.CaseRecord) bool { return len(c.Topology.Edges) == 0 }))
	for _, a := range r.Agents {
		if bare > 0 && (a.Adapter == "traversal" || a.Adapter == "tracewalk") {
			lines = append(lines, fmt.Sprintf("%s cannot work without a call graph, and there is none in %d of %s. "+
				"Its score there says nothing of the method.", a.Name, bare, text.Count(len(r.Cases), "case")))
		}
	}
	return lines
}
