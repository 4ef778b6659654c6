package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	maxMissing     = 4
	maxMissingName = 120
	maxNearest     = 2
)

// miss notes that the request named something that the case does not have, with
// those of the names that are most like it.
func (c *call) miss(what, name string, names []string) {
	what = text.Clip(what, maxMissingName)
	if len(c.missing) < maxMissing && !slices.ContainsFunc(c.missing, func(m schema.MissingName) bool { return m.Name == what }) {
		c.missing = append(c.missing, schema.MissingName{Name: what, Nearest: nearest(text.Clip(name, maxMissingName), names)})
	}
}

// missValue notes a value that a label or an attribute never has.
func (c *call) missValue(key, value string, values []string) {
	if !slices.Contains(values, value) {
		c.miss(fmt.Sprintf("%s=%q", key, value), value, values)
	}
}

// missFeature notes a part of a query language that the replay lacks. Each
// parser's error starts with its name.
func (c *call) missFeature(a api, err error) {
	if feature, _, found := strings.Cut(err.Error(), " is not supported"); found && len(c.missing) == 0 {
		c.miss(a.name+" "+feature, "", nil)
	}
}

// missSeries notes why a selector finds no series.
func (c *call) missSeries(matchers []*labels.Matcher) {
	i := slices.IndexFunc(matchers, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel })
	if i < 0 || matchers[i].Value == scrape.Alerts || len(c.missing) == maxMissing {
		return
	}
	var sets []labels.Labels
	for _, s := range c.metrics().Select(matchers[i]) {
		sets = append(sets, s.Metric)
	}
	if len(sets) == 0 {
		c.miss(matchers[i].Value, matchers[i].Value, c.metrics().Names())
		return
	}
	c.missMatchers(matchers, sets)
}

// missMatchers notes the first matcher of a selector that leaves none of the sets.
// One that picks by what happened, such as a level of logs, may fairly find nothing.
func (c *call) missMatchers(matchers []*labels.Matcher, sets []labels.Labels) {
	for _, m := range matchers {
		if slices.ContainsFunc(sets, func(set labels.Labels) bool { return m.Matches(set.Get(m.Name)) }) {
			continue
		}
		values := labelList(sets, m.Name)
		switch {
		case len(values) == 0:
			c.miss("the label "+m.Name, m.Name, slices.DeleteFunc(labelList(sets, ""), func(name string) bool { return name == model.MetricNameLabel }))
		case !slices.Contains([]string{model.AlertNameLabel, "alertstate", "severity", "kind", "reason", "status"}, m.Name) &&
			!strings.HasSuffix(m.Name, "level") && !strings.HasSuffix(m.Name, "code"):
			c.miss(m.String(), m.Value, values)
		}
		return
	}
}

// nearest returns the names that share the most pairs of letters with name.
func nearest(name string, names []string) []string {
	pairs := func(s string) map[string]bool {
		set := map[string]bool{}
		for i := range len(s) - 1 {
			set[strings.ToLower(s[i:i+2])] = true
		}
		return set
	}
	wanted, likeness := pairs(name), map[string]float64{}
	for _, candidate := range names {
		own, shared := pairs(candidate), 0
		for pair := range own {
			if wanted[pair] {
				shared++
			}
		}
		likeness[candidate] = float64(shared) / float64(len(own)+len(wanted)+1)
	}
	ranked := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	return ranked[:min(len(ranked), maxNearest)]
}
