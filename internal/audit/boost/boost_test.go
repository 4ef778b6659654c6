package boost

import (
	"math/rand/v2"
	"testing"
)

// draw makes choices among 5 candidates with 8 random features. In a telling one, the
// right candidate alone has just one of features 0 and 1 above a half.
func draw(rng *rand.Rand, n int, telling bool) []Choice {
	choices := make([]Choice, n)
	for i := range choices {
		right := rng.IntN(5)
		for j := range 5 {
			c := Candidate{Right: j == right}
			for f := range 8 {
				c.Values = append(c.Values, Value{f, 0.01 + 0.4*rng.Float64()})
			}
			first := rng.IntN(2)
			second := first
			if c.Right && telling {
				second = 1 - first
			}
			c.Values[0].Value += float64(first)
			c.Values[1].Value += float64(second)
			choices[i] = append(choices[i], c)
		}
	}
	return choices
}

func accuracy(m *Model, choices []Choice) float64 {
	var right float64
	for _, c := range choices {
		if c[m.Pick(c)].Right {
			right++
		}
	}
	return right / float64(len(choices))
}

func TestItLearnsWhatNoSingleFeatureShows(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	m := Fit(draw(rng, 300, true), 8)
	if got := accuracy(m, draw(rng, 500, true)); got < 0.9 {
		t.Errorf("accuracy %v", got)
	}
	if min(m.Gain[0], m.Gain[1]) < 2*max(m.Gain[2], m.Gain[7]) {
		t.Errorf("gains %v", m.Gain)
	}
}

func TestItLearnsNothingFromNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	if got := accuracy(Fit(draw(rng, 300, false), 8), draw(rng, 500, false)); got > 0.27 {
		t.Errorf("accuracy %v, where chance is 0.2", got)
	}
}
