package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	timelineRows = 300
	diffBytes    = 8000
)

// A moment is an alert or an event.
type moment struct {
	Time schema.Time
	// Width is 0 for one that takes no time.
	From, Width      float64
	Node, Kind, What string
	// Labels tell apart the alerts of one rule.
	Labels string
	// Class is "page", "critical", "warning", "change" or "event".
	Class string
	// ID is that of a listed change, and Role "cause" or "rival" once that is revealed.
	ID, Role string
	// About and Diff are shown when the row is opened.
	About    string
	Diff     []diffLine
	Evidence bool
}

// A diffLine has the Class "added", "removed" or "".
type diffLine struct{ Class, Text string }

// addTimeline lists the page and, as only says, the "alerts", the "changes", the other
// "events" or, for anything else, all of them.
func (v *caseView) addTimeline(only string) {
	wanted := func(sort string) bool {
		return only == sort || !slices.Contains([]string{"alerts", "changes", "events"}, only)
	}
	page := v.alertMoment(v.Page)
	page.Class = "page"
	v.Timeline = []moment{page}
	for _, a := range v.Alerts {
		if wanted("alerts") && !v.IsPage(a) {
			v.Timeline = append(v.Timeline, v.alertMoment(a))
		}
	}
	for _, e := range v.Events {
		if e.ID != "" && wanted("changes") || e.ID == "" && wanted("events") {
			v.Timeline = append(v.Timeline, v.eventMoment(e))
		}
	}
	if len(v.Timeline) > timelineRows {
		// The page and the changes stay, and of the rest those nearest the page.
		distance := func(m moment) int64 {
			if m.ID != "" {
				return 0
			}
			return int64(m.Time.Sub(v.Page.Time).Abs())
		}
		slices.SortStableFunc(v.Timeline, func(a, b moment) int { return cmp.Compare(distance(a), distance(b)) })
		v.Timeline, v.LeftOut = v.Timeline[:timelineRows], len(v.Timeline)-timelineRows
	}
	slices.SortStableFunc(v.Timeline, func(a, b moment) int { return cmp.Compare(a.Time, b.Time) })
}

func (v *caseView) alertMoment(a schema.Alert) moment {
	m := moment{Time: a.Time, From: v.Axis.At(a.Time), Node: a.Node, What: a.Name, Class: "warning",
		About: text.Clip(a.Summary, messageBytes), Labels: spellPairs(a.Labels.Map()),
		Evidence: v.isEvidence(schema.Telemetry{Alerts: []schema.Alert{a}})}
	m.Width = max(0.01, v.Axis.At(cmp.Or(a.End, v.Incident.End))-m.From)
	if a.Severity == "critical" {
		m.Class = a.Severity
	}
	return m
}

func (v *caseView) eventMoment(e schema.Event) moment {
	m := moment{Time: e.Time, From: v.Axis.At(e.Time), Node: e.Node, Kind: e.Kind, What: text.Clip(e.Message, messageBytes), Class: "event",
		ID: e.ID, Evidence: v.isEvidence(schema.Telemetry{Events: []schema.Event{e}})}
	details := e.Details.Map()
	for line := range strings.Lines(text.Clip(details[schema.DetailDiff], diffBytes)) {
		m.Diff = append(m.Diff, diffLine{map[byte]string{'+': "added", '-': "removed"}[line[0]], line})
	}
	delete(details, schema.DetailDiff)
	m.About = spellPairs(details)
	if e.End != 0 {
		m.Width = max(0, v.Axis.At(e.End)-m.From)
		m.About = strings.TrimSpace("until " + clock(e.End) + " " + m.About)
	}
	if e.ID != "" {
		m.Class, m.Role = "change", v.roleOf(e.ID)
	}
	return m
}

func (v *caseView) roleOf(change string) string {
	if v.Revealed == nil {
		return ""
	}
	causes := slices.Concat(v.Revealed.RootCauses, slices.Concat(v.Revealed.AlsoAccepted...))
	switch {
	case slices.ContainsFunc(causes, func(c schema.RootCause) bool { return c.Change == change }):
		return "cause"
	case slices.ContainsFunc(v.Revealed.Rivals, func(r schema.Rival) bool { return r.Change == change }):
		return "rival"
	}
	return ""
}

// HasChanges reports whether the case lists any change.
func (v *caseView) HasChanges() bool {
	return slices.ContainsFunc(v.Events, func(e schema.Event) bool { return e.ID != "" })
}

// NodeChanges returns the listed changes of the chosen node.
func (v *caseView) NodeChanges() []schema.Event {
	return slices.DeleteFunc(slices.Clone(v.Events), func(e schema.Event) bool { return e.ID == "" || e.Node != v.Node.Name })
}

// IncidentFrom and IncidentWidth place the incident window on the axis.
func (v *caseView) IncidentFrom() float64  { return v.Axis.At(v.Incident.Start) }
func (v *caseView) IncidentWidth() float64 { return v.Axis.At(v.Incident.End) - v.IncidentFrom() }
