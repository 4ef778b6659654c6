package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A Floor is what a guess that reads no telemetry scores.
type Floor struct {
	// Guess is "random node", "alerting node", "best constant" or, for coverage,
	// "constant, naming all" and, for edges, "every call". "always no fault" is there if it beats them all.
	Guess string
	Value float64
}

const alertingNode = "alerting node"

// A floorKind says what a guess has to supply for a metric.
type floorKind int

const (
	byNode floorKind = iota + 1
	byRanking
	byChain
)

// guesses holds how each node would fare as the whole answer to a case.
type guesses struct {
	topology *topology
	nodes    []guess
	alerting guess
	noFault  match
	// namingAll is the coverage of a chain that names every node.
	namingAll float64
	// These guess at an explanation for the alerting node.
	citingFirst          citing
	pagedCalls, allCalls edgeCount
	restartWorks         bool
}

type guess struct {
	// id is the same for one node in every case on its topology.
	id, hops int32
	// coverage is above 0 for a node on a true path.
	coverage float64
	inChain  bool
	// match is how the node stands to the accepted answers, when named with no change.
	match match
}

// A topology numbers the nodes of the cases that have the same ones, hosts
// aside. Placement and the edges seen in traces vary from case to case.
type topology struct{ ids map[string]int32 }

type topologies map[string]*topology

func (j *judge) guess(seen topologies, nextID *int) guesses {
	var names, services []string
	for _, n := range j.in.record.Topology.Nodes {
		names = append(names, n.Name)
		if n.Kind != schema.Host {
			services = append(services, n.Name)
		}
	}
	slices.Sort(services)
	key := strings.Join(services, "\x00")
	if seen[key] == nil {
		seen[key] = &topology{ids: map[string]int32{}}
	}
	g := guesses{topology: seen[key], nodes: make([]guess, len(names)), alerting: guess{hops: far}}
	g.noFault = j.accepted.match(nil)
	for i, name := range names {
		id, ok := g.topology.ids[name]
		if !ok {
			id = int32(*nextID)
			g.topology.ids[name] = id
			*nextID++
		}
		n := guess{id: id, hops: int32(j.distance(name)), inChain: j.inChain(name)}
		n.match = j.accepted.match([]claim{{nodes: names[i : i+1]}})
		if n.match.node {
			n.hops = 0
		}
		if n.inChain && j.in.shortest > 1 {
			n.coverage, _ = j.chain.best(names[i : i+1])
		}
		g.nodes[i] = n
		if name == j.in.record.Page.Node {
			g.alerting = n
		}
	}
	if j.in.shortest > 1 {
		g.namingAll, _ = j.chain.best(names)
	}
	return g
}

// Floors returns what guesses get on the cases behind Figure(sel, m), or nothing
// if the metric has no floor.
func (s *Scores) Floors(sel Selection, m Metric) []Floor {
	m, err := s.define(m)
	if err != nil {
		return nil
	}
	cases, _ := s.caseValues(sel, m)
	return s.floors(cases, m)
}

func (s *Scores) floors(cases []int, m Metric) []Floor {
	if m.guess != nil {
		return s.meanGuesses(cases, m)
	}
	if len(cases) == 0 || m.floor == 0 {
		return nil
	}
	// A guess asks for nothing, so any round budget gives it the same score.
	o := &outcome{trial: &schema.Trial{}, maxRounds: 1}
	asAnswer := func(in *incident, g guess) float64 {
		o.in, o.hops, o.rank = in, int(g.hops), int(one(g.hops == 0))
		o.match, o.coverage, o.precision = g.match, g.coverage, one(g.inChain)
		v, _ := m.of(o)
		return v
	}
	atRank := func(rank int) float64 {
		o.rank = rank
		v, _ := m.of(o)
		return v
	}
	var groups [][]*incident
	var alerting, noFault float64
	place := map[*topology]int{}
	for _, c := range cases {
		in := s.incidents[c]
		if _, ok := place[in.topology]; !ok {
			place[in.topology], groups = len(groups), append(groups, nil)
		}
		groups[place[in.topology]] = append(groups[place[in.topology]], in)
		alerting += asAnswer(in, in.alerting)
		if in.noFault.node {
			noFault += asAnswer(in, guess{match: in.noFault})
		}
	}
	sums := make([]float64, s.constants)
	var random, constant, namingAll float64
	for _, group := range groups {
		r, c := byAnswer(group, sums, asAnswer)
		if m.floor == byRanking {
			r, c = byOrder(group, sums, atRank)
		}
		random, constant = random+r, constant+c
		if m.floor == byChain {
			_, c = byAnswer(group, sums, func(in *incident, g guess) float64 {
				g.coverage = in.namingAll
				return asAnswer(in, g)
			})
			namingAll += c
		}
	}
	n := float64(len(cases))
	floors := []Floor{{"random node", random / n}, {alertingNode, alerting / n}, {"best constant", constant / n}}
	if m.floor == byChain {
		floors = append(floors, Floor{"constant, naming all", namingAll / n})
	}
	if noFault > max(random, alerting, constant)+stats.Rounding {
		floors = append(floors, Floor{"always no fault", noFault / n})
	}
	return floors
}

func (s *Scores) meanGuesses(cases []int, m Metric) []Floor {
	var floors []Floor
	for _, c := range cases {
		for i, f := range m.guess(s.incidents[c]) {
			if i == len(floors) {
				floors = append(floors, Floor{Guess: f.Guess})
			}
			floors[i].Value += f.Value / float64(len(cases))
		}
	}
	return floors
}

// byAnswer sums, over cases on one topology, the scores of a random node and of
// the best constant one. It leaves each node's sum in sums. The best constant
// for a single case would be its answer, so there it is the random node.
func byAnswer(group []*incident, sums []float64, score func(*incident, guess) float64) (random, constant float64) {
	for _, id := range group[0].topology.ids {
		sums[id] = 0
	}
	for _, in := range group {
		for _, g := range in.nodes {
			v := score(in, g)
			random += v / float64(len(in.nodes))
			sums[g.id] += v
			constant = max(constant, sums[g.id])
		}
	}
	if len(group) == 1 {
		constant = random
	}
	return random, constant
}

// byOrder is byAnswer for a ranking of every node: a random one, and the
// constant one that puts the nodes with the highest sums first.
func byOrder(group []*incident, sums []float64, atRank func(int) float64) (random, constant float64) {
	var order []int32
	for _, id := range group[0].topology.ids {
		order = append(order, id)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a, b)) })
	rankOf := make(map[int32]int, len(order))
	for i, id := range order {
		rankOf[id] = i + 1
	}
	for _, in := range group {
		var causes, best float64
		for _, g := range in.nodes {
			if g.hops == 0 {
				causes, best = causes+1, max(best, atRank(rankOf[g.id]))
			}
		}
		constant += best
		missed := 1.0
		for i := range in.nodes {
			hit := missed * causes / float64(len(in.nodes)-i)
			random, missed = random+hit*atRank(i+1), max(0, missed-hit)
		}
	}
	if len(group) == 1 {
		constant = random
	}
	return random, constant
}
