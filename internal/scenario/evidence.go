package scenario

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// The most series, and kinds of log line, that stand as one root's evidence.
const (
	maxSeriesEvidence = 4
	maxLogEvidence    = 2
)

// seriesEvidence returns the series of a fault's node that left the twin's for
// longest, each with a bound that the twin never passes.
func (c *contrast) seriesEvidence(f *Fault) []schema.Evidence {
	var found []schema.Evidence
	departures := slices.Clone(c.departures)
	slices.SortStableFunc(departures, func(a, b departure) int {
		// What is particular to a mechanism says more than that requests suffered.
		general := func(d departure) int {
			if f.Model.Describe(c.series[d.column]).Role() == schema.RoleOther {
				return 0
			}
			return 1
		}
		return cmp.Or(cmp.Compare(general(a), general(b)), cmp.Compare(b.scrapes, a.scrapes))
	})
	for _, d := range departures {
		info := c.series[d.column]
		series := f.Model.Describe(info)
		known := slices.ContainsFunc(found, func(e schema.Evidence) bool { return e.Selector.Metric == series.Name })
		if known || !f.shownBy(info) {
			continue
		}
		faulty, twin := worst(c.faulty, d), worst(c.twin, d)
		if faulty <= twin {
			continue
		}
		selector := schema.Selector{Metric: series.Name, Instance: series.Instance, Labels: series.Labels, Above: new((faulty + twin) / 2)}
		if d.fell {
			selector.Above, selector.Below = nil, new(-*selector.Above)
		}
		found = append(found, schema.Evidence{Signal: schema.Metrics, Node: series.Node, Selector: selector})
		if len(found) == maxSeriesEvidence {
			break
		}
	}
	return found
}

// shownBy reports whether a series is about the fault's own site. Only its callers can
// tell of a third party.
func (f *Fault) shownBy(info sim.SeriesInfo) bool {
	switch {
	case f.Model.Nodes[f.Node].Kind == schema.ThirdParty:
		return info.Link != sim.None && f.Model.Links[info.Link].To == f.Node
	case f.Kind.Scope == onLink:
		return info.Link == f.Link
	}
	return info.Node == f.Node
}

// worst is the highest value of a departing series, negated if it fell.
func worst(frames [][]float64, d departure) float64 {
	highest := math.Inf(-1)
	for _, frame := range frames {
		v := frame[d.column]
		if d.fell {
			v = -v
		}
		if v > highest {
			highest = v
		}
	}
	return highest
}

// logEvidence returns the commonest complaints of a node that it never makes in
// the twin.
func logEvidence(node int32, faulty map[sim.Complaint]int, twin []schema.Log) []schema.Evidence {
	var fresh []sim.Complaint
	for complaint := range faulty {
		says := func(l schema.Log) bool { return strings.Contains(l.Message, complaint.Text) }
		if complaint.Node == node && !slices.ContainsFunc(twin, says) {
			fresh = append(fresh, complaint)
		}
	}
	slices.SortFunc(fresh, func(a, b sim.Complaint) int {
		return cmp.Or(cmp.Compare(faulty[b], faulty[a]), cmp.Compare(a.Text, b.Text))
	})
	var found []schema.Evidence
	for _, complaint := range fresh[:min(len(fresh), maxLogEvidence)] {
		found = append(found, schema.Evidence{Signal: schema.Logs, Selector: schema.Selector{Text: complaint.Text}})
	}
	return found
}

// changeEvidence returns the events and wrong settings that a fault left.
func (f *Fault) changeEvidence() []schema.Evidence {
	var found []schema.Evidence
	for _, e := range f.Events {
		found = append(found, schema.Evidence{Signal: schema.Events, Selector: schema.Selector{Text: e.Message}, Window: schema.Window{Start: e.Time, End: e.Time}})
	}
	for _, key := range f.keys {
		found = append(found, schema.Evidence{Signal: schema.Settings, Selector: schema.Selector{Key: key}})
	}
	return found
}
