package metrics

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// An agent that offers a part of an explanation on any case is scored on it in all, so
// that it cannot raise a score by offering it only when sure.
type offers struct{ citations, edges, fix bool }

func (o *offers) add(d *schema.Diagnosis) {
	if d != nil {
		o.citations = o.citations || len(d.Evidence) > 0
		o.edges = o.edges || len(d.Edges) > 0
		o.fix = o.fix || len(d.Fix) > 0
	}
}

func (o *outcome) offers() offers { return o.in.scores.offers[o.trial.Agent] }

// credit halves an explanation that leads to a wrong answer.
func credit(right bool) float64 { return (1 + one(right)) / 2 }

func halvedNote(o *outcome) string {
	if o.right() {
		return ""
	}
	return "; halved for a wrong answer"
}

var evidenceValidity = Metric{
	Name: "evidence_validity", Needs: "needs an agent that cites replies, and a fault",
	modes: inDiagnosis, optional: true, why: whyValidity,
	of: func(o *outcome) (float64, bool) {
		return o.cited.validity() * credit(o.right()), o.offers().citations && o.trial.Grounds != nil && o.in.causes > 0
	},
	guess: func(in *incident) []Floor {
		return []Floor{{alertingNode, in.citingFirst.validity() * credit(in.alerting.hops == 0)}}
	},
}

var evidenceRecall = Metric{
	Name: "evidence_recall", Needs: "needs an agent that cites replies, and proven evidence",
	modes: inDiagnosis, optional: true, why: whyRecall,
	of: func(o *outcome) (float64, bool) {
		return o.cited.recall() * credit(o.right()), o.offers().citations && o.cited.wanted > 0
	},
	guess: func(in *incident) []Floor {
		return []Floor{{alertingNode, in.citingFirst.recall() * credit(in.alerting.hops == 0)}}
	},
}

var luckyGuessRate = Metric{
	Name: "lucky_guess_rate", LowerIsBetter: true, Needs: "needs a right answer, found in rounds, to a fault with proven evidence",
	modes: inDiagnosis, optional: true, share: true, why: whyLucky,
	of: func(o *outcome) (float64, bool) { return one(!o.cited.seen), o.right() && o.cited.wanted > 0 },
}

var fixWorks = Metric{
	Name: "fix_works", Needs: "needs an agent that proposes fixes, and a simulated fault",
	modes: inDiagnosis, optional: true, share: true, why: whyFix, due: fixIsDue,
	of: func(o *outcome) (float64, bool) {
		tried := o.trial.Fix
		return one(o.answered && tried != nil && tried.Works), fixIsDue(o) && (tried == nil || !tried.Unknown)
	},
	guess: func(in *incident) []Floor { return []Floor{{alertingNode, one(in.restartWorks)}} },
}

func fixIsDue(o *outcome) bool {
	truth := o.in.record.Truth
	return o.offers().fix && len(truth.Fix) > 0 && len(truth.Recipe) > 0
}

// A citing is how the citations of an answer stand to what its replies showed.
type citing struct {
	// claims counts the nodes that need support, and supported those that have it.
	claims, supported int
	causeSupported    bool
	// held counts the evidence that is cited, of what is wanted.
	held, wanted int
	// dilution is 1, or less for citing more than an explanation needs.
	dilution float64
	// seen is set if any reply gave a ground for the cause that the answer names.
	seen bool
}

func (c citing) validity() float64 {
	return one(c.causeSupported) * float64(c.supported) / float64(max(1, c.claims))
}

func (c citing) recall() float64 { return c.dilution * float64(c.held) / float64(max(1, c.wanted)) }

// cite judges citations. answer holds the nodes of the cause, and named those of the
// whole explanation.
func (j *judge) cite(g *schema.Grounds, citations []schema.Citation, answer, named []string) citing {
	// sound maps each cited node to whether all its citations show it.
	sound, distinct, held := map[string]bool{}, map[schema.Citation]bool{}, map[int]bool{}
	replies := map[string]schema.Sighting{}
	for _, r := range g.Replies {
		replies[r.Reply] = r
	}
	for _, c := range citations {
		nodes := j.resolve(c.Node)
		if nodes == nil {
			nodes = []string{"\x00" + c.Node}
		}
		for _, node := range nodes {
			distinct[schema.Citation{Node: node, Reply: c.Reply}] = true
			soFar, cited := sound[node]
			sound[node] = (soFar || !cited) && slices.Contains(replies[c.Reply].Nodes, node)
			for _, i := range replies[c.Reply].Evidence {
				held[i] = held[i] || j.bearsOn(i, node)
			}
		}
	}
	c := citing{claims: len(named), causeSupported: slices.ContainsFunc(answer, func(node string) bool { return sound[node] })}
	for node, ok := range sound {
		// A sound citation for a node outside the explanation is only padding.
		if isNamed := slices.Contains(named, node); isNamed && ok {
			c.supported++
		} else if !isNamed && !ok {
			c.claims++
		}
	}
	c.held, c.wanted = j.countEvidence(g.Available, held)
	nodesNeeded := max(j.in.shortest, 1) + j.in.causes - 1
	c.dilution = min(1, 2*float64(nodesNeeded)/float64(max(1, len(sound))), 2*float64(max(c.wanted, nodesNeeded))/float64(max(1, len(distinct))))
	c.seen = slices.ContainsFunc(j.causes, func(root schema.RootCause) bool {
		return matches(root, answer) && slices.Contains(g.Seen, root.Node)
	})
	return c
}

// bearsOn reports whether a piece of evidence says something of a node.
func (j *judge) bearsOn(i int, node string) bool {
	t := j.truth
	if hop := i - len(t.Evidence); hop >= 0 {
		return hop < len(t.Hops) && slices.Contains([]string{t.Hops[hop].From, t.Hops[hop].To, t.Hops[hop].Node}, node)
	}
	e := t.Evidence[i]
	return e.Node == node || e.Root < len(t.RootCauses) && matches(t.RootCauses[e.Root], []string{node})
}

// countEvidence counts each mark of a cause, and each edge with evidence once. An
// explanation need follow only one path, so no more edges count than the shortest has.
func (j *judge) countEvidence(available []int, isHeld map[int]bool) (held, wanted int) {
	edges := map[[2]string]bool{}
	for _, i := range available {
		hop := i - len(j.truth.Evidence)
		if hop < 0 {
			held, wanted = held+int(one(isHeld[i])), wanted+1
		} else if hop < len(j.truth.Hops) {
			edge := [2]string{j.truth.Hops[hop].From, j.truth.Hops[hop].To}
			edges[edge] = edges[edge] || isHeld[i]
		}
	}
	edgesHeld, edgesWanted := 0, min(len(edges), max(0, j.in.shortest-1))
	for _, isHeld := range edges {
		edgesHeld += int(one(isHeld))
	}
	return held + min(edgesHeld, edgesWanted), wanted + edgesWanted
}

// noteGuesses takes from a trial what the floors need to know of its case. The first
// observation of a clean trial stands for the others.
func (j *judge) noteGuesses(t *schema.Trial) {
	j.in.restartWorks = j.in.restartWorks || t.Fix != nil && t.Fix.RestartWorks
	known := j.in.citingFirst.claims > 0
	if t.Grounds == nil || !j.in.scores.offers[t.Agent].citations || j.in.causes == 0 || known && t.Condition != (schema.Condition{}) {
		return
	}
	page := []string{j.in.record.Page.Node}
	j.in.citingFirst = j.cite(t.Grounds, []schema.Citation{{Node: page[0], Reply: schema.ReplyID(0)}}, page, page)
}

func whyValidity(o *outcome, _ *working) string {
	if !o.cited.causeSupported {
		return "it cited no reply for its cause, or one that does not exist or show it"
	}
	return fmt.Sprintf("%d of %d nodes have citations that all show them%s", o.cited.supported, o.cited.claims, halvedNote(o))
}

func whyRecall(o *outcome, _ *working) string {
	why := fmt.Sprintf("its citations hold %d of %d pieces of proven evidence", o.cited.held, o.cited.wanted)
	if o.cited.dilution < 1 {
		why += fmt.Sprintf(", diluted to %.2f by citing much else", o.cited.dilution)
	}
	return why + halvedNote(o)
}

func whyLucky(o *outcome, _ *working) string {
	if o.cited.seen {
		return "a reply showed evidence for its answer"
	}
	return "no reply showed evidence for its answer"
}

func whyFix(o *outcome, _ *working) string {
	if o.trial.Fix == nil {
		return "it proposed no fix"
	}
	return o.trial.Fix.Why
}
