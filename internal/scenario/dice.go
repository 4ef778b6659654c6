package scenario

import (
	"math"

	"github.com/rcabench/rcabench/internal/sim"
)

// Dice make a seeded sequence of choices, the same in every release of Go.
type Dice struct{ seed, thrown uint64 }

// NewDice starts the sequence of a seed.
func NewDice(seed uint64) *Dice { return &Dice{seed: seed} }

// Next returns 64 random bits.
func (d *Dice) Next() uint64 {
	d.thrown++
	return sim.Mix(d.seed, d.thrown)
}

// Below returns a number from 0 to n-1.
func (d *Dice) Below(n int) int { return int(d.Next() >> 1 % uint64(n)) }

// Between includes both ends.
func (d *Dice) Between(low, high int64) int64 { return low + int64(d.Below(int(high-low+1))) }

// Seconds returns a time of so many whole seconds.
func (d *Dice) Seconds(low, high int64) int64 { return d.Between(low, high) * sim.Second }

// Uniform returns a number from low up to high.
func (d *Dice) Uniform(low, high float64) float64 {
	return low + float64((high-low)*float64(float64(d.Next()>>11)/(1<<53)))
}

// Chance is true with probability p.
func (d *Dice) Chance(p float64) bool { return d.Uniform(0, 1) < p }

// Pick returns one of the choices.
func Pick[T any](d *Dice, choices []T) T { return choices[d.Below(len(choices))] }

// Shuffled returns a copy of list in a random order.
func Shuffled[T any](d *Dice, list []T) []T {
	out := make([]T, len(list))
	for i, item := range list {
		j := d.Below(i + 1)
		out[i], out[j] = out[j], item
	}
	return out
}

// roundUp returns the least multiple of step that is at least x.
func roundUp(x float64, step int64) int64 { return int64(math.Ceil(x/float64(step))) * step }

// TwoDigits rounds n up to a number that a person might have typed.
func TwoDigits(n int64) int64 {
	step := int64(1)
	for n/step >= 100 {
		step *= 10
	}
	return (n + step - 1) / step * step
}
