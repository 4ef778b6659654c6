package sim

import (
	"slices"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func released(second Release) *Model {
	m := withOptions(pair(schema.Service))
	replicate(m, 4, 0)
	second.Version, second.Origin = "2", "chg-1"
	m.Nodes[1].Releases = []Release{{Version: "1"}, second}
	return m
}

func inRelease(c Change) Change {
	c.Only.Release = 1
	return c
}

func TestARolloutReplacesOnePodAfterAnother(t *testing.T) {
	s := play(released(Release{At: 60 * Second, Gap: 15 * Second}), inRelease(onNode(1, Errors, 1)))
	column := slices.IndexFunc(s.Series(), func(i SeriesInfo) bool { return i.Measure == schema.MeasureErrors })
	for frame, want := range []float64{0, 0, 0.25, 0.5, 0.75, 1, 1, 1} {
		near(t, "the share that fails", s.Frames()[frame][column], want, 0.12)
	}
	if lives := s.Lives(); len(lives) != 9 || lives[8].Version != "2" || lives[4].Until != 105*Second {
		t.Errorf("the pods were %v", lives)
	}
}

func TestACanaryReachesOnePodAndCanBeUndone(t *testing.T) {
	s := play(released(Release{Canary: true}), inRelease(onNode(1, Errors, 1)))
	near(t, "the share that fails", meanOf(s, 0, failing), 0.25, 0.06)
	undo := schema.Action{Type: UndoChange, Key: "chg-1"}
	if s.Apply(undo) == nil {
		t.Error("a change that is not listed was undone")
	}
	s.Announce(schema.Event{ID: "chg-1", Node: "s1"})
	if err := s.Apply(undo); err != nil {
		t.Fatal(err)
	}
	s.Run(s.Now() + 2*Second)
	failed := s.Totals().Failed
	s.Run(s.Now() + Minute)
	if more := s.Totals().Failed - failed; more != 0 {
		t.Errorf("%d requests failed after the undo", more)
	}
}
