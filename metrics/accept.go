package metrics

import (
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A claim is one cause that an answer asserts.
type claim struct {
	// nodes has one node, both ends of a link, or none for an unknown name.
	nodes  []string
	change string
	// changeOnly marks the change that "no fault" gives as the reason for the page.
	changeOnly bool
}

// claims returns the causes of an answer, the first one first. "No fault" has none.
func (j *judge) claims(d *schema.Diagnosis) (claims []claim) {
	first := claim{nodes: j.resolve(d.RootCause), change: strings.TrimSpace(d.Change)}
	first.changeOnly = d.RootCause == "" && len(d.OtherCauses) == 0
	if !first.changeOnly || first.change != "" {
		claims = append(claims, first)
	}
	for i := range max(len(d.OtherCauses), len(d.OtherChanges)) {
		// A further change with no node of its own lies on the first cause's.
		further := claim{nodes: first.nodes, changeOnly: first.changeOnly}
		if i < len(d.OtherCauses) {
			further.nodes = j.resolve(d.OtherCauses[i])
		}
		if i < len(d.OtherChanges) {
			further.change = strings.TrimSpace(d.OtherChanges[i])
		}
		if !further.changeOnly || further.change != "" {
			claims = append(claims, further)
		}
	}
	return claims
}

func (c claim) hasNodeOf(root schema.RootCause) bool { return matches(root, c.nodes) }

// is reports whether c has both the node and the change of root.
func (c claim) is(root schema.RootCause) bool {
	return (c.changeOnly || c.hasNodeOf(root)) && strings.EqualFold(c.change, root.Change)
}

// accepted holds the answers that are right, the truth's own first. One with no
// causes is "no fault".
type accepted [][]schema.RootCause

func acceptedBy(t *schema.Truth) accepted { return append(accepted{t.RootCauses}, t.AlsoAccepted...) }

// A match is how the claims of an answer stand to the accepted answers.
type match struct {
	// node says that the first claim has a true node, and change that it has that
	// cause's change too.
	node, change bool
	// allNodes says that the nodes are exactly those of an accepted answer, and solved
	// that the changes are too.
	allNodes, solved bool
	// partial says that every claim belongs to one accepted answer, which may have more.
	partial bool
}

func (a accepted) match(claims []claim) (m match) {
	saysNoFault := len(claims) == 0 || claims[0].changeOnly
	if saysNoFault {
		if !slices.ContainsFunc(a, func(causes []schema.RootCause) bool { return len(causes) == 0 }) {
			return match{}
		}
		m.node, m.allNodes = true, true
	}
	if len(claims) == 0 {
		return match{node: true, change: true, allNodes: true, solved: true, partial: true}
	}
	sameNode := claim.hasNodeOf
	if len(a[0]) == 0 {
		// With no fault, the node behind the page is often the paged one. To name it
		// without its change is a false alarm.
		sameNode = claim.is
	}
	for _, causes := range a {
		firstHasNode := slices.ContainsFunc(causes, func(root schema.RootCause) bool { return sameNode(claims[0], root) })
		firstIsRight := slices.ContainsFunc(causes, claims[0].is)
		partial := firstIsRight && eachIsAmong(claims, causes, isOrRepeats)
		m.node = m.node || firstHasNode
		m.change = m.change || firstIsRight
		m.partial = m.partial || partial
		m.allNodes = m.allNodes || firstHasNode && eachIsAmong(claims, causes, claim.hasNodeOf) && covers(claims, causes, claim.hasNodeOf)
		m.solved = m.solved || partial && covers(claims, causes, claim.is)
	}
	if len(a[0]) == 0 && !m.allNodes && !m.solved {
		// To name a further cause where there is no fault is to hedge.
		m.node, m.change = false, false
	}
	return m
}

// isOrRepeats lets an answer name a cause again without its change, as one does
// that lists both ends of a link.
func isOrRepeats(c claim, root schema.RootCause) bool {
	return c.is(root) || c.change == "" && c.hasNodeOf(root)
}

type sameness func(claim, schema.RootCause) bool

func eachIsAmong(claims []claim, causes []schema.RootCause, same sameness) bool {
	for _, c := range claims {
		if !slices.ContainsFunc(causes, func(root schema.RootCause) bool { return same(c, root) }) {
			return false
		}
	}
	return true
}

func covers(claims []claim, causes []schema.RootCause, same sameness) bool {
	for _, root := range causes {
		if !slices.ContainsFunc(claims, func(c claim) bool { return same(c, root) }) {
			return false
		}
	}
	return true
}

// listsChanges reports whether a truth shows that its case has changes with ids.
func listsChanges(t *schema.Truth) bool {
	for _, root := range slices.Concat(acceptedBy(t)...) {
		if root.Change != "" {
			return true
		}
	}
	hasChange := func(r schema.Rival) bool { return r.Change != "" }
	return t.Family != "" || slices.ContainsFunc(t.Rivals, hasChange)
}
