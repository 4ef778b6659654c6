package query

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// matchAlerts returns the alerts that fired at some time in the range, in order.
func matchAlerts(b *schema.Bundle, q schema.Query) []schema.Alert {
	alerts := slices.Clone(b.Alerts)
	if !slices.ContainsFunc(alerts, b.IsPage) {
		alerts = append(alerts, b.Page)
	}
	alerts = slices.DeleteFunc(alerts, func(a schema.Alert) bool {
		return q.Node != "" && a.Node != q.Node || q.End != 0 && a.Time > q.End || a.End != 0 && a.End < q.Start ||
			!containsFold(a.Name+" "+a.Summary, q.Text)
	})
	slices.SortStableFunc(alerts, func(a, b schema.Alert) int { return cmp.Compare(a.Time, b.Time) })
	return alerts
}

func describeAlert(a schema.Alert) string {
	s := phraseOf(clock(a.Time), a.Node, a.Name, a.Severity)
	if !a.Labels.IsZero() {
		s += " {" + text.Clip(pairs(a.Labels.Map(), ","), maxExcerpt) + "}"
	}
	if a.End != 0 {
		s += " (cleared " + clock(a.End) + ")"
	}
	if a.Summary != "" {
		s += ": " + logline.Excerpt(a.Summary, "")
	}
	return s
}

// matchObjects returns the states that held at some time in the range, the latest first.
func matchObjects(b *schema.Bundle, q schema.Query) []schema.Object {
	r := newRegister(b.Topology)
	objects := filter(b.Objects, func(o schema.Object) bool {
		return onNode(q, o.Node) && (q.End == 0 || o.Time <= q.End) && (o.End == 0 || o.End >= q.Start) &&
			containsFold(o.Name+" "+o.Fields.String(), q.Text) && r.ofObject(&o).match(q.Where)
	})
	slices.SortStableFunc(objects, func(a, b schema.Object) int { return cmp.Compare(b.Time, a.Time) })
	return objects
}

func describeObject(o schema.Object) string {
	return phraseOf(during(o.Time, o.End), o.Kind+"/"+o.Name, text.Clip(pairs(o.Fields.Map(), " "), maxList))
}

// during spells a time, and the end if there is one.
func during(start, end schema.Time) string {
	if end == 0 || end == start {
		return clock(start)
	}
	return clock(start) + "-" + clock(end)
}

func describeSettings(settings map[string]any) []string {
	return each(slices.Sorted(maps.Keys(settings)), func(key string) string {
		value, _ := json.Marshal(settings[key]) // a bool, a finite number or a string
		return key + " = " + text.Clip(string(value), maxExcerpt)
	})
}
