package run

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A ledger knows which trials are finished and what they cost, and says when a
// run must stop. It is safe for concurrent use.
type ledger struct {
	header *results.Header
	bounds config.Run
	// retry lists the statuses that are played again.
	retry []schema.Status

	mu sync.Mutex
	// before holds the trials that earlier runs finished. Those of this run are
	// only counted.
	before map[schema.TrialKey]bool
	kept   map[string]int
	// spent covers every attempt, also those that a later one replaced.
	spent   float64
	streaks map[string]streak
	seen    map[agentStatus]bool
}

type agentStatus struct {
	agent  string
	status schema.Status
}

// A streak is the errors in a row of one agent.
type streak struct {
	length    int
	firstCase string
}

func (p *plan) ledger() *ledger {
	return &ledger{
		header: &p.header, bounds: p.Config.Run, retry: p.Retry,
		before: map[schema.TrialKey]bool{}, kept: map[string]int{}, streaks: map[string]streak{}, seen: map[agentStatus]bool{},
	}
}

// recall takes in a trial of an earlier run. Trials come oldest first.
func (l *ledger) recall(t schema.Trial) {
	if cost := l.header.Cost(t); cost != nil {
		l.spent += *cost
	}
	if l.before[t.TrialKey] {
		l.kept[t.Agent]--
	}
	finished := t.Status != schema.ProviderError && !slices.Contains(l.retry, t.Status)
	l.before[t.TrialKey] = finished
	if finished {
		l.kept[t.Agent]++
	}
}

func (l *ledger) wanted(key schema.TrialKey) bool { return !l.before[key] }

// add takes in a trial that is on disk, and reports whether it is the agent's
// first with that status in this run.
func (l *ledger) add(t schema.Trial) (first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.CostUSD != nil {
		l.spent += *t.CostUSD
	}
	if t.Status != schema.ProviderError {
		l.kept[t.Agent]++
	}
	first = !l.seen[agentStatus{t.Agent, t.Status}]
	l.seen[agentStatus{t.Agent, t.Status}] = true
	return first
}

func (l *ledger) keptOf(agent string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.kept[agent]
}

func (l *ledger) keptInAll() (n int) {
	for _, a := range l.header.Agents {
		n += l.keptOf(a.Name)
	}
	return n
}

func (l *ledger) overBudget() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit := l.bounds.MaxCost; limit > 0 && l.spent >= limit {
		return fmt.Errorf("the run has cost $%.4f, which reaches the limit of $%v: raise --max-cost to go on", l.spent, limit)
	}
	return nil
}

// judge returns an error if a trial's last attempt is a reason to stop.
func (l *ledger) judge(pl *player, o outcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	bounds := l.bounds
	switch {
	case o.fatal:
		return fmt.Errorf("the provider of %s refused: %s", pl.Name, o.Error)
	case bounds.MaxCost > 0 && pl.Paid() && o.Status == schema.Answered && o.Usage == nil:
		return fmt.Errorf("%s reported no token usage, so --max-cost cannot bound it: report usage from the agent, or drop the limit", pl.Name)
	case o.Status == schema.Answered || o.Status == schema.TimedOut:
		delete(l.streaks, pl.Name)
		return nil
	}
	s := l.streaks[pl.Name]
	s.length++
	if s.length == 1 {
		s.firstCase = o.Digest
	}
	l.streaks[pl.Name] = s
	// The repeats of one case that an agent cannot handle say nothing of the rest.
	if bounds.MaxErrorsInRow == 0 || s.length < bounds.MaxErrorsInRow || s.length > 1 && s.firstCase == o.Digest {
		return nil
	}
	msg := fmt.Sprintf("%s failed %s in a row, the last with: %s", pl.Name, text.Count(s.length, "trial"), o.Error)
	if lines := strings.Split(strings.TrimSpace(o.Stderr), "\n"); lines[0] != "" {
		msg += "\nThe agent wrote:\n  " + strings.Join(lines[max(0, len(lines)-15):], "\n  ")
	}
	if o.Status == schema.AgentError {
		msg += "\nWatch one case with --debug. --retry agent_error plays the failed trials again"
	}
	return fmt.Errorf("%s", msg)
}
