package sim

import (
	"slices"
	"testing"
)

func TestAJournalAndItsForkGoTheirOwnWays(t *testing.T) {
	read := func(j *journal[int]) (all []int) {
		for record := range j.all() {
			all = append(all, *record)
		}
		return all
	}
	for _, size := range []int{0, 1, pageSize, 2*pageSize + 1} {
		var origin journal[int]
		var shared []int
		for i := range size {
			origin.add(i)
			shared = append(shared, i)
		}
		fork := origin.fork()
		origin.add(-1)
		fork.add(-2)
		if !slices.Equal(read(&origin), append(shared, -1)) || !slices.Equal(read(&fork), append(shared, -2)) {
			t.Errorf("forked at %d records, they hold %v and %v", size, read(&origin), read(&fork))
		}
	}
}
