package draw

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/schema"
)

func minute(n int) schema.Time {
	return schema.TimeOf(time.Date(2026, 1, 31, 9, n, 0, 0, time.UTC))
}

func TestAnAxisKeepsAShortWindowInSight(t *testing.T) {
	// The gap takes 0.04, and the incident 0.3 of the rest.
	a := Axis{Incident: schema.Window{Start: minute(0), End: minute(10)}, Reference: schema.Window{Start: minute(6000), End: minute(7000)}}
	for at, want := range map[int]float64{-5: 0, 5: 0.144, 10: 0.288, 3005: 0.308, 6000: 0.328, 6500: 0.664, 9000: 1} {
		if got := a.At(minute(at)); math.Abs(got-want) > 1e-6 {
			t.Errorf("minute %d is at %v, want %v", at, got, want)
		}
	}
	a.Reference = schema.Window{Start: minute(-10), End: minute(0)}
	var labels []string
	for _, tick := range a.Ticks(4) {
		labels = append(labels, tick.Label)
	}
	if got := fmt.Sprint(labels); got != "[08:55 09:00 09:05]" {
		t.Errorf("ticks %s", got)
	}
}

func TestALineBreaksWherePointsAreMissing(t *testing.T) {
	l := Line{Times: []schema.Time{1, 2, 3, 7, 8}, Values: []float64{1, 1, 1, 2, 2}}
	got := l.path(l.span(), schema.Window{}, func(t schema.Time) float64 { return float64(t) }, func(v float64) float64 { return v })
	if want := "M1.0 1h0L2.0 1L3.0 1M7.0 2h0L8.0 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAHistoryIsCompressedAndItsPointsJoined(t *testing.T) {
	a := Axis{
		History:   schema.Window{Start: minute(-120), End: minute(-2)},
		Reference: schema.Window{Start: minute(0), End: minute(10)},
		Incident:  schema.Window{Start: minute(10), End: minute(20)},
	}
	for at, want := range map[int]float64{-120: 0, -60: 0.18, 0: 0.36, 10: 0.68, 20: 1} {
		if got := a.At(minute(at)); math.Abs(got-want) > 1e-6 {
			t.Errorf("minute %d is at %v, want %v", at, got, want)
		}
	}
	l := Line{Times: []schema.Time{10, 20, 30, 40, 41, 42, 43, 44, 50}, Values: make([]float64, 9)}
	got := l.path(l.span(), schema.Window{Start: 10, End: 30}, func(t schema.Time) float64 { return float64(t) }, func(v float64) float64 { return v })
	if !strings.HasSuffix(got, "L44.0 0M50.0 0h0") || strings.Count(got, "M") != 2 {
		t.Errorf("the line must break only before its last point: %s", got)
	}
}

func TestAChartDrawsAnyFiniteValues(t *testing.T) {
	for _, values := range [][]float64{{0, 0}, {-3, -3}, {math.MaxFloat64, -math.MaxFloat64}, {0, math.SmallestNonzeroFloat64}} {
		svg := Chart{Lines: []Line{{Times: []schema.Time{1, 2}, Values: values}}, Spell: func(v float64) string { return fmt.Sprint(v) }}.SVG()
		if strings.Contains(svg, "NaN") || strings.Contains(svg, ">-0<") || strings.Contains(svg, "Inf") {
			t.Errorf("%v: %s", values, svg)
		}
	}
}
