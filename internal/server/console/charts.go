package console

import (
	"cmp"
	"html/template"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

const (
	chartsOnPage = 12
	linesOnChart = 6
)

// A chartKey tells apart the charts of a case. Series that slice a metric in
// different ways overlap, so each way has its own chart.
type chartKey struct{ Node, Name, Unit, By string }

type chart struct {
	chartKey
	// Scale is the unit, if the numbers on the chart leave it out.
	Scale    string
	Picture  template.HTML
	LeftOut  int
	Evidence bool
}

func chartKeyOf(s schema.Series) chartKey {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Labels)), func(key string) bool { return !isSliceKey(key) })
	return chartKey{s.Node, s.Name, s.Unit, strings.Join(keys, " and ")}
}

// charts puts revealed evidence first, and then the farthest from usual.
func (v *caseView) charts(r *http.Request) (charts []chart) {
	var groups [][]schema.Series
	index := map[chartKey]int{}
	q := schema.Query{Node: v.Node.Name, Metrics: []string{v.Filter.Search}}
	for _, s := range query.MatchingSeries(v.Bundle, v.Filter.Slice.narrow(q)) {
		key := chartKeyOf(s)
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], s)
	}
	isEvidence := func(g []schema.Series) bool { return v.isEvidence(schema.Telemetry{Metrics: g}) }
	others := slices.DeleteFunc(slices.Clone(groups), isEvidence)
	groups = append(slices.DeleteFunc(groups, func(g []schema.Series) bool { return !isEvidence(g) }), others...)
	for _, m := range pageOf(v, r, groups, chartsOnPage, isEvidence) {
		charts = append(charts, v.chartOf(m.Row, m.Evidence))
	}
	return charts
}

func (v *caseView) chartOf(group []schema.Series, evidence bool) chart {
	key := chartKeyOf(group[0])
	spell, unit := scaleOf(key.Unit)
	c := draw.Chart{Axis: v.Axis, Title: key.Name + " of " + key.Node, Spell: spell}
	for _, e := range v.Events {
		if e.ID != "" && e.Node == key.Node {
			c.Changes = append(c.Changes, e.Time)
		}
	}
	for i, s := range group {
		line := draw.Line{Name: strings.TrimSpace(s.Instance + " " + spellPairs(s.Labels)), Times: s.Times, Values: s.Values}
		if line.Name == "" && len(group) > 1 {
			line.Name = "(whole node)"
		}
		for _, e := range v.evidenceIn(schema.Bundle{Telemetry: schema.Telemetry{Metrics: group[i : i+1]}}) {
			line.Evidence = append(line.Evidence, e.Window)
		}
		if i < linesOnChart || len(line.Evidence) > 0 {
			c.Lines = append(c.Lines, line)
		}
	}
	// An instance or a peer keeps its colour from chart to chart.
	slices.SortStableFunc(c.Lines, func(a, b draw.Line) int { return cmp.Compare(a.Name, b.Name) })
	return chart{key, unit, template.HTML(c.SVG()), len(group) - len(c.Lines), evidence}
}

// scaleOf spells values in the few columns that a scale has. It returns the unit if
// that does not fit there.
func scaleOf(unit string) (spell func(float64) string, leftOut string) {
	if unit == "1" || unit == "s" {
		return func(v float64) string { return query.Quantity(v, unit) }, ""
	}
	if strings.HasPrefix(unit, "{") { // an annotation, which the name repeats
		_, unit, _ = strings.Cut(unit, "}")
	}
	switch unit {
	case "By", "By/s":
		unit = strings.Replace(unit, "By", "B", 1)
	case "/s", "%":
	default:
		unit, leftOut = "", unit
	}
	return func(v float64) string { return withPrefix(v) + unit }, leftOut
}

func withPrefix(v float64) string {
	prefixes := []string{"", "k", "M", "G", "T", "P"}
	for math.Abs(v) >= 999.5 && len(prefixes) > 1 {
		v, prefixes = v/1000, prefixes[1:]
	}
	return strconv.FormatFloat(v, 'g', 3, 64) + prefixes[0]
}
