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
	RetimeInPlace(out, move)
	return out
}

// RetimeInPlace is Retime for a bundle whose rows nobody else holds.
func RetimeInPlace(b *schema.Bundle, move func(schema.Time) schema.Time) {
	shift := func(times ...*schema.Time) {
		for _, t := range times {
			if *t != 0 {
				*t = move(*t)
			}
		}
	}
	shift(&b.Page.Time, &b.Page.End)
	for _, w := range []*schema.Window{&b.History, &b.Reference, &b.Incident} {
		shift(&w.Start, &w.End)
	}
	b.Topology.Nodes = slices.Clone(b.Topology.Nodes)
	for i := range b.Topology.Nodes {
		n := &b.Topology.Nodes[i]
		n.Instances = slices.Clone(n.Instances)
		for j := range n.Instances {
			shift(&n.Instances[j].Start, &n.Instances[j].End)
		}
	}
	for _, table := range [][]schema.Series{b.Metrics, b.Exported} {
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
	for i := range b.Traces {
		shift(&b.Traces[i].Start)
	}
	for i := range b.Logs {
		shift(&b.Logs[i].Time)
	}
	for i := range b.Alerts {
		shift(&b.Alerts[i].Time, &b.Alerts[i].End)
	}
	for i := range b.Events {
		shift(&b.Events[i].Time, &b.Events[i].End)
	}
	for i := range b.Objects {
		shift(&b.Objects[i].Time, &b.Objects[i].End)
	}
}
