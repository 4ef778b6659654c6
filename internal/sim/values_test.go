package sim

import "testing"

func TestValuesHoldWhatAnArrayWould(t *testing.T) {
	want := Neutral()
	got := valuesOf(want)
	for i := range uint64(2000) {
		p, value := Param(Mix(i, 1)%uint64(paramCount)), int64(Mix(i, 2)%3)
		want[p] = value
		got.set(p, value)
		for p := range paramCount {
			if got.get(p) != want[p] {
				t.Fatalf("after %d changes %s is %d, want %d", i+1, p.Def().Name, got.get(p), want[p])
			}
		}
	}
}
