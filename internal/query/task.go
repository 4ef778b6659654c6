package query

import (
	"fmt"
	"time"

	"github.com/rcabench/rcabench/schema"
)

func period(w schema.Window) string {
	return w.Start.UTC().Format(time.RFC3339) + " to " + w.End.UTC().Format(time.RFC3339)
}

func describeWindows(b *schema.Bundle) string {
	if b.Format < 2 {
		return fmt.Sprintf("Incident window: %s. Healthy reference window: %s.", period(b.Incident), period(b.Reference))
	}
	s := fmt.Sprintf("Incident window: %s. Reference window, only to compare with: %s.", period(b.Incident), period(b.Reference))
	if hasHistory(b) {
		s += fmt.Sprintf(" History, with coarser metrics and events but no traces or logs: %s. The trouble may have begun in any of the three.", period(b.History))
	} else if b.History != (schema.Window{}) {
		s += fmt.Sprintf(" Events go back to %s.", b.History.Start.UTC().Format(time.RFC3339))
	}
	return s
}

// task states the rules by which an answer is judged, where changes can be named. It
// is the same for all such cases.
func task(b *schema.Bundle) []string {
	if !listsChanges(b) {
		return nil
	}
	return []string{
		"Find what started this page's trouble, even if it has since been undone. Other troubles and changes may have nothing to do with the page.",
		"Answer with its node and, as `change`, the id of the listed change (ask for events) that set it off, or none. " +
			"A guilty change is always listed, and many causes have none. " +
			"Another trouble is a cause too if it began before the page and would have fired it alone: name it in the same way, and name no other.",
		"- If a change hurts another node, name the change's target. With no change, name the source of the load or of the bad data.",
		"- A cause may show nothing wrong itself: what one of its flags, versions or pods puts into a request can harm that request at another node.",
		"- A change may have done no harm for a long time, until traffic or data met it. What it has used up may outlast its undoing.",
		"- If a node began to leak memory or files just as a change was made to it, name that change, even if undoing it did not help.",
		"- If two changes are harmless alone, name either or both.",
		"- A daily peak, an old client, a routine job and autoscaling are conditions, and never the change. A listed job is not routine.",
		"- If the first trouble has cleared and a responder's fix is what pages, name that change.",
		"- For a link, or wherever the data cannot separate two ends, name either.",
		"- If users are unharmed, or the page has cleared by itself, answer no fault, or name the change behind the page, such as a new alert rule.",
		"The topology may be incomplete or out of date, and some nodes have no metrics or no traces.",
	}
}

// offer says how to ask for more.
func offer(b *schema.Bundle, maxRounds int) []string {
	names := each(signals(b), func(s schema.Signal) string { return string(s) })
	lines := []string{
		fmt.Sprintf("You have %d rounds of up to %d queries each. Signals: %s.", maxRounds, schema.MaxQueries, list(names, maxList)),
		"A query is a signal with a node or a trace_id; with neither it gets a summary of each node. " +
			"Filters: start and end (RFC 3339), metrics (parts of names), level and text (logs), status (traces).",
	}
	if b.Format < 2 {
		return append(lines, "Also: group_by=instance, and view=points (metrics), templates or full (logs), or gaps (traces).")
	}
	lines = append(lines,
		`where and group_by take keys such as route, version, zone, tenant and instance; a node's result lists its keys. `+
			`Examples: traces NODE group_by=version; logs NODE where="zone=ZONE".`,
		"view=points lists the values of metrics. view=templates says which log lines are new, gone or changed in rate, "+
			"and view=full gives lines whole, with stack traces. view=gaps gives, in traces, the time between a client's span and its server's. Views work without a node too.")
	if listsChanges(b) {
		lines = append(lines, "events lists every change; with a node or changes=ID,ID it gives their diffs.")
	}
	return lines
}
