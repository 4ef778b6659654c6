package replay

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

// promRules has the rules that fired in the case: a bundle holds no others.
func (c *call) promRules() (any, error) {
	const group, file = "alerts", "alerts.yaml"
	kind := strings.ToLower(c.get("type"))
	if kind != "" && kind != "alert" && kind != "record" {
		c.fail("type", "alert or record")
	}
	selectors, err := promParser().ParseMetricSelectors(c.request.Form["match[]"])
	if err != nil {
		return nil, fmt.Errorf(`invalid parameter "match[]": %w`, err)
	}
	allows := func(name, value string) bool {
		return !c.request.Form.Has(name) || slices.Contains(c.request.Form[name], value)
	}
	withAlerts, firing := !c.flag("exclude_alerts", false), c.firing()
	if kind == "record" || !allows("rule_group[]", group) || !allows("file[]", file) {
		return c.success(object{"groups": []object{}})
	}
	var rules []object
	seen := map[[3]string]bool{}
	idOf := func(a scrape.Alert) [3]string { return [3]string{a.Name, a.Severity, c.expression(a)} }
	for _, a := range c.alerts {
		id, set := idOf(a), labels.FromStrings("severity", a.Severity).WithoutEmpty()
		matches := func(m []*labels.Matcher) bool { return scrape.Matches(set, m) }
		if seen[id] || !allows("rule_name[]", a.Name) || len(selectors) > 0 && !slices.ContainsFunc(selectors, matches) {
			continue
		}
		seen[id] = true
		state, alerts := "inactive", []object{}
		for _, f := range firing {
			if f.Name != a.Name || idOf(f) != id {
				continue
			}
			state = "firing"
			if withAlerts {
				alerts, c.shown.Alerts = append(alerts, promAlert(f)), append(c.shown.Alerts, f.Alert)
			}
		}
		c.rows += 1 + len(alerts)
		rules = append(rules, object{
			"type": "alerting", "name": a.Name, "state": state, "alerts": alerts, "labels": set, "annotations": annotations(a),
			"query": id[2], "duration": 0, "health": "ok", "evaluationTime": 0, "lastEvaluation": c.now,
		})
	}
	groups := []object{}
	if len(rules) > 0 {
		groups = append(groups, object{
			"name": group, "file": file, "rules": rules, "interval": c.metrics().Interval.Seconds(), "limit": 0, "evaluationTime": 0, "lastEvaluation": c.now,
		})
	}
	return c.success(object{"groups": groups})
}

var statedThreshold = regexp.MustCompile(`\b(more than|above|over|less than|fewer than|below|under) (\d+(?:\.\d+)?) ?(%|ms)?`)

// expression returns the query of an alert's rule. A bundle states its threshold
// only in the summary, so where that has none, the query is just the series.
func (c *call) expression(a scrape.Alert) string {
	if a.Metric == "" {
		return scrape.Alerts + "{" + model.AlertNameLabel + "=" + strconv.Quote(a.Name) + "}"
	}
	if !cluster.Simulated(c.Bundle) {
		return scrape.Name(a.Metric)
	}
	series := c.metrics().Selector(a.Node, a.Metric, a.Labels.Map())
	stated := statedThreshold.FindStringSubmatch(a.Summary)
	switch {
	case schema.GuessMeaning(a.Metric, "").Measure == schema.MeasureUp:
		return series + " == 0"
	case stated == nil:
		return series
	}
	value, _ := strconv.ParseFloat(stated[2], 64)
	threshold := strconv.FormatFloat(value/map[string]float64{"": 1, "%": 100, "ms": 1000}[stated[3]], 'g', 10, 64)
	if !slices.Contains([]string{"more than", "above", "over"}, stated[1]) {
		return series + " < " + threshold
	}
	fields := c.cluster.Fields(a.Node, "")
	fields["threshold"] = threshold
	if own := stack.Expand(c.stack.Alerts[a.Metric], fields); own != "" && a.Labels.IsZero() {
		return own
	}
	return series + " > " + threshold
}
