package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

func isChange(e schema.Event) bool { return e.ID != "" }

// listsChanges reports whether b has changes that an answer can name.
func listsChanges(b *schema.Bundle) bool { return slices.ContainsFunc(b.Events, isChange) }

func findChange(b *schema.Bundle, id string) (string, bool) {
	at := slices.IndexFunc(b.Events, func(e schema.Event) bool { return isChange(e) && strings.EqualFold(e.ID, strings.TrimSpace(id)) })
	if at < 0 {
		return "", false
	}
	return b.Events[at].ID, true
}

func resolveChanges(b *schema.Bundle, ids []string) ([]string, error) {
	if len(ids) > maxNotices {
		return nil, fmt.Errorf("%d changes (want at most %d)", len(ids), maxNotices)
	}
	var found []string
	for _, asked := range ids {
		id, ok := findChange(b, asked)
		if !ok {
			return nil, fmt.Errorf("no change has the id %q (ask for events, which lists them)", text.Clip(asked, maxName))
		}
		found = append(found, id)
	}
	return found, nil
}

// matchEvents returns the latest first.
func matchEvents(b *schema.Bundle, q schema.Query) []schema.Event {
	r := newRegister(b.Topology)
	events := filter(b.Events, func(e schema.Event) bool {
		f := r.ofEvent(&e)
		return onNode(q, e.Node) && (q.End == 0 || e.Time <= q.End) && max(e.Time, e.End) >= q.Start &&
			(len(q.Changes) == 0 || slices.Contains(q.Changes, e.ID)) && f.match(q.Where) &&
			containsFold(strings.Join(slices.AppendSeq([]string{e.Message}, maps.Values(f.own)), "\n"), q.Text)
	})
	slices.SortStableFunc(events, func(a, b schema.Event) int { return cmp.Compare(b.Time, a.Time) })
	return events
}

// sampleEvents keeps the changes before all else, since the platform's events are many.
func sampleEvents(events []schema.Event, limit int) []schema.Event {
	others := limit - len(filter(events, isChange))
	kept := filter(events, func(e schema.Event) bool {
		if isChange(e) {
			return true
		}
		others--
		return others >= 0
	})
	return kept[:min(len(kept), limit)]
}

// describeEvents lists the changes, with their details if the query is narrow enough
// to hold them, and then the other events.
func describeEvents(b *schema.Bundle, q schema.Query, events []schema.Event) []string {
	if b.Format < 2 {
		return each(events, describeEvent)
	}
	inFull := q.Node != "" || len(q.Changes) > 0 || q.View == schema.ViewFull
	var lines []string
	for _, e := range filter(events, isChange) {
		lines = append(lines, describeEvent(e))
		if inFull {
			lines = append(lines, describeDetails(e)...)
		}
	}
	if len(lines) > 0 && !inFull {
		lines = slices.Insert(lines, 0, "Changes, the latest first. For their diffs, ask for the events of a node, or for changes=ID,ID.")
	}
	others := filter(events, func(e schema.Event) bool { return !isChange(e) })
	switch {
	case q.View == schema.ViewFull:
		for _, e := range others {
			lines = slices.Concat(lines, []string{describeEvent(e)}, describeDetails(e))
		}
	case q.Node != "":
		lines = append(lines, foldEvents(b, others)...)
	case len(others) > 0:
		lines = slices.Concat(lines, []string{"Other events, by node:"}, countEvents(others))
	}
	if node, _ := b.Topology.Node(q.Node); len(q.Changes) == 0 {
		if len(events) == 0 {
			lines = append(lines, "nothing matches")
		}
		lines = append(lines, packed("instances: ", each(node.Instances, describeInstance))...)
	}
	return lines
}

func describeEvent(e schema.Event) string {
	who := cmp.Or(e.Instance, e.Node)
	if isChange(e) {
		who = phraseOf(e.ID, e.Node, e.Instance)
	}
	details := e.Details.Map()
	what := cmp.Or(details[schema.DetailReason], e.Kind)
	if team := details[schema.DetailTeam]; team != "" {
		what += " by " + team
	}
	return phraseOf(during(e.Time, e.End), who, what) + ": " + logline.Excerpt(e.Message, "")
}

// describeDetails gives what the line of an event leaves out.
func describeDetails(e schema.Event) []string {
	details := e.Details.Map()
	diff := details[schema.DetailDiff]
	for _, shown := range []string{schema.DetailDiff, schema.DetailTeam, schema.DetailReason} {
		delete(details, shown)
	}
	var lines []string
	if len(details) > 0 {
		lines = append(lines, "  "+pairs(details, " "))
	}
	if logline.Excerpt(e.Message, "") != e.Message {
		lines = append(lines, quoted(logline.ClipMiddle(e.Message, maxMessage))...)
	}
	return append(lines, quoted(logline.ClipMiddle(diff, 2*maxMessage))...)
}

// foldEvents gives one line to the events that differ only in numbers and names of pods.
func foldEvents(b *schema.Bundle, events []schema.Event) []string {
	t := logline.NewTemplater(b.Format)
	return each(groupBy(events, func(e schema.Event) string {
		return t.Template(&schema.Log{Instance: e.Instance, Level: reasonOf(e), Message: e.Message})
	}), func(alike []schema.Event) string {
		line := describeEvent(alike[0])
		if len(alike) > 1 {
			instances := len(groupBy(alike, func(e schema.Event) string { return e.Instance }))
			line += fmt.Sprintf(" (x%d since %s", len(alike), clock(alike[len(alike)-1].Time))
			if instances > 1 {
				line += fmt.Sprintf(", on %d instances", instances)
			}
			line += ")"
		}
		return line
	})
}

func reasonOf(e schema.Event) string { return cmp.Or(e.Details.Get(schema.DetailReason), e.Kind) }

// countEvents gives each node a line, with the latest time of each sort of event.
func countEvents(events []schema.Event) []string {
	return perNode(events, func(e schema.Event) string { return e.Node }, func(own []schema.Event) string {
		return list(each(groupBy(own, reasonOf), func(alike []schema.Event) string {
			if len(alike) == 1 {
				return reasonOf(alike[0]) + " at " + clock(alike[0].Time)
			}
			return fmt.Sprintf("%s x%d until %s", reasonOf(alike[0]), len(alike), clock(alike[0].Time))
		}), maxExcerpt)
	})
}
