package metrics

import (
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// An Explanation shows how a trial was scored.
type Explanation struct {
	// Answer is the node that the answer resolved to, or both ends of a link.
	Answer []string
	// Named holds the nodes that the agent's chain names, in its order.
	Named []string
	// Why maps the name of each score of a single trial to the reason for its
	// value, or for its having none.
	Why map[string]string
}

// Explain scores the trial again, and keeps the working.
func (t Trial) Explain() Explanation {
	s := t.outcome.in.scores
	j := s.newJudge(t.Case, schema.NewResolver(t.Case.Topology))
	o, w := j.score(t.outcome.trial, t.outcome.maxRounds)
	o.index = t.outcome.index
	e := Explanation{Answer: w.answer, Named: w.named, Why: map[string]string{}}
	for _, m := range s.Metrics() {
		_, applies := t.Value(m)
		switch {
		case m.why == nil || !m.AppliesTo(modeOf(o.trial)):
		case m.Needs == needsChanges && !s.hasChanges, m.optional && !applies && !t.Lacks(m):
		case !t.Scored:
			e.Why[m.Name] = "a provider error is not scored"
		case !applies && m.Score == nil && !m.optional:
			e.Why[m.Name] = m.Needs
		case !o.answered && m.zeroIfUnanswered():
			e.Why[m.Name] = "it " + o.mistake + ", which scores 0"
		case o.in.causes == 0 && m.floor != 0 && m.Needs != needsRounds && m.Needs != needsChanges:
			e.Why[m.Name] = whyRight(&o, &w)
		default:
			e.Why[m.Name] = m.why(&o, &w)
		}
	}
	return e
}

func whyRight(o *outcome, w *working) string {
	switch {
	case o.right() && o.trial.Answer.RootCause == "":
		return "there is no fault, and it said so"
	case o.in.causes == 0 && o.right():
		return "there is no fault, and it named what set off the page"
	case o.in.causes == 0:
		return "there is no fault, but it named a cause"
	case o.trial.Answer.RootCause == "":
		return "it said that there is no fault, but there is one"
	case len(w.answer) == 0:
		return fmt.Sprintf("%q is not the name of exactly one node", o.trial.Answer.RootCause)
	case o.right():
		return strings.Join(w.answer, " - ") + " is a true cause"
	}
	return w.answer[0] + " is not a true cause"
}

func whyHops(o *outcome, w *working) string {
	if o.hops == far {
		return whyProximity(o, w)
	}
	return fmt.Sprintf("hops from a true cause: %d; allowed: %d", o.hops, o.in.hopRange)
}

func whyProximity(o *outcome, w *working) string {
	switch {
	case len(w.answer) == 0:
		return whyRight(o, w)
	case o.hops == far:
		return "no dependency leads from " + w.answer[0] + " to a true cause"
	}
	return fmt.Sprintf("1 / (1 + %d hops)", o.hops)
}

func whyRank(o *outcome, _ *working) string {
	if o.rank == 0 {
		return "no candidate is a true cause"
	}
	return fmt.Sprintf("the first true cause has rank %d", o.rank)
}

func whyAllCauses(o *outcome, _ *working) string {
	if o.match.allNodes {
		return "it asserted every true cause and no other"
	}
	return "the causes that it asserted are not exactly the true ones"
}

func whyChange(o *outcome, w *working) string {
	switch {
	case !o.right():
		return whyRight(o, w)
	case len(w.claims) == 0:
		return "there is no fault, and it blamed no change"
	case o.match.change && w.claims[0].change == "":
		return "no listed change set it off, and it named none"
	case o.match.change:
		return w.claims[0].change + " set it off"
	case w.claims[0].change == "":
		return "a listed change set it off, but it named none"
	}
	return w.claims[0].change + " did not set it off"
}

func whySolved(o *outcome, w *working) string {
	switch {
	case o.match.solved:
		return "its causes and their changes are exactly an accepted answer"
	case !o.match.change:
		return whyChange(o, w)
	}
	return "its first cause is right, but it " + o.mistakeAfterTheFirst()
}

func whyKind(o *outcome, _ *working) string {
	switch {
	case o.kindRight:
		return "node and kind are both right"
	case !o.right():
		return "the node is wrong"
	case o.trial.Answer.FaultKind == "":
		return "it gave no fault kind"
	}
	return fmt.Sprintf("the kind is not %q", o.trial.Answer.FaultKind)
}

func whyCoverage(o *outcome, w *working) string {
	if len(w.named) == 0 {
		return "it named no node"
	}
	hits := 0
	for _, node := range w.path {
		for _, named := range w.named {
			hits += int(one(node == named))
		}
	}
	why := fmt.Sprintf("it named %d of the %d nodes on %s", hits, len(w.path), strings.Join(w.path, " → "))
	if o.coverage < float64(hits)/float64(len(w.path)) {
		why += fmt.Sprintf(", diluted by naming %d in all", len(w.named))
	}
	if !o.right() {
		why += "; halved for a wrong answer"
	}
	return why
}

func whyPrecision(o *outcome, w *working) string {
	return fmt.Sprintf("nodes named: %d; in the true chain: %.0f", len(w.named), o.precision*float64(len(w.named)))
}

func whyEfficiency(o *outcome, _ *working) string {
	if !o.right() {
		return "a wrong answer scores 0"
	}
	return fmt.Sprintf("rounds used: %d; optimal: %d", o.rounds(), o.optimal())
}

func whyBrier(o *outcome, _ *working) string {
	return fmt.Sprintf("(confidence %.2f - accuracy %.0f)²", *o.trial.Answer.Confidence, one(o.right()))
}
