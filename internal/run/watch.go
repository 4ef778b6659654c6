package run

import (
	"context"
	"io"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/schema"
)

// Watch plays one trial as Run would, and records nothing: that of the first agent
// on the first case, under the last condition. onStep is called as the agent is
// served, with secrets hidden.
func Watch(ctx context.Context, c *config.Config, onStep func(schema.Step)) (r *schema.Results, err error) {
	err = withPlan(ctx, Options{Config: c, Stderr: io.Discard}, nil, func(p *plan) error {
		record, jobs, err := p.sample()
		if err != nil {
			return err
		}
		p.referee.onStep = func(s schema.Step) {
			t := schema.Trial{Steps: []schema.Step{s}}
			p.secrets.HideIn(&t, record.Topology)
			onStep(t.Steps[0])
		}
		played, err := p.referee.play(ctx, jobs[0])
		r = p.resultsOf(record, played.Trial)
		return err
	})
	return r, err
}
