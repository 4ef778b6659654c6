package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A dimension is a way to split the cases, and its slices in this run.
type dimension struct {
	name, key string
	slices    []string
}

func (d *dimension) add(slice string) {
	if sliceName(slice) != "" && !slices.Contains(d.slices, slice) {
		d.slices = append(d.slices, slice)
	}
}

// sliceName is a slice as a reader sees it.
func sliceName(slice string) string { return strings.TrimPrefix(slice, metrics.FamilySlice) }

// dimensions ends with the fault kinds, which are too many to hold many cases each.
func (r *run) dimensions() []dimension {
	types := dimension{name: "type", key: "type"}
	levels := dimension{name: "difficulty", key: "difficulty"}
	families := dimension{name: "family", key: "family"}
	kinds := dimension{name: "fault kind", key: "fault_kind"}
	for _, c := range r.Cases {
		types.add(c.Truth.Type)
		levels.add(c.Truth.Difficulty)
		families.add(metrics.FamilySlice + c.Truth.Family)
		for _, kind := range kindsOf(c.Truth) {
			kinds.add(kind)
		}
	}
	slices.Sort(types.slices)
	slices.Sort(families.slices)
	slices.Sort(kinds.slices)
	order := []string{"easy", "medium", "hard"}
	slices.SortStableFunc(levels.slices, func(a, b string) int {
		return slices.Index(order, a) - slices.Index(order, b)
	})
	return []dimension{types, levels, families, kinds}
}

// broadSlices returns the types, difficulties and families.
func (r *run) broadSlices() (all []string) {
	dimensions := r.dimensions()
	for _, d := range dimensions[:len(dimensions)-1] {
		all = append(all, d.slices...)
	}
	return all
}

func kindsOf(t *schema.Truth) (kinds []string) {
	if len(t.RootCauses) == 0 {
		return []string{"no_fault"}
	}
	for _, root := range t.RootCauses {
		if root.Kind != "" {
			kinds = append(kinds, root.Kind)
		}
	}
	return kinds
}

// A target is a figure that a gate names.
type target struct {
	metric metrics.Metric
	slice  string
	// dimension is set if the gate named that as a whole, and not this slice of it.
	dimension string
}

func (t target) String() string { return t.metric.Name + wrap("/", sliceName(t.slice), "") }

func (t target) is(other target) bool {
	return t.metric.Name == other.metric.Name && t.slice == other.slice
}

// parseTargets reads "mrr", "mrr/hard" or "mrr/difficulty". A dimension alone, as in
// "difficulty", is one of the headline metric. It may have no slice in this run.
func (r *run) parseTargets(name string) ([]target, error) {
	dimensions := r.dimensions()
	spelled := func(s string) string {
		return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(s)))
	}
	metricName, slice, sliced := strings.Cut(name, "/")
	if slices.ContainsFunc(dimensions, func(d dimension) bool { return d.key == spelled(name) }) {
		metricName, slice, sliced = r.headline.Name, name, true
	}
	m, err := r.scores.Lookup(metricName)
	if err != nil || !sliced {
		return []target{{metric: m}}, err
	}
	var known []string
	for _, d := range dimensions {
		if d.key == spelled(slice) {
			return each(d.slices, func(s string) target { return target{m, s, d.key} }), nil
		}
		known = append(known, d.slices...)
	}
	for _, prefix := range []string{"", metrics.FamilySlice} {
		for _, k := range known {
			if spelled(k) == prefix+spelled(slice) {
				return []target{{metric: m, slice: k}}, nil
			}
		}
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("%s: these cases have no types, difficulties, families or fault kinds", name)
	}
	return nil, fmt.Errorf("%s: no case has the type, difficulty, family or fault kind %q (want %s)",
		name, slice, text.Or(each(known, sliceName)))
}
