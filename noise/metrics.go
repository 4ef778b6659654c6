package noise

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// disturb returns a copy of some series with jitter and spikes, and with glitches in
// format 1 or excursions in format 2.
func disturb(c schema.Case, clean []schema.Series, seed key, level float64) []schema.Series {
	d := disturbance{Case: c, clean: clean, out: slices.Clone(clean), level: level}
	if level == 0 {
		return d.out
	}
	for i, s := range clean {
		d.out[i].Values = slices.Clone(s.Values)
		d.jitter(i, seed.text("jitter").at(int64(i)))
	}
	d.spike(seed.text("spike"), maxSpikes, 2, 10)
	if c.Format < 2 {
		// Among hundreds of series, with a fault that is a thousand times their spread, spikes alone go unnoticed.
		d.spike(seed.text("glitch"), len(clean)/seriesPerGlitch, 100, 1000)
		return d.out
	}
	d.excursions(seed.text("excursion"), len(clean)/seriesPerExcursion)
	d.keepQuantilesInOrder()
	return d.out
}

// A disturbance changes the values of out, which began as a copy of clean.
type disturbance struct {
	schema.Case
	clean, out []schema.Series
	level      float64
}

func (d disturbance) jitter(i int, seed key) {
	s := d.clean[i]
	spread := deviation(s, d.Reference)
	if spread == 0 || d.Format >= 2 && isExact(s.Means()) {
		return
	}
	if len(s.Within(d.History).Values) > 0 {
		// The trouble may have begun in the reference window, and its step is no spread.
		spread = min(spread, 2*medianStep(s.Within(d.Reference).Values))
	}
	form := formOf(s)
	if d.Format >= 2 && !canBurst(s.Means()) {
		form.high = min(form.high, slices.Max(s.Values)) // Its limit is not known.
	}
	for j, v := range s.Values {
		if k := seed.at(int64(j)); k.share() < d.level && spread > 0 {
			d.out[i].Values[j] = form.fit(v + float64(spread*k.normal()))
		}
	}
}

func medianStep(values []float64) float64 {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = math.Abs(values[i+1] - values[i])
	}
	return stats.NearestRank(steps, 0.5)
}

// spike multiplies so many points by low to high. A draw that would change nothing,
// such as of a zero, does not count.
func (d disturbance) spike(seed key, most, low, high int) {
	ends := make([]int, len(d.clean)) // ends[i] counts the points of series 0 to i
	total := 0
	for i, s := range d.clean {
		total += len(s.Values)
		ends[i] = total
	}
	spiked := map[int]bool{}
	for draw := int64(0); len(spiked) < scaled(most, d.level) && draw < 100*int64(most) && total > 0; draw++ {
		k := seed.at(draw)
		point := k.below(total)
		i := sort.SearchInts(ends, point+1)
		s := d.clean[i]
		if d.Format >= 2 && !canBurst(s.Means()) {
			continue
		}
		j := point - (ends[i] - len(s.Values))
		factor := float64(1000*low+k.at(0).below(1000*(high-low)+1)) / 1000
		if v := formOf(s).fit(s.Values[j] * factor); v != s.Values[j] && !spiked[point] {
			d.out[i].Values[j], spiked[point] = v, true
		}
	}
}

// deviation is the standard deviation of the points of s in w.
func deviation(s schema.Series, w schema.Window) float64 {
	var n, mean, squares float64
	for i, v := range s.Values {
		if w.Contains(s.Times[i]) {
			n++
			step := v - mean
			mean += step / n
			squares += float64(step * (v - mean))
		}
	}
	if n < 2 || math.IsInf(squares, 0) || !(squares > 0) {
		return 0
	}
	return math.Sqrt(squares / (n - 1))
}

// A form is what the values of a series look like. A changed point that had
// more digits than its neighbours, or was negative among counts, would stand out.
type form struct {
	low, high        float64
	digits, decimals int
}

func formOf(s schema.Series) form {
	f := form{low: min(0, slices.Min(s.Values)), high: math.MaxFloat64}
	if f.low < 0 {
		f.low = -math.MaxFloat64
	}
	if top, ok := map[string]float64{"1": 1, "%": 100}[s.Unit]; ok && slices.Max(s.Values) <= top {
		f.high = top
	}
	var buf [32]byte
	for _, v := range s.Values {
		if v == 0 {
			continue
		}
		digits, exponent := decimal(strconv.AppendFloat(buf[:0], math.Abs(v), 'e', -1, 64))
		f.digits, f.decimals = max(f.digits, digits), max(f.decimals, digits-1-exponent)
		if f.digits >= fullDigits {
			break
		}
	}
	return f
}

// fullDigits or more significant digits mean that a series was never rounded.
const fullDigits = 15

// decimal reads a positive number of the form 1.25e+03.
func decimal(text []byte) (digits, exponent int) {
	mantissa, power, _ := bytes.Cut(text, []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	return max(1, len(mantissa)-1), exponent
}

func (f form) fit(v float64) float64 {
	v = min(max(v, f.low), f.high)
	if f.digits >= fullDigits || v == 0 || math.Abs(v) > 1e22 || f.decimals > 22 {
		return v
	}
	// Powers of ten up to 1e22 are exact, so these round as decimal text would.
	decimals := f.decimals
	for decimals > 0 && math.Abs(v)*math.Pow10(decimals) >= math.Pow10(f.digits) {
		decimals--
	}
	scale := math.Pow10(decimals)
	if v = math.Round(v*scale) / scale; v == 0 {
		return 0 // and not -0
	}
	return v
}
