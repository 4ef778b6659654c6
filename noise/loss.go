package noise

import (
	"math"
	"slices"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

const (
	// A scrape gap is this many intervals long, or several such gaps in a row.
	shortestGap, longestGap = 2, 6
	// logBatch is how long an instance buffers lines before it ships them.
	logBatch schema.Time = 10e6
)

// A loss removes rows. Each row has a rank, shared with the rows that are lost
// with it, and the lowest ranks go: so the share lost is exact, and a higher
// ratio loses the same rows and more.
type loss struct {
	seed  key
	ratio float64
	clean *schema.Bundle
}

// apply takes tables that hold the clean rows first, then any added ones.
func (l loss) apply(t *schema.Telemetry) {
	t.Metrics, t.Exported = l.scrapes(t.Metrics), l.scrapes(t.Exported)
	t.Traces = drop(l, "traces", t.Traces, len(l.clean.Traces), func(i int, s *schema.Span) key {
		return min(l.seed.text("span").at(int64(i)), l.darkness(s.Node).rank(s.Start))
	})
	t.Logs = drop(l, "logs", t.Logs, len(l.clean.Logs), func(_ int, line *schema.Log) key {
		shipper := l.seed.text("batch").text(line.Node).text(line.Instance)
		return min(runRank(shipper, line.Time, logBatch), l.darkness(line.Node).rank(line.Time))
	})
	// Any listed change may be the answer, so all are kept.
	changes := slices.DeleteFunc(slices.Clone(t.Events), func(e schema.Event) bool { return e.ID == "" })
	t.Events = slices.DeleteFunc(t.Events, func(e schema.Event) bool { return e.ID != "" })
	t.Events = append(drop(l, "events", t.Events, len(t.Events), func(i int, _ *schema.Event) key {
		return l.seed.text("event").at(int64(i))
	}), changes...)

	var page []schema.Alert
	if i := slices.IndexFunc(l.clean.Alerts, l.clean.IsPage); i >= 0 {
		page, t.Alerts = l.clean.Alerts[i:i+1], slices.Delete(t.Alerts, i, i+1)
	}
	t.Alerts = append(drop(l, "alerts", t.Alerts, len(l.clean.Alerts)-len(page), func(i int, _ *schema.Alert) key {
		return l.seed.text("alert").at(int64(i))
	}), page...)
}

// runRank is the same for all times in one run of a target's runs.
func runRank(target key, at, length schema.Time) key {
	return target.at(int64((at + schema.Time(uint64(target)%uint64(length))) / length))
}

// A darkness is a node falling silent in all signals, from some time in the
// incident window onwards. It is back for a reference window that comes later.
type darkness struct {
	schema.Window
	key key
}

func (l loss) darkness(node string) darkness {
	k, w := l.seed.text("dark").text(node), l.clean.Incident
	w.Start += schema.Time(uint64(k.at(0)) % uint64(w.End-w.Start+1))
	if l.clean.Reference.Start < w.End {
		w.End = math.MaxInt64
	}
	return darkness{w, k}
}

func (d darkness) rank(at schema.Time) key {
	if d.Contains(at) {
		return d.key
	}
	return math.MaxUint64
}

// lost says which rows go. The first own rows are the clean ones, and only they
// set the cut, so that noise does not change which of them are lost.
func (l loss) lost(signal string, ranks []key, own int) []bool {
	// Rounding at random keeps the share right for tables of a few rows.
	n := min(own, int(float64(l.ratio*float64(own))+l.seed.text(signal).share()))
	cut, ties := key(float64(l.ratio*(1<<53)))<<11, 0
	switch {
	case l.ratio >= 1:
		cut, ties = math.MaxUint64, len(ranks)
	case n > 0:
		order := slices.Clone(ranks[:own])
		slices.Sort(order)
		below, _ := slices.BinarySearch(order, order[n-1])
		cut, ties = order[n-1], n-below
	case own > 0:
		cut = 0
	}
	lost := make([]bool, len(ranks))
	for i, rank := range ranks {
		lost[i] = rank < cut
		if rank == cut && ties > 0 {
			lost[i] = true
			ties--
		}
	}
	return lost
}

func drop[R any](l loss, signal string, rows []R, own int, rank func(int, *R) key) []R {
	ranks := make([]key, len(rows))
	for i := range rows {
		ranks[i] = rank(i, &rows[i])
	}
	kept := rows[:0]
	for i, lost := range l.lost(signal, ranks, own) {
		if !lost {
			kept = append(kept, rows[i])
		}
	}
	return kept
}

// scrapes loses all the series of an instance together, as a failed scrape does.
func (l loss) scrapes(metrics []schema.Series) []schema.Series {
	interval := scrapeInterval(metrics, l.clean.History)
	var ranks []key
	for _, s := range metrics {
		target, dark := l.seed.text("scrape").text(s.Node).text(s.Instance), l.darkness(s.Node)
		gap := interval * schema.Time(shortestGap+target.text("length").below(longestGap-shortestGap+1))
		for _, at := range s.Times {
			ranks = append(ranks, min(runRank(target, at, gap), dark.rank(at)))
		}
	}
	lost := l.lost("metrics", ranks, len(ranks))
	kept := metrics[:0]
	for _, s := range metrics {
		times, values := make([]schema.Time, 0, len(s.Times)), make([]float64, 0, len(s.Times))
		for i, gone := range lost[:len(s.Times)] {
			if !gone {
				times, values = append(times, s.Times[i]), append(values, s.Values[i])
			}
		}
		lost = lost[len(s.Times):]
		if s.Times, s.Values = times, values; len(times) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// scrapeInterval is the median step of the longest series, after the history.
func scrapeInterval(metrics []schema.Series, history schema.Window) schema.Time {
	var times, steps []schema.Time
	for _, s := range metrics {
		if fine := s.Times[len(s.Within(history).Times):]; len(fine) > len(times) {
			times = fine
		}
	}
	for i := 1; i < len(times); i++ {
		steps = append(steps, times[i]-times[i-1])
	}
	if len(steps) == 0 {
		return 1
	}
	return stats.NearestRank(steps, 0.5)
}
