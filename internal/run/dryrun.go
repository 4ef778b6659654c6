package run

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
)

// DryRun prints what Run would do, and fails where it would. It starts each agent
// and makes the cases, but plays no trial and leaves the results folder alone.
func DryRun(ctx context.Context, o Options, out io.Writer) error {
	return withPlan(ctx, o, nil, func(p *plan) error {
		row := func(label, format string, args ...any) {
			fmt.Fprintf(out, "%-11s %s\n", label, text.Line(p.secrets.Hide(fmt.Sprintf(format, args...))))
		}
		k := p.keeper()
		dir := k.dir
		d, err := k.decide()
		if err != nil {
			return err
		} else if d.course == refuse {
			return d.refusal(dir)
		}
		l, resumed := p.ledger(), dir
		if d.course != resume {
			resumed = ""
			if k.keepsEarlier() {
				resumed = results.Shelved(dir, k.sameRun)
			}
		}
		if resumed != "" {
			if err := results.Trials(resumed, l.recall); err != nil {
				return err
			}
		}

		if p.Config.File != "" {
			row("Config", "%s", p.Config.File)
		}
		if mode := p.header.Fingerprint["mode"]; mode != "" {
			row("Mode", "%s", mode)
		}
		row("Cases", "%d of %s", len(p.cases.entries), p.cases.origin)
		if p.cases.shard.Count > 0 {
			row("Shard", "%s", p.cases.shard)
		}
		row("Conditions", "%s", p.header.Fingerprint["conditions"])
		for _, pl := range p.players {
			facts := []string{p.header.Fingerprint["agent "+pl.Name]}
			if pl.record.Guard != "" {
				facts = append(facts, "guard "+pl.record.Guard)
			}
			if pl.Model != "" {
				facts = append(facts, "model "+pl.Model)
			}
			if pl.Endpoint != "" {
				facts = append(facts, "at "+pl.Endpoint)
			}
			row("Agent", "%s: %s", pl.Name, strings.Join(facts, ", "))
		}
		total := len(p.players) * p.perAgent()
		row("Trials", "%d (%s): %d kept, %d to run", total, p.size(), l.keptInAll(), total-l.keptInAll())
		row("Bounds", "%s", p.bounds())
		row("Output", "%s (%s)", dir, map[course]string{
			begin: "new", resume: "resumed", replace: "any run in it is replaced", shelve: "the run in it moves to earlier/",
		}[d.course])
		return nil
	})
}

func (p *plan) bounds() string {
	bounds := []string{fmt.Sprintf("%d at a time", p.workers())}
	if p.referee.timeout > 0 {
		bounds = append(bounds, fmt.Sprintf("%v for each", p.referee.timeout))
	}
	if rate := p.Config.Run.RateLimit; rate > 0 {
		bounds = append(bounds, fmt.Sprintf("%v a minute", rate))
	}
	if cost := p.Config.Run.MaxCost; cost > 0 {
		bounds = append(bounds, fmt.Sprintf("$%v in all", cost))
	}
	return strings.Join(bounds, ", ")
}
