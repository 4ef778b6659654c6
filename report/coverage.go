package report

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// plan returns how many trials an agent has that plays all of the run. A run that
// stopped early ends with the cases that it played.
func (r *run) plan() int {
	cases := len(r.Cases)
	if r.stopped {
		cases = len(r.played)
	}
	return cases * len(r.Conditions) * max(1, r.Repeats)
}

func (r *run) planned(a schema.AgentRecord) int {
	if r.stopped || a.Planned == 0 {
		return r.plan()
	}
	return a.Planned
}

// casesPlayed returns the digests of the cases on which an agent has a trial.
func (r *run) casesPlayed(agent string) map[string]bool {
	played := map[string]bool{}
	for _, sel := range ofAgent(r.all, agent) {
		for _, i := range r.trials[sel] {
			played[r.Trials[i].Digest] = true
		}
	}
	return played
}

// casesGiven is casesPlayed, with those that the agent has yet to play. Among runs
// that are read as one, those may be any that it lacks.
func (r *run) casesGiven(agent string) map[string]bool {
	given := r.casesPlayed(agent)
	if r.stopped || r.isUnfinished(agent) {
		for _, c := range r.Cases {
			given[c.Digest] = true
		}
	}
	return given
}

func (r *run) isUnfinished(agent string) bool {
	return slices.ContainsFunc(r.Agents, func(a schema.AgentRecord) bool {
		if a.Name != agent {
			return false
		}
		missing, _ := r.unscored(a)
		return missing > 0
	})
}

// unscored counts an agent's trials that have yet to run, and its provider errors.
func (r *run) unscored(a schema.AgentRecord) (missing, failed int) {
	missing = r.planned(a)
	for _, sel := range ofAgent(r.all, a.Name) {
		missing -= len(r.trials[sel])
		failed += r.count(sel, schema.ProviderError)
	}
	return max(0, missing), failed
}

// complete refuses an agent with more unscored trials than allowed, and otherwise
// describes any that it has.
func (r *run) complete(a schema.AgentRecord, allowed float64) (warning string, err error) {
	missing, failed := r.unscored(a)
	planned := r.planned(a)
	state := fmt.Sprintf("of the %d trials of %s, %d have not run and %d ended in a provider error", planned, a.Name, missing, failed)
	switch {
	case planned == 0 || missing == planned:
		return "", fmt.Errorf("the run is empty: %s has no trial", a.Name)
	case missing+failed == 0:
		return "", nil
	case float64(missing+failed)/float64(planned) <= allowed:
		return state + "; they are left out", nil
	case missing > 0:
		state = "the run is unfinished: " + state
	default:
		state = "the run has unscored trials: " + state
	}
	return "", fmt.Errorf("%s (run the same command again, or allow a share with --allow-unscored)", state)
}

// lacking describes the trials that one figure should rest on and does not, if there
// are any, and reports whether they are within the allowed share.
func (r *run) lacking(sel selection, m metrics.Metric, allowed float64) (lack string, within bool) {
	lacks, due := r.countLacking(sel, m)
	if m.Name == "robustness" {
		cleanLacks, cleanDue := r.countLacking(selection{Agent: sel.Agent, Slice: sel.Slice}, m)
		lacks, due = lacks+cleanLacks, due+cleanDue
	}
	if lacks == 0 {
		return "", true
	}
	lack = fmt.Sprintf("%s is unknown in %d of %s", target{metric: m, slice: sel.Slice}, lacks, text.Count(due, "trial"))
	if float64(lacks) <= allowed*float64(due)+stats.Rounding {
		return lack + ", which are left out", true
	}
	return lack + " (allow a share with --allow-unscored)", false
}

// countLacking counts the trials that could have given a figure a value, and those of
// them that did not: the missing, the provider errors, and such as have no confidence.
func (r *run) countLacking(sel selection, m metrics.Metric) (lacks, due int) {
	absent := map[string]int{}
	for _, c := range r.scores.Cases(sel.Slice) {
		absent[c.Digest] = max(1, r.Repeats)
	}
	for _, i := range r.trials[selection{Agent: sel.Agent, Condition: sel.Condition}] {
		t := r.scores.Trial(i)
		if _, inSlice := absent[t.Case.Digest]; !inSlice {
			continue
		}
		absent[t.Case.Digest]--
		_, has := t.Value(m)
		switch {
		case t.Lacks(m):
			lacks, due = lacks+1, due+1
		case has || m.OverRun && t.Scored:
			due++
		}
	}
	if r.isUnfinished(sel.Agent) {
		for digest, n := range absent {
			if !r.stopped || r.played[digest] {
				lacks, due = lacks+n, due+n
			}
		}
	}
	return lacks, due
}

// casesText counts the cases that have a score, and the plan's if they are more.
func (r *run) casesText() string {
	scored := map[string]bool{}
	for _, sel := range r.rows {
		for digest := range r.caseScores(sel) {
			scored[digest] = true
		}
	}
	if len(scored) < len(r.Cases) {
		return fmt.Sprintf("%d of %s", len(scored), text.Count(len(r.Cases), "case"))
	}
	return text.Count(len(r.Cases), "case")
}

// caseScores returns the headline score of each scored case of a row, by digest. The
// caller must not change it.
func (r *run) caseScores(sel selection) map[string]float64 {
	if scores, known := r.knownScores[sel]; known {
		return scores
	}
	scores, repeats := map[string]float64{}, map[string]float64{}
	for _, i := range r.trials[sel] {
		if v, scored := r.scores.Trial(i).Value(r.headline); scored {
			scores[r.Trials[i].Digest] += v
			repeats[r.Trials[i].Digest]++
		}
	}
	for digest, n := range repeats {
		scores[digest] /= n
	}
	r.knownScores[sel] = scores
	return scores
}

// retryText says that some of an agent's trials had a second chance, if any had.
func (r *run) retryText(agent string) string {
	retried := 0
	for _, sel := range ofAgent(r.all, agent) {
		retried += len(keep(r.trials[sel], func(i int) bool { return r.Trials[i].Retries > 0 }))
	}
	if retried == 0 {
		return ""
	}
	return fmt.Sprintf("%s was given another chance with --retry in %s, after a crash or a timeout; only the last attempt counts",
		agent, text.Count(retried, "trial"))
}

// stopText says that the run stopped early, if it did.
func (r *run) stopText() string {
	if !r.stopped {
		return ""
	}
	return fmt.Sprintf("stopped early, after %d of %d cases, so its figures are rougher than a whole run's", len(r.played), len(r.Cases))
}
