package stratus

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A dossier is what has been seen of one node.
type dossier struct {
	schema.Node
	metrics  []schema.Reading
	settings map[string]any
	events   []schema.Event
	logs     []schema.Log
	looked   map[string]bool
}

// rules is the driver that needs no model. It follows the trouble from the page to
// the node where it starts, and tries the runbook there, then on the way back.
type rules struct {
	s     *schema.Situation
	nodes map[string]*dossier
	// path leads from the paged node to the latest that was looked at.
	path []string
	// suspects are left to try, the likeliest first. They are nil until the path ends.
	suspects []string
	tried    map[string]bool
	blamed   string
}

// entry is the paged node or, if the page names none, the node from which calls reach
// the most others.
func entry(s *schema.Situation) string {
	if s.Page.Node != "" {
		return s.Page.Node
	}
	var widest []string
	for _, n := range s.Topology.Nodes {
		reached := []string{n.Name}
		for i := 0; i < len(reached); i++ {
			for _, e := range s.Topology.Edges {
				if e.From == reached[i] && !slices.Contains(reached, e.To) {
					reached = append(reached, e.To)
				}
			}
		}
		if len(reached) > len(widest) {
			widest = reached
		}
	}
	return widest[0]
}

func newRules(s *schema.Situation) *rules {
	r := &rules{s: s, nodes: map[string]*dossier{}, path: []string{entry(s)}, tried: map[string]bool{}, blamed: entry(s)}
	for _, n := range s.Topology.Nodes {
		r.nodes[n.Name] = &dossier{Node: n, looked: map[string]bool{}}
	}
	return r
}

// see keeps the first sight of each kind, which no mitigation of its own has touched.
func (r *rules) see(state schema.State) {
	r.s = state.Situation
	seen := r.s.LastResult.Details
	kind, _, _ := strings.Cut(*r.s.LastAction, "(")
	d := r.nodes[seen.Service]
	if d == nil || d.looked[kind] {
		return
	}
	switch d.looked[kind] = true; kind {
	case schema.InspectMetrics:
		d.metrics = seen.Metrics
	case schema.InspectConfig:
		d.settings, d.events = seen.Settings, seen.Events
	case schema.InspectLogs:
		d.logs = seen.Logs
	}
}

func (r *rules) look(context.Context) (action, error) {
	// The walk stops in time to read a configuration.
	for r.suspects == nil {
		d := r.nodes[r.path[len(r.path)-1]]
		if !d.looked[schema.InspectMetrics] && r.s.StepsRemaining > 3 {
			return move(schema.InspectMetrics, d.Name), nil
		}
		if next := r.worstCallee(d); next != "" {
			r.path = append(r.path, next)
		} else {
			r.suspects = r.rank()
		}
	}
	for ; len(r.suspects) > 0; r.suspects = r.suspects[1:] {
		d := r.nodes[r.suspects[0]]
		switch {
		case !d.looked[schema.InspectConfig]:
			return move(schema.InspectConfig, d.Name), nil
		case r.untried(d.runbook(r.s.Page.Time)) != nil:
			return nil, nil
		case !d.looked[schema.InspectLogs]:
			return move(schema.InspectLogs, d.Name), nil
		}
	}
	return nil, nil
}

// worstCallee returns the callee that a node has most trouble with, if any.
func (r *rules) worstCallee(d *dossier) string {
	var worst string
	most := 1.0
	for _, m := range d.metrics {
		if m.Peer == "" || slices.Contains(r.path, m.Peer) {
			continue
		}
		bad := excess(m, m.Peak)
		// A cache that misses sends its load on, so it comes before what is behind it.
		if r.nodes[m.Peer].Kind == schema.Cache && bad > 1 {
			return m.Peer
		}
		if bad > most {
			worst, most = m.Peer, bad
		}
	}
	return worst
}

// rank goes back along the path. A callee that is well clears itself, and leaves
// its caller and the network between them.
func (r *rules) rank() []string {
	suspects := slices.Clone(r.path)
	slices.Reverse(suspects)
	last := r.nodes[suspects[0]]
	ailing := !quiet(last.metrics) || has(last.metrics, schema.MeasureHits, func(m schema.Reading) bool { return value(m.Now) < value(m.Usual)-0.2 })
	if len(suspects) > 1 && last.looked[schema.InspectMetrics] && !ailing {
		suspects[0], suspects[1] = suspects[1], suspects[0]
	}
	// One that is paged for more load than usual has it from a caller.
	if len(suspects) == 1 && has(last.metrics, schema.MeasureRequests, overrun) {
		for _, e := range r.s.Topology.Edges {
			if e.To == last.Name {
				suspects = append(suspects, e.From)
			}
		}
	}
	return suspects
}

func (r *rules) untried(actions []action) action {
	for _, a := range actions {
		if !r.tried[fmt.Sprint(a)] {
			return a
		}
	}
	return nil
}

func (r *rules) change(context.Context) (action, error) {
	var candidates []action
	for _, name := range r.suspects {
		candidates = append(candidates, r.nodes[name].runbook(r.s.Page.Time)...)
	}
	// With no better idea, an operator restarts what looks worst.
	a := r.untried(append(candidates, move(schema.RestartService, r.rank()[0])))
	if a != nil {
		r.tried[fmt.Sprint(a)], r.blamed = true, fmt.Sprint(a["service"])
	}
	return a, nil
}

func (r *rules) verdict() action { return move(schema.ResolveIncident, r.blamed) }
