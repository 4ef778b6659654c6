package sim

// Every draw is a hash of a key and a purpose, so a request meets the same luck
// in a simulation and in its fork, whatever else has happened in between.

// A purpose tells apart the draws of one key. Those with a number are fixed, since
// released cases depend on them; a new mechanism uses Param.purpose.
type purpose uint64

// The purposes that several mechanisms share.
const (
	forKey   purpose = 14
	forDisk  purpose = 15
	forUsage purpose = 24
	forField purpose = 25
)

const million = 1_000_000

// Mix is the SplitMix64 finaliser (Steele, Lea and Flood, 2014) of a key and a salt.
func Mix(key, salt uint64) uint64 {
	x := key + salt*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func draw(key uint64, p purpose) uint64 { return Mix(key, uint64(p)) }

// below maps a draw to [0, n), for n under 2³².
func below(r uint64, n int64) int64 { return int64((r >> 32) * uint64(n) >> 32) }

func happens(key uint64, p purpose, millionths int64) bool {
	return millionths > 0 && below(draw(key, p), million) < millionths
}

// wander is a smooth random curve between -1000 and 1000 that takes a new
// course every period.
func wander(key uint64, now, period int64) int64 {
	knot := uint64(now / period)
	a, b := below(Mix(key, knot), 2001), below(Mix(key, knot+1), 2001)
	return a + (b-a)*(now%period)/period - 1000
}

const (
	tableBits = 12
	tableSize = 1 << tableBits
	fixedBits = 16
)

// Quantiles in fixed point, of the unit exponential and of the unit normal
// divided by ln 2; and 2^x for x in [0, 1).
var (
	exponentials = quantiles(0, 24, 1, func(x float64) float64 { return exp(-x) })
	normals      = quantiles(-7, 7, 1.4426950408889634, func(x float64) float64 { return exp(-float64(x*x) / 2) })
	powers       = powersOfTwo()
)

func exponential(r uint64, mean int64) int64 {
	return int64(exponentials[r>>(64-tableBits)]) * mean >> fixedBits
}

func logNormal(r uint64, median, sigmaThousandths int64) int64 {
	x := int64(normals[r>>(64-tableBits)]) * sigmaThousandths / 1000
	scaled := median * int64(powers[x>>(fixedBits-8)&255])
	return scaled >> uint(max(0, fixedBits-x>>fixedBits))
}

// exp differs from math.Exp in giving the same bits on every processor: it uses
// only operations that IEEE 754 rounds exactly, and each conversion stops the
// compiler from fusing two of them.
func exp(x float64) float64 {
	y := 1 + float64(x/(1<<30))
	for range 30 {
		y = float64(y * y)
	}
	return y
}

// quantiles tabulates, times scale, the middle quantile of each equally likely
// slice of a density.
func quantiles(from, to, scale float64, density func(float64) float64) (table [tableSize]int32) {
	const steps = 4096
	width := (to - from) / steps
	var area [steps + 1]float64
	for i := range steps {
		area[i+1] = area[i] + density(from+float64(width*(float64(i)+0.5)))
	}
	at := 0
	for i := range table {
		want := float64(float64(area[steps]*(float64(i)+0.5)) / tableSize)
		for area[at+1] < want {
			at++
		}
		x := from + float64(width*(float64(at)+(want-area[at])/(area[at+1]-area[at])))
		table[i] = int32(float64(x*scale) * (1 << fixedBits))
	}
	return table
}

func powersOfTwo() (table [256]int32) {
	for i := range table {
		table[i] = int32(exp(float64(float64(i)*0.6931471805599453)/256) * (1 << fixedBits))
	}
	return table
}
