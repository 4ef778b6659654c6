package metrics

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestBestPathIsThatOfTryingEveryPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		const nodes = 9
		truth := &schema.Truth{RootCauses: []schema.RootCause{{Node: "0"}}}
		var named []string
		for from := range nodes {
			for to := from + 1; to < nodes; to++ {
				if to == from+1 || rng.IntN(4) == 0 {
					truth.Chain = append(truth.Chain, schema.ChainEdge{From: fmt.Sprint(from), To: fmt.Sprint(to)})
				}
			}
		}
		for n := range 2 * nodes {
			if rng.IntN(2) == 0 {
				named = append(named, fmt.Sprint(n))
			}
		}
		page, want := fmt.Sprint(nodes-1), 0.0
		var try func(at string, length, hits float64)
		try = func(at string, length, hits float64) {
			if hits += one(slices.Contains(named, at)); at == page {
				want = max(want, hits/max(length, float64(len(named))/2))
			}
			for _, e := range truth.Chain {
				if e.From == at {
					try(e.To, length+1, hits)
				}
			}
		}
		try("0", 1, 0)
		if got, _ := newChain(truth.RootCauses, truth.Chain, page).best(named); math.Abs(got-want) > 1e-12 {
			t.Fatalf("coverage of %v on %v = %v, want %v", named, truth.Chain, got, want)
		}
	}
}
