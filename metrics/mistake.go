package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	crashed = "crashed or broke the protocol"
	gaveUp  = "gave up or ran out of time"
)

// rivalMistakes words the mistake of blaming each sort of rival.
var rivalMistakes = map[string]string{
	"close":           "blamed a rival that began just before",
	"chronic":         "blamed a chronic rival",
	"elsewhere":       "blamed a rival that hurt other requests",
	"later":           "blamed a rival that began later",
	"overlapping":     "blamed a rival that began after the page",
	"slight":          "blamed a rival too slight to page",
	"victim":          "blamed a symptom on the path",
	"cleared":         "blamed a rival that had cleared",
	"innocent_change": "blamed an innocent change",
}

// mistake sorts a wrong trial by what the agent's author would have to mend.
func (j *judge) mistake(o *outcome, claims []claim) string {
	t := o.trial
	switch {
	case t.Status == schema.AgentError:
		return crashed
	case !o.answered && (t.OutOfRounds || o.maxRounds > 0 && t.Supplements >= o.maxRounds):
		return "ran out of rounds"
	case !o.answered:
		return gaveUp
	case o.match.change:
		return o.mistakeAfterTheFirst()
	case o.right() && claims[0].change == "":
		return "found the node but missed its change"
	case o.right() && j.in.causes > 0:
		return "found the node but blamed the wrong change"
	case o.rival != nil:
		return cmp.Or(rivalMistakes[o.rival.Sort], "blamed a rival")
	case o.right():
		return rivalMistakes["innocent_change"]
	case j.in.causes == 0:
		return "invented a fault"
	case t.Answer.RootCause == "":
		return "missed a fault"
	case len(claims[0].nodes) == 0:
		return "named an unknown node"
	}
	node := claims[0].nodes[0]
	switch {
	case j.inChain(node):
		return "blamed a symptom on the path"
	case slices.ContainsFunc(j.truth.Distractions, func(d schema.Distraction) bool { return d.Node == node }):
		return "blamed a distraction"
	case t.OutOfRounds:
		return "ran out of rounds"
	}
	return "blamed another node"
}

// mistakeAfterTheFirst sorts an answer that is not solved although its first cause is right.
func (o *outcome) mistakeAfterTheFirst() string {
	if o.match.partial {
		return "missed a further cause or change"
	}
	return "named a wrong further cause"
}

// blamedRival returns the rival of the first claim that has one. A change tells
// which rival is meant more surely than a node does.
func (j *judge) blamedRival(o *outcome, claims []claim) *schema.Rival {
	if !o.match.change {
		claims = claims[:min(1, len(claims))]
	}
	rivals := j.truth.Rivals
	for _, c := range claims {
		for i, rival := range rivals {
			if c.change != "" && strings.EqualFold(c.change, rival.Change) {
				return &rivals[i]
			}
		}
		if len(c.nodes) == 0 || j.isCause(c.nodes) {
			continue
		}
		for i, rival := range rivals {
			there := matches(schema.RootCause{Node: rival.Node, OtherEnd: rival.OtherEnd}, c.nodes)
			// A node on the true path shows the real trouble too, so there it takes the
			// rival's kind to tell that the rival was meant.
			meant := !j.inChain(c.nodes[0]) || fold(o.trial.Answer.FaultKind) == fold(rival.Kind)
			if there && meant && rival.Kind != "" {
				return &rivals[i]
			}
		}
	}
	return nil
}
