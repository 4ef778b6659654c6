package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// trialName holds what the times and ids of a trial depend on, beside its case.
func trialName(key schema.TrialKey) string {
	return fmt.Sprint(key.NoiseLevel, key.MissingRatio, key.Repeat)
}

// asSeenIn returns the case with the times and ids of the trial that trialName named.
func (c *openCase) asSeenIn(trial string) (*openCase, error) {
	var key schema.TrialKey
	if _, err := fmt.Sscan(trial, &key.NoiseLevel, &key.MissingRatio, &key.Repeat); err != nil {
		return nil, refuse(http.StatusBadRequest, "the trial is %q (want its noise, missing data and repeat, such as 0.3 0 1)", text.Clip(trial, 40))
	}
	d := disguise.Of(c.digest, key.Condition, key.Repeat)
	seen := *c
	seen.Trial, seen.Bundle = trial, d.Apply(c.Bundle)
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
