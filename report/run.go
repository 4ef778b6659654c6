package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A selection is an agent under a condition: one row of most tables.
type selection = metrics.Selection

var (
	clean    schema.Condition
	statuses = []schema.Status{schema.Answered, schema.TimedOut, schema.AgentError, schema.ProviderError}
)

// metric looks up a name that is written in this package.
func metric(name string) metrics.Metric {
	m, err := metrics.Lookup(name)
	if err != nil {
		panic(err)
	}
	return m
}

// A run is a set of results with its scores.
type run struct {
	*schema.Results
	scores *metrics.Scores
	// own holds the metrics that the caller brought.
	own []metrics.Metric
	// headline is accuracy, solved or, for episodes, success_rate.
	headline metrics.Metric
	// trials holds indexes into Trials.
	trials map[selection][]int
	// all has each agent under each of its conditions. rows has the headline
	// ones: the degraded if there are any.
	all, rows []selection
	// played holds the digests of the cases that have a trial.
	played map[string]bool
	// knownScores holds what caseScores has worked out.
	knownScores map[selection]map[string]float64
	// stopped marks a run that ended once its verdict was settled.
	stopped bool
}

func newRun(results *schema.Results, own []metrics.Metric) (*run, error) {
	scores, err := metrics.ScoreWith(results, own...)
	if err != nil {
		return nil, err
	}
	r := &run{Results: results, scores: scores, own: own, headline: scores.Headline(),
		trials: map[selection][]int{}, played: map[string]bool{}, knownScores: map[selection]map[string]float64{}}
	for i := range r.Trials {
		sel := selectionOf(&r.Trials[i])
		r.trials[sel] = append(r.trials[sel], i)
		r.played[r.Trials[i].Digest] = true
	}
	r.stopped = len(r.Runs) == 1 && r.Runs[0].StoppedEarly && len(r.played) < len(r.Cases)
	for _, a := range r.Agents {
		var played []selection
		for _, c := range r.Conditions {
			// Runs that are read as one need not share their conditions.
			if sel := (selection{Agent: a.Name, Condition: c}); len(r.trials[sel]) > 0 || r.planned(a) == r.plan() {
				played = append(played, sel)
			}
		}
		r.all = append(r.all, played...)
		if len(played) > 1 {
			played = slices.DeleteFunc(played, func(sel selection) bool { return sel.Condition == clean })
		}
		r.rows = append(r.rows, played...)
	}
	return r, nil
}

// headlineTitle is the headline metric at the start of a title.
func (r *run) headlineTitle() string {
	return strings.ToUpper(r.headline.Name[:1]) + strings.ReplaceAll(r.headline.Name[1:], "_", " ")
}

// metrics returns those that the run's mode can have.
func (r *run) metrics() []metrics.Metric {
	return keep(r.scores.Metrics(), func(m metrics.Metric) bool { return m.AppliesTo(r.scores.Mode()) })
}

func selectionOf(t *schema.Trial) selection { return selection{Agent: t.Agent, Condition: t.Condition} }

func (r *run) agent(name string) (schema.AgentRecord, error) {
	var names []string
	for _, a := range r.Agents {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return schema.AgentRecord{}, fmt.Errorf("no agent is named %q (want %s)", name, text.Or(names))
}

func (r *run) isCeiling(name string) bool {
	return slices.ContainsFunc(r.Agents, func(a schema.AgentRecord) bool { return a.Name == name && a.Ceiling })
}

// contestants returns the agents that were not handed the truth, or all if all were.
func (r *run) contestants() []schema.AgentRecord {
	if fair := keep(r.Agents, func(a schema.AgentRecord) bool { return !a.Ceiling }); len(fair) > 0 {
		return fair
	}
	return r.Agents
}

func ofAgent(rows []selection, name string) []selection {
	return keep(rows, func(sel selection) bool { return sel.Agent == name })
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, v := range all {
		if wanted(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func conditionsOf(rows []selection) (conditions []schema.Condition) {
	for _, sel := range rows {
		if !slices.Contains(conditions, sel.Condition) {
			conditions = append(conditions, sel.Condition)
		}
	}
	return conditions
}

func (r *run) count(sel selection, status schema.Status) (n int) {
	for _, i := range r.trials[sel] {
		if r.Trials[i].Status == status {
			n++
		}
	}
	return n
}

// A tally adds up the trials of a selection. Spending includes the unscored ones.
type tally struct {
	Trials   int                   `json:"trials"`
	Statuses map[schema.Status]int `json:"statuses"`
	Mistakes map[string]int        `json:"mistakes"`
	// Rivals counts the mistakes that blamed a rival, by the test that rules it out.
	Rivals map[string]int `json:"rivals_blamed,omitempty"`
	// EvidenceLost counts cases.
	EvidenceLost int           `json:"cases_with_evidence_lost"`
	Usage        *schema.Usage `json:"total_usage"`
	WithUsage    int           `json:"trials_with_usage"`
	CostUSD      *float64      `json:"total_cost_usd"`
	WithCost     int           `json:"trials_with_cost"`
}

func (r *run) tally(sel selection) tally {
	sum := tally{Trials: len(r.trials[sel]), Statuses: map[schema.Status]int{}, Mistakes: map[string]int{}, Rivals: map[string]int{}}
	for _, status := range statuses {
		sum.Statuses[status] = r.count(sel, status)
	}
	lost := map[string]bool{}
	var usage schema.Usage
	var cost float64
	for _, i := range r.trials[sel] {
		t := &r.Trials[i]
		verdict := r.scores.Trial(i)
		if verdict.Mistake != "" {
			sum.Mistakes[verdict.Mistake]++
		}
		if verdict.Rival != nil {
			sum.Rivals[verdict.Rival.RuledOutBy]++
		}
		if t.EvidenceLost {
			lost[t.Digest] = true
		}
		if t.Usage != nil {
			usage.Add(*t.Usage)
			sum.Usage, sum.WithUsage = &usage, sum.WithUsage+1
		}
		if t.CostUSD != nil {
			cost += *t.CostUSD
			sum.CostUSD, sum.WithCost = &cost, sum.WithCost+1
		}
	}
	sum.EvidenceLost = len(lost)
	return sum
}

// bestFloor returns the highest floor of a figure, if it has any.
func (r *run) bestFloor(sel selection, m metrics.Metric) (metrics.Floor, bool) {
	floors := r.scores.Floors(sel, m)
	if len(floors) == 0 {
		return metrics.Floor{}, false
	}
	return slices.MaxFunc(floors, func(a, b metrics.Floor) int { return cmp.Compare(a.Value, b.Value) }), true
}

// name is an agent as a reader sees it.
func (r *run) name(agent string) string {
	if r.isCeiling(agent) {
		return agent + " (ceiling)"
	}
	if slices.ContainsFunc(r.Agents, func(a schema.AgentRecord) bool { return a.Name == agent && a.Guard != "" }) {
		return agent + " (guarded)"
	}
	return agent
}

// label names a row, with its condition where that tells rows apart.
func (r *run) label(sel selection) string {
	return r.name(sel.Agent) + r.under(sel.Condition)
}

func (r *run) under(c schema.Condition) string {
	if slices.ContainsFunc(r.rows, func(sel selection) bool { return sel.Condition != c }) {
		return " (" + text.Condition(c) + ")"
	}
	return ""
}

func conditionsText(conditions []schema.Condition) string {
	var parts []string
	for _, c := range conditions {
		parts = append(parts, text.Condition(c))
	}
	return strings.Join(parts, "; ")
}
