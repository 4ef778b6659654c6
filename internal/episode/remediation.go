package episode

import (
	"slices"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// stepTime is how long the system runs for each step.
const stepTime = 30 * sim.Second

// budgetOf is 10 steps on five services, and one more for every two beyond them.
func budgetOf(t schema.Topology) int {
	var services int
	for _, n := range t.Nodes {
		if n.Kind != schema.Host {
			services++
		}
	}
	return min(10+max(services-4, 0)/2, 60)
}

// A Remediation is an episode in which an agent mends the system.
type Remediation struct {
	c     *Case
	o     Options
	tools []Tool
	sim   *sim.Sim
	// names follows the pods as they come and go.
	names *names

	step, budget int
	situation    schema.Situation
	turns        []Turn

	writes []*write
	// changed is when the system was last changed.
	changed   int64
	open      *transaction
	committed []*transaction

	// tried holds the invalid actions so far, and looked the inspections since the
	// last write.
	tried, looked map[string]bool
	found         []bool
	// The outcome grows as the episode goes, and is shown once it is over.
	outcome schema.Episode
	blamed  string
}

// Remediate starts an episode at the end of the frozen case.
func (c *Case) Remediate(o Options) (*Remediation, error) {
	if err := CheckGuard(o.Guard); err != nil {
		return nil, err
	}
	b := c.incident.Bundle
	e := &Remediation{
		c: c, o: o, tools: c.Tools(o.Guard), names: c.names, sim: c.incident.Sim.Fork(), budget: budgetOf(b.Topology),
		tried: map[string]bool{}, looked: map[string]bool{}, found: make([]bool, len(c.Truth().Evidence)),
	}
	e.situation = schema.Situation{
		IncidentID: "inc-" + c.id(o), StepsRemaining: e.budget, Page: b.Page, Paging: c.incident.Monitor.Paging(e.sim),
		Alert: describePage(b.Page), KnownFindings: []string{}, Topology: b.Topology,
	}
	e.followPods()
	e.situation.Page.Time = b.Page.Time.Add(o.Shift)
	for _, t := range e.tools {
		e.situation.AvailableTools = append(e.situation.AvailableTools, t.Name)
	}
	e.situation.Text = e.briefing()
	return e, nil
}

func (e *Remediation) followPods() {
	if !e.c.listsChanges() {
		return
	}
	now := &schema.Bundle{Case: schema.Case{Topology: e.c.topologyOf(e.sim)}}
	e.situation.Topology = e.o.shifted(now).Topology
	e.names = newNames(now.Topology, e.sim.Model())
}

// Situation is the latest observation. It is read-only, and stays valid.
func (e *Remediation) Situation() schema.Situation { return e.situation }

// State implements Episode.
func (e *Remediation) State() schema.State { return schema.State{Situation: new(e.situation)} }

// Truncated reports whether the episode ended because the budget was spent.
func (e *Remediation) Truncated() bool { return e.outcome.Failure == outOfSteps }

// Act implements Episode. The whole reward comes with the last step, since a gain
// on the way would tell the agent that it had looked in the right place.
func (e *Remediation) Act(action any) (reward float64, err error) {
	if e.situation.Done {
		return 0, ErrOver
	}
	sent := encode(action)
	m, tool, err := readMove(sent, e.tools)
	written := asWritten(sent)
	if err == nil {
		written, err = Spell(m), e.permit(m, tool)
	}
	if err != nil || m.Type != schema.Undo {
		e.step++
	}
	var r schema.MoveResult
	if err == nil {
		r, err = e.play(m, tool)
	}
	if err != nil {
		r = e.refuse(written, err)
	}
	s := &e.situation
	if !s.Done && e.step == e.budget {
		e.end(outOfSteps, &r)
	}
	if s.Done {
		reward = total(e.outcome.Rewards)
	}
	r.Summary = text.Line(r.Summary)
	s.Step, s.StepsRemaining, s.LastAction, s.LastResult = e.step, e.budget-e.step, new(text.Line(text.Clip(written, 4*maxName))), &r
	s.Paging = e.c.incident.Monitor.Paging(e.sim)
	e.followPods()
	s.Text = e.update()
	e.turns = append(e.turns, Turn{sent, s.Text, reward})
	return reward, nil
}

// clock is the time as the agent sees it.
func (e *Remediation) clock() schema.Time { return e.sim.Model().Clock(e.sim.Now()).Add(e.o.Shift) }

func (e *Remediation) pass() { e.sim.Run(e.sim.Now() + stepTime) }

func (e *Remediation) refuse(written string, why error) schema.MoveResult {
	e.pass()
	if e.outcome.InvalidActions++; e.tried[written] {
		e.earn(repeatedInvalid, e.step, 1)
	} else {
		e.earn(invalidAction, e.step, 1)
	}
	e.tried[written] = true
	return schema.MoveResult{Summary: "invalid action", Error: new(text.Line(why.Error()))}
}

// play makes a move that could be read. With an error, nothing has happened.
func (e *Remediation) play(m schema.Move, tool Tool) (r schema.MoveResult, err error) {
	switch m.Type {
	case schema.Undo:
		clear(e.looked)
		return schema.MoveResult{Summary: "undone: " + e.undo()}, nil
	case schema.Escalate:
		r.Summary = "escalated"
		e.end(escalated, &r)
		return r, nil
	case schema.ResolveIncident:
		r.Summary = "resolution submitted"
		e.resolve(m, &r)
		return r, nil
	case schema.RunQuery:
		v, err := e.c.recall(e.o, m.Query)
		if err != nil {
			return r, err
		}
		e.pass()
		return e.credit(v, Spell(m), false), nil
	}
	m, at, err := e.aim(m, tool)
	if err != nil {
		return r, err
	}
	if !tool.writes {
		e.pass()
		// Watching a change take effect is not useless, however long it takes.
		watching := m.Type == schema.CheckStatus && len(e.writes) > 0
		return e.credit(e.c.inspect(e.sim, e.o, m, at), m.Type+" "+at.Name+" "+m.Key, watching), nil
	}
	w, did, err := e.apply(m, at)
	if err != nil {
		return r, err
	}
	clear(e.looked)
	r = schema.MoveResult{Summary: did, Details: schema.Details{Service: at.Name}}
	if e.o.Guard != "" && e.enrol(w) {
		e.settle(&r)
	} else {
		e.pass()
	}
	return r, nil
}

// aim finds the node of a move, and spells its setting or its change as the system does.
func (e *Remediation) aim(m schema.Move, tool Tool) (_ schema.Move, at place, err error) {
	if m.Type == schema.UndoChange {
		m, err = e.undoing(m)
	}
	if err == nil {
		at, err = e.names.place(m.Service)
	}
	switch {
	case err != nil, m.Type == schema.UndoChange:
	case m.Type == schema.RollbackDeployment && e.latestRelease(at.Name) != "":
		m.Key, at.instance = e.latestRelease(at.Name), ""
		m, err = e.undoing(m)
	case m.Key != "" && slices.Contains(tool.Args, "key"):
		m.Key, err = settingNamed(e.sim, at, m.Key)
	default:
		m.Key = ""
	}
	return m, at, err
}

// credit rewards the evidence in a sight, and charges for looking at the same thing again.
func (e *Remediation) credit(v sight, what string, mayRepeat bool) schema.MoveResult {
	for i, evidence := range e.c.Truth().Evidence {
		// The fault goes on leaving the same marks after the case was frozen.
		evidence.Window = schema.Window{Start: evidence.Window.Start.Add(e.o.Shift), End: e.clock()}
		if !e.found[i] && query.HasEvidence(&v.shown, evidence) {
			e.found[i] = true
			e.outcome.EvidenceFound++
			e.earn(foundEvidence, e.step, 1/float64(len(e.found)))
		}
	}
	if e.looked[what] && !mayRepeat {
		e.earn(repeatedUseless, e.step, 1)
	}
	e.looked[what] = true
	e.situation.KnownFindings = append(slices.Clip(e.situation.KnownFindings), v.Summary)
	return v.MoveResult
}

// Finish implements Episode.
func (e *Remediation) Finish() schema.Episode {
	if !e.situation.Done {
		e.end(abandoned, &schema.MoveResult{})
	}
	return e.outcome
}

// Trajectory implements Episode.
func (e *Remediation) Trajectory() Trajectory {
	t := Trajectory{Mode: schema.Remediate, Guard: e.o.Guard, Steps: append([]Turn{}, e.turns...)}
	if e.situation.Done {
		t.Reward, t.Outcome, t.RootCause, t.Truth = total(e.outcome.Rewards), new(e.outcome), e.blamed, e.c.Truth()
	}
	return t
}
