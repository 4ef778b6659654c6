package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// signals lists what b can be asked for. A source that records settings records
// changes too, so that there is no event is something an agent has to ask.
func signals(b *schema.Bundle) []schema.Signal {
	has := map[schema.Signal]bool{
		schema.Metrics:  len(b.Metrics) > 0,
		schema.Traces:   len(b.Traces) > 0,
		schema.Logs:     len(b.Logs) > 0,
		schema.Alerts:   true,
		schema.Events:   len(b.Events) > 0 || len(b.Settings) > 0,
		schema.Objects:  len(b.Objects) > 0,
		schema.Settings: len(b.Settings) > 0,
	}
	return slices.DeleteFunc(slices.Clone(allSignals), func(s schema.Signal) bool { return !has[s] })
}

// normalize resolves the names in a query, drops the filters that its signal
// ignores, and refuses one that cannot work.
func normalize(b *schema.Bundle, asked schema.Query) (schema.Query, error) {
	q := schema.Query{Signal: signalNamed(string(asked.Signal)), Start: asked.Start, End: asked.End}
	switch have := signals(b); {
	case q.Signal == "":
		return q, fmt.Errorf("unknown signal %q (want %s)", text.Clip(string(asked.Signal), maxName), text.Or(have))
	case !slices.Contains(have, q.Signal):
		return q, fmt.Errorf("this case has no %s (ask for %s)", q.Signal, text.Or(have))
	}
	if _, isChange := findChange(b, asked.Node); isChange && q.Signal == schema.Events {
		asked.Node, asked.Changes = "", append([]string{asked.Node}, asked.Changes...)
	}
	var err error
	if strings.TrimSpace(asked.Node) != "" {
		if q.Node, err = resolveNode(b.Topology, asked.Node); err != nil {
			return q, err
		}
	}
	if q.Signal == schema.Settings {
		return schema.Query{Signal: q.Signal, Node: q.Node}, nil
	}
	if q.End != 0 && q.End < q.Start {
		return q, errors.New("end is before start")
	}
	if all := extent(b); q.Start > all.End || q.End != 0 && q.End < all.Start {
		return q, fmt.Errorf("the time range is outside the case (want times from %s to %s)", all.Start, all.End)
	}
	if err := takeFilters(b, &q, asked); err != nil {
		return q, err
	}
	if q.View, err = viewOf(q.Signal, asked.View); err != nil {
		return q, err
	}
	return q, takeKeys(b, &q, asked)
}

// takeFilters copies the filters that only some signals have.
func takeFilters(b *schema.Bundle, q *schema.Query, asked schema.Query) (err error) {
	if q.Signal == schema.Metrics {
		q.Metrics = words(asked.Metrics)
		return checkMetrics(b, *q)
	}
	q.Text = asked.Text
	switch q.Signal {
	case schema.Logs:
		q.TraceID = strings.TrimSpace(asked.TraceID)
		q.Level, err = oneOf("level", asked.Level, levels)
	case schema.Traces:
		q.TraceID = strings.TrimSpace(asked.TraceID)
		q.Status, err = oneOf("status", asked.Status, []string{"ok", "error"})
		if q.TraceID != "" && !slices.ContainsFunc(b.Traces, func(s schema.Span) bool { return s.TraceID == q.TraceID }) {
			err = fmt.Errorf("no trace %q: traces are sampled, so ask for the traces of a node and take an id from there", text.Clip(q.TraceID, maxName))
		}
	case schema.Events:
		q.Changes, err = resolveChanges(b, words(asked.Changes))
		return err
	}
	if err == nil && (q.Signal == schema.Logs || q.Signal == schema.Traces) && q.End != 0 && q.End < detailed(b).Start {
		err = fmt.Errorf("the history has only metrics and events (want %s from %s on)", q.Signal, detailed(b).Start)
	}
	return err
}

// words trims the items of a list, and drops the empty ones.
func words(items []string) []string {
	return slices.DeleteFunc(each(items, strings.TrimSpace), func(item string) bool { return item == "" })
}

// views lists those of each signal.
var views = map[schema.Signal][]string{
	schema.Metrics: {string(schema.ViewPoints)},
	schema.Traces:  {string(schema.ViewGaps)},
	schema.Logs:    {string(schema.ViewTemplates), string(schema.ViewFull)},
	schema.Events:  {string(schema.ViewFull)},
}

func viewOf(signal schema.Signal, asked schema.View) (schema.View, error) {
	if views[signal] == nil {
		return "", nil
	}
	view, err := oneOf("view of "+string(signal), string(asked), views[signal])
	return schema.View(view), err
}

func oneOf(field, value string, choices []string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(value))
	word = cmp.Or(map[string]string{"warning": "warn", "errors": "error"}[word], word)
	if word == "" || slices.Contains(choices, word) {
		return word, nil
	}
	return "", fmt.Errorf("unknown %s %q (want %s)", field, text.Clip(value, maxName), text.Or(choices))
}

// resolveNode also accepts a phrase that names one node, such as "the cart service".
func resolveNode(t schema.Topology, name string) (string, error) {
	if _, ok := t.Node(name); ok {
		return name, nil
	}
	name = text.Clip(name, maxMessage)
	resolver := schema.NewResolver(t)
	if node, ok := resolver.Resolve(name); ok {
		return node, nil
	}
	found := resolver.Find(name)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%q names several nodes (want one of %s in each query)", text.Clip(name, maxName), list(found, maxList))
	}
	// Those that start alike come first, since the list may be cut.
	names := each(t.Nodes, func(n schema.Node) string { return n.Name })
	lower := strings.ToLower(name)
	slices.SortStableFunc(names, func(a, b string) int {
		return sharedPrefix(strings.ToLower(b), lower) - sharedPrefix(strings.ToLower(a), lower)
	})
	return "", fmt.Errorf("unknown or ambiguous node %q (want one of %s; or no node, for a summary of each)", text.Clip(name, maxName), list(names, maxList))
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
