package metrics

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/schema"
)

var (
	inEpisodes    = []schema.Mode{schema.Remediate, schema.Triage}
	inRemediation = []schema.Mode{schema.Remediate}

	successRate = Metric{Name: "success_rate", modes: inEpisodes, share: true, of: accuracy.of, why: whySuccess}
	reward      = Metric{Name: "reward", modes: inEpisodes, why: whyReward,
		of: func(o *outcome) (float64, bool) { return one(o.answered) * max(0, min(1, o.earned())), true }}
	evidenceCoverage = Metric{Name: "evidence_coverage", modes: inRemediation, Needs: "needs a case with evidence to find", why: whyEvidence,
		of: func(o *outcome) (float64, bool) {
			e := o.episode()
			return one(o.answered) * float64(e.EvidenceFound) / float64(max(1, e.EvidenceTotal)), e.EvidenceTotal > 0 || !o.answered
		}}
	invalidActionRate = Metric{Name: "invalid_action_rate", modes: inEpisodes, LowerIsBetter: true, Needs: "needs an episode with an action", why: whyInvalid,
		due: always,
		of:  func(o *outcome) (float64, bool) { return o.invalidShare(), o.episode().Actions > 0 }}
	marks    = Metric{Name: "marks", modes: inRemediation, Unit: "marks", OverRun: true, of: accuracy.of}
	peakHarm = Metric{Name: "peak_harm", modes: inRemediation, Unit: "severity", LowerIsBetter: true, Needs: needsHarm, due: always,
		why: func(*outcome, *working) string { return "how far severity rose above its starting value" },
		of:  func(o *outcome) (float64, bool) { return known(o.episode().PeakHarm) }}
	requestsLost = Metric{Name: "requests_lost", modes: inRemediation, Unit: "requests", LowerIsBetter: true, Needs: needsHarm, due: always,
		why: func(*outcome, *working) string { return "as the simulation counted them" },
		of:  func(o *outcome) (float64, bool) { return known(o.episode().RequestsLost) }}
	steps = Metric{Name: "steps", modes: inEpisodes, Unit: "steps", LowerIsBetter: true,
		Needs: "needs an episode that started", due: always,
		of: func(o *outcome) (float64, bool) { return float64(o.episode().Actions), o.trial.Episode != nil }}
)

const needsHarm = "needs an episode in which harm was measured"

// episode is empty for a trial that ended before its episode began.
func (o *outcome) episode() schema.Episode {
	if o.trial.Episode == nil {
		return schema.Episode{}
	}
	return *o.trial.Episode
}

func (o *outcome) earned() (sum float64) {
	for _, r := range o.episode().Rewards {
		sum += r.Value
	}
	return sum
}

func (o *outcome) invalidShare() float64 {
	return float64(o.episode().InvalidActions) / float64(max(1, o.episode().Actions))
}

func (j *judge) scoreEpisode(t *schema.Trial) (o outcome, w working) {
	o = outcome{in: j.in, trial: t, hops: far}
	e := o.episode()
	o.answered = t.Status == schema.Answered && t.Episode != nil && !e.Assisted
	if t.Answer != nil {
		w.answer = j.resolve(t.Answer.RootCause)
	}
	switch {
	case t.Status == schema.ProviderError:
	case t.Status == schema.AgentError:
		o.mistake = crashed
	case e.Assisted:
		o.mistake = "was shown the best play"
	case !o.answered:
		o.mistake = gaveUp
	case e.Success:
		o.rank = 1
	default:
		o.mistake = cmp.Or(e.Failure, "did not resolve it")
	}
	return o, w
}

// The parts of marks that are not metrics. An episode that was not played to its
// end earns nothing for valid actions, and counts as having spent its budget, or
// crashing early would pay.
var (
	validActions = Metric{of: func(o *outcome) (float64, bool) { return one(o.answered) * (1 - o.invalidShare()), true }}
	stepsCharged = Metric{of: func(o *outcome) (float64, bool) {
		if o.answered {
			return float64(o.episode().Actions), true
		}
		return float64(max(o.episode().Budget, slowSteps)), true
	}}
)

// slowSteps is the mean number of steps at which speed earns no marks.
const slowSteps = 8

// marks returns a value for each of the selection's cases. Marks are not a mean
// over cases, so each value is their total plus that case's first-order influence
// on it: the values have the right mean, and resampling them the right spread.
func (s *Scores) marks(sel Selection, cases []int) []float64 {
	part := func(m Metric) (mean float64, influence []float64) {
		has, values := s.caseValues(sel, m)
		influence = make([]float64, len(cases))
		if len(has) > 0 {
			mean = stat.Mean(values, nil)
		}
		for i, c := range has {
			at, _ := slices.BinarySearch(cases, c)
			influence[at] = (values[i] - mean) * float64(len(cases)) / float64(len(has))
		}
		return mean, influence
	}
	success, bySuccess := part(successRate)
	earned, byEarned := part(reward)
	evidence, byEvidence := part(evidenceCoverage)
	valid, byValid := part(validActions)
	taken, byTaken := part(stepsCharged)
	speed := max(0, min(1, (slowSteps-taken)/(slowSteps-1)))
	values := make([]float64, len(cases))
	for i := range values {
		values[i] = (40+10*speed)*(success+bySuccess[i]) + 25*(earned+byEarned[i]) + 20*(evidence+byEvidence[i]) + 5*(valid+byValid[i]) -
			10*success*one(speed > 0)*byTaken[i]/(slowSteps-1)
	}
	return values
}

func whySuccess(o *outcome, _ *working) string {
	return cmp.Or(o.mistake, "it resolved the incident")
}

func whyReward(o *outcome, _ *working) string {
	var gains float64
	for _, r := range o.episode().Rewards {
		gains += max(0, r.Value)
	}
	return fmt.Sprintf("gains of %.2f less penalties of %.2f, kept within 0 to 1", gains, max(0, gains-o.earned()))
}

func whyEvidence(o *outcome, _ *working) string {
	return fmt.Sprintf("pieces of evidence: %d; found: %d", o.episode().EvidenceTotal, o.episode().EvidenceFound)
}

func whyInvalid(o *outcome, _ *working) string {
	return fmt.Sprintf("actions: %d; invalid: %d", o.episode().Actions, o.episode().InvalidActions)
}
