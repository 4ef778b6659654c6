package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// A List is written as a YAML list, or as text with commas.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*l = Split(n.Value)
		return nil
	}
	return n.Decode((*[]string)(l))
}

// Split cuts text at commas, Chinese ones too, and drops empty parts.
func Split(s string) List {
	var l List
	for part := range strings.FieldsFuncSeq(s, func(c rune) bool { return strings.ContainsRune(",，、", c) }) {
		if part = strings.TrimSpace(part); part != "" {
			l = append(l, part)
		}
	}
	return l
}

// Numbers is written as one number or a YAML list. Text with commas is not a
// list here, since "0,1" may be a decimal.
type Numbers []float64

// UnmarshalYAML implements yaml.Unmarshaler.
func (ns *Numbers) UnmarshalYAML(n *yaml.Node) error {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	*ns = nil
	for _, item := range items {
		x, err := parseNumber(item.Value)
		if err != nil {
			return lineError(item, err)
		}
		*ns = append(*ns, x)
	}
	return nil
}

func parseNumber(s string) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("bad number %q (want a form such as 0.1)", s)
	}
	return x, nil
}

// A Duration is written as Go does, or as a number of seconds.
type Duration time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(n *yaml.Node) (err error) {
	if *d, err = parseDuration(n.Value); err != nil {
		return lineError(n, err)
	}
	return nil
}

func parseDuration(s string) (Duration, error) {
	spelled := strings.ReplaceAll(strings.ToLower(s), " ", "")
	if _, err := parseNumber(s); err == nil {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("bad duration %q (want a form such as 90s or 10m)", s)
	}
	return Duration(d), nil
}

// Rounds is written as a number, or as "unlimited". That gives the most that a
// trial's record can hold, since agents are told their budget as a number.
type Rounds int

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Rounds) UnmarshalYAML(n *yaml.Node) (err error) {
	if *r, err = parseRounds(n.Value); err != nil {
		return lineError(n, err)
	}
	return nil
}

func parseRounds(s string) (Rounds, error) {
	if fold(s) == "unlimited" {
		return maxRounds, nil
	}
	n, err := parseNumber(s)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > maxAmount {
		return 0, fmt.Errorf("bad number of rounds %q (want a whole number, or unlimited)", s)
	}
	return Rounds(n), nil
}

func lineError(n *yaml.Node, err error) error {
	return &yaml.TypeError{Errors: []string{fmt.Sprintf("line %d: %v", n.Line, err)}}
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }
