package tracewalk

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A view is requests as one side sees them: those that a node serves, or those
// that it sends to one callee.
type view struct {
	errors, delay, traffic change
	// typical is the usual latency, by the lowest of its statistics.
	typical float64
	// stray is the worst trouble of a single replica or slice.
	stray change
}

// failing is the share of requests that fail beyond the usual. A count of errors
// says only that some do.
func (v view) failing() float64 { return min(v.errors.rise(), 1) }

func (v view) troubled() bool { return v.errors.rise()+v.delay.rise()+v.stray.rise() > 0 }

// severity compares unlike troubles: all requests failing is like ten times the latency.
func (v view) severity() float64 {
	if v.delay.rise() == 0 || v.delay.usual <= 0 {
		return v.failing()
	}
	return v.failing() + math.Log10(v.delay.now/v.delay.usual)
}

func (v view) String() string {
	var parts []string
	for _, c := range []change{v.errors, v.delay} {
		if c.rise() > 0 {
			parts = append(parts, c.String())
		}
	}
	if len(parts) == 0 && v.stray.rise() > 0 {
		return "on one replica or slice, " + v.stray.String()
	}
	return cmp.Or(strings.Join(parts, " and "), "requests look as usual")
}

func (v *view) add(s schema.Series, c change) {
	role := s.Role()
	if role == schema.RoleAvailability && c.usual > 0 {
		role, c.name, c.usual, c.now = schema.RoleErrors, "the share lost of "+c.name, 0, 1-c.now/c.usual
	}
	worst := func(kept *change) {
		if kept.name == "" || c.rise() > kept.rise() {
			*kept = c
		}
	}
	switch {
	case role == schema.RoleTraffic:
		if s.Instance == "" && !s.Sliced() && (v.traffic.name == "" || c.usual > v.traffic.usual) {
			v.traffic = c
		}
	case s.Instance != "" || s.Sliced():
		worst(&v.stray)
	case role == schema.RoleErrors:
		worst(&v.errors)
	case role == schema.RoleLatency:
		worst(&v.delay)
		if v.typical == 0 || c.usual < v.typical {
			v.typical = c.usual
		}
	}
}

// A report is what is known of one node.
type report struct {
	served view
	calls  map[string]*view
	// resources are the other series that moved, and silent is set if it has no
	// data at all from the trouble.
	resources []change
	silent    bool
	// complains is set if it keeps logging a warning or error that it did not log
	// before, and event is its latest change around the start of the trouble.
	complains bool
	event     *schema.Event
	// change is the id of the latest of those that an answer can name.
	change string
}

func newReport(node string, t schema.Telemetry, c schema.Case, trouble []schema.Window) *report {
	r := &report{calls: map[string]*view{}}
	heard, measured := false, false
	for _, s := range t.Metrics {
		ch, ok := compare(s, c.Reference, trouble)
		if !ok {
			continue
		}
		heard, measured = heard || !ch.gone, true
		switch peer := s.Labels["peer"]; {
		case s.Role() == schema.RoleOther:
			if ch.moved {
				r.resources = append(r.resources, ch)
			}
		case peer != "":
			r.calls[peer] = cmp.Or(r.calls[peer], &view{})
			r.calls[peer].add(s, ch)
		default:
			r.served.add(s, ch)
		}
	}
	r.silent = measured && !heard
	r.addSpans(node, t.Traces, c.Reference, trouble)

	templater := logline.NewTemplater(2)
	chronic, fresh := map[string]bool{}, map[string]int{}
	for _, l := range t.Logs {
		if c.Reference.Contains(l.Time) {
			chronic[templater.Template(&l)] = true
		}
	}
	for _, l := range t.Logs {
		if kind := templater.Template(&l); during(trouble, l.Time) && !chronic[kind] {
			fresh[kind]++
			r.complains = r.complains || fresh[kind] >= recurring
		}
	}
	for _, e := range t.Events { // the latest first
		if trouble[0].Start.Sub(e.Time) <= shortly && e.Time <= c.Page.Time {
			r.event, r.change = cmp.Or(r.event, &e), cmp.Or(r.change, e.ID)
		}
	}
	return r
}

func during(trouble []schema.Window, at schema.Time) bool {
	return slices.ContainsFunc(trouble, func(w schema.Window) bool { return w.Contains(at) })
}

// addSpans fills in, from traces, the views that no series gave.
func (r *report) addSpans(node string, spans []schema.Span, reference schema.Window, trouble []schema.Window) {
	type id struct{ trace, span string }
	owner := map[id]schema.Span{}
	for _, s := range spans {
		owner[id{s.TraceID, s.SpanID}] = s
	}
	byCallee := map[string][]schema.Span{} // the node's own are under its name
	for _, s := range spans {
		switch parent := owner[id{s.TraceID, s.ParentID}]; {
		case s.Node == node && s.Peer != "":
			byCallee[s.Peer] = append(byCallee[s.Peer], s)
		case s.Node == node && parent.Node != node, s.Node != node && parent.Node == node && parent.Peer == "":
			byCallee[s.Node] = append(byCallee[s.Node], s)
		}
	}
	for callee, calls := range byCallee {
		v, ok := spanView(calls, reference, trouble)
		switch {
		case !ok:
		case callee != node:
			r.calls[callee] = cmp.Or(r.calls[callee], &v)
		case r.served.delay.name == "" || r.served.delay.gone:
			r.served.delay, r.served.errors, r.served.typical = v.delay, v.errors, v.typical
		}
	}
}

// spanView asks for a doubling, since a reply's few traces lean to the slow ones.
func spanView(spans []schema.Span, reference schema.Window, trouble []schema.Window) (v view, ok bool) {
	measure := func(keep func(schema.Time) bool) (seconds, failed float64, ok bool) {
		var durations []float64
		for _, s := range spans {
			if keep(s.Start) {
				durations = append(durations, float64(s.DurationUS)/1e6)
				if s.Status == "error" {
					failed++
				}
			}
		}
		if len(durations) == 0 {
			return 0, 0, false
		}
		return stats.Quantile(durations, 0.5), failed / float64(len(durations)), true
	}
	v.delay.name, v.errors.name = "the median span's seconds", "the share of failed spans"
	var before, after bool
	v.delay.usual, v.errors.usual, before = measure(reference.Contains)
	v.delay.now, v.errors.now, after = measure(func(at schema.Time) bool { return during(trouble, at) })
	v.delay.moved, v.errors.moved = v.delay.now > 2*v.delay.usual, v.errors.now > 2*v.errors.usual
	v.typical = v.delay.usual
	return v, before && after
}

// ownSigns lists what is wrong with the node itself, whatever its requests show.
// Less use of a resource is no sign: that follows from less traffic.
func (r *report) ownSigns() []string {
	var signs []string
	if r.silent {
		signs = append(signs, "it has gone silent")
	}
	for _, c := range r.resources {
		if c.rise() > 0 || c.usual == 1 && c.now == 0 { // a flag of health that went off
			signs = append(signs, c.String())
		}
	}
	if r.complains {
		signs = append(signs, "it logs new warnings or errors")
	}
	if r.event != nil {
		signs = append(signs, "it had a "+r.event.Kind)
	}
	return signs
}
