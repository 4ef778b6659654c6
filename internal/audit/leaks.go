package audit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A leakFinder looks for the truth in what an agent is shown.
type leakFinder struct {
	labels map[string]*labelUse
	forms  forms
	// Of the cases with a fault: how many, and how many have each giveaway.
	faulty, pageNamesRoot, pageNamesOther, rootListedFirst, rootListedLast, onsets int
	// Of the guilty changes: how many, and how many have the lowest or the highest id of their case.
	guilty, idFirst, idLast int
	// onsetOffsets counts the seconds from the start of the incident window to the onset.
	onsetOffsets map[schema.Time]int
}

// A labelUse counts the cases that have a label, and the cases whose text holds it.
type labelUse struct{ own, inOwn, inOthers int }

func labelsOf(t *schema.Truth) []string {
	labels := []string{folded(t.Scenario)}
	for _, root := range t.RootCauses {
		labels = append(labels, folded(root.Kind))
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" })
}

func folded(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return '_'
		}
		return r
	}, strings.ToLower(s))
}

func newLeakFinder(cases []schema.CaseRecord) *leakFinder {
	f := &leakFinder{labels: map[string]*labelUse{}, onsetOffsets: map[schema.Time]int{}}
	f.forms = forms{changes: map[changeGroup]float64{}, marked: map[string]map[changeGroup]float64{}}
	for _, c := range cases {
		for _, label := range labelsOf(c.Truth) {
			f.labels[label] = &labelUse{}
		}
	}
	return f
}

// VisibleText is each distinct text of a case, in lower case and with "_" for "-" and spaces.
func VisibleText(id string, b *schema.Bundle) string {
	seen := map[string]bool{id: true, b.Page.Name: true, b.Page.Summary: true}
	for _, s := range b.Metrics {
		seen[s.Name] = true
		for _, value := range s.Labels {
			seen[value] = true
		}
	}
	for _, s := range b.Traces {
		seen[s.Name], seen[s.Message] = true, true
		for _, value := range s.Attributes {
			seen[value] = true
		}
	}
	for _, l := range b.Logs {
		seen[l.Message], seen[l.Attributes.String()] = true, true
	}
	for _, a := range b.Alerts {
		seen[a.Name], seen[a.Summary], seen[a.Labels.String()] = true, true, true
	}
	for _, e := range b.Events {
		seen[e.Message], seen[e.ID], seen[e.Details.String()] = true, true, true
	}
	for _, o := range b.Objects {
		seen[o.Name], seen[o.Fields.String()], seen[o.Manifest] = true, true, true
	}
	return folded(strings.Join(slices.Collect(maps.Keys(seen)), "\n"))
}

// visibleText is as VisibleText, for the values that the doors show.
func (t *tour) visibleText() string {
	seen := map[string]bool{}
	var note func(value any)
	note = func(value any) {
		switch value := value.(type) {
		case string:
			seen[value] = true
		case object:
			for _, field := range value {
				note(field)
			}
		case []any:
			for _, item := range value {
				note(item)
			}
		}
	}
	for _, objects := range t.shown {
		for _, o := range objects {
			note(o)
		}
	}
	return "\n" + folded(strings.Join(slices.Collect(maps.Keys(seen)), "\n"))
}

func (f *leakFinder) add(c schema.CaseRecord, b *schema.Bundle, t *tour) {
	f.forms.add(c.Truth, b, t)
	visible, own := VisibleText(c.ID, b)+t.visibleText(), labelsOf(c.Truth)
	for label, use := range f.labels {
		isOwn, shown := slices.Contains(own, label), strings.Contains(visible, label)
		use.own += one(isOwn)
		use.inOwn += one(isOwn && shown)
		use.inOthers += one(!isOwn && shown)
	}
	if len(c.Truth.RootCauses) == 0 {
		return
	}
	root, nodes := c.Truth.RootCauses[0].Node, b.Topology.Nodes
	f.faulty++
	summary := strings.Replace(b.Page.Summary, b.Page.Labels.Get(schema.KeyRoute), "", 1)
	named := schema.NewResolver(b.Topology).Find(b.Page.Name + " " + summary)
	named = slices.DeleteFunc(named, func(node string) bool { return node == b.Page.Node })
	f.pageNamesRoot += one(slices.Contains(named, root))
	f.pageNamesOther += one(len(named) > 0 && !slices.Contains(named, root))
	f.rootListedFirst += one(nodes[0].Name == root)
	f.rootListedLast += one(nodes[len(nodes)-1].Name == root)
	if id := c.Truth.RootCauses[0].Change; id != "" {
		f.guilty++
		f.idFirst += one(!slices.ContainsFunc(b.Events, func(e schema.Event) bool { return e.ID != "" && compareIDs(e.ID, id) < 0 }))
		f.idLast += one(!slices.ContainsFunc(b.Events, func(e schema.Event) bool { return compareIDs(e.ID, id) > 0 }))
	}
	if c.Truth.Onset != 0 {
		f.onsets++
		f.onsetOffsets[c.Truth.Onset-b.Incident.Start]++
	}
}

func compareIDs(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// fewest is how many cases it takes to tell a pattern from chance.
const fewest = 10

func (f *leakFinder) leaks(cases int) []string {
	leaks := []string{}
	for _, label := range slices.Sorted(maps.Keys(f.labels)) {
		// A word such as "cpu" is in every case. It leaks only if it marks its own.
		use := f.labels[label]
		others := cases - use.own
		if use.inOwn > 0 && (others > 0 && 2*use.inOthers*use.own < use.inOwn*others || others == 0 && strings.Contains(label, "_")) {
			leaks = append(leaks, fmt.Sprintf("the label %q is in the text of %d of its %d cases, and of %d of the other %d", label, use.inOwn, use.own, use.inOthers, others))
		}
	}
	// Users who cannot search name a service too, which is now and then the cause.
	if f.pageNamesRoot > f.pageNamesOther {
		leaks = append(leaks, fmt.Sprintf("the text of the page names the root cause in %d of %d cases", f.pageNamesRoot, f.faulty))
	}
	if most := max(f.rootListedFirst, f.rootListedLast); f.faulty >= fewest && most*10 > f.faulty*9 {
		leaks = append(leaks, fmt.Sprintf("the root cause is at one end of the list of nodes in %d of %d cases", most, f.faulty))
	}
	if most := max(f.idFirst, f.idLast); f.guilty >= fewest && 2*most > f.guilty {
		leaks = append(leaks, fmt.Sprintf("the guilty change has the id at one end of its case's in %d of %d cases", most, f.guilty))
	}
	for _, count := range f.onsetOffsets {
		if f.onsets >= fewest && 2*count > f.onsets {
			leaks = append(leaks, fmt.Sprintf("the fault starts at the same point of the incident window in %d of %d cases", count, f.onsets))
		}
	}
	return append(leaks, f.forms.leaks()...)
}

// listingLeaks reports free listings that do much better than a guess, and by more
// than chance would on so many cases.
func (a *Audit) listingLeaks() []string {
	listings, guess := a.Doors[doorListings], a.Shortcuts[bestConstant]
	margin := max(0.15, 3*math.Sqrt(guess*(1-guess)/float64(a.Cases)))
	if a.Cases < fewest || listings.Accuracy <= guess+margin {
		return nil
	}
	return []string{fmt.Sprintf("the replay's free listings give the cause in %.0f%% of cases, and a guess in %.0f%%", 100*listings.Accuracy, 100*guess)}
}
