package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Lines plots values against X, in panels that stand above each other and share a key.
type Lines struct {
	Title, XLabel string
	Panels        []Panel
	Floor         Floor
	// Names, if set, labels the X values 0, 1, 2 and so on, in place of numbers.
	Names []string
	// Note follows the key.
	Note string
}

// A Panel has at most one series for each agent.
type Panel struct {
	Caption string
	Series  []Series
	// Amounts is set if Y is not a score from 0 to 1. The panel then has no floor.
	Amounts bool
}

const (
	panelLeft, panelRight = 54.0, plotWidth - margin
	// unknownWidth is that of the strip for the points that have no X.
	unknownWidth = 68.0
)

// SVG draws the plot.
func (l Lines) SVG() string {
	var c canvas
	top, height := c.title(l.Title), 190.0
	if len(l.Panels) > 1 {
		height = 140
	}
	axis := l.axis()
	var keyed []Series
	for _, p := range l.Panels {
		top = c.paragraph(top+6, labelColumns, `font-weight="600"`, p.Caption) + 10
		c.panel(p, l.Floor, axis, top, height)
		top += height + 22
		for _, s := range p.Series {
			if !slices.ContainsFunc(keyed, func(k Series) bool { return k.Look == s.Look }) {
				keyed = append(keyed, s)
			}
		}
	}
	c.text((axis.left+panelRight)/2, top+14, `text-anchor="middle"`, l.XLabel)
	top = c.key(top+22, keyed, l.Floor)
	return c.svg(l.Title, plotWidth, c.paragraph(top+4, 54, faint, l.Note)+8)
}

// An xAxis runs from 0 at left to most. Points with no X stand further left.
type xAxis struct {
	left, most float64
	ticks      []tick
}

type tick struct {
	value float64
	label string
}

func (a xAxis) x(v float64) float64 {
	const inset = 20
	return a.left + inset + (panelRight-a.left-2*inset)*v/a.most
}

func (l Lines) axis() xAxis {
	a := xAxis{left: panelLeft}
	for _, p := range l.Panels {
		for _, at := range p.points() {
			if math.IsNaN(at.X) {
				a.left = panelLeft + unknownWidth
			} else {
				a.most = max(a.most, at.X)
			}
		}
	}
	if l.Names == nil {
		a.ticks = numberTicks(a.most)
		a.most = a.ticks[len(a.ticks)-1].value
		return a
	}
	const mostNames = 6
	a.most = max(1, float64(len(l.Names)-1))
	for i := len(l.Names) - 1; i >= 0; i -= (len(l.Names) + mostNames - 1) / mostNames {
		a.ticks = append(a.ticks, tick{float64(i), l.Names[i]})
	}
	return a
}

func (p Panel) points() (all []Point) {
	for _, s := range p.Series {
		all = append(all, s.Points...)
	}
	return all
}

// numberTicks returns round values from 0 to most, or just beyond.
func numberTicks(most float64) (ticks []tick) {
	step := tickStep(cmp.Or(most, 1))
	unit, suffix := 1.0, ""
	if step >= 1e6 {
		unit, suffix = 1e6, "M"
	} else if step >= 1e3 {
		unit, suffix = 1e3, "k"
	}
	decimals := max(0, -int(math.Floor(math.Log10(step/unit)+1e-9)))
	ticks = []tick{{0, "0"}}
	for i := range max(1, int(math.Ceil(most/step-1e-9))) {
		v := step * float64(i+1)
		ticks = append(ticks, tick{v, strconv.FormatFloat(v/unit, 'f', decimals, 64) + suffix})
	}
	return ticks
}

// tickStep returns 1, 2 or 5 times a power of ten that reaches most in five steps.
func tickStep(most float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, m := range []float64{1, 2, 5} {
		if 5*m*power >= most*(1-1e-9) {
			return m * power
		}
	}
	return 10 * power
}

func (c *canvas) panel(p Panel, floor Floor, axis xAxis, top, height float64) {
	most := 1.0
	if p.Amounts {
		most = slices.MaxFunc(p.points(), func(a, b Point) int { return cmp.Compare(a.High, b.High) }).High
	}
	ticks := numberTicks(most)
	y := func(v float64) float64 { return top + height*(1-v/ticks[len(ticks)-1].value) }
	for _, t := range ticks {
		c.rule(panelLeft, y(t.value), panelRight, y(t.value), gridStroke)
		c.text(panelLeft-6, y(t.value)+4, faint+`text-anchor="end"`, t.label)
	}
	for _, t := range axis.ticks {
		c.rule(axis.x(t.value), y(0), axis.x(t.value), y(0)+4, `stroke="currentColor" stroke-opacity=".4"`)
		c.text(axis.x(t.value), y(0)+18, faint+`text-anchor="middle"`, t.label)
	}
	if axis.left > panelLeft {
		c.printf(`<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" fill-opacity=".06"/>`, panelLeft, top, unknownWidth, height)
		c.text(panelLeft+unknownWidth/2, y(0)+18, faint+`text-anchor="middle"`, "unknown")
	}
	if floor.Label != "" && !p.Amounts {
		c.rule(panelLeft, y(floor.Value), panelRight, y(floor.Value), floorStroke)
	}
	for i, s := range p.Series {
		// Series stand a little apart, so that their intervals do not hide each other.
		rank := (float64(i)+0.5)/float64(len(p.Series)) - 0.5
		x := func(at Point) float64 {
			switch {
			case math.IsNaN(at.X):
				return panelLeft + unknownWidth/2 + rank*(unknownWidth-12)
			case len(s.Points) == 1:
				return axis.x(at.X)
			}
			return axis.x(at.X) + rank*min(20, 3*float64(len(p.Series)))
		}
		c.series(s, x, y)
	}
}

func (c *canvas) series(s Series, x func(Point) float64, y func(float64) float64) {
	stroke := func(width float64) string { return fmt.Sprintf(`stroke="%s" stroke-width="%v"`, s.colour(), width) }
	for i, at := range s.Points {
		c.rule(x(at), y(at.Low), x(at), y(at.High), stroke(2)+` stroke-opacity=".3"`)
		width := 1.5
		if at.Stressed {
			width = 4
			c.printf(`<circle cx="%.1f" cy="%.1f" r="9" fill="none" %s/>`, x(at), y(at.Y), stroke(1.5))
		}
		if i > 0 && !at.Apart {
			c.rule(x(s.Points[i-1]), y(s.Points[i-1].Y), x(at), y(at.Y), stroke(width))
		}
		c.marker(x(at), y(at.Y), s, s.tip(at))
	}
}
