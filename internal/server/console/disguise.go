package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// seenIn returns the key of the case as a trial saw it. Answers that were made elsewhere
// saw it as it is stored.
func (k caseKey) seenIn(t schema.Trial) caseKey {
	if t.ShiftSeconds != 0 {
		k.Trial = fmt.Sprint(t.NoiseLevel, t.MissingRatio, t.Repeat, t.ShiftSeconds)
	}
	return k
}

// disguised returns the case with the times and ids of the trial that seenIn spelled.
func (c *openCase) disguised(trial string) (*openCase, error) {
	var t schema.Trial
	_, err := fmt.Sscan(trial, &t.NoiseLevel, &t.MissingRatio, &t.Repeat, &t.ShiftSeconds)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the trial is %q (want its noise, missing data, repeat and shift, as a link under Results has them)", text.Clip(trial, 40))
	}
	d := disguise.Of(c.digest, t.Condition, t.Repeat)
	seen := *c
	seen.Trial, seen.Bundle = trial, d.Apply(c.Bundle)
	// An agent that queries a replay gets the case moved again, to end as its trial begins.
	if further := time.Duration(t.ShiftSeconds-d.ShiftSeconds()) * time.Second; further != 0 {
		seen.Bundle = query.Retime(seen.Bundle, func(at schema.Time) schema.Time { return at.Add(further) })
	}
	if c.truth != nil {
		seen.truth = shifted(*c.truth, seen.Page.Time.Sub(c.Page.Time))
	}
	return &seen, nil
}

func shifted(t schema.Truth, by time.Duration) *schema.Truth {
	shift := func(w *schema.Window) { w.Start, w.End = w.Start.Add(by), w.End.Add(by) }
	t.Evidence, t.Hops = slices.Clone(t.Evidence), slices.Clone(t.Hops)
	for i := range t.Evidence {
		shift(&t.Evidence[i].Window)
	}
	for i := range t.Hops {
		shift(&t.Hops[i].Window)
	}
	if t.Onset != 0 {
		t.Onset = t.Onset.Add(by)
	}
	return &t
}
