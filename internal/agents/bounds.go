package agents

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// random ranks the nodes in a uniformly random order. It is seeded from the page
// and the nodes, so that a run repeats.
func random(obs schema.Observation) schema.Diagnosis {
	rng := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, obs.Page.Time, obs.Page.Node, obs.Topology.Nodes))))
	var ranking []suspect
	for _, i := range rng.Perm(len(obs.Topology.Nodes)) {
		ranking = append(ranking, suspect{node: obs.Topology.Nodes[i].Name, why: "drawn at random"})
	}
	return blame(ranking)
}

// alert blames the paged node, and gives up if the page names none.
func alert(obs schema.Observation) schema.Diagnosis {
	if obs.Page.Node == "" {
		return schema.Diagnosis{}
	}
	return blame([]suspect{{node: obs.Page.Node, why: "the page names it"}})
}

// oracle answers with the truth.
type oracle struct{ truth *schema.Truth }

func (o oracle) Diagnose(ctx context.Context, obs schema.Observation, s adapter.Session) (schema.Diagnosis, error) {
	if o.truth == nil {
		return schema.Diagnosis{}, errors.New("oracle needs a dataset with truth")
	}
	certain := 1.0
	roots := o.truth.RootCauses
	if len(roots) == 0 {
		return schema.Diagnosis{NoFault: true, Confidence: &certain}, nil
	}
	d := schema.Diagnosis{RootCause: roots[0].Node, FaultKind: roots[0].Kind, Change: roots[0].Change, Confidence: &certain}
	for _, root := range roots[1:] {
		d.OtherCauses = append(d.OtherCauses, root.Node)
		d.OtherChanges = append(d.OtherChanges, root.Change)
	}
	d.Chain = pathTo(obs.Page.Node, roots[0], o.truth.Chain)
	err := o.explain(ctx, obs, s, &d)
	return d, err
}

// pathTo returns a shortest path of the chain from a root to the page. It is one
// path, since naming every branch of a wide chain would dilute the coverage.
func pathTo(page string, root schema.RootCause, chain []schema.ChainEdge) []schema.ChainStep {
	page = schema.ChainEnd(chain, page)
	paths := map[string][]schema.ChainStep{root.Node: {{Node: root.Node, Text: "the root cause"}}}
	queue := []string{root.Node}
	if root.OtherEnd != "" && !slices.ContainsFunc(chain, func(e schema.ChainEdge) bool { return e.From == root.Node }) && root.Node != page {
		paths[root.OtherEnd] = []schema.ChainStep{{Node: root.OtherEnd, Text: "the other end of the faulty link"}}
		queue = append(queue, root.OtherEnd)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, e := range chain {
			if e.From == queue[0] && paths[e.To] == nil {
				step := schema.ChainStep{Node: e.To, Text: fmt.Sprintf("reached from %s by %s", e.From, e.Travel)}
				paths[e.To] = append(slices.Clone(paths[e.From]), step)
				queue = append(queue, e.To)
			}
		}
	}
	if path := paths[page]; path != nil {
		return path
	}
	return paths[root.Node]
}
