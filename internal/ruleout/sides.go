package ruleout

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// The margins of a comparison between the two sides of a partial change.
const (
	// Each side needs so many traces, and the side without it so many harmed ones to clear it.
	leastTraces = 5
	leastHarmed = 4
	// They are alike if the side without it has this part of the other's harm.
	alikeShare = 0.55
	// They may be compared within a group of requests that has this share of the harm.
	holdsTheHarm = 0.85
)

// compareSides compares the requests that meet a flag, a canary or a rollout with those that
// do not. It reports false if that settles nothing.
func (j *Judge) compareSides(e schema.Event) (v Verdict, compared bool) {
	// The load of one side harms the other too.
	if j.presses[e.Node] {
		return Verdict{}, false
	}
	with, without := j.sides(e, e.Node)
	if len(with) < leastTraces || len(without) < leastTraces {
		return Verdict{}, false
	}
	if alike(with, without) {
		return verdict(BothAlike, "%.0f%% of the requests that meet it are harmed, and %.0f%% of those that do not",
			100*harmedShare(with), 100*harmedShare(without)), true
	}
	return confounded(with, without), true
}

// confounded rules out a change whose sides are alike within a group that has the harm.
func confounded(with, without []request) Verdict {
	all := slices.Concat(with, without)
	for _, g := range groupsOf(all) {
		if harm(g.among(all)) >= holdsTheHarm*harm(all) && alike(g.among(with), g.among(without)) {
			return verdict(BothAlike, "the harmed requests have %s=%s, and of those %.0f%% are harmed with it and %.0f%% without",
				g.key, g.value, 100*harmedShare(g.among(with)), 100*harmedShare(g.among(without)))
		}
	}
	return Verdict{}
}

func countHarmed(requests []request) int {
	return len(slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return !r.harmed }))
}

func alike(with, without []request) bool {
	return len(with) >= leastTraces && countHarmed(without) >= leastHarmed &&
		harmedShare(without) >= max(alikeShare*harmedShare(with), harmlessShare)
}

func isPartialFlag(e schema.Event) bool {
	return e.Kind == schema.EventFlag && e.Details.Get(schema.DetailPercent) != "100"
}

// sides splits the requests that pass a change's node by whether they met it, for as long
// as it has two sides. Harm that has nothing to do with a suspect does not count.
func (j *Judge) sides(e schema.Event, suspect string) (with, without []request) {
	isFlag := isPartialFlag(e)
	if !isFlag && e.Kind != schema.EventCanary && e.Kind != schema.EventDeployment {
		return nil, nil
	}
	flag := schema.KeyFlag + e.Details.Get(schema.DetailFlag)
	node, _ := j.b.Topology.Node(e.Node)
	runsIt := map[string]bool{}
	for _, in := range node.Instances {
		runsIt[in.Name] = !isFlag && in.Version == e.Details.Get(schema.DetailVersion)
	}
	meets := func(s *span) bool { return runsIt[s.Instance] || s.Attributes[flag] == "on" }
	return j.split(e.Node, suspect, schema.Window{Start: e.Time, End: cmp.Or(e.End, j.since.End)}, meets)
}

// split divides the requests that pass a node in a window by whether any of its spans meets something.
func (j *Judge) split(node, suspect string, w schema.Window, meets func(*span) bool) (with, without []request) {
	for _, r := range j.requests {
		spans := r.passes[node]
		r.harmed = r.harmed && !j.isHarmedElsewhere(r, suspect)
		switch {
		case len(spans) == 0 || !w.Contains(spans[0].Start):
		case slices.ContainsFunc(spans, meets):
			with = append(with, r)
		default:
			without = append(without, r)
		}
	}
	return with, without
}

// isHarmedElsewhere reports whether a request's harm has nothing to do with a node, in
// which other requests are harmed.
func (j *Judge) isHarmedElsewhere(r request, node string) bool {
	if victim := j.victims[node]; victim != "" {
		return !r.involved[victim]
	}
	if j.harms(node) {
		return !r.involved[node]
	}
	// The node sends data to where they are harmed, or gets it from there.
	return !slices.ContainsFunc(j.series.of[node], func(s schema.Series) bool { return r.involved[s.Labels[schema.KeyPeer]] }) &&
		len(r.involved) > 0 && node != j.paged.Node
}

// A group is the requests that have one trait or one flag.
type group struct{ key, value string }

func (g group) among(requests []request) []request {
	return slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return r.traits()[g.key] != g.value })
}

// traits returns whom a request is for, and the flags that it met.
func (r request) traits() map[string]string {
	traits := map[string]string{}
	for _, key := range []string{schema.KeyZone, schema.KeyTenant, schema.KeyClient, schema.KeySize} {
		traits[key] = r.root.Attributes[key]
	}
	for _, spans := range r.passes {
		for key, value := range spans[0].Attributes {
			if strings.HasPrefix(key, schema.KeyFlag) && value == "on" {
				traits[key] = value
			}
		}
	}
	return traits
}

// groupsOf lists, in a fixed order, the groups that have a harmed request.
func groupsOf(requests []request) []group {
	named := map[string]group{}
	for _, r := range requests {
		for key, value := range r.traits() {
			if r.harmed && value != "" {
				named[key+"="+value] = group{key, value}
			}
		}
	}
	var groups []group
	for _, name := range slices.Sorted(maps.Keys(named)) {
		groups = append(groups, named[name])
	}
	return groups
}
