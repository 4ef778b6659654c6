package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// truthPassage gives times as the agent saw them, shift later than they are stored.
func truthPassage(t *schema.Truth, shift time.Duration) passage {
	p := passage{Title: "Truth"}
	if t == nil {
		p.Text = "This case has none."
		return p
	}
	for _, root := range t.RootCauses {
		p.line("root cause", "%s%s%s", causeText(root), wrap(" on ", root.Instance, ""), wrap(" (", root.Kind, ")"))
	}
	if len(t.RootCauses) == 0 {
		p.line("root cause", "none: the page has no fault behind it")
	}
	for _, causes := range t.AlsoAccepted {
		p.line("also accepted", "%s", causesText(causes))
	}
	if about := filled(t.Type, t.Difficulty, t.Family, t.Scenario); len(about) > 0 {
		p.line("case", "%s", strings.Join(about, ", "))
	}
	if t.Onset != 0 {
		p.line("onset", "%s", clock(t.Onset.Add(shift)))
	}
	for _, e := range t.Chain {
		p.line("chain", "%s → %s%s", e.From, e.To, wrap(", by ", string(e.Travel), ""))
	}
	for _, e := range t.Evidence {
		p.line("evidence", "%s", evidenceText(e, shift))
	}
	for _, hop := range t.Hops {
		p.line("evidence", "for %s → %s, %s", hop.From, hop.To, evidenceText(hop.Evidence, shift))
	}
	// A case has some twenty rivals, and a few reasons clear most of them.
	var reasons []string
	cleared := map[string][]string{}
	for _, rival := range t.Rivals {
		reason := ruledOutText(rival)
		if cleared[reason] == nil {
			reasons = append(reasons, reason)
		}
		cleared[reason] = append(cleared[reason], rivalText(rival))
	}
	for _, reason := range reasons {
		p.line("rival", "%s: %s", strings.Join(cleared[reason], ", "), reason)
	}
	for _, d := range t.Distractions {
		p.line("distraction", "%s (%s)", d.Node, d.Kind)
	}
	for _, a := range t.Fix {
		args := filled(cmp.Or(a.Instance, a.Service), a.Key)
		if a.Type == schema.UndoChange {
			// The action takes the id alone.
			args = []string{a.Key}
		}
		if a.Value != nil {
			args = append(args, fmt.Sprint(a.Value))
		}
		p.line("fix", "%s(%s)", a.Type, strings.Join(args, ", "))
	}
	return p
}

func evidenceText(e schema.Evidence, shift time.Duration) string {
	sel := e.Selector
	picks := filled(sel.Metric, wrap("to ", sel.Labels[schema.KeyPeer], ""), sel.Key, wrap(`"`, sel.Text, `"`))
	for _, key := range slices.Sorted(maps.Keys(sel.Labels)) {
		if key != schema.KeyPeer {
			picks = append(picks, key+"="+sel.Labels[key])
		}
	}
	if sel.Above != nil {
		picks = append(picks, "above "+amount(*sel.Above))
	}
	if sel.Below != nil {
		picks = append(picks, "below "+amount(*sel.Below))
	}
	line := fmt.Sprintf("%s of %s%s", e.Signal, cmp.Or(sel.Instance, e.Node), wrap(": ", strings.Join(picks, " "), ""))
	if e.Signal == schema.Settings {
		return line
	}
	at := func(t schema.Time) string { return t.Add(shift).UTC().Format(time.TimeOnly) }
	return fmt.Sprintf("%s, %s to %s", line, at(e.Window.Start), at(e.Window.End))
}

func rivalText(r schema.Rival) string {
	where := causeText(schema.RootCause{Node: r.Node, OtherEnd: r.OtherEnd, Change: r.Change})
	about := filled(r.Kind, strings.ReplaceAll(r.Sort, "_", " "))
	return where + wrap(" (", strings.Join(about, ", "), ")")
}

func ruledOutText(r schema.Rival) string {
	return r.Because + wrap(" (", r.RuledOutBy, ")")
}
