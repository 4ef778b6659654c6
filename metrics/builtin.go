package metrics

import (
	"fmt"

	"github.com/rcabench/rcabench/schema"
)

// all is the one list of the built-in metrics.
var all = []Metric{
	solved, changeAccuracy, accuracy, hopAccuracy, proximity,
	within(1), within(3), within(5), averageAt5, reciprocalRank,
	allCauses, faultAccuracy, chainCoverage, chainPrecision, stepEfficiency,
	evidenceValidity, evidenceRecall, edgeF1, fixWorks, luckyGuessRate,
	successRate, reward, evidenceCoverage, invalidActionRate, marks, peakHarm, requestsLost,
	robustness, passK, brier, falseAlarmRate,
	rounds, rowsRead, steps, tokens, cost, seconds,
}

var inDiagnosis = []schema.Mode{schema.Diagnose}

const (
	needsChanges = "needs cases with listed changes"
	needsGraph   = "needs a call graph"
	needsPath    = "needs a fault with a known path of two nodes or more"
	needsRounds  = "needs an agent that works in rounds, not on the full observation"
)

var solved = Metric{
	Name: "solved", Needs: needsChanges,
	modes: inDiagnosis, share: true, floor: byNode, why: whySolved,
	of: func(o *outcome) (float64, bool) { return one(o.match.solved), o.in.scores.hasChanges },
}

var changeAccuracy = Metric{
	Name: "change_accuracy", Needs: needsChanges,
	modes: inDiagnosis, share: true, floor: byNode, why: whyChange,
	of: func(o *outcome) (float64, bool) { return one(o.match.change), o.in.scores.hasChanges },
}

var accuracy = Metric{
	Name:  "accuracy",
	modes: inDiagnosis, share: true, floor: byNode, why: whyRight,
	of: func(o *outcome) (float64, bool) { return one(o.right()), true },
}

var hopAccuracy = Metric{
	Name: "hop_accuracy", Needs: needsGraph,
	modes: inDiagnosis, share: true, floor: byNode, why: whyHops,
	of: func(o *outcome) (float64, bool) {
		return one(o.hops != far && o.hops <= o.in.hopRange), o.in.hasGraph
	},
}

var proximity = Metric{
	Name: "proximity", Needs: needsGraph,
	modes: inDiagnosis, floor: byNode, why: whyProximity,
	of: func(o *outcome) (float64, bool) { return reciprocal(o.hops + 1), o.in.hasGraph },
}

var (
	averageAt5     = ranked("avg@5", func(rank int) float64 { return max(0, float64(6-rank)/5) })
	reciprocalRank = ranked("mrr", reciprocal)
)

func ranked(name string, atRank func(int) float64) Metric {
	return Metric{
		Name:  name,
		modes: inDiagnosis, floor: byRanking, why: whyRank,
		of: func(o *outcome) (float64, bool) { return one(o.rank > 0) * atRank(o.rank), true },
	}
}

func within(k int) Metric {
	m := ranked(fmt.Sprint("ac@", k), func(rank int) float64 { return one(rank <= k) })
	m.share = true
	return m
}

var allCauses = Metric{
	Name:  "all_causes",
	modes: inDiagnosis, share: true, floor: byNode, why: whyAllCauses,
	of: func(o *outcome) (float64, bool) { return one(o.match.allNodes), true },
}

var faultAccuracy = Metric{
	Name: "fault_accuracy", Needs: "needs a fault of a known kind",
	modes: inDiagnosis, share: true, why: whyKind,
	of: func(o *outcome) (float64, bool) { return one(o.kindRight), o.in.hasKind },
}

var chainCoverage = Metric{
	Name: "reasoning_chain_coverage", Needs: needsPath,
	modes: inDiagnosis, floor: byChain, why: whyCoverage,
	of: func(o *outcome) (float64, bool) {
		return o.coverage * credit(o.right()), o.in.shortest > 1
	},
}

var chainPrecision = Metric{
	Name: "chain_precision", Needs: needsPath,
	modes: inDiagnosis, floor: byNode, why: whyPrecision,
	of: func(o *outcome) (float64, bool) { return o.precision, o.in.shortest > 1 },
}

var stepEfficiency = Metric{
	Name: "step_efficiency", Needs: needsRounds,
	modes: inDiagnosis, floor: byNode, why: whyEfficiency,
	of: func(o *outcome) (float64, bool) {
		used := max(1, o.optimal(), o.rounds())
		return one(o.right()) * float64(o.optimal()) / float64(used), o.maxRounds > 0
	},
}

var (
	robustness = Metric{Name: "robustness", OverRun: true, of: accuracy.of}
	passK      = Metric{Name: "pass^k", OverRun: true, share: true, of: accuracy.of}
)

var brier = Metric{
	Name: "brier", LowerIsBetter: true, Needs: "needs an answer with a confidence",
	modes: inDiagnosis, why: whyBrier, due: always,
	of: func(o *outcome) (float64, bool) {
		if !o.answered || o.trial.Answer.Confidence == nil {
			return 0, false
		}
		miss := *o.trial.Answer.Confidence - one(o.right())
		return miss * miss, true
	},
}

var falseAlarmRate = Metric{
	Name: "false_alarm_rate", LowerIsBetter: true, Needs: "needs an answered case with no fault",
	modes: inDiagnosis, share: true, why: whyRight,
	due: func(o *outcome) bool { return o.in.causes == 0 },
	of:  func(o *outcome) (float64, bool) { return one(!o.right()), o.answered && o.in.causes == 0 },
}

var rounds = Metric{
	Name: "rounds", Unit: "rounds", LowerIsBetter: true, Needs: needsRounds,
	modes: inDiagnosis,
	of:    func(o *outcome) (float64, bool) { return float64(o.rounds()), o.maxRounds > 0 },
}

var rowsRead = Metric{
	Name: "rows_read", Unit: "rows", LowerIsBetter: true, Needs: needsRounds,
	modes: inDiagnosis,
	of:    func(o *outcome) (float64, bool) { return float64(o.trial.RowsRead), o.maxRounds > 0 },
}

var tokens = Metric{
	Name: "tokens", Unit: "tokens", LowerIsBetter: true, Needs: "needs an agent that reports its usage",
	due: always,
	of: func(o *outcome) (float64, bool) {
		if o.trial.Usage == nil {
			return 0, false
		}
		return float64(o.trial.Usage.InputTokens + o.trial.Usage.OutputTokens), true
	},
}

var cost = Metric{
	Name: "cost_usd", Unit: "USD", LowerIsBetter: true, Needs: "needs reported usage and configured prices",
	due: always,
	of:  func(o *outcome) (float64, bool) { return known(o.trial.CostUSD) },
}

var seconds = Metric{
	Name: "seconds", Unit: "seconds", LowerIsBetter: true,
	of: func(o *outcome) (float64, bool) { return o.trial.Seconds, true },
}

func always(*outcome) bool { return true }

func known[T int64 | float64](v *T) (float64, bool) {
	if v == nil {
		return 0, false
	}
	return float64(*v), true
}

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func reciprocal(n int) float64 { return one(n > 0) / float64(max(1, n)) }
