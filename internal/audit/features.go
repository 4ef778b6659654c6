package audit

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// The sources of features. A feature's name begins with its source.
var sources = []string{"metrics", "logs", "traces", "changes"}

// A profile is the features of one node, from its own rows alone: it holds nothing of
// the call graph, of other nodes, or of the page but its time.
type profile struct {
	values map[string]float64
	// names are in the order in which the features were first seen.
	names []string
}

// raise keeps the largest value of a feature.
func (p *profile) raise(value float64, name ...string) {
	key := strings.Join(name, " ")
	old, seen := p.values[key]
	if value <= old || math.IsNaN(value) {
		return
	}
	if !seen {
		p.names = append(p.names, key)
	}
	p.values[key] = value
}

// timed adds how shortly before the page something happened, or how long after it.
func (p *profile) timed(v *survey, at schema.Time, name string) {
	if age := v.Page.Time.Sub(at).Minutes(); age >= 0 {
		p.raise(1/(1+age), name, "shortly before the page")
		p.raise(age, name, "long before the page")
	} else {
		p.raise(-age, name, "after the page")
	}
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// words adds the words of a text that hold no digit. They are only tokens to the
// classifier, which learns whatever they give away.
func (p *profile) words(text, name string) {
	const most = 60
	for _, w := range word.FindAllString(text, most) {
		if !strings.ContainsAny(w, "0123456789") {
			p.raise(1, name, strconv.Quote(strings.ToLower(w)))
		}
	}
}

type profiles map[string]*profile

func (all profiles) of(node string) *profile {
	if all[node] == nil {
		all[node] = &profile{values: map[string]float64{}}
	}
	return all[node]
}

func profilesOf(v *survey) profiles {
	all := profiles{}
	all.addMetrics(v)
	all.addTraces(v)
	for _, n := range v.Topology.Nodes {
		p := all.of(n.Name)
		p.raise(1, "kind", string(n.Kind))
		// Series are in order of name, which must not matter.
		slices.Sort(p.names)
	}
	all.addLogs(v)
	all.addChanges(v)
	return all
}

// subject names a series by its meaning and by what it covers.
func subject(s *schema.Series) string {
	m := s.Means()
	name := fmt.Sprintf("metrics %s/%s", m.Measure, m.Statistic)
	switch {
	case s.Labels[schema.KeyPeer] != "":
		return name + " of calls"
	case s.Sliced():
		return name + " of a slice"
	case s.Instance != "":
		return name + " of an instance"
	}
	return name
}

func (all profiles) addMetrics(v *survey) {
	for _, m := range v.moves {
		p, name := all.of(m.series.Node), subject(m.series)
		switch {
		case m.Returned:
			p.raise(m.Shift, name, "moved and came back")
		case m.Stages[m.Main].Sloping() && m.rose:
			p.raise(m.Shift, name, "climbed")
		case m.rose:
			p.raise(m.Shift, name, "stepped up")
		default:
			p.raise(m.Shift, name, "fell")
		}
		if m.bad() && m.own() {
			p.raise(m.Shift, "metrics the largest bad shift")
			p.raise(p.values["metrics the sum of bad shifts"]+m.Shift, "metrics the sum of bad shifts")
			if m.Shift > math.Ln2 {
				p.timed(v, m.Onset(), "metrics a doubling")
			}
		}
	}
	for i := range v.Metrics {
		s := &v.Metrics[i]
		p, name := all.of(s.Node), subject(s)
		before, _, known := summarise(*s, v.Reference)
		now, peak, measured := summarise(*s, aroundPage(v))
		if known && !measured {
			p.raise(1, name, "stopped")
		}
		if !known || !measured {
			continue
		}
		p.raise(now, name, "level")
		// The relative change, from 0 to 1, is defined from zero too.
		p.raise(factor(now-before, now+before), name, "is higher")
		p.raise(factor(before-now, now+before), name, "is lower")
		p.raise(factor(peak-before, peak+before), name, "peaks")
	}
}

func (all profiles) addLogs(v *survey) {
	for _, lines := range v.kinds {
		first := lines[0]
		p, name := all.of(first.Node), "logs "+cmp.Or(first.Level, "other")
		var now, before float64
		for _, l := range lines {
			now += float64(one(v.Incident.Contains(l.Time)))
			before += float64(one(v.Reference.Contains(l.Time)))
		}
		p.raise(now, name, "lines")
		p.raise((now+1)/(before+1), name, "lines against the reference")
		switch {
		case v.isNew(lines) || before == 0:
			p.raise(float64(len(lines)), name, "new lines")
			p.timed(v, first.Time, name+" a new line")
			p.words(first.Message, "logs a new line says")
		case v.isGone(lines):
			p.raise(float64(len(lines)), name, "lines gone")
		}
	}
}

func (all profiles) addTraces(v *survey) {
	type tally struct{ spans, failed, us float64 }
	type side struct{ node, kind string }
	now, before, w := map[side]tally{}, map[side]tally{}, aroundPage(v)
	for _, s := range v.Traces {
		into := now
		if !w.Contains(s.Start) {
			into = before
		}
		if w.Contains(s.Start) || v.Reference.Contains(s.Start) {
			t := into[side{s.Node, s.Kind}]
			into[side{s.Node, s.Kind}] = tally{t.spans + 1, t.failed + float64(one(s.Status == "error")), t.us + float64(s.DurationUS)}
		}
	}
	for at, t := range now {
		p, usual := all.of(at.node), before[at]
		p.raise(t.failed/t.spans-factor(usual.failed, usual.spans), "traces", at.kind, "spans fail more")
		p.raise(factor(t.us/t.spans, factor(usual.us, usual.spans)), "traces", at.kind, "spans against their usual time")
	}
	for at, usual := range before {
		all.of(at.node).raise((usual.spans+1)/(now[at].spans+1), "traces", at.kind, "spans have become fewer")
	}
}

func (all profiles) addChanges(v *survey) {
	for _, e := range v.Events {
		p, details := all.of(e.Node), e.Details.Map()
		name := "changes " + cmp.Or(details[schema.DetailReason], e.Kind)
		p.raise(p.values[name+" count"]+1, name, "count")
		p.timed(v, e.Time, name)
		if !v.isChange(e) {
			continue
		}
		p.raise(p.values["changes count"]+1, "changes count")
		p.timed(v, e.Time, "changes any")
		if e.Time <= v.Page.Time {
			p.words(e.Message, "changes a title says")
			p.words(details[schema.DetailDiff], "changes a diff says")
		}
	}
}
