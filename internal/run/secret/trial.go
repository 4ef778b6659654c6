package secret

import (
	"encoding/json"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// HideIn takes the secrets out of all that an agent wrote into t.
func (s *Set) HideIn(t *schema.Trial, topology schema.Topology) {
	var nodes []string
	for _, n := range topology.Nodes {
		nodes = append(nodes, n.Name)
	}
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = s.Hide(*text, nodes...)
		}
	}
	hide(&t.Error, &t.Stderr)
	for i := range t.Steps {
		step := &t.Steps[i]
		request := string(step.Request)
		hide(&request, &step.Reply)
		if step.Request = json.RawMessage(request); !json.Valid(step.Request) {
			step.Request, _ = json.Marshal(request)
		}
	}
	if t.Replay != nil {
		for i := range t.Replay.Missing {
			hide(&t.Replay.Missing[i].Name)
		}
	}
	if t.Fix != nil {
		hide(&t.Fix.Why)
	}
	if t.Answer == nil {
		return
	}
	a := *t.Answer
	t.Answer = &a
	a.OtherCauses, a.Candidates, a.Chain = slices.Clone(a.OtherCauses), slices.Clone(a.Candidates), slices.Clone(a.Chain)
	a.OtherChanges, a.Fix = slices.Clone(a.OtherChanges), slices.Clone(a.Fix)
	a.Evidence, a.Edges = slices.Clone(a.Evidence), slices.Clone(a.Edges)
	for i := range a.Evidence {
		hide(&a.Evidence[i].Node, &a.Evidence[i].Reply)
	}
	for i := range a.Edges {
		hide(&a.Edges[i].From, &a.Edges[i].To, (*string)(&a.Edges[i].Travel))
	}
	hide(&a.RootCause, &a.Change, &a.FaultKind, &a.Transcript)
	for _, names := range [][]string{a.OtherCauses, a.OtherChanges, a.Candidates, a.Fix} {
		for i := range names {
			hide(&names[i])
		}
	}
	for i := range a.Chain {
		hide(&a.Chain[i].Node, &a.Chain[i].Text)
	}
	a.Messages = slices.Clone(a.Messages)
	for i := range a.Messages {
		m := &a.Messages[i]
		hide(&m.Role, &m.Content, &m.Reasoning, &m.ToolCallID)
		m.ToolCalls = slices.Clone(m.ToolCalls)
		for j := range m.ToolCalls {
			call := &m.ToolCalls[j]
			hide(&call.ID, &call.Function.Name, &call.Function.Arguments)
		}
	}
}
