package production

import (
	"cmp"
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// A departure is a series that differs from the twin's since the onset.
type departure struct {
	sim.SeriesInfo
	// rose is set if it is higher, and by is how many times its margin.
	rose bool
	by   float64
	// evidence passes a bound that the twin never does.
	evidence schema.Evidence
}

// margin says how far a series' mean must be from the twin's: a share of that, and an amount.
func margin(info sim.SeriesInfo) (share, amount float64) {
	switch {
	case info.Measure == schema.MeasureErrors, info.Measure == schema.MeasureOutcomes && info.Statistic == schema.Share:
		return 0, 0.005
	case info.Measure == schema.MeasureReplySize, info.Measure == schema.MeasurePayload:
		return 0.01, 0
	case info.Statistic == schema.Share:
		return 0, 0.08
	case info.Unit == "s":
		return 0.15, 0.002
	case info.Unit == "{cpu}":
		return 0.3, 0.01
	}
	return 0.2, 0.3
}

// departures compares the case with its twin, column by column.
func (a *attempt) departures(b *schema.Bundle, since schema.Window) []departure {
	first := sim.FramesUntil(int64(since.Start - a.m.Epoch))
	var all []departure
	for column, info := range a.faulty.Series() {
		faulty, twin := summarize(a.faulty.Frames()[first:], column), summarize(a.twin.Frames()[first:], column)
		share, amount := margin(info)
		d := departure{SeriesInfo: info, rose: faulty.mean > twin.mean}
		d.by = math.Abs(faulty.mean-twin.mean) / (float64(share*min(faulty.mean, twin.mean)) + amount)
		if !(d.by > 1) {
			continue
		}
		series := a.m.Describe(info)
		selector := schema.Selector{Metric: series.Name, Instance: a.lastPod(info.Instance), Labels: series.Labels}
		if d.rose {
			selector.Above = new(max((faulty.highest+twin.highest)/2, twin.highest))
		} else {
			selector.Below = new(min((faulty.lowest+twin.lowest)/2, twin.lowest))
		}
		d.evidence = schema.Evidence{Signal: schema.Metrics, Node: series.Node, Selector: selector, Window: since}
		if isSilent := len(a.m.Nodes[info.Node].Silent) > 0; isSilent && d.rose {
			d.evidence = a.inSpans(d)
		}
		if query.HasEvidence(b, d.evidence) {
			all = append(all, d)
		}
	}
	slices.SortStableFunc(all, func(a, b departure) int { return cmp.Compare(b.by, a.by) })
	return all
}

// inSpans restates the evidence of a node that has no metrics, where its calls' spans show the same.
func (a *attempt) inSpans(d departure) schema.Evidence {
	e := d.evidence
	if d.Link == sim.None {
		return e
	}
	peer := a.m.Nodes[a.m.Links[d.Link].To].Name
	switch d.Measure {
	case schema.MeasureErrors:
		e.Signal, e.Selector = schema.Traces, schema.Selector{Labels: map[string]string{schema.KeyPeer: peer, "status": "error"}}
	case schema.MeasureLatency:
		e.Signal, e.Selector = schema.Traces, schema.Selector{Labels: map[string]string{schema.KeyPeer: peer}, Above: e.Selector.Above}
	}
	return e
}

type summary struct{ mean, lowest, highest float64 }

func summarize(frames [][]float64, column int) summary {
	s, points := summary{0, math.Inf(1), math.Inf(-1)}, 0.0
	for _, frame := range frames {
		if value := frame[column]; !math.IsNaN(value) {
			s = summary{s.mean + value, min(s.lowest, value), max(s.highest, value)}
			points++
		}
	}
	s.mean /= points
	return s
}

// lastPod names what last ran in an instance's place.
func (a *attempt) lastPod(instance int32) string {
	for _, life := range slices.Backward(a.faulty.Lives()) {
		if life.Instance == instance {
			return life.Name
		}
	}
	return ""
}

// A hop is an arc, and the departure that shows it best.
type hop struct {
	scenario.Arc
	evidence schema.Evidence
}

// hops lists the ways by which a cause's trouble may have gone, the clearest first.
func (a *attempt) hops(cause *trouble, departures []departure) []hop {
	m := a.m
	var hops []hop
	add := func(from, to int32, travel schema.Travel, d departure) {
		known := slices.ContainsFunc(hops, func(h hop) bool { return h.From == from && h.To == to })
		if !known && from != to {
			hops = append(hops, hop{scenario.Arc{From: from, To: to, Travel: travel}, d.evidence})
		}
	}
	involved := cause.involved(m)
	// Errors say more of how trouble went up than the delay that comes with them.
	for _, measures := range [][]schema.Measure{a.symptoms(), nil} {
		for _, d := range departures {
			if d.Link == sim.None || measures != nil && !slices.Contains(measures, d.Measure) {
				continue
			}
			l := m.Links[d.Link]
			if cause.sender != nil && a.leadsTo(cause.sender, d.Link, cause.Site) {
				add(l.From, l.To, schema.ByData, d)
			}
			onPath := a.page.awaited.links[d.Link] > 0 || slices.Contains(involved, l.To)
			switch {
			case d.Measure == schema.MeasureErrors && d.rose && onPath:
				add(l.To, l.From, schema.ByErrors, d)
			case (d.Measure == schema.MeasureLatency || d.Measure == schema.MeasureMisses) && d.rose && onPath:
				add(l.To, l.From, schema.ByDelay, d)
			case d.Measure == schema.MeasureReplySize && onPath && cause.travelsAsData():
				add(l.To, l.From, schema.ByData, d)
			case d.Measure == schema.MeasurePayload && d.rose && cause.travelsAsData():
				add(l.From, l.To, schema.ByData, d)
			case (d.Measure == schema.MeasureRequests || d.Measure == schema.MeasurePayload) && d.rose:
				add(l.From, l.To, schema.ByLoad, d)
			}
		}
	}
	for _, d := range departures {
		for _, arc := range a.surroundings(cause, d) {
			add(arc.From, arc.To, arc.Travel, d)
		}
	}
	return hops
}

func (a *attempt) symptoms() []schema.Measure {
	if a.page.symptom == scenario.FeltAsLatency {
		return []schema.Measure{schema.MeasureLatency}
	}
	return []schema.Measure{schema.MeasureErrors}
}

func (t *trouble) travelsAsData() bool {
	k := t.kind
	return k.Travels == string(schema.ByData) || k.Felt == scenario.FeltAsOutcomes || k.Changes[0].Param == sim.BadRequests
}

// surroundings returns the arcs that a departure shows, other than along calls.
func (a *attempt) surroundings(cause *trouble, d departure) []scenario.Arc {
	m := a.m
	var arcs []scenario.Arc
	root := &m.Nodes[cause.Node]
	crossesHosts := root.Kind == schema.Host || cause.kind.Travels == string(schema.ByContention)
	switch {
	case d.Key == schema.KeyApplication && d.rose && d.Value == root.Name:
		arcs = append(arcs, scenario.Arc{From: cause.Node, To: d.Node, Travel: schema.ByLoad})
	case d.Measure == schema.MeasureDNSTime && cause.kind.Changes[0].Param == sim.DNSQueries:
		arcs = append(arcs, scenario.Arc{From: m.Resolvers[0], To: d.Node, Travel: schema.ByContention})
	case root.Kind == schema.Balancer && d.Instance != sim.None && slices.Contains(m.Callers(d.Node), cause.Node):
		arcs = append(arcs, scenario.Arc{From: cause.Node, To: d.Node, Travel: schema.ByLoad})
	case crossesHosts:
		for _, host := range hostsOf(m, &m.Nodes[d.Node]) {
			switch {
			case !slices.Contains(hostsOf(m, root), host):
			case host == d.Node:
				arcs = append(arcs, scenario.Arc{From: cause.Node, To: host, Travel: schema.ByContention})
			default:
				arcs = append(arcs, scenario.Arc{From: host, To: d.Node, Travel: schema.ByContention})
			}
		}
	}
	return arcs
}

// maxEvidence is the most series that stand as one root's evidence.
const maxEvidence = 4

// explain adds to the truth the chain from each root to the page, and the evidence.
func (a *attempt) explain(b *schema.Bundle, truth *schema.Truth) error {
	since := schema.Window{Start: truth.Onset, End: b.Incident.End}
	departures := a.departures(b, since)
	for _, t := range a.causes() {
		if err := a.explainCause(t, departures, since, truth); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) explainCause(t *trouble, departures []departure, since schema.Window, truth *schema.Truth) error {
	hops := a.hops(t, departures)
	var sent []schema.Evidence
	if t.sender != nil {
		hops = append(a.handedBack(t, since), hops...)
		sent = append(sent, a.sent(t, since))
	}
	var arcs []scenario.Arc
	for _, h := range hops {
		arcs = append(arcs, h.Arc)
	}
	for i, part := range slices.Backward(t.parts) {
		chain, reaches := scenario.Between(arcs, part.node, a.page.node)
		if !reaches && i == len(t.parts)-1 {
			return rejection("no path of evidence led from the root to the page")
		}
		for _, arc := range chain {
			edge := schema.ChainEdge{From: a.m.Nodes[arc.From].Name, To: a.m.Nodes[arc.To].Name, Travel: arc.Travel}
			if !slices.Contains(truth.Chain, edge) {
				evidence := hops[slices.Index(arcs, arc)].evidence
				truth.Chain = append(truth.Chain, edge)
				truth.Hops = append(truth.Hops, schema.HopEvidence{From: edge.From, To: edge.To, Evidence: evidence})
			}
		}
		found := append(sent, a.evidenceOf(part, departures)...)
		// What a drained host did shows only in the pods that it had.
		if len(found) == 0 && len(chain) > 0 {
			found = append(found, hops[slices.Index(arcs, chain[0])].evidence)
		}
		if len(found) == 0 {
			return rejection("the root left no evidence in the bundle")
		}
		if part.change != nil {
			found = append(found, a.listing(part.change))
		}
		for _, e := range found {
			e.Root = slices.Index(truth.RootCauses, t.cause(a.m, part))
			truth.Evidence = append(truth.Evidence, e)
		}
	}
	return nil
}

// evidenceOf returns the series about a part's node that departed most.
func (a *attempt) evidenceOf(of part, departures []departure) []schema.Evidence {
	name := a.m.Nodes[of.node].Name
	var particular, general []schema.Evidence
	for _, d := range departures {
		towards := d.Link != sim.None && a.m.Links[d.Link].To == of.node
		isAbout := d.Node == of.node || towards || d.Key == schema.KeyApplication && d.Value == name
		known := slices.ContainsFunc(slices.Concat(particular, general), func(e schema.Evidence) bool {
			return e.Selector.Metric == d.evidence.Selector.Metric
		})
		// What is particular to a mechanism says more than that requests suffered.
		switch {
		case !isAbout || known:
		case a.m.Describe(d.SeriesInfo).Role() == schema.RoleOther:
			particular = append(particular, d.evidence)
		default:
			general = append(general, d.evidence)
		}
	}
	found := slices.Concat(particular, general)
	return found[:min(len(found), maxEvidence)]
}

func (a *attempt) listing(c *change) schema.Evidence {
	at := a.m.Epoch + schema.Time(c.at)
	return schema.Evidence{
		Signal: schema.Events, Node: a.m.Nodes[c.node].Name,
		Selector: schema.Selector{Key: c.id}, Window: schema.Window{Start: at, End: at},
	}
}
