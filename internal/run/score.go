package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/run/answers"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Score records the answers in a file as the trials of one agent. Nobody counted
// its rounds, so it stands as an agent that saw the whole bundle. A case that it
// left out is wrong.
func Score(ctx context.Context, o Options, path string) error {
	given, err := answers.Read(path)
	if err != nil {
		return err
	}
	o.Config.Evaluation.Mode = string(schema.Diagnose)
	p, err := newPlan(o)
	if err != nil {
		return err
	}
	file := filepath.Base(path)
	pl := &player{Agent: o.Config.Guest("answers:"+file, strings.TrimSuffix(file, filepath.Ext(file))), files: []string{path}, inProgram: true}
	pl.record = schema.AgentRecord{Name: pl.Name, Adapter: pl.Adapter, Model: pl.Model, Observation: schema.Full}
	pl.setup = fmt.Sprintf("%s (%s, 0 rounds)", pl.Adapter, schema.Full)
	p.players, p.repeats, p.referee.timeout = cast{pl}, 1, 0
	if p.cases, err = p.chooser().choose(ctx); err != nil {
		return err
	}
	p.conditions = []schema.Condition{p.cases.info.Frozen}
	byID := map[string]answers.Answer{}
	for _, a := range given {
		if _, known := slices.BinarySearchFunc(p.cases.data.Cases, a.CaseID, func(e dataset.Entry, id string) int { return strings.Compare(e.ID, id) }); !known {
			return fmt.Errorf("%s:%d: %s has no case %q (want the name of a folder under cases/, kept as text)", path, a.Line, p.cases.origin, a.CaseID)
		}
		byID[a.CaseID] = a
	}
	if err := p.describeRun(); err != nil {
		return err
	}
	return p.withFolder(ctx, func(f *results.Folder, l *ledger, _ *tracker) error { return p.recordAnswers(ctx, f, l, byID) })
}

func (p *plan) recordAnswers(ctx context.Context, f *results.Folder, l *ledger, byID map[string]answers.Answer) error {
	missing := 0
	for _, e := range p.cases.entries {
		var o outcome
		o.TrialKey = schema.TrialKey{Mode: schema.Diagnose, Agent: p.players[0].Name, Digest: e.Digest, Condition: p.conditions[0]}
		if a, found := byID[e.ID]; found {
			o.Answer, o.Usage = &a.Diagnosis, a.Usage
			o.settle(checkAnswered(a.Diagnosis))
		} else {
			o.settle(gaveUp("the file has no answer for this case"))
			missing++
		}
		t := o.Trial
		if !l.wanted(t.TrialKey) {
			continue
		}
		c, err := p.cases.record(e)
		if err != nil {
			return err
		}
		if t.Status == schema.Answered {
			t.Fix = episode.NewFixTester(c.Truth).Test(t.Answer.Fix)
		}
		p.secrets.HideIn(&t, c.Topology)
		t.CostUSD = p.header.Cost(t)
		if err := cmp.Or(ctx.Err(), f.Append(t)); err != nil {
			return err
		}
		l.add(t)
	}
	cases := len(p.cases.entries)
	p.say("Read answers to %d of %s.", cases-missing, text.Count(cases, "case"))
	if missing > 0 {
		p.say("A case with no answer counts as wrong.")
	}
	if outside := len(byID) - (cases - missing); outside > 0 {
		p.say("Left out %s to cases that are not selected.", text.Count(outside, "answer"))
	}
	return nil
}
