package sim

import (
	"math/bits"
	"slices"
)

// values holds the parameters of an instance, an op or a link as they stand. Most are
// neutral and take no room, which keeps a large system within the processor's caches.
type values struct {
	// listed has a bit for each parameter that list holds, in their order.
	listed [2]uint64
	list   []int64
}

// This does not compile once there are more parameters than listed has bits.
const _ = 128 - paramCount

var neutral = *Neutral()

func valuesOf(all *Params) values {
	var v values
	for p := range paramCount {
		v.set(p, all[p])
	}
	return v
}

func (v *values) clone() values { return values{v.listed, slices.Clone(v.list)} }

func (v *values) isListed(p Param) bool { return v.listed[p/64]&(1<<(p%64)) != 0 }

// place is where p stands in the list, or would.
func (v *values) place(p Param) int {
	if p < 64 {
		return bits.OnesCount64(v.listed[0] & (1<<p - 1))
	}
	return bits.OnesCount64(v.listed[0]) + bits.OnesCount64(v.listed[1]&(1<<(p-64)-1))
}

func (v *values) get(p Param) int64 {
	if !v.isListed(p) {
		return neutral[p]
	}
	return v.list[v.place(p)]
}

func (v *values) set(p Param, value int64) {
	switch {
	case v.isListed(p):
		v.list[v.place(p)] = value
	case value != neutral[p]:
		v.list = slices.Insert(v.list, v.place(p), value)
		v.listed[p/64] |= 1 << (p % 64)
	}
}
