package draw

import (
	"fmt"
	"strings"
)

// A Point is a value Y with its interval. X is not negative, and is NaN if unknown.
type Point struct {
	X, Y, Low, High float64
	// Apart keeps it from being joined to the point before.
	Apart bool
	// Stressed draws the step from the point before in bold, and rings the point.
	Stressed bool
}

// A Series is the points of one agent, at least one, in the order of X.
type Series struct {
	Name   string
	Points []Point
	// Look picks a colour and a shape, so that an agent is the same in every plot.
	Look int
}

func (s Series) colour() string { return palette[s.Look%len(palette)] }

// A Floor is drawn as a dashed rule, if it has a label.
type Floor struct {
	Value float64
	Label string
}

const (
	gridStroke  = `stroke="currentColor" stroke-opacity=".12"`
	floorStroke = `stroke="currentColor" stroke-opacity=".6" stroke-dasharray="4 4"`
	faint       = `opacity=".7" `
	// A plot is as wide as a phone, and grows downwards.
	plotWidth, margin = 380.0, 14.0
	labelColumns      = 46
)

// paragraph wraps s to the width of a plot, and returns the y below its last line.
func (c *canvas) paragraph(top float64, columns int, attributes, s string) (bottom float64) {
	const lineHeight = 17
	var lines []string
	for word := range strings.FieldsSeq(s) {
		last := len(lines) - 1
		if last >= 0 && ruler.StringWidth(lines[last]+" "+word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, shorten(word, columns))
		}
	}
	for _, line := range lines {
		top += lineHeight
		c.text(margin, top-4, attributes, line)
	}
	return top
}

func (c *canvas) title(s string) (bottom float64) {
	return c.paragraph(11, 42, `font-size="14" font-weight="600"`, s)
}

// shapes are paths about the origin. Their number has no factor in common with that of
// the colours, so that forty agents all look different.
var shapes = []string{
	"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z",
	"m-4-4h8v8h-8z",
	"m0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z",
	"m0-5.5l5.5 9.5h-11z",
	"m0 5.5l5.5-9.5h-11z",
}

func (c *canvas) marker(x, y float64, s Series, tip string) {
	c.printf(`<path d="M%.1f %.1f%s" fill="%s"><title>%s</title></path>`, x, y, shapes[s.Look%len(shapes)], s.colour(), escape(tip))
}

func (s Series) tip(at Point) string {
	return fmt.Sprintf("%s: %.3g [%.3g, %.3g]", s.Name, at.Y, at.Low, at.High)
}

// key names each series and the floor, a line each, and returns the y below them.
func (c *canvas) key(top float64, series []Series, floor Floor) (bottom float64) {
	const rowHeight = 19
	for _, s := range series {
		top += rowHeight
		c.marker(margin+9, top-9, s, s.Name)
		c.text(margin+24, top-5, "", shorten(s.Name, labelColumns))
	}
	if floor.Label != "" {
		top += rowHeight
		c.rule(margin, top-9, margin+18, top-9, floorStroke)
		c.text(margin+24, top-5, "", floor.Label)
	}
	return top
}

// Intervals gives the first point of each series a row. The scores run from 0 to 1.
func Intervals(title string, series []Series, floor Floor) string {
	var c canvas
	const rowHeight, left, span = 36.0, margin + 6, plotWidth - 2*margin - 46
	top := c.title(title) + 6
	bottom := top + rowHeight*float64(len(series))
	x := func(v float64) float64 { return left + span*v }
	for tick := range 6 {
		v := float64(tick) / 5
		c.rule(x(v), top, x(v), bottom, gridStroke)
		c.text(x(v), bottom+16, faint+`text-anchor="middle"`, fmt.Sprint(v))
	}
	for i, s := range series {
		y, at := top+rowHeight*float64(i)+26, s.Points[0]
		if floor.Label != "" {
			c.rule(x(floor.Value), y-6, x(floor.Value), y+7, floorStroke)
		}
		c.text(left+4, y-11, "", shorten(s.Name, labelColumns))
		c.rule(x(at.Low), y, x(at.High), y, fmt.Sprintf(`stroke="%s" stroke-width="3" stroke-linecap="round" stroke-opacity=".6"`, s.colour()))
		c.marker(x(at.Y), y, s, s.tip(at))
		c.text(x(1)+12, y+4, "", fmt.Sprintf("%.2f", at.Y))
	}
	return c.svg(title, plotWidth, c.key(bottom+22, nil, floor)+8)
}
