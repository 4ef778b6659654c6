package traceql

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// A stage picks from some of the spans of one trace.
type stage func([]*Span) []*Span

func keep(spans []*Span, holds condition) []*Span {
	var kept []*Span
	for _, s := range spans {
		if holds(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// compare is false for values of different types, as in Tempo.
func compare(got Value, operator string, want Value) bool {
	// A bundle keeps attributes as text, so any of them may have been a number.
	if got.Type == String && want.numeric() {
		if n, err := strconv.ParseFloat(got.Text, 64); err == nil && !math.IsNaN(n) {
			got = Value{Float, got.Text, n}
		}
	}
	var order int
	switch {
	case want.Type == "":
		return operator == "=" && got.Type == "" || operator == "!=" && got.Type != ""
	case got.numeric() && want.numeric():
		order = cmp.Compare(got.Number, want.Number)
	case got.Type == want.Type:
		order = strings.Compare(got.Text, want.Text)
	default:
		return false
	}
	switch operator {
	case "=":
		return order == 0
	case "!=":
		return order != 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	}
	return order <= 0
}

func setOf(spans []*Span) map[*Span]bool {
	set := make(map[*Span]bool, len(spans))
	for _, s := range spans {
		set[s] = true
	}
	return set
}

func combine(operator string, left, right stage) stage {
	return func(spans []*Span) []*Span {
		first := left(spans)
		if len(first) == 0 && operator != "||" {
			return nil
		}
		second := right(spans)
		if operator != "||" && operator != "&&" {
			return keep(second, related(operator, first))
		}
		if len(second) == 0 && operator == "&&" {
			return nil
		}
		either := setOf(slices.Concat(first, second))
		return keep(spans, func(s *Span) bool { return either[s] })
	}
}

// related tells whether a span is a child (>), descendant (>>), parent (<),
// ancestor (<<) or sibling (~) of one of the others.
func related(operator string, others []*Span) condition {
	among := setOf(others)
	switch operator {
	case ">":
		return func(s *Span) bool { return among[s.Parent] }
	case ">>":
		return descends(among)
	case "~":
		children := map[string]int{}
		for _, s := range others {
			children[s.ParentID]++
		}
		return func(s *Span) bool {
			return s.ParentID != "" && (children[s.ParentID] > 1 || children[s.ParentID] == 1 && !among[s])
		}
	}
	above := map[*Span]bool{}
	for _, s := range others {
		for up := s.Parent; up != nil && !above[up]; up = up.Parent {
			above[up] = true
			if operator == "<" {
				break
			}
		}
	}
	return func(s *Span) bool { return above[s] }
}

// descends visits each span once, which also ends a loop of parents in damaged data.
func descends(from map[*Span]bool) condition {
	below := map[*Span]bool{}
	return func(s *Span) bool {
		var path []*Span
		found := false
		for ; s != nil && !found; s = s.Parent {
			if answer, seen := below[s]; seen {
				found = answer
				break
			}
			below[s], path, found = false, append(path, s), from[s.Parent]
		}
		for _, passed := range path {
			below[passed] = found
		}
		return found
	}
}

// numbers returns the values of a field that are numbers, or with no field 1 for each span.
func numbers(spans []*Span, field Field) []float64 {
	var values []float64
	for _, s := range spans {
		if field.Of == nil {
			values = append(values, 1)
		} else if v := field.Of(s); v.numeric() {
			values = append(values, v.Number)
		}
	}
	return values
}

// reduce takes min, max or avg, and otherwise the sum, of at least one value.
func reduce(function string, values []float64) float64 {
	switch function {
	case "min":
		return slices.Min(values)
	case "max":
		return slices.Max(values)
	case "avg":
		return floats.Sum(values) / float64(len(values))
	}
	return floats.Sum(values)
}
