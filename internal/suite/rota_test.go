package suite

import (
	"testing"

	"github.com/rcabench/rcabench/internal/scenario"
)

func TestEachFamilyIsATwentiethOfHardProductionSlotsAtLeast(t *testing.T) {
	const slots = 200
	s := must(New(Recipe{Suite: Production, Difficulties: []string{scenario.Hard}}))
	counts := map[string]int{}
	for i := range slots {
		counts[s.productionSlot(i).Choices[0].Kind.Family]++
	}
	for _, family := range scenario.Families {
		if counts[family] < slots/20 {
			t.Errorf("%d of %d slots are of %s", counts[family], slots, family)
		}
	}
}

func TestEasyProductionSlotsAreLoudAndRecent(t *testing.T) {
	s := must(New(Recipe{Suite: Production, Difficulties: []string{scenario.Easy}}))
	for i := range 60 {
		if k := s.productionSlot(i).Choices[0].Kind; k.Family != scenario.Direct || k.Fuse.Given() || k.Indirect() {
			t.Errorf("slot %d is of %s", i, k.Name)
		}
	}
}
