package ruleout

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Something decides who is harmed if the requests without it have under this part of the
// others' harm.
const sparedShare = 0.2

// findSenders adds to the suspects each node that harms no request itself, but has a partial
// change or a pod that decides which requests are harmed at another, however far away.
func (j *Judge) findSenders() {
	j.victims, j.implicated, j.provoked = map[string]string{}, map[string]bool{}, map[string]Verdict{}
	for _, victim := range slices.Sorted(maps.Keys(j.suspects)) {
		if !j.harms(victim) {
			continue
		}
		for _, e := range j.b.Events {
			if j.harms(e.Node) {
				continue
			}
			if with, without := j.sides(e, victim); decides(with, without) {
				j.implicated[e.ID] = true
				j.addSender(e.Node, victim, e.ID, with, without)
			}
		}
		for _, n := range j.b.Topology.Nodes {
			if j.harms(n.Name) {
				continue
			}
			for _, pod := range n.Instances {
				servedByIt := func(s *span) bool { return s.Instance == pod.Name }
				if with, without := j.split(n.Name, victim, j.since, servedByIt); decides(with, without) {
					j.addSender(n.Name, victim, pod.Name, with, without)
				}
			}
		}
	}
}

// harms reports whether more than a few requests are harmed at a node itself.
func (j *Judge) harms(node string) bool { return j.blame[node] >= 5*noticeableShare }

func decides(with, without []request) bool {
	if countHarmed(with) < 2*leastHarmed || len(without) < leastTraces {
		return false
	}
	return harmedShare(without) < sparedShare*harmedShare(with) && !confounded(with, without).RulesOut()
}

func (j *Judge) addSender(node, victim, met string, with, without []request) {
	if !j.suspects[node] {
		j.suspects[node], j.victims[node] = true, victim
	}
	if !j.provoked[victim].RulesOut() {
		j.provoked[victim] = Verdict{Provoked, fmt.Sprintf("it harms %.0f%% of the requests that meet %s of %s, and %.0f%% of the others",
			100*harmedShare(with), met, node, 100*harmedShare(without))}
	}
}

// findUnseen finds the services that are called and send no span, and those beyond a call
// at which the trace breaks off.
func (j *Judge) findUnseen() {
	j.unseen = map[string]bool{}
	breaksOff := map[string]bool{}
	for _, r := range j.requests {
		r.root.walk(func(s *span) {
			if s.Peer != "" && !s.failed() {
				breaksOff[s.Peer] = len(s.children) == 0
			}
		})
	}
	for _, callee := range slices.Sorted(maps.Keys(breaksOff)) {
		j.addUnseen(callee, breaksOff[callee])
	}
}

func (j *Judge) addUnseen(name string, withCallees bool) {
	node, _ := j.b.Topology.Node(name)
	if node.Kind != schema.Service || j.unseen[name] || j.isPassed(name) {
		return
	}
	j.unseen[name] = true
	if !withCallees {
		return
	}
	for _, s := range j.series.of[name] {
		j.addUnseen(s.Labels[schema.KeyPeer], true)
	}
}

// maySendUnseen reports whether a change has two sides that no trace can compare. Nothing
// then shows that it puts no harm into requests.
func (j *Judge) maySendUnseen(e schema.Event) bool {
	return j.unseen[e.Node] && (isPartialFlag(e) || e.Kind == schema.EventCanary)
}
