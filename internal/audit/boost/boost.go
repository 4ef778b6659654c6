// Package boost learns to pick one of several candidates, with gradient-boosted trees.
//
// The loss is that of a softmax over the candidates of each choice (Friedman, "Greedy
// Function Approximation", 2001), and leaves are Newton steps (Chen and Guestrin,
// "XGBoost", 2016). Fitting is deterministic.
package boost

import (
	"math"
	"math/rand/v2"
	"slices"
)

// These are customary values, and were not tuned.
const (
	trees        = 150
	depth        = 4
	learningRate = 0.15
	ridge        = 1.0
	leastWeight  = 0.5 // of a leaf, as a sum of second derivatives
	featureShare = 0.5 // that each tree may use
	bins         = 16
	// Candidates whose derivatives are smaller than this teach a tree nothing.
	negligible = 1e-3
)

// A Value is that of one feature, by its index. It is above 0: a feature that is 0 is left out.
type Value struct {
	Feature int
	Value   float64
}

// A Candidate is its features, and whether it is a right pick.
type Candidate struct {
	Values []Value
	Right  bool
}

// A Choice is the candidates among which to pick.
type Choice []Candidate

// A Model scores candidates.
type Model struct {
	trees []*node
	// cuts[f] holds the least value of each bin of feature f but the first, which is for 0.
	cuts [][]float64
	// Gain says for each feature how much of the loss its splits removed.
	Gain []float64
}

// A node is a leaf if it has no children. Bins from cut on go to high.
type node struct {
	feature   int
	cut       uint8
	low, high *node
	value     float64
}

// A row is a candidate with its values in bins, in order of feature.
type row struct {
	features []int32
	bins     []uint8
	// score is that of the trees so far, and slope and curve are the loss's derivatives by it.
	score, slope, curve float64
}

// Fit learns from choices whose features have indexes below features. One without a
// right candidate is ignored.
func Fit(choices []Choice, features int) *Model {
	choices = slices.DeleteFunc(slices.Clone(choices), func(c Choice) bool {
		return !slices.ContainsFunc(c, func(c Candidate) bool { return c.Right })
	})
	m := &Model{cuts: cutsOf(choices, features), Gain: make([]float64, features)}
	rows := make([][]*row, len(choices))
	for i, choice := range choices {
		for _, c := range choice {
			rows[i] = append(rows[i], m.binned(c))
		}
	}
	g := grower{Model: m, usable: make([]bool, features), sums: make([][bins]sum, features)}
	rng := rand.New(rand.NewPCG(1, 2))
	for range trees {
		var active []*row
		for i, choice := range choices {
			differentiate(choice, rows[i])
			for _, r := range rows[i] {
				if r.curve > negligible || math.Abs(r.slope) > negligible {
					active = append(active, r)
				}
			}
		}
		for f := range g.usable {
			g.usable[f] = rng.Float64() < featureShare
		}
		tree := g.grow(active, depth)
		m.trees = append(m.trees, tree)
		for _, choice := range rows {
			for _, r := range choice {
				r.score += tree.leaf(r)
			}
		}
	}
	return m
}

// Pick returns the index of the candidate with the highest score.
func (m *Model) Pick(choice Choice) int {
	scores := make([]float64, len(choice))
	for i, c := range choice {
		r := m.binned(c)
		for _, tree := range m.trees {
			scores[i] += tree.leaf(r)
		}
	}
	return slices.Index(scores, slices.Max(scores))
}

// cutsOf splits the values of each feature into bins that hold about as many each.
func cutsOf(choices []Choice, features int) [][]float64 {
	values := make([][]float64, features)
	for _, choice := range choices {
		for _, c := range choice {
			for _, v := range c.Values {
				values[v.Feature] = append(values[v.Feature], v.Value)
			}
		}
	}
	cuts := make([][]float64, features)
	for f, all := range values {
		slices.Sort(all)
		cuts[f] = []float64{0}
		for bin := 1; bin < bins-1 && len(all) > 0; bin++ {
			// Bins are narrower at the top, where the few causes are.
			above := 1 - float64(bin)/(bins-1)
			if cut := all[int(float64(len(all))*(1-above*above))]; cut > all[0] {
				cuts[f] = append(cuts[f], cut)
			}
		}
		cuts[f] = slices.Compact(cuts[f])
	}
	return cuts
}

func (m *Model) binned(c Candidate) *row {
	r := &row{}
	for _, v := range slices.SortedFunc(slices.Values(c.Values), func(a, b Value) int { return a.Feature - b.Feature }) {
		bin, found := slices.BinarySearch(m.cuts[v.Feature], v.Value)
		if found {
			bin++
		}
		r.features, r.bins = append(r.features, int32(v.Feature)), append(r.bins, uint8(bin))
	}
	return r
}

// differentiate sets the derivatives of −log of the chance of picking any right candidate.
func differentiate(choice Choice, rows []*row) {
	top := math.Inf(-1)
	for _, r := range rows {
		top = max(top, r.score)
	}
	odds := make([]float64, len(rows))
	var all, right float64
	for i, r := range rows {
		odds[i] = math.Exp(r.score - top)
		all += odds[i]
		if choice[i].Right {
			right += odds[i]
		}
	}
	for i, r := range rows {
		chance := odds[i] / all
		r.slope, r.curve = chance, chance*(1-chance)
		if choice[i].Right {
			r.slope -= odds[i] / right
		}
	}
}

func (n *node) takesHigh(r *row) bool {
	at, found := slices.BinarySearch(r.features, int32(n.feature))
	return found && r.bins[at] >= n.cut
}

func (n *node) leaf(r *row) float64 {
	for n.low != nil {
		if n.takesHigh(r) {
			n = n.high
		} else {
			n = n.low
		}
	}
	return n.value
}

type sum struct{ slope, curve float64 }

func (s sum) gain() float64 { return s.slope * s.slope / (s.curve + ridge) }

// A grower grows one tree at a time.
type grower struct {
	*Model
	usable []bool
	sums   [][bins]sum
}

func (g grower) grow(rows []*row, depth int) *node {
	var total sum
	for _, r := range rows {
		total = sum{total.slope + r.slope, total.curve + r.curve}
	}
	n := &node{value: -learningRate * total.slope / (total.curve + ridge)}
	if depth == 0 || total.curve < 2*leastWeight {
		return n
	}
	gain := g.split(n, rows, total)
	if gain == 0 {
		return n
	}
	g.Gain[n.feature] += gain
	var low, high []*row
	for _, r := range rows {
		if n.takesHigh(r) {
			high = append(high, r)
		} else {
			low = append(low, r)
		}
	}
	n.low, n.high = g.grow(low, depth-1), g.grow(high, depth-1)
	return n
}

// split sets the feature and cut of n that gain most, and returns that gain.
func (g grower) split(n *node, rows []*row, total sum) (best float64) {
	clear(g.sums)
	for _, r := range rows {
		for i, f := range r.features {
			s := &g.sums[f][r.bins[i]]
			s.slope, s.curve = s.slope+r.slope, s.curve+r.curve
		}
	}
	for f := range g.sums {
		var high sum
		for cut := len(g.cuts[f]); cut > 0 && g.usable[f]; cut-- {
			high = sum{high.slope + g.sums[f][cut].slope, high.curve + g.sums[f][cut].curve}
			low := sum{total.slope - high.slope, total.curve - high.curve}
			gain := high.gain() + low.gain() - total.gain()
			if gain > best && min(high.curve, low.curve) >= leastWeight {
				best, n.feature, n.cut = gain, f, uint8(cut)
			}
		}
	}
	return best
}
