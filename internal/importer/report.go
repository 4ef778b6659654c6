package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/importer/redact"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Report says what an import read, and what it left out.
type Report struct {
	// Cases are the ids of the cases, in the order that they were read.
	Cases    []string
	Warnings []string
	signals  map[schema.Signal]*tally
	// passedOver maps a reason to the files that were not read for it.
	passedOver map[string]map[string]bool
	// redacted counts what was replaced, by its sort.
	redacted map[string]redact.Count
}

// A tally counts the rows of one signal.
type tally struct {
	kept    int
	dropped map[string]int // by reason
	// seen spans the times of all rows, kept or not.
	seen       schema.Window
	inIncident int
}

var (
	signals = []schema.Signal{
		schema.Metrics, schema.Traces, schema.Logs, schema.Alerts, schema.Events, schema.Objects,
	}
	rowNames = map[schema.Signal]string{
		schema.Metrics: "points", schema.Traces: "spans", schema.Logs: "lines",
		schema.Alerts: "alerts", schema.Events: "events", schema.Objects: "objects",
	}
)

func newReport() *Report {
	r := &Report{signals: map[schema.Signal]*tally{}, passedOver: map[string]map[string]bool{}, redacted: map[string]redact.Count{}}
	for _, signal := range signals {
		r.signals[signal] = &tally{dropped: map[string]int{}}
	}
	return r
}

func (r *Report) drop(signal schema.Signal, n int, reason string) {
	if n > 0 {
		r.signals[signal].dropped[reason] += n
	}
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Report) passOver(path, reason string) {
	if r.passedOver[reason] == nil {
		r.passedOver[reason] = map[string]bool{}
	}
	r.passedOver[reason][path] = true
}

// some lists the first few names.
func some(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

func (r *Report) add(name string, other *Report) {
	for signal, t := range other.signals {
		r.signals[signal].kept += t.kept
		for reason, n := range t.dropped {
			r.drop(signal, n, reason)
		}
	}
	for reason, paths := range other.passedOver {
		for path := range paths {
			r.passOver(path, reason)
		}
	}
	for sort, n := range other.redacted {
		r.redacted[sort] = redact.Count{Values: r.redacted[sort].Values + n.Values, Places: r.redacted[sort].Places + n.Places}
	}
	for _, w := range other.Warnings {
		r.warn("%s: %s", name, w)
	}
}

// String lists the rows of each signal that were read, kept and dropped.
func (r *Report) String() string {
	var b strings.Builder
	for _, signal := range signals {
		t := r.signals[signal]
		if read := t.read(); read > 0 {
			fmt.Fprintf(&b, "%-8s read %d %s, kept %d\n", signal, read, rowNames[signal], t.kept)
		}
		for _, reason := range sortedKeys(t.dropped) {
			fmt.Fprintf(&b, "%-8s dropped %d: %s\n", "", t.dropped[reason], text.Line(reason))
		}
	}
	for _, sort := range sortedKeys(r.redacted) {
		n := r.redacted[sort]
		fmt.Fprintf(&b, "redacted %s: %s in %s\n", sort, text.Count(n.Values, "value"), text.Count(n.Places, "place"))
	}
	for _, reason := range sortedKeys(r.passedOver) {
		paths := strings.Join(sortedKeys(r.passedOver[reason]), ", ")
		fmt.Fprintf(&b, "passed over %s: %s\n", text.Line(paths), reason)
	}
	return b.String()
}

func (t *tally) read() int {
	read := t.kept
	for _, n := range t.dropped {
		read += n
	}
	return read
}

// warnOfTimes looks for the usual sign of a wrong time zone or unit.
func (r *Report) warnOfTimes(incident schema.Window) {
	const hint = "check the time zone and the unit of time"
	var present []schema.Signal
	for _, signal := range signals {
		t := r.signals[signal]
		switch {
		case t.seen.Start == 0:
		case t.inIncident == 0:
			r.warn("the %s (%s) do not overlap the incident window (%s): %s", signal, describe(t.seen), describe(incident), hint)
		case signal != schema.Alerts:
			for _, other := range present {
				if w := r.signals[other].seen; w.End < t.seen.Start || t.seen.End < w.Start {
					r.warn("the %s (%s) do not overlap the %s (%s): %s", signal, describe(t.seen), other, describe(w), hint)
				}
			}
			present = append(present, signal)
		}
	}
}

func describe(w schema.Window) string {
	const layout = "2006-01-02 15:04:05"
	return w.Start.UTC().Format(layout) + " to " + w.End.UTC().Format(layout) + " UTC"
}

// widen returns w stretched to hold at. The zero window holds nothing.
func widen(w schema.Window, at schema.Time) schema.Window {
	if w == (schema.Window{}) {
		return schema.Window{Start: at, End: at}
	}
	return schema.Window{Start: min(w.Start, at), End: max(w.End, at)}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
