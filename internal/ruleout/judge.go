// Package ruleout decides, from a bundle alone, whether a node or a change can have
// caused the page.
//
// It is what makes a production case fair: the generator keeps a case only if these
// fixed tests rule out every rival and no accepted answer. It never sees the truth or
// the simulation, and reads nothing that a query cannot reach.
package ruleout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// The tests. docs/production.md states them with their margins.
const (
	UsersUnharmed   = "users_unharmed"
	PageCleared     = "page_cleared"
	OffPath         = "off_path"
	TooLittle       = "too_little"
	BeganLater      = "began_later"
	BothAlike       = "both_alike"
	NothingFollowed = "nothing_followed"
	Provoked        = "provoked"
	UndoneInVain    = "undone_in_vain"
)

// SyntheticTenant is the one whose requests come from tests, and not from users.
const SyntheticTenant = "synthetic"

// A Verdict names the test that rules something out, and says what it found. It is
// zero if none does.
type Verdict struct{ Test, Because string }

// RulesOut reports whether a test did.
func (v Verdict) RulesOut() bool { return v.Test != "" }

func verdict(test, format string, args ...any) Verdict {
	return Verdict{test, fmt.Sprintf(format, args...)}
}

// The margins.
const (
	// A node cannot be ruled out if it is involved in suspectShare of the harmed requests, or
	// harms pagingShare of all. One in less than noticeableShare of the harmed has no part in them.
	suspectShare    = 0.3
	pagingShare     = 0.035
	noticeableShare = 0.01
	// Users are unharmed if less than this share of their requests is.
	harmlessShare = 0.015
	// A page has cleared if it ended this long before the case did.
	clearedFor = 45 * time.Second
)

// A Judge holds what the tests have worked out of one bundle.
type Judge struct {
	b      *schema.Bundle
	series *seriesIndex
	// paged is the series that the page's rule watches.
	paged schema.Series
	// since runs from the onset to the end of the case.
	since    schema.Window
	requests []request
	// blame is the share of the harmed requests in which each node is involved, and
	// earlyBlame of those until the page.
	blame, earlyBlame map[string]float64
	// suspects are the nodes that cannot be ruled out, and late those that harm requests
	// only after the page.
	suspects, late map[string]bool
	// presses holds the suspects that put load on another.
	presses map[string]bool
	// implicated holds the changes that decide which requests are harmed at another node.
	// victims has that node for each suspect that is one only so, and provoked is by it.
	implicated map[string]bool
	victims    map[string]string
	provoked   map[string]Verdict
	// unseen holds the services that the paged requests may pass with no span of theirs to show it.
	unseen map[string]bool
}

// New reads a bundle of the production suite.
func New(b *schema.Bundle) (*Judge, error) {
	at := slices.IndexFunc(b.Metrics, func(s schema.Series) bool {
		return s.Node == b.Page.Node && s.Name == b.Page.Metric && maps.Equal(s.Labels, b.Page.Labels.Map())
	})
	if b.Page.Node == "" {
		at = entrySeries(b)
	}
	if at < 0 {
		return nil, errors.New("the bundle lacks the series that the page watches")
	}
	j := &Judge{b: b, series: newSeriesIndex(b), paged: b.Metrics[at]}
	j.since = schema.Window{Start: onset(b, j.paged), End: b.Incident.End}
	j.readTraces()
	j.findSuspects()
	j.findSenders()
	j.findUnseen()
	return j, nil
}

// entrySeries finds the page's series at the node where its journey comes in, which alone
// counts its outcomes.
func entrySeries(b *schema.Bundle) int {
	onRoute := func(s schema.Series) bool { return maps.Equal(s.Labels, b.Page.Labels.Map()) }
	entry := slices.IndexFunc(b.Metrics, func(s schema.Series) bool {
		return s.Meaning.Measure == schema.MeasureOutcomes && onRoute(s)
	})
	return slices.IndexFunc(b.Metrics, func(s schema.Series) bool {
		return entry >= 0 && s.Node == b.Metrics[entry].Node && s.Name == b.Page.Metric && onRoute(s)
	})
}

// Onset is when the paged series left its earlier level for the last time before the page.
func (j *Judge) Onset() schema.Time { return j.since.Start }

// NoFault returns the test by which nothing at all is at fault, if there is one.
func (j *Judge) NoFault() Verdict {
	for _, a := range j.b.Alerts {
		if j.b.IsPage(a) && a.End != 0 && a.End <= j.since.End.Add(-clearedFor) {
			return verdict(PageCleared, "the page cleared by itself %s after it fired", between(a.Time, a.End))
		}
	}
	if j.atQueue() {
		return Verdict{}
	}
	harmed := harmedShare(j.requests) - j.usualHarm()
	if harmed < harmlessShare {
		return verdict(UsersUnharmed, "users' traces show no more harm than earlier (%+.1f%% of requests)", 100*harmed)
	}
	return Verdict{}
}

// usualHarm is the share of requests that count as harmed when all is well.
func (j *Judge) usualHarm() float64 {
	if j.paged.Meaning.Measure == schema.MeasureLatency {
		return harmlessShare
	}
	return 0
}

// Node tests a trouble on a node or, given both of its ends, on a link.
func (j *Judge) Node(node, otherEnd string) Verdict {
	if j.suspects[node] || j.suspects[otherEnd] {
		return Verdict{}
	}
	if j.late[node] || j.late[otherEnd] {
		return verdict(BeganLater, "it harms the paged requests too, but only after the page had fired")
	}
	share := max(j.blame[node], j.blame[otherEnd])
	if share >= noticeableShare {
		return verdict(TooLittle, "it harms %.1f%% of the requests, which is %.0f%% of the harm",
			100*share*harmedShare(j.requests), 100*share)
	}
	if j.unseen[node] {
		return verdict(OffPath, "the paged requests may pass it, but are not harmed there or by anything that it uses up")
	}
	if j.isPassed(node) {
		return verdict(OffPath, "the paged requests pass it, but are not harmed there or by anything that it uses up")
	}
	return verdict(OffPath, "the paged requests do not pass it, and it puts no load or data on a node where they are harmed")
}

// isPassed reports whether a paged request has a span of a node.
func (j *Judge) isPassed(node string) bool {
	return slices.ContainsFunc(j.requests, func(r request) bool { return len(r.passes[node]) > 0 })
}

// Unprovoked tests that a node's trouble came about by itself.
func (j *Judge) Unprovoked(node string) Verdict { return j.provoked[node] }

func (j *Judge) atQueue() bool {
	measure := j.paged.Meaning.Measure
	return measure == schema.MeasureQueueAge || measure == schema.MeasureDeadLetters
}

func between(from, to schema.Time) time.Duration {
	return (time.Duration(to-from) * time.Microsecond).Round(time.Second)
}
