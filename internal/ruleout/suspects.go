package ruleout

import (
	"maps"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// pushes is how many times a suspicion passes on to whatever presses on a suspect.
const pushes = 3

// The margins by which a series shows that one node presses on another.
const (
	// A caller makes this many times its earlier calls for each request of its own, not
	// counting retries, or counting them.
	amplified, stormed = 1.4, 2.2
	// Its replies, its part of something shared, or what it takes of a host, have grown so many times.
	grown = 1.8
	// A request has grown by this share, and a cache misses by this much more.
	resized = 0.1
	missing = 0.1
	// A host is crowded from this share of a resource.
	crowded = 0.9
)

// findSuspects starts from the nodes where requests are harmed, and adds those that put
// load or data on them.
func (j *Judge) findSuspects() {
	early, late := map[string]bool{j.paged.Node: j.atQueue()}, map[string]bool{}
	enough := min(suspectShare, pagingShare/harmedShare(j.requests))
	for node, share := range j.blame {
		before, seenBefore := j.earlyBlame[node]
		switch {
		case share < enough && before < 2*suspectShare:
		case seenBefore && before >= share/5, len(j.earlyBlame) == 0:
			early[node] = true
		default:
			late[node] = true
		}
	}
	j.presses = map[string]bool{}
	j.late = j.spread(late)
	j.suspects = j.spread(early)
	// How it spreads the requests leaves no mark in any one of them.
	j.suspects[j.paged.Node] = true
}

// spread adds to some nodes whatever presses on them.
func (j *Judge) spread(found map[string]bool) map[string]bool {
	for range pushes {
		harmed := maps.Clone(found)
		for _, n := range j.b.Topology.Nodes {
			j.readCalls(n.Name, harmed, found)
			if slices.ContainsFunc(j.series.about[n.Name], func(s schema.Series) bool { return harmed[s.Node] && j.hasGrown(s) }) {
				found[n.Name], j.presses[n.Name] = true, true
			}
			if harmed[n.Name] {
				j.readSurroundings(n, found)
			}
		}
	}
	return found
}

func (j *Judge) hasGrown(s schema.Series) bool { return meanIn(s, j.since) > grown*firstLevel(s) }

// readCalls looks at each link from a caller that has a suspect at one end.
func (j *Judge) readCalls(caller string, harmed, found map[string]bool) {
	for _, s := range j.series.of[caller] {
		callee := s.Labels[schema.KeyPeer]
		if callee == "" || !harmed[caller] && !harmed[callee] {
			continue
		}
		before, now := meanIn(s, j.b.Reference), meanIn(s, j.since)
		pressed := false
		switch s.Meaning.Measure {
		case schema.MeasureRequests:
			own := j.series.whole(caller, schema.MeasureRequests)
			busier := meanIn(own, j.since) / meanIn(own, j.b.Reference)
			firstTries := now - j.retries(caller, callee)
			usual := before * busier
			pressed = harmed[callee] && (firstTries > amplified*usual || now > stormed*usual)
			j.presses[caller] = j.presses[caller] || pressed
		case schema.MeasureMisses:
			pressed = harmed[caller] && now > before+missing
		case schema.MeasurePayload:
			pressed = harmed[callee] && now > (1+resized)*before
			j.presses[caller] = j.presses[caller] || harmed[callee] && now > grown*before
		case schema.MeasureReplySize:
			pressed = harmed[caller] && now > grown*before
			j.presses[callee] = j.presses[callee] || pressed
		}
		if pressed {
			found[caller], found[callee] = true, true
		}
	}
}

// retries is how many calls a second a caller has tried again since the onset.
func (j *Judge) retries(caller, callee string) float64 {
	for _, s := range j.series.of[caller] {
		if s.Meaning.Measure == schema.MeasureRetries && s.Labels[schema.KeyPeer] == callee {
			return meanIn(s, j.since)
		}
	}
	return 0
}

// readSurroundings looks at a suspect's hosts and resolvers.
func (j *Judge) readSurroundings(n schema.Node, found map[string]bool) {
	for _, in := range n.Instances {
		evicted := slices.ContainsFunc(j.b.Events, func(e schema.Event) bool {
			return e.Instance == in.Name && e.Time > j.b.Reference.End && e.Details.Get(schema.DetailReason) == "Evicted"
		})
		if evicted || (in.End == 0 || in.End > j.since.Start) && j.isCrowded(in.Host) {
			found[in.Host] = true
		}
	}
	lookUps := j.series.whole(n.Name, schema.MeasureDNSTime)
	slowLookUps := meanIn(lookUps, j.since) > firstLevel(lookUps)+0.003
	for _, other := range j.b.Topology.Nodes {
		onHost := slices.ContainsFunc(other.Instances, func(in schema.Instance) bool { return in.Host == n.Name })
		if onHost && j.takesMore(other.Name) || slowLookUps && other.Software == "coredns" {
			found[other.Name], j.presses[other.Name] = true, true
		}
	}
}

func (j *Judge) isCrowded(host string) bool {
	return slices.ContainsFunc(j.series.of[host], func(s schema.Series) bool {
		now := meanIn(s, j.since)
		return s.Meaning.Statistic == schema.Share && now > crowded || s.Meaning.Measure == schema.MeasureDrops && now > 1
	})
}

// takesMore reports whether a tenant's use of its host has grown far more than load makes it.
func (j *Judge) takesMore(tenant string) bool {
	return slices.ContainsFunc(j.series.of[tenant], func(s schema.Series) bool {
		used := []schema.Measure{schema.MeasureCPU, schema.MeasureDiskIO, schema.MeasureNetworkIO}
		return slices.Contains(used, s.Meaning.Measure) && meanIn(s, j.since) > 10*firstLevel(s)
	})
}
