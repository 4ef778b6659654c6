package episode

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// amongRivals is the same for every case that lists its changes.
const amongRivals = `Other troubles and changes may have nothing to do with the page: leave them alone. Many causes have no change. ` +
	`The root cause is the node that the guilty change was made to or, with no change, the source of the trouble. ` +
	`If users are unharmed, the root cause is none, and the page need not clear. ` +
	`The topology may be out of date, and some nodes have no metrics or no traces.
A query is a signal (metrics, traces, logs, alerts, events, objects or settings) and perhaps a node, with filters such as ` +
	`level=warn, status=error, where="zone=ZONE", group_by=version or view=templates. A step takes four, as in ` +
	`query(events; traces NODE group_by=version). events lists every change, and with a node gives their diffs. ` +
	`rollback_deployment undoes a node's latest listed release, and counts as undo_change.
`

func describePage(page schema.Alert) string {
	if page.Node == "" {
		return page.Name + ": " + page.Summary
	}
	return page.Name + " on " + page.Node + ": " + page.Summary
}

// briefing is the text of the first observation.
func (e *Remediation) briefing() string {
	var b strings.Builder
	s := &e.situation
	fmt.Fprintf(&b, "# Page at %s\n%s\n\n## Services\n", s.Page.Time.UTC().Format(time.TimeOnly), s.Alert)
	for _, n := range s.Topology.Nodes {
		if n.Kind != schema.Host {
			b.WriteString(describeNode(s.Topology, n) + "\n")
		}
	}
	b.WriteString("\n## Actions\n")
	for _, t := range e.tools {
		fmt.Fprintf(&b, "%s: %s\n", t.Signature(), t.About)
	}
	b.WriteString("\nEach action takes a step, in which the system runs for 30 seconds. Make the system recover, then resolve the incident, " +
		"naming its root cause. The page must then clear, and stay clear for two minutes.\n")
	if e.c.listsChanges() {
		b.WriteString(amongRivals)
	}
	if e.o.Guard != "" {
		b.WriteString("A guard waits two minutes after each change, and puts the settings back if severity rose. " +
			"Add hold=true to a change to have it judged together with the next.\n")
	}
	return b.String() + "\n" + e.standing()
}

func describeNode(t schema.Topology, n schema.Node) string {
	var hosts, callees []string
	for _, in := range running(n) {
		if in.Host != "" && !slices.Contains(hosts, in.Host) {
			hosts = append(hosts, in.Host)
		}
	}
	for _, edge := range t.Edges {
		if edge.From == n.Name {
			callees = append(callees, edge.To)
		}
	}
	line := fmt.Sprintf("%s (%s", n.Name, n.Kind)
	if len(n.Instances) > 0 {
		line += fmt.Sprintf(" x%d", len(running(n)))
	}
	if len(hosts) > 0 {
		line += " on " + strings.Join(hosts, ", ")
	}
	if line += ")"; len(callees) > 0 {
		line += " calls " + strings.Join(callees, ", ")
	}
	return line
}

// update is the text of every later observation.
func (e *Remediation) update() string {
	r := e.situation.LastResult
	if r.Error != nil {
		return r.Summary + ": " + *r.Error + "\n" + e.standing()
	}
	return r.Summary + "\n" + r.Details.Text + e.standing()
}

func (e *Remediation) standing() string {
	s := &e.situation
	if s.Done {
		return "The episode is over.\n"
	}
	page := "is clear"
	if s.Paging {
		page = "fires"
	}
	return fmt.Sprintf("It is %s. The page %s. Steps left: %d.\n", e.clock().UTC().Format(time.TimeOnly), page, s.StepsRemaining)
}
