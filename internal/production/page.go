package production

import (
	"fmt"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

const (
	// A journey's rules take the mean of this many scrapes.
	meanOver = 4
	// Thresholds of latency come from the first frames of the history.
	usualFrames = 10
	// reported is the share of journeys' pages that come from users and name no node, if they may.
	reported = 0.4
)

// A pageRule is a rule that could be the page, with the level that its series usually has.
type pageRule struct {
	scenario.Rule
	objective
	usual float64
}

// excess is how far the rule's level is beyond the usual one at a frame, where 1 is its threshold.
func (r *pageRule) excess(frames [][]float64, frame int) float64 {
	return (r.Level(frames, frame, r.Columns[0]) - r.usual) / (r.Threshold - r.usual)
}

// peak is the highest excess from one time until another.
func (r *pageRule) peak(s *sim.Sim, from, until int64) float64 {
	var highest float64
	for frame := sim.FramesUntil(from); frame < sim.FramesUntil(until); frame++ {
		if excess := r.excess(s.Frames(), frame); !math.IsNaN(excess) {
			highest = max(highest, excess)
		}
	}
	return highest
}

// pageRules gives each journey and each topic its objectives.
func (p *plan) pageRules(s *sim.Sim) []pageRule {
	var rules []pageRule
	budget := scenario.Pick(p.d, []float64{0.04, 0.05})
	for column, info := range s.Series() {
		at := slices.IndexFunc(p.journeys, func(j *journey) bool {
			if j.isTopic() {
				return j.node == info.Node && info.Whole()
			}
			return j.node == info.Node && info.Key == schema.KeyRoute && info.Value == p.m.Ops[j.op].Name
		})
		if at < 0 {
			continue
		}
		series := p.m.Describe(info)
		r := pageRule{objective: objective{journey: p.journeys[at]}, usual: scenario.Median(s.Frames()[:usualFrames], column)}
		r.Rule = scenario.Rule{
			Node: info.Node, Metric: series.Name, Labels: schema.PairsOf(series.Labels), Columns: []int{column},
			Over: meanOver, Objective: true, Critical: true,
		}
		if r.define(info, budget) {
			rules = append(rules, r)
		}
	}
	return rules
}

// define completes the rule for a series, and reports whether there is one.
func (r *pageRule) define(info sim.SeriesInfo, budget float64) bool {
	route := info.Value
	switch {
	case r.isTopic() && info.Measure == schema.MeasureQueueAge:
		r.Name, r.Threshold, r.Summary = "ConsumerLag", 10, "the oldest message has waited more than 10 s"
	case r.isTopic() && info.Measure == schema.MeasureDeadLetters:
		r.Name, r.Threshold, r.Summary = "DeadLetters", 0.08, "more than 8% of messages are dead-lettered"
	case r.isTopic():
		return false
	case info.Measure == schema.MeasureErrors:
		r.symptom, r.Name, r.Threshold = scenario.FeltAsErrors, "ErrorBudgetBurn", budget
		r.Summary = fmt.Sprintf("%s is burning its error budget: more than %.0f%% of requests fail", route, 100*budget)
	case info.Measure == schema.MeasureLatency:
		usualMS := int64(r.usual * 1000)
		r.symptom, r.Name = scenario.FeltAsLatency, "LatencyBudgetBurn"
		r.limitLatency(scenario.TwoDigits(max(usualMS*8/5, usualMS+70)))
	case info.Measure == schema.MeasureOutcomes && info.Statistic == schema.Share:
		r.symptom, r.Name, r.Threshold, r.Falls = scenario.FeltAsOutcomes, "CompletionsDropped", 0.93, true
		r.Summary = fmt.Sprintf("fewer than 93%% of the %s requests that succeed end in a completed journey", route)
	default:
		return false
	}
	return true
}

func (r *pageRule) limitLatency(ms int64) {
	r.Threshold = float64(ms) / 1000
	r.Summary = fmt.Sprintf("%s is burning its latency budget: the 95th percentile is above %d ms", r.Labels.Get(schema.KeyRoute), ms)
}

// asReport words a journey's page as what users tell support.
func (r *pageRule) asReport() {
	complaints := map[string]string{
		scenario.FeltAsErrors:   "they get errors when they",
		scenario.FeltAsLatency:  "it is slow to",
		scenario.FeltAsOutcomes: "they get no error, and nothing happens, when they",
	}
	name := r.name
	if name == r.Labels.Get(schema.KeyRoute) {
		name = "call " + name
	}
	r.Name, r.Anonymous = "UserReports", true
	r.Summary = "users tell support that " + complaints[r.symptom] + " " + name
}

// tighten lowers a rule of latency below the usual level from the onset on, and writes
// that into the change that does it.
func (p *plan) tighten(r *pageRule, c *change) {
	r.Origin, r.Before = c.id, new(r.Rule)
	r.limitLatency(scenario.TwoDigits(int64(r.usual * p.d.Uniform(600, 750))))
	r.From = sim.FramesUntil(p.onset)
	c.Diff = fmt.Sprintf("  alert: %s\n- threshold: %.0f ms\n+ threshold: %.0f ms", r.Name, 1000*r.Before.Threshold, 1000*r.Threshold)
}
