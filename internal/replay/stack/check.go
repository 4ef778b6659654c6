package stack

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	maxRules   = 2000
	maxCopies  = 256
	maxBuckets = 200
)

// A checker finds the first fault in a stack, and parses its formulas.
type checker struct{ file *text.YAML }

func under(path []any, more ...any) []any { return slices.Concat(path, more) }

func sorts() map[string]cluster.Sort {
	all := cluster.Sorts()
	outcome := []string{"status_code", "span_status"}
	all[Requests] = cluster.Sort{Fields: slices.Concat(all["pod"].Fields, outcome, []string{"operation", "method", "route"})}
	all[Calls] = cluster.Sort{Fields: slices.Concat(all["link"].Fields, outcome)}
	return all
}

func (c checker) stack(s *Stack) error {
	podFields := sorts()["pod"].Fields
	for _, part := range []struct {
		key    string
		labels Labels
		fields []string
	}{
		{"labels", s.Labels, podFields}, {"streams", s.Streams, append(slices.Clip(podFields), "level")},
	} {
		if err := c.labels([]any{part.key}, part.labels, part.fields); err != nil {
			return err
		}
	}
	if err := c.templates([]any{"resources"}, s.Resources, podFields); err != nil {
		return err
	}
	if err := c.templates([]any{"alerts"}, s.Alerts, append(slices.Clip(podFields), "threshold")); err != nil {
		return err
	}
	rules := 0
	for i, g := range s.Metrics {
		if err := c.group([]any{"metrics", i}, g); err != nil {
			return err
		}
		rules += len(g.Series)
	}
	if rules == 0 || rules > maxRules {
		return c.file.Errorf([]any{"metrics"}, "the stack has %d series (want 1 to %d, under metrics)", rules, maxRules)
	}
	return nil
}

func (c checker) templates(path []any, templates map[string]string, fields []string) error {
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		for _, found := range placeholder.FindAllStringSubmatch(templates[key], -1) {
			if !slices.Contains(fields, found[1]) {
				return c.file.Errorf(under(path, key), "unknown field %q (want %s)", found[1], text.Or(fields))
			}
		}
	}
	return nil
}

func (c checker) labels(path []any, l Labels, fields []string) error {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, "__") {
			return c.file.Errorf(under(path, name), "bad label %q (want letters, digits and _)", name)
		}
	}
	return c.templates(path, l, fields)
}

func (c checker) group(path []any, g Group) error {
	sort, ok := sorts()[g.For]
	if !ok {
		return c.file.Errorf(under(path, "for"), "unknown subject %q (want %s)", g.For, text.Or(slices.Sorted(maps.Keys(sorts()))))
	}
	kinds := []schema.NodeKind{schema.Service, schema.Balancer, schema.Cache, schema.Database, schema.Queue, schema.ThirdParty}
	for _, kind := range g.Kinds {
		if !slices.Contains(kinds, kind) {
			return c.file.Errorf(under(path, "kinds"), "unknown kind %q (want %s)", kind, text.Or(kinds))
		}
	}
	if err := c.labels(under(path, "labels"), g.Labels, sort.Fields); err != nil {
		return err
	}
	for i := range g.Series {
		if err := c.rule(under(path, "series", i), g, &g.Series[i], sort); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) rule(path []any, g Group, r *Rule, sort cluster.Sort) error {
	if !model.LegacyValidation.IsValidMetricName(r.Name) {
		return c.file.Errorf(path, "bad name %q (want letters, digits, _ and :)", r.Name)
	}
	copies := 1
	for _, values := range r.Each {
		copies = min(copies*len(values), maxCopies+1)
	}
	if copies == 0 || copies > maxCopies {
		return c.file.Errorf(under(path, "each"), "each must make 1 to %d copies of a series", maxCopies)
	}
	for _, set := range g.LabelsOf(*r) {
		if err := c.labels(under(path, "labels"), set, sort.Fields); err != nil {
			return err
		}
	}
	if g.For == Requests || g.For == Calls {
		return c.countingRule(path, g, r)
	}
	if (r.Value == "") == (r.Rate == "") || r.Count+r.Histogram != "" || r.Buckets != nil || r.AtCallee {
		return c.file.Errorf(path, "%s needs either value or rate, since it is for a %s", r.Name, g.For)
	}
	var err error
	if r.Formula, err = parseFormula(r.Value+r.Rate, sort.Facts); err != nil {
		return c.file.Errorf(path, "%s: %v", r.Name, err)
	}
	return nil
}

func (c checker) countingRule(path []any, g Group, r *Rule) error {
	counter := (r.Count == "all" || r.Count == "failed") && r.Histogram == "" && r.Buckets == nil
	histogram := (r.Histogram == "s" || r.Histogram == "ms") && r.Count == ""
	if r.Value+r.Rate != "" || !counter && !histogram {
		return c.file.Errorf(path, "%s needs either count (all or failed) or histogram (s or ms), since it is for %s", r.Name, g.For)
	}
	if r.AtCallee && g.For != Calls {
		return c.file.Errorf(under(path, "at_callee"), "at_callee is only for calls")
	}
	below := 0.0
	for _, bound := range r.Buckets {
		if !(bound > below) || math.IsInf(bound, 0) || len(r.Buckets) > maxBuckets {
			return c.file.Errorf(under(path, "buckets"), "bad buckets (want up to %d finite numbers that rise from above 0)", maxBuckets)
		}
		below = bound
	}
	return nil
}
