package metrics

import "math"

// graded returns the metric of one of a run's graders, whose grades are in its trials.
func graded(name string) Metric {
	return Metric{
		Name: name, Needs: "needs a trial that its grader applies to",
		Score: func(t Trial) (float64, bool) {
			grade, given := t.Record.Grades[name]
			switch {
			case !given:
				return math.NaN(), true
			case grade.Score == nil:
				return 0, false
			}
			return *grade.Score, true
		},
		Why: func(t Trial) string {
			grade, given := t.Record.Grades[name]
			switch {
			case !given:
				return "the grader has not graded it"
			case grade.Why == "":
				return "the grader gives no reason"
			}
			return grade.Why
		},
	}
}
