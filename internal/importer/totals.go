package importer

import (
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A metricEntry is what the user, or a Prometheus, says of the series of one name.
type metricEntry struct {
	// Type is "counter" or "gauge" or, from a Prometheus, "histogram" or "summary".
	Type      string           `yaml:"type"`
	Unit      string           `yaml:"unit"`
	Measure   schema.Measure   `yaml:"measure"`
	Statistic schema.Statistic `yaml:"statistic"`
	Worse     schema.Direction `yaml:"worse"`
}

// entryFor finds a series' entry under its name, or that of its family.
func (c *collector) entryFor(name string) metricEntry {
	if entry, ok := c.metrics[name]; ok {
		return entry
	}
	for _, suffix := range []string{"_total", "_count", "_sum", "_bucket"} {
		stem, isPart := strings.CutSuffix(name, suffix)
		entry := c.metrics[stem]
		if !isPart || entry == (metricEntry{}) || entry.Type == "gauge" {
			continue
		}
		if entry.Type == "histogram" || entry.Type == "summary" {
			entry.Type = "counter"
		}
		if suffix == "_count" {
			entry = metricEntry{Type: entry.Type}
		}
		return entry
	}
	return metricEntry{}
}

// A course counts the steps between the points of all the series of one name.
type course struct {
	steps, rises, falls int
	// dips are falls too small to be a counter's restart from zero.
	dips int
}

func (c *course) add(values []float64) {
	for i := 1; i < len(values); i++ {
		c.steps++
		switch before, now := values[i-1], values[i]; {
		case now > before:
			c.rises++
		case now < before:
			c.falls++
			if now > before/2 {
				c.dips++
			}
		}
	}
}

func (c *course) wanders() bool { return c.dips >= 3 && c.dips*10 > c.steps }
func (c *course) onlyRises() bool {
	return c.falls == 0 && c.rises >= 5 && c.rises*2 > c.steps
}

// findTotals settles which series are counters. Where nothing but its values suggests
// that one is, it only warns: a leak rises steadily too, and its rate would hide it.
func (c *collector) findTotals(all []*series) {
	courses := map[string]*course{}
	for _, s := range all {
		if s.counting == asNamed {
			if courses[s.Name] == nil {
				courses[s.Name] = &course{}
			}
			courses[s.Name].add(s.Values)
		}
	}
	isTotal := map[string]bool{}
	var rising, wandering []string
	for _, name := range sortedKeys(courses) {
		named := namesTotal(name, courses)
		switch stated := c.entryFor(name).Type; {
		case stated != "":
			isTotal[name] = stated == "counter"
		case named && courses[name].wanders():
			wandering = append(wandering, name)
		case !named && courses[name].onlyRises() && schema.GuessMeaning(name, "").Statistic == "":
			rising = append(rising, name)
		default:
			isTotal[name] = named
		}
	}
	for _, s := range all {
		entry := c.entryFor(s.Name)
		if s.Unit == "" {
			s.Unit = entry.Unit
		}
		switch {
		case s.counting == asNamed && isTotal[s.Name], s.counting == asLevels && s.origin == fromTable && entry.Type == "counter":
			s.counting = asTotal
		case s.counting == asNamed:
			s.counting = asLevels
		}
	}
	const advice = "kept as they are (for a rate, give each the type counter under metrics)"
	if len(rising) > 0 {
		c.report.warn("%s only rise, as counters do, and are %s", some(rising), advice)
	}
	if len(wandering) > 0 {
		c.report.warn("%s are named as counters but often fall, and are %s", some(wandering), advice)
	}
}

// namesTotal knows Prometheus's counters by their names. A gauge may end in _count
// too, but then it is no part of a histogram.
func namesTotal(name string, others map[string]*course) bool {
	parts := []string{"_count", "_sum", "_bucket"}
	for _, suffix := range parts {
		stem, isPart := strings.CutSuffix(name, suffix)
		if !isPart {
			continue
		}
		isSibling := func(other string) bool { return other != suffix && others[stem+other] != nil }
		return suffix == "_bucket" || slices.ContainsFunc(parts, isSibling) ||
			schema.GuessMeaning(stem+"_count", "").Statistic == schema.Total
	}
	return strings.HasSuffix(name, "_total")
}
