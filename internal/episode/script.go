package episode

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Script returns the play of one who knows the truth: it looks at the evidence,
// applies the proven fix and names the cause. It is for ceilings alone.
func (c *Case) Script(mode schema.Mode) ([]schema.Move, error) {
	if mode == schema.Triage {
		e, err := c.Triage(Options{})
		if err != nil {
			return nil, err
		}
		return e.Baseline(), nil
	}
	truth := c.Truth()
	if len(truth.RootCauses) == 0 {
		return []schema.Move{{Type: schema.ResolveIncident, RootCause: "none"}}, nil
	}
	shows := map[schema.Signal]string{
		schema.Metrics: schema.InspectMetrics, schema.Logs: schema.InspectLogs, schema.Events: schema.InspectConfig, schema.Settings: schema.InspectConfig,
	}
	var moves []schema.Move
	for _, e := range truth.Evidence {
		look := schema.Move{Type: shows[e.Signal], Service: e.Node}
		if !slices.Contains(moves, look) && len(moves)+len(truth.Fix)+1 < budgetOf(c.incident.Bundle.Topology) {
			moves = append(moves, look)
		}
	}
	for i, a := range truth.Fix {
		m := MoveOf(a)
		m.Hold = i < len(truth.Fix)-1
		moves = append(moves, m)
	}
	return append(moves, schema.Move{Type: schema.ResolveIncident, Service: truth.RootCauses[0].Node}), nil
}

// MoveOf returns the move that does an action of a proven fix.
func MoveOf(a schema.Action) schema.Move {
	if a.Type == schema.UndoChange {
		return schema.Move{Type: a.Type, Key: a.Key}
	}
	return schema.Move{Type: a.Type, Service: cmp.Or(a.Instance, a.Service), Key: a.Key, Value: a.Value}
}
