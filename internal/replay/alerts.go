package replay

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/logql"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/schema"
)

func alertmanager() api {
	return api{
		name: "Alertmanager", methods: []string{http.MethodGet},
		routes:  []route{{"/api/v2/alerts", dataQuery, (*call).managedAlerts}},
		failure: func(_ int, message string) any { return message },
	}
}

// allAlerts returns the alerts, with the page among them, in order of their start.
func (rec *recording) allAlerts() []scrape.Alert {
	rows := slices.Clone(rec.Alerts)
	if !slices.ContainsFunc(rows, rec.IsPage) {
		rows = append(rows, rec.Page)
	}
	slices.SortStableFunc(rows, func(x, y schema.Alert) int { return cmp.Compare(x.Time, y.Time) })
	var alerts []scrape.Alert
	for _, a := range rows {
		set := labels.FromStrings(model.AlertNameLabel, a.Name, "severity", a.Severity).WithoutEmpty()
		set = scrape.With(set, a.Labels.Map())
		// An import's labels are all that its source had.
		if a.Labels.IsZero() || cluster.Simulated(rec.Bundle) {
			set = scrape.With(scrape.With(set, scrape.Target(a.Node, "").Map()), rec.expand(rec.stack.Labels, a.Node, ""))
		}
		alerts = append(alerts, scrape.Alert{Alert: a, Set: set})
	}
	return alerts
}

// firing returns the alerts that fire at the end of the recording, one for each
// set of labels.
func (rec *recording) firing() []scrape.Alert {
	var firing []scrape.Alert
	seen := map[string]bool{}
	for _, a := range rec.alerts {
		if id := a.Set.String(); !seen[id] && a.Time <= rec.Incident.End && (a.End == 0 || a.End > rec.Incident.End) {
			seen[id], firing = true, append(firing, a)
		}
	}
	return firing
}

func annotations(a scrape.Alert) labels.Labels {
	metric := ""
	if a.Metric != "" {
		metric = scrape.Name(a.Metric)
	}
	return labels.FromStrings("metric", metric, "summary", a.Summary).WithoutEmpty()
}

func promAlert(a scrape.Alert) object {
	return object{"labels": a.Set, "annotations": annotations(a), "state": "firing", "activeAt": a.Time, "value": "1e+00"}
}

func (c *call) promAlerts() (any, error) {
	alerts := []object{}
	for _, a := range c.firing() {
		alerts = append(alerts, promAlert(a))
		c.shown.Alerts = append(c.shown.Alerts, a.Alert)
	}
	c.rows = len(alerts)
	return c.success(object{"alerts": alerts})
}

var alertFilter = regexp.MustCompile(`(?s)^\s*(\w+)\s*(=~|!~|!=|=)\s*(.*?)\s*$`)

// alertMatchers reads Alertmanager's filters, whose values need no quotes.
func (c *call) alertMatchers() ([]*labels.Matcher, error) {
	var matchers []*labels.Matcher
	for _, filter := range c.request.Form["filter"] {
		if several, err := promParser().ParseMetricSelector("{" + strings.Trim(filter, "{} ") + "}"); err == nil && strings.ContainsAny(filter, "=~") {
			matchers = append(matchers, several...)
			continue
		}
		parts := alertFilter.FindStringSubmatch(filter)
		if parts == nil || strings.Contains(parts[3], `"`) {
			return nil, fmt.Errorf(`bad matcher %.100q (want one such as severity="critical")`, filter)
		}
		m, err := logql.Matcher(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, err
		}
		matchers = append(matchers, m)
	}
	return matchers, nil
}

func (c *call) managedAlerts() (any, error) {
	const receiver = "on-call"
	matchers, err := c.alertMatchers()
	if err != nil {
		return nil, err
	}
	received := parameter(c, "receiver", true, "a regular expression", func(text string) (bool, bool) {
		m, err := logql.Matcher("", "=~", text)
		return err == nil && m.Matches(receiver), err == nil
	})
	active := c.flag("active", true)
	for _, never := range []string{"silenced", "inhibited", "unprocessed"} {
		c.flag(never, true)
	}
	alerts := []object{}
	for _, a := range c.firing() {
		set := a.Set
		if !active || !received || !scrape.Matches(set, matchers) {
			continue
		}
		c.shown.Alerts = append(c.shown.Alerts, a.Alert)
		alerts = append(alerts, object{
			"labels": set, "annotations": annotations(a), "fingerprint": model.Fingerprint(model.LabelsToSignature(set.Map())).String(),
			// A client takes an alert whose end has passed for resolved.
			"startsAt": a.Time, "updatedAt": c.now, "endsAt": time.Now().UTC().Add(4 * time.Minute).Truncate(time.Second),
			"receivers": []object{{"name": receiver}},
			"status":    object{"state": "active", "silencedBy": []string{}, "inhibitedBy": []string{}, "mutedBy": []string{}},
		})
	}
	c.rows = len(alerts)
	return alerts, c.err
}
