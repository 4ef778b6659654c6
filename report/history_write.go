package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Write gives the scores and costs over time as a "table" (the default), "json" or "svg".
func (h *History) Write(w io.Writer, format string) error {
	write, ok := map[string]func(*bufio.Writer, []*trend) error{
		"table": h.writeTables, "json": h.writeJSON, "svg": h.writePlot,
	}[strings.ToLower(cmp.Or(format, "table"))]
	if !ok {
		return fmt.Errorf("unknown format %q (want table, json or svg)", format)
	}
	trends := h.trends()
	if len(trends) == 0 {
		return errors.New("no run has a scored trial")
	}
	out := bufio.NewWriter(w)
	if err := write(out, trends); err != nil {
		return err
	}
	return out.Flush()
}

func (s subject) name() string {
	if s.Condition == clean {
		return s.Agent
	}
	return s.Agent + " (" + text.Condition(s.Condition) + ")"
}

func (h *History) writeTables(w *bufio.Writer, trends []*trend) error {
	for _, t := range trends {
		for _, part := range worthShowing([]table{t.table(), h.flipTable(t)}) {
			if err := printTable(w, part.cut(maxRows)); err != nil {
				return err
			}
		}
	}
	_, err := w.WriteString("Costs are means of a trial. A step is better or worse if its own paired test says so at 5%.\n")
	return err
}

func (t *trend) table() table {
	m := metric(t.Metric)
	out := table{Title: t.name(), Header: []string{
		"run", "started (UTC)", "commit", "label", "cases", t.Metric, "step", "USD", "tokens", "seconds"}}
	first := max(0, len(t.points)-maxRows)
	if first > 0 {
		out.notef("The first %d runs are left out: the JSON format holds all.", first)
	}
	for i, p := range t.points[first:] {
		cases := strconv.Itoa(p.figure.N)
		if p.figure.N < p.run.planned {
			cases += fmt.Sprint(" of ", p.run.planned)
		}
		step := ""
		if p.step != nil {
			step = fmt.Sprintf("%s %s (%d up, %d down)", signed(m, p.step.Change), p.step.word(), p.step.Up, p.step.Down)
		} else if first+i > 0 {
			step = "other cases"
		}
		row := []string{p.run.ID, p.run.Started.UTC().Format("2006-01-02 15:04"), shortCommit(p.run.Commit), p.run.Label,
			cases, figureText(m, p.figure), step}
		for _, spent := range p.spent {
			cell := ""
			if spent.N > 0 {
				cell = amount(spent.Value)
			}
			row = append(row, cell)
		}
		out.add(row...)
	}
	return out
}

func (s *step) word() string {
	switch {
	case !s.Supported:
		return "~"
	case s.Change < 0:
		return "worse"
	}
	return "better"
}

func (h *History) flipTable(t *trend) table {
	const listedRuns = 40
	flips := h.flips(t)
	if len(flips) == 0 {
		return table{}
	}
	out := table{Title: fmt.Sprintf("Cases that flip for %s (%d)", t.name(), len(flips)),
		Header: []string{"case", "flips", "runs, latest last (+ right, - wrong, . none)"}}
	for _, f := range flips[:min(len(flips), listedCases)] {
		marks := each(f.Scores[max(0, len(f.Scores)-listedRuns):], func(score *float64) string {
			switch {
			case score == nil:
				return "."
			case isRight(*score):
				return "+"
			}
			return "-"
		})
		out.add(f.Case, strconv.Itoa(f.Flips), strings.Join(marks, ""))
	}
	if len(flips) > listedCases {
		out.notef("%d more are left out: the JSON format holds all.", len(flips)-listedCases)
	}
	return out
}

type jsonTrend struct {
	subject
	Points []jsonPoint `json:"points"`
	Flips  []flip      `json:"flips"`
}

type jsonPoint struct {
	Run          string                `json:"run"`
	Score        jsonFigure            `json:"score"`
	Costs        map[string]jsonFigure `json:"costs"`
	CasesChanged bool                  `json:"cases_changed"`
	Step         *step                 `json:"step"`
}

func (h *History) writeJSON(w *bufio.Writer, trends []*trend) error {
	doc := struct {
		Format int                `json:"format"`
		Runs   []schema.RunRecord `json:"runs"`
		Agents []jsonTrend        `json:"agents"`
	}{Format: jsonFormat, Runs: each(h.runs, func(r *pastRun) schema.RunRecord { return r.RunRecord })}
	for _, t := range trends {
		line := jsonTrend{subject: t.subject, Flips: h.flips(t)}
		for i, p := range t.points {
			point := jsonPoint{Run: p.run.ID, Score: toJSON(p.figure), Costs: map[string]jsonFigure{},
				CasesChanged: i > 0 && p.step == nil, Step: p.step}
			for at, cost := range costs {
				point.Costs[cost.metric] = toJSON(p.spent[at])
			}
			line.Points = append(line.Points, point)
		}
		doc.Agents = append(doc.Agents, line)
	}
	return encodeJSON(w, doc)
}

// writePlot has a panel for each headline metric, and one for the first kind of cost
// that any run has.
func (h *History) writePlot(w *bufio.Writer, trends []*trend) error {
	trends = trends[max(0, len(trends)-maxSeries):]
	plot := draw.Lines{Title: "Scores and cost, run by run", XLabel: "runs in order (UTC)", Names: h.runNames(),
		Note: "A ring marks a step that a paired test supports. A line breaks where the cases changed."}
	for look, t := range trends {
		at := slices.IndexFunc(plot.Panels, func(p draw.Panel) bool { return p.Caption == t.Metric })
		if at < 0 {
			at, plot.Panels = len(plot.Panels), append(plot.Panels, draw.Panel{Caption: t.Metric})
		}
		plot.Panels[at].Series = append(plot.Panels[at].Series, draw.Series{Name: t.name(), Look: look,
			Points: each(t.points, func(p trendPoint) draw.Point {
				point := pointAt(float64(p.order), p.figure)
				point.Apart, point.Stressed = p.step == nil, p.step != nil && p.step.Supported
				return point
			})})
	}
	for kind := range costs {
		if panel := costPanel(trends, kind); len(panel.Series) > 0 {
			plot.Panels = append(plot.Panels, panel)
			break
		}
	}
	_, err := w.WriteString(plot.SVG())
	return err
}

func costPanel(trends []*trend, kind int) draw.Panel {
	panel := draw.Panel{Caption: costs[kind].unit + " a trial", Amounts: true}
	for look, t := range trends {
		series := draw.Series{Name: t.name(), Look: look}
		for i, p := range t.points {
			if p.spent[kind].N > 0 {
				point := pointAt(float64(p.order), p.spent[kind])
				point.Apart = p.step == nil || t.points[i-1].spent[kind].N == 0
				series.Points = append(series.Points, point)
			}
		}
		if len(series.Points) > 0 {
			panel.Series = append(panel.Series, series)
		}
	}
	return panel
}

// runNames labels the runs by their day or, if they all have the same, their time.
func (h *History) runNames() []string {
	named := func(layout string) []string {
		return each(h.runs, func(r *pastRun) string { return r.Started.UTC().Format(layout) })
	}
	if len(slices.Compact(named("2006-01-02"))) == 1 {
		return named("15:04")
	}
	return named("2 Jan")
}
