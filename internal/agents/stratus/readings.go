package stratus

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

func means(r schema.Reading) schema.Meaning { return schema.GuessMeaning(r.Name, r.Unit) }

func isUp(r schema.Reading) bool { return means(r).Measure == schema.MeasureUp }

func value(v *float64) float64 {
	if v == nil {
		return 0
	}
	return *v
}

// excess is how bad a value of a series is: 1 for a rise that an operator would
// just notice, and 0 for a series that says nothing of how users fare.
func excess(r schema.Reading, v *float64) float64 {
	usual := value(r.Usual)
	switch m := means(r); {
	case v == nil:
		return 0
	case m.Measure == schema.MeasureErrors, m.Measure == schema.MeasureDeadLetters:
		return (*v - usual) / 0.05
	case m.Measure == schema.MeasureMisses:
		return (*v - usual) / 0.2
	case m.Measure == schema.MeasureLatency && m.Statistic == schema.P95:
		return (*v - usual) / max(usual, 0.02)
	case m.Measure == schema.MeasureQueueAge:
		return (*v - usual) / 5
	case m.Measure == schema.MeasureUp:
		return 2 * (1 - *v)
	}
	return 0
}

// quiet reports whether a node has served well for the last two minutes.
func quiet(readings []schema.Reading) bool {
	return !slices.ContainsFunc(readings, func(r schema.Reading) bool {
		return r.Peer == "" && r.Instance == "" && excess(r, r.Peak) > 1 || isUp(r) && excess(r, r.Now) > 0
	})
}

// mending reports whether the paged node is well now, or on its way there. The
// page itself lags by a minute.
func mending(s *schema.Situation) bool {
	return !s.Paging || !slices.ContainsFunc(s.LastResult.Details.Metrics, func(r schema.Reading) bool {
		own := r.Peer == "" && r.Instance == "" || isUp(r)
		return own && excess(r, r.Now) > 1 && (isUp(r) || excess(r, r.Now) > excess(r, r.Peak)/2)
	})
}

// has reports whether some series of a measure passes a test.
func has(readings []schema.Reading, measure schema.Measure, test func(r schema.Reading) bool) bool {
	return slices.ContainsFunc(readings, func(r schema.Reading) bool { return means(r).Measure == measure && test(r) })
}

func full(r schema.Reading) bool { return value(r.Peak) > 0.9 && value(r.Usual) < 0.8 }

// rose holds for a series that is several times what it was, and not merely above zero.
func rose(r schema.Reading) bool {
	floor := map[string]float64{"s": 0.02, "1": 0.1}[r.Unit]
	return value(r.Peak) > 3*value(r.Usual)+floor && (floor > 0 || value(r.Peak) > 1)
}

func down(r schema.Reading) bool { return isUp(r) && value(r.Now) < 1 }

// overrun holds for a rate of served requests that has risen by half.
func overrun(r schema.Reading) bool { return r.Peer == "" && value(r.Peak) > 1.5*value(r.Usual) }
