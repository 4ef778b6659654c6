package query

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Lengths in bytes.
const (
	maxName    = 120
	maxExcerpt = 200 // of a message
	maxList    = 600
	maxLine    = 1500
)

// A sheet is text for a prompt. Whatever telemetry holds, each line that is
// written stays one line, so that a log cannot pass for a heading.
type sheet struct{ strings.Builder }

func (s *sheet) line(l string) {
	s.WriteString(text.Line(text.Clip(l, maxLine)))
	s.WriteByte('\n')
}

// lines writes as many as fit in budget bytes, and reports whether it cut some.
func (s *sheet) lines(lines []string, budget int) bool {
	end := s.Len() + budget
	for i, l := range lines {
		if i > 0 && s.Len()+min(len(l), maxLine) > end {
			s.line(fmt.Sprintf("(text cut: %d more lines; narrow the query for them)", len(lines)-i))
			return true
		}
		s.line(l)
	}
	return false
}

func (s *sheet) section(title string, lines []string, budget int) {
	if len(lines) > 0 {
		s.WriteByte('\n')
		s.line("## " + title)
		s.lines(lines, budget)
	}
}

// list joins as many items as fit in budget bytes, and counts the rest.
func list(items []string, budget int) string {
	for i, item := range items {
		if budget -= len(item) + 2; budget < 0 && i > 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(items[:i], ", "), len(items)-i)
		}
	}
	return strings.Join(items, ", ")
}

func clock(t schema.Time) string { return t.UTC().Format(time.TimeOnly) }

// number keeps about three digits.
func number(v float64) string {
	if a := math.Abs(v); 100 <= a && a < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// Quantity spells a value with its unit, in about three digits.
func Quantity(v float64, unit string) string {
	a := math.Abs(v)
	per, isBytes := strings.CutPrefix(unit, "By")
	isBytes = isBytes && (per == "" || per[0] == '/')
	switch {
	case unit == "1":
		return number(100*v) + "%"
	case unit == "s" && a < 1:
		return number(1e3*v) + "ms"
	case isBytes && a >= 1e9:
		return number(v/1e9) + "GB" + per
	case isBytes && a >= 1e5:
		return number(v/1e6) + "MB" + per
	case strings.HasPrefix(unit, "{"): // an annotation, which the name repeats
		_, unit, _ = strings.Cut(unit, "}")
	case strings.HasPrefix(unit, "1/"):
		unit = unit[1:]
	case strings.IndexAny(unit, "0123456789.eE") == 0: // it would read as a part of the number
		unit = " " + unit
	}
	return number(v) + unit
}

func percent(share float64) string { return Quantity(share, "1") }

// duration spells whole seconds, without the units that are zero at its end.
func duration(d time.Duration) string {
	s := d.Round(time.Second).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s)
}

// pairs spells a map as key=value, in order of key.
func pairs(m map[string]string, separator string) string {
	return strings.Join(each(slices.Sorted(maps.Keys(m)), func(key string) string { return key + "=" + m[key] }), separator)
}

// phraseOf joins the words that are not empty.
func phraseOf(parts ...string) string { return strings.Join(words(parts), " ") }

// quoted sets off each line of a text, so that none can pass for one of ours. A very
// long one goes on in the next.
func quoted(block string) []string {
	var lines []string
	for line := range strings.Lines(block) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")
		for mark := "  | "; line != ""; mark = "  … " {
			end := min(len(line), maxLine-len(mark)-utf8.UTFMax)
			for end < len(line) && end < maxLine-len(mark) && !utf8.RuneStart(line[end]) {
				end++
			}
			lines, line = append(lines, mark+line[:end]), line[end:]
		}
	}
	return lines
}

// packed joins items into as few lines as hold them, each after a prefix.
func packed(prefix string, items []string) []string {
	var lines []string
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item) < maxList {
			lines[last] += ", " + item
		} else {
			lines = append(lines, prefix+item)
		}
	}
	return lines
}

// groupBy sorts items into groups, in the order of each group's first.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, seen := index[key]
		if !seen {
			at, index[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// filter returns the items that keep accepts, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func micros(us float64) string { return Quantity(us/1e6, "s") }

// spread picks at most n items evenly, the first and the last among them.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(n-1)]
	}
	return picked
}

func each[T, U any](items []T, f func(T) U) []U {
	var out []U
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}
