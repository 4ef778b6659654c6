// Package stratus mends an incident as a state machine of four roles, after
// STRATUS (NeurIPS 2025): detect, diagnose, mitigate and undo.
//
// The machine decides who acts next and whether a mitigation worked. A driver,
// which is a set of rules or a model, decides what to look at and what to change.
// Every action carries its role, so it is the episode that keeps the first two
// from writing.
package stratus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/schema"
)

// An action is a move as an object, which the machine stamps with its role.
type action = map[string]any

// A driver thinks for the roles diagnose and mitigate, in one episode.
type driver interface {
	// see is told the state after every action.
	see(schema.State)
	// look returns the next inspection, or nil when it is ready to mitigate.
	look(context.Context) (action, error)
	// change returns a mitigation that it has not tried, or nil.
	change(context.Context) (action, error)
	// verdict is the resolution that names the cause as it now believes it.
	verdict() action
}

// An Agent is safe for concurrent episodes.
type Agent struct {
	retry, undo bool
	// model is nil for an agent that rules drive.
	model *llm.Agent
}

// New reads the options retry and undo. With a model, it hands that the others.
func New(options map[string]any, model *llm.Config) (*Agent, error) {
	a, rest := &Agent{retry: true, undo: true}, maps.Clone(options)
	for key, field := range map[string]*bool{"retry": &a.retry, "undo": &a.undo} {
		if value, set := rest[key]; set {
			var err error
			if *field, err = strconv.ParseBool(fmt.Sprint(value)); err != nil {
				return nil, fmt.Errorf("stratus option %s: bad value %q (want true or false)", key, fmt.Sprint(value))
			}
			delete(rest, key)
		}
	}
	if model == nil && len(rest) > 0 {
		return nil, fmt.Errorf("stratus has no option %q (want retry or undo)", slices.Min(slices.Collect(maps.Keys(rest))))
	}
	var err error
	if model != nil {
		model.Options = rest
		a.model, err = llm.New(*model)
	}
	return a, err
}

// A machine plays one episode. After an error it does nothing more.
type machine struct {
	*Agent
	ctx      context.Context
	controls adapter.Controls
	driver   driver
	s        *schema.Situation
	entry    string
	err      error
}

// A role does its work, and returns the next.
type role func() role

// Play implements adapter.Player.
func (a *Agent) Play(ctx context.Context, first schema.State, c adapter.Controls) error {
	m := &machine{Agent: a, ctx: ctx, controls: c, s: first.Situation, entry: entry(first.Situation), driver: newRules(first.Situation)}
	if a.model != nil {
		m.driver = &asked{dialogue: a.model.Begin(first, c), paged: m.entry}
	}
	for next := role(m.detect); next != nil && m.err == nil && !m.s.Done; {
		next = next()
	}
	return m.err
}

func (m *machine) act(role string, a action) {
	if m.err != nil {
		return
	}
	a["role"] = role
	var s schema.State
	if s, m.err = m.controls.Act(m.ctx, a); m.err == nil {
		m.s = s.Situation
		m.driver.see(s)
	}
}

func move(kind, service string) action { return action{"action_type": kind, "service": service} }

// detect finds out whether there is an incident at all.
func (m *machine) detect() role {
	if m.act("detect", move(schema.InspectMetrics, m.entry)); m.err == nil && !m.s.Paging && quiet(m.s.LastResult.Details.Metrics) {
		m.act("detect", action{"action_type": schema.ResolveIncident, "root_cause": "none"})
	}
	return m.diagnose
}

// diagnose leaves a step to mitigate and one to resolve.
func (m *machine) diagnose() role {
	for m.err == nil && !m.s.Done && m.s.StepsRemaining > 2 {
		var a action
		if a, m.err = m.driver.look(m.ctx); a == nil {
			break
		}
		m.act("diagnose", a)
	}
	return m.mitigate
}

func (m *machine) mitigate() role {
	var a action
	if m.s.StepsRemaining > 1 {
		a, m.err = m.driver.change(m.ctx)
	}
	if a == nil {
		return m.resolve
	}
	m.act("mitigate", a)
	return m.validate
}

// validate is the detector's second task: to say whether a mitigation worked.
func (m *machine) validate() role {
	r := m.s.LastResult
	switch t := r.Details.Transaction; {
	case r.Details.Text != "": // It only looked.
		return m.mitigate
	case r.Error != nil, t != nil && !t.Committed:
		return m.again
	case t != nil && !m.s.Paging:
		return m.resolve
	case t != nil && t.After == t.Before:
		return m.takeBack
	case m.s.Page.Node == "" || m.s.Page.Labels.Get(schema.KeyRoute) != "":
		return m.awaitPage
	case m.s.StepsRemaining > 1:
		if m.act("detect", move(schema.CheckStatus, m.entry)); m.err == nil && !mending(m.s) {
			return m.takeBack
		}
	}
	return m.resolve
}

// awaitPage gives the page two minutes to clear. A node's totals cannot show whether one
// of its routes is mending.
func (m *machine) awaitPage() role {
	const looks = 3
	for i := 0; i < looks && m.err == nil && m.s.Paging && m.s.StepsRemaining > 1; i++ {
		m.act("detect", move(schema.CheckStatus, m.entry))
	}
	if m.s.Paging && m.s.StepsRemaining > 1 {
		return m.takeBack
	}
	return m.resolve
}

// takeBack undoes a mitigation that did not work, where there is a guard to do it.
func (m *machine) takeBack() role {
	if m.undo && slices.Contains(m.s.AvailableTools, schema.Undo) {
		m.act("undo", action{"action_type": schema.Undo})
	}
	return m.again
}

func (m *machine) again() role {
	if m.retry {
		return m.diagnose
	}
	return m.resolve
}

func (m *machine) resolve() role {
	m.act("mitigate", m.driver.verdict())
	return nil
}
