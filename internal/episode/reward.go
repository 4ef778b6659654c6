package episode

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// A prize is a gain or a penalty, at its full value.
type prize struct {
	name  string
	value float64
}

// SRE-Zero's rewards.
var (
	foundEvidence = prize{"evidence", 0.20}
	rootCause     = prize{"root cause", 0.25}
	remediation   = prize{"remediation", 0.25}
	resolution    = prize{"resolution", 0.20}
	efficiency    = prize{"efficiency", 0.10}

	invalidAction    = prize{"invalid action", -0.05}
	repeatedInvalid  = prize{"repeated invalid action", -0.10}
	wrongRemediation = prize{"wrong remediation", -0.15}
	premature        = prize{"premature resolution", -0.20}
	unrelatedRestart = prize{"restarted an unrelated service", -0.10}
	repeatedUseless  = prize{"repeated useless action", -0.05}
)

// The ways in which an episode fails.
const (
	outOfSteps   = "ran out of steps"
	escalated    = "escalated"
	abandoned    = "stopped before the end"
	notRecovered = "the system did not recover"
	wrongCause   = "named the wrong cause"
)

// earn adds a share of a prize. Like rewards of one step are one entry.
func (e *Remediation) earn(p prize, step int, share float64) {
	rewards := e.outcome.Rewards
	if last := len(rewards) - 1; last >= 0 && rewards[last].Step == step && rewards[last].Name == p.name {
		rewards[last].Value += float64(p.value * share)
		return
	}
	e.outcome.Rewards = append(rewards, schema.Reward{Step: step, Name: p.name, Value: p.value * share})
}

func (e *Remediation) resolve(m schema.Move, r *schema.MoveResult) {
	var noFault bool
	e.blamed, noFault = e.names.blame(m)
	faulty := len(e.c.Truth().RootCauses) > 0
	// Whoever took back the change behind a false page may name its node.
	tookBack := slices.ContainsFunc(e.writes, func(w *write) bool { return w.node == e.blamed && e.c.endsFalsePage(w) })
	named := e.c.isRoot(e.blamed) || noFault && !faulty || tookBack
	recovered := e.end("", r)
	if named {
		e.earn(rootCause, e.step, 1)
	}
	switch {
	case !recovered:
		e.outcome.Failure = notRecovered
		e.earn(premature, e.step, 1)
	case !named:
		e.outcome.Failure = wrongCause
	default:
		e.outcome.Success = true
		e.earn(resolution, e.step, 1)
		e.earn(efficiency, e.step, float64(e.budget-e.step)/float64(e.budget))
		needless := func(w *write) bool { return !e.c.endsFalsePage(w) }
		if !faulty && !slices.ContainsFunc(e.writes, needless) {
			// Leaving a healthy system alone is its remedy, and there is no evidence to miss.
			e.earn(remediation, e.step, 1)
			e.earn(foundEvidence, e.step, 1)
		}
	}
}

// end closes the episode, lets the system run on, and judges the writes by what it
// does. It reports whether the system recovered.
func (e *Remediation) end(failure string, r *schema.MoveResult) bool {
	if e.open != nil {
		e.settle(r)
	}
	e.situation.Done = true
	o := &e.outcome
	o.Failure, o.Actions, o.Budget, o.EvidenceTotal = failure, e.step, e.budget, len(e.found)
	faulty := len(e.c.Truth().RootCauses) > 0
	if len(e.writes) == 0 {
		o.PeakHarm, o.RequestsLost = new(0.0), new(int64(0))
		return !faulty
	}
	ended := e.sim.Now()
	e.sim.Mute()
	recovered := e.c.recovers(e.sim, e.changed)
	peak, lost := e.c.harm(e.sim)
	o.PeakHarm, o.RequestsLost = &peak, &lost

	var remedy []*write
	if faulty {
		remedy = e.remedy(recovered, ended)
		if recovered = recovered && len(remedy) > 0; recovered {
			e.earn(remediation, remedy[len(remedy)-1].step, 1)
		}
	}
	for _, w := range e.writes {
		switch {
		case slices.Contains(remedy, w), e.c.endsFalsePage(w):
		case w.move.Type == schema.RestartService && !e.c.isRoot(w.node):
			e.earn(unrelatedRestart, w.step, 1)
		default:
			e.earn(wrongRemediation, w.step, 1)
		}
	}
	slices.SortStableFunc(o.Rewards, func(a, b schema.Reward) int { return cmp.Compare(a.Step, b.Step) })
	return recovered
}

// remedy returns the writes that helped. After a recovery those are the ones that
// it cannot do without, found by playing the episode again without each in turn.
// Otherwise only a part of a fix that takes several actions has helped.
func (e *Remediation) remedy(recovered bool, ended int64) []*write {
	kept := slices.DeleteFunc(slices.Clone(e.writes), func(w *write) bool { return w.undone })
	if fix := e.c.Truth().Fix; !recovered {
		fix = slices.Clone(fix)
		several := len(fix) > 1
		return slices.DeleteFunc(kept, func(w *write) bool {
			i := slices.IndexFunc(fix, func(a schema.Action) bool { return a.Type == w.move.Type && a.Service == w.node && a.Key == w.move.Key })
			if i >= 0 {
				fix = slices.Delete(fix, i, i+1)
			}
			return i < 0 || !several
		})
	}
	// Usually those away from the fault can all go at once, which saves a replay for each.
	onRoots := slices.DeleteFunc(slices.Clone(kept), func(w *write) bool { return !e.c.isRoot(w.node) })
	if len(onRoots) > 0 && len(onRoots) < len(kept)-1 && e.recoversWith(onRoots, ended) {
		kept = onRoots
	}
	for _, w := range slices.Clone(kept) {
		others := slices.DeleteFunc(slices.Clone(kept), func(other *write) bool { return other == w })
		if len(others) > 0 && e.recoversWith(others, ended) {
			kept = others
		}
	}
	return kept
}

func (e *Remediation) recoversWith(writes []*write, ended int64) bool {
	s := muted(e.c.incident.Sim)
	for _, w := range writes {
		for _, d := range w.done {
			s.Run(d.at)
			if s.Apply(d.action) != nil {
				return false
			}
		}
	}
	s.Run(ended)
	return e.c.recovers(s, e.changed)
}
