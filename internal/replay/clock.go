package replay

import (
	"slices"
	"time"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// EndAt returns a copy of b whose incident ends in the second before now, and
// the whole seconds by which it moved the incident.
//
// An imported reference window may follow the incident. It would then lie in the
// future, where no agent looks, so it is put before all other rows instead.
func EndAt(b *schema.Bundle, now time.Time) (*schema.Bundle, int64) {
	const second = schema.Time(time.Second / time.Microsecond)
	floor := func(t schema.Time) schema.Time { return t - (t%second+second)%second }
	shift := floor(schema.TimeOf(now) - b.Incident.End)
	if b.Reference.Start <= b.Incident.End {
		return query.Retime(b, func(t schema.Time) schema.Time { return t + shift }), int64(shift / second)
	}

	first, last := b.Incident.Start, b.Reference.End
	query.Retime(b, func(t schema.Time) schema.Time {
		first, last = min(first, t), max(last, t)
		return t
	})
	back := floor(first.Add(-referenceGap) - last)
	moved := query.Retime(b, func(t schema.Time) schema.Time {
		if t >= b.Reference.Start {
			t += back
		}
		return t + shift
	})
	reorder := func(before, after []schema.Series) {
		for i, s := range before {
			cut, _ := slices.BinarySearch(s.Times, b.Reference.Start)
			m := &after[i]
			m.Times, m.Values = slices.Concat(m.Times[cut:], m.Times[:cut]), slices.Concat(m.Values[cut:], m.Values[:cut])
		}
	}
	reorder(b.Metrics, moved.Metrics)
	reorder(b.Exported, moved.Exported)
	// An alert that outlasted the incident would now end before it starts.
	reopen := func(a *schema.Alert) {
		if a.End < a.Time {
			a.End = 0
		}
	}
	reopen(&moved.Page)
	for i := range moved.Alerts {
		reopen(&moved.Alerts[i])
	}
	moved.Telemetry = moved.Sorted()
	return moved, int64(shift / second)
}

const referenceGap = 5 * time.Minute
