package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// changeLookback is how long before the incident an event is still kept.
const changeLookback = 24 * time.Hour

// An event waits until the nodes are known.
type event struct {
	schema.Event
	// lister is who listed it as a change, which an answer can name. It is empty for
	// what a platform reports.
	lister lister
	// sourceID is the id that its lister gave it, if any.
	sourceID string
	// tags may name its node.
	tags []string
}

type lister string

const (
	byUser        lister = "user"
	byGrafana     lister = "grafana"
	byReplicaSet  lister = "replica set"
	byScalingNote lister = "scaling event"
)

// eventsWindow is the stretch whose events a case keeps. What came later holds the fix.
func (c *collector) eventsWindow() schema.Window {
	start := min(c.reference.Start, c.incident.Start.Add(-changeLookback))
	if c.reference.End < c.incident.Start.Add(-changeLookback) {
		start = c.incident.Start.Add(-changeLookback)
	}
	return schema.Window{Start: start, End: c.incident.End}
}

func (c *collector) addEvent(e event) {
	c.rows++
	kept := c.eventsWindow()
	switch {
	case e.Time <= 0:
		c.report.drop(schema.Events, 1, "no time")
	case e.Time > kept.End:
		c.report.drop(schema.Events, 1, "after the incident window")
	case max(e.Time, e.End) < kept.Start && e.lister != byUser:
		c.report.drop(schema.Events, 1, "over a day before the incident window")
	case c.limit(len(c.events)+1, maxEvents, "events"):
		if e.End <= e.Time || e.End > kept.End {
			e.End = 0
		}
		e.Message = clip(strings.Join(strings.Fields(e.Message), " "))
		c.events = append(c.events, e)
		c.admitted++
	}
}

// settleEvents orders the events, and gives them their nodes and the changes their ids.
func (c *collector) settleEvents() {
	slices.SortStableFunc(c.events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.sourceID, b.sourceID), cmp.Compare(a.Details.String(), b.Details.String()))
	})
	read := len(c.events)
	c.events = slices.CompactFunc(c.events, func(a, b event) bool {
		return a.Event == b.Event && a.sourceID == b.sourceID
	})
	c.report.drop(schema.Events, read-len(c.events), "repeated")
	c.listEachRolloutOnce()
	nodes := schema.NewResolver(c.topology())
	for i := range c.events {
		c.placeEvent(&c.events[i], nodes)
	}
	c.numberChanges()
	c.report.signals[schema.Events].kept = len(c.events)
}

// placeEvent adds no node: a cluster has events of much that is no part of the case.
func (c *collector) placeEvent(e *event, nodes *schema.Resolver) {
	for _, name := range slices.Concat([]string{e.Node}, e.tags) {
		if node, ok := nodes.Resolve(c.alias(name)); ok {
			e.Node = node
			return
		}
	}
	e.Node = ""
	if named := nodes.Find(e.Message); e.lister == byGrafana && len(named) == 1 {
		e.Node = named[0]
	}
}

// numberChanges keeps the changes' own ids only if all are of one sort. Otherwise the
// one that the user typed would stand out.
func (c *collector) numberChanges() {
	var changes []*event
	listers, ids := map[lister]bool{}, map[string]bool{}
	for i := range c.events {
		if e := &c.events[i]; e.lister != "" {
			changes = append(changes, e)
			listers[e.lister], ids[e.sourceID] = true, true
		}
	}
	keepIDs := len(listers) == 1 && len(ids) == len(changes) && !ids[""]
	for i, e := range changes {
		e.ID = "chg-" + strconv.Itoa(i+1)
		if keepIDs {
			e.ID = clip(e.sourceID)
		}
	}
}

// changeCalled returns the id of the change that has name as its own id, or in its title.
func (c *collector) changeCalled(name string) (string, error) {
	var byID, byTitle, all []string
	titles := map[string]string{}
	for _, e := range c.events {
		if e.lister == "" {
			continue
		}
		all, titles[e.ID] = append(all, e.ID), strconv.Quote(e.Message)
		if e.sourceID == name {
			byID = append(byID, e.ID)
		}
		if strings.Contains(strings.ToLower(e.Message), strings.ToLower(name)) {
			byTitle = append(byTitle, e.ID)
		}
	}
	found := byID
	if len(found) == 0 {
		found = byTitle
	}
	listed := func(ids []string) string {
		for i, id := range ids {
			ids[i] = titles[id]
		}
		return some(ids)
	}
	switch {
	case len(all) == 0:
		return "", fmt.Errorf("change is %q, and the case has no changes (list them under events)", name)
	case len(found) == 0:
		return "", fmt.Errorf("no change has %q as its id or in its title (there are %s)", name, listed(all))
	case len(found) > 1:
		return "", fmt.Errorf("%q fits %s (want an id, or words of one title only)", name, listed(found))
	case len(all) == 1:
		c.report.warn("the guilty change is the only one listed, which gives it away: list the others too")
	}
	return found[0], nil
}

func (c *collector) finishEvents() (events []schema.Event, history schema.Window) {
	for _, e := range c.events {
		events = append(events, e.Event)
	}
	if start := min(c.reference.Start, c.incident.Start); len(events) > 0 && events[0].Time < start {
		history = schema.Window{Start: events[0].Time, End: start - 1}
	}
	return events, history
}
