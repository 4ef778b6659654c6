package draw

import (
	"fmt"
	"math"
)

// HeatMap shades a score from 0 to 1 for each row and column. NaN is left blank.
func HeatMap(title string, rows, columns []string, scores [][]float64) string {
	var c canvas
	const rowHeight, rowColumns, leastCell = 20.0, 30, 30.0
	left, longest := 0.0, 0.0
	for _, row := range rows {
		left = max(left, textWidth(shorten(row, rowColumns))+margin+8)
	}
	for _, column := range columns {
		longest = max(longest, textWidth(column))
	}
	cell := max(leastCell, (plotWidth-margin-left)/float64(len(columns)))
	// Names that do not fit above their columns stand upright, and so stay whole.
	upright := longest > cell
	top := c.title(title) + 28
	if upright {
		top += min(longest, 2*labelColumns*charWidth) - 12
	}
	for j, column := range columns {
		x := left + cell*(float64(j)+0.5)
		if upright {
			c.text(x+3, top-6, fmt.Sprintf(`transform="rotate(-90 %.0f %.0f)"`, x+3, top-6), shorten(column, 2*labelColumns))
		} else {
			c.text(x, top-8, `text-anchor="middle"`, column)
		}
	}
	for i, row := range rows {
		y := top + rowHeight*float64(i)
		c.text(left-8, y+14, `text-anchor="end"`, shorten(row, rowColumns))
		for j, v := range scores[i] {
			if math.IsNaN(v) {
				continue
			}
			x, ink := left+cell*float64(j), ""
			if v > 0.7 {
				ink = ` fill="#fff"`
			}
			c.printf(`<rect x="%.0f" y="%.0f" width="%.0f" height="%.0f" fill="%s" fill-opacity="%.2f"/>`, x, y, cell-2, rowHeight-2, blue, 0.05+0.95*v)
			c.text(x+cell/2-1, y+13, `text-anchor="middle" font-size="11"`+ink, fmt.Sprintf("%.2f", v))
		}
	}
	return c.svg(title, left+cell*float64(len(columns))+margin, top+rowHeight*float64(len(rows))+12)
}
