package episode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// The closed lists of triage.
var (
	AlertTypes = []string{"CPU_HIGH", "MEMORY_HIGH", "DISK_FULL", "DISK_DEGRADED", "NETWORK_DEGRADED"}
	Classes    = []string{"performance_issue", "memory_issue", "storage_issue", "network_issue"}
	Severities = []string{"low", "medium", "high", "critical"}
	Remedies   = []string{"restart_server", "scale_up", "expand_disk", "rollback_deployment", "fail_over", "reroute_traffic"}
)

// SeverityRule says how severity follows from impact.
const SeverityRule = "Severity is critical if at least 40% of requests fail, and high from 20%. " +
	"It is medium from 5%, or if latency is at least 10 times the usual, and otherwise low."

// An impact is what users felt in the last two minutes, as the ticket rounds it.
type impact struct {
	percentFailing, timesSlower float64
}

func (i impact) severity() string {
	switch {
	case i.percentFailing >= 40:
		return "critical"
	case i.percentFailing >= 20:
		return "high"
	case i.percentFailing >= 5 || i.timesSlower >= 10:
		return "medium"
	}
	return "low"
}

func (c *Case) impact() impact {
	s, b := c.incident.Sim, c.incident.Bundle
	m, last := s.Model(), lastFrame(s)
	tenths := func(x float64) float64 { return math.Round(10*x) / 10 }
	i := impact{tenths(100 * failing(s, last-int(scenario.Settle/sim.ScrapeInterval), last)), 1}
	for _, stream := range m.Streams {
		for _, series := range s.Metrics(m.Ops[m.Steps[stream.Step].Op].Node) {
			usual, now := series.Within(b.Reference).Values, series.Within(schema.Window{Start: b.Incident.End.Add(-peakSpan) + 1, End: b.Incident.End}).Values
			if series.Meaning.Statistic == schema.P95 && series.Instance == "" && series.Labels == nil && len(usual) > 0 && len(now) > 0 {
				slowdown := stats.NearestRank(now, 0.5) / stats.NearestRank(usual, 0.5)
				i.timesSlower = max(i.timesSlower, tenths(slowdown))
			}
		}
	}
	return i
}

// classify returns the type of the alert and the class of the incident.
func (c *Case) classify(at place) (alertType, class string) {
	switch c.incident.Resource {
	case scenario.CPU:
		return "CPU_HIGH", "performance_issue"
	case scenario.Memory:
		return "MEMORY_HIGH", "memory_issue"
	case scenario.Network:
		return "NETWORK_DEGRADED", "network_issue"
	}
	if slices.ContainsFunc(c.incident.Sim.Metrics(at.index), func(s schema.Series) bool {
		return s.Meaning.Measure == schema.MeasureDiskSpace && s.Values[len(s.Values)-1] > 0.99
	}) {
		return "DISK_FULL", "storage_issue"
	}
	return "DISK_DEGRADED", "storage_issue"
}

// A description quotes this many lines of each kind.
const quotedSeries, quotedEvents = 8, 3

// describe writes the ticket from what was measured.
func (c *Case) describe(o Options, at place, felt impact) string {
	b := c.live(c.incident.Sim, o, schema.Metrics, at.index)
	quote := func(signal schema.Signal, most int, keep func(string) bool) string {
		v := sight{MoveResult: schema.MoveResult{Details: schema.Details{Service: at.Name}}}
		v.ask(b, schema.Query{Signal: signal})
		lines := slices.DeleteFunc(strings.Split(v.Details.Text, "\n"), func(l string) bool { return !keep(l) })
		return cmp.Or(strings.Join(lines[:min(len(lines), most)], "\n"), "none")
	}
	// Every fault shows in the requests. What tells faults apart is the rest.
	moved := quote(schema.Metrics, quotedSeries, func(l string) bool {
		return strings.Contains(l, ": usual ") && (!strings.Contains(l, ".request.") || strings.Contains(l, "client.request.duration.p50"))
	})
	changes := quote(schema.Events, quotedEvents, func(l string) bool {
		return strings.Contains(l, " deployment: ") || strings.Contains(l, " setting_change: ")
	})
	return fmt.Sprintf("%s. In the last two minutes %.1f%% of user requests failed, and their latency (p95) was %.1f times the usual.\n"+
		"Metrics of %s (%s) that moved:\n%s\nIts recent changes:\n%s",
		describePage(b.Page), felt.percentFailing, felt.timesSlower, at.Name, at.Kind, moved, changes)
}

// cures reports whether the system recovers when a remedy is applied to a node.
// Each remedy is tried on the incident as it was handed over.
func (c *Case) cures(remedy string, at place) bool {
	s := muted(c.incident.Sim)
	m := schema.Move{Type: remedy}
	switch quota := sim.DiskQuota.Def().Name; remedy {
	case "restart_server":
		m.Type = schema.RestartService
	case "scale_up":
		m.Type, m.Value = schema.ScaleService, 4.0
	case "expand_disk":
		if _, err := settingNamed(s, at, quota); err != nil {
			return false
		}
		size, _ := settingOf(s, at, quota).(float64)
		m = schema.Move{Type: schema.UpdateConfig, Key: quota, Value: 2 * size}
	}
	actions, err := actionsOf(s, m, at)
	return err == nil && !slices.ContainsFunc(actions, func(a schema.Action) bool { return s.Apply(a) != nil }) && c.recovers(s, s.Now())
}

// bestRemedy returns the counterpart of the proven fix or, if that does not cure the
// incident, the first remedy that does; or "".
func (c *Case) bestRemedy(at place) string {
	fix := c.Truth().Fix[0]
	proven := fix.Type
	switch {
	case fix.Type == sim.Restart:
		proven = "restart_server"
	case fix.Key == sim.DiskQuota.Def().Name:
		proven = "expand_disk"
	case fix.Type == sim.UpdateConfig:
		proven = "scale_up"
	}
	for _, remedy := range append([]string{proven}, Remedies...) {
		if c.cures(remedy, at) {
			return remedy
		}
	}
	return ""
}
