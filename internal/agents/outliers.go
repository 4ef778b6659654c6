package agents

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// baro is the RobustScorer of Pham, Ha and Zhang, "BARO: Robust Root Cause
// Analysis for Microservices via Multivariate Bayesian Online Change Point
// Detection" (FSE 2024). The case's windows stand in for its change point.
func baro(obs schema.Observation) schema.Diagnosis {
	return blame(outliers(obs, "interquartile ranges above its median", func(healthy []float64) (centre, scale float64) {
		slices.Sort(healthy)
		centre, scale = stats.Quantile(healthy, 0.5), stats.Quantile(healthy, 0.75)-stats.Quantile(healthy, 0.25)
		if isRounding(scale, centre) {
			scale = stat.PopStdDev(healthy, nil)
		}
		return centre, scale
	}))
}

// nsigma is the baseline of that name in RCAEval (Pham et al., WWW 2025).
func nsigma(obs schema.Observation) schema.Diagnosis {
	return blame(outliers(obs, "standard deviations above its mean", func(healthy []float64) (centre, scale float64) {
		return stat.PopMeanStdDev(healthy, nil)
	}))
}

// outliers ranks each node by its best series: (the maximum in the incident
// window − centre) / scale, as fit finds them in the reference window. A series
// that is constant in either window is dropped.
func outliers(obs schema.Observation, unit string, fit func(healthy []float64) (centre, scale float64)) []suspect {
	var suspects []suspect
	var names []string
	var healthy []float64
	best := map[string]int{}
	for _, s := range obs.Metrics {
		healthy = append(healthy[:0], s.Within(obs.Reference).Values...)
		now := s.Within(obs.Incident).Values
		if isConstant(healthy) || isConstant(now) {
			continue
		}
		centre, scale := fit(healthy)
		if isRounding(scale, centre) {
			continue
		}
		score := (slices.Max(now) - centre) / scale
		if at, seen := best[s.Node]; !seen {
			best[s.Node] = len(suspects)
			suspects, names = append(suspects, suspect{node: s.Node, score: score}), append(names, s.Name)
		} else if score > suspects[at].score {
			suspects[at].score, names[at] = score, s.Name
		}
	}
	for i := range suspects {
		suspects[i].why = fmt.Sprintf("%s peaked %.1f %s", names[i], suspects[i].score, unit)
	}
	return rank(suspects)
}

func isConstant(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] })
}

// isRounding reports whether a spread is zero but for floating-point error.
func isRounding(spread, centre float64) bool { return spread <= 1e-9*math.Abs(centre) }
