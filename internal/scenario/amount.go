package scenario

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/sim"
)

// An Amount is a value in a file: a number, a range [low, high] to draw from, true
// or false, or text.
type Amount struct {
	low, high float64
	text      string
	isBool    bool
}

// UnmarshalYAML reads any of its forms.
func (a *Amount) UnmarshalYAML(n *yaml.Node) error {
	var on bool
	var ends []float64
	switch {
	case n.Kind == yaml.ScalarNode && n.Decode(&a.low) == nil:
		a.high = a.low
	case n.Kind == yaml.ScalarNode && n.Decode(&on) == nil:
		a.isBool = true
		if on {
			a.low, a.high = 1, 1
		}
	case n.Kind == yaml.ScalarNode && n.Value != "":
		a.text = n.Value
	case n.Decode(&ends) == nil && len(ends) == 2 && ends[0] <= ends[1]:
		a.low, a.high = ends[0], ends[1]
	default:
		return fmt.Errorf("line %d: want one value, or a range such as [2, 5]", n.Line)
	}
	return nil
}

// Range is the amount that a file writes as [low, high].
func Range(low, high float64) Amount { return Amount{low: low, high: high} }

// Given reports whether the file has a number above 0 here.
func (a Amount) Given() bool { return a.high > 0 }

// Draw returns a number in its range.
func (a Amount) Draw(d *Dice) float64 { return d.Uniform(a.low, a.high) }

// within reports whether a is made of numbers from low to high.
func (a Amount) within(low, high float64) bool {
	return a.text == "" && !a.isBool && a.low >= low && a.high <= high
}

// fits says why a cannot be the value of p.
func (a Amount) fits(p sim.Param) error {
	ok, want := a.within(0, sim.MaxValue), fmt.Sprintf("a number from 0 to %d", sim.MaxValue)
	switch p.Def().Form {
	case sim.Bool:
		ok, want = a.isBool, "true or false"
	case sim.Text:
		ok, want = a.text != "", "text"
	case sim.Share:
		ok, want = a.within(0, 1), "a share from 0 to 1"
	}
	if !ok {
		return fmt.Errorf("%s wants %s", p.Def().Name, want)
	}
	return nil
}
