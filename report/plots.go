package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// maxSeries bounds the rows and lines of a plot.
const maxSeries = 40

type plot struct{ file, svg string }

// Plots returns the plots of the HTML report as SVG files, by name. A plot for
// which the run has no data is left out.
func Plots(r *schema.Results) (map[string][]byte, error) {
	s, err := summarise(r, Options{})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, p := range s.plots() {
		files[p.file] = []byte(p.svg)
	}
	return files, nil
}

// kindFile is the plot that a page keeps for last, since it is long.
const kindFile = "fault-kinds.svg"

func (s *summary) plots() []plot {
	if len(s.standings) == 0 {
		return nil
	}
	noise := func(c *schema.Condition) *float64 { return &c.NoiseLevel }
	missing := func(c *schema.Condition) *float64 { return &c.MissingRatio }
	return keep([]plot{
		{strings.ReplaceAll(s.headline.Name, "_", "-") + ".svg", s.headlinePlot()},
		{"cost.svg", s.costPlot()},
		{"noise.svg", s.conditionPlot("noise level", noise)},
		{"missing-data.svg", s.conditionPlot("missing data ratio", missing)},
		{kindFile, s.kindPlot()},
	}, func(p plot) bool { return p.svg != "" })
}

// plotFloor is that of the row with the most cases.
func (s *summary) plotFloor() draw.Floor {
	widest := slices.MaxFunc(s.rows, func(a, b selection) int { return s.figure(a, s.headline).N - s.figure(b, s.headline).N })
	floor, ok := s.bestFloor(widest, s.headline)
	if !ok {
		return draw.Floor{}
	}
	return draw.Floor{Value: floor.Value, Label: fmt.Sprintf("floor: %s, %.2f", floor.Guess, floor.Value)}
}

func (s *summary) scored(rows []selection) []selection {
	return keep(rows, func(sel selection) bool { return s.figure(sel, s.headline).N > 0 })
}

// lastRows returns the most degraded row of each agent, and words for a title that say
// which that is. A row is named for its condition only where they differ.
func (s *summary) lastRows() (rows []selection, under string, name func(selection) string) {
	for _, a := range s.Agents {
		if own := s.scored(ofAgent(s.rows, a.Name)); len(own) > 0 && len(rows) < maxSeries {
			rows = append(rows, own[len(own)-1])
		}
	}
	if conditions := conditionsOf(rows); len(conditions) == 1 {
		return rows, ", " + text.Condition(conditions[0]), func(sel selection) string { return s.name(sel.Agent) }
	}
	return rows, "", s.label
}

func pointAt(x float64, f metrics.Figure) draw.Point {
	return draw.Point{X: x, Y: f.Value, Low: f.Low, High: f.High}
}

// series plots the headline metric of some scored rows of one agent. Its name counts
// its cases where they are not all.
func (s *summary) series(name string, rows []selection, x func(selection) float64) draw.Series {
	cases := each(rows, func(sel selection) int { return s.figure(sel, s.headline).N })
	if least := slices.Min(cases); least < len(s.Cases) {
		name += ", " + text.Count(least, "case")
	}
	return draw.Series{
		Name:   name,
		Look:   slices.IndexFunc(s.Agents, func(a schema.AgentRecord) bool { return a.Name == rows[0].Agent }),
		Points: each(rows, func(sel selection) draw.Point { return pointAt(x(sel), s.figure(sel, s.headline)) }),
	}
}

func (s *summary) headlinePlot() string {
	rows, under, name := s.lastRows()
	series := each(rows, func(sel selection) draw.Series {
		return s.series(name(sel), []selection{sel}, func(selection) float64 { return 0 })
	})
	return draw.Intervals(s.headlineTitle()+" with 95% intervals, "+s.casesText()+under, series, s.plotFloor())
}

// conditionPlot has a panel for each value of the other setting, so that a line shows
// the effect of one setting alone. The clean run belongs only where the other is 0.
func (s *summary) conditionPlot(setting string, of func(*schema.Condition) *float64) string {
	plot := draw.Lines{Title: s.headlineTitle() + " against " + setting + ", " + s.casesText(), XLabel: setting, Floor: s.plotFloor()}
	x := func(sel selection) float64 { return *of(&sel.Condition) }
	rest := func(sel selection) selection {
		*of(&sel.Condition) = 0
		return sel
	}
	for _, held := range conditionsOf(each(s.all, rest)) {
		panel := draw.Panel{Caption: "With " + text.Condition(held)}
		if held == clean {
			panel.Caption = "With nothing else degraded"
		}
		for _, a := range s.Agents[:min(len(s.Agents), maxSeries)] {
			line := keep(s.scored(ofAgent(s.all, a.Name)), func(sel selection) bool { return rest(sel).Condition == held })
			slices.SortFunc(line, func(a, b selection) int { return cmp.Compare(x(a), x(b)) })
			if len(line) > 1 {
				panel.Series = append(panel.Series, s.series(s.name(a.Name), line, x))
			}
		}
		if len(panel.Series) > 0 {
			plot.Panels = append(plot.Panels, panel)
		}
	}
	if len(plot.Panels) == 0 {
		return ""
	}
	return plot.SVG()
}

// costPlot uses the first kind of cost that any agent has. The others stand aside.
func (s *summary) costPlot() string {
	rows, under, name := s.lastRows()
	for _, cost := range costs {
		x := func(sel selection) float64 {
			if f := s.figure(sel, metric(cost.metric)); f.N > 0 {
				return f.Value
			}
			return math.NaN()
		}
		if slices.ContainsFunc(rows, func(sel selection) bool { return !math.IsNaN(x(sel)) }) {
			series := each(rows, func(sel selection) draw.Series { return s.series(name(sel), []selection{sel}, x) })
			return draw.Lines{Title: s.headlineTitle() + " against cost, " + s.casesText() + under,
				XLabel: cost.unit + " a trial", Panels: []draw.Panel{{Series: series}}, Floor: s.plotFloor()}.SVG()
		}
	}
	return ""
}

func (s *summary) kindPlot() string {
	columns, under, name := s.lastRows()
	dimensions := s.dimensions()
	kinds := dimensions[len(dimensions)-1].slices
	var rows []string
	var scores [][]float64
	for _, kind := range kinds[:min(len(kinds), maxRows)] {
		cases := 0
		row := each(columns, func(sel selection) float64 {
			sel.Slice = kind
			f := s.figure(sel, s.headline)
			cases = max(cases, f.N)
			if f.N == 0 {
				return math.NaN()
			}
			return f.Value
		})
		if cases > 0 {
			rows, scores = append(rows, fmt.Sprintf("%s (%d)", kind, cases)), append(scores, row)
		}
	}
	if len(rows) == 0 {
		return ""
	}
	return draw.HeatMap(s.headlineTitle()+" by fault kind (cases)"+under, rows, each(columns, name), scores)
}
