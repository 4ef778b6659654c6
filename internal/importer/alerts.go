package importer

import (
	"cmp"
	"slices"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// pageSlack is how much later than the time that a person typed an alert can
// have started, and still be the page.
const pageSlack = time.Minute

// alertsSeries is where Prometheus records its alerts, also those that have ended.
const alertsSeries = "ALERTS"

// alert reads one alert of Alertmanager's API, or of its webhook.
func (w *walker) alert(r record) error {
	var (
		labels, notes map[string]scalar
		start, end    time.Time
		status        scalar
	)
	err := r.decode(map[string]any{
		"labels": &labels, "annotations": &notes, "startsAt": &start, "endsAt": &end, "status": &status,
	})
	if err != nil {
		return err
	}
	a := w.alertLabelled(labelsOf(labels))
	a.Time = schema.TimeOf(start)
	a.Summary = clip(string(cmp.Or(notes["summary"], notes["description"], notes["message"])))
	a.Node, _ = w.identify(nil, labelsOf(labels))
	// The end of an alert that still fires is only when it would expire.
	if status == "resolved" || status == "" {
		a.End = schema.TimeOf(end)
	}
	w.addAlert(a)
	return nil
}

func (c *collector) alertLabelled(labels map[string]string) schema.Alert {
	own := labelSets{own: labels}
	name, severity := cmp.Or(own.take("alertname"), "Alert"), own.take("severity")
	return schema.Alert{Name: clip(name), Severity: clip(severity), Labels: c.pairs(labels)}
}

// addAlert keeps an alert that was firing at some time in the incident window.
func (c *collector) addAlert(a schema.Alert) {
	t := c.report.signals[schema.Alerts]
	c.rows++
	if a.End > c.incident.End || a.End < a.Time {
		a.End = 0
	}
	if a.Time > 0 {
		t.seen = widen(t.seen, a.Time)
	}
	endedBefore := a.End != 0 && a.End < c.incident.Start && !c.reference.Contains(a.Time)
	switch {
	case a.Time <= 0:
		t.dropped["no time"]++
	case a.Time > c.incident.End || endedBefore:
		t.dropped["outside the windows"]++
	case c.limit(len(c.alerts)+1, maxAlerts, "alerts"):
		if a.Node != "" {
			c.node(a.Node)
		}
		c.alerts = append(c.alerts, a)
		c.admitted++
		t.inIncident++
	}
}

// addAlertsOf adds the firings in Prometheus's own record that no Alertmanager gave.
func (c *collector) addAlertsOf(all []*series) {
	given := map[[2]string][]schema.Alert{}
	for _, a := range c.alerts {
		rule := [2]string{a.Name, a.Node}
		given[rule] = append(given[rule], a)
	}
	for _, s := range all {
		if s.Name != alertsSeries || s.audience != forReplay || s.Labels["alertstate"] != "firing" {
			continue
		}
		labels := union(s.context, s.Labels)
		delete(labels, "alertstate")
		a := c.alertLabelled(labels)
		a.Node = s.Node
		for _, firing := range firings(s.Times) {
			a.Time, a.End = firing.Start, firing.End
			overlaps := func(b schema.Alert) bool { return b.Time <= a.End && (b.End == 0 || a.Time <= b.End) }
			if !slices.ContainsFunc(given[[2]string{a.Name, a.Node}], overlaps) {
				c.addAlert(a)
			}
		}
	}
}

// firings splits the evaluations at which an alert fired wherever one is missing. A
// firing ends at the evaluation after its last.
func firings(times []schema.Time) []schema.Window {
	step := schema.Time(time.Minute.Microseconds())
	if len(times) > 1 {
		steps := make([]schema.Time, len(times)-1)
		for i := range steps {
			steps[i] = times[i+1] - times[i]
		}
		slices.Sort(steps)
		step = steps[(len(steps)-1)/2]
	}
	var windows []schema.Window
	for i, at := range times {
		if i == 0 || at-times[i-1] > step*3/2 {
			windows = append(windows, schema.Window{Start: at})
		}
		windows[len(windows)-1].End = at + step
	}
	return windows
}

// finishAlerts returns the page, and the alerts with it among them.
func (c *collector) finishAlerts(page schema.Alert) (schema.Alert, []schema.Alert) {
	sorted := schema.Telemetry{Alerts: c.alerts}.Sorted().Alerts
	alerts := slices.Compact(sorted)
	c.report.drop(schema.Alerts, len(sorted)-len(alerts), "repeated")
	c.report.signals[schema.Alerts].kept = len(alerts)
	// The export's record of the page stands back for the page itself.
	isPage := func(a schema.Alert) bool {
		return a.Node == page.Node && a.Name == page.Name &&
			a.Time <= page.Time.Add(pageSlack) && (a.End == 0 || a.End >= page.Time)
	}
	records := slices.DeleteFunc(slices.Clone(alerts), func(a schema.Alert) bool { return !isPage(a) })
	if len(records) > 0 {
		// One rule can fire for several routes at once.
		nearest := slices.MinFunc(records, func(a, b schema.Alert) int {
			return cmp.Compare(a.Time.Sub(page.Time).Abs(), b.Time.Sub(page.Time).Abs())
		})
		page.Labels, page.Summary = nearest.Labels, cmp.Or(page.Summary, nearest.Summary)
	}
	isRecord := func(a schema.Alert) bool { return isPage(a) && a.Labels == page.Labels }
	return page, append(slices.DeleteFunc(alerts, isRecord), page)
}
