package metrics

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// far is the distance of an answer that is unknown or unreachable.
const far = -1

// An incident is what the metrics keep of a case.
type incident struct {
	scores   *Scores
	record   *schema.CaseRecord
	causes   int
	hasGraph bool
	hasKind  bool
	hopRange int
	// shortest counts the nodes on the shortest true path; 0 if there is none.
	shortest int
	guesses
}

// An outcome holds the facts of one trial from which every metric follows.
type outcome struct {
	in    *incident
	trial *schema.Trial
	// index is that of the trial in the results.
	index int
	// maxRounds is 0 for an agent that does not work in rounds.
	maxRounds int
	answered  bool
	// hops is the answer's distance from a true cause.
	hops int
	// rank is that of the first true cause, from 1; 0 if it has none.
	rank      int
	match     match
	kindRight bool
	// coverage is not yet halved for a wrong answer.
	coverage, precision float64
	cited               citing
	edges               edgeCount
	mistake             string
	// rival is the one that a wrong answer blamed, if it blamed any.
	rival *schema.Rival
}

func (o *outcome) right() bool { return o.rank == 1 }

// passed reports a headline score of 1.
func (o *outcome) passed() bool {
	if modeOf(o.trial) == schema.Diagnose && o.in.scores.hasFamilies {
		return o.match.solved
	}
	return o.right()
}

func (o *outcome) rounds() int { return min(o.trial.Supplements+1, o.maxRounds) }

func (o *outcome) optimal() int {
	if o.in.shortest == 0 {
		return min(3, o.maxRounds)
	}
	return min(o.in.shortest+1, o.maxRounds)
}

// A working is how an answer was read. Only explanations keep it.
type working struct {
	answer, named, path []string
	claims              []claim
}

// A judge scores answers to one case. It is large, so none outlives its case.
type judge struct {
	in       *incident
	truth    *schema.Truth
	resolver *schema.Resolver
	accepted accepted
	// causes holds those of every accepted answer, if the case has a fault.
	causes []schema.RootCause
	hops   map[string]int
	chain  *chain
}

func (s *Scores) newJudge(c *schema.CaseRecord, resolver *schema.Resolver) *judge {
	t := c.Truth
	j := &judge{truth: t, resolver: resolver, accepted: acceptedBy(t)}
	j.in = &incident{
		scores:   s,
		record:   c,
		causes:   len(t.RootCauses),
		hasGraph: len(c.Topology.Edges) > 0,
		hopRange: s.results.HopRange,
	}
	if j.in.causes > 0 {
		j.causes = slices.Concat(j.accepted...)
	}
	j.chain = newChain(j.causes, t.Chain, c.Page.Node)
	for _, root := range j.causes {
		j.in.hasKind = j.in.hasKind || root.Kind != ""
		for _, end := range ends(root) {
			hops := c.Topology.Hops(end)
			for node, known := range j.hops {
				if h, ok := hops[node]; !ok || known < h {
					hops[node] = known
				}
			}
			j.hops = hops
		}
	}
	// Only the simulator means "the root is the paged node" by an empty chain.
	if len(t.Chain) > 0 || len(t.Recipe) > 0 || t.Difficulty != "" {
		_, path := j.chain.best(nil)
		j.in.shortest = len(path)
	}
	return j
}

// resolve returns the node that name means, or both ends if it names those of a
// faulty link, as "checkout -> payment" does.
func (j *judge) resolve(name string) []string {
	if node, ok := j.resolver.Resolve(name); ok {
		return []string{node}
	}
	found := j.resolver.Find(name)
	isLink := func(a, b string) bool {
		return len(found) == 2 && slices.Contains(found, a) && slices.Contains(found, b)
	}
	for _, root := range slices.Concat(j.accepted...) {
		if isLink(root.Node, root.OtherEnd) {
			return found
		}
	}
	for _, rival := range j.truth.Rivals {
		// An end that is a cause too must not make the rival's link a right answer.
		if isLink(rival.Node, rival.OtherEnd) {
			return slices.DeleteFunc(found, func(end string) bool { return j.isCause([]string{end}) })
		}
	}
	return nil
}

func matches(root schema.RootCause, nodes []string) bool {
	return slices.Contains(nodes, root.Node) || root.OtherEnd != "" && slices.Contains(nodes, root.OtherEnd)
}

func (j *judge) isCause(nodes []string) bool {
	return slices.ContainsFunc(j.causes, func(r schema.RootCause) bool { return matches(r, nodes) })
}

func (j *judge) distance(node string) int {
	if h, ok := j.hops[node]; ok {
		return h
	}
	return far
}

func (j *judge) inChain(node string) bool {
	_, ok := j.chain.index[node]
	return ok
}

func (j *judge) score(t *schema.Trial, maxRounds int) (o outcome, w working) {
	if modeOf(t) != schema.Diagnose {
		return j.scoreEpisode(t)
	}
	d := t.Answer
	o = outcome{in: j.in, trial: t, maxRounds: maxRounds, hops: far}
	o.answered = t.Status == schema.Answered && d != nil && !d.TimedOut && (d.RootCause != "" || d.NoFault)
	if o.answered {
		w.answer = j.resolve(d.RootCause)
		w.named = j.named(d, w.answer)
		w.claims = j.claims(d)
		o.match = j.accepted.match(w.claims)
	}
	switch {
	case o.answered && j.in.causes > 0:
		j.scoreFault(d, &o, &w)
	case o.match.node:
		o.rank, o.hops = 1, 0
	}
	j.scoreExplanation(&o, &w)
	if !o.passed() && t.Status != schema.ProviderError {
		o.rival = j.blamedRival(&o, w.claims)
		o.mistake = j.mistake(&o, w.claims)
	}
	return o, w
}

func (j *judge) scoreFault(d *schema.Diagnosis, o *outcome, w *working) {
	o.rank = j.rank(d, w.answer)
	if len(w.answer) > 0 {
		o.hops = j.distance(w.answer[0])
	}
	if o.match.node {
		o.rank, o.hops = 1, 0
	}
	for _, root := range j.causes {
		if d.FaultKind != "" && matches(root, w.answer) && fold(root.Kind) == fold(d.FaultKind) {
			o.kindRight = true
		}
	}
	if j.in.shortest > 1 && len(w.named) > 0 {
		o.coverage, w.path = j.chain.best(w.named)
		for _, node := range w.named {
			o.precision += one(j.inChain(node))
		}
		o.precision /= float64(len(w.named))
	}
}

func (j *judge) scoreExplanation(o *outcome, w *working) {
	var d schema.Diagnosis
	if o.answered {
		d = *o.trial.Answer
	}
	if g := o.trial.Grounds; g != nil && j.in.causes > 0 {
		o.cited = j.cite(g, d.Evidence, w.answer, w.named)
	}
	if len(d.Edges) > 0 && j.in.shortest > 1 {
		o.edges = j.statedEdges(d.Edges)
	}
}

// rank counts the answer first, even if that is "no fault".
func (j *judge) rank(d *schema.Diagnosis, answer []string) int {
	if j.isCause(answer) {
		return 1
	}
	spelling := func(name string, nodes []string) string {
		if len(nodes) > 0 {
			return nodes[0]
		}
		return "\x00" + name
	}
	seen := map[string]bool{spelling(d.RootCause, answer): true}
	for _, name := range d.Candidates {
		nodes := j.resolve(name)
		seen[spelling(name, nodes)] = true
		if j.isCause(nodes) {
			return len(seen)
		}
	}
	return 0
}

// named returns the nodes that the chain and the answer name, once each, in the
// order of their first mention.
func (j *judge) named(d *schema.Diagnosis, answer []string) (named []string) {
	add := func(nodes []string) {
		for _, node := range nodes {
			if !slices.Contains(named, node) {
				named = append(named, node)
			}
		}
	}
	for _, step := range d.Chain {
		if step.Node != "" {
			add(j.resolve(step.Node))
		} else {
			add(j.resolver.Find(step.Text))
		}
	}
	add(answer)
	return named
}
