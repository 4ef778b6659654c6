package agents

import (
	"context"
	"slices"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// explain adds to the oracle's answer its edges, and citations for as
// much of the evidence as it can ask for without losing step efficiency.
func (o oracle) explain(ctx context.Context, obs schema.Observation, s adapter.Session, d *schema.Diagnosis) error {
	for i := 1; i < len(d.Chain); i++ {
		edge := schema.ChainEdge{From: d.Chain[i-1].Node, To: d.Chain[i].Node}
		d.Edges = append(d.Edges, edge)
	}
	if len(o.truth.Evidence) == 0 {
		return nil
	}
	rounds := obs.MaxRounds - 1
	for _, root := range o.truth.RootCauses {
		rounds = min(rounds, len(pathTo(obs.Page.Node, root, o.truth.Chain)))
	}
	looks := o.looks(d)
	for round := range slices.Chunk(looks[:min(len(looks), rounds*schema.MaxQueries)], schema.MaxQueries) {
		reply, err := s.Supplement(ctx, round...)
		if err != nil {
			return err
		}
		for _, q := range round {
			if c := (schema.Citation{Node: q.Node, Reply: reply.ID}); !slices.Contains(d.Evidence, c) {
				d.Evidence = append(d.Evidence, c)
			}
		}
	}
	return nil
}

// looks returns a query for each signal and node with evidence, and one for every other
// node of the chain.
func (o oracle) looks(d *schema.Diagnosis) []schema.Query {
	var looks []schema.Query
	add := func(signal schema.Signal, node string) {
		if !slices.ContainsFunc(looks, func(q schema.Query) bool { return q.Signal == signal && q.Node == node }) {
			looks = append(looks, schema.Query{Signal: signal, Node: node})
		}
	}
	for _, e := range o.truth.Evidence {
		add(e.Signal, e.Node)
	}
	for _, hop := range o.truth.Hops {
		if slices.Contains(d.Edges, schema.ChainEdge{From: hop.From, To: hop.To}) {
			add(hop.Signal, hop.Node)
		}
	}
	for _, step := range d.Chain {
		add(schema.Metrics, step.Node)
	}
	return looks
}
