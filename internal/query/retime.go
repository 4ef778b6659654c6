package query

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// Retime returns b with every time that is set passed through move. The copy has
// rows of its own, but shares their maps and the values of series. Its series may
// share their times.
func Retime(b *schema.Bundle, move func(schema.Time) schema.Time) *schema.Bundle {
	out := &schema.Bundle{Case: b.Case, Telemetry: b.Clone()}
	shift := func(times ...*schema.Time) {
		for _, t := range times {
			if *t != 0 {
				*t = move(*t)
			}
		}
	}
	shift(&out.Page.Time, &out.Page.End)
	for _, w := range []*schema.Window{&out.History, &out.Reference, &out.Incident} {
		shift(&w.Start, &w.End)
	}
	out.Topology.Nodes = slices.Clone(b.Topology.Nodes)
	for i := range out.Topology.Nodes {
		n := &out.Topology.Nodes[i]
		n.Instances = slices.Clone(n.Instances)
		for j := range n.Instances {
			shift(&n.Instances[j].Start, &n.Instances[j].End)
		}
	}
	for _, table := range [][]schema.Series{out.Metrics, out.Exported} {
		// Most series have the times of the one before them.
		var before, after []schema.Time
		for i := range table {
			s := &table[i]
			if !slices.Equal(s.Times, before) {
				before, after = s.Times, slices.Clip(slices.Clone(s.Times))
				for j := range after {
					shift(&after[j])
				}
			}
			s.Times = after
		}
	}
	for i := range out.Traces {
		shift(&out.Traces[i].Start)
	}
	for i := range out.Logs {
		shift(&out.Logs[i].Time)
	}
	for i := range out.Alerts {
		shift(&out.Alerts[i].Time, &out.Alerts[i].End)
	}
	for i := range out.Events {
		shift(&out.Events[i].Time, &out.Events[i].End)
	}
	for i := range out.Objects {
		shift(&out.Objects[i].Time, &out.Objects[i].End)
	}
	return out
}
