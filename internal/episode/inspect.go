package episode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// maxLogLines is how many lines a result holds beside its text, which covers all.
const maxLogLines = 40

// live returns the telemetry of s as it stands: at least the given signal of a node.
func (c *Case) live(s *sim.Sim, o Options, signal schema.Signal, node int32) *schema.Bundle {
	b := &schema.Bundle{Case: c.incident.Bundle.Case}
	b.Topology = c.topologyOf(s)
	b.Incident.End, b.Settings = s.Model().Clock(s.Now()), s.Settings()
	b.Alerts, b.Events = c.incident.Monitor.Alerts(s), s.Events()
	switch {
	case o.Degrade != nil:
		// Damage is dealt out over a whole case.
		b.Metrics, b.Logs = s.Metrics(sim.None), s.Logs(sim.None)
		b = o.Degrade(b)
	case signal == schema.Metrics:
		b.Metrics = s.Metrics(node)
	case signal == schema.Logs:
		b.Logs = s.Logs(node)
	}
	b = o.shifted(b)
	for i := range b.Logs {
		b.Logs[i].TraceID = "" // Live traces are not kept.
	}
	return b
}

// topologyOf is the frozen topology with the pods that have come and gone since.
func (c *Case) topologyOf(s *sim.Sim) schema.Topology {
	t := c.incident.Bundle.Topology
	if c.listsChanges() {
		t.Nodes = production.Nodes(s)
		slices.SortFunc(t.Nodes, func(a, b schema.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	return t
}

// A sight is the result of an inspection, and the rows that it was made from.
type sight struct {
	schema.MoveResult
	shown schema.Bundle
}

// ask adds the answer to a query to the text and to what was shown.
func (v *sight) ask(b *schema.Bundle, q schema.Query) schema.Result {
	q.Node = v.Details.Service
	r := query.Answer(b, q)
	if r.Error != "" {
		r.Text = "\nnothing matches\n"
	}
	// The note is about rows that a narrower query would get, and there is none here.
	before, _, _ := strings.Cut(r.Text, query.RowsNote)
	_, body, _ := strings.Cut(before, "\n")
	v.Details.Text += fmt.Sprintf("## %s of %s\n%s", q.Signal, q.Node, body)
	v.note(r)
	return r
}

// note adds the rows of a result to what was shown.
func (v *sight) note(r schema.Result) {
	t := &v.shown.Telemetry
	t.Metrics, t.Logs, t.Events = append(t.Metrics, r.Metrics...), append(t.Logs, r.Logs...), append(t.Events, r.Events...)
}

// statusMetrics are the parts of the names of the series that check_status shows.
var statusMetrics = []string{
	"up", ".request.error_ratio", ".request.duration.p95", ".request.rate",
	"messaging.queue.oldest_age", "messaging.dead_letter.ratio", "system.",
}

func (c *Case) inspect(s *sim.Sim, o Options, m schema.Move, at place) sight {
	v := sight{MoveResult: schema.MoveResult{Details: schema.Details{Service: at.Name}}}
	d := &v.Details
	switch m.Type {
	case schema.InspectLogs:
		b := c.live(s, o, schema.Logs, at.index)
		lines := v.ask(b, schema.Query{Signal: schema.Logs}).Logs
		d.Logs, v.Summary = lines[max(0, len(lines)-maxLogLines):], summariseLogs(b, at.Name)
	case schema.InspectMetrics:
		b := c.live(s, o, schema.Metrics, at.index)
		v.ask(b, schema.Query{Signal: schema.Metrics})
		d.Metrics = readings(b, at.Name, func(string) bool { return true })
		v.Summary = cmp.Or(firstLine(d.Text), "no metrics")
	case schema.CheckStatus:
		b := c.live(s, o, schema.Metrics, at.index)
		d.Metrics = readings(b, at.Name, func(name string) bool {
			return slices.ContainsFunc(statusMetrics, func(part string) bool { return strings.Contains(name, part) })
		})
		d.Alerts = v.ask(b, schema.Query{Signal: schema.Alerts}).Alerts
		v.ask(b, schema.Query{Signal: schema.Metrics, Metrics: statusMetrics})
		v.Summary = summariseStatus(at, d)
	case schema.InspectConfig:
		b := c.live(s, o, schema.Settings, at.index)
		if m.Key != "" {
			b.Settings = schema.NodeSettings{at.Name: {m.Key: b.Settings[at.Name][m.Key]}}
		}
		d.Settings, v.shown.Settings = b.Settings[at.Name], schema.NodeSettings{at.Name: b.Settings[at.Name]}
		v.ask(b, schema.Query{Signal: schema.Settings})
		d.Events = v.ask(b, schema.Query{Signal: schema.Events}).Events
		var settings []string
		for _, key := range slices.Sorted(maps.Keys(d.Settings)) {
			settings = append(settings, key+"="+show(d.Settings[key]))
		}
		v.Summary = cmp.Or(strings.Join(settings, " "), "no settings")
	}
	v.Summary = text.Line(at.Name + ": " + v.Summary)
	return v
}

// firstLine is the first line of a result's text that is about the data.
func firstLine(result string) string {
	for line := range strings.Lines(result) {
		if strings.Contains(line, ": usual ") || strings.Contains(line, ": no reference") || strings.Contains(line, "; from ") {
			return strings.TrimSpace(line)
		}
		if strings.HasPrefix(line, "steady: ") || strings.HasPrefix(line, "level: ") {
			return "every metric is steady"
		}
	}
	return ""
}

const (
	// A reading's Now covers the last step, and its Peak the time in which a fault
	// that comes and goes will have come.
	nowSpan  = 30 * time.Second
	peakSpan = 2 * time.Minute
)

func summariseLogs(b *schema.Bundle, node string) string {
	counts, latest := map[string]int{}, map[string]string{}
	for _, l := range b.Logs {
		if l.Node == node && l.Time > b.Incident.End.Add(-peakSpan) {
			counts[l.Level]++
			latest[l.Level] = l.Message
		}
	}
	summary := fmt.Sprintf("%s and %s logged in the last two minutes", text.Count(counts["error"], "error"), text.Count(counts["warn"], "warning"))
	if line := cmp.Or(latest["error"], latest["warn"]); line != "" {
		summary += "; latest: " + text.Clip(line, 2*maxName)
	}
	return summary
}

func summariseStatus(at place, d *schema.Details) string {
	var parts []string
	var up int
	for _, r := range d.Metrics {
		own := r.Instance == "" && r.Peer == "" && r.Now != nil
		switch means := schema.GuessMeaning(r.Name, r.Unit); {
		case means.Measure == schema.MeasureUp && r.Now != nil && *r.Now > 0.5:
			up++
		case own && means.Measure == schema.MeasureErrors:
			parts = append(parts, fmt.Sprintf("%.1f%% of requests fail", 100**r.Now))
		case own && means.Statistic == schema.P95:
			parts = append(parts, fmt.Sprintf("p95 %.0f ms", 1000**r.Now))
		}
	}
	if len(d.Metrics) == 0 {
		parts = append(parts, "no metrics")
	} else if at.Kind != schema.Host && at.Kind != schema.ThirdParty {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%d of %s up", up, text.Count(len(running(at.Node)), "instance")))
	}
	var firing []string
	for _, a := range d.Alerts {
		if a.End == 0 {
			firing = append(firing, a.Name)
		}
	}
	return strings.Join(append(parts, "firing: "+cmp.Or(strings.Join(firing, ", "), "nothing")), "; ")
}

// readings returns a node's series whose names keep accepts.
func readings(b *schema.Bundle, node string, keep func(name string) bool) []schema.Reading {
	var all []schema.Reading
	owner, _ := b.Topology.Node(node)
	for _, s := range b.Metrics {
		// A reading has no room for the label of a part of the requests.
		sliced := len(s.Labels) > 0 && s.Labels[schema.KeyPeer] == ""
		ended := slices.ContainsFunc(owner.Instances, func(in schema.Instance) bool { return in.Name == s.Instance && in.End != 0 })
		if s.Node != node || !keep(s.Name) || sliced || ended {
			continue
		}
		r := schema.Reading{Name: s.Name, Instance: s.Instance, Peer: s.Labels["peer"], Unit: s.Unit}
		if healthy := s.Within(b.Reference).Values; len(healthy) > 0 {
			r.Usual = new(stats.NearestRank(healthy, 0.5))
		}
		end := b.Incident.End
		if recent := s.Within(schema.Window{Start: end.Add(-peakSpan) + 1, End: end}).Values; len(recent) > 0 {
			r.Peak = new(slices.Max(recent))
		}
		if now := s.Within(schema.Window{Start: end.Add(-nowSpan) + 1, End: end}).Values; len(now) > 0 {
			r.Now = new((now[0] + now[len(now)-1]) / 2)
		}
		all = append(all, r)
	}
	return all
}
