package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Corrupt is set for a node whose stored data is damaged.
const (
	Corrupt Param = firstQuorumParam + iota
	endOfQuorumParams
)

var quorumParams = map[Param]Def{Corrupt: {Name: "corrupt", Form: Bool, Scope: OnNode}}

var (
	corrupted  = serverFailure("corrupted", "checksum mismatch in log segment, refusing to append")
	recovering = serverFailure("recovering", "still recovering: waiting for a majority of peers to confirm the log")
	noLeader   = serverFailure("no_leader", "no leader: the election did not reach a majority")

	saysElected = &phrase{name: "elected", salt: 74, level: "info", lines: lines{
		anyone: {"elected leader with {n} votes"},
	}}

	isLeader = newGauge("quorum.is_leader", "{leader}", schema.MeasureLeader, schema.Level).worseIf("")
)

// A quorum is the members of a replicated store. They serve only under a leader,
// which takes a majority of intact members. As in Viewstamped Replication, one that
// crashed has lost the end of its log, and does not count until a majority of the
// others has confirmed it. A caller needs most of the members that it asks to succeed.
type quorum struct {
	s *Sim
	// leader is an index into Model.Quorum, or None.
	leader int32
	// recovering has a bit for each member.
	recovering uint64
	// dissent is how many more members failed a call than served it.
	dissent perCall[int32]
}

func newQuorum(*Model) mechanism { return &quorum{} }

func (q *quorum) fork() mechanism {
	return &quorum{leader: q.leader, recovering: q.recovering, dissent: slices.Clone(q.dissent)}
}

func (q *quorum) attach(s *Sim) {
	q.s = s
	s.hooks.tick = append(s.hooks.tick, q.tick)
	if s.used[Corrupt] {
		for n := range s.nodeHooksOf(processes...) {
			n.admit = append(n.admit, q.admitIntact)
		}
	}
	if len(s.m.Quorum) == 0 {
		return
	}
	for n := range s.nodeHooksOf(processes...) {
		n.admit = append(n.admit, q.admitMember)
		n.conclude = append(n.conclude, q.countVotes)
		n.scrapeNode = append(n.scrapeNode, q.scrape)
	}
	for l := range s.linkHooksTo(processes...) {
		l.join = append(l.join, q.vote)
	}
}

// member returns the instance of a member.
func (q *quorum) member(i int) int32 { return q.s.m.Nodes[q.s.m.Quorum[i]].First }

func (q *quorum) tick() {
	s := q.s
	var intact []int32
	for i := range s.m.Quorum {
		in := &s.instances[q.member(i)]
		if in.p.get(Down) != 0 {
			q.recovering |= 1 << i
		}
		if !in.down && in.p.get(Corrupt) == 0 && q.recovering&(1<<i) == 0 {
			intact = append(intact, int32(i))
		}
	}
	if 2*len(intact) <= len(s.m.Quorum) {
		q.leader = None
		return
	}
	for i := range s.m.Quorum {
		if !s.instances[q.member(i)].down {
			q.recovering &^= 1 << i
		}
	}
	if !slices.Contains(intact, q.leader) {
		q.leader = intact[0]
		s.log(q.member(int(q.leader)), saysElected, int64(len(intact)))
	}
}

func (q *quorum) admitIntact(c *call) outcome {
	if q.s.instances[c.at].p.get(Corrupt) != 0 {
		return corrupted
	}
	return nil
}

func (q *quorum) admitMember(c *call) outcome {
	member := slices.Index(q.s.m.Quorum, q.s.instances[c.at].node)
	switch {
	case member == None:
	case q.recovering&(1<<member) != 0:
		return recovering
	case q.leader == None:
		return noLeader
	}
	return nil
}

// vote counts a member's answer, which alone fails nothing.
func (q *quorum) vote(parent, c *call, o outcome) outcome {
	switch {
	case !slices.Contains(q.s.m.Quorum, q.s.m.Links[c.link].To):
		return o
	case o == nil:
		*q.dissent.of(parent)--
	default:
		*q.dissent.of(parent)++
	}
	return nil
}

func (q *quorum) countVotes(c *call) outcome {
	if *q.dissent.of(c) > 0 {
		return dependencyFailed
	}
	return nil
}

func (q *quorum) scrape(r *scraper, node int32) {
	if member := slices.Index(q.s.m.Quorum, node); member != None {
		r.put(isLeader, float64(flag(int(q.leader) == member)))
	}
}
