package run

import (
	"slices"
	"sync"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/schema"
)

// clean is the condition that degrades nothing.
var clean schema.Condition

// A job is a trial still to play.
type job struct {
	player *player
	caseID string
	key    schema.TrialKey
	// scene is made once for all the agents, and freed with the last job that holds it.
	scene func() (scene, error)
}

// jobs returns the wanted trials of a case.
//
// The clean trials come last, so that an agent that remembers cannot carry what
// it saw there into the degraded ones, which give the headline figures.
func (p *plan) jobs(e dataset.Entry, wanted func(schema.TrialKey) bool) []job {
	stage := p.mode.stage(stagedCase{
		Entry: e, data: p.cases.data, truth: p.cases.truths[e.ID],
		conditions: p.conditions, repeats: p.repeats, metricsOnly: p.players.metricsOnly(),
	})
	var jobs []job
	for _, c := range slices.Backward(p.conditions) {
		for repeat := range p.repeats {
			shared := sync.OnceValues(func() (scene, error) { return stage.scene(c, repeat) })
			for _, pl := range p.players {
				key := schema.TrialKey{Mode: p.Config.Mode(), Agent: pl.Name, Digest: e.Digest, Condition: c, Repeat: repeat}
				if wanted(key) {
					jobs = append(jobs, job{player: pl, caseID: e.ID, key: key, scene: shared})
				}
			}
		}
	}
	return jobs
}

// sample narrows the plan to its first case, once, under its last condition. It
// returns that case and each agent's job.
func (p *plan) sample() (schema.CaseRecord, []job, error) {
	p.conditions, p.repeats = p.conditions[len(p.conditions)-1:], 1
	first := p.cases.entries[0]
	record, err := p.cases.record(first)
	return record, p.jobs(first, func(schema.TrialKey) bool { return true }), err
}

// resultsOf returns a trial of the sample as results that can be scored.
func (p *plan) resultsOf(c schema.CaseRecord, t schema.Trial) *schema.Results {
	t.CostUSD = p.header.Cost(t)
	return &schema.Results{
		HopRange: p.header.HopRange, Agents: p.header.Agents, Cases: []schema.CaseRecord{c},
		Conditions: p.conditions, Repeats: 1, Trials: []schema.Trial{t},
	}
}
