package run

import (
	"fmt"
	"testing"
)

func TestAnyPrefixOfTheOrderIsStratified(t *testing.T) {
	var cases []candidate
	for _, kind := range []string{"a", "b", "c", "d"} {
		for i := range 15 {
			cases = append(cases, candidate{kind: kind, difficulty: fmt.Sprint(i / 5)})
		}
	}
	order := spread(cases)
	seen := map[string]int{}
	for i, c := range order {
		n := i + 1
		seen[c.kind]++
		seen[c.difficulty]++
		seen[c.kind+c.difficulty]++
		if seen[c.kind] > (n+3)/4 || seen[c.difficulty] > (n+2)/3+1 || seen[c.kind+c.difficulty] > (n+11)/12 {
			t.Fatalf("the first %d cases have %v", n, seen)
		}
	}
	if len(order) != 60 {
		t.Errorf("got %d cases, want 60", len(order))
	}
}
